# Save this as .github/workflows/hostgate.yml. Put your own copy of hostgate for OWNER/hostgate,
# and the full id of one of its commits for COMMIT. See docs/code-review.md.
name: hostgate
on:
  pull_request:
    # A pull request is "edited" when it is given another base.
    types: [opened, synchronize, reopened, edited]
  merge_group:
permissions:
  contents: read
jobs:
  hostgate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: OWNER/hostgate/contrib/ci/github@COMMIT
        id: hostgate
        with:
          source: https://github.com/OWNER/hostgate
          commit: COMMIT
          fail-on: gate
      # Only this event files the results under the pull request. A private repository needs
      # GitHub Code Security for them: if you have that, remove the last condition.
      - uses: github/codeql-action/upload-sarif@v4
        if: >-
          !cancelled() && steps.hostgate.outputs.sarif
          && github.event_name == 'pull_request'
          && !github.event.repository.private
        with:
          sarif_file: ${{ steps.hostgate.outputs.sarif }}
          category: hostgate
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
