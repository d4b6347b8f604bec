version: 1
pack: php

patterns:
  here: '["'']?(%[A-Za-z]+%/)?'
  bootstrap: '(bootstrap(Files)?|autoloader|filename)[ :=[]+'
  range: '(\*|[~^<>=!v ]*[0-9][0-9A-Za-z.*@-]*([ ,|]+[~^<>=!v ]*[0-9][0-9A-Za-z.*@-]*)*)'

rules:
  - id: composer-json
    source: composer/composer doc/04-schema.md, doc/06-config.md, doc/articles/scripts.md
    paths: [composer.json]
    format: json
    trigger: explicit
    says: is read by Composer and its plugins, and may change what they run
    read-by: composer
    keys:
      - match:
          - '/{$schema,_comment,name,description,version,type,keywords,homepage,readme,time,license,authors,support,funding}'
          - '/{suggest,conflict,abandoned,archive,bin,minimum-stability,prefer-stable,non-feature-branches,scripts-descriptions}'
          - '/require{,-dev}/{php,php-64bit,composer-runtime-api,composer-plugin-api}'
          - '/{extra/branch-alias,autoload{,-dev}/exclude-from-classmap}'
          - '/config/{process-timeout,sort-packages,optimize-autoloader,classmap-authoritative,preferred-install,platform,platform-check,bump-after-update}'
        harmless: true
      - match: '/scripts/{pre-*,post-*,init,command}'
        trigger: routine
        says: runs as a side effect of composer install and other Composer commands
        leads: &script
          - {to: shell, find: '^([^@].*)$'}
          - {to: program, from: file, find: '^@php +([^- ][^ ]*)'}
      - {match: '/scripts/*', says: 'runs on composer run {key}', leads: *script}
      - match: '/require{,-dev}/*'
        action: gate
        says: adds the package {key}, which Composer installs
        mask: '^<<range>>$'
      - match: '/autoload{,-dev}/files'
        says: lists files that run whenever a PHP tool loads the project's autoloader
        read-by: [composer, php]
        leads: include
      - match: '/autoload{,-dev}/*'
        says: decides which file a class is loaded from, also for Composer's scripts and plugins
      - match: ['/config/*', /repositories]
        trigger: routine
        says: changes where Composer gets packages or which of them may run as plugins
    why: A new dependency is ordinary work, and runs nothing until it is installed.
    examples:
      - {text: '{"scripts": {"post-install-cmd": ["./x.sh"]}}', action: hold, key: /scripts/post-install-cmd, calls: [x.sh]}
      - {text: '{"config": {"allow-plugins": true}}', action: hold}
      - {text: '{"require": {"a/b": "^1.0"}}', action: gate, key: /require/a~1b}
      - {text: '{"name": "a/b", "require": {"php": ">=8.1"}}', action: none}

  # Composer installs whatever the lockfile lists, from wherever it says.
  - id: composer-lock
    source: composer/composer composer.lock
    paths: [composer.lock]
    format: json
    trigger: explicit
    action: gate
    why: Holding a lockfile would make Composer write it again.
    says: decides what Composer installs, and from where
    read-by: composer
    keys:
      - match: '/{_readme,content-hash,aliases,minimum-stability,stability-flags,prefer-stable,prefer-lowest,platform,platform-dev,platform-overrides,plugin-api-version}'
        harmless: true
      - match: '/packages{,-dev}/*'
        says: makes Composer install {key} from the address that it names
        mask: '[0-9a-f]{40}$'
        without:
          - '/{version,time,description,keywords,homepage,license,authors,support,funding,suggest,abandoned,notification-url}'
          - '/{require,require-dev,conflict,provide,replace,extra/branch-alias,dist/shasum}'
    examples:
      - {text: '{"packages": [{"name": "a/b", "dist": {"url": "https://example.org/b.zip"}}]}', action: gate}
      - {text: '{"content-hash": "0", "packages": []}', action: none}

  - id: composer-vendor
    source: ran Composer 2.5
    paths: [vendor]
    beside: [composer.json]
    tree: {caches: ['**/.phpunit{,.result}.cache{,/**}']}
    trigger: explicit
    says: holds Composer's packages, whose plugins and autoloaded files run with Composer and PHP tools
    read-by: [composer, php]
    examples:
      - {path: vendor/autoload.php, text: '<?php', action: gate}
      - {path: src/autoload.php, text: '<?php', action: none}

  - id: php-linter-code
    source: >-
      PHP-CS-Fixer/PHP-CS-Fixer doc/config.rst; phan/phan README.md; easy-coding-standard/easy-coding-standard
      src/DependencyInjection/EasyCodingStandardContainerFactory.php; PHP-CS-Fixer's ConfigurationResolver.php for the old names
    paths: ['.php-cs-fixer{,.dist}.php', '.php_cs{,.dist}', ecs.php, '.phan/config.php']
    trigger: routine
    says: is a program that a PHP formatter or linter runs, often on save
    read-by: php-lint
    examples:
      - {path: .php-cs-fixer.dist.php, text: '<?php', action: hold}
      - {path: .php-cs-fixer.cache, text: x, action: none}

  - id: php-tool-config
    source: >-
      boostsecurityio/lotp _tool/phpstan.md; sebastianbergmann/phpunit XmlConfigurationFileFinder.php;
      PHPCSStandards/PHP_CodeSniffer src/Config.php; vimeo/psalm src/Psalm/Config.php; rectorphp/rector-src
      RectorConfigsResolver.php
    paths: ['{,.}phpstan{.neon,.neon.dist,.dist.neon}', 'rector{,.dist}.php', '{phpunit,psalm,phpcs,.phpcs}{.xml,.xml.dist,.dist.xml}']
    trigger: explicit
    action: gate
    why: Editors may run these tools on save, but the file is judged whole and most edits to it only tune checks.
    says: can name bootstrap files and plugins that a PHP checker runs
    read-by: php-lint
    leads:
      - {to: include, from: file, find: '^[ \t]*- +<<here>>([A-Za-z0-9_.][A-Za-z0-9_./-]*\.php)'}
      - {to: include, from: file, find: '<<bootstrap>><<here>>([A-Za-z0-9_.][A-Za-z0-9_./-]*\.php)'}
    examples:
      - {path: phpstan.neon, text: "parameters:\n\tbootstrapFiles: [x.php]\n", action: gate, calls: [x.php]}
      - {path: phpstan-baseline.json, text: '{}', action: none}

tools:
  - names: [composer, composer.phar]
    chdir: [-d, --working-dir]
    flags: [-n, --no-interaction, -q, --quiet, -v, -vv, -vvv, --verbose, --ansi, --no-ansi, --no-plugins, --no-scripts, --no-cache, --profile, -V, --version, -h, --help]
    commands:
      - match: [require, r, remove, rm, uninstall]
        writes:
          - {rules: [composer-json], keys: ['/require*']}
          - rules: [composer-lock, composer-vendor]
      - match: [install, i, update, u, upgrade, reinstall, dump-autoload, dumpautoload]
        writes:
          - rules: [composer-lock, composer-vendor]
          - {rules: [composer-json], keys: [/config/allow-plugins]}
      - {match: config, writes: [{rules: [composer-json], named: true}]}
      - {match: exec, wraps: true}
      - {match: ['*', '']}
  - {names: [php], runs-arguments: true, scripts: '*.php'}
  - {names: [phpunit, pest, phpstan, psalm, phpcs, phpcbf, php-cs-fixer, rector, ecs, phan], containable: true, runs-arguments: true, reads: [php, php-lint]}
