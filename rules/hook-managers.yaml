# Programs that git's hooks hand over to. pre-commit has a pack of its own.
version: 1
pack: hook-managers

rules:
  - id: husky-hook
    source: typicode/husky husky, index.js
    paths:
      - .husky/{applypatch-msg,commit-msg,prepare-commit-msg}
      - .husky/pre-{applypatch,auto-gc,commit,merge-commit,push,rebase}
      - .husky/post-{applypatch,checkout,commit,merge,rewrite}
    trigger: routine
    says: is run by husky as git's {file} hook, executable or not
    read-by: 'git-hook:{file}'
    scope: workspace
    leads: shell
    examples:
      - {path: .husky/pre-commit, text: "./x.sh\n", action: hold, calls: [x.sh]}
      - {path: .husky/pre-commit~, text: "./x.sh\n", action: none}

  - id: husky-runtime
    source: typicode/husky index.js
    paths: ['.husky/_/{h,husky.sh}']
    trigger: routine
    says: is sourced by every hook that husky installs
    read-by: ['git-hook:pre-commit', 'git-hook:pre-merge-commit', 'git-hook:commit-msg', 'git-hook:pre-push', 'git-hook:pre-rebase', 'git-hook:post-checkout', 'git-hook:post-merge']
    scope: workspace
    examples:
      - {path: .husky/_/h, text: "true\n", action: hold}
      - {path: .husky/_/.gitignore, text: "*\n", action: none}

  - id: hook-commands
    source: simple-git-hooks 2.14 simple-git-hooks.js; SchemaStore src/schemas/json/huskyrc.json
    paths: ['{,.}simple-git-hooks.json', '.huskyrc{,.json,.yaml,.yml}']
    format: yaml
    trigger: routine
    says: runs as a git hook
    read-by: [simple-git-hooks, js-install, 'git-hook:pre-commit', 'git-hook:pre-push']
    leads: shell
    keys:
      - match: /{$schema,skipCI,preserveUnused}
        harmless: true
    examples:
      - {path: .simple-git-hooks.json, text: '{"pre-commit": "./x.sh"}', action: hold, calls: [x.sh]}
      - {path: .huskyrc, text: '{"skipCI": true}', action: none}

  - id: hook-commands-code
    source: simple-git-hooks 2.14 simple-git-hooks.js; typicode/husky src/getConf.ts, which takes cosmiconfig's names
    paths: ['{,.}simple-git-hooks.{js,cjs,mjs}', '{.huskyrc,husky.config}.{js,cjs}']
    trigger: routine
    says: is run to learn the git hooks, on install or commit
    read-by: [simple-git-hooks, js-install, 'git-hook:pre-commit', 'git-hook:pre-push']
    leads: {to: imports, language: javascript}
    examples:
      - {path: .simple-git-hooks.cjs, text: "1\n", action: hold}
      - {path: .simple-git-hooks.cjs.swp, text: "1\n", action: none}

  - id: lefthook-config
    source: &lefthook-source evilmartians/lefthook schema.json, internal/config/loader.go
    paths: ['{,.,.config/}lefthook{,-local}.{yml,yaml}']
    format: yaml
    trigger: routine
    says: changes what lefthook runs from git's hooks
    read-by: &lefthook-readers [lefthook, 'git-hook:pre-commit', 'git-hook:pre-merge-commit', 'git-hook:commit-msg', 'git-hook:pre-push', 'git-hook:pre-rebase', 'git-hook:post-checkout', 'git-hook:post-merge']
    keys: &lefthook-keys
      - match: /{$schema,min_version,output,skip_output,colors,no_tty,assert_lefthook_installed,skip_lfs,glob_matcher}
        harmless: true
      - match: /{pre-*,post-*,commit-msg,prepare-commit-msg}/{parallel,piped,follow,fail_on_changes,fail_on_changes_diff}
        harmless: true
      - match: /extends
        says: makes lefthook read more config files
        leads: {to: load, as: lefthook.yml}
      - match: /{source_dir,source_dir_local}
        says: names the folder of lefthook's scripts
        leads: {to: load, as: .lefthook}
      - match: /{rc,lefthook}
        says: runs at the start of every hook that lefthook installs
        leads: shell
      - match: /*/{commands,scripts,jobs}/*
        says: is run by lefthook from a git hook
        without: ['/{fail_text,glob,exclude,file_types,priority,timeout,stage_fixed}']
        leads: {to: shell, at: ['/**/{run,files}'], cwd: /root}
      - match: /*/{files,setup,skip,only}
        says: is run by lefthook from a git hook
        leads: shell
    examples:
      - {path: lefthook.yml, text: "pre-commit:\n  commands:\n    a: {run: ./x.sh}\n", action: hold, key: /pre-commit/commands/a, calls: [x.sh]}
      - {path: .config/lefthook-local.yaml, text: "remotes: [{git_url: x}]\n", action: hold}
      - {path: lefthook.yml, text: "colors: false\npre-commit: {parallel: true}\n", action: none}

  - id: lefthook-json
    source: *lefthook-source
    paths: ['{,.,.config/}lefthook{,-local}.{json,jsonc}']
    format: jsonc
    trigger: routine
    says: changes what lefthook runs from git's hooks
    read-by: *lefthook-readers
    keys: *lefthook-keys
    examples:
      - {path: lefthook.json, text: '{"pre-push": {"jobs": [{"run": "./x.sh"}]}}', action: hold, calls: [x.sh]}
      - {path: lefthook.jsonc, text: '{"colors": false}', action: none}

  - id: lefthook-toml
    source: *lefthook-source
    paths: ['{,.,.config/}lefthook{,-local}.toml']
    format: toml
    trigger: routine
    says: changes what lefthook runs from git's hooks
    read-by: *lefthook-readers
    keys: *lefthook-keys
    examples:
      - {path: lefthook.toml, text: "pre-commit.commands.a.run = './x.sh'\n", action: hold, calls: [x.sh]}
      - {path: lefthook.toml, text: "colors = false\n", action: none}

  - id: lefthook-script
    source: *lefthook-source
    paths: ['.lefthook{,-local}/*/**']
    except: ['.lefthook*/**/{*~,.*.sw?,4913,*.md}']
    trigger: routine
    says: is a script that lefthook runs from a git hook
    read-by: *lefthook-readers
    leads: script
    examples:
      - {path: .lefthook/pre-commit/a.sh, text: "true\n", action: hold}
      - {path: .lefthook/pre-commit/.a.sh.swp, text: "true\n", action: none}

  - id: lint-staged-config
    source: lint-staged 15 lib/configFiles.js
    paths: ['.lintstagedrc{,.json,.yaml,.yml}', '{,.}nano-staged.json', .nanostagedrc]
    format: yaml
    trigger: routine
    says: runs on staged files when you commit
    read-by: [lint-staged, 'git-hook:pre-commit']
    scope: workspace
    leads: shell
    keys:
      - match: /*
        leads: shell
    examples:
      - {path: .lintstagedrc, text: '{"*.js": ["./x.sh"]}', action: hold, calls: [x.sh]}
      - {path: .lintstagedrc, text: '{}', action: none}

  - id: lint-staged-code
    source: lint-staged 15 lib/configFiles.js; usmanyunusov/nano-staged lib/config.js
    paths: ['{.lintstagedrc,lint-staged.config}.{js,cjs,mjs,ts,cts,mts}', '{,.}nano-staged.{js,cjs,mjs}']
    trigger: routine
    says: is run to learn the commands for staged files when you commit
    read-by: [lint-staged, 'git-hook:pre-commit']
    scope: workspace
    leads: {to: imports, language: javascript}
    examples:
      - {path: lint-staged.config.mjs, text: "1\n", action: hold}
      - {path: lint-staged.config.mjs~, text: "1\n", action: none}

  - id: commitlint-config
    source: SchemaStore src/schemas/json/commitlintrc.json
    paths: ['.commitlintrc{,.json,.yaml,.yml}']
    format: yaml
    trigger: routine
    says: names a module that commitlint loads when you commit
    read-by: [commitlint, 'git-hook:commit-msg']
    leads: {to: module, language: javascript, find: '^(\.\.?/.*)'}
    keys:
      - match: /{$schema,rules,helpUrl,defaultIgnores,prompt}
        harmless: true
    examples:
      - {path: .commitlintrc.yml, text: "extends: [./x.js]\n", action: hold, calls: [x.js]}
      - {path: .commitlintrc.yml, text: "rules: {header-max-length: [2, always, 72]}\n", action: none}

  - id: commitlint-code
    source: conventional-changelog/commitlint @commitlint/load/src/utils/load-config.ts
    paths: ['{.commitlintrc,commitlint.config}.{js,cjs,mjs,ts,cts,mts}']
    trigger: routine
    says: is run by commitlint when you commit
    read-by: [commitlint, 'git-hook:commit-msg']
    leads: {to: imports, language: javascript}
    examples:
      - {path: commitlint.config.js, text: "1\n", action: hold}
      - {path: commitlint.config.js.orig, text: "1\n", action: none}

  - id: overcommit-config
    source: sds/overcommit lib/overcommit/{constants,configuration,hook/base}.rb
    paths: ['.{,local-}overcommit.yml']
    format: yaml
    trigger: routine
    says: changes what overcommit runs from git's hooks
    read-by: [overcommit, 'git-hook:pre-commit', 'git-hook:pre-push', 'git-hook:post-checkout', 'git-hook:post-merge']
    keys:
      - match: /{quiet,concurrency}
        harmless: true
      - match: /*/*
        without: ['/{description,include,exclude,quiet}']
        leads:
          - {to: shell, at: ['/{command,required_executable}', /command/*]}
          - {to: include, at: '/required_librar{y,ies}{,/*}', find: '^(\./.*\.rb)$'}
          - {to: include, at: '/required_librar{y,ies}{,/*}', find: '^(\./(.*/)?[^./]+)$', path: '{value}.rb'}
      - match: /plugin_directory
        leads: {to: load, as: .git-hooks}
    examples:
      - {path: .overcommit.yml, text: "PreCommit:\n  A: {enabled: true, required_executable: ./x.sh}\n", action: hold, calls: [x.sh]}
      - {path: .overcommit.yml, text: "quiet: true\n", action: none}
      - {path: .overcommit.yml, text: "PreCommit:\n  A: {required_libraries: [./x.rb, ./lib/y]}\n", action: hold, calls: [x.rb, lib/y.rb]}

  - id: overcommit-plugin
    source: sds/overcommit lib/overcommit/hook_loader/plugin_hook_loader.rb
    paths: ['.git-hooks/*/*.rb']
    trigger: routine
    says: is Ruby code that overcommit loads from a git hook
    read-by: [overcommit, 'git-hook:pre-commit', 'git-hook:pre-push', 'git-hook:post-checkout', 'git-hook:post-merge']
    leads: {to: imports, language: ruby}
    examples:
      - {path: .git-hooks/pre_commit/a.rb, text: "1\n", action: hold}
      - {path: .git-hooks/README.md, text: "1\n", action: none}

  # The folder that core.hooksPath names is judged as git's own. These are the usual names before it is set.
  - id: shared-git-hook
    source: a convention; git/git Documentation/githooks.adoc for the names
    paths: ['{.githooks,githooks,.git-hooks}/{commit-msg,prepare-commit-msg,pre-{commit,merge-commit,push,rebase},post-{checkout,commit,merge,rewrite}}']
    fallback: true
    why: It runs only once it is copied into git's folder or core.hooksPath names it, and it is held then.
    trigger: routine
    action: flag
    says: is a git hook that this project offers to install
    read-by: git
    examples:
      - {path: .githooks/pre-commit, text: "#!/bin/sh\ntrue\n", action: flag}
      - {path: .githooks/README.md, text: "x\n", action: none}

tools:
  - names: [husky]
    writes:
      - {rules: [git-config], keys: [core.hookspath], value: '([-A-Za-z0-9_.]+/)*\.husky(/_)?'}
      - {rules: [git-hook, husky-runtime], paths: ['**/.husky/_/*']}
  - names: [lefthook]
    flags: [-v, --verbose, -h, --help, --version]
    reads: git
    commands:
      - match: [install, add, uninstall]
        writes: &lefthook-hooks {rules: [git-hook], paths: ['**/hooks/*'], value: '.*call_lefthook run.*'}
      - {match: run, sets-aside: true, writes: *lefthook-hooks}
      - match: ['', version, help, dump, validate, check-install, completion]
        looks: true
  - names: [simple-git-hooks]
    writes: {rules: [git-hook], paths: ['**/hooks/*'], value: '.*SKIP_SIMPLE_GIT_HOOKS.*'}
  # Their settings may be code, which hides the commands. These are the usual ones.
  - names: [lint-staged, nano-staged]
    reads: [git, node-modules, eslint, prettier, stylelint]
    sets-aside: true
  - names: [commitlint]
    reads: node-modules
  - names: [overcommit]
    writes: {rules: [git-hook], paths: ['**/hooks/*'], value: '.*Overcommit::.*'}
