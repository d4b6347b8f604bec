version: 1
pack: go

patterns:
  module: '[A-Za-z0-9][A-Za-z0-9._~/-]*'
  version: 'v[0-9][0-9A-Za-z.+-]*'
  remark: '([ \t]+//.*)?'

rules:
  - id: go-mod
    source: golang/mod modfile/rule.go; ran Go 1.19
    paths: [go.mod, go.work]
    format: plainlines
    trigger: explicit
    action: gate
    why: A new dependency is ordinary work, and runs nothing until the program or its tests do.
    says: changes which code go builds and runs
    read-by: go
    keys:
      - {match: '/*', origin: '(<<module>>)[ \t]+<<version>><<remark>>', says: &adds 'adds the module {key}, which runs with the program and its tests'}
      - {match: '/*', origin: 'require[ \t]+(<<module>>)[ \t]+<<version>><<remark>>', says: *adds}
      - {match: '/*', value: '[^/].*=>.*', says: makes a module come from somewhere else}
      - match: '/*'
        value: '//.*|((require|replace|exclude|retract|use|tool)[ \t]*\(|\)|module[ \t]+<<module>>|(go[ \t]+|toolchain[ \t]+go)[0-9.]+(rc[0-9]+)?|(retract[ \t]+)?[][ ,]*(<<version>>[][ ,]*)+)<<remark>>'
        harmless: true
    examples:
      - {text: "module a\nrequire (\n\texample.org/b v1.2.3 // indirect\n)\n", action: gate, key: 'origin:example.org/b'}
      - {text: "replace example.org/b => ../b\n", action: gate}
      - {text: "toolchain go1.22.0-mine\n", action: gate}
      - {text: "// The app.\nmodule example.org/a\n\ngo 1.22\ntoolchain go1.22.1\n", action: none}

  - id: go-vendor
    source: ran Go 1.19
    paths: [vendor/modules.txt]
    tree: {marker: true, opaque: ['*.*/**']}
    trigger: explicit
    says: holds the modules that go builds in place of the published ones
    read-by: go
    examples:
      - {text: "# example.org/b v1.0.0\n", action: gate}
      - {path: docs/modules.txt, text: x, action: none}

  - id: golangci-lint
    source: >-
      boostsecurityio/lotp _tool/golangci-lint.md; golangci/golangci-lint pkg/config/{config,linters,formatters_settings,run}.go,
      pkg/result/processors/diff.go
    paths: ['.golangci.{yml,yaml,json}', '.custom-gcl.{yml,yaml,json}']
    format: yaml
    trigger: routine
    says: &plugin can make golangci-lint load a plugin or write a file, which editors run on save
    read-by: golangci-lint
    keys: &golangci
      # Its keys are not case-sensitive, and a dot in one is a step.
      - {match: '/{linters-settings,linters/settings}/[Cc][Uu]*', leads: {to: include, from: file, at: /**/path}}
      # This becomes an argument of git diff, where an option could write a file.
      - {match: '/issues/[Nn][Ee][Ww]-*', value: '-.*'}
      - match:
          - '/{$schema,version,issues,severity,formatters}'
          - '/linters/{enable,disable,enable-all,disable-all,default,presets,fast,exclusions}'
          - '/{linters-settings,linters/settings}/[a-z]*'
          - '/run/{timeout,deadline,tests,concurrency,go,issues-exit-code,skip-*,allow-*-runners,modules-download-mode,relative-path-mode}'
          - '/output/{sort-*,print-*,show-stats,uniq-by-line}'
        harmless: true
    examples:
      - {text: "linters-settings:\n  custom:\n    a: {path: a.so}\n", action: hold}
      - {text: "linters:\n  enable: [govet]\n  settings:\n    lll: {line-length: 100}\n", action: none}
      - {text: "issues: {new-from-rev: --output=x}\n", action: hold}
      - {text: "issues: {new-from-rev: HEAD~1, max-same-issues: 0}\n", action: none}

  - id: golangci-lint-toml
    source: boostsecurityio/lotp _tool/golangci-lint.md
    paths: [.golangci.toml]
    format: toml
    trigger: routine
    says: *plugin
    read-by: golangci-lint
    keys: *golangci
    examples:
      - {text: "linters-settings.custom.a.path = 'a.so'\n", action: hold}
      - {text: "linters.enable = ['govet']\n", action: none}

  - id: golangci-lint-other
    source: golangci/golangci-lint pkg/config/base_loader.go, which leaves the ending to Viper's SupportedExts
    paths: ['.golangci.{properties,props,prop,hcl,tfvars,dotenv,env,ini}']
    trigger: routine
    says: *plugin
    read-by: golangci-lint
    examples:
      - {path: .golangci.properties, text: "linters-settings.custom.a.path = a.so\n", action: hold}
      - {path: .golangci.bck.yml, text: "version: 2\n", action: none}

  - id: magefile
    source: boostsecurityio/lotp _tool/mage.md
    paths: ['[Mm]agefile.go', 'magefiles/*.go']
    trigger: explicit
    says: runs on mage
    read-by: mage
    examples:
      - {path: magefile.go, text: 'package main', action: gate}
      - {path: main.go, text: 'package main', action: none}

  - id: mage-tag
    source: magefile/mage mage/main.go (Magefiles)
    paths: ['*.go']
    except: ['[Mm]agefile.go']
    contains: "//{go:build,+build, +build}*[!!a-z0-9_.]mage{,[!a-z0-9_.]*}"
    trigger: explicit
    says: is tagged for mage, which compiles and runs it
    read-by: mage
    examples:
      - {path: tasks.go, text: "//go:build !windows && mage\n\npackage main\n", action: gate}
      - {path: tasks.go, text: "// +build mage\n\npackage main\n", action: gate}
      - {path: image.go, text: "//go:build image\n\npackage main\n", action: none}

  - id: go-generate
    source: go help generate (1.19)
    paths: ['*.go']
    contains: '//go:generate*'
    format: plainlines
    why: The rest of the file is program source.
    harmless: true
    trigger: explicit
    says: runs on go generate
    read-by: go-generate
    keys:
      - match: '/~1~1go:generate*'
        leads: {to: shell, from: file, find: '^//go:generate[ \t]+(.*)'}
    examples:
      - {path: a/a.go, text: "package a\n\n//go:generate sh gen.sh\n", action: gate, calls: [a/gen.sh]}
      - {path: a/a.go, text: "package a\n\n// Run go generate after a change.\n", action: none}

tools:
  - names: [go]
    chdir: [-C]
    commands:
      - {match: ['', help, version, env, doc, fmt], looks: true}
      - match: [get, mod tidy, mod init, mod edit, work]
        writes: {rules: [go-mod]}
      - {match: generate, reads: go-generate, containable: true}
      - {match: [build, test], containable: true}
      - {match: mod vendor, writes: {rules: [go-vendor]}}
      - {match: '*'}
  - {names: [golangci-lint], reads: go}
  - {names: [mage], containable: true, chdir: [-d], reads: go}
