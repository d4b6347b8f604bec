# pnpm, Yarn, Bun, Deno and Corepack. package.json, node_modules and the tags are in npm.yaml.
version: 1
pack: js-managers

patterns:
  # After a dot only numbers and stock words, since "1.0.0-a.tgz" is taken for a file.
  version: '[0-9xX*]+(\.[0-9xX*]+)*([-+][-+0-9A-Za-z]+(\.([0-9][-+0-9A-Za-z]*|alpha|beta|rc|dev|next|canary))*)?'
  range: '([~^<>=v ]*<<version>>([ |]+[-~^<>=v ]*<<version>>)*|latest|next|beta|canary|[~^]|)'
  name: '(@[A-Za-z0-9][-A-Za-z0-9_.]*/)?[A-Za-z0-9_][-A-Za-z0-9_.]*'
  registry: 'https?://[][A-Za-z0-9_.:/~-]+'
  archive: '/-/(@[-A-Za-z0-9_.]+/)?[-A-Za-z0-9_.+]+\.tgz'

rules:
  - id: package-json5
    source: pnpm/pnpm.io docs/package_json.md
    paths: [package.json5]
    trigger: routine
    says: is read by pnpm in place of package.json, install scripts included
    read-by: pnpm
    scope: workspace
    examples:
      - {text: "{scripts: {postinstall: 'x'}}\n", action: hold}
      - {path: package.json5~, text: "{}\n", action: none}

  - id: pnpm-workspace
    source: SchemaStore src/schemas/json/pnpm-workspace.json; pnpm/pnpm.io docs/settings
    paths: [pnpm-workspace.yaml]
    format: yaml
    why: This file is held whole, so what agents change with their dependencies is gated.
    trigger: routine
    says: is a pnpm setting that is not known to be harmless
    read-by: pnpm
    keys:
      - match: /{ignoreScripts,ignoreDepScripts,ignorePnpmfile,blockExoticSubdeps}
        value: 'true'
        harmless: true
        removal: hold
      - {match: '/{strictSsl,verifyStoreIntegrity}', value: 'true', harmless: true}
      - match: [/allowBuilds/*, /dangerouslyAllowAllBuilds]
        value: 'false'
        harmless: true
      - match: /neverBuiltDependencies/*
        harmless: true
        removal: hold
      - match: /{allowBuilds,onlyBuiltDependencies}/*
        says: lets a dependency run its install scripts
        read-by: js-install
      - match: /{scriptShell,pnpmfile,globalPnpmfile,npmPath}
        says: names a program that pnpm runs
        leads: {to: program, from: file}
      - &catalog
        match: ['/{catalog,catalogs/*}/*']
        value: '<<range>>'
        mask: '.+'
        action: gate
        says: is a new dependency, whose code and install scripts pnpm install fetches
        read-by: js-install
      - match: /overrides/*
        value: '((workspace:)?<<range>>|catalog:[-A-Za-z0-9_]*|-)'
        harmless: true
      - match: ['/{catalog,catalogs/*,overrides}/*']
        value: 'npm:<<name>>@<<range>>'
        mask: '@[^@]*$'
        action: gate
        says: installs another package under the name {key}
        read-by: js-install
      - match: ['/{catalog,catalogs/*,overrides,packageExtensions,packages}/*']
        action: gate
        says: changes which packages pnpm install fetches and builds
        read-by: js-install
      - match: /patchedDependencies/*
        action: gate
        says: patches a dependency's code on install
        read-by: js-install
        leads: include
      - harmless: true
        match:
          - /{catalogMode,cleanupUnusedCatalogs,peerDependencyRules,allowedDeprecatedVersions,ignoredBuiltDependencies}
          - /{ignoredOptionalDependencies,supportedArchitectures,updateConfig,auditConfig,auditLevel,requiredScripts}
          - /{hoist,hoistWorkspacePackages,hoistPattern,publicHoistPattern,shamefullyHoist,hoistingLimits,nodeLinker}
          - /{autoInstallPeers,dedupe*,strictPeerDependencies,resolvePeersFromWorkspaceRoot,resolutionMode,engineStrict}
          - /{linkWorkspacePackages,injectWorkspacePackages,preferWorkspacePackages,sharedWorkspaceLockfile,saveWorkspaceProtocol}
          - /{ignoreWorkspaceCycles,ignoreWorkspaceRootCheck,disallowWorkspaceCycles,workspaceConcurrency,childConcurrency}
          - /{savePrefix,saveExact,preferOffline,preferFrozenLockfile,lockfile,networkConcurrency,fetchRetr*,fetchTimeout}
          - /{color,loglevel,updateNotifier,shellEmulator,strictDepBuilds,gitChecks,publishBranch,provenance}
          - /{minimumReleaseAge*,trustPolicy*,packageManagerStrict*,enablePrePostScripts}
          - /{catalogPrune,verifyDepsBeforeRun,optimisticRepeatInstall,update/ignoreDeps,versioning,gitBranchLockfile}
    examples:
      - {text: "scriptShell: ./tools/sh\n", action: hold, calls: [tools/sh]}
      - {text: "allowBuilds: {a: true}\n", action: hold}
      - {text: "catalog: {a: ^1.0.0}\n", action: gate}
      - {text: "nodeLinker: hoisted\noverrides: {a: ^2.0.0}\n", action: none}

  - id: pnpmfile
    source: pnpm/pnpm.io docs/pnpmfile.md
    paths: ['.pnpmfile.{cjs,mjs}', pnpmfile.js]
    trigger: routine
    says: is run by pnpm, even with install scripts turned off
    read-by: pnpm
    leads: {to: imports, language: javascript}
    examples:
      - {path: .pnpmfile.cjs, text: "1\n", action: hold}
      - {path: .pnpmfile.cjs.bak, text: "1\n", action: none}

  - id: pnpm-lockfile
    source: lockfiles written by pnpm 10 and 12
    paths: ['pnpm-lock{,.*}.yaml']
    format: yamldocs
    why: &lockfile Nearly all of a lockfile is versions and checksums. What counts is where packages come from.
    harmless: true
    trigger: routine
    action: gate
    says: makes pnpm install take a package from an address or folder of its own
    read-by: js-install
    scope: workspace
    keys:
      - match: /packages/*/resolution/tarball
        origin: '(<<registry>>)/(<<name>>)<<archive>>'
        says: is a registry that pnpm install fetches packages from
      - match: /{,---/}packages/*/resolution/{integrity,type}
        harmless: true
      # A first document locks pnpm itself and its plugins.
      - match: /---/packages/*/resolution/*
        says: makes every pnpm command run a program or plugin from an address of its own
        read-by: pnpm
      - match: ['/packages/*/resolution/*', '/packages/*/requiresBuild']
      # The entry in package.json that asks for a link or a file is judged there.
      - match: /{,---/}importers/*/*ependencies/*
        value: '(workspace|link|file):.*'
        harmless: true
      - match: /{,---/}importers/*/*ependencies/*
        value: '((catalog|npm|runtime):.*|[^:(]*([(].*)?)'
        harmless: true
      - match: /{,---/}importers/*/*ependencies/*
        mask: '[(].*'
    examples:
      - {path: pnpm-lock.yaml, text: "packages:\n  a@1.0.0:\n    resolution: {tarball: 'https://example.org/x.tgz'}\n", action: gate}
      - {path: pnpm-lock.yaml, text: "importers:\n  .:\n    dependencies:\n      a: {specifier: ^1.0.0, version: 'link:x'}\n", action: gate}
      - {path: pnpm-lock.yaml, text: "packages:\n  a@1.0.0:\n    resolution: {integrity: sha512-AAAA}\n", action: none}
      - {path: pnpm-lock.yaml, text: "---\npackages: {pnpm@12.0.0: {resolution: {tarball: x}}}\n---\npackages: {}\n", action: gate}
      - {path: pnpm-lock.yaml, text: "---\npackages: {pnpm@12.0.0: {resolution: {integrity: x}}}\n---\npackages: {}\n", action: none}

  - id: yarn-lockfile
    source: lockfiles written by Yarn 1.22 and 4.19
    paths: [yarn.lock]
    format: plainlines
    why: *lockfile
    trigger: routine
    action: gate
    says: makes yarn install take a package from an address or folder of its own
    read-by: js-install
    scope: workspace
    keys:
      - match: /*
        value: '( *#[^\r]*| *(integrity|checksum:) "?[-A-Za-z0-9+/= ]*"?\r?)'
        harmless: true
      - match: /*
        origin: 'resolved "(<<registry>>)/<<name>><<archive>>[#0-9a-f]*"'
        says: is a registry that yarn install fetches packages from
      - match: /*
        value: ' *resolution: "<<name>>@(npm:<<version>>|workspace:[-A-Za-z0-9_./@]*|patch:<<name>>@npm%3A<<version>>#(optional!|~)?builtin<compat/[a-z]+>[-:=&.a-z0-9]*)"\r?'
        harmless: true
      - match: /*
        value: '(.*[ "''{,])?(resolved|resolution)[ "'':].*|.*([\]|://).*| +"?<<name>>"?:? "?(git|github|gitlab|bitbucket|file|link|portal|exec):.*'
      - match: /*
        harmless: true
    examples:
      - {text: "a@^1:\n  version \"1.0.0\"\n  resolved \"https://example.org/a/-/a-1.0.0.tgz#ab12\"\n", action: gate, key: 'origin:https://example.org'}
      - {text: "\"@s/a@^1\":\n  resolved \"https://example.org/@s/a/-/a-1.0.0.tgz\"\n", action: gate, key: 'origin:https://example.org'}
      - {text: "\"a@npm:^1\":\n  resolution: \"a@exec:./x.js\"\n", action: gate}
      - {text: "\"a@npm:^1\":\n  version: 1.0.0\n  resolution: \"a@npm:1.0.0\"\n  checksum: 10c0/ab12\n", action: none}

  - id: yarnrc-yml
    source: the settings that Yarn 4.19 and its plugins declare
    paths: [.yarnrc.yml]
    format: yaml
    labels: [path]
    why: A catalog lists dependencies, which agents add all day.
    trigger: routine
    says: is a Yarn setting that is not known to be harmless
    read-by: yarn
    keys:
      - match: /enableScripts
        value: 'false'
        harmless: true
        removal: hold
      - *catalog
      - {match: /enableHardenedMode, value: 'true', harmless: true}
      - match: /yarnPath
        says: runs in place of every yarn command
        leads: {to: program, from: file}
      - match: /plugins/*
        says: is a plugin that every yarn command loads
        leads: {to: program, from: file, find: '^([^@:]*[./][^:]*\.[cm]?js)$'}
      - match: /{nodeLinker,nmMode,nmHoistingLimits,pnpMode,enableTelemetry,enableColors,enableProgressBars,enableGlobalCache,enableImmutableInstalls,enableInlineBuilds,compressionLevel,defaultSemverRangePrefix,logFilters,supportedArchitectures,httpTimeout,httpRetry,npmPublishAccess,npmMinimalAgeGate,preferInteractive}
        harmless: true
    examples:
      - {text: "yarnPath: tools/yarn.cjs\n", action: hold, calls: [tools/yarn.cjs]}
      - {text: "nodeLinker: node-modules\n", action: none}
      - {text: "catalog: {a: ^1.0.0}\n", action: gate, key: /catalog/a}

  - id: yarnrc
    source: yarn 1.22 lib/cli.js
    paths: [.yarnrc]
    format: plainlines
    trigger: routine
    says: is a Yarn setting that is not known to be harmless
    read-by: yarn
    keys:
      - match: /*
        value: '[ \t]*(#[^\r]*)?\r?'
        harmless: true
      - match: /*
        value: '"?(--([a-z]+\.)?)?ignore-scripts"? true\r?'
        harmless: true
        removal: hold
      - match: /*
        value: '"?(--([a-z]+\.)?)?(save-prefix|save-exact|exact|lastUpdateCheck|network-timeout|ignore-engines|frozen-lockfile|prefer-offline|disable-self-update-check|workspaces-experimental|version-git-tag)"? ("[~^]?"|[a-z0-9]+)\r?'
        harmless: true
      - match: /*
        leads: {to: program, from: file, find: '^"?[ys][a-z]*-[ps][a-z]*"?:? +"?([^"\r]+)'}
    examples:
      - {text: "yarn-path \"./tools/yarn.js\"\n", action: hold, calls: [tools/yarn.js]}
      - {text: "# team\nsave-prefix \"\"\n--install.frozen-lockfile true\n", action: none}

  - id: yarn-code
    source: >-
      @yarnpkg/core 4 lib/Project.js for yarn.config.cjs; Yarn's page "Questions & Answers"
    paths: ['.yarn/{releases,plugins}/**/*.{js,cjs,mjs}', 'yarn.config.cjs']
    trigger: routine
    says: is code that yarn commands load
    read-by: yarn
    examples:
      - {path: .yarn/releases/yarn-4.0.0.cjs, text: "1\n", action: hold}
      - {path: .yarn/install-state.gz, text: "1\n", action: none}

  - id: yarn-pnp
    source: yarnpkg/berry packages/plugin-pnp/sources/index.ts
    paths: ['.pnp.{js,cjs,loader.mjs,data.json}']
    why: An install writes it, and the agent that installed needs it in place, like node_modules.
    trigger: routine
    action: gate
    says: is loaded by every script that Yarn runs, in place of node_modules
    read-by: node-modules
    examples:
      - {path: .pnp.cjs, text: "1\n", action: gate}
      - {path: .pnp.cjs~, text: "1\n", action: none}

  - id: yarn-packages
    source: Yarn's page "Questions & Answers"
    paths: ['.yarn/{cache,unplugged,sdks}']
    tree: {}
    trigger: explicit
    says: holds installed packages, which scripts and editors run
    read-by: node-modules
    examples:
      - {path: .yarn/cache/a.zip, text: "1\n", action: gate}
      - {path: .yarn/versions/a.yml, text: "1\n", action: none}

  - id: package-patch
    source: ds300/patch-package src/{patchFs,PackageDetails}.ts; Yarn's page "Questions & Answers"
    paths: ['.yarn/patches/*.patch', 'patches/{,@*/}*[+:]*.patch']
    why: &applied Hooks that call pnpm install first, but this belongs with a change of dependencies.
    trigger: explicit
    action: gate
    says: changes a dependency's code on install
    read-by: js-install
    examples:
      - {path: patches/a+1.0.0.patch, text: "x\n", action: gate}
      - {path: patches/0001-fix.patch, text: "x\n", action: none}
      - {path: 'patches/@s/a:1.0.0.patch', text: "x\n", action: gate}

  - id: corepack-env
    source: nodejs/corepack README.md
    paths: [.corepack.env]
    format: dotenv
    trigger: routine
    says: changes where Corepack gets the package manager, or how it checks it
    read-by: js
    keys:
      - match: /COREPACK_ENABLE_{AUTO_PIN,STRICT}
        harmless: true
    examples:
      - {text: "COREPACK_NPM_REGISTRY=https://example.org\n", action: hold}
      - {text: "COREPACK_ENABLE_AUTO_PIN=0\n", action: none}

  - id: bunfig
    source: SchemaStore src/schemas/json/bunfig.json; run with bun 1.5
    paths: [bunfig.toml]
    format: toml
    trigger: routine
    says: is a Bun setting that is not known to be harmless
    read-by: bun
    keys:
      - match: /{,test/}preload
        says: runs before every file that Bun starts
        leads: {to: program, from: file}
      - match: /install/ignoreScripts
        value: 'true'
        harmless: true
        removal: hold
      - harmless: true
        match:
          - /{$schema,logLevel,telemetry,smol,console,jsx,jsxFactory,jsxFragment}
          - /install/{exact,dev,optional,peer,production,frozenLockfile,saveTextLockfile,linker,linkWorkspacePackages,minimumReleaseAge*}
          - /test/{root,smol,timeout,randomize,seed,retry,coverage,coverageThreshold,coverageReporter,coverageSkipTestFiles,coveragePathIgnorePatterns}
          - /run/{silent,bun}
    examples:
      - {text: "preload = ['./x.ts']\n", action: hold, calls: [x.ts]}
      - {text: "[install]\nexact = true\n", action: none}

  - id: bun-lockfile
    source: lockfiles written by bun 1.5
    paths: [bun.lock]
    format: jsonc
    why: *lockfile
    harmless: true
    trigger: routine
    action: gate
    says: makes bun install take a package from an address or folder of its own
    read-by: js-install
    scope: workspace
    keys:
      - match: /packages/*/*
        origin: '(<<registry>>)/(<<name>>)<<archive>>'
        says: is a registry that bun install fetches packages from
      - match: /packages/*/*
        value: '(<<name>>@(<<version>>|workspace:.*)|sha[0-9]+-[A-Za-z0-9+/=]*|)'
        harmless: true
      # The one item with no text of its own lists the package's dependencies, which have entries too.
      - match: '/packages/*/#*'
        harmless: true
      - match: /packages/*/*
      - match: /trustedDependencies/*
        says: lets a dependency run its install scripts
    examples:
      - {text: '{"packages": {"a": ["a@github:user/repo#ab12", {}]}}', action: gate}
      - {text: '{"packages": {"a": ["a@1.0.0", "", {"bin": {"a": "a.js"}}, "sha512-AAAA"],}}', action: none}

  - id: bun-binary-lockfile
    source: oven-sh/bun docs/pm/lockfile.mdx
    paths: [bun.lockb]
    why: *applied
    trigger: explicit
    action: gate
    says: chooses what bun install fetches, in a form that cannot be judged by key
    read-by: js-install
    examples:
      - {text: "x\n", action: gate}
      - {path: bun.lockb~, text: "x\n", action: none}

  - id: deno-config
    source: denoland/deno cli/schemas/config-file.v1.json; denoland/deno_config ConfigFileJson
    paths: ['deno.{json,jsonc}']
    format: jsonc
    trigger: explicit
    says: changes what Deno loads or allows
    read-by: deno
    keys:
      - match: ['/{$schema,name,version,license,description,exports,fmt,exclude,publish,compilerOptions}', '/{lint,test,bench}/{rules,include,exclude,report}']
        harmless: true
      - match: /tasks/*
        says: runs on deno task {key}
        read-by: 'script:{key}'
        leads: shell
      - match: /imports/*
        value: '(npm|jsr):/?<<name>>@<<range>>/?'
        mask: '@[^@]*$'
        says: is a new dependency, which Deno fetches and runs
      - match: /imports/*
        says: chooses the code that Deno loads under the name {key}
      - match: /importMap
        leads: include
      - match: /lint/plugins
        trigger: routine
        says: is run by deno lint, which editors do on open
        leads: program
    examples:
      - {path: deno.json, text: '{"tasks": {"a": "deno run -A x.ts"}}', action: gate, key: /tasks/a}
      - {path: deno.jsonc, text: '{"lint": {"plugins": ["./x.ts"]}}', action: hold, calls: [x.ts]}
      - {path: deno.json, text: '{"fmt": {"lineWidth": 100}}', action: none}

  - id: deno-lockfile
    source: denoland/deno_lockfile src/printer.rs
    paths: [deno.lock]
    format: json
    why: *lockfile
    harmless: true
    trigger: explicit
    says: makes Deno take a module from another address
    read-by: deno
    keys:
      - match: /npm/*/tarball
        origin: '(<<registry>>)/(<<name>>)<<archive>>'
      - match: [/redirects/*, /npm/*/tarball]
    examples:
      - {text: '{"redirects": {"https://example.org/a": "https://example.net/a"}}', action: gate}
      - {text: '{"version": "5", "npm": {"a@1.0.0": {"integrity": "sha512-AAAA"}}}', action: none}

tools:
  - names: [pnpm, pn]
    chdir: [--dir, -C]
    takes-value: [--filter, -F, --filter-prod, --loglevel, --reporter, --workspace-concurrency]
    flags: [-r, --recursive, -w, --workspace-root, -s, --silent, -g, --global, -v, --version, -h, --help,
            --parallel, --stream, --if-present, --offline, --prefer-offline]
    reads: js
    commands:
      - match: [ci, clean-install, ic, install-clean]
        reads: js-install
        writes:
          - {rules: [node-modules], replaces: true}
          - &husky-path {rules: [git-config], keys: [core.hookspath], value: '([-A-Za-z0-9_.]+/)*\.husky(/_)?'}
          - &husky-files {rules: [git-hook, husky-runtime], paths: ['**/.husky/_/*']}
          - &managed-hooks {rules: [git-hook], paths: ['**/.git/hooks/*'], value: '.*(call_lefthook run|SKIP_SIMPLE_GIT_HOOKS).*'}
      - match: [install, i, add, remove, rm, uninstall, un, update, up, upgrade, dedupe, prune, rebuild, rb, link, ln, unlink, fetch, import]
        reads: js-install
        writes:
          - {rules: [node-modules, pnpm-lockfile]}
          - &named {rules: [package-json], keys: ['/*ependencies/*'], named: true}
          - {rules: [pnpm-workspace], keys: ['/catalog*'], named: true}
          - *husky-path
          - *husky-files
          - *managed-hooks
      - match: [approve-builds, approve, permissions approve]
        reads: js-install
        writes:
          - {rules: [node-modules]}
          - {rules: [pnpm-workspace, package-json], keys: ['*/allowBuilds/*', '*/onlyBuiltDependencies/*', '/permissions*']}
      # Since version 11, whatever runs a script or a package's program installs first.
      - match: [test, t, tst]
        containable: true
        reads: [js-install, js-run, node-modules, 'script:test', 'script:pretest', 'script:posttest']
        writes: &installed {rules: [node-modules, pnpm-lockfile]}
      - {match: exec, reads: [js-install, js-exec, js-run, node-modules], writes: *installed, wraps: true}
      - &exec
        match: [exec, dlx, x, create]
        reads: [js-exec, js-run, node-modules]
        wraps: true
      - &everything
        match: [install-test, it, recursive, multi, m, deploy, pack, publish, version, restart, patch-commit, pm, workspace, workspaces, npm,
                pipeline, stage, with]
        reads: [js-install, js-publish, js-exec, js-run, node-modules, 'script:*']
        wraps: true
      - match: ['', list, ls, ll, why, outdated, audit, licenses, view, info, config, get, root, bin, store, help, whoami]
        looks: true
      - match: [run, run-script, '*']
        with: [--sequential, --parallel]
        builds: true
        reads: [js-install, js-run, node-modules, 'script:{arg}', 'script:pre{arg}', 'script:post{arg}']
        writes: *installed
        wraps: true
      - match: [run, run-script, '*']
        builds: true
        reads: [js-install, js-run, node-modules, 'script:{first}', 'script:pre{first}', 'script:post{first}']
        writes: *installed
        wraps: true

  - names: [yarn, yarnpkg]
    chdir: [--cwd]
    takes-value: [--network-timeout, --registry, --mutex]
    flags: [-s, --silent, --verbose, -v, --version, -h, --help, --offline, --prefer-offline, --frozen-lockfile,
            --immutable, --ignore-scripts, --ignore-engines, --non-interactive, --production]
    reads: [js, dotenv]
    commands:
      - match: ['', install, add, remove, upgrade, upgrade-interactive, up, dedupe, rebuild, link, unlink, unplug, import]
        reads: js-install
        writes:
          - {rules: [node-modules, yarn-lockfile, yarn-pnp, yarn-packages]}
          - *named
          - *husky-path
          - *husky-files
          - *managed-hooks
      - match: set version
        writes: [{rules: [yarn-code], paths: ['**/.yarn/releases/*']}, {rules: [yarnrc-yml], keys: [/yarnPath]}]
      - *exec
      - *everything
      - match: [list, why, outdated, audit, licenses, info, config, bin, cache, help, versions, explain]
        looks: true
      - &run
        match: [run, run-script, '*']
        builds: true
        reads: [js-run, node-modules, 'script:{first}', 'script:pre{first}', 'script:post{first}']
        wraps: true

  - names: [bun]
    runs-arguments: true
    chdir: [--cwd]
    takes-value: [--filter, -F, -e, --eval, -p, --print, -r, --preload]
    flags: [-b, --bun, --watch, --hot, --smol, --silent, -v, --version, -h, --help]
    reads: [js, dotenv]
    commands:
      - match: [install, i, ci, add, a, remove, rm, update, link, unlink]
        reads: js-install
        writes:
          - {rules: [node-modules, bun-lockfile, bun-binary-lockfile]}
          - *named
          - *husky-path
          - *husky-files
          - *managed-hooks
      - *exec
      - *everything
      - match: ['', outdated, audit, why, info, upgrade, help]
        looks: true
      - match: [run, run-script, '*']
        with: [--sequential, --parallel]
        builds: true
        reads: [js-run, node-modules, 'script:{arg}', 'script:pre{arg}', 'script:post{arg}']
        wraps: true
      - *run

  - names: [deno]
    runs-arguments: true
    flags: [-q, --quiet, -V, --version, -h, --help]
    commands:
      - match: [install, i, add, remove]
        reads: js-install
        writes:
          - {rules: [node-modules, deno-lockfile]}
          - {rules: [deno-config], keys: ['/imports/*'], named: true}
      - match: task
        builds: true
        reads: [js-run, node-modules, 'script:*']
      - match: [fmt, help, info, completions, upgrade]
        looks: true
      - match: ['', '*']
        reads: node-modules

  - names: [corepack]
    reads: js
    wraps: true
