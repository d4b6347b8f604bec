# Settings of JavaScript linters, bundlers and test runners, most of which are programs.
# The tag js-editor is for what editors' extensions load on their own.
version: 1
pack: js-tools

patterns:
  root: '(<rootDir>/)?'

rules:
  - id: eslint-code
    source: >-
      eslint 9 lib/config/config-loader.js; eslint/eslint docs/src/use/configure/configuration-files-deprecated.md; xojs/xo
      lib/resolve-config.ts; second-hand, webpro-nl/knip packages/knip/src/plugins for Oxlint
    paths: ['{eslint,xo}.config.{js,cjs,mjs,ts,cts,mts}', '.eslintrc.{js,cjs}', 'oxlint.config.{ts,mts}']
    why: &daily Agents edit it in the course of ordinary work, and need their version in place.
    trigger: ambient
    action: gate
    says: is run by ESLint, which editors start when a file is opened
    read-by: [eslint, js-editor]
    leads: &imports {to: imports, language: javascript}
    examples:
      - {path: eslint.config.mjs, text: "1\n", action: gate}
      - {path: .eslint.config.mjs.swp, text: "1\n", action: none}
      - {path: xo.config.mts, text: "1\n", action: gate}

  - id: eslint-json
    source: SchemaStore src/schemas/json/eslintrc.json
    paths: ['.eslintrc{,.json}', '.oxlintrc.{json,jsonc}']
    format: jsonc
    trigger: ambient
    says: names a module that ESLint loads, which editors start when a file is opened
    read-by: [eslint, js-editor]
    leads: &local-modules {to: module, language: javascript, find: '^(\.\.?/.*)'}
    keys: &eslint-keys
      - harmless: true
        match:
          - /{,overrides/*/}{$schema,root,rules,categories,env,globals,ignorePatterns,files,excludedFiles,noInlineConfig,reportUnusedDisableDirectives}
          - /{,overrides/*/}parserOptions/{ecmaVersion,sourceType,ecmaFeatures,project,tsconfigRootDir}
          - /{,overrides/*/}settings/react
      - match: /{,overrides/*/}extends
        value: 'eslint:(recommended|all)'
        harmless: true
    examples:
      - {path: .eslintrc.json, text: '{"parser": "./x.js"}', action: hold, calls: [x.js]}
      - {path: .eslintrc.json, text: '{"extends": "eslint:recommended", "overrides": [{"files": ["*.js"], "rules": {"semi": 2}}]}', action: none}

  - id: eslint-yaml
    source: SchemaStore src/schemas/json/eslintrc.json
    paths: ['.eslintrc.{yaml,yml}']
    format: yaml
    trigger: ambient
    says: names a module that ESLint loads, which editors start when a file is opened
    read-by: [eslint, js-editor]
    leads: *local-modules
    keys: *eslint-keys
    examples:
      - {path: .eslintrc.yml, text: "plugins: [a]\n", action: hold}
      - {path: .eslintrc.yml, text: "root: true\nrules: {semi: 2}\n", action: none}

  - id: prettier-code
    source: prettier 3 index.mjs
    paths: ['{.prettierrc,prettier.config}.{js,cjs,mjs,ts,cts,mts}', .prettierrc.json5]
    trigger: routine
    says: is loaded by Prettier, which editors run on save
    read-by: [prettier, js-editor]
    leads: *imports
    examples:
      - {path: prettier.config.js, text: "1\n", action: hold}
      - {path: .prettierignore, text: "dist\n", action: none}

  - id: prettier-config
    source: prettier 3 index.mjs; SchemaStore src/schemas/json/prettierrc.json
    paths: ['.prettierrc{,.json,.yaml,.yml}']
    format: yaml
    trigger: routine
    says: names a module that Prettier loads, which editors run on save
    read-by: [prettier, js-editor]
    leads: *local-modules
    keys: &prettier-keys
      - harmless: true
        match:
          - /{,overrides/*/options/}{$schema,printWidth,tabWidth,useTabs,semi,singleQuote,jsxSingleQuote,quoteProps,trailingComma}
          - /{,overrides/*/options/}{bracketSpacing,bracketSameLine,jsxBracketSameLine,arrowParens,endOfLine,proseWrap,objectWrap}
          - /{,overrides/*/options/}{htmlWhitespaceSensitivity,vueIndentScriptAndStyle,singleAttributePerLine,embeddedLanguageFormatting}
          - /{,overrides/*/options/}{requirePragma,insertPragma,checkIgnorePragma,experimentalTernaries,experimentalOperatorPosition,importOrder*}
          - /overrides/*/{files,excludeFiles}
      - match: /{,overrides/*/options/}parser
        value: '[a-z][-a-z0-9]*'
        harmless: true
    examples:
      - {path: .prettierrc, text: '{"plugins": ["./x.js"]}', action: hold, calls: [x.js]}
      - {path: .prettierrc, text: '"./x.js"', action: hold}
      - {path: .prettierrc, text: "semi: false\noverrides:\n- {files: '*.md', options: {tabWidth: 4}}\n", action: none}

  - id: prettier-toml
    source: prettier 3 index.mjs
    paths: [.prettierrc.toml]
    format: toml
    trigger: routine
    says: names a module that Prettier loads, which editors run on save
    read-by: [prettier, js-editor]
    leads: *local-modules
    keys: *prettier-keys
    examples:
      - {text: "plugins = ['./x.js']\n", action: hold, calls: [x.js]}
      - {text: "semi = false\n", action: none}

  - id: style-lint-code
    source: >-
      cosmiconfig 9 dist/defaults.js for Stylelint; DavidAnson/markdownlint-cli2 README.md; streetsidesoftware/cspell
      website/docs/Configuration/imports.md; remarkjs/remark packages/remark-cli/cli.js; unifiedjs/unified-engine
      lib/configuration.js
    paths:
      - '{.stylelintrc,.config/stylelintrc,stylelint.config}.{js,cjs,mjs,ts}'
      - '.markdownlint{,-cli2}.{cjs,mjs}'
      - '{,.}cspell.config.{js,cjs,mjs,ts,mts}'
      - '.remarkrc.{js,cjs,mjs}'
    trigger: ambient
    says: is run by a linter that editors start when a file is opened
    read-by: [stylelint, js-editor]
    leads: *imports
    examples:
      - {path: stylelint.config.js, text: "1\n", action: hold}
      - {path: .markdownlint.json, text: "{}\n", action: none}

  - id: style-lint-config
    source: >-
      SchemaStore src/schemas/json/stylelintrc.json; DavidAnson/markdownlint-cli2 README.md; unifiedjs/unified-engine
      lib/configuration.js for remark
    paths: ['{.,.config/}stylelintrc{,.yaml,.yml}', .markdownlint-cli2.yaml, '.remarkrc{,.json,.yaml,.yml}']
    format: yaml
    trigger: ambient
    says: names a module that a linter loads, which editors start when a file is opened
    read-by: [stylelint, js-editor]
    leads: *local-modules
    keys: &style-keys
      - match: ['/{,overrides/*/}{$schema,rules,files,ignoreFiles,ignoreDisables,defaultSeverity,report*Disables}', '/{globs,ignores,gitignore,fix,noProgress,settings}']
        harmless: true
      - match: /config/extends
        leads: *local-modules
      - match: /config/*
        harmless: true
    examples:
      - {path: .stylelintrc, text: '{"customSyntax": "./x.js"}', action: hold, calls: [x.js]}
      - {path: .markdownlint-cli2.yaml, text: "config: {MD013: false}\n", action: none}
      - {path: .remarkrc, text: '{"plugins": ["./x.js"]}', action: hold, calls: [x.js]}
      - {path: .remarkrc.yml, text: "settings: {bullet: '*'}\n", action: none}

  - id: style-lint-json
    source: SchemaStore src/schemas/json/stylelintrc.json; DavidAnson/markdownlint-cli2 README.md
    paths: ['{.,.config/}stylelintrc.json', .markdownlint-cli2.jsonc]
    format: jsonc
    trigger: ambient
    says: names a module that a linter loads, which editors start when a file is opened
    read-by: [stylelint, js-editor]
    leads: *local-modules
    keys: *style-keys
    examples:
      - {path: .markdownlint-cli2.jsonc, text: '{"customRules": ["./x.js"]}', action: hold}
      - {path: .stylelintrc.json, text: '{"rules": {"color-named": "never"}}', action: none}

  - id: cspell-json
    source: &cspell >-
      streetsidesoftware/cspell website/docs/Configuration/imports.md,
      packages/cspell-lib/src/lib/Settings/Controller/configLoader/configLocations.ts
    paths: ['{,.}c[sS]pell{,.config}.{json,jsonc}']
    format: jsonc
    trigger: ambient
    says: &spelling can name a module that CSpell loads, which editors start when a file is opened
    read-by: [stylelint, js-editor]
    leads: *local-modules
    keys: &cspell-keys
      - harmless: true
        match:
          - /{,overrides/*/,languageSettings/*/}{words,ignoreWords,flagWords,suggestWords,userWords,dictionaries,dictionaryDefinitions}
          - /{,overrides/*/,languageSettings/*/}{language,languageId,locale,filename,enabled,caseSensitive,allowCompoundWords,minWordLength}
          - /{,overrides/*/,languageSettings/*/}{patterns,ignoreRegExpList,includeRegExpList,name,description}
          - /{$schema,version,files,ignorePaths,globRoot,useGitignore,enableGlobDot,enableFiletypes,enabledFileTypes,enabledLanguageIds}
    examples:
      - {path: cspell.json, text: '{"import": ["./x.js"]}', action: hold, calls: [x.js]}
      - {path: .vscode/cSpell.json, text: '{"words": ["a"], "overrides": [{"filename": "*.md", "words": ["b"]}]}', action: none}

  - id: cspell-yaml
    source: *cspell
    paths: ['{,.}cspell{,.config}.{yaml,yml}']
    format: yaml
    trigger: ambient
    says: *spelling
    read-by: [stylelint, js-editor]
    leads: *local-modules
    keys: *cspell-keys
    examples:
      - {path: cspell.config.yaml, text: "import: ./x.js\n", action: hold, calls: [x.js]}
      - {path: cspell.yml, text: "words: [a]\n", action: none}

  - id: cspell-toml
    source: *cspell
    paths: ['{,.}cspell.config.toml']
    format: toml
    trigger: ambient
    says: *spelling
    read-by: [stylelint, js-editor]
    leads: *local-modules
    keys: *cspell-keys
    examples:
      - {path: cspell.config.toml, text: "import = ['./x.js']\n", action: hold, calls: [x.js]}
      - {path: cspell.config.toml, text: "words = ['a']\n", action: none}

  - id: cosmiconfig
    source: cosmiconfig 9 dist/defaults.js
    paths: ['.config/config.{js,cjs,mjs,ts}']
    trigger: ambient
    says: is run first by every tool that finds its settings with cosmiconfig, such as Stylelint and commitlint
    read-by: &cosmiconfig [stylelint, commitlint, js-release, js-editor]
    leads: *imports
    examples:
      - {path: .config/config.js, text: "1\n", action: hold}
      - {path: src/config.js, text: "1\n", action: none}

  - id: cosmiconfig-data
    source: cosmiconfig 9 dist/defaults.js
    paths: ['.config/config.{json,yaml,yml}']
    format: yaml
    why: Other programs use these names too, and only the keys of tools that use cosmiconfig load anything.
    harmless: true
    trigger: ambient
    says: changes which files Stylelint, commitlint and their like load as settings
    read-by: *cosmiconfig
    keys:
      - match: /{cosmiconfig,stylelint,commitlint,release,$import}
    examples:
      - {path: .config/config.yml, text: "cosmiconfig: {searchPlaces: [x.js]}\n", action: hold}
      - {path: .config/config.yml, text: "port: 80\n", action: none}

  - id: js-language-server-code
    source: >-
      tailwindlabs/tailwindcss-intellisense packages/tailwindcss-language-server/src/lib/constants.ts; postcss/postcss-load-config
      src/index.js; sveltejs/language-tools packages/language-server/src/lib/documents/configLoader.ts; unocss/unocss
      packages-engine/config/src/index.ts; kamilkisiela/graphql-config src/helpers/cosmiconfig.ts;
      vitest-dev/vitest packages/vitest/src/constants.ts
    paths:
      - '{tailwind,postcss,svelte,vite,vitest,uno,unocss,graphql}.config.{js,cjs,mjs,ts,cts,mts}'
      - 'vitest.{workspace,projects}.{js,cjs,mjs,ts,cts,mts,json}'
      - '{.postcssrc,.graphqlrc,tailwind.*.config,tailwind.config.*}.{js,cjs,mjs,ts,cts,mts}'
      - '.postcssrc{,.json,.yaml,.yml}'
      - 'tailwind.{js,cjs}'
    why: *daily
    trigger: ambient
    action: gate
    says: is run by the bundler or test runner, and by an editor's extension when a folder or file is opened
    read-by: [js-build, js-test, js-editor]
    leads: *imports
    examples:
      - {path: tailwind.config.ts, text: "1\n", action: gate}
      - {path: tailwind.css, text: "1\n", action: none}
      - {path: unocss.config.ts, text: "1\n", action: gate}
      - {path: .graphqlrc.js, text: "1\n", action: gate}
      - {path: tailwind.js, text: "1\n", action: gate}
      - {path: vite.config.ts, text: "1\n", action: gate}
      - {path: vite.config.ts.timestamp-1.mjs, text: "1\n", action: none}

  - id: js-build-code
    source: >-
      webpack/webpack.js.org src/content/api/cli.mdx; gruntjs/grunt lib/grunt/task.js; dilanx/craco
      packages/craco/src/lib/config.ts; second-hand, webpro-nl/knip packages/knip/src/plugins and
      material-extensions/vscode-material-icon-theme for the others
    paths:
      - '{webpack,rspack,rsbuild,rollup,rolldown,tsup,tsdown,babel,next,nuxt,astro,remix,vue,metro,craco,docusaurus,drizzle,prisma}.config.{js,cjs,mjs,ts,cts,mts}'
      - '{webpack.config.babel,webpackfile,gatsby-config,gatsby-node,.eleventy,eleventy.config,knexfile}.{js,cjs,mjs,ts}'
      - '.babelrc.{js,cjs,mjs,cts}'
      - '{[Gg]ulpfile,[Gg]ulpfile.babel,[Gg]runtfile}.{js,cjs,mjs,ts,coffee}'
      - '{.storybook/main,.vitepress/config}.{js,cjs,mjs,ts,mts}'
    why: *daily
    trigger: explicit
    action: gate
    says: is run by the bundler or build tool when you build, serve or test
    read-by: [js-build, js-test]
    leads: *imports
    examples:
      - {path: webpack.config.ts, text: "1\n", action: gate}
      - {path: webpack.config.ts~, text: "1\n", action: none}

  - id: js-test-code
    source: >-
      mocha 12 lib/cli/config.cjs; jestjs/jest packages/jest-config/src/constants.ts; istanbuljs/load-nyc-config index.js; Web Test
      Runner's source; second-hand, webpro-nl/knip packages/knip/src/plugins for the others
    paths:
      - '{jest,playwright,cypress,ava,nyc,web-test-runner}.config.{js,cjs,mjs,ts,cts,mts}'
      - '{.mocharc,karma.conf,wdio.conf}.{js,cjs,mjs,ts}'
    why: *daily
    trigger: explicit
    action: gate
    says: is run by the test runner
    read-by: js-test
    leads: *imports
    examples:
      - {path: jest.config.js, text: "1\n", action: gate}
      - {path: src/app.test.js, text: "1\n", action: none}

  - id: js-runner-json
    source: SchemaStore src/schemas/json/{jest,mocharc,babelrc,nodemon,nycrc}.json
    paths: [jest.config.json, '.mocharc.{json,jsonc}', '.babelrc{,.json}', babel.config.json, nodemon.json, '.{nyc,c8}rc{,.json}']
    format: jsonc
    why: *daily
    trigger: explicit
    action: gate
    says: names a module or command that runs when you build or test
    read-by: [js-build, js-test]
    keys: &runner-keys
      - match: /{require,import,file,loader,plugins,presets,global{Setup,Teardown},setupFiles{,AfterEnv},transform,resolver,runner}
        leads: {to: module, language: javascript, find: '^<<root>>([-A-Za-z0-9_.]*/.*)', path: './{value}'}
      - harmless: true
        match:
          - /{$schema,bail,verbose,quiet,timeout,testTimeout,slow,retries,jobs,parallel,maxWorkers,color,diff,exit,recursive,sort,delay}
          - /{check-leaks,forbid-only,forbid-pending,full-trace,clearMocks,resetMocks,restoreMocks,displayName,testPathIgnorePatterns}
          - /{collectCoverage,collectCoverageFrom,coverageThreshold,coveragePathIgnorePatterns,check-coverage,all,lines,branches,functions,statements}
          - /{include,exclude,ignore,watch,ext,extension,comments,compact,sourceMaps,retainLines,targets}
      - match: /{reporter,ui,testEnvironment}
        value: '(spec|dot|tap|min|json|text|text-summary|html|lcov|bdd|tdd|node)'
        harmless: true
    examples:
      - {path: .mocharc.json, text: '{"require": "./x.js"}', action: gate}
      - {path: .mocharc.json, text: '{"timeout": 5000, "reporter": "dot"}', action: none}

  - id: js-runner-yaml
    source: mocha 12 lib/cli/config.cjs; SchemaStore src/schemas/json/{mocharc,nycrc}.json
    paths: ['.{mocha,nyc}rc.{yaml,yml}']
    format: yaml
    why: *daily
    trigger: explicit
    action: gate
    says: names a module or command that runs when you test
    read-by: js-test
    keys: *runner-keys
    examples:
      - {path: .mocharc.yml, text: "require: ./x.js\n", action: gate}
      - {path: .mocharc.yml, text: "timeout: 5000\n", action: none}

  - id: js-release-config
    source: >-
      semantic-release/semantic-release docs/usage/configuration.md, lib/get-config.js; release-it/release-it
      docs/configuration.md
    paths: ['.releaserc{,.json,.yaml,.yml,.js,.cjs,.mjs}', 'release.config.{js,cjs,mjs}', '.release-it.{json,js,cjs,ts,yaml,yml,toml}']
    trigger: explicit
    says: names plugins and commands that run when you release
    read-by: js-release
    leads: *imports
    examples:
      - {path: release.config.js, text: "1\n", action: gate}
      - {path: release.js, text: "1\n", action: none}
      - {path: .releaserc, text: '{"plugins": ["./x.js"]}', action: gate}

  - id: danger-js
    source: danger/danger-js source/commands/utils/fileUtils.ts
    paths: ['dangerfile.{js,mjs,ts,mts}']
    trigger: explicit
    says: runs on danger
    read-by: danger
    leads: *imports
    examples:
      - {path: dangerfile.mts, text: "1\n", action: gate}
      - {path: dangerfile.md, text: "1\n", action: none}

  - id: nx-project
    source: nrwl/nx docs/shared/reference/inputs.md; Nx's interface NxJsonConfiguration
    paths: [nx.json]
    format: jsonc
    trigger: explicit
    says: names plugins and commands that Nx runs
    read-by: nx
    keys:
      - match: /{$schema,defaultBase,namedInputs,parallel,workspaceLayout,generators}
        harmless: true
      - &runtime-input
        match: /namedInputs/*/*/runtime
        says: runs whenever Nx checks whether a task is cached
        leads: shell
    examples:
      - {text: '{"plugins": ["./x.js"]}', action: gate}
      - {text: '{"defaultBase": "main"}', action: none}
      - {text: '{"namedInputs": {"default": ["{projectRoot}/**/*", {"runtime": "./x.sh"}]}}', action: gate, calls: [x.sh]}
      - {text: '{"namedInputs": {"default": ["{projectRoot}/**/*", {"env": "CI"}]}}', action: none}

  - id: nx-targets
    source: nrwl/nx docs/shared/reference/inputs.md
    paths: [project.json]
    format: jsonc
    why: Other programs use this name too, and only Nx's targets and inputs run anything.
    harmless: true
    trigger: explicit
    says: runs when Nx runs the target {key}
    read-by: nx
    keys:
      - match: /targets/*
        leads: {to: shell, at: /**/command}
      - *runtime-input
    examples:
      - {text: '{"targets": {"lint": {"command": "./x.sh"}}}', action: gate, key: /targets/lint, calls: [x.sh]}
      - {text: '{"namedInputs": {"default": [{"runtime": "./x.sh"}]}}', action: gate}
      - {text: '{"name": "shop", "tags": ["web"]}', action: none}

  - id: tsconfig
    source: SchemaStore src/schemas/json/tsconfig.json
    paths: ['{ts,js}config{,.*}.json']
    format: jsonc
    why: *daily
    trigger: ambient
    action: gate
    says: names a module that the TypeScript server or ts-node loads
    read-by: [tsc, js-editor]
    keys:
      - match: /{$schema,display,_version,include,exclude,files,references,compileOnSave,typeAcquisition,watchOptions,buildOptions,angularCompilerOptions}
        harmless: true
      - match: /compilerOptions/plugins
      - match: ['/compilerOptions/*', '/ts-node/{esm,transpileOnly,files,compilerOptions,experimentalSpecifierResolution}']
        harmless: true
      # A package's file is in the installed tree. A file under these names is judged by this rule.
      - match: /extends
        value: '([@A-Za-z][-A-Za-z0-9_]*(/[A-Za-z0-9_][-A-Za-z0-9_.]*)*|(\.\.?/)+([-A-Za-z0-9_.]+/)*[tj]sconfig(\.[-A-Za-z0-9_.]+)?\.json)'
        inside: true
        harmless: true
      - match: /extends
        leads: {to: load, as: tsconfig.json}
    examples:
      - {path: tsconfig.json, text: '{"compilerOptions": {"plugins": [{"name": "a"}]}}', action: gate}
      - {path: tsconfig.json, text: '{"ts-node": {"require": ["./x.js"]}}', action: gate}
      - {path: tsconfig.app.json, text: '{"extends": "./tsconfig.json", "compilerOptions": {"strict": true,}}', action: none}

tools:
  - {names: [eslint, eslint_d, xo, oxlint], descends: all, reads: [node-modules, prettier]}
  - {names: [prettier, prettierd], descends: all, reads: node-modules}
  - {names: [stylelint, markdownlint, markdownlint-cli2, cspell, remark], descends: all, reads: node-modules}
  - {names: [tsc, vue-tsc], containable: true, reads: node-modules}
  - {names: [ts-node, tsx], reads: [tsc, node-modules], runs-arguments: true}
  - names: [vite, webpack, webpack-cli, webpack-dev-server, rspack, rsbuild, rollup, rolldown, tsup, tsdown, babel, babel-node,
            postcss, tailwindcss, nuxt, nuxi, astro, remix, gatsby, gulp, grunt, storybook, vitepress, docusaurus, eleventy,
            svelte-kit, svelte-check, vue-cli-service, react-scripts, craco, drizzle-kit, prisma, knex]
    reads: [js-build, node-modules]
  - {names: [next], reads: [js-build, eslint, node-modules]}
  - {names: [nodemon], reads: [js-build, node-modules], wraps: true}
  - {names: [vitest, jest, mocha, _mocha, ava, karma, cypress, wdio], containable: true, descends: all, reads: [js-test, node-modules]}
  # Python has a playwright too.
  - {names: [playwright], shim: false, reads: [js-test, node-modules]}
  - {names: [nyc, c8], containable: true, reads: [js-test, node-modules], wraps: true}
  - {names: [semantic-release, release-it], reads: [js-release, js-publish, node-modules, 'script:*']}
  - {names: [node-gyp]}
  # These run package scripts of their own choosing.
  - {names: [nx], reads: [js, js-run, js-build, js-test, eslint, node-modules, 'script:*']}
  - {names: [turbo, lerna, concurrently, wireit], reads: [js, js-run, node-modules, 'script:*']}
  - {names: [npm-run-all, npm-run-all2, run-s, run-p], reads: [js, js-run, node-modules, 'script:{arg}', 'script:pre{arg}', 'script:post{arg}']}
