import json
import subprocess
import sys
from contextlib import suppress
from random import Random
from threading import Timer

import numpy as np
import pytest

from gate.errors import GateError
from gate.sources.located import locate
from gate.watch import follow as following
from gate.watch.decide import look
from gate.watch.settings import to_watch
from tests.proofs.test_measured_alike import promptfoo
from tests.proofs.test_real_run import inspect


def asked(*patterns, baseline="base", margin=None, pairing=None, **options):
    flag = {pairing.replace("-", "_"): True} if pairing else {}
    return to_watch(patterns, options | flag | {"baseline": baseline, "noninferiority": margin})


def outcomes(k, n, seed=0):
    return (np.random.default_rng([k, n, seed]).permutation(n) < k).astype(int).tolist()


def lines(base, cand):
    """Each row is a score, or a tuple of cells."""
    rows = [
        (arm, *np.atleast_1d(np.array(row, object))) for arm, own in (("base", base), ("cand", cand)) for row in own
    ]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def watch(tmp_path):
    def run(base, cand, columns="success", final=False, **options):
        (tmp_path / "run.csv").write_text(f"arm,{columns}\n{lines(base, cand)}")
        return look(locate(["run.csv"], tmp_path), asked(**options), final=final)

    return run


@pytest.fixture(params=[None, 200], ids=["open-ended", "budget"])
def max_n(request):
    return request.param


def test_the_direction_is_against_the_baseline(watch, max_n):
    arms = outcomes(10, 50), outcomes(40, 50)
    found = watch(*arms, max_n=max_n)
    assert (found.baseline, found.decision, found.exit_code) == ("base", "better", 0)
    assert 0 < found.ci_low < found.value == 0.6 < found.ci_high
    assert watch(*arms, max_n=max_n, baseline="cand").exit_code == 1
    errors = watch(*arms, max_n=max_n, metric="success", lower_is_better=True)
    assert (errors.exit_code, errors.value, errors.arms[0].successes) == (1, 0.6, 40)


def test_a_listed_name_gives_the_direction(watch):
    assert watch([0] * 20, [1] * 20, "loss").decision == "worse"


def test_no_decision_is_not_called_equivalence(watch):
    found = watch([1] * 500, [1] * 500)
    assert (found.exit_code, found.stop) == (2, False)
    assert "does not show that the arms are equal" in found.reason


def test_a_margin(watch):
    assert watch(outcomes(190, 200), outcomes(189, 200), margin=0.1).decision == "better"
    assert watch(outcomes(190, 200), outcomes(165, 200), margin=0.1).decision == "continue"
    assert watch(outcomes(190, 200), outcomes(120, 200), margin=0.1).decision == "worse"


def test_a_budget_decides_sooner_and_the_interval_agrees(watch):
    arms = outcomes(100, 200), outcomes(126, 200)
    found = watch(*arms, max_n=200)
    assert (watch(*arms).decision, found.decision, found.ci_low) == ("continue", "better", 0)
    assert 0.024 < found.error_rate <= 0.025


@pytest.mark.parametrize("options", [{}, {"margin": 0.01}])
def test_a_run_stops_once_no_decision_is_possible(watch, options):
    found = watch(outcomes(45, 92), outcomes(46, 92), max_n=100, **options)
    assert (found.decision, found.exit_code, found.stop) == ("futile", 2, True)


def test_items_past_the_budget_are_not_further_looks(watch):
    found = watch(outcomes(10, 20) + outcomes(20, 100), outcomes(10, 20, 1) + outcomes(80, 100), max_n=20)
    assert (found.decision, found.n) == ("futile", 20)


@pytest.mark.parametrize("descending", [(False, False), (True, True), (False, True), (True, False)])
def test_a_file_sorted_by_outcome_gives_the_clean_files_decision(watch, max_n, descending):
    for k, decision in (100, {"continue", "futile"}), (114, {"continue", "futile"}), (150, {"better"}), (50, {"worse"}):
        arms = [sorted(outcomes(own, 200), reverse=down) for own, down in zip((100, k), descending, strict=True)]
        assert watch(*arms, max_n=max_n).decision in decision


def test_sorted_files_err_no_more_than_alpha_however_often_they_are_looked_at(watch):
    runs = (np.random.default_rng(3).random((60, 2, 120)) < 0.5).astype(int)
    wrong = [any(watch(*np.sort(run[:, :n])).stop for n in range(15, 121, 15)) for run in runs]
    assert sum(wrong) <= 3


def test_a_sorted_baseline_does_not_flatter_a_run_in_progress(watch, max_n):
    assert watch(sorted(outcomes(150, 300)), outcomes(20, 40), max_n=max_n).decision == "continue"
    easy_first = [1] * 100 + [0] * 100
    assert watch(easy_first, [1] * 60, max_n=max_n).decision == "continue"


def test_episode_numbers_restore_the_order(watch):
    arms = [list(enumerate(outcomes(k, n))) for k, n in ((60, 200), (40, 60))]
    clean = watch(*arms, "episode,success")
    assert watch(*(sorted(arm, key=lambda row: row[1]) for arm in arms), "episode,success") == clean


def by_task(*rates, n=50):
    return [(f"t{task}", score) for task, rate in enumerate(rates) for score in outcomes(round(rate * n), n, task)]


def test_a_file_sorted_by_task(watch, max_n):
    base, cand = by_task(0.1, 0.9), by_task(0.9, 0.1)
    for done in 50, 55, 100:
        assert watch(base, cand[:done], "task,success", max_n=max_n).decision == "continue"
    assert watch(base[:55], cand[:55], "task,success", max_n=max_n).decision == "continue"
    assert watch(base, base[::-1], "task,success", max_n=max_n).decision == "continue"
    assert "task t1" in watch(base, cand[:50], "task,success").reason


def test_tasks_that_have_not_begun_can_be_waited_for(watch):
    arms = by_task(0.1), by_task(0.9), "task,success"
    assert [watch(*arms, tasks=tasks).exit_code for tasks in (None, 1, 2)] == [2, 0, 2]
    assert watch(*arms).advice == "Give the number of tasks: --tasks 1 if these are all."


def test_equal_arms_on_the_first_task_are_not_given_up(watch):
    arms = by_task(0.5), by_task(0.5), "task,success"
    assert [watch(*arms, max_n=100, tasks=tasks).decision for tasks in (None, 1)] == ["continue", "futile"]


@pytest.mark.parametrize("baseline_tasks", [30, 40])
def test_a_collapse_does_not_wait_for_the_other_tasks(watch, max_n, baseline_tasks):
    base, cand = by_task(*[0.85] * baseline_tasks, n=20), by_task(*[0.05] * 30, n=20)
    found = watch(base, cand, "task,success", tasks=40, max_n=max_n)
    assert (found.decision, found.n, found.ci_high < 0) == ("worse", 600, True)
    assert watch(base, cand, "task,success", tasks=40, max_n=max_n, baseline="cand").decision == "continue"


def test_a_collapsed_task_vetoes_a_win(watch):
    found = watch(by_task(0.9, 0.1, 0.1, 0.1), by_task(0.1, 0.9, 0.9, 0.9), "task,success", tasks=4)
    assert (found.exit_code, "task t0" in found.reason) == (1, True)


@pytest.mark.parametrize("pairing", [None, "assume-aligned"])
def test_the_veto_holds_while_an_arm_lags(watch, pairing):
    found = watch(
        by_task(0.9, 0.1, 0.1, 0.1), by_task(0.1, 0.9, 0.9, 0.9)[:-5], "task,success", tasks=4, pairing=pairing
    )
    assert (found.exit_code, "task t0" in found.reason) == (1, True)


def test_equal_ids_pair_in_any_order(watch, max_n):
    base = list(enumerate(outcomes(100, 200)))
    cand = [(seed, int(score or seed < 30)) for seed, score in base]
    found = watch(base, cand[::-1], "seed,success", max_n=max_n)
    assert (found.paired, found.decision) == (True, "better")
    assert watch(base, cand[::-1], "seed,success", max_n=max_n, pairing="unpaired").exit_code == 2


def test_an_arm_may_lag_but_not_skip(watch):
    base = list(enumerate(outcomes(100, 200)))
    assert watch(base, base[:70], "seed,success").n == 70
    successes_only = [row for row in enumerate(outcomes(100, 200, 1)) if row[1]]
    assert watch(base, successes_only, "seed,success").exit_code == 3
    assert watch(base, successes_only, "seed,success", follow=True).decision == "continue"
    assert watch(base, successes_only, "seed,success", pairing="common-items").n == 100


def test_rerunning_the_baselines_failures_first_is_no_win(watch):
    base = sorted(enumerate(outcomes(100, 200)), key=lambda row: row[1])
    cand = [(seed, score) for (seed, _), score in zip(base, outcomes(30, 60), strict=False)]
    assert watch(base, cand, "seed,success").exit_code == 3


def test_one_id_with_two_contents(watch):
    arms = [[(item, f"{arm}{item}", 1) for item in range(9)] for arm in "ab"]
    assert watch(*arms, "id,content_hash,success").exit_code == 3


def test_repeats_count_once(watch, max_n):
    found = watch(
        [(seed, 0) for seed in range(4)] * 30, [(seed, 1) for seed in range(4)] * 30, "seed,success", max_n=max_n
    )
    assert (found.n, found.decision, found.method) == (4, "continue", "betting test")


def test_clusters_count_once(watch):
    arms = [[(f"{score}-{run}", score) for run in range(5) for _ in range(40)] for score in (0, 1)]
    assert watch(*arms, "note,success").decision == "better"
    found = watch(*arms, "run_id,success", cluster="run_id")
    assert (found.n, found.decision) == (5, "continue")


def test_unscored_items_never_make_a_win(watch, max_n):
    crashing = [score or "nan" for score in outcomes(30, 100)]
    assert watch(outcomes(80, 100), crashing, max_n=max_n).decision == "worse"
    assert watch(crashing, outcomes(80, 100), max_n=max_n).exit_code == 2
    assert watch(crashing, outcomes(80, 100), max_n=max_n, unscored="fail", max_unscored=0.8).decision == "better"
    assert watch(crashing, outcomes(80, 100), max_n=max_n, unscored="drop").n == 30


def test_items_unscored_in_both_paired_arms_are_dropped(watch):
    arm = list(enumerate([1, "nan", 0, 1]))
    assert watch(arm, arm, "seed,success").n == 3


@pytest.mark.parametrize("columns", ["trial,success", "seed,success"])
def test_blank_rows_at_the_end_of_a_sheet_have_not_been_run(watch, columns, max_n):
    base, cand = list(enumerate(outcomes(45, 50))), list(enumerate([1] * 5 + [""] * 45))
    found = watch(base, cand, columns, max_n=max_n)
    assert (found.decision, found.n, found.arms[0].unscored) == ("continue", 5, 0)
    assert "cand has 45 rows after its last score, taken as not yet run." in found.notes


def test_a_blank_row_before_a_score_is_unscored(watch):
    found = watch(list(enumerate([1] * 9)), list(enumerate([1, "", 1, "", ""])), "seed,success")
    assert (found.n, found.arms[0].successes, found.arms[0].unscored) == (3, 2, 1)


def test_unscored_rows_that_were_sorted_last_still_count(watch):
    assert watch(outcomes(60, 100), [0] * 5 + [1] * 45 + ["nan"] * 50).exit_code == 2


def test_a_task_that_is_all_blank_is_waited_for(watch):
    base, cand = ([*by_task(rate), *[("t1", "")] * 50] for rate in (0.1, 0.9))
    assert "only 1 of the 2 tasks" in watch(base, cand, "task,success", final=True).reason


@pytest.mark.parametrize(("base", "cand", "winner"), [(45, 15, "base"), (15, 45, "cand")])
def test_with_no_baseline_the_winner_is_named_and_nothing_passes(watch, base, cand, winner):
    found = watch(outcomes(base, 50), outcomes(cand, 50), baseline=None)
    assert (found.decision, found.chosen, found.exit_code, found.stop) == ("chosen", winner, 2, True)


def test_a_hopeless_run_is_given_up_unless_that_is_turned_off(watch):
    arms = outcomes(50, 100), outcomes(50, 100, 1)
    assert [watch(*arms, max_n=200, futility=on).decision for on in (None, False)] == ["futile", "continue"]


def test_a_margin_with_a_budget_has_an_exact_boundary(watch):
    base = list(enumerate([1] * 323))
    base[:13], cand = [(seed, 0) for seed in range(13)], [(seed, int(not 13 <= seed < 28)) for seed in range(323)]
    found = watch(base, cand, "seed,success", margin=0.05, max_n=323)
    assert (found.decision, found.method, found.ci_low) == ("better", "exact boundary", -0.05)
    assert 0.024 < found.error_rate <= 0.025
    assert watch(base, cand, "seed,success", margin=0.05).decision == "continue"


def test_a_margin_of_zero_is_a_plain_comparison(watch):
    assert watch([0] * 9, [1] * 9, margin="0") == watch([0] * 9, [1] * 9)


@pytest.mark.parametrize(("floor", "code", "words"), [(0.6, 0, "above the floor"), (0.8, 2, "no"), (0.95, 1, "below")])
@pytest.mark.parametrize("base", [[], outcomes(20, 100)], ids=["alone", "with a baseline"])
def test_a_floor(watch, max_n, base, floor, code, words):
    found = watch(base, outcomes(80, 100), baseline="base" if base else None, min_lower_bound=floor, max_n=max_n)
    assert (found.exit_code, words in found.reason) == (code, True)
    assert (found.arms[0].ci_low >= floor, found.arms[0].ci_high <= floor) == (code == 0, code == 1)


def test_a_floor_counts_items_that_are_unscored_in_both_arms(watch):
    arm = list(enumerate([1, "nan", 0, 1]))
    assert watch(arm, arm, "seed,success", min_lower_bound=0.5).arms[0].value == 0.5


@pytest.mark.filterwarnings("error")
def test_a_floor_at_the_bottom_of_the_range(watch, max_n):
    alone = {"baseline": None, "min_lower_bound": 0, "max_n": max_n}
    assert [watch([], outcomes(k, 30), **alone).decision for k in (0, 9)] == ["continue", "better"]


def test_a_floor_does_not_excuse_a_loss(watch):
    assert watch([1] * 100, outcomes(70, 100), min_lower_bound=0.3).reason.startswith("cand is worse than base")


def test_too_many_unscored_items_hold_back_a_win(watch):
    base, cand = outcomes(10, 100), [score or "nan" for score in outcomes(80, 100)]
    found = watch(base, cand)
    assert (found.decision, "--max-unscored" in found.reason) == ("continue", True)
    assert watch(base, cand, max_unscored=0.25).decision == "better"


def test_two_dead_arms_are_not_within_a_margin(watch):
    found = watch([0] * 100, [0] * 100, margin=0.1, max_n=100)
    assert (found.decision, "nothing was measured" in found.reason) == ("futile", True)


@pytest.mark.parametrize(("margin", "floor"), [(None, None), (0.02, None), (0.2, None), (0.2, 0.3), (0.2, 0.9)])
def test_rescaling_a_metric_with_its_range_changes_no_decision(watch, margin, floor):
    arms = np.random.default_rng(4).integers(0, 5, (2, 300))
    options = {"columns": "grade", "lower_is_better": False}
    shares = watch(*arms, partial=True, max_score=4, margin=margin, min_lower_bound=floor, **options)
    points = {"margin": margin and 40 * margin, "min_lower_bound": floor and 10 + 40 * floor}
    grades = watch(*(10 + 10 * arms), range="10..50", **points, **options)
    assert grades.decision == shares.decision
    assert (grades.ci_low, grades.arms[0].value) == pytest.approx((40 * shares.ci_low, 10 + 40 * shares.arms[0].value))


def test_an_unscored_item_takes_the_worst_of_its_range(watch):
    found = watch([3] * 3, [5, "nan", 5], "grade", range="1..5", lower_is_better=False)
    assert found.arms[0].value == pytest.approx(11 / 3)


def test_an_unknown_metric_is_asked_about(watch):
    with pytest.raises(GateError, match="Which way is better for 'collisions'"):
        watch([0] * 20, [1] * 20, "collisions")


def test_partial_credit_of_lerobot_is_its_max_reward(tmp_path):
    for name, reward in ("base", 0.2), ("cand", 0.9):
        metrics = {"successes": [False] * 30, "max_rewards": [reward] * 30, "sum_rewards": [50.0] * 30}
        (tmp_path / f"{name}.json").write_text(json.dumps({"per_task": [{"task_id": 0, "metrics": metrics}]}))
    found = look(locate(["*.json"], tmp_path), asked(partial=True))
    assert (found.decision, found.arms[0].metric) == ("better", "max_reward")


def test_a_question_that_needs_a_flag_ends_follow(tmp_path, monkeypatch):
    (tmp_path / "run.csv").write_text("arm,collisions\n" + lines([0] * 9, [1] * 9))
    monkeypatch.setattr(following, "PATIENCE", 0)
    with pytest.raises(GateError, match="Which way"):
        following.follow(tmp_path, asked("run.csv", follow=True), lambda _: None)


def test_a_typo_in_a_sheet_does_not_end_follow(tmp_path, monkeypatch):
    sheet, shown = tmp_path / "run.csv", []
    sheet.write_text("arm,success\n" + lines([0] * 9, [1] * 8 + ["ture"]))
    monkeypatch.setattr(following, "PATIENCE", 0)
    Timer(0.8, sheet.write_text, ["arm,success\n" + lines([0] * 9, [1] * 9)]).start()
    assert following.follow(tmp_path, asked("run.csv", follow=True, timeout=30), shown.append).decision == "better"
    assert "ture" in shown[0]


def test_partial_credit(watch):
    random = np.random.default_rng(0)
    arms = [[(0, round(score, 3)) for score in random.uniform(low, low + 0.4, 60)] for low in (0.1, 0.5)]
    assert watch(*arms, "success,progress").decision == "continue"
    found = watch(*arms, "success,progress", partial=True)
    assert (found.decision, found.arms[0].metric) == ("better", "progress")
    assert watch([1] * 40, [3] * 40, "reward", partial=True, max_score=4).value == 0.5


@pytest.mark.parametrize(
    ("base", "options", "message"),
    [
        ([], {}, "two arms, but found 1"),
        (["nan"], {}, "base has no scored"),
        ([0.5], {}, "Add --partial"),
        ([4], {"partial": True}, "--range 1..5"),
        ([4], {"range": "0.."}, "the least and the most"),
        ([4], {"range": "0..5", "max_score": 5}, "Keep it or --range"),
        ([1], {"metric": ("score", "cost")}, "one metric"),
        ([1], {"baseline": "bsae"}, "Did you mean 'base'"),
        ([1] * 200, {"replay": True, "trials": 10**6}, "Lower --trials"),
    ],
)
def test_refusals(watch, base, options, message):
    with pytest.raises(GateError, match=message):
        watch(base, [1] * 200, "score", **options)


def test_replays_of_real_runs(suregate, shared):
    folder = shared / "corpus/lerobot/pusht-n200"
    apart, level = (
        suregate("watch", "act.json", other, "--replay", "--format", "json", "--baseline=act", cwd=folder)
        for other in ("upstream.json", "smolvla.json")
    )
    assert (apart.returncode, apart.json["stop_rate"]) == (0, 1)
    assert apart.json["saving"] == 1 - apart.json["mean_stop"] / 200
    assert apart.json["median_stop"] <= 14 <= apart.json["p90_stop"]
    assert (level.returncode, level.json["stop_rate"], level.json["median_stop"]) == (2, 0, None)


def test_follow_waits_for_files_and_exits_on_a_decision(tmp_path):
    command = [sys.executable, "-m", "gate", "watch", "run.csv", "--follow", "--timeout=60", "--format=json"]
    command.append("--baseline=base")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watcher:

        def after(text):
            with (tmp_path / "run.csv").open("a") as file:
                file.write(text)

        def shows(words):
            return any(words in line for line in watcher.stderr)

        assert shows("waiting: no file matches")
        after("arm,success\n")
        assert shows("no rows yet")
        after(lines([0] * 8, []))
        assert shows("found 1")
        after(lines([], [1] * 7) + "cand,1")
        assert shows("base 0/7 <= ")
        after("\n")
        assert (json.load(watcher.stdout)["n"], watcher.wait()) == (8, 0)


def won(*tasks):
    """The rows of two arms, of which the candidate wins each item of these tasks."""
    return [(task, 0) for task in tasks], [(task, 1) for task in tasks], "task,success"


@pytest.mark.parametrize(
    ("tasks", "options", "decision", "words"),
    [
        ("x" * 20, {}, "continue", "more tasks may follow"),
        ("x" * 20, {"final": True}, "better", "Stop the evaluation"),
        ("x" * 20, {"tasks": 2}, "continue", "only 1 of the 2 tasks"),
        ("x" * 20 + "y" * 20, {}, "continue", "more tasks may follow"),
        ("x" * 20 + "y" * 20, {"max_n": 42}, "continue", "more tasks may follow"),
        ("x" * 20 + "y" * 20, {"max_n": 41}, "better", "on tasks x, y alone"),
        ("x" * 20 + "y" * 20, {"tasks": 2}, "better", "Stop the evaluation"),
        ("x" * 20 + "y" * 20, {"follow": False}, "continue", "more tasks may follow"),
        ("xy" * 20, {}, "better", "Stop the evaluation"),
    ],
)
def test_a_followed_win_waits_only_while_tasks_come_one_after_another(watch, tasks, options, decision, words):
    found = watch(*won(*tasks), **{"follow": True} | options)
    assert (found.decision, found.stop, found.exit_code) == (decision, decision == "better", 2 * (decision != "better"))
    assert words in " ".join([found.reason, *found.notes])


def test_a_followed_loss_never_waits_for_more_tasks(watch):
    assert watch(*won(*"x" * 20, *"y" * 20), follow=True, baseline="cand").decision == "worse"


def test_a_held_win_is_given_once_the_files_are_idle(tmp_path):
    base, cand, columns = won(*"x" * 20, *"y" * 20)
    (tmp_path / "run.csv").write_text(f"arm,{columns}\n{lines(base, cand)}")
    shown = []
    found = following.follow(tmp_path, asked("run.csv", follow=True, timeout=0.1), shown.append)
    assert (shown[0].decision, found.decision) == ("continue", "better")


@pytest.mark.parametrize("tasks", [1, 3])
@pytest.mark.parametrize("patterns", [["*.json"], ["base=base.json", "cand=cand.json"]])
def test_follow_does_not_wait_on_finished_lerobot_files(tmp_path, patterns, tasks):
    for name, success in (("base.json", False), ("cand.json", True)):
        entries = [{"task_id": task, "metrics": {"successes": [success] * 20}} for task in range(tasks)]
        (tmp_path / name).write_text(json.dumps({"per_task": entries}))
    assert following.follow(tmp_path, asked(*patterns, follow=True), pytest.fail).decision == "better"


def test_follow_ends_when_the_files_are_idle_and_then_reads_the_last_line(tmp_path):
    (tmp_path / "run.csv").write_text("arm,success\n" + lines([0, 1], [1, 0]).strip())
    shown = []
    found = following.follow(tmp_path, asked("run.csv", follow=True, timeout=0.1), shown.append)
    assert (shown[0].n, found.n, found.exit_code) == (1, 2, 2)


def test_follow_rides_out_a_half_written_file_but_not_a_broken_one(tmp_path, monkeypatch):
    def run(*successes):
        return json.dumps({"per_task": [{"task_id": 0, "metrics": {"successes": successes}}]})

    (tmp_path / "a.json").write_text(run(*[False] * 9))
    growing, options = tmp_path / "b.json", asked("*.json", baseline="a", follow=True, timeout=30)
    growing.write_text(run(True)[:30])
    assert following.follow(tmp_path, options, lambda _: growing.write_text(run(*[True] * 9))).stop
    growing.write_text(run(True)[:30])
    monkeypatch.setattr(following, "PATIENCE", 0.1)
    with pytest.raises(GateError, match=r"b\.json"):
        following.follow(tmp_path, options, lambda _: None)


def test_any_ragged_design_gets_a_consistent_answer_or_a_message(watch):
    random, decisions = Random(0), set()
    for _ in range(400):
        columns = random.sample(["task", "seed", "episode", "run_id"], random.randint(0, 4))
        spans = [random.choice([1, 3] if name == "task" else [1, 3, 40, 10_000]) for name in columns]

        def rows(rate, spans=spans):
            scores = random.choices(
                [1, 0, "nan"], [rate, 1 - rate, random.choice([0, 0.3])], k=random.choice([1, 5, 60, 60, 60])
            )
            return [
                (*(random.choice([i, i, i, i + 1]) % span for span in spans), score) for i, score in enumerate(scores)
            ]

        options = {
            "max_n": random.choice([None, 4, 60]),
            "cluster": random.choice([None, "run_id"]) if "run_id" in columns else None,
            "pairing": random.choice([None, None, "unpaired", "common-items", "assume-aligned"]),
            "unscored": random.choice([None, "fail", "drop"]),
            "max_unscored": random.choice([None, 0.9]),
            "final": random.random() < 0.7,
            "follow": random.random() < 0.3,
        }
        with suppress(GateError):
            arms = rows(random.choice([0.05, 0.5, 0.9])), rows(random.choice([0.1, 0.5, 1]))
            found = watch(*arms, ",".join([*columns, "success"]), replay=True, trials=3, **options)
            decisions.add(found.decision)
            assert found.n <= min(map(len, arms))
            if found.decision == "better":
                assert found.ci_low >= 0 < found.value
    assert len(decisions) == 5


def test_another_quality_metric_vetoes_though_one_arm_lags(watch):
    def arm(wins, f1, n):
        return [(f"q{i}", win, f1[i % 2]) for i, win in enumerate(outcomes(wins, 200)[:n])]

    base, asking = arm(60, (0.9, 0.8), 200), {"columns": "item,success,f1", "metric": "success"}
    assert watch(base, arm(170, (0.8, 0.9), 120), **asking).decision == "better"
    broken = watch(base, arm(170, (0.4, 0.5), 120), **asking)
    assert (broken.decision, broken.reason) == ("worse", "cand does well overall, but is worse than base on f1.")
    assert watch(base, arm(170, (0.4, 0.5), 120), **asking, other_metrics="show").decision == "better"
    assert watch(base, arm(170, ("", ""), 120), **asking).decision == "not-comparable"


def test_a_suite_vetoes_where_none_of_its_tasks_would(watch):
    def arm(rates):
        wins = {(suite, task): outcomes(k, 10, task) for suite, k in enumerate(rates) for task in range(10)}
        return [(f"s{suite}", task, own[n]) for n in range(10) for (suite, task), own in wins.items()]

    found = watch(arm([7, 3, 3, 3]), arm([3, 9, 9, 9]), "suite,task,success")
    assert (found.decision, found.reason[-12:]) == ("worse", "on suite s0.")


@pytest.fixture
def documents(save, tmp_path):
    def run(base, cand, **options):
        names = [
            f"{arm}={save(f'{arm}{n}.json', one)}"
            for arm, own in (("base", base), ("cand", cand))
            for n, one in enumerate(own)
        ]
        return look(locate(names, tmp_path), asked(**options))

    return run


def test_another_judge_is_refused_as_compare_refuses_it(documents):
    old, new = promptfoo(judge="strict"), promptfoo(judge="lenient")
    found = documents([old], [new], margin=0.2)
    assert found.decision == "not-comparable" and "strict" in found.reason
    assert documents([old], [new], margin=0.2, expect_change=["judge"]).decision == "better"


def test_a_copy_is_never_better(documents):
    assert documents([inspect("1")], [inspect("2", planned=300, dataset={})], margin=0.2).decision == "better"
    assert "a copy" in documents([inspect("1")], [inspect("1")], margin=0.2).reason


def test_timings_need_one_machine_and_several_processes(documents):
    def timed(seconds, brand="Xeon"):
        stats = {"data": [seconds + n / 1e4 for n in range(200)]}
        return {"machine_info": {"cpu": {"brand_raw": brand}}, "benchmarks": [{"name": "t", "stats": stats}]}

    assert documents([timed(9)], [timed(1, "EPYC")], range="0..10").decision == "not-comparable"
    assert "needs 5 files" in documents([timed(9)], [timed(1)], range="0..10").reason
    slow, fast = ([timed(seconds + n / 100) for n in range(20)] for seconds in (9, 1))
    assert documents(slow, fast, range="0..10").decision == "better"
