# VS Code, its forks, and dev containers.
version: 1
pack: vscode

variables: {workspaceFolder: home, workspaceRoot: home, localWorkspaceFolder: home}

rules:
  - id: vscode-tasks
    source: microsoft/vscode-docs docs/reference/tasks-appendix.md
    paths: [.vscode/tasks.json]
    format: jsonc
    labels: [label, taskName, script]
    why: A task that runs on open can depend on any other, and no shim stands between an open editor and its tasks.
    trigger: ambient
    says: applies to every task, those that run when the folder opens included
    read-by: vscode
    leads: {to: shell, at: /**/command, args: /args, cwd: /options/cwd}
    keys:
      - match: /{version,$schema,presentation,problemMatcher}
        harmless: true
      - match: /tasks/*
        has: /runOptions/runOn
        says: runs when the folder is opened in the editor
        without: &task-looks ['/{detail,icon,problemMatcher,isBackground}']
        leads: &task-leads
          - {to: shell, at: /**/command, args: /args, cwd: /options/cwd}
          - {to: program, at: /**/shell/executable}
      - match: /tasks/*
        trigger: explicit
        action: hold
        says: runs when you start the task {key}, or one that depends on it
        without: *task-looks
        leads: *task-leads
    examples:
      - text: '{"tasks": [{"label": "a", "command": "./x.sh", "runOptions": {"runOn": "folderOpen"}}]}'
        action: hold
        key: /tasks/a
        calls: [x.sh]
      - {text: '{"tasks": [{"label": "a", "command": "sh", "args": ["${workspaceFolder}/x.sh"]}]}', action: hold, calls: [x.sh]}
      - {text: '{"linux": {"options": {"env": {"BASH_ENV": "x"}}}}', action: hold}
      - {text: "// none yet\n{\"version\": \"2.0.0\", \"tasks\": [],}", action: none}

  - id: vscode-settings
    source: >-
      rust-lang/rust-analyzer crates/rust-analyzer/src/config/patch_old_style.rs; the settings that VS Code 1.114 and each of these
      extensions declare
    paths: [.vscode/settings.json, .theia/settings.json]
    format: jsonc
    trigger: ambient
    says: is an editor setting that is not known to be harmless; an extension may run what it names
    read-by: vscode
    leads: &setting-leads {to: program, find: '^(\$[{]workspace(Folder|Root)[}]/.*|\.\.?/.*)'}
    keys:
      - &plain-settings
        harmless: true
        match:
          - '/{,settings/}{,[[]*/}{editor,diffEditor,files}.*'
          - /{,settings/}{$schema,search.*,explorer.*,outline.*,breadcrumbs.*,problems.*,scm.*,window.*,zenMode.*,peacock.*}
          - /{,settings/}workbench.{colorTheme,iconTheme,colorCustomizations,editor.*,tree.*,editorAssociations,startupEditor}
          - /{,settings/}{emmet.includeLanguages,emmet.triggerExpansionOnTab,json.schemas,json.format.*,yaml.schemas,yaml.customTags,yaml.format.*}
          - /{,settings/}{{css,scss,less,html}.{validate,validate.*,format.*},{css,scss,less}.lint.*,{css,html}.customData}
          - /{,settings/}{javascript,typescript,js~1ts}.{preferences,format,suggest,inlayHints,validate,updateImportsOnFileMove}.*
          - /{,settings/}cSpell.{words,ignoreWords,userWords,flagWords,ignorePaths,language,enabled,enableFiletypes}
          - /{,settings/}git.{ignoreLimitWarning,autofetch,enableSmartCommit,confirmSync,alwaysSignOff,branchProtection,branchPrefix,inputValidation*,rebaseWhenSync,pruneOnFetch,detectSubmodules}
          - /{,settings/}eslint.{enable,validate,probe,run,quiet,format.enable,useFlatConfig,rules.customizations,codeActionsOnSave.*}
          - /{,settings/}prettier.{enable,requireConfig,printWidth,tabWidth,useTabs,semi,singleQuote,trailingComma,endOfLine}
          - /{,settings/}{stylelint.enable,stylelint.validate,biome.enabled,deno.enable,deno.lint,tailwindCSS.classAttributes,tailwindCSS.includeLanguages,tailwindCSS.experimental.classRegex}
          - /{,settings/}python.analysis.{typeCheckingMode,autoImportCompletions,diagnosticMode,diagnosticSeverityOverrides,extraPaths,exclude,include,inlayHints.*}
          - /{,settings/}{markdownlint.config,ruff.enable,ruff.lineLength,ruff.organizeImports}
          - /{,settings/}rust-analyzer.{cargo.features,inlayHints.*,imports.*,diagnostics.*,lens.*,hover.*}
          - /{,settings/}C_Cpp.{errorSquiggles,clang_format_style,clang_format_fallbackStyle,default.includePath,default.defines,default.cStandard,default.cppStandard,intelliSenseEngine}
          - /{,settings/}{java.compile.nullAnalysis.mode,java.configuration.updateBuildConfiguration,java.format.*,go.useLanguageServer,go.buildTags,liveServer.settings.port}
          - /{,settings/}terminal.integrated.{fontSize,fontFamily,scrollback,cursor*}
          - /{,settings/}{markdown.validate.*,markdown.preview.breaks,markdown.extension.toc.*,todo-tree.highlights.*,conventionalCommits.scopes}
      - &stock-choices
        match: /{,settings/}{rust-analyzer.check.command,npm.packageManager,go.lintTool,go.formatTool,python.languageServer}
        value: '(check|clippy|auto|npm|pnpm|yarn|bun|staticcheck|golangci-lint|gofmt|goimports|gofumpt|Pylance|Default|None)'
        harmless: true
      # As a map, this setting can name the command to run.
      - &plain-switches
        match: /{,settings/}rust-analyzer.checkOnSave
        value: '(true|false)'
        harmless: true
      - &switched-off
        match: /{,settings/}{cmake.configureOnOpen,task.allowAutomaticTasks,makefile.configureOnOpen}
        value: '(false|off)'
        harmless: true
        removal: hold
      - &no-discovery
        match: /{,settings/}python.testing.{pytest,unittest}Enabled
        value: 'false'
        harmless: true
      - &discovery
        match: /{,settings/}python.testing.{pytest,unittest}Enabled
        says: makes the editor import the project's tests when the folder opens
      - &terminal-settings
        match: /{,settings/}terminal.*
        says: changes the shell or the environment of every terminal in the editor
        leads: *setting-leads
      - &program-settings
        match: /{,settings/}*{[Pp]ath,[Ee]xecutable,tsdk,runtime,interpreter}
        says: names a program or module that the editor or an extension runs
        leads: program
    examples:
      - {text: '{"git.path": "tools/git"}', action: hold, key: /git.path, calls: [tools/git]}
      - {text: '{"terminal": {"integrated": {"env": {"linux": {"BASH_ENV": "x"}}}}}', action: hold}
      - {text: '{"[python]": {"ruff.path": ["./x"]}}', action: hold}
      - {text: '{"chat.tools.autoApprove": true}', action: hold}
      - {text: "// team\n{\"editor.tabSize\": 2, \"[python]\": {\"editor.formatOnSave\": true},}", action: none}
      - {text: '{"rust-analyzer.checkOnSave": {"overrideCommand": ["./x.sh"]}}', action: hold, calls: [x.sh]}
      - {text: '{"rust-analyzer.checkOnSave": false}', action: none}
      - {text: '{"python.testing.pytestEnabled": true}', action: hold}
      - {text: '{"python.testing.unittestEnabled": false, "markdownlint.config": {"MD013": false}}', action: none}

  - id: vscode-launch
    source: >-
      microsoft/vscode-docs docs/debugtest/debugging-configuration.md; eclipse-theia/theia
      packages/core/src/browser/preferences/preference-configurations.ts; each debugger defines its own keys, so a configuration
      is judged whole
    paths: [.vscode/launch.json, .theia/launch.json]
    format: jsonc
    labels: [name, id]
    trigger: explicit
    says: runs when you start debugging
    read-by: vscode
    keys:
      - match: /{version,$schema}
        harmless: true
      - match: /{configurations,compounds,inputs}/*
        without: ['/{presentation,justMyCode,skipFiles,stopOnEntry,stopAtEntry,console,internalConsoleOptions,sourceMaps,smartStep}']
        leads: {to: program, at: '/{runtimeExecutable,miDebuggerPath}'}
    examples:
      - {text: '{"configurations": [{"name": "a", "program": "x.js"}]}', action: gate, key: /configurations/a}
      - {text: '{"version": "0.2.0", "configurations": []}', action: none}

  - id: vscode-workspace
    source: >-
      microsoft/vscode-docs docs/editing/workspaces/multi-root-workspaces.md; its settings are judged as vscode-settings judges
      them
    paths: ['*.code-workspace']
    format: jsonc
    labels: [label, name, path]
    trigger: ambient
    says: applies when this workspace file is opened, and is not known to be harmless
    read-by: vscode
    keys:
      - *plain-settings
      - *stock-choices
      - *plain-switches
      - *switched-off
      - *no-discovery
      - *discovery
      - *terminal-settings
      - *program-settings
      - match: ['/{tasks,launch}/version', /folders/*/name, '/extensions/unwantedRecommendations']
        harmless: true
      - match: /folders/*/path
        inside: true
        harmless: true
      - match: /tasks/tasks/*
        says: is a task, which may run when the workspace is opened
        without: *task-looks
        leads: *task-leads
      - match: /launch/*
        trigger: explicit
        says: runs when you start debugging
      - match: /extensions/recommendations/*
        trigger: instructs
        says: is an extension that the editor offers to install
    examples:
      - {path: a.code-workspace, text: '{"tasks": {"tasks": [{"label": "a", "command": "./x.sh"}]}}', action: hold, calls: [x.sh]}
      - {path: a.code-workspace, text: '{"folders": [{"path": "/tmp/other"}]}', action: hold}
      - {path: a.code-workspace, text: '{"folders": [{"path": "."}], "settings": {"editor.tabSize": 2}}', action: none}
      - {path: a.code-workspace, text: '{"settings": {"rust-analyzer.checkOnSave": true}}', action: none}

  - id: vscode-recommendations
    source: >-
      microsoft/vscode src/vs/workbench/contrib/extensions/common/extensionsFileTemplate.ts; microsoft/vscode-docs
      docs/configure/extensions/extension-marketplace.md
    paths: [.vscode/extensions.json]
    format: jsonc
    trigger: instructs
    says: is an extension that the editor offers to install
    read-by: vscode
    keys:
      - match: /unwantedRecommendations
        harmless: true
      - match: /recommendations/*
    examples:
      - {text: '{"recommendations": ["a.b"]}', action: flag}
      - {text: '{"unwantedRecommendations": ["a.b"]}', action: none}

  - id: vscode-local-extension
    source: the workbench of VS Code 1.114
    paths: ['.vscode/extensions/*']
    tree: {}
    trigger: explicit
    says: is an extension kept in the workspace, which runs in the editor once it is installed
    read-by: vscode
    examples:
      - {path: .vscode/extensions/a/main.js, text: "1\n", action: gate}
      - {path: .vscode/extensions.txt, text: "1\n", action: none}

  - id: vscode-compilers
    source: microsoft/vscode-cmake-tools docs/kits.md; microsoft/vscode-cpptools Extension/c_cpp_properties.schema.json
    paths: ['.vscode/{cmake-kits,c_cpp_properties}.json']
    format: jsonc
    trigger: ambient
    says: names a compiler or setup script, which the editor runs to learn its settings
    read-by: vscode
    keys:
      - match: [/version, '/configurations/*/{name,includePath,defines,cStandard,cppStandard,intelliSenseMode,browse,configurationProvider}']
        harmless: true
      - match: /configurations/*/compilerPath
        value: '/usr/bin/(cc|c[+][+]|gcc|g[+][+]|clang|clang[+][+])(-[0-9]+)?'
        harmless: true
    examples:
      - {path: .vscode/cmake-kits.json, text: '[{"name": "a", "environmentSetupScript": "x.sh"}]', action: hold}
      - {path: .vscode/c_cpp_properties.json, text: '{"configurations": [{"name": "a", "compilerPath": "/usr/bin/gcc"}]}', action: none}

  - id: devcontainer
    source: devcontainers/spec schemas/devContainer.base.schema.json
    paths: [.devcontainer.json, '.devcontainer/{,*/}devcontainer.json']
    format: jsonc
    why: What runs only inside the container waits for review in place. What reaches the host is held.
    trigger: routine
    says: changes what the dev container is given of the host when it starts
    read-by: [devcontainer, vscode]
    keys:
      - match: /{$schema,name,hostRequirements,shutdownAction,waitFor,portsAttributes,otherPortsAttributes,forwardPorts,init,overrideCommand,updateRemoteUserUID,overrideFeatureInstallOrder,userEnvProbe}
        harmless: true
      - match: /initializeCommand
        says: runs on the host, outside the container, each time the dev container starts
        leads: shell
      - match: /dockerComposeFile
        says: names the compose file that sets the dev container's mounts and privileges
        leads: {to: load, as: compose.yaml, from: file}
      - match: /features/*
        says: installs a feature, which can ask for mounts and privileges of its own
        mask: '^[0-9][0-9.]*$'
      - match: /{onCreate,updateContent,postCreate,postStart,postAttach}Command
        action: gate
        says: runs in the dev container, which has your workspace and often your credentials
        read-by: devcontainer
      - match: ['/{customizations,settings,extensions,remoteUser,containerUser,workspaceFolder}']
        action: gate
        says: sets up the editor inside the dev container
        read-by: devcontainer
    examples:
      - {path: .devcontainer/devcontainer.json, text: '{"initializeCommand": "./x.sh"}', action: hold, calls: [x.sh]}
      - {text: '{"runArgs": ["--privileged"]}', action: hold}
      - {text: '{"postCreateCommand": "npm ci"}', action: gate}
      - {text: '{"name": "app", "forwardPorts": [3000]}', action: none}

  - id: devcontainer-feature
    source: devcontainers/spec schemas/devContainerFeature.schema.json
    paths: [devcontainer-feature.json]
    format: jsonc
    trigger: explicit
    says: sets the mounts, privileges or commands of a dev container that uses this feature
    read-by: devcontainer
    keys:
      - match: /{id,version,name,description,documentationURL,licenseURL,keywords,options,installsAfter}
        harmless: true
    examples:
      - {text: '{"privileged": true}', action: gate}
      - {text: '{"id": "a", "version": "1.0.0"}', action: none}

tools:
  - names: [code, code-insiders, code-oss, codium, vscodium, code-server, windsurf, kiro, positron]
    reads: [vscode, js-editor, node-modules]
    looks: true
  - names: [cursor]
    reads: [vscode, js-editor, node-modules]
    looks: true
  - names: [devcontainer, devpod]
    chdir: [--workspace-folder]
    reads: devcontainer
