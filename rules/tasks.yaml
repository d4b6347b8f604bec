# Task runners, and the release, documentation and infrastructure tools that run hooks of their own.
version: 1
pack: tasks

rules:
  - id: justfile
    source: casey/just src/search.rs, src/compiler.rs
    paths: ['{,.}[Jj][Uu][Ss][Tt][Ff][Ii][Ll][Ee]', '*.just']
    trigger: explicit
    says: runs on just
    read-by: just
    leads:
      - {to: shell, find: '^[ \t]+[@-]*([^#@ \t-].*)$', computed: &template '[{][{][^}]*[}][}]'}
      # A recipe may run what a variable names.
      - {to: shell, find: ':=[ \t]*["'']([A-Za-z0-9_./-]+)["''][ \t\r]*$', path: './{value}'}
      - {to: shell, find: '`([^`]+)`'}
      - {to: load, as: justfile, from: file, find: '^import[? \t]*["'']([^"'']+)'}
      - {to: load, as: justfile, from: file, find: '^mod[? \t]+[A-Za-z0-9_-]+[ \t]*["'']([^"'']+)'}
    examples:
      - {path: justfile, text: "test:\n    @./tools/test.sh\n", action: gate, calls: [tools/test.sh]}
      - {path: .JUSTFILE, text: "test:\n    true\n", action: gate}
      - {path: justfile.md, text: x, action: none}

  - id: taskfile
    source: ran Task 3.51
    paths: ['[Tt]askfile{,.dist}.{yml,yaml}']
    format: yaml
    trigger: explicit
    says: is evaluated by task, whichever task is asked for
    read-by: task
    keys:
      - {match: '/{version,output,method,silent,run,interval,set,shopt}', value: '[A-Za-z0-9_. -]*', harmless: true}
      - match: '/tasks/*'
        says: runs on task {key}
        without: '/{desc,summary}'
        leads: {to: shell, cwd: /dir, computed: *template}
      - match: '/includes/*'
        leads:
          - {to: load, as: Taskfile.yml, from: file, find: '^(.*\.ya?ml)$'}
      - {match: /dotenv, leads: {to: load, as: .env}}
      - {match: '/{vars,env}', leads: {to: shell, at: '/*/sh'}}
    examples:
      - {path: Taskfile.yml, text: "tasks:\n  test: ./test.sh\n", action: gate, key: /tasks/test, calls: [test.sh]}
      - {path: taskfile.dist.yaml, text: "vars:\n  A: {sh: ./x.sh}\n", action: gate, calls: [x.sh]}
      - {path: Taskfile.yml, text: "version: '3'\n", action: none}

  - id: treefmt
    source: SchemaStore/schemastore src/schemas/json/treefmt.json
    paths: ['{,.}treefmt.toml']
    format: toml
    trigger: routine
    says: names a program that treefmt runs, often on save or commit
    read-by: treefmt
    keys:
      - match: ['/{excludes,verbose,on-unmatched,fail-on-change,allow-missing-formatter,walk,formatters}', '/formatter/*/{includes,excludes,priority}']
        harmless: true
      - {match: ['/formatter/*/command', /tree-root-cmd], leads: shell}
    examples:
      - {text: "[formatter.a]\ncommand = './x.sh'\n", action: hold, calls: [x.sh]}
      - {text: "excludes = ['*.md']\n", action: none}

  - id: filter-script
    source: the manuals of GNU sed and gawk; the endings are a convention
    paths: ['*.{awk,gawk,sed}']
    fallback: true
    trigger: explicit
    says: is a script for awk or sed, which can start programs
    examples:
      - {path: sum.awk, text: '{ print }', action: gate}
      - {path: sum.awk~, text: '{ print }', action: none}

  - id: mkdocs
    source: boostsecurityio/lotp _tool/mkdocs.md
    paths: ['mkdocs.{yml,yaml}']
    trigger: explicit
    action: gate
    why: Any value may carry a Python tag, so it is judged whole, and pages are added to it all day.
    says: can load plugins and hooks when MkDocs builds or serves the site
    read-by: mkdocs
    leads: {to: include, find: '^[ \t]*- +["'']?([A-Za-z0-9_./-]+\.py)'}
    examples:
      - {text: "hooks:\n- hook.py\n", action: gate, calls: [hook.py]}
      - {path: docs/index.md, text: x, action: none}

  - id: goreleaser
    source: boostsecurityio/lotp _tool/goreleaser.md; SchemaStore/schemastore src/api/json/catalog.json
    paths: ['{,.,.config/}goreleaser.{yml,yaml}']
    format: yaml
    trigger: explicit
    says: can run hooks and publishers on goreleaser
    read-by: goreleaser
    keys:
      - {match: '/{version,project_name,changelog,checksum,snapshot,report_sizes}', harmless: true}
      - {match: '/{before,after}', leads: shell}
    examples:
      - {text: "before:\n  hooks: [./x.sh]\n", action: gate, calls: [x.sh]}
      - {text: "version: 2\n", action: none}

  - id: terraform
    source: boostsecurityio/lotp _tool/terraform.md, tflint.md
    paths: ['*.{tf,tofu}{,.json}', terragrunt.hcl, '.tflint.{hcl,json}']
    trigger: explicit
    action: gate
    why: It is the source that an infrastructure project works in all day.
    says: can load providers and run local programs on terraform plan
    read-by: terraform
    examples:
      - {path: main.tf, text: 'data "external" "a" {}', action: gate}
      - {path: terraform.tfvars, text: 'a = 1', action: none}

  - id: terraform-state
    source: boostsecurityio/lotp _tool/terraform.md
    paths: [terraform.tfstate]
    format: json
    trigger: explicit
    action: gate
    why: It is the only record of the person's infrastructure, so it must stay in place.
    says: can make terraform init fetch a provider that the configuration does not name
    read-by: terraform
    keys:
      - {match: ['/{version,terraform_version,serial,lineage,outputs,check_results}', '/resources/*/{module,mode,type,name,each,instances}'], harmless: true}
      - {match: '/resources/*/provider', origin: '(.*)'}
    examples:
      - {text: '{"resources": [{"name": "a", "provider": "x"}]}', action: gate, key: 'origin:x'}
      - {text: '{"version": 4, "serial": 7, "resources": []}', action: none}

  - id: terraform-installed
    source: terraform-linters/tflint docs/user-guide/plugins.md; hashicorp/terraform internal/command
    paths: ['.terraform/{providers,modules}', terraform.d/plugins, .tflint.d/plugins]
    tree: {}
    trigger: explicit
    says: holds providers, modules or plugins that terraform or tflint runs
    read-by: terraform
    examples:
      - {path: .terraform/providers/a, text: x, action: gate}
      - {path: .terraform/environment, text: x, action: none}

  - id: scanner-config
    source: boostsecurityio/lotp _tool/{sonarqube,vale}.md; errata-ai/vale internal/core/config.go
    paths: [sonar-project.properties, '{,.,_}vale.ini', '[._]vale']
    trigger: explicit
    says: can name a program that the scanner runs, or a server that it sends files to
    read-by: 'scanner:{file}'
    examples:
      - {path: .vale.ini, text: 'StylesPath = x', action: gate}
      - {path: vale.log, text: x, action: none}

  - id: scanner-yaml
    source: boostsecurityio/lotp _tool/{checkov,trivy,gomplate}.md; hairyhenderson/gomplate config.go
    paths: ['.checkov.{yml,yaml}', trivy.yaml, .gomplate.yaml]
    format: yaml
    trigger: explicit
    says: can name a program, plugin or template that its tool runs
    read-by: 'scanner:{file}'
    keys:
      - {match: '/{check,skip-check,framework,quiet,compact,soft-fail,severity,exit-code,timeout,leftDelim,rightDelim}', harmless: true}
      - {match: /external-checks-dir, leads: {to: include, path: '{value}/*.py'}}
      - {match: '/{postExec,plugins}', leads: program}
    examples:
      - {path: .checkov.yml, text: 'external-checks-dir: [x]', action: gate}
      - {path: .gomplate.yaml, text: 'postExec: [./x.sh]', action: gate, calls: [x.sh]}
      - {path: trivy.yaml, text: 'severity: [HIGH]', action: none}

  - id: gauge
    source: getgauge/gauge env/env.go, manifest/manifest.go
    paths: [manifest.json]
    beside: [env]
    format: jsonc
    why: Other programs use this name too. Gauge's has a language, and its settings can name the program to run.
    harmless: true
    trigger: explicit
    says: decides what gauge runs
    read-by: gauge
    keys:
      - {match: '/[Ll][Aa][Nn][Gg][Uu][Aa][Gg][Ee]', leads: {to: include, path: 'env/*/*.properties'}}
      - {match: /Plugins}
      - {match: /EnvironmentDir, leads: {to: include, path: '{value}/*/*.properties'}}
    examples:
      - {text: '{"Language": "python"}', action: gate}
      - {text: '{"name": "app", "icons": []}', action: none}

tools:
  - {names: [just], runs-arguments: true, builds: true, descends: none, reads: dotenv}
  - {names: [task, go-task], runs-arguments: true, builds: true, chdir: [-d, --dir], reads: dotenv}
  - {names: [treefmt]}
  # Scripts call these too often for a shim. The shell hook judges a typed line.
  - {names: [awk, gawk, mawk], shim: false, takes-value: [-f, --file, -v, -F]}
  - {names: [sed, gsed], shim: false, takes-value: [-f, --file, -e], flags: [-n, -E, -r, -s, -z]}
  - {names: [mkdocs], runs-arguments: true, reads: python}
  - {names: [goreleaser], runs-arguments: true, reads: go}
  - {names: [terraform, tofu, terragrunt, tflint], chdir: [-chdir, --chdir], writes: {rules: [terraform-state, terraform-installed]}}
  - {names: [checkov], reads: 'scanner:.checkov.*'}
  - {names: [trivy], reads: 'scanner:trivy.yaml'}
  - {names: [vale], reads: 'scanner:*vale*'}
  - {names: [gomplate], reads: 'scanner:.gomplate.yaml'}
  - {names: [gauge], chdir: [-d, --dir]}
  - {names: [sonar-scanner], reads: 'scanner:sonar-project.properties'}
