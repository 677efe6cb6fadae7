import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration.sequential import choice_costs
from gate.stats.sequential.halving import shortlist, stages


def test_the_worse_half_leaves_at_each_stage():
    scores = {name: np.full(60, score) for name, score in zip("abcde", (0.1, 0.9, 0.5, 0.7, 0.3), strict=True)}
    assert shortlist({name: own[:13] for name, own in scores.items()}, 100) == (tuple("abcde"), 14, {})
    assert shortlist(scores, 100) == (("b", "d"), 73, {"a": 14, "e": 14, "c": 38})


@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 3))
def test_later_items_never_change_the_choice(seed, candidates, tasks):
    random = np.random.default_rng(seed)
    scores = {str(arm): 1.0 * (random.random(80) < 0.5) for arm in range(candidates)}
    found = shortlist(scores, 40, tasks)
    used = found.dropped | {found.kept[0]: found.n}
    others = {name: np.append(own[: used[name]], random.random(9)) for name, own in scores.items()}
    assert shortlist(others, 40, tasks) == found
    assert all(stage.n % tasks == 0 for stage in stages(candidates, 40, tasks))


def test_the_best_of_ten_takes_under_half_the_episodes():
    costs = choice_costs(np.linspace(0.3, 0.8, 10).tolist(), 0.55, 120, 500)
    assert costs["halving"][0] <= 0.5 * 10 * 120
    assert costs["halving"][1] > 0.8


def test_the_best_of_ten_equal_arms_passes_no_more_than_one_would():
    assert 0 < choice_costs([0.5] * 10, 0.5, 60, 3000)["halving"][2] <= 0.03
