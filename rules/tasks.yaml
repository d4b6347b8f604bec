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
    paths: ['*.{tf,tofu}{,.json}', terragrunt.hcl, .tflint.hcl]
    trigger: explicit
    action: gate
    why: It is the source that an infrastructure project works in all day.
    says: can load providers and run local programs on terraform plan
    read-by: terraform
    examples:
      - {path: main.tf, text: 'data "external" "a" {}', action: gate}
      - {path: terraform.tfstate, text: '{}', action: none}

  - id: scanner-config
    source: boostsecurityio/lotp _tool/checkov.md, sonarqube.md
    paths: ['.checkov.{yml,yaml}', sonar-project.properties]
    trigger: explicit
    says: can name a program or plugin that the scanner runs
    read-by: 'scanner:{file}'
    examples:
      - {path: .checkov.yml, text: 'external-checks-dir: [x]', action: gate}
      - {path: checkov.log, text: x, action: none}

tools:
  - {names: [just], runs-arguments: true, builds: true, descends: none, reads: dotenv}
  - {names: [task, go-task], runs-arguments: true, builds: true, chdir: [-d, --dir], reads: dotenv}
  - {names: [treefmt]}
  - {names: [mkdocs], runs-arguments: true, reads: python}
  - {names: [goreleaser], runs-arguments: true, reads: go}
  - {names: [terraform, tofu, terragrunt, tflint], chdir: [-chdir, --chdir]}
  - {names: [checkov], reads: 'scanner:.checkov.*'}
  - {names: [sonar-scanner], reads: 'scanner:sonar-project.properties'}
