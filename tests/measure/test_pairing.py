import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar

import gate
from gate import GateError

IDS = "arm item success"


def arm(name, ids, won=lambda i: i % 2):
    return [(name, f"q{i}", int(won(i))) for i in ids]


def test_equal_ids_are_paired_and_the_changed_items_named(compare):
    rows = arm("old", range(100), lambda i: i < 60) + arm("new", reversed(range(100)), lambda i: 9 <= i < 61)
    verdict = compare(IDS, rows)
    assert verdict.checks[0].p_value == pytest.approx(mcnemar([[51, 9], [1, 39]]).pvalue)
    (changes,) = verdict.changes
    assert (verdict.verdict, changes.worse, changes.better) == ("fail", 9, 1)
    assert sorted(changes.items) == [f"q{i}" for i in range(9)]
    assert verdict.notes == ()
    assert compare(IDS, rows, unpaired=True).verdict == "inconclusive"


def test_pairing_that_gains_nothing_says_so(compare):
    verdict = compare(IDS, arm("old", range(40)) + arm("new", range(40), lambda i: i % 4 < 2))
    assert "Pairing gained nothing" in verdict.notes[0]


def test_disjoint_ids_are_unpaired(compare):
    rows = arm("old", range(30)) + arm("new", range(30, 60))
    assert "Fisher" in compare(IDS, rows).checks[0].method
    assert compare(IDS, rows, paired=True).verdict == "not-comparable"


@pytest.mark.parametrize(("missing_from", "expected"), [("old", "pass"), ("new", "not-comparable")])
def test_arms_on_partly_shared_ids_are_not_ranked(compare, missing_from, expected):
    rows = [row for name in ("old", "new") for row in arm(name, range(80 if name == missing_from else 100))]
    verdict = compare(IDS, rows)
    assert verdict.verdict == expected
    assert {(row.group, row.beats_baseline) for row in verdict.arms} == {(None, None)}


@pytest.mark.parametrize(("option", "method"), [("common_items", "McNemar"), ("unpaired", "Fisher")])
def test_the_baselines_result_on_the_items_left_out_is_shown(compare, option, method):
    rows = arm("old", range(100), lambda i: i < 80) + arm("new", range(75), lambda i: 1)
    verdict = compare(IDS, rows, **{option: True})
    assert method in verdict.checks[0].method
    assert "On the 25 items that new lacks or has changed, old has 5/25 = 20.0%" in verdict.notes[0]


def test_the_headline_says_when_most_items_were_left_out(compare):
    verdict = compare(IDS, arm("old", range(100)) + arm("new", range(97, 200)), common_items=True)
    assert "old on only the 3 items of 100 that both have:" in verdict.reason


def test_a_failing_candidate_outranks_one_that_is_not_comparable(compare):
    rows = arm("old", range(100), lambda i: 1) + arm("bad", range(100)) + arm("short", range(50))
    assert compare(IDS, rows).verdict == "fail"


@pytest.mark.parametrize("extra", [[], [("new", "q3", "h3", 1)]])
def test_one_id_with_two_hashes(compare, extra):
    rows = [
        (name, f"q{i}", "edited" if (name, i) == ("new", 3) else f"h{i}", 1)
        for name in ("old", "new")
        for i in range(90)
    ]
    header = "arm item content_hash success"
    verdict = compare(header, rows + extra, noninferiority=0.05)
    assert verdict.verdict == "not-comparable" and "q3" in verdict.reason
    assert compare(header, rows + extra, common_items=True).checks[0].n == 89


def test_a_shard_without_ids_pairs_with_nothing(tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}1.csv").write_text("item,success\n" + "".join(f"q{i},1\n" for i in range(80)))
        (tmp_path / f"{name}2.csv").write_text("success\n" + ("1\n0\n" if name == "old" else "0\n1\n"))
    arms = {name: tmp_path / f"{name}*.csv" for name in ("old", "new")}
    assert gate.compare(arms, baseline="old", noninferiority=0.05).verdict == "not-comparable"


def test_repeats_are_not_new_evidence(compare):
    rows = arm("old", range(20), lambda i: i < 10) + arm("new", range(20), lambda i: i < 13)
    once, often = compare(IDS, rows), compare(IDS, rows * 30)
    assert (often.verdict, often.checks) == ("inconclusive", once.checks)


def test_repeats_average_with_unscored_attempts_against_the_arm(compare):
    rows = [("new", f"q{i}", cell) for i in range(10) for cell in (1, 1, 0, "")]
    values = [compare(IDS, rows, baseline=None, **given).arms[0].value for given in ({}, {"unscored": "drop"})]
    assert values == pytest.approx([1 / 2, 2 / 3])


def test_items_unscored_in_both_arms_are_dropped_and_reported(compare):
    rows = [(name, f"q{i}", "" if i < 10 else 1) for name in ("old", "new") for i in range(100)]
    verdict = compare(IDS, rows)
    assert (verdict.verdict, verdict.checks[0].n, verdict.checks[0].excluded) == ("pass", 90, 10)
    assert verdict.notes == ("Left out, as unscored in both new and old: 10 items.",)
    assert compare(IDS, rows, unscored="fail").checks[0].n == 100


def test_different_tasks_are_not_comparable(compare):
    rows = [(name, task, 1) for name, tasks in (("old", "abc"), ("new", "ab")) for task in tasks for _ in range(150)]
    verdict = compare("arm task success", rows)
    assert verdict.verdict == "not-comparable" and "1 task (c) of old" in verdict.reason
    shared = compare("arm task success", rows, common_items=True)
    assert shared.verdict == "pass" and "On the 150 items that new lacks or has changed" in shared.notes[0]


def test_aligned_rows_pair_within_their_task(compare):
    old = [("old", task, i % 2) for task in "ab" for i in range(50)]
    new = [("new", task, i % 2) for i in range(50) for task in "ba"]
    verdict = compare("arm task success", old + new, assume_aligned=True)
    assert (verdict.verdict, verdict.changes[0].worse) == ("pass", 0)
    assert compare("arm task success", old + new[:-20], assume_aligned=True).verdict == "not-comparable"
    with pytest.raises(GateError, match="--assume-aligned"):
        compare("arm task success", old + new, paired=True)


def test_the_same_seeds_in_other_training_runs_are_not_pairs(compare):
    rows = [
        (name, f"{name}{run}", i, int(i < 20 + 5 * run))
        for name in ("old", "new")
        for run in range(5)
        for i in range(60)
    ]
    verdict = compare("arm run seed success", rows, cluster="run")
    assert (verdict.verdict, verdict.checks[0].n, verdict.changes) == ("inconclusive", 300, ())
    assert "clusters" in verdict.advice
    with pytest.raises(GateError, match="have no run"):
        compare("arm run seed success", [*rows, ("new", "", 99, 1)], cluster="run")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(seed=st.integers(0, 10**6), ids=st.booleans(), scores=st.sampled_from([(0, 1), (0, 1, 1, 1, ""), (0.1, 0.7, 1)]))
def test_shuffling_rows_and_files_never_changes_a_verdict(tmp_path, seed, ids, scores):
    rng = random.Random(seed)
    rows = [
        f"{name},t{i % 3},{f'q{i % 40}' if ids else ''},{rng.choice(scores)}\n"
        for name in ("old", "new")
        for i in range(150)
    ]

    def verdict():
        rng.shuffle(rows)
        (tmp_path / "all.csv").write_text("arm,task,item,success\n" + "".join(rows))
        for name in ("old", "new"):
            (tmp_path / f"{name}.csv").write_text(
                "arm,task,item,success\n" + "".join(r for r in rows if r.startswith(name))
            )
        files = rng.choice([["all.csv"], ["old.csv", "new.csv"], ["new.csv", "old.csv"]])
        found = gate.compare([tmp_path / name for name in files], baseline="old")
        return found.verdict, found.required_n, found.reason, [(check.name, check.result) for check in found.checks]

    assert verdict() == verdict()


def test_runs_that_repeat_the_same_items_add_no_items(compare):
    """7 items better and 3 worse give McNemar's p = 0.34, however many runs repeat them."""
    won = {"old": range(10), "new": range(3, 17)}
    rows = [(name, run, i, int(i in won[name])) for name in won for run in range(80) for i in range(20)]
    verdict = compare("arm run item success", rows, cluster="run")
    assert verdict.verdict == "inconclusive"
    assert verdict.checks[0].p_value == pytest.approx(mcnemar([[7, 3], [7, 3]]).pvalue, abs=0.05)
    assert verdict.changes[0].items[0] == "0 (run 0)"
    assert verdict.notes[0].startswith("Items recur from one run to the next")


def test_many_items_in_many_runs_can_pass(compare):
    rows = [
        (name, run, i, int((i + run) % 10 < wins))
        for name, wins in (("old", 5), ("new", 8))
        for run in range(30)
        for i in range(100)
    ]
    assert compare("arm run item success", rows, cluster="run").verdict == "pass"


def test_a_task_that_is_left_out_whole_is_named(compare):
    rows = [(name, task, "" if (name, task) == ("new", "b") else 1) for name in ("old", "new") for task in "ab" * 99]
    assert compare("arm task success", [*rows, ("old", "a", "")], unscored="drop").notes == (
        "Left out, as unscored for new's success: 99 items.",
        "No item of task b counts for new, so a drop there would not show.",
        "Left out, as unscored for old's success: 1 item.",
    )


@pytest.mark.parametrize(("items", "noted"), [(50, True), (200, False)])
def test_a_quantile_says_when_it_is_of_averaged_repeats(compare, items, noted):
    rows = [(name, i % items, 100 + i) for name in ("old", "new") for i in range(200)]
    notes = compare("arm item latency_ms", rows, metric="latency_ms", statistic="p90").notes
    assert any("p90 latency_ms is that of each item's average" in note for note in notes) == noted
