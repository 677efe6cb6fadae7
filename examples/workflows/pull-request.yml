# Evaluate each pull request, and gate it by .github/gate.yml. Make the job `gate` a required check.
name: Eval gate

on:
  pull_request:
    # A label can accept a change to the gate itself, and an edit can move the request to a base with other rules.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

jobs:
  evaluate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make eval # your harness, writing to eval/
      - uses: actions/upload-artifact@v7
        with:
          name: results
          path: eval
          if-no-files-found: error

  gate:
    needs: evaluate
    # GitHub counts a skipped job as passing, so this one runs even when the evaluation did not.
    if: always()
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - name: Refuse an evaluation that did not finish
        if: needs.evaluate.result != 'success'
        run: exit 1
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: results
          path: eval
      - uses: OWNER/suregate@v0
        with:
          out: verdict
      # comment.yml makes a comment of this, where the pull request comes from a fork.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: verdict
          path: verdict
          overwrite: true
