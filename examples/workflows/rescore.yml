# Run a gate by hand: the one re-score that `suregate rescore` prepared, or a replay of a recorded verdict.
#   gh workflow run rescore.yml --ref BRANCH -f gate=G2 -f source=experiments/a-g2-rescore
name: Re-score

on:
  workflow_dispatch:
    inputs:
      source:
        description: The experiment's folder. Leave it empty for the one that .github/eval-source names.
        type: string
      gate:
        description: The gate to run.
        type: choice
        options: [G0, G1, G2]
        default: G2

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      # Unless they are committed, generate the split and the models' predictions here.
      - uses: OWNER/suregate@v0
        with:
          preset: tma
          gate: ${{ inputs.gate }}
          source: ${{ inputs.source }}
          out: verdict
      # The re-score counts as used only once this verdict.json is committed, whatever it says.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: verdict
          path: verdict
