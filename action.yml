name: suregate
description: Gate a merge on noisy evaluation results, with intervals, provenance and the n that would settle it.
branding:
  icon: check-circle
  color: green

inputs:
  results:
    description: "Result files to compare, a glob a line. `NAME=GLOB` names an arm."
  working-directory:
    description: "The folder that the other paths start from, if not the workspace."
  out:
    description: "A folder in which to store `verdict.json` and `manifest.json`."
  comment:
    description: "Whether to comment on the pull request. Default `true`."
    default: "true"
  comment-key:
    description: "Tells apart the comments of one step. Default is the job's matrix."
    default: "${{ toJSON(matrix) }}"
  comment-from:
    description: "On `workflow_run`: only comment, from the verdicts of a fork's run in this folder."
  scope-only:
    description: "Judge nothing, and only set the output `evaluate`. `true` or `false`."
  token:
    description: "The token for GitHub's API. Default is the job's own."
    default: "${{ github.token }}"
  baseline:
    description: "The arm that every other one is compared with."
  baseline-ref:
    description: "Take the baseline from the same files at this commit."
  tolerance:
    description: "Without a margin, a pass must rule out a drop this large. By default 5% of the range or baseline."
  noninferiority-margin:
    description: "Gate on this margin alone, so that a significant drop within it passes."
  min-lower-bound:
    description: "Each candidate's interval must lie above this."
  test:
    description: "The exact test for unpaired rates. One of `fisher`, `barnard`, `boschloo`. Default `fisher`."
  correction:
    description: "The correction for several candidates. One of `bonferroni`, `holm`, `none`. Default `bonferroni`."
  interval:
    description: "The interval shown for each rate. One of `wilson`, `jeffreys`, `clopper-pearson`. Default `wilson`."
  metric:
    description: "A metric to compare, if not the files' own. One a line."
  statistic:
    description: "One of rate, mean, median, median-ratio or a percentile such as p90, if not the rate or the mean."
  lower-is-better:
    description: "Which way the metric is better. `true` or `false`."
  range:
    description: "The least and the most that the metric can be, as in 1..5."
  paired:
    description: "Refuse arms that cannot be paired. Equal ids are paired without it. `true` or `false`."
  unpaired:
    description: "Compare the arms as independent samples, whatever their ids. `true` or `false`."
  assume-aligned:
    description: "Pair items that have no ids by their place in the task. `true` or `false`."
  common-items:
    description: "Compare only the items and tasks that both arms have. `true` or `false`."
  cluster:
    description: "The independent unit, such as a training run or a scene."
  unscored:
    description: "Count unscored items as failures in every arm, or leave them out. One of `fail`, `drop`."
  max-unscored:
    description: "The share of unscored attempts past which nothing passes. Default `0.1`."
  fixed-suite:
    description: "Ask about these very items, so that each repeat is evidence. `true` or `false`."
  run-noise:
    description: "How much whole runs differ, as a share. By default 0.1 for benchmark timings."
  other-metrics:
    description: "What the files' other quality metrics count for. One of `veto`, `show`, `hide`. Default `veto`."
  best:
    description: "Pass if the best candidate is good enough, allowing for the choice. `true` or `false`."
  by-task:
    description: "Show every arm's result on every task. `true` or `false`."
  plan:
    description: "Hold the comparison to a plan from `suregate plan --out`."
  adapter:
    description: "The files' format, if their content does not show it."
  map:
    description: "Name a table's columns: success=passed,arm=model. One a line."
  alpha:
    description: "The two-sided error rate. Default `0.05`."
  history:
    description: "The folder of recorded runs, which give the baseline."
  history-branch:
    description: "The branch of recorded runs, which give the baseline."
  suite:
    description: "Tells apart the suites of one history."
  anchor:
    description: "The commit at which the look back for slow loss starts."
  covers:
    description: "A path that the results depend on; `!PATH` leaves one out. One a line."
  manifests:
    description: "Training manifests; confounded arms are refused. One a line."
  expect-change:
    description: "A setting or manifest field that is meant to differ. One a line."
  datasets:
    description: "Data to pin, with the digest that `suregate digest` prints. One a line."
  clean-tree:
    description: "Refuse a working tree with uncommitted changes. `true` or `false`."
  same-rows:
    description: "Refuse arms that do not all have the same items. `true` or `false`."
  models:
    description: "Model manifests, each with the commit that trained it."
  decision:
    description: "A file that was committed before the models were trained."
  split-plan:
    description: "Like the decision, and it pins the split's content."
  split:
    description: "The test data, if not the only pinned dataset."
  single-use:
    description: "Let each test split decide once. `true` or `false`."
  reviewers:
    description: "A speciality of the review panel. One a line."
  require-review:
    description: "Hold back a pass until every speciality has reviewed. `true` or `false`."
  change-label:
    description: "The label that accepts an edit of the gate, if not `gate-change`."
  fail-on-inconclusive:
    description: "Fail the step on every inconclusive verdict, or on none, in place of the rule. `true` or `false`."
  fail-on-not-comparable:
    description: "Fail the step if the arms are not comparable. Default `true`. `true` or `false`."
  show-text:
    description: "Show the inputs, outputs and judges' reasons of items that got worse. Never for a single-use split. `true` or `false`."
  gate:
    description: "The gate to run, if not all of them in order."
  config:
    description: "The gate file, if not .github/gate.yml."
  preset:
    description: "A packaged gate file: tma."
  source:
    description: "The folder that holds the evidence."
  truth:
    description: "TMA: the truth file, if it is not in the source."
  fail-on-underpowered:
    description: "Another name for `fail-on-inconclusive`."

outputs:
  verdict:
    description: One of `pass`, `fail`, `inconclusive`, `not-comparable` or `error`.
  exit-code:
    description: The verdict's exit code, 0 to 4, whether or not the step fails.
  required-n:
    description: The size per arm of a fresh run that would settle an inconclusive verdict, or empty.
  evaluate:
    description: With `scope-only`, `false` if the change needs no evaluation, and otherwise `true`.
  recorded:
    description: It is `true` if the step recorded its results on the history branch, and so gave no verdict.

runs:
  using: docker
  image: Dockerfile
