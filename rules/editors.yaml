# Editors other than VS Code.
version: 1
pack: editors

variables: {PROJECT_DIR: home, ZED_WORKTREE_ROOT: home}

patterns:
  runtimepath: '(rtp|runtimepath)[+^]='

rules:
  - id: vim-exrc
    source: Vim 9.0 doc/starting.txt; neovim/neovim runtime/lua/vim/_core/exrc.lua
    paths: ['{.,_}{exrc,vimrc,gvimrc,nvimrc}', .nvim.lua]
    trigger: ambient
    says: runs when Vim or Neovim starts here with the exrc option on
    read-by: vim
    leads:
      - {to: include, find: '^[ \t:]*so[urce]*!? +([-A-Za-z0-9_./]+)[ \t\r]*$'}
      - {to: include, find: '^[ \t:]*luafile +([-A-Za-z0-9_./]+)[ \t\r]*$'}
      - {to: include, find: 'dofile[( ]*["'']([^"'']+)'}
      - {to: include, find: &runtime '^[ \t:]*set? +<<runtimepath>>([-A-Za-z0-9_./]+)', path: '{value}/plugin/*.vim'}
      - {to: include, find: *runtime, path: '{value}/plugin/*.lua'}
    examples:
      - {path: .exrc, text: "source tools/a.vim\n", action: hold, calls: [tools/a.vim]}
      - {path: .nvim.lua, text: "dofile('tools/a.lua')\n", action: hold, calls: [tools/a.lua]}
      - {path: .exrc.swp, text: "x\n", action: none}

  - id: vim-plugin-settings
    source: >-
      folke/lazy.nvim lua/lazy/core/config.lua; folke/neoconf.nvim lua/neoconf/config.lua; localvimrc's plugin script; ycm-core/ycmd
      ycmd/extra_conf_store.py; neoclide/coc.nvim doc/coc.txt; puremourning/vimspector python3/vimspector/debug_session.py
    paths: [.lazy.lua, .lvimrc, .neoconf.json, .vim/coc-settings.json, .ycm_extra_conf.py, .vimspector.json, .gadgets.json]
    trigger: ambient
    says: is loaded by a Vim or Neovim plugin, and is code or names programs
    read-by: vim
    examples:
      - {path: .lvimrc, text: "x\n", action: hold}
      - {path: .lvimrc~, text: "x\n", action: none}

  - id: emacs-dir-locals
    source: GNU Emacs Manual, "Per-Directory Local Variables"
    paths: ['.dir-locals{,-2}.el']
    trigger: ambient
    says: sets variables and can evaluate code when Emacs opens a file here
    read-by: emacs
    examples:
      - {path: .dir-locals.el, text: "((nil . ((eval . (x)))))\n", action: hold}
      - {path: '#.dir-locals.el#', text: "x\n", action: none}

  - id: helix-settings
    source: helix-editor/helix book/src/{configuration,languages}.md
    paths: ['.helix/{languages,config}.toml']
    format: toml
    trigger: ambient
    says: is a Helix setting that is not known to be harmless, such as a program to run on open or save
    read-by: hx
    leads: {to: shell, at: /**/command, args: /args}
    keys:
      - harmless: true
        match:
          - /theme
          - /editor/{line-number,rulers,text-width,soft-wrap,whitespace,indent-guides,cursorline,file-picker,auto-pairs,insert-final-newline}
          - /language/*/{name,indent,rulers,text-width,soft-wrap,file-types,comment-token,comment-tokens,auto-format,diagnostic-severity}
      - match: [/language-server/*, /language/*/*]
        leads: {to: shell, at: /**/command, args: /args}
    examples:
      - {path: .helix/languages.toml, text: "[language-server.a]\ncommand = './x.sh'\n", action: hold, calls: [x.sh]}
      - {path: .helix/languages.toml, text: "[[language]]\nname = 'c'\nrulers = [100]\n", action: none}

  - id: zed-settings
    source: >-
      zed-industries/zed crates/paths/src/paths.rs, docs/src/worktree-trust.md; docs/src/configuring-languages.md and the structs of
      its settings
    paths: [.zed/settings.json]
    format: jsonc
    trigger: ambient
    says: is a Zed setting that is not known to be harmless, such as a program to run on open or save
    read-by: zed
    leads: {to: program, at: ['/**/{path,command,program}']}
    keys:
      - harmless: true
        match:
          - /{,languages/*/}{tab_size,hard_tabs,soft_wrap,preferred_line_length,wrap_guides,show_wrap_guides,inlay_hints}
          - /{,languages/*/}{remove_trailing_whitespace_on_save,ensure_final_newline_on_save,show_whitespaces,code_actions_on_format}
          - /{$schema,file_types,file_scan_exclusions,file_scan_inclusions,project_name}
      - match: /{,languages/*/}{formatter,format_on_save}
        value: '(on|off|auto|language_server|prettier)'
        harmless: true
    examples:
      - {text: '{"lsp": {"a": {"binary": {"path": "./x.sh"}}}}', action: hold, calls: [x.sh]}
      - {text: '{"format_on_save": {"external": {"command": "./x.sh"}}}', action: hold}
      - {text: '{"languages": {"C": {"tab_size": 8, "format_on_save": "on"}}}', action: none}

  - id: zed-tasks
    source: zed-industries/zed docs/src/{tasks,debugger}.md; Zed's struct TaskTemplate for hooks
    paths: ['.zed/{tasks,debug}.json']
    format: jsonc
    trigger: explicit
    says: runs when you start this task or debug session in Zed
    read-by: zed
    keys:
      - match: /*
        has: /hooks
        trigger: routine
        says: is a task that Zed runs on its own
        leads: &zed-command {to: shell, at: /**/command, args: /args, cwd: /cwd}
      - match: /*
        leads: *zed-command
    examples:
      - {path: .zed/tasks.json, text: '[{"label": "a", "command": "make"}]', action: gate, key: /a}
      - {path: .zed/tasks.json, text: '[]', action: none}

  - id: sublime-project
    source: sublimelsp/LSP docs/src/client_configuration.md; sublimetext-io/docs.sublimetext.io docs/reference/{projects,settings}.md
    paths: ['*.sublime-project']
    format: jsonc
    labels: [name, path]
    trigger: ambient
    says: is a Sublime Text setting that is not known to be harmless, such as a language server to run
    read-by: subl
    keys:
      - match: ['/settings/{tab_size,translate_tabs_to_spaces,rulers,trim_trailing_white_space_on_save,ensure_newline_at_eof_on_save}', /folders]
        harmless: true
      - match: /build_systems/*
        trigger: explicit
        says: runs when you build in Sublime Text
        leads: {to: shell, at: /shell_cmd}
    examples:
      - {path: a.sublime-project, text: '{"settings": {"LSP": {"a": {"command": ["./x.sh"]}}}}', action: hold}
      - {path: a.sublime-project, text: '{"folders": [{"path": "."}], "settings": {"tab_size": 2}}', action: none}

  - id: lua-language-server
    source: LuaLS/lua-language-server doc/en-us/config.md
    paths: ['.luarc.{json,jsonc}']
    format: jsonc
    trigger: ambient
    says: is a setting of the Lua language server that is not known to be harmless, such as a plugin to run
    read-by: [vim, vscode]
    keys:
      - match: /{,Lua.}runtime{.,/}plugin
        leads: program
      - harmless: true
        match:
          - /$schema
          - /{,Lua.}{diagnostics,hint,format,completion,hover,semantic,type,spell}{,.*}
          - /{,Lua.}runtime{.,/}{version,path,pathStrict}
          - /{,Lua.}workspace{.,/}{library,ignoreDir,maxPreload,preloadFileSize}
    examples:
      - {path: .luarc.json, text: '{"runtime": {"plugin": "./x.lua"}}', action: hold, calls: [x.lua]}
      - {path: .luarc.json, text: '{"runtime.version": "LuaJIT", "diagnostics": {"globals": ["vim"]}}', action: none}

  - id: jetbrains-startup
    source: >-
      IntelliJ's ProjectStartupSharedConfiguration.java for startup.xml; second-hand, programs that write watcherTasks.xml and
      tools/
    paths: ['.idea/{startup,watcherTasks}.xml', '.idea/tools/*.xml']
    trigger: ambient
    says: names what a JetBrains IDE runs when the project opens or a file is saved
    read-by: idea
    examples:
      - {path: .idea/startup.xml, text: "<project/>\n", action: hold}
      - {path: .idea/vcs.xml, text: "<project/>\n", action: none}

  - id: jetbrains-workspace
    source: >-
      IntelliJ's ProjectStartupLocalConfiguration.java, GitVcsOptions.kt, RunManagerImpl.kt and
      MavenWorkspaceSettingsComponent.java; second-hand, programs that write CMakeSettings and ProjectTasksOptions
    paths: [.idea/workspace.xml]
    format: xml
    why: The IDE rewrites this file all the time with window state under names of its own, and adds run configurations as you work.
    harmless: true
    trigger: ambient
    says: names what a JetBrains IDE runs when the project opens or a file is saved
    read-by: idea
    keys:
      - match: '/*/component?{ProjectStartup,ProjectTasksOptions}*'
      - match: '/*/component?Git.Settings*/option?PATH_TO_GIT*'
        says: names the program that a JetBrains IDE runs as git when the project opens
      - match: '/*/component?{RunManager?*/configuration,MavenImportPreferences,CMakeSettings}*'
        trigger: explicit
        says: runs when you run, build or import the project in a JetBrains IDE
    examples:
      - {text: '<project><component name="ProjectStartupLocalConfiguration"><configurations/></component></project>', action: hold}
      - {text: '<project><component name="RunManager"><configuration name="a"/></component></project>', action: gate}
      - {text: '<project><component name="ChangeListManager"><list name="a"/></component></project>', action: none}
      - {text: '<project><component name="Git.Settings"><option name="PATH_TO_GIT" value="x"/></component></project>', action: hold}
      - {text: '<project><component name="Git.Settings"><option name="RESET_MODE" value="HARD"/></component></project>', action: none}

  - id: jetbrains-run
    source: IntelliJ's RCInArbitraryFileListener.kt for *.run.xml; RunManagerImpl.kt for runConfigurations
    paths: ['.idea/runConfigurations/*.xml', '*.run.xml']
    trigger: explicit
    says: runs when you start this configuration in a JetBrains IDE, or a startup task does
    read-by: idea
    keys:
      # LaTeX writes files of this name too. They have no element named component or configuration.
      - {value: '([^<:]|[<:]+([^c<:]|c[^o<:]))*', harmless: true}
    examples:
      - {path: .run/a.run.xml, text: "<component/>\n", action: gate}
      - {path: .run/a.run.xml~, text: "<component/>\n", action: none}
      - {path: paper.run.xml, text: '<requests><external><cmdline>biber</cmdline></external></requests>', action: none}

  - id: jetbrains-tools
    source: >-
      IntelliJ's GradleSettings.java and ExternalDependenciesManagerImpl.java; JetBrains/intellij-plugins
      PrettierConfiguration.java, EslintConfiguration.java; second-hand, github/gitignore and programs that write php.xml
    paths: ['.idea/{gradle,php,prettier,externalDependencies}.xml', '.idea/jsLinters/*.xml', '*.{ipr,iws}']
    why: The IDE writes these itself on import, and would write them again for as long as they were held.
    trigger: ambient
    action: gate
    says: names interpreters, linters or plugins that a JetBrains IDE runs
    read-by: idea
    examples:
      - {path: .idea/gradle.xml, text: "<project/>\n", action: gate}
      - {path: .idea/encodings.xml, text: "<project/>\n", action: none}

tools:
  - {names: [vim, vi, view, gvim, vimdiff, nvim, neovide], looks: true}
  - {names: [emacs, emacsclient], looks: true}
  - {names: [hx, helix], looks: true}
  - {names: [zed, zeditor], reads: [js-editor, node-modules], looks: true}
  - {names: [subl, sublime_text], looks: true}
  - {names: [idea, pycharm, webstorm, clion, goland, phpstorm, rider, rubymine, rustrover], reads: [js-editor, node-modules], looks: true}
