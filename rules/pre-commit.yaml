version: 1
pack: pre-commit

rules:
  - id: pre-commit-config
    source: pre-commit 3.0 pre_commit/clientlib.py
    paths: ['.pre-commit-config.{yaml,yml}']
    format: yaml
    labels: [id, repo]
    why: A new release of a reviewed repository is a version bump, like that of any dependency.
    trigger: routine
    says: changes what pre-commit runs when you commit or push
    read-by: &readers [pre-commit, 'git-hook:pre-commit', 'git-hook:pre-merge-commit', 'git-hook:pre-push']
    keys:
      - match: /{ci,fail_fast,minimum_pre_commit_version,minimum_prek_version,files,exclude}
        harmless: true
      - match: /repos/*/repo
        value: '(local|meta|builtin)'
        harmless: true
      - match: /repos/*/repo
        says: names a repository whose hooks run when you commit
      # Only the repository's owners can make a tag. A forge serves any fork's commit by its hash.
      - match: /repos/https:*/rev
        value: 'v?[0-9]+(\.[0-9]+)+(-?(a|b|rc|alpha|beta)?[.0-9]*)'
        action: flag
        says: chooses the release of a hook repository, whose code runs when you commit
      - match: /repos/*/rev
        says: chooses the version of a hook repository, whose code runs when you commit
      - match: /repos/*/hooks/*
        without: ['/{name,alias,description,files,exclude,types,types_or,exclude_types,verbose,fail_fast,require_serial}']
        says: runs when you commit
        leads:
          - {to: shell, at: /entry, args: /args}
    examples:
      - text: "repos:\n- repo: local\n  hooks:\n  - {id: lint, name: lint, language: system, entry: ./lint.sh}\n"
        action: hold
        key: /repos/local/hooks/lint
        calls: [lint.sh]
      - {text: "repos:\n- {repo: 'https://example.org/hooks', rev: v1.0.0, hooks: []}\n", action: hold}
      - {text: "repos: []\nexclude: ^vendor/\nci: {autofix_prs: false}\n", action: none}
      - {text: "repos:\n- {repo: 'https://a', rev: v1.0.0}\n", action: flag, key: '/repos/https:~1~1a/rev'}
      - {text: "repos:\n- {repo: a, rev: v1.0.0}\n", action: hold, key: /repos/a/rev}
      - {text: "repos:\n- {repo: 'https://a', rev: 1234abc}\n", action: hold, key: '/repos/https:~1~1a/rev'}

  - id: pre-commit-manifest
    source: pre-commit 3.0 pre_commit/clientlib.py
    paths: [.pre-commit-hooks.yaml]
    format: yaml
    labels: [id]
    trigger: explicit
    says: defines a hook that this repository offers, which runs on pre-commit try-repo
    read-by: pre-commit-try
    keys:
      - match: /*/{id,name,alias,description,files,exclude,types,types_or,exclude_types,verbose,minimum_pre_commit_version}
        harmless: true
    examples:
      - {text: "- {id: a, entry: ./x}\n", action: gate}
      - {text: "- {id: a, name: A}\n", action: none}

  - id: prek-config
    source: SchemaStore src/schemas/json/prek.json
    paths: [prek.toml]
    format: toml
    labels: [id, repo]
    trigger: routine
    says: changes what prek runs when you commit or push
    read-by: *readers
    keys:
      - match: /{fail_fast,minimum_prek_version,files,exclude}
        harmless: true
      - match: /repos/*/hooks/*
        without: ['/{name,alias,description,files,exclude,types,types_or,exclude_types,verbose,fail_fast,require_serial}']
        says: runs when you commit
        leads: {to: shell, at: /entry, args: /args}
    examples:
      - {text: "[[repos]]\nrepo = 'local'\nhooks = [{id = 'a', entry = './x.sh'}]\n", action: hold, calls: [x.sh]}
      - {text: "fail_fast = true\n", action: none}

tools:
  - names: [pre-commit, prek]
    runs-arguments: true
    takes-value: [--color, -c, --config]
    flags: [-V, --version, -h, --help]
    reads: git
    commands:
      - match: install
        writes: {rules: [git-hook, git-legacy-hook], paths: ['**/hooks/*']}
      - match: uninstall
        writes: {rules: [git-hook], paths: ['**/hooks/*']}
      - match: [autoupdate, auto-update]
        writes: {rules: [pre-commit-config, prek-config], keys: ['/repos/*/rev']}
      - match: try-repo
        reads: pre-commit-try
        sets-aside: true
      - match: [help, sample-config, validate-config, validate-manifest, clean, gc]
        looks: true
      - {match: ['', run, hook-impl], sets-aside: true}
      - match: [install-hooks, migrate-config, init-templatedir]
