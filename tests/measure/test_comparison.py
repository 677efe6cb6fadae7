import numpy as np
import pytest
from scipy import stats

import gate
from gate import GateError


def test_arms_are_ranked_and_grouped_with_a_posterior(counts):
    verdict = counts({"old": (48, 200), "best": (131, 200), "weak": (2, 200), "none": (0, 200)})
    assert [(arm.name, arm.group) for arm in verdict.arms] == [
        ("best", "a"),
        ("old", "b"),
        ("weak", "c"),
        ("none", "c"),
    ]
    assert [arm.beats_baseline and round(arm.beats_baseline) for arm in verdict.arms] == [1, None, 0, 0]
    assert verdict.arms[-1].upper_bound == pytest.approx(1 - 0.05 ** (1 / 200))
    assert verdict.verdict == "fail" and verdict.reason.startswith("none is significantly worse than old")


@pytest.mark.parametrize(
    ("correction", "alpha", "result"),
    [("bonferroni", 0.025, "inconclusive"), ("holm", 0.05, "pass"), ("none", 0.05, "pass")],
)
def test_corrections(counts, correction, alpha, result):
    assert 0.025 < stats.fisher_exact([[66, 34], [50, 50]]).pvalue < 0.05
    verdict = counts({"old": (50, 100), "a": (66, 100), "b": (90, 100)}, correction=correction, tolerance=0)
    assert (verdict.checks[0].ci_level, verdict.verdict) == (1 - alpha, result)


def test_a_margin_lets_a_small_significant_drop_pass(counts):
    arms = {"old": (5100, 10_000), "new": (4900, 10_000)}
    assert [counts(arms, **options).verdict for options in ({}, {"noninferiority": 0.05})] == ["fail", "pass"]


def test_a_floor_alone_gates_every_arm(counts):
    assert counts({"a": (90, 100), "b": (80, 100)}, baseline=None, min_lower_bound=0.6).verdict == "pass"
    assert counts({"a": (90, 100), "b": (40, 100)}, baseline=None, min_lower_bound=0.6).verdict == "fail"


@pytest.mark.parametrize(("n", "blocks"), [(49, True), (50, False)])
def test_a_candidate_with_under_half_the_items_blocks(counts, n, blocks):
    verdict = counts({"old": (50, 100), "new": (25, n)})
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", blocks)


def test_a_floor_that_holds_does_not_make_an_open_comparison_block(counts):
    verdict = counts({"old": (50, 100), "new": (50, 100)}, min_lower_bound=0.1)
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_lower_bound": 60}, "min-lower-bound is 60, but success lies in 0..1"),
        ({"min_lower_bound": -0.1}, "min-lower-bound is -0.1"),
        ({"noninferiority": 1}, "noninferiority is 1"),
        ({"tolerance": 5}, "tolerance is 5"),
        ({"noninferiority": 0.1, "baseline": None}, "Name the --baseline"),
        ({"min_lower_bound": 0.1, "lower_is_better": True, "metric": "success"}, "a floor gates nothing"),
        ({"paired": True, "unpaired": True}, "exclude each other"),
        ({"metric": "sucess"}, "Did you mean 'success'"),
    ],
)
def test_refusals(counts, options, message):
    with pytest.raises(GateError, match=message):
        counts({"old": (5, 10), "new": (5, 10)}, **options)


def test_a_missing_candidate_is_an_error(counts):
    with pytest.raises(GateError, match="only the baseline, old"):
        counts({"old": (5, 10)})


def test_another_tests_opinion_is_noted_only_where_it_differs(counts):
    assert "Barnard's (p = 0.038)" in counts({"old": (7, 20), "new": (14, 20)}).notes[0]
    assert "Fisher's (p = 0.056)" in counts({"old": (7, 20), "new": (14, 20)}, test="barnard").notes[0]
    assert counts({"old": (7, 20), "new": (16, 20)}).notes == ()


def test_a_pass_must_survive_the_baselines_unscored_items(counts):
    arms = {"old": (50, 200, 100), "new": (100, 200)}
    verdict = counts(arms, max_unscored=1)
    assert (verdict.verdict, verdict.required_n) == ("inconclusive", None)
    assert "--unscored" in verdict.reason and "More items cannot help" in verdict.reason
    assert [(arm.n, arm.successes, arm.unscored) for arm in verdict.arms] == [(200, 100, 0), (200, 50, 100)]
    assert counts(arms, unscored="fail", max_unscored=1).verdict == "pass"
    assert counts(arms, unscored="drop").checks[0].value == 0
    assert counts({"old": (50, 200, 5), "new": (100, 200)}).verdict == "pass"


def test_unscored_items_count_against_their_arm_when_lower_is_better(counts):
    cost = {"metric": "success", "lower_is_better": True}
    assert counts({"old": (20, 200), "new": (0, 200, 60)}, **cost).verdict == "fail"
    assert counts({"old": (20, 200), "new": (0, 200)}, **cost).verdict == "pass"


def measured(factor, metric="latency_ms", n=400, shift=0.0, spread=0.05):
    rng = np.random.default_rng(3)
    scales = (("old", 1), ("new", factor))
    return f"arm {metric}", [
        (arm, x * scale + shift) for arm, scale in scales for x in 100 * rng.lognormal(0, spread, n)
    ]


@pytest.mark.parametrize("statistic", ["mean", "median", "p90"])
@pytest.mark.parametrize(("factor", "expected"), [(0.8, "pass"), (1, "pass"), (1.2, "fail")])
def test_timings_are_compared_as_ratios(compare, statistic, factor, expected):
    verdict = compare(*measured(factor), metric="latency_ms", statistic=statistic)
    assert (verdict.verdict, verdict.checks[0].unit, verdict.checks[0].tolerance) == (expected, "ratio", 1.05)


def test_a_relative_margin(compare):
    results = [compare(*measured(1.1), metric="latency_ms", noninferiority=m).verdict for m in (0.05, 0.2)]
    assert results == ["fail", "pass"]


@pytest.mark.parametrize(("factor", "expected"), [(0.5, "fail"), (1.5, "pass")])
def test_negative_rewards_are_compared_as_differences(compare, factor, expected):
    verdict = compare(*measured(factor, "reward", shift=-300), metric="reward")
    assert verdict.verdict == expected
    assert verdict.checks[0].tolerance == pytest.approx(-10, abs=0.1)


def test_a_metric_that_sounds_like_a_cost_needs_its_direction(compare):
    with pytest.raises(GateError, match="lower_is_better=True"):
        compare(*measured(2, "rangeError"), metric="rangeError")
    results = [compare(*measured(2, "error"), metric="error", lower_is_better=way).verdict for way in (True, False)]
    assert results == ["fail", "pass"]


def test_an_unbounded_mean_cannot_pass_on_its_scored_items_alone(compare):
    header, rows = measured(0.5)
    rows += [("new", "")] * 3
    assert compare(header, rows, metric="latency_ms").verdict == "inconclusive"
    assert compare(header, rows, metric="latency_ms", unscored="drop").verdict == "pass"
    assert compare(header, rows, metric="latency_ms", statistic="median").verdict == "pass"
    assert compare(header, rows + [("new", "")] * 500, metric="latency_ms", statistic="median").verdict == "fail"
    assert "--unscored drop" in compare(header, rows, metric="latency_ms").reason


def test_a_candidate_that_often_crashes_fails_on_an_unbounded_mean(compare):
    header, rows = measured(1, spread=0.3)
    assert compare(header, rows + [("new", "")] * 250, metric="latency_ms").verdict == "fail"


@pytest.mark.parametrize("unit", [1e-4, 1, 1e4])
@pytest.mark.parametrize(("n", "expected"), [(71, "inconclusive"), (72, "pass")])
def test_the_unit_of_a_negative_metric_changes_nothing(compare, unit, n, expected):
    rows = [(arm, (-200 - i % 5) * unit) for arm in ("old", "new") for i in range(n)]
    assert compare("arm reward", rows).verdict == expected


def test_a_task_on_which_the_baseline_scores_zero_vetoes_nothing(compare):
    rewards = {("old", "hard"): 0, ("new", "hard"): 0, ("old", "solved"): 0, ("new", "solved"): 3}
    rows = [
        (arm, task, rewards.get((arm, task), 5 + i % 3))
        for arm in ("old", "new")
        for task in ("easy", "hard", "solved")
        for i in range(100)
    ]
    assert compare("arm task reward", rows).verdict == "pass"


def suite(results, n=50):
    return [
        (arm, task, int(i < k))
        for task, pair in results.items()
        for arm, k in zip(("old", "new"), pair, strict=True)
        for i in range(n)
    ]


def test_a_collapsed_task_is_found_among_many(compare):
    results = {f"t{i:03}": (20, 25) for i in range(120)} | {"broken": (45, 5), "dip": (30, 22)}
    verdict = compare("arm task success", suite(results), by_task=True)
    assert verdict.verdict == "fail" and "on task broken" in verdict.reason
    vetoes = [check for check in verdict.checks if check.task]
    assert [(check.task, check.result) for check in vetoes[:2]] == [("broken", "fail"), ("dip", "inconclusive")]
    assert (len(vetoes), vetoes[0].ci_level) == (50, pytest.approx(1 - 0.05 / 121))
    by_task = {task.name: {arm.name: arm.successes for arm in task.arms} for task in verdict.tasks}
    assert by_task == {task: {"old": old, "new": new} for task, (old, new) in results.items()}


def test_every_failing_task_is_recorded(compare):
    verdict = compare("arm task success", suite({f"t{i}": (45, 5) for i in range(70)}))
    assert sum(check.result == "fail" for check in verdict.checks if check.task) == 70


def test_tasks_veto_against_the_margin(compare):
    rows = suite({"a": (100, 400), "b": (380, 340)}, n=400)
    assert [compare("arm task success", rows, **given).verdict for given in ({}, {"noninferiority": 0.15})] == [
        "fail",
        "pass",
    ]


def test_the_published_pusht_and_vla_figures(shared):
    folder = shared / "corpus" / "lerobot"
    arms = gate.compare(folder / "pusht-n200" / "**" / "*.json").arms
    assert [(arm.successes, arm.group) for arm in arms] == [(131, "a"), (48, "b"), (2, "c"), (0, "c")]
    assert [round(100 * x, 1) for arm in arms[:2] for x in (arm.ci_low, arm.ci_high)] == [58.7, 71.7, 18.6, 30.4]
    assert round(100 * arms[3].upper_bound, 1) == 1.5
    budget = gate.compare(folder / "vla-on-a-budget" / "**" / "*.json")
    assert "<= 13.9%" in str(budget)
    named = {arm.successes: arm.name for arm in budget.arms}
    (check,) = [
        c
        for c in gate.compare(folder / "vla-on-a-budget" / "**" / "*.json", baseline=named[7]).checks
        if c.arm == named[14]
    ]
    assert round(check.p_value, 3) == 0.056


@pytest.mark.parametrize(
    "metric",
    [
        "steps",
        "steps_to_success",
        "num_retries",
        "MSELoss",
        "L2Error",
        "TTFT",
        "peak_mem_GB",
        "falls",
        "errors_per_second",
        "fid",
    ],
)
def test_costs_of_every_field_need_their_direction(compare, metric):
    with pytest.raises(GateError, match="lower_is_better=True"):
        compare(*measured(2, metric), metric=metric)


@pytest.mark.parametrize("metric", ["tokens_per_second", "tool_call_accuracy", "wobble"])
def test_a_direction_that_no_listed_name_gives_is_asked(compare, metric):
    with pytest.raises(GateError, match=f"Which way is better for '{metric}'"):
        compare(*measured(2, metric), metric=metric)
    assert compare(*measured(2, metric), metric=metric, lower_is_better=False).verdict == "pass"


def test_a_ranking_puts_the_lowest_cost_first(compare):
    verdict = compare(*measured(2, "steps"), metric="steps", baseline=None, lower_is_better=True)
    assert [arm.name for arm in verdict.arms] == ["old", "new"]


def test_a_margin_of_several_times_the_baseline_is_taken_for_a_slip(compare):
    with pytest.raises(GateError, match="share of the baseline's value"):
        compare(*measured(2), metric="latency_ms", noninferiority=5)


@pytest.mark.parametrize("metric", [None, "success"])
def test_a_quantile_of_successes_is_refused(counts, metric):
    """The p90 of 60% and of 90% successes are both 1."""
    with pytest.raises(GateError, match="--metric"):
        counts({"old": (270, 300), "new": (180, 300)}, metric=metric, statistic="p90")


@pytest.mark.parametrize("word", ["toxicity", "ppl", "collision", "exit_code", "return_code"])
def test_a_wide_table_of_costs_needs_its_direction(compare, word):
    given = f"old_{word} new_{word}", [(number < 50, number < 80) for number in range(100)]
    with pytest.raises(GateError, match="lower_is_better=True"):
        compare(*given, baseline=f"old_{word}")
    assert compare(*given, baseline=f"old_{word}", lower_is_better=True).verdict == "fail"


def test_several_metrics_are_not_read_as_arms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arm in ("old", "new"):
        (tmp_path / f"{arm}.csv").write_text("id,bleurt,comet\n1,0.5,0.6\n2,0.4,0.7\n")
    with pytest.raises(GateError, match="Which column is the metric"):
        gate.compare("*.csv", baseline="old")
    verdict = gate.compare("*.csv", baseline="old", metric="comet", lower_is_better=False)
    assert {arm.name for arm in verdict.arms} == {"old", "new"}
