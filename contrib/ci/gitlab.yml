# A job that lists the automation that a merge request changes. See docs/code-review.md.
spec:
  inputs:
    source:
      description: The git address of a copy of hostgate that you trust.
    commit:
      description: The full id of the commit of hostgate to build.
      regex: ^[0-9a-f]{40}$
    fail-on:
      description: The mildest action that fails the job.
      options: [flag, gate, hold, never]
      default: gate
    image:
      description: A Debian or Ubuntu image.
      default: debian:stable-slim
    stage:
      default: test
---
hostgate:
  stage: $[[ inputs.stage ]]
  image: $[[ inputs.image ]]
  needs: []
  inherit:
    default: false
    variables: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # The change is fetched but never checked out, so nothing in it can run.
    GIT_STRATEGY: clone
    GIT_CHECKOUT: 'false'
    GIT_DEPTH: '0'
    HOSTGATE_SOURCE: $[[ inputs.source ]]
    HOSTGATE_COMMIT: $[[ inputs.commit ]]
    HOSTGATE_FAIL_ON: $[[ inputs.fail-on ]]
  script:
    - command -v git || { apt-get -qq update && apt-get -qq install -y git ca-certificates; }
    - |
      work=$(mktemp -d)
      git init -q --template= "$work"
      git -C "$work" fetch -q --depth 1 -- "$HOSTGATE_SOURCE" "$HOSTGATE_COMMIT"
      git -C "$work" show "$HOSTGATE_COMMIT:contrib/ci/build-hostgate" >"$work/build"
      git -C "$work" show "$HOSTGATE_COMMIT:contrib/ci/choose-range" >"$work/choose"
      sh "$work/build" "$HOSTGATE_SOURCE" "$HOSTGATE_COMMIT" "$work/prefix"
    - |
      hostgate=$work/prefix/bin/hostgate
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_SHA" ]; then
        # A pipeline for merged results: its commit is the merge, on top of this one.
        range=$(sh "$work/choose" step "$CI_COMMIT_SHA" "$CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
      elif [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        # A fork's pipeline runs in the fork, where a branch of that name is not the target.
        target=origin
        if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
          target=$CI_MERGE_REQUEST_PROJECT_URL.git
        fi
        range=$(sh "$work/choose" merge "$CI_COMMIT_SHA" "$target" \
          "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" "$CI_MERGE_REQUEST_DIFF_BASE_SHA")
      else
        # The pipeline of a tag has no branch.
        range=$(sh "$work/choose" push "$CI_COMMIT_SHA" "$CI_COMMIT_BEFORE_SHA" \
          "refs/heads/$CI_COMMIT_BRANCH" "$CI_DEFAULT_BRANCH" "$hostgate" "$HOSTGATE_FAIL_ON")
      fi
    - |
      "$hostgate" report "$range" --format gitlab --fail-on never >hostgate.json
      "$hostgate" report "$range" --fail-on "$HOSTGATE_FAIL_ON"
  artifacts:
    when: always
    reports:
      codequality: hostgate.json
