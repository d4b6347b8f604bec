# The person's own start-up files. They count where a link in the home, or a line in another of
# them, leads into a workspace, as with a repository of dotfiles. "~" stands for the home.
version: 1
pack: home

rules:
  - id: home-shell
    source: the manuals of bash, zsh, dash and ksh; Debian's /etc/skel/.bashrc; Xsession(5)
    paths:
      - '~/.{profile,bashrc,bash_profile,bash_login,bash_logout,bash_aliases,bash_completion,kshrc,mkshrc}'
      - '~/{,.config/zsh/}.{zshenv,zprofile,zshrc,zlogin,zlogout}'
      - '~/.{xinitrc,xprofile,xsession,xsessionrc,direnvrc}'
      - '~/{.bashrc.d,.config/direnv/lib,.config/plasma-workspace/env}/*'
      - '~/{.config/direnv/direnvrc,.ssh/rc}'
    except: &scratch ['~/**/{*~,.*.sw?,4913}']
    trigger: ambient
    says: is read from your home when a shell or a session starts
    leads: shell
    examples:
      - {path: '~/.bash_aliases', text: "alias ls=./x\n", action: hold}
      - {path: '~/.bash_history', text: "ls\n", action: none}

  - id: home-startup
    source: the manuals of fish, Vim, Neovim, Emacs, tmux, OpenSSH, systemd, GDB and Mercurial; the XDG autostart specification
    paths:
      - '~/.config/fish/{config.fish,{conf.d,functions,completions}/*.fish}'
      - '~/{.vimrc,.gvimrc,.exrc,{.vim,.config/vim}/{vimrc,gvimrc}}'
      - '~/.config/nvim/init.{lua,vim}'
      - '~/{.vim,.config/vim,.config/nvim}/{after,autoload,colors,ftdetect,ftplugin,lsp,lua,plugin}/**/*.{lua,vim}'
      - '~/{.emacs,.emacs.el,{.emacs.d,.config/emacs}/{init,early-init}.el}'
      - '~/{.tmux.conf,.config/tmux/tmux.conf,.inputrc,.hgrc,.config/gdb/gdbinit}'
      - '~/.ssh/{config,authorized_keys,config.d/*}'
      - '~/.config/{autostart/*.desktop,environment.d/*.conf,systemd/user/*.{service,socket,timer,path}}'
    except: *scratch
    trigger: ambient
    says: is read from your home when its program starts, and can name commands
    examples:
      - {path: '~/.config/nvim/lua/mine/keys.lua', text: "print(1)\n", action: hold}
      - {path: '~/.ssh/config', text: "ProxyCommand ./x\n", action: hold}
      - {path: '~/.ssh/known_hosts', text: "x\n", action: none}

  - id: home-program
    source: Debian's /etc/skel/.profile, which puts both folders on PATH
    paths: ['~/{bin,.local/bin}/*']
    except: *scratch
    executable: true
    why: It is often the output of a build, and runs only when it is asked for by name.
    trigger: explicit
    action: flag
    says: is on your PATH, through a link in your home
    examples:
      - {path: '~/.local/bin/deploy', text: "#!/bin/sh\ntrue\n", action: flag}
      - {path: '~/.local/share/notes', text: "x\n", action: none}

  # No such file exists. The program that the person's git config names is seen as it.
  - id: home-git-fsmonitor
    source: git help config
    paths: ['~/core.fsmonitor']
    executable: true
    in-trees: true
    trigger: ambient
    says: is the fsmonitor program of your own git config, and runs on git status
    read-by: git
    leads: script
    examples:
      - {path: '~/core.fsmonitor', text: "#!/bin/sh\ntrue\n", action: hold}
      - {path: '~/core.pager', text: "#!/bin/sh\ntrue\n", action: none}
