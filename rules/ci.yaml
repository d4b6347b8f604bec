# What runs on someone else's machine after a push. It is flagged.
version: 1
pack: ci

patterns:
  require: '(require|import)[(] *["''`](\./|[$][{][^}]*[}]+/)'

rules:
  - id: github-workflow
    source: SchemaStore/schemastore src/api/json/catalog.json
    paths: ['.{github,gitea,forgejo}/workflows/*.{yml,yaml}']
    format: yaml
    trigger: remote
    says: changes when and with what rights the workflow runs after a push
    keys:
      - {match: '/{name,run-name,concurrency}', harmless: true}
      - match: '/jobs/*'
        says: runs as the job {key} after a push, with the repository's secrets
        without: ['/{name,timeout-minutes}', '/steps/*/{name,timeout-minutes}']
        leads:
          - {to: include, at: /steps/*/with/script, find: &required '<<require>>([-A-Za-z0-9_./]+)'}
          - {to: include, at: /steps/*/with/script, find: *required, path: '{value}.js'}
    examples:
      - {path: .github/workflows/ci.yml, text: "jobs:\n  test:\n    steps: [{run: make}]\n", action: flag, key: /jobs/test}
      - {path: .github/workflows/ci.yml, text: "name: CI\n", action: none}
      - {path: .github/workflows/ci.yml, text: "jobs: {a: {steps: [{with: {script: \"require('./ci/a')\"}}]}}", action: flag, calls: [ci/a.js]}

  - id: github-action
    source: boostsecurityio/lotp _tool/gha-local.md
    paths: ['action.{yml,yaml}', '.github/actions/**']
    except: ['**/*.md', '**/*{~,.sw[a-p]}']
    trigger: remote
    says: runs in the workflows that use this action
    examples:
      - {path: .github/actions/setup/index.js, text: x, action: flag}
      - {path: .github/actions/setup/README.md, text: x, action: none}

  - id: ci-pipeline
    source: >-
      SchemaStore/schemastore src/api/json/catalog.json; semaphoreci/docs; tektoncd/pipelines-as-code pkg/pipelineascode;
      aws/aws-codebuild-docker-images local_builds/README.md; sourcehut's update hook; github-linguist/linguist for Jenkins
    paths:
      - '{*.gitlab-ci,{,.}azure-pipelines,bitbucket-pipelines,{,.}appveyor,buildkite,buildspec,{,.}readthedocs}.{yml,yaml}'
      - '.{travis,drone,cirrus,woodpecker,vela,gitpod,mega-linter,build}.{yml,yaml}'
      - '.{circleci,woodpecker,semaphore,builds,tekton,gitlab/ci}/**/*.{yml,yaml}'
      - '.{cirrus,drone}.star'
      - '.buildkite/**'
      - Jenkinsfile
    except: ['**/*.md', '**/*{~,.sw[a-p]}']
    trigger: remote
    says: runs in CI after a push, with the project's secrets
    examples:
      - {path: .gitlab-ci.yml, text: 'test: {script: make}', action: flag}
      - {path: .circleci/config.yml, text: 'jobs: {}', action: flag}
      - {path: .buildkite/README.md, text: x, action: none}

  - id: cloud-build
    source: SchemaStore/schemastore src/api/json/catalog.json; boostsecurityio/lotp _tool/gcloud.md
    paths: ['{,*.}cloudbuild.{yml,yaml,json}']
    trigger: remote
    action: gate
    why: The person sends it from their own machine, with no push at which a flag would be shown.
    says: runs in Google's cloud, with your project's rights, on gcloud builds submit
    read-by: cloud-build
    examples:
      - {path: cloudbuild.yaml, text: 'steps: []', action: gate}
      - {path: cloudbuild.md, text: x, action: none}

tools:
  - names: [gcloud]
    takes-value: [--project, --account, --configuration, --format, --verbosity, --region, --config]
    flags: [-q, --quiet, -h, --help, -v, --version]
    commands:
      - {match: ['builds submit', '{alpha,beta} builds submit'], reads: cloud-build}
      - {match: ['*', '']}
