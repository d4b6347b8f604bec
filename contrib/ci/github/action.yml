name: hostgate report
description: Lists the automation that a pull request or a push changes, and fails if it would run.

inputs:
  source:
    description: The git address of a copy of hostgate that you trust.
    required: true
  commit:
    description: The full id of the commit of hostgate to build.
    required: true
  fail-on:
    description: The mildest action that fails the job (flag, gate or hold), or never.
    default: gate

outputs:
  markdown:
    description: A file with the summary, for a comment.
    value: ${{ steps.report.outputs.markdown }}
  sarif:
    description: A file for code scanning. Upload it only from the event pull_request.
    value: ${{ steps.report.outputs.sarif }}

# Values reach the scripts only through the environment, so that none can become code.
runs:
  using: composite
  steps:
    - name: Build hostgate
      shell: bash
      env:
        SOURCE: ${{ inputs.source }}
        COMMIT: ${{ inputs.commit }}
      run: |
        case $(realpath "$GITHUB_ACTION_PATH")/ in
        "$(realpath "$GITHUB_WORKSPACE")"/*)
          echo '::error::Use this action from its own repository, not from the checkout.'
          exit 2
        esac
        cd "$RUNNER_TEMP"
        "$GITHUB_ACTION_PATH/../build-hostgate" "$SOURCE" "$COMMIT" hostgate

    - name: Report
      id: report
      shell: bash
      env:
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        PULL_TARGET: ${{ github.event.pull_request.base.ref }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        BEFORE: ${{ github.event.before }}
        DELETED: ${{ github.event.deleted }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        hostgate=$RUNNER_TEMP/hostgate/bin/hostgate
        choose() { "$GITHUB_ACTION_PATH/../choose-range" "$@"; }
        if [ -n "$PULL_HEAD" ]; then
          range=$(choose merge "$PULL_HEAD" origin "$PULL_TARGET" "$PULL_BASE")
        elif [ -n "$QUEUE_BASE" ]; then
          range=$(choose step "$GITHUB_SHA" "$QUEUE_BASE")
        elif [ "$GITHUB_EVENT_NAME" != push ]; then
          echo '::error::This action needs a pull request, a push or a merge group.'
          exit 2
        elif [ "$DELETED" = true ]; then
          range=$GITHUB_SHA..$GITHUB_SHA
        else
          range=$(choose push "$GITHUB_SHA" "$BEFORE" "$GITHUB_REF" "$DEFAULT_BRANCH" \
            "$hostgate" "$FAIL_ON")
        fi
        report() { "$hostgate" report "$range" "$@"; }
        for format in markdown sarif; do
          report --format $format --fail-on never >"$RUNNER_TEMP/hostgate.$format"
          echo "$format=$RUNNER_TEMP/hostgate.$format" >>"$GITHUB_OUTPUT"
        done
        cat "$RUNNER_TEMP/hostgate.markdown" >>"$GITHUB_STEP_SUMMARY"
        report --format github --fail-on "$FAIL_ON"
