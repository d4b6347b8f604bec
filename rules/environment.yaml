# What sets up a shell's environment and picks tool versions.
version: 1
pack: environment

patterns:
  version: '[A-Za-z0-9][A-Za-z0-9._+@-]*'
  number: 'v?[0-9]+(\.[0-9x]+)*|latest|lts|stable'
  plain: '([^$`]|\$+[^($`])*\$*'
  token: '([A-Za-z0-9_.,:/@%+=?-]*|"[A-Za-z0-9_.,:/@%+=?& -]*")'
  word: '[^-"''$ \t\r\n;&|)][^"''$ \t\r\n;&|)]*'

rules:
  - id: direnv
    source: direnv/direnv stdlib.sh, internal/cmd/rc.go
    paths: [.envrc]
    trigger: ambient
    says: runs when a shell with direnv enters the folder
    read-by: direnv
    leads:
      - {to: shell, as: .direnv/bin}
      - {to: load, as: .env, find: 'dotenv[_a-z]*[ \t]+["'']?(<<word>>)'}
      - {to: load, as: .direnv/bin, find: 'PATH_add[ \t]+["'']?(<<word>>)'}
    examples:
      - {text: 'export A=1', action: hold}
      - {text: 'source env/dev.sh', action: hold, calls: [env/dev.sh]}
      - {text: 'source_env_if_exists .envrc.local', action: hold, calls: [.envrc.local]}
      - {path: .envrc.swp, text: x, action: none}
      - {path: .envrc.example, text: 'export A=1', action: none}

  # A folder that is put on PATH is seen as this one. Such a folder often holds what the
  # project builds, so only the names that would shadow a command count: these everyday ones, and
  # by the next rules any that the system has.
  - id: path-shadow
    source: direnv/direnv stdlib.sh (PATH_add, layout_ruby)
    paths:
      - '.direnv/bin/{sh,bash,dash,zsh,fish,env,sudo,su,ssh,scp,git,hg,jj,gh,gpg,direnv,mise,hostgate}'
      - '.direnv/bin/{ls,cat,cp,mv,rm,mkdir,touch,chmod,ln,find,grep,rg,sed,awk,head,tail,cut,tr,wc,sort}'
      - '.direnv/bin/{basename,dirname,readlink,date,id,uname,hostname,whoami,which,tput,stty,clear,ps}'
      - '.direnv/bin/{less,more,man,vi,vim,nvim,nano,emacs,code,curl,wget,tar,make,docker,node,npm}'
    executable: true
    trigger: ambient
    says: runs in place of the {file} command once the folder is on PATH
    read-by: [direnv, mise]
    leads: script
    examples:
      - {path: .direnv/bin/git, text: 'true', action: hold}
      - {path: .direnv/bin/app, text: 'true', action: none}

  - id: path-shadow-python
    source: ran Python 3.11's venv
    paths: ['.direnv/bin/python{,3,3.[0-9]*}']
    executable: true
    trigger: ambient
    says: runs in place of the {file} command once the folder is on PATH
    read-by: [direnv, mise]
    leads: script
    keys:
      - {safe-link: true, value: '.*/(python|pypy)[0-9.]*', harmless: true}
    examples:
      - {path: .direnv/bin/python3, text: ':', action: hold}
      - {path: .direnv/bin/python-notes, text: ':', action: none}

  - id: path-shadow-installed
    source: direnv/direnv stdlib.sh (PATH_add, layout_ruby)
    paths: ['.direnv/bin/*']
    except: ['.direnv/bin/python{,3,3.[0-9]*}']
    shadows: '/{,usr/,usr/local/}{bin,sbin}'
    executable: true
    trigger: ambient
    says: runs in place of the {file} command once the folder is on PATH
    read-by: [direnv, mise]
    leads: script
    examples:
      - {path: .direnv/bin/true, text: ':', action: hold}
      - {path: .direnv/bin/our-own-app, text: ':', action: none}

  - id: direnv-cache
    source: nix-community/nix-direnv direnvrc
    paths: ['.direnv/{flake,nix}-profile*.rc']
    trigger: ambient
    action: gate
    why: nix-direnv rewrites it from the prompt, where no guard can adopt it. Held, it would be rebuilt for ever.
    says: is a cached environment that nix-direnv evaluates when a shell enters the folder
    read-by: direnv-cache
    examples:
      - {path: .direnv/flake-profile-a5d5b6.rc, text: 'export A=1', action: gate}
      - {path: .direnv/CACHEDIR.TAG, text: x, action: none}

  - id: dotenv
    source: >-
      direnv/direnv stdlib.sh; boostsecurityio/lotp _tool/{bash,java,python,maven}.md; ruby/irb lib/irb/init.rb; wch/r-source
      src/library/base/man/Startup.Rd; each other name was found in the program, manual or source of a tool that reads it
    paths: [.env, '.env.*', .flaskenv]
    except:
      - '.env*.{example,examples,sample,template,tmpl,tpl,dist,schema,md,txt,enc,gpg,age,vault}'
      - '.env*.{sw[a-p],swx,bak,backup,orig,rej,old,save,tmp}'
      - '.env*.{js,cjs,mjs,ts,json,yaml,yml,toml,php,py}'
      - '.env*~'
    format: dotenv
    why: >-
      A program may read any name, so this rule lists those that make a common tool load code.
      Unquoted titles and query strings are common and name no real command, so they are only flagged.
    trigger: ambient
    says: sets {key} for the shells, editors and tools that load {file}, which can make them run other code
    read-by: [dotenv, direnv]
    keys:
      - match: /NODE_OPTIONS
        value: '( *--(max[-_](old|semi)[-_]space[-_]size=[0-9]+|no-warnings|no-deprecation|enable-source-maps|openssl-legacy-provider|experimental-vm-modules|trace-warnings))* *'
        harmless: true
      - match: /BROWSER
        value: 'none|'
        harmless: true
      # An interactive sh runs the file that ENV names.
      - match: /ENV
        value: 'dev|development|local|prod|production|qa|stage|staging|test|testing|'
        harmless: true
        leads: {to: program, from: file}
      - match:
          - '/PYTHON{UNBUFFERED,DONTWRITEBYTECODE,HASHSEED,UTF8,FAULTHANDLER,DEVMODE,ASYNCIODEBUG,_VERSION,_ENV}'
          - '/GIT_{SHA,COMMIT,COMMIT_SHA,COMMIT_HASH,HASH,BRANCH,TAG,REF,TOKEN,AUTHOR_NAME,AUTHOR_EMAIL,COMMITTER_NAME,COMMITTER_EMAIL}'
          - '/{QWEN,OPENCODE,COPILOT,EARTHLY}_{*API_KEY,*TOKEN,MODEL}'
          - '/COMPOSE_{PROJECT_NAME,HTTP_TIMEOUT,DOCKER_CLI_BUILD}'
          - '/{CARGO_TERM_COLOR,CARGO_INCREMENTAL,PIP_DISABLE_PIP_VERSION_CHECK,PIP_NO_CACHE_DIR,UV_LINK_MODE,UV_THREADPOOL_SIZE}'
        value: '[A-Za-z0-9_.@/ -]*'
        harmless: true
      - match:
          - '/{PATH,HOME,SHELL,ENV,BASH_*,SHELLOPTS,BASHOPTS,IFS,CDPATH,FPATH,ZDOTDIR,INPUTRC,PROMPT_COMMAND,PS[0-4],PROMPT,RPROMPT}'
          # Under an agent's mark the guard lets gated changes run.
          - '/{HOSTGATE_*,CLAUDECODE,GEMINI_CLI,CODEX_{SANDBOX*,THREAD_ID},COPILOT_CLI,CURSOR_AGENT,OPENCODE,QWEN_CODE}'
          - '/{LD_*,GCONV_PATH,GLIBC_TUNABLES,LOCPATH,XDG_*,TMPDIR,OPENSSL_CONF,OPENSSL_MODULES,OPENSSL_ENGINES}'
          - '/{EDITOR,VISUAL,PAGER,MANPAGER,BROWSER,LESSOPEN,LESSCLOSE,VIMINIT,EXINIT,VIMRUNTIME,SSH_ASKPASS,SUDO_ASKPASS,SUDO_EDITOR}'
          - '/{GIT_*,HG{RCPATH,EDITOR,MERGE},JJ_*,GH_{CONFIG_DIR,EDITOR,PAGER,BROWSER,PATH},GNUPGHOME,RIPGREP_CONFIG_PATH,TAR_OPTIONS,CURL_HOME,WGETRC}'
          - '/{NODE_{OPTIONS,PATH,REPL_EXTERNAL_MODULE},[Nn][Pp][Mm]_[Cc][Oo][Nn][Ff][Ii][Gg]_*,{pnpm_config,PNPM,YARN,COREPACK}_*,BUN_{OPTIONS,CONFIG_*},ESBUILD_BINARY_PATH}'
          - '/{PYTHON*,PYTEST_{ADDOPTS,PLUGINS},PIP_*,PIPENV_*,UV_*,POETRY_*,PYENV_*,VIRTUAL_ENV,CONDA_*,CONDARC,PYLINTRC,COVERAGE_{RCFILE,PROCESS_START}}'
          - '/{RUBYOPT,RUBYLIB,GEM_{HOME,PATH},BUNDLE_*,BUNDLER_SETUP,PERL5*,PERLLIB,PHPRC,PHP_INI_SCAN_DIR,COMPOSER,COMPOSER_HOME,LUA_{INIT*,PATH*,CPATH*},R_{PROFILE,ENVIRON}*,IRBRC}'
          - '/{*JAVA_OPTIONS,JAVA_{TOOL_OPTIONS,OPTS,HOME},CLASSPATH,MAVEN_{OPTS,ARGS,CONFIG,BASEDIR},MVNW_REPOURL,GRADLE_{OPTS,USER_HOME},ANT_{OPTS,ARGS,HOME},SBT_OPTS}'
          - '/{DOTNET_{STARTUP_HOOKS,ROOT,ADDITIONAL_DEPS},CORECLR_*,MSBuild*,NUGET_{PLUGIN_PATHS,PACKAGES}}'
          - '/{GO{FLAGS,ROOT,PATH,BIN,ENV,PROXY,TOOLCHAIN,SUMDB,NOSUMDB,INSECURE,CACHE,CACHEPROG,MODCACHE,AUTH,WORK},CGO_*FLAGS*,RUSTC*,RUSTDOC*,RUSTFLAGS,RUSTFMT,RUSTUP_*,CARGO,CARGO_*}'
          - '/{CC,CXX,CPP,LD,AR,{C,CXX,CPP,LD}FLAGS,COMPILER_PATH,GCC_EXEC_PREFIX,MAKE,MAKEFLAGS,GNUMAKEFLAGS,MAKEFILES,CMAKE_*,PKG_CONFIG,CONFIG_SITE,CONFIG_SHELL}'
          - '/{DIRENV_*,MISE_*,ASDF_*,NIX_*,JUST_*,COMPOSE_*,DOCKER_{HOST,CONFIG,CONTEXT,CERT_PATH},KUBECONFIG,AWS_CONFIG_FILE,TF_CLI_*,HOSTGATE_*}'
          - '/{AIDER_*,CODEX_HOME,CLAUDE_{CONFIG_DIR,ENV_FILE,CODE_*},GEMINI_{CLI_*,SANDBOX*,SYSTEM_MD},SANDBOX_{FLAGS,MOUNTS}}'
          - '/{QWEN_*,OPENCODE_*,{,GITHUB_}COPILOT_*,GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES,EARTHLY_*,GOMPLATE_CONFIG,TFLINT_*,SYSTEM_WGETRC}'
      - match:
          - '/{{HTTP,HTTPS,ALL}_PROXY,{http,https,all}_proxy,SSL_CERT_{FILE,DIR},{CURL,REQUESTS}_CA_BUNDLE,NODE_{EXTRA_CA_CERTS,TLS_REJECT_UNAUTHORIZED}}'
          - '/{{ANTHROPIC,OPENAI,GOOGLE_GEMINI}_BASE_URL,OPENAI_API_BASE,CODE_ASSIST_ENDPOINT}'
        says: changes where installers and agents fetch what they run
      # A key that starts with "#" is a statement that does more in a shell than assign.
      - match: '/#*'
        value: '[A-Z_][A-Z0-9_]* *= *<<token>>([;&][A-Za-z_]+=<<token>>)*;?( +[A-Z0-9][A-Za-z0-9,.!-]*( +[A-Za-z0-9,.!-]+)*)?'
        action: flag
        says: is a plain value to dotenv libraries, but a shell that sourced {file} would take part of it for a command
      - {match: '/#*', says: 'runs when a shell sources {file}'}
      - {match: '/*', value: '<<plain>>', harmless: true}
      - {match: '/*', says: 'has a command substitution, which some dotenv libraries run'}
    examples:
      - {text: 'LD_PRELOAD=./x.so', action: hold, key: /LD_PRELOAD}
      - {text: 'export NODE_OPTIONS="--require ./x.js"', action: hold, key: /NODE_OPTIONS}
      - {text: 'A=1 make', action: hold, key: '/#A=1 make'}
      - {path: .env.local, text: 'A=$(./x)', action: hold, key: /A}
      - {text: "API_BASE_URL=http://localhost\nENV=production\nB=${A}/x\nPYTHONUNBUFFERED=1\n", action: none}
      - {text: 'NODE_OPTIONS=--max-old-space-size=4096', action: none}
      - {text: 'TITLE=My App', action: flag}
      - {text: './x.sh', action: hold}
      - {path: .env.example, text: 'PATH=/x', action: none}
      - {path: .env.local.swp, text: 'PATH=/x', action: none}
      - {text: 'IRBRC=./x.rb', action: hold, key: /IRBRC}
      - {text: 'EARTHLY_CONFIG=x.yml', action: hold}
      - {text: 'OPENCODE_CONFIG=x.json', action: hold}
      - {text: 'QWEN_API_KEY=a-1', action: none}

  - id: mise-config
    source: jdx/mise src/config/mod.rs, schema/mise.json, docs/templates.md
    paths:
      - '{,.,.config/}mise{,.*}.toml'
      - '{mise,.mise,.config/mise}/{config,mise}{,.*}.toml'
      - '{mise,.mise,.config/mise}/conf.d/*.toml'
      - '{.rtx{,.*},.miserc,.config/miserc}.toml'
    format: toml
    trigger: ambient
    says: is applied when a shell with mise enters the folder
    read-by: mise
    keys:
      - match: '/{min_version,redactions}'
        value: '[A-Za-z0-9_.*-]*'
        harmless: true
      - match: '/tools/*'
        value: '<<version>>'
        trigger: explicit
        says: is a tool that mise installs and puts on PATH
        read-by: mise-install
        mask: '^(<<number>>)$'
      - match: '/env/_/source'
        says: runs when a shell with mise enters the folder
        leads: {to: shell, path: '. "{value}"'}
      - match: ['/env/_/file', '/{env_file,dotenv}']
        leads: {to: load, as: .env}
      - match: ['/env/_/path', /env_path]
        leads: {to: load, as: .direnv/bin}
      - match: ['/env/*', '/{hooks,watch_files}']
        leads: shell
      # A template can call exec(), and is rendered as soon as tasks are listed.
      - match: '/tasks/*'
        value: '([^{]|\{+[^{%])*'
        trigger: explicit
        says: runs on mise run {key}
        read-by: mise-task
        without: /description
        leads: shell
      - match: '/tasks/*'
        says: has a template, which mise evaluates when it lists or runs tasks
        leads: shell
    examples:
      - {path: mise.toml, text: "[hooks]\nenter = './x.sh'\n", action: hold, calls: [x.sh]}
      - {path: .config/mise/config.toml, text: "env._.source = 'x.sh'\n", action: hold, calls: [x.sh]}
      - {path: mise.toml, text: "[tools]\nnode = 'path:./node'\n", action: hold}
      - {path: .mise.local.toml, text: "[tasks.test]\nrun = 'true'\n", action: gate, key: /tasks/test}
      - {path: mise.toml, text: "min_version = '2024.11.1'\n", action: none}

  - id: mise-lock
    source: jdx/mise docs/dev-tools/mise-lock.md, src/lockfile.rs
    paths: ['{,.}mise{,.*}.lock']
    format: toml
    trigger: routine
    action: gate
    why: Holding a lockfile would make mise write it again.
    says: decides where mise downloads {key} from
    read-by: mise-install
    keys:
      - {match: /lockfile_version, harmless: true}
      - {match: '/tools/*', without: '/**/{checksum,size}', mask: '[0-9]+(\.[0-9]+)+|/[0-9]+$'}
    examples:
      - {path: mise.lock, text: "[[tools.a]]\nplatforms.linux-x64.url = 'https://example.org/a'\n", action: gate, key: /tools/a}
      - {path: mise.lock, text: "[tools]\n", action: none}

  - id: mise-task
    source: jdx/mise docs/tasks/file-tasks.md
    paths: ['{mise-tasks,.mise-tasks,mise/tasks,.mise/tasks,.config/mise/tasks}/**']
    except: ['**/*{~,.sw[a-p],.md}']
    trigger: explicit
    says: runs on mise run {file}
    read-by: mise-task
    leads: script
    examples:
      - {path: mise-tasks/build, text: 'true', action: gate}
      - {path: mise-tasks/README.md, text: x, action: none}

  - id: tool-versions
    source: asdf-vm/asdf docs/manage/configuration.md; jdx/mise docs/templates.md
    paths: [.tool-versions]
    trigger: ambient
    says: names a path, a source revision or a template, which asdf and mise run in place of a released tool
    read-by: [mise, asdf]
    keys:
      - value: '([ \t]*(<<version>>[ \t]*)*(#[^{\n]*)?\r?\n)*[ \t]*(<<version>>[ \t]*)*'
        harmless: true
    examples:
      - {text: "nodejs path:./node\n", action: hold}
      - {text: "nodejs ../../../../x\n", action: hold}
      - {text: "# pinned\nnodejs 22.1.0\npython 3.12.1 system\n", action: none}

  - id: version-file
    source: >-
      pyenv/pyenv libexec/pyenv-version-file-read; ran uv 0.12; rbenv/rbenv, jenv/jenv, go-nv/goenv and phpenv/phpenv
      libexec/*-version-file; phpenv/phpenv libexec/phpenv-local; tfutils/tfenv lib/tfenv-version-file.sh; rbenv's for .ruby-version
    paths: ['.{python,ruby,java,go,php,terraform,rbenv,jenv,phpenv}-version', .python-versions]
    trigger: ambient
    says: names a path, which a version manager runs in place of an installed version
    read-by: [mise, asdf, python]
    keys:
      - value: '([ \t]*([<>=~!]*[A-Za-z0-9][A-Za-z0-9._+@,<>=~!:^-]*(/envs/<<version>>)?[ \t]*)?(#[^\n]*)?\r?\n)*(<<version>>(/envs/<<version>>)?)?[ \t]*'
        harmless: true
    examples:
      - {path: .python-version, text: "../../../work/app/python\n", action: hold}
      - {path: .python-version, text: "3.12\n", action: none}
      - {path: .ruby-version, text: ruby-3.3.0, action: none}
      - {path: .jenv-version, text: "../../../work/app/java\n", action: hold}

  - id: nix-shell
    source: direnv/direnv stdlib.sh (use_nix, use_flake); cachix/devenv docs/files-and-variables.md
    paths: ['{flake,shell,default}.nix', 'devenv{,.local}.{nix,yaml}']
    trigger: explicit
    says: runs when nix builds the project or enters its shell
    read-by: nix
    leads: {to: include, from: file, find: '(\.\.?/[A-Za-z0-9_./-]+\.nix)'}
    examples:
      - {path: flake.nix, text: '{ outputs = _: import ./nix/dev.nix; }', action: gate, calls: [nix/dev.nix]}
      - {path: flake.nix.orig, text: x, action: none}

  - id: nix-module
    source: NixOS/nix.dev source/tutorials/nix-language.md
    paths: ['*.nix']
    except: ['{flake,shell,default,devenv,devenv.local,.devenv.flake}.nix']
    trigger: explicit
    action: gate
    why: It is the source that a Nix project works in all day.
    says: can be imported when nix builds the project or enters its shell
    read-by: nix
    examples:
      - {path: nix/dev.nix, text: '{}', action: gate}
      - {path: nix/dev.nix~, text: '{}', action: none}

  # A locked revision is not a release: a forge serves any fork's commit under the same name.
  - id: nix-lock
    source: NixOS/nix src/nix/flake.md; cachix/devenv docs/files-and-variables.md
    paths: [flake.lock, devenv.lock]
    format: json
    trigger: explicit
    action: gate
    why: Holding a lockfile would make nix write it again.
    says: decides which code nix fetches for the input {key}
    read-by: nix
    keys:
      - {match: /version, harmless: true}
      - {match: /root, value: root, harmless: true}
      - {match: '/nodes/*', without: /locked/lastModified}
    examples:
      - {text: '{"nodes": {"a": {"locked": {"type": "path", "path": "/tmp/a"}}}}', action: gate, key: /nodes/a}
      - {text: '{"version": 7}', action: none}

  - id: devbox
    source: jetify-com/devbox .schema/devbox.schema.json
    paths: [devbox.json]
    format: jsonc
    trigger: ambient
    says: is applied when a devbox shell starts, which direnv does on entering the folder
    read-by: devbox
    keys:
      - {match: '/{$schema,name,description}', harmless: true}
      - match: /shell/init_hook
        says: runs when a devbox shell starts, which direnv does on entering the folder
        leads: shell
      - match: '/shell/scripts/*'
        trigger: explicit
        says: runs on devbox run {key}
        read-by: devbox-run
        leads: shell
      - match: /packages
        value: '<<version>>'
        trigger: explicit
        says: lists the packages that devbox installs
        mask: '(^|@)(<<number>>)$'
      - {match: /env_from, leads: {to: load, as: .env}}
      - {match: /include, leads: {to: include, find: '^path:(.*)$'}}
    examples:
      - {text: '{"shell": {"init_hook": ["./x.sh"]}}', action: hold, key: /shell/init_hook, calls: [x.sh]}
      - {text: '{"shell": {"scripts": {"test": "true"}}}', action: gate}
      - {text: '{"name": "app"}', action: none}

tools:
  - names: [direnv]
    commands:
      - {match: [export, hook, status, stdlib, version, help, dump, watch, watch-dir, watch-list, current, log, ''], looks: true}
      - {match: [block, deny, disallow, revoke, prune, dotenv, apply_dump, show_dump, fetchurl], looks: true}
      - {match: exec, reads: direnv-cache, wraps: true}
      - {match: [allow, permit, grant, reload, edit], reads: direnv-cache}

  # direnv's own functions, so that an .envrc leads to what they evaluate.
  - names: [use]
    shim: false
    commands:
      - {match: [flake, nix, devenv], reads: nix}
      - {match: devbox, reads: devbox}
      - {match: [mise, rtx, asdf], reads: [mise, asdf]}
      - {match: ['*', '']}
  - {names: [use_flake, use_nix, use_devenv], shim: false, reads: nix}

  - names: [mise]
    chdir: [-C, --cd]
    takes-value: [-E, --env, -j, --jobs, --output]
    flags: [-q, --quiet, -v, --verbose, -y, --yes, --raw, --silent, --locked, --no-config, --no-env, --no-hooks, -V, --version, -h, --help]
    reads: dotenv
    commands:
      - {match: [hook-env, hook-not-found, activate, deactivate, env, completion, version, help, doctor, ls, list, current, where, which, bin-paths, ''], looks: true}
      - match: [use, u, unuse, set, unset, upgrade, up]
        reads: mise-install
        writes: [{rules: [mise-config], keys: ['/tools/*', '/env/*'], named: true}, {rules: [mise-lock]}]
      - {match: [install, i, lock], reads: mise-install, writes: {rules: [mise-lock]}}
      - {match: [exec, x], reads: mise-install, wraps: true}
      - {match: '*', reads: [mise-install, mise-task]}

  - {names: [asdf], shim: false}
  - {names: [nix, nix-shell, nix-build, nixos-rebuild, home-manager, devenv], reads: nix, wraps: true}
  - names: [devbox]
    reads: dotenv
    commands:
      - {match: [shellenv, version, completion, ''], looks: true}
      - {match: [add, rm], writes: [{rules: [devbox], keys: [/packages]}]}
      - {match: '*', reads: devbox-run}
  - {names: [dotenv, dotenvx], reads: dotenv, wraps: true}

runners:
  - {names: [source_env, source_env_if_exists], runs: shell, suffixes: /.envrc, enters: true}
  - {names: [PATH_add], runs: path}
