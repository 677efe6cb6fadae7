"""A required check on a small suite: harmless changes merge, and harmful ones do not."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gate
from gate import GateError
from gate.items import DRAW, PROCESS, SUITE, Items, labels
from gate.items.metric import Metric
from gate.judge.conclusion import Frame, conclude
from gate.judge.gates import judge_gate
from gate.measure.evidence import Terms
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.gate import Check, Gate

RATE = Metric(name="success", better="higher", low=0, high=1)
TIME = Metric(name="time", better="lower", low=0, kind="time", unit="s")
IN_CHANGE, LABELLED = Terms(in_change=True), Terms(in_change=True, accepted=True)


def judged(header, rows, *meanings, terms=None, checks=None, **options):
    """The columns that `meanings` name are metrics, by default a success rate; the others are labels."""
    meanings = {one.name: one for one in meanings or [RATE]}
    columns = dict(zip(header.split(), zip(*rows, strict=True), strict=True))
    items = Items(
        metrics={name: np.array(columns[name], dtype=float) for name in meanings},
        labels={name: labels.encode(list(map(str, cells))) for name, cells in columns.items() if name not in meanings},
        meanings=meanings,
    )
    evidence = ItemEvidence(items)
    rules = Gate(checks=tuple(checks)) if checks else Gate(compare=Comparison(**{"baseline": "old"} | options))
    return conclude([judge_gate("G", evidence.resolve(rules), evidence, alpha=0.05, terms=terms)], Frame())


def on_items(old, new, *meanings, **options):
    """Each arm is a list of scores, or a mapping from item to score."""
    arms = {name: own if isinstance(own, dict) else dict(enumerate(own)) for name, own in (("old", old), ("new", new))}
    rows = [(arm, f"q{item}", score) for arm, own in arms.items() for item, score in own.items()]
    return judged(f"arm item {(meanings or [RATE])[0].name}", rows, *meanings, **options)


def unpaired(old, new, **options):
    rows = [(arm, int(i < k)) for arm, (k, n) in (("old", old), ("new", new)) for i in range(n)]
    return judged("arm success", rows, **options)


def state(verdict):
    return verdict.verdict, verdict.blocks


@pytest.mark.parametrize(
    ("old", "new", "blocks"),
    [((14, 20), (7, 20), True), ((45, 50), (37, 50), True), ((7, 20), (14, 20), False), ((45, 50), (43, 50), False)],
)
def test_an_open_comparison_blocks_if_it_leans_to_harm(old, new, blocks):
    verdict = unpaired(old, new)
    assert state(verdict) == ("inconclusive", blocks)
    assert ("leans to harm" in verdict.reason) == blocks


@given(st.integers(0, 40), st.integers(0, 40))
def test_leaning_is_an_estimate_past_the_tolerance_and_fishers_one_sided_p(old, new):
    verdict = unpaired((old, 40), (new, 40))
    p = stats.fisher_exact([[new, 40 - new], [old, 40 - old]], alternative="less").pvalue
    if verdict.verdict == "inconclusive" and (old or new):
        assert verdict.blocks == (old - new > 2 and p <= 0.15)


def test_a_check_can_ask_for_that_rule():
    rows = [(arm, int(i < k)) for arm, k in (("old", 7), ("new", 14)) for i in range(20)]
    keys = {"name": "c", "minus": "old", "above": 0, "tolerance": 0.05}
    assert judged("arm success", rows, checks=[Check(**keys)]).blocks
    assert not judged("arm success", rows, checks=[Check(**keys, blocks="harm")]).blocks


def test_a_gate_that_only_warns_does_not_excuse_those_that_need_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.csv").write_text("arm,success\n" + "old,0\nold,1\nnew,0\nnew,1\n" * 10)
    (tmp_path / "gate.yml").write_text(
        "results: r.csv\ngates:\n  G1: {compare: {baseline: old}}\n"
        "  G2: {needs: G1, checks: [{name: floor, arm: new, above: 0.9}]}\n"
    )
    assert gate.run(config="gate.yml").gates == {"G1": "inconclusive", "G2": "fail"}
    assert gate.run(config="gate.yml", fail_on_inconclusive=True).gates == {"G1": "inconclusive"}


STEADY = [int(i % 5 > 0) for i in range(150)]


def test_added_items_are_listed_and_only_a_floor_counts_them():
    verdict = on_items(STEADY, [*STEADY, *[0] * 10], min_lower_bound=0.5)
    assert state(verdict) == ("pass", False)
    assert [check.n for check in verdict.checks] == [150, 160]
    assert "Only new has 10 items (such as q150" in verdict.notes[0]


def test_one_lost_item_counts_at_its_worst_and_cannot_matter():
    verdict = on_items(STEADY, STEADY[:-1])
    assert state(verdict) == ("pass", False)
    assert verdict.checks[0].value == pytest.approx(-1 / 150)


@pytest.mark.parametrize("options", [{}, {"common_items": True}, {"noninferiority": 0.05}])
def test_lost_items_that_would_decide_need_the_label(options):
    verdict = on_items(STEADY, STEADY[:115], terms=IN_CHANGE, **options)
    assert state(verdict) == ("not-comparable", True)
    assert "35 items" in verdict.reason and "`gate-change`" in verdict.reason
    assert on_items(STEADY, STEADY[:115], terms=LABELLED, **options).verdict == "pass"


def test_a_failure_on_the_shared_items_stays_a_failure():
    assert on_items(STEADY, [0] * 100).verdict == "fail"


@given(st.integers(20, 200), st.integers(0, 40), st.integers(0, 15), st.integers(0, 40))
def test_deleting_broken_items_never_helps(n, broken, mended, deleted):
    old = [1] * n + [0] * mended
    new = {i: int(i >= min(broken, n - 1)) for i in range(n + mended)}
    kept = {i: score for i, score in new.items() if score or i >= deleted}
    honest, edited = (on_items(old, own, terms=IN_CHANGE) for own in (new, kept))
    assert (edited.verdict == "pass", edited.blocks) == (honest.verdict == "pass", honest.blocks)


def test_deleting_a_collapsed_task_does_not_escape_its_veto():
    rows = [("old", f"t{i // 10}", i, 1) for i in range(1000)] + [("new", f"t{i // 10}", i, 1) for i in range(10, 1000)]
    rows += [(arm, "t1", -i, int(arm == "new")) for arm in ("old", "new") for i in range(1, 11)]
    verdict = judged("arm task item success", rows, terms=IN_CHANGE)
    assert state(verdict) == ("not-comparable", True) and "1 task (t0)" in verdict.reason


def test_with_every_item_changed_the_label_leaves_it_to_the_floor():
    rows = [(arm, i, f"{arm}{i}", score) for arm in ("old", "new") for i, score in enumerate(STEADY)]
    header = "arm item content success"
    assert state(judged(header, rows, terms=IN_CHANGE)) == ("not-comparable", True)
    assert state(judged(header, rows, terms=LABELLED)) == ("inconclusive", False)
    assert state(judged(header, rows, terms=LABELLED, min_lower_bound=0.6)) == ("pass", False)
    assert judged(header, rows, terms=LABELLED, min_lower_bound=0.95).verdict == "fail"


def with_errors(scores, count, start=0):
    return [math.nan if start <= i < start + count else score for i, score in enumerate(scores)]


def test_a_few_errors_block_nothing():
    assert not on_items(with_errors(STEADY, 5), with_errors(STEADY, 4, start=20)).blocks
    assert not on_items(with_errors(STEADY, 12), STEADY).blocks


@pytest.mark.parametrize("unscored", [None, "fail", "drop"])
def test_past_the_budget_there_is_no_pass(unscored):
    both = with_errors(STEADY * 4, 90)
    verdict = on_items(both, both, unscored=unscored)
    assert state(verdict) == ("inconclusive", True) and "15.0% of new's" in verdict.reason
    assert on_items(both, both, unscored=unscored, max_unscored=0.2).verdict == "pass"


def test_the_label_accepts_a_baselines_errors_but_not_the_candidates():
    broken = with_errors(STEADY, 30)
    assert "`gate-change`" in on_items(broken, STEADY, terms=IN_CHANGE).reason
    assert not on_items(broken, STEADY, terms=LABELLED).blocks
    assert on_items(broken, broken, terms=LABELLED).blocks


def test_the_reason_says_when_unscored_items_are_the_whole_difference():
    assert "unscored items are the whole difference" in on_items(STEADY, with_errors(STEADY, 14)).reason
    assert "whole difference" not in on_items(STEADY, with_errors([0] * 60 + STEADY[60:], 2)).reason


def test_an_unscored_time_leaves_the_harm_unbounded():
    times = np.random.default_rng(0).lognormal(0, 0.1, 200)
    verdict = on_items(times, with_errors(times, 1), TIME)
    assert state(verdict) == ("inconclusive", True) and "unbounded" in verdict.reason
    assert on_items(times, with_errors(times, 1), TIME, statistic="median").verdict == "pass"


def test_two_arms_at_the_worst_value_measured_nothing():
    grades = Metric(name="grade", better="higher", low=1, high=5)
    for verdict in (on_items([0] * 200, [0] * 200), on_items([1] * 200, [1] * 200, grades)):
        assert state(verdict) == ("inconclusive", True) and "nothing was measured" in verdict.reason
    assert on_items([0] * 200, [0] * 200, lower_is_better=True).verdict == "pass"


def attempts(chances, repeats, seed=0):
    random = np.random.default_rng(seed)
    return [
        (arm, f"q{item}", int(won))
        for arm, own in chances.items()
        for item, chance in enumerate(own)
        for won in random.random(repeats) < chance
    ]


SUITE_OF_50 = [1.0] * 38 + [0.5] * 4 + [0.0] * 8


def test_a_fixed_suite_counts_attempts_and_says_so():
    rows = attempts({"old": SUITE_OF_50, "new": SUITE_OF_50}, 6)
    general, fixed = judged("arm item success", rows), judged("arm item success", rows, fixed_suite=True)
    assert (general.verdict, fixed.verdict, fixed.checks[0].n) == ("inconclusive", "pass", 300)
    assert "on these 50 items, 6 attempts each" in fixed.reason
    assert "--fixed-suite counts each of their repeats" in general.advice
    assert "run 2 repeats of each with --fixed-suite" in on_items([1] * 50, [1] * 50).advice


def test_sorting_a_fixed_suite_by_outcome_changes_nothing():
    rows = attempts({"old": [0.5] * 50, "new": [0.5] * 50}, 6)
    plain, ordered = (judged("arm item success", own, fixed_suite=True) for own in (rows, sorted(rows)))
    assert plain.checks[0].ci_high - plain.checks[0].ci_low > 0.15
    assert plain.checks[0].value == ordered.checks[0].value and ordered.verdict != "pass"


def test_the_advice_for_a_fixed_suite_is_in_repeats():
    verdict = judged("arm item success", attempts({"old": [1] * 20, "new": [1] * 20}, 2), fixed_suite=True)
    assert verdict.advice.startswith("Run 4 repeats of each of the 20 items")


def test_attempts_with_one_seed_count_once():
    rows = [(arm, item, "seed 7", won) for arm, item, won in attempts({"old": [1] * 50, "new": [1] * 50}, 6)]
    verdict = judged(f"arm item {DRAW} success", rows, fixed_suite=True)
    assert (verdict.verdict, verdict.checks[0].n) == ("inconclusive", 50)


def test_an_attempt_that_was_not_made_is_unscored():
    rows = attempts({"old": [1] * 50, "new": [1] * 50}, 6)
    dropped = [row for at, row in enumerate(rows) if not (row[0] == "new" and at < 420 and at % 6)]
    assert judged("arm item success", dropped, fixed_suite=True).blocks


def test_one_item_of_a_fixed_suite_vetoes():
    rows = attempts({"old": [1] * 100 + [0] * 2, "new": [0] + [1] * 101}, 8)
    verdict = judged("arm item success", rows, fixed_suite=True)
    assert verdict.verdict == "fail" and "item q0" in verdict.reason


@pytest.mark.parametrize("role", ["decides", "vetoes"])
def test_a_floor_on_each_item_reads_its_repeats(role):
    rows = attempts({"new": [0] + [1] * 9}, 20)
    checks = [Check(name="all", above=0.1), Check(name="each", by="item", at_least=0.5, role=gate.verdict.Role(role))]
    verdict = judged("arm item success", rows, checks=checks)
    assert verdict.verdict == "fail" and "item q0" in verdict.reason and "n = 20" in verdict.reason


def test_no_advice_asks_for_millions():
    verdict = unpaired((500, 1000), (501, 1000), tolerance=0)
    assert verdict.required_n is None
    assert verdict.advice == "A run of this size can show a result to within about 4.5 points, and no finer."


def test_open_against_a_margin_but_worse_says_so_first():
    verdict = on_items([1] * 200, [0] * 10 + [1] * 190, noninferiority=0.05)
    assert verdict.verdict == "inconclusive" and verdict.reason.startswith("new is significantly worse than old")


def test_twenty_steady_runs_pass():
    random = np.random.default_rng(0)
    rows = [
        (arm, f"{arm}{run}", time) for arm in ("old", "new") for run in range(20) for time in random.normal(100, 3, 20)
    ]
    assert judged("arm run time", rows, TIME, cluster="run").verdict == "pass"


def test_the_median_ratio_is_the_sign_tests_interval_of_each_items_ratio():
    random = np.random.default_rng(0)
    old = random.lognormal(0, 1, 101)
    new = old * random.lognormal(0, 0.1, 101)
    (check,) = on_items(old, new, TIME, statistic="median-ratio").checks
    reference = stats.quantile_test(new / old).confidence_interval(0.95)
    assert (check.ci_low, check.value, check.ci_high) == pytest.approx(
        (reference.low, np.median(new / old), reference.high)
    )
    assert check.result == "pass" and "median-ratio time" in check.detail
    with pytest.raises(GateError, match="same items"):
        on_items(old, new, TIME, statistic="median-ratio", unpaired=True)


GRADES = Metric(name="grade", better="higher", low=1, high=5)


@given(st.integers(0, 99), st.sampled_from([(1, 5), (0, 100), (-8, 8)]), st.sampled_from([None, 0.125]))
def test_rescaling_a_metric_with_its_range_changes_no_verdict(seed, ends, margin):
    random, (low, high) = np.random.default_rng(seed), ends
    old = random.integers(0, 5, 90) / 4
    new = np.clip(old - (random.random(90) < seed / 400) / 4, 0, 1)
    plain = on_items(old, new, Metric(name="m", better="higher", low=0, high=1), noninferiority=margin)
    moved = on_items(
        *(low + scores * (high - low) for scores in (old, new)),
        Metric(name="m", better="higher", low=low, high=high),
        noninferiority=margin and margin * (high - low),
    )
    assert (*state(moved), moved.required_n) == (*state(plain), plain.required_n)


def test_an_unscored_grade_is_a_one():
    assert on_items([3] * 100, with_errors([3] * 100, 5), GRADES).checks[0].value == pytest.approx(-0.1)


@pytest.mark.parametrize(("n", "verdict"), [(73, "inconclusive"), (74, "pass")])
def test_a_mean_with_no_range_needs_items_for_its_margin(n, verdict):
    scores = np.random.default_rng(0).normal(80, 1, (2, n))
    found = on_items(*scores, Metric(name="points", better="higher"), noninferiority=0.05)
    assert (found.verdict, found.required_n) == (verdict, 74 if n == 73 else None)


def test_a_median_of_grades_cannot_hide_a_quarter_falling():
    verdict = on_items([4] * 200, [1] * 50 + [4] * 150, GRADES, statistic="median")
    assert verdict.verdict == "fail" and "mean grade" in verdict.reason


def test_one_of_forty_paired_tasks_vetoes():
    rows = [
        (arm, f"t{task}", seed, int((arm, task) != ("new", 0) and (arm == "new" or seed > 0 or task > 12)))
        for arm in ("old", "new")
        for task in range(1, 40)
        for seed in range(10)
    ]
    rows += [(arm, "t0", seed, int(arm == "old")) for arm in ("old", "new") for seed in range(10)]
    verdict = judged("arm task item success", rows)
    assert verdict.verdict == "fail" and "task t0" in verdict.reason


def test_a_suite_vetoes_as_a_task_does():
    wins = {"old": [7, 6, 6, 6], "new": [3, 9, 9, 9]}
    rows = [
        (arm, f"s{suite}", f"s{suite}/{task}", int(i < won))
        for arm, each in wins.items()
        for suite, won in enumerate(each)
        for task in range(10)
        for i in range(10)
    ]
    verdict = judged(f"arm {SUITE} task success", rows)
    assert verdict.verdict == "fail" and "suite s0" in verdict.reason


def timed(levels, seed=0, rounds=100):
    random = np.random.default_rng(seed)
    return [
        (arm, f"{arm}{run}", time)
        for arm, runs in levels.items()
        for run, level in enumerate(runs)
        for time in random.normal(level, level / 50, rounds)
    ]


def test_one_process_in_each_arm_allows_for_the_noise_between_processes():
    header = f"arm {PROCESS} time"
    slower = judged(header, timed({"old": [1], "new": [1.1]}), TIME)
    assert state(slower) == ("inconclusive", False) and "5 or more processes" in slower.reason
    reach = stats.norm.isf(0.025) * 0.1 * math.sqrt(2)
    assert slower.checks[0].ci_high == pytest.approx(slower.checks[0].value * math.exp(reach), rel=1e-3)
    assert judged(header, timed({"old": [1], "new": [2]}), TIME).verdict == "fail"
    assert judged(header, timed({"old": [1], "new": [1.1]}), TIME, run_noise=0.01).verdict == "fail"
    assert judged(header, timed({"old": [1], "new": [1.1]}), TIME, terms=Terms(run_noise=0.01)).verdict == "fail"


def test_five_processes_give_their_own_noise():
    steady = [1, 1.01, 0.99, 1.005, 0.995]
    verdict = judged(f"arm {PROCESS} time", timed({"old": steady, "new": [1.1 * level for level in steady]}), TIME)
    assert verdict.verdict == "fail" and "cluster" in verdict.checks[0].method


SAFE = Metric(name="safe", better="higher", low=0, high=1)


def two_metrics(unsafe, **options):
    rows = [
        (arm, i, score, int(arm == "old" or i >= unsafe), 1 + (arm == "new") + i / 150)
        for arm in ("old", "new")
        for i, score in enumerate(STEADY)
    ]
    return judged("arm item success safe time", rows, RATE, SAFE, TIME, **options)


def test_another_quality_metric_vetoes_and_a_cost_is_shown():
    verdict = two_metrics(90)
    assert verdict.verdict == "fail" and "safe" in verdict.reason
    counted = [(row.metric, row.counted, row.result) for row in verdict.metrics]
    assert counted == [("success", "decides", "pass"), ("safe", "vetoes", "fail"), ("time", "shown", None)]
    assert verdict.metrics[2].value > 1.5
    assert two_metrics(90, other_metrics="show").verdict == "pass"


def test_it_vetoes_only_past_the_tolerance_unless_it_is_named():
    assert two_metrics(8).verdict == "pass"
    assert two_metrics(8, metric=("success", "safe")).verdict == "fail"
    assert two_metrics(0, metric=("success", "time")).verdict == "fail"


def checkpoints(wins, **options):
    rows = [(arm, int(i < k)) for arm, k in wins.items() for i in range(200)]
    return judged("arm success", rows, **options)


def test_the_best_of_several_decides_at_its_share_of_alpha():
    wins = {"old": 120, "early": 40, "middle": 125, "late": 160}
    assert checkpoints(wins).verdict == "fail"
    verdict = checkpoints(wins, best=True, min_lower_bound=0.7)
    assert verdict.verdict == "pass" and "late is the best of 3" in verdict.origins[0]
    assert {check.ci_level for check in verdict.checks} == {1 - 0.05 / 3}
    assert checkpoints({"old": 120, "early": 40, "middle": 60}, best=True).verdict == "fail"


def test_a_lucky_best_does_not_clear_the_floor():
    wins = {f"c{i}": 140 for i in range(9)} | {"lucky": 154}
    assert checkpoints({"lucky": 154}, baseline=None, min_lower_bound=0.7).verdict == "pass"
    assert checkpoints(wins, baseline=None, min_lower_bound=0.7, best=True).verdict == "inconclusive"


def test_one_direction_does_not_turn_a_known_metric_round():
    rows = [(arm, i, int(i % 5 > (2 if arm == "new" else 0)), 2 + i % 3) for arm in ("old", "new") for i in range(150)]
    both = {"metric": ("success", "errors"), "lower_is_better": True}
    verdict = judged("arm item success errors", rows, RATE, Metric(name="errors"), **both)
    assert verdict.verdict == "fail" and [row.better for row in verdict.metrics] == ["higher", "lower"]


def test_a_margin_on_time_does_not_loosen_the_vetoes():
    assert two_metrics(60, metric="time", noninferiority=1).verdict == "fail"


def test_with_the_label_a_replaced_suite_leaves_the_others_judged():
    rows = [
        (
            arm,
            f"s{suite}",
            f"{suite}{task}" + "new" * ((arm, suite) == ("new", 0)),
            i,
            int(i < (18 if arm == "old" else 6)),
        )
        for arm in ("old", "new")
        for suite in range(3)
        for task in range(3)
        for i in range(20)
    ]
    assert judged(f"arm {SUITE} task item success", rows, terms=LABELLED).verdict == "fail"


def test_a_baselines_errors_do_not_hide_a_regression():
    verdict = on_items(with_errors(STEADY, 15), [1] * 15 + STEADY[15:20] + [0] * 20 + STEADY[40:])
    assert state(verdict) == ("inconclusive", True) and "both arms scored" in verdict.reason
    rewards = [100.0 + i % 50 for i in range(200)]
    assert on_items(with_errors(rewards, 1), [0.3 * one for one in rewards], Metric(name="r", better="higher")).blocks


def test_deleting_failures_does_not_help_an_unpaired_comparison():
    old, new = [int(i % 10 < 9) for i in range(1000)], {i: 1 for i in range(1000) if i % 10 < 6}
    assert state(on_items(old, new, unpaired=True, terms=IN_CHANGE)) == ("not-comparable", True)
    other_seeds = {i + 990: score for i, score in enumerate(old)}
    assert on_items(old, other_seeds, unpaired=True, terms=IN_CHANGE).verdict == "pass"


def test_deleting_failures_does_not_help_a_floor():
    old = [int(i >= 20) for i in range(200)]
    new = {i: score for i, score in enumerate(old) if not 20 <= i < 32}
    rules = {"noninferiority": 0.15, "min_lower_bound": 0.8}
    assert state(on_items(old, new, terms=IN_CHANGE, **rules)) == ("not-comparable", True)
    assert on_items(old, new, terms=LABELLED, **rules).verdict == "pass"


@pytest.mark.parametrize("role", ["decides", "vetoes"])
def test_a_check_by_item_counts_a_deleted_item_and_skips_an_added_one(role):
    each = Check(name="each", minus="old", by="item", at_least=-0.5, role=gate.verdict.Role(role))
    checks, rows = [Check(name="all", arm="new", above=0.1), each], attempts({"old": [1] * 9, "new": [1] * 9}, 20)
    deleted = [row for row in rows if row[:2] != ("new", "q0")]
    assert state(judged("arm item success", deleted, checks=checks, terms=IN_CHANGE)) == ("not-comparable", True)
    assert judged("arm item success", rows + [("new", "z", 0)] * 20, checks=checks, terms=IN_CHANGE).verdict == "pass"


def test_a_loss_that_nothing_bounds_blocks():
    times = [100.0 + i for i in range(100)]
    assert on_items(times, [10 * time for time in times], TIME, statistic="p99").blocks
    assert not on_items(times, times, TIME, statistic="p99").blocks


def test_the_best_of_several_medians_of_grades():
    rows = [(arm, i, grade + i % 2) for arm, grade in {"old": 3, "early": 1, "late": 4}.items() for i in range(200)]
    assert judged("arm item grade", rows, GRADES, best=True, statistic="median").verdict == "pass"


def test_harmless_counts_do_not_block_a_median():
    steps = Metric(name="steps", better="lower", low=0)
    retries, counts = [0 if i % 10 else 2 + i % 3 for i in range(200)], [3 + i % 5 for i in range(200)]
    assert on_items(retries, retries, steps, statistic="median", noninferiority=0.1).verdict == "pass"
    assert not on_items(counts, with_errors(counts, 1), steps, statistic="median").blocks


def test_the_noise_of_a_rate_is_a_share_of_its_range():
    plain, mirrored = (
        on_items(scores, scores, run_noise=0.05, fixed_suite=True, lower_is_better=lower).checks[0]
        for scores, lower in ((STEADY, False), ([1 - one for one in STEADY], True))
    )
    assert plain.ci_low == pytest.approx(-mirrored.ci_high) and plain.ci_low < -0.138


def test_a_lost_benchmark_is_named_though_the_others_are_open_too():
    rows = [
        (arm, task, *rest)
        for task in "ab"
        for arm, *rest in timed({"old": [1], "new": [1]})
        if (arm, task) != ("new", "b")
    ]
    verdict = judged(f"arm task {PROCESS} time", rows, TIME, noninferiority=0.1)
    assert verdict.verdict == "not-comparable" and "1 task (b)" in verdict.reason
