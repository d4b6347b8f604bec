# package.json, node_modules and npm itself. The other package managers are in js-managers.yaml.
#
# Tags: js (any package manager command), js-install, js-publish, script:NAME (that package script),
# js-run (any script or package binary), node-modules (whatever runs from the installed tree).
version: 1
pack: npm

patterns:
  # After a dot only numbers and stock words, since npm takes "1.0.0-a.tgz" for a file.
  version: '[0-9xX*]+(\.[0-9xX*]+)*([-+][-+0-9A-Za-z]+(\.([0-9][-+0-9A-Za-z]*|alpha|beta|rc|dev|next|canary))*)?'
  range: '([~^<>=v ]*<<version>>([ |]+[-~^<>=v ]*<<version>>)*|latest|next|beta|canary|[~^]|)'
  name: '(@[A-Za-z0-9][-A-Za-z0-9_.]*/)?[A-Za-z0-9_][-A-Za-z0-9_.]*'
  current: 'pnpm@1[1-9]|npm@1[2-9]|p?npm@[2-9][0-9]|yarn@[4-9]|bun@[0-9]+'
  release: '\.[0-9]+\.[0-9]+(-[a-z]+\.[0-9]+)?([+]sha[0-9]+\.[0-9a-f]+)?'
  registry: 'https?://[][A-Za-z0-9_.:/~-]+'
  archive: '/-/(@[-A-Za-z0-9_.]+/)?[-A-Za-z0-9_.+]+\.tgz'
  installed: '(@[A-Za-z0-9_.~-]+/)?[A-Za-z0-9_~-][A-Za-z0-9_.~-]*'
  nested: '(.*/node_modules/)?'
  alias-line: '([ \t\r\n]*"name": "[^"]*",)?'

rules:
  - id: package-json
    source: npm 11 docs/content/using-npm/{scripts,config}.md, configuring-npm/package-json.md; SchemaStore src/schemas/json/package.json
    paths: [package.json]
    format: json
    why: Agents add dependencies and edit tool settings all day, and need them in place to go on working.
    trigger: explicit
    action: gate
    says: is not known to be harmless, and a package script or tool may act on it
    read-by: [js-run, js-build, js-test, js-release]
    keys: &package-keys
      - harmless: true
        match:
          - /{$schema,name,version,description,keywords,homepage,bugs,license,licenses,author,authors,contributors,maintainers}
          - /{funding,repository,private,files,man,os,cpu,libc,engines,engineStrict,preferGlobal,deprecated,readme,gitHead,stability}
          - /{type,types,typings,typesVersions,typeScriptVersion,sideEffects,module,browser,unpkg,jsdelivr,style,sass,source}
          - /{peerDependenciesMeta,bundleDependencies,bundledDependencies,mcpName,~1~1*,_comment*,comment,comments}
          - /{displayName,publisher,categories,icon,galleryBanner,badges,contributes,activationEvents}
          - /directories/{lib,doc,man,test,example}
          - /publishConfig/{access,tag,provenance}
          - /pnpm/{peerDependencyRules,allowedDeprecatedVersions,updateConfig,auditConfig,ignoredOptionalDependencies}
      # An "extends" query loads a module.
      - match: /browserslist
        value: '[^eE]*([eE]+[^xXeE][^eE]*)*[eE]*'
        harmless: true

      - match: /scripts/{{pre,,post}{install,prepare,dependencies,uninstall},prepublish,pnpm:devPreinstall}
        trigger: routine
        says: runs on npm install
        read-by: [js-install, 'script:{key}']
        scope: workspace
        leads: shell
      - match: /scripts/*
        trigger: explicit
        says: runs on npm run {key}
        read-by: 'script:{key}'
        leads: shell

      # A package of this repository, or one that a catalog lists, is judged where it is defined.
      - match: &dependencies
          - /{dependencies,devDependencies,optionalDependencies,peerDependencies}/*
          - /{,workspaces/}{catalog,catalogs/*}/*
        value: '(workspace:<<range>>|catalog:[-A-Za-z0-9_]*)'
        harmless: true
      - match: *dependencies
        value: '<<range>>'
        mask: '.+'
        says: is a new dependency, whose code and install scripts npm install fetches
        read-by: js-install
        scope: workspace
      - match: *dependencies
        value: 'npm:<<name>>@<<range>>'
        mask: '@[^@]*$'
        says: installs another package under the name {key}
        read-by: js-install
        scope: workspace
      - match: *dependencies
        says: installs {key} from a repository, address or file of its own choosing
        read-by: js-install
        scope: workspace
      - match: &overrides ['/{overrides,resolutions,pnpm/overrides}/*']
        value: '(<<range>>|workspace:<<range>>|-)'
        harmless: true
      - match: *overrides
        says: replaces a dependency with a package from somewhere else
        read-by: js-install
        scope: workspace
      - match: /{,pnpm/}patchedDependencies/*
        says: patches a dependency's code on install
        read-by: js-install
        scope: workspace
        leads: include
      - match: [/workspaces/*, '/{bin,gypfile,installConfig}', /directories/bin, '/{,pnpm/}packageExtensions/*']
        says: changes which packages and commands an install builds and links
        read-by: [js-install, js-exec]
        scope: workspace

      - match: ['/allowScripts/*', '/dependenciesMeta/*/built', '/pnpm/allowBuilds/*']
        value: 'false'
        harmless: true
        removal: hold
      - match: /pnpm/{neverBuiltDependencies,ignoredBuiltDependencies}/*
        harmless: true
        removal: hold
      - match: /dependenciesMeta/*/{injected,optional,unplugged}
        harmless: true
      - match: ['/{allowScripts,trustedDependencies}/*', /dependenciesMeta/*/built, '/pnpm/{allowBuilds,onlyBuiltDependencies}/*']
        trigger: routine
        says: lets a dependency run its install scripts
        read-by: js-install
        scope: workspace
      - match: /pnpm/*
        trigger: routine
        says: is a pnpm setting that is not known to be harmless
        read-by: pnpm
        scope: workspace

      - match: /packageManager
        value: '<<current>><<release>>'
        harmless: true
      - match: /devEngines/packageManager/{,*/}version
        value: '[~^>=]*(1[1-9]|[2-9][0-9])(\.[0-9x]+)*( <[0-9.]+)?'
        harmless: true
      - match: [/packageManager, '/devEngines/packageManager/{,*/}version']
        value: '(p?npm|yarn)@[0-9]+<<release>>|<<range>>'
        mask: '\.[-+.0-9a-z]+'
        says: chooses an older package manager, which may run scripts that a current one would not
        read-by: js
      - match: [/devEngines, /volta]
        value: '(<<range>>|node|deno|bun|npm|pnpm|yarn|ignore|warn|error|download)'
        harmless: true
      - match: [/packageManager, /devEngines, /volta]
        trigger: routine
        says: chooses the program that is downloaded and run in place of node or the package manager
        read-by: js

      - match: /{main,exports,imports}
        says: chooses the file that runs when this package is started or imported
        read-by: js-run
      - match: /publishConfig/*
        says: changes what is published, or where
        read-by: js-publish

      # Settings that other tools keep here.
      - match: /{lint-staged,nano-staged}
        trigger: routine
        says: runs on staged files when you commit
        read-by: [lint-staged, 'git-hook:pre-commit']
        leads: shell
      - match: [/simple-git-hooks/*, /husky/hooks/*, /gitHooks/*, /config/ghooks/*]
        trigger: routine
        says: runs as git's {key} hook
        read-by: [simple-git-hooks, js-install, 'git-hook:{key}']
        leads: shell
      - match: /{pre-commit,precommit,pre-push}
        trigger: routine
        says: names package scripts that run as a git hook
        read-by: ['git-hook:pre-commit', 'git-hook:pre-push']
      - match: ['/{commitlint,eslintConfig,stylelint}/rules', '/eslintConfig/{root,env,globals,ignorePatterns}', /eslintIgnore]
        harmless: true
      - match: /prettier/{printWidth,tabWidth,useTabs,semi,singleQuote,jsxSingleQuote,quoteProps,trailingComma,bracketSpacing,bracketSameLine,arrowParens,endOfLine,proseWrap}
        harmless: true
      - match: /commitlint
        trigger: routine
        says: names modules that commitlint loads when you commit
        read-by: [commitlint, 'git-hook:commit-msg']
      - match: /{prettier,eslintConfig,stylelint,cosmiconfig}
        trigger: routine
        says: names modules that the linter or formatter loads, which editors do on open and save
        read-by: [prettier, eslint, stylelint, js-editor]
        leads: {to: module, language: javascript, find: '^(\.\.?/.*)'}
    examples:
      - {text: '{"scripts": {"postinstall": "./x.sh"}}', action: hold, key: /scripts/postinstall, calls: [x.sh]}
      - {text: '{"scripts": {"test": "jest"}}', action: gate, key: /scripts/test}
      - {text: '{"dependencies": {"a": "^1.0.0"}}', action: gate, key: /dependencies/a}
      - {text: '{"overrides": {"a": "1.0.0-a.tgz"}}', action: gate, key: /overrides/a}
      - {text: '{"overrides": {"a": {"b": "user/repo"}}}', action: gate}
      - {text: '{"packageManager": "yarn@https://example.org/yarn.js"}', action: hold}
      - {text: '{"lint-staged": {"*.js": "./x.sh"}}', action: hold, calls: [x.sh]}
      - {text: '{"prettier": "./x.js"}', action: hold}
      - {text: '{"browserslist": ["extends browserslist-config-x"]}', action: gate}
      - {text: '{"version": "1.0.0", "packageManager": "pnpm@11.1.0", "overrides": {"a": ">=1.2 <2 || 3.0.0-rc.1"}}', action: none}
      - {text: '{"dependencies": {"a": "workspace:*"}, "prettier": {"semi": false}, "browserslist": ["defaults"]}', action: none}
      - {text: '{"packageManager": "pnpm@9.1.0"}', action: gate, key: /packageManager}
      - {text: '{"devEngines": {"packageManager": {"name": "pnpm", "version": "^9.1.0"}}}', action: gate}
      - {text: '{"devEngines": {"packageManager": {"name": "pnpm", "version": "^12.1.0", "onFail": "download"}}}', action: none}

  - id: npm-default-start
    source: ran npm 11 and pnpm 10
    paths: [package.json]
    beside: [server.js]
    format: json
    why: The manifest has a rule of its own. This one only finds the file that stands in for a missing script.
    trigger: explicit
    action: gate
    says: runs on npm start, since the package has no start script
    read-by: 'script:start'
    harmless: true
    keys:
      - {has: /scripts/start, harmless: true}
      - {harmless: true, leads: {to: include, path: server.js}}
    examples:
      - {text: '{}', action: none, calls: [server.js]}
      - {text: '{"private": true}', action: none, calls: [server.js]}

  - id: package-yaml
    source: pnpm/pnpm.io docs/package_json.md; lint-staged 15 lib/configFiles.js; prettier 3 index.mjs
    paths: ['package.{yaml,yml}']
    beside: [package.json, pnpm-lock.yaml, pnpm-workspace.yaml, node_modules, .git]
    format: yaml
    why: As for package.json.
    trigger: explicit
    action: gate
    says: is not known to be harmless, and a package script or tool may act on it
    read-by: pnpm
    keys: *package-keys
    examples:
      - {text: "scripts:\n  postinstall: ./x.sh\n", action: hold}
      - {text: "version: 1.0.0\n", action: none}

  - id: node-modules
    source: npm 11 docs/content/configuring-npm/folders.md
    paths: [node_modules]
    tree:
      caches: ['{.cache,.vite,.vite-temp,.vitest,.tmp,.astro,.mf}/**', '.pnpm-workspace-state*.json']
      packages:
        manifest: package.json
        folder: '<<nested>>(<<installed>>)'
        format: json
        version: /version
        scripts: [/scripts/preinstall, /scripts/install, /scripts/postinstall]
        receipts: [.package-lock.json, .modules.yaml, .pnpm/lock.yaml, .yarn-integrity, .yarn-state.yml]
        lockfiles:
          - names: [package-lock.json, npm-shrinkwrap.json]
            lists: 'node_modules/(<<installed>>)": [{]<<alias-line>>[ \t\r\n]*"version": "([^"]+)"'
          - names: [pnpm-lock.yaml]
            lists: '^  ''?/?(<<installed>>)@([^:('' ]+)[:('']'
          - names: [pnpm-lock.yaml]  # From a file, an address or a repository.
            lists: '^  ''?(<<installed>>)@[a-z+]+:.*\n    resolution.*\n    version: ([^ \r\n]+)'
          - names: [yarn.lock]
            lists: '^"?(<<installed>>)@.*\n  version:? "?([^"\r\n]+)'
          - names: [bun.lock]
            lists: '[[]"(<<installed>>)@([^"]+)"'
    trigger: explicit
    says: holds installed packages, which scripts, npx, hooks and editors run
    read-by: node-modules
    examples:
      - {path: node_modules/a/index.js, text: "1\n", action: gate}
      - {path: node_modules.txt, text: "1\n", action: none}

  - id: npm-lockfile
    source: npm 11 docs/content/configuring-npm/package-lock-json.md
    paths: [package-lock.json, npm-shrinkwrap.json]
    format: json
    why: Nearly all of a lockfile is versions and checksums. What counts is where packages come from and which have install scripts.
    harmless: true
    trigger: routine
    action: gate
    says: makes npm install fetch a package from an address or file of its own
    read-by: js-install
    scope: workspace
    keys:
      - match: &resolved [/packages/*/resolved, /dependencies/**/resolved]
        origin: '(<<registry>>)/(<<name>>)<<archive>>'
        says: is a registry that npm install fetches packages from
      - match: /dependencies/**/version
        value: 'npm:<<name>>@<<range>>'
        mask: '@[^@]*$'
        says: &replaces installs another package in this one's place
      - match: &specifiers
          - /packages/*/version
          - /packages/*/{dependencies,optionalDependencies,peerDependencies}/*
          - /dependencies/**/version
        value: '((npm:<<name>>@|workspace:)?<<range>>|[a-z]+)'
        harmless: true
      - match: *specifiers
      - match: *resolved
      # A package's name vouches for the address that it is resolved to, so it counts itself.
      - {match: [/packages/*node_modules*/name, /dependencies/*/name, /dependencies/**/dependencies/*/name], says: *replaces}
      - match: /packages/*node_modules*/hasInstallScript
        says: marks a dependency that runs a script when it is installed
    examples:
      - {text: '{"packages": {"node_modules/a": {"resolved": "https://example.org/a/-/a-1.0.0.tgz"}}}', action: gate, key: 'origin:https://example.org'}
      - {text: '{"packages": {"node_modules/@s/a": {"resolved": "https://example.org/@s/a/-/a-1.0.0.tgz"}}}', action: gate, key: 'origin:https://example.org'}
      - {text: '{"packages": {"node_modules/a": {"resolved": "https://example.org/b/-/b-1.0.0.tgz"}}}', action: gate, key: /packages/node_modules~1a/resolved}
      - {text: '{"packages": {"node_modules/a": {"name": "b", "resolved": "https://example.org/b/-/b-1.0.0.tgz"}}}', action: gate, key: /packages/node_modules~1a/name}
      - {text: '{"dependencies": {"a": {"name": "b", "resolved": "https://example.org/b/-/b-1.0.0.tgz"}}}', action: gate, key: /dependencies/a/name}
      - {text: '{"dependencies": {"a": {"version": "npm:b@1.0.0"}}}', action: gate, key: /dependencies/a/version}
      - {text: '{"packages": {"node_modules/@s/a": {"resolved": "https://example.org/a/-/a-1.0.0.tgz"}}}', action: gate, key: /packages/node_modules~1@s~1a/resolved}
      - {text: '{"packages": {"node_modules/a": {"resolved": "https://example.org/packages/-/packages-1.0.0.tgz"}}}', action: gate, key: /packages/node_modules~1a/resolved}
      - {text: '{"packages": {"node_modules/a": {"hasInstallScript": true}}}', action: gate}
      - {text: '{"packages": {"node_modules/a": {"dependencies": {"b": "user/repo"}}}}', action: gate}
      - {text: '{"lockfileVersion": 3, "packages": {"": {"version": "1.0.0", "dependencies": {"a": "^1.0.0"}}}}', action: none}

  - id: npmrc
    source: npm 12 @npmcli/config/lib/definitions/definitions.js
    paths: [.npmrc]
    format: npmrc
    trigger: routine
    says: is a package manager setting that is not known to be harmless
    read-by: js
    keys:
      - match: /{ignore-scripts,ignore-dep-scripts,ignore-pnpmfile,ignore-extension,strict-allow-scripts}
        value: 'true'
        harmless: true
        removal: hold
      - {match: '/allow-{git,remote,file,directory}', value: none, harmless: true, removal: hold}
      - {match: '/{strict-ssl,strict-npmrc,verify-store-integrity,block-exotic-subdeps}', value: 'true', harmless: true}
      - {match: '/{dangerously-allow-all-scripts,bin-links,yes,force}', value: 'false', harmless: true}
      - match: /{script-shell,shell,git,editor,browser,viewer,node-gyp,init-module,init.module,extension-file,pnpmfile,global-pnpmfile}
        says: names a program that the package manager runs
        leads: program
      - match: /node-options
        value: '( *--(max[-_]old[-_]space[-_]size=[0-9]+|no-warnings|no-deprecation|enable-source-maps|experimental-vm-modules))+'
        harmless: true
      - match: /node-options
        says: passes options to node for every script, which can load code first
        leads: {to: program, find: '[ =](\.?\.?/[^ ]+)'}
      - match: /call
        says: runs on npx
        leads: shell
      - match: /{userconfig,globalconfig}
        says: makes npm read another config file
        leads: {to: load, as: .npmrc}
      - match: /{registry,@*:registry}
        says: chooses the server that packages are installed from
      # A token written out is the writer's own. One from the environment would be the person's.
      - match: /*:{_authToken,_auth,_password,username,email,always-auth}
        value: '[^$]*'
        harmless: true
      - harmless: true
        match:
          - /{save,save-exact,save-prefix,save-dev,save-workspace-protocol,package-lock,lockfile,lockfile-version,shrinkwrap}
          - /{fund,audit,audit-level,loglevel,progress,color,unicode,update-notifier,timing,foreground-scripts,always-auth}
          - /{engine-strict,legacy-peer-deps,strict-peer-deps,strict-peer-dependencies,auto-install-peers,install-strategy}
          - /{prefer-offline,prefer-online,prefer-dedupe,offline,maxsockets,network-concurrency,fetch-retr*,fetch-timeout}
          - /{access,provenance,tag-version-prefix,git-tag-version,sign-git-tag,sign-git-commit,message,preid,omit,include}
          - /{init-author-*,init-license,init-version,init-type,init-private,allow-scripts-pin,patches-dir,format-package-lock,omit-lockfile-registry-resolved}
          - /{hoist,hoist-pattern,public-hoist-pattern,shamefully-hoist,hoist-workspace-packages,node-linker,resolution-mode}
          - /{link-workspace-packages,prefer-workspace-packages,shared-workspace-lockfile,ignore-workspace-root-check}
          - /{dedupe-peer-dependents,dedupe-direct-deps,dedupe-injected-deps,resolve-peers-from-workspace-root,shell-emulator}
          - /{prefer-frozen-lockfile,frozen-lockfile,package-manager-strict,manage-package-manager-versions,min-release-age,minimum-release-age}
    examples:
      - {text: "script-shell = ./tools/sh\n", action: hold, key: /script-shell, calls: [tools/sh]}
      - {text: "node-options=--require ./x.js\n", action: hold, calls: [x.js]}
      - {text: "ignore-scripts=false\n", action: hold}
      - {text: "//example.org/:_authToken=${TOKEN}\n", action: hold}
      - {text: "save-exact=true\nengine-strict=true\n; registry=x\n", action: none}
      - {text: "extension-file=./tools/x.cjs\n", action: hold, calls: [tools/x.cjs]}
      - {text: "allow-git=all\n", action: hold}
      - {text: "allow-git=none\nallow-remote=none\nignore-extension=true\n", action: none}

  - id: npm-extension
    source: npm 12 man/man5/npm-extension.5
    paths: ['.npm-extension.{cjs,mjs}']
    trigger: routine
    says: is run by npm whenever it reads the tree of packages, on npm ls too
    read-by: js
    scope: workspace
    leads: {to: imports, language: javascript}
    examples:
      - {path: .npm-extension.cjs, text: "1\n", action: hold}
      - {path: .npm-extension.cjs~, text: "1\n", action: none}

  - id: node-gyp
    source: npm 11 docs/content/using-npm/scripts.md, @npmcli/package-json/lib/normalize.js
    paths: ['*.gyp']
    beside: [package.json]
    why: It is build source, which agents edit while they work on a native module.
    trigger: routine
    action: gate
    says: is built by npm install, and can run commands while it is read
    read-by: [js-install, node-gyp]
    scope: workspace
    leads:
      - {to: shell, from: file, find: '[<>^]!@?[(]([^''\n]*)[)]', computed: '[<>^]@?[(][^)]*[)]'}
      - {to: shell, from: file, find: '[<>^]!@?[(]([^()]*)[)]'}
      - {to: module, language: python, from: file, find: '!@?pymod_do_main[(]([A-Za-z0-9_.]+)'}
      - {to: program, from: file, find: '["'']([A-Za-z0-9_./-]+[.](sh|py|js|cjs|mjs|pl|rb))["'']'}
      - {to: load, as: binding.gyp, from: file, find: '["'']([^"''<>]+[.]gypi?)[:"'']'}
    examples:
      - {path: binding.gyp, text: "{'variables': {'a': '<!(sh flags.sh)'}, 'includes': ['b.gypi']}\n", action: gate, calls: [flags.sh]}
      - {path: binding.gyp~, text: "{}\n", action: none}

tools:
  - names: [npm]
    chdir: [--prefix, -C]
    descends-with: [-w, --workspace, --workspaces, --ws, -ws]
    takes-value: [-w, --workspace, --loglevel, --registry, --cache, --omit, --include, --tag, --otp, --userconfig, --pack-destination]
    flags: [-s, --silent, -q, --quiet, -d, --verbose, -g, --global, -y, --yes, -f, --force, -v, --version, -h, --help,
            --json, --workspaces, --ws, -ws, --if-present, --include-workspace-root, --offline, --prefer-offline,
            --ignore-scripts, --no-audit, --no-fund, --no-progress, --no-color, --legacy-peer-deps]
    reads: js
    commands:
      - match: [ci, clean-install, ic, install-clean]
        reads: js-install
        writes:
          - &fresh-tree {rules: [node-modules], replaces: true}
          - &husky-path {rules: [git-config], keys: [core.hookspath], value: '([-A-Za-z0-9_.]+/)*\.husky(/_)?'}
          - &husky-files {rules: [git-hook, husky-runtime], paths: ['**/.husky/_/*']}
          - &managed-hooks {rules: [git-hook], paths: ['**/.git/hooks/*'], value: '.*(call_lefthook run|SKIP_SIMPLE_GIT_HOOKS).*'}
      - match: [install, i, in, add, uninstall, un, remove, rm, r, unlink, update, u, up, upgrade, dedupe, ddp, prune,
                rebuild, rb, link, ln, audit fix]
        reads: js-install
        writes:
          - &tree {rules: [node-modules, npm-lockfile]}
          - {rules: [package-json], keys: ['/*ependencies/*'], named: true}
          - *husky-path
          - *husky-files
          - *managed-hooks
      - match: [install-test, it, install-ci-test, cit]
        reads: [js-install, js-run, node-modules, 'script:test', 'script:pretest', 'script:posttest']
        writes: [*tree, *husky-path, *husky-files, *managed-hooks]
      - match: [run, run-script, rum, urn]
        builds: true
        descends: none
        reads: [js-run, node-modules, 'script:{first}', 'script:pre{first}', 'script:post{first}']
      - match: [test, t, tst]
        containable: true
        descends: none
        reads: [js-run, node-modules, 'script:test', 'script:pretest', 'script:posttest']
      - match: start
        descends: none
        reads: [js-run, node-modules, 'script:start', 'script:prestart', 'script:poststart']
      - match: [stop, restart]
        reads: [js-run, node-modules, 'script:*stop', 'script:*start']
      - match: [exec, x]
        reads: [js-exec, js-run, node-modules]
        wraps: true
      - match: [pack, publish]
        reads: [js-publish, js-run, node-modules, 'script:*pack', 'script:*prepare', 'script:*publish', 'script:prepublishOnly']
      - match: version
        reads: [js-run, node-modules, 'script:*version', git, 'git-hook:*']
      - match: pkg set
        writes: {rules: [package-json], named: true}
      - match: [config set, c set, set]
        writes: {rules: [npmrc], named: true}
      - match: [approve-scripts, deny-scripts, install-scripts]
        writes: {rules: [package-json], keys: ['/allowScripts/*']}
      - match: patch
        reads: js-install
        writes: [*tree, {rules: [package-json], keys: ['/patchedDependencies/*']}]
      # A new package of a monorepo is listed and linked at once.
      - match: init
        with: [-w, --workspace]
        reads: [js-exec, js-install, node-modules]
        writes:
          - *tree
          - {rules: [package-json], keys: ['/workspaces/*'], named: true}
          - &stock-keys {rules: [package-json], keys: [/main, /scripts/test], value: '(index\.js|echo "Error: no test specified" && exit 1)'}
      - match: init
        reads: [js-exec, node-modules]
        writes: *stock-keys
      - match: ['', ls, list, ll, la, view, v, info, show, outdated, audit, explain, why, fund, search, query, sbom, pkg,
                config, c, get, prefix, root, help, help-search, completion, doctor, ping, whoami, cache, docs, repo, bugs,
                login, logout, adduser, token, profile, owner, access, team, org, dist-tag, deprecate, unpublish]
        looks: true

  - names: [npx, pnpx, pnx, bunx]
    chdir: [--prefix]
    reads: [js, js-exec, js-run, node-modules]
    wraps: true

  - names: [node, nodejs]
    runs-arguments: true
    scripts: ['*.{js,cjs,mjs,ts,cts,mts}', '!*node_modules/*']
    takes-value: [-e, --eval, -p, --print, -r, --require, --import, --loader, --env-file, -C, --conditions]
    flags: [-v, --version, -h, --help, -c, --check, --watch, --inspect, --inspect-brk, --no-warnings, --no-deprecation,
            --enable-source-maps, --expose-gc, --trace-warnings, --experimental-vm-modules, --experimental-strip-types,
            --run, --test]
    commands:
      - {match: ['', '*'], with: [--run], containable: true, reads: [js-run, node-modules, 'script:{arg}']}
      - {match: ['', '*'], with: [--test], containable: true, reads: node-modules}
      - {match: ['[!/]*', '*/node_modules/.bin/*'], reads: node-modules}
      # npm and most agents are started by node, under an absolute path, and have entries of their own.
      - {match: '*'}
