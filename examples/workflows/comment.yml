# Comment on pull requests from forks, whose own runs may not. It takes effect once it is on the default branch.
name: Eval comment

on:
  # Nothing of the fork's is checked out or run, and suregate treats the artifact as untrusted.
  workflow_run: # zizmor: ignore[dangerous-triggers]
    workflows: [Eval gate]
    types: [completed]

permissions: {}

jobs:
  comment:
    # A failed gate needs its comment too. A branch of this repository has had one already.
    if: >-
      github.event.workflow_run.event == 'pull_request'
      && github.event.workflow_run.conclusion != 'cancelled'
      && github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    permissions:
      actions: read # for the artifact
      pull-requests: write # for the comment
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: verdict*
          path: ${{ runner.temp }}/verdicts
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/suregate@v0
        with:
          comment-from: ${{ runner.temp }}/verdicts
