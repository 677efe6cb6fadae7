import json

import numpy as np
import pytest

from gate.errors import GateError
from gate.sources.located import locate
from gate.watch.decide import look
from gate.watch.look_page import progress_line
from gate.watch.settings import to_watch


@pytest.fixture
def watch(tmp_path):
    def run(arms, *, ids=False, tasks_run=1, **options):
        """Each arm's scores by seed, or as a list. Tasks are run in turn."""
        rows = [
            (arm, f"t{seed % tasks_run}", seed, score)
            for arm, own in arms.items()
            for seed, score in (own.items() if isinstance(own, dict) else enumerate(own))
        ]
        kept = [0, *[1] * (tasks_run > 1), *[2] * ids, 3]
        table = [("arm", "task", "seed", "success"), *rows]
        (tmp_path / "run.csv").write_text("".join(",".join(str(row[at]) for at in kept) + "\n" for row in table))
        return look(locate(["run.csv"], tmp_path), to_watch((), {"baseline": "base", "max_n": 100} | options))

    return run


def draws(rate, n, seed=0):
    return (np.random.default_rng([seed, int(rate * 100)]).random(n) < rate).astype(int).tolist()


@pytest.mark.parametrize("tasks", [1, 4])
@pytest.mark.parametrize("ids", [False, True])
def test_following_the_advice_confirms_the_best_of_ten(watch, ids, tasks):
    rates = {f"step{at}": 0.1 + 0.05 * at for at in range(9)} | {"best": 0.9, "base": 0.5}
    truth = {name: draws(rate, 400, len(name)) for name, rate in rates.items()}
    arms, seen = {name: own[:8] for name, own in truth.items()}, []
    while not (found := watch(arms, ids=ids, tasks_run=tasks, tasks=tasks, max_n=160)).stop:
        seen.append(len(found.go_on))
        assert len(seen) <= 5, found.reason
        for name in found.go_on + ("base",) * bool(found.chosen):
            arms[name] = truth[name][: found.next_n]
    assert seen == [10, 5, 3, 2, 1]
    assert (found.decision, found.chosen, found.n, len(found.dropped)) == ("better", "best", 160, 9)


@pytest.mark.parametrize("ids", [False, True])
def test_the_items_that_chose_do_not_confirm(watch, ids):
    """Two candidates take 35 items each to choose."""
    arms = {"base": draws(0.1, 60), "a": draws(0.95, 35), "b": draws(0.2, 35)}
    found = watch(arms, ids=ids)
    assert (found.decision, found.chosen, found.n, found.next_n) == ("continue", "a", 0, 135)
    assert "100 fresh items" in found.advice
    assert watch(arms | {"a": arms["a"] + [0, 1, 0]}, ids=ids).arms[0].successes == 1


def test_the_baseline_need_not_run_the_items_that_chose(watch):
    arms = {"base": {0: 0} | dict.fromkeys(range(35, 60), 0), "a": [1] * 60, "b": draws(0.2, 35)}
    found = watch(arms, ids=True)
    assert (found.decision, found.n, found.paired) == ("better", 25, True)


def test_later_items_do_not_bring_a_dropped_candidate_back(watch):
    arms = {"base": draws(0.5, 99), "a": draws(0.7, 35), "b": draws(0.3, 35) + [1] * 200}
    assert watch(arms).chosen == "a"


def test_sorted_rows_cannot_choose_and_confirm(watch):
    arms = {"base": draws(0.7, 135), "a": sorted(draws(0.7, 100)), "b": [0] * 35}
    assert watch({"base": arms["base"], "b": arms["a"], "a": arms["b"]}).exit_code == 3


def test_candidates_that_have_not_begun_can_be_waited_for(watch):
    arms = {"base": [0] * 20, "a": [1] * 20}
    assert watch(arms, candidates=3).reason == "only 1 of the 3 candidates have begun."
    with pytest.raises(GateError, match="hold a, b"):
        watch(arms | {"b": [1]}, candidates=1)


def test_with_nothing_to_beat_the_choice_is_no_pass(watch):
    found = watch({"a": draws(0.2, 70), "b": draws(0.9, 70), "c": draws(0.4, 70)}, baseline=None)
    assert (found.decision, found.chosen, found.exit_code) == ("chosen", "b", 2)


def test_a_floor_confirms_the_choice(watch):
    found = watch({"a": draws(0.2, 35), "b": draws(0.9, 100)}, baseline=None, min_lower_bound=0.6)
    assert (found.decision, found.chosen, found.n) == ("better", "b", 65)


def test_the_lowest_is_chosen_where_lower_is_better(watch):
    arms = {"base": draws(0.5, 9), "a": draws(0.1, 35), "b": draws(0.9, 35)}
    assert watch(arms, metric="success", lower_is_better=True).chosen == "a"


def test_a_choice_needs_a_budget(watch):
    with pytest.raises(GateError, match="give --max-n"):
        watch({"base": [1], "a": [1], "b": [1]}, max_n=None)


def test_a_progress_line_counts_the_candidates_that_are_still_in(watch):
    line = progress_line(watch({"base": [1], "a": [0] * 24, "b": [1] * 30, "c": [1] * 24}))
    assert "Go on with b, c, to 59 items each. Drop a," in line
    assert ("b 30/30" in line, "c 24/24" in line, "a 0/24" in line) == (True, True, False)


def test_rounds_in_whole_files_keep_their_order(tmp_path):
    for arm, rounds in {"base": (0, 0), "a": (1, 0), "b": (0, 1)}.items():
        for at, success in enumerate(rounds):
            episodes = [{"seed": 35 * at + i, "success": bool(success) != (i % 3 == 0)} for i in range(35)]
            (tmp_path / f"{arm}-{at}.json").write_text(json.dumps({"per_episode": episodes}))
    sources = locate([f"{arm}={arm}-*.json" for arm in ("base", "a", "b")], tmp_path)
    found = look(sources, to_watch((), {"baseline": "base", "max_n": 100}))
    assert (found.chosen, found.n, found.arms[0].successes) == ("a", 35, 12)
