from itertools import product

import numpy as np
import pytest
from scipy import optimize

from benchmarks.calibration.sequential import budgeted, crossing, pair_chances
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.margin import EARLY, MarginBoundary, one_side
from gate.stats.sequential.stopping import Signal

DESIGNS = [(0.05, 60, -0.1), (0.05, 45, 0.13), (0.3, 9, -0.4), (1e-6, 70, -0.3), (0.01, 50, -0.01), (0.9, 20, 0.6)]


def on_the_null(null, paired, size=41):
    lesser = np.linspace(0, 1 - abs(null), size) / (1 + paired)
    return zip(lesser + max(null, 0), lesser + max(-null, 0), strict=True)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("alpha", "max_n", "null"), DESIGNS)
def test_the_error_is_that_of_a_sum_over_all_paths(alpha, max_n, null, paired):
    side = one_side(alpha, max_n, null, paired)
    errors = [crossing(side.wins, pair_chances(*rates, paired=paired))[0] for rates in on_the_null(null, paired)]
    assert max(errors) <= alpha / 2
    assert max(errors) == pytest.approx(side.error, rel=0.03)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("alpha", "max_n", "null"), [*DESIGNS, (0.05, 1, -0.99), (0.05, 2, 0.99)])
def test_one_more_success_never_undoes_a_win(alpha, max_n, null, paired):
    wins = one_side(alpha, max_n, null, paired).wins
    for n in range(1, max_n + 1):
        assert (np.diff(wins[n, : n + 1]) >= 0).all()


@pytest.mark.parametrize("paired", [False, True])
def test_the_edge_is_where_a_numerical_score_statistic_crosses(paired):
    """The rates under the null are found by SciPy's minimiser."""
    n, max_n, null = 150, 200, -0.1
    wins, goal = one_side(0.05, max_n, null, paired).wins[n], (1.959964 + EARLY) * (max_n / n) ** 0.25

    def score(own, other):
        counts = [own, other, n - own - other] if paired else [own, other, n - own, n - other]

        def unlikely(rate):
            chances = [1 - 2 * rate + null] if paired else [1 - rate, 1 - rate + null]
            return -np.dot(counts, np.log([rate, rate - null, *chances]))

        rate = optimize.minimize_scalar(unlikely, bounds=(0, (1 + null) / (1 + paired))).x
        variance = 2 * rate - null - null**2 if paired else rate * (1 - rate) + (rate - null) * (1 - rate + null)
        return (own - other - n * null) / np.sqrt(n * variance)

    for other in range(12, 60 if paired else 140, 7):
        assert score(int(wins[other]) - 1, other) < goal + 0.01
        assert score(int(wins[other]), other) > goal - 0.01


@pytest.mark.parametrize("paired", [False, True])
def test_a_win_is_out_of_reach_exactly_when_no_way_on_brings_it(paired):
    pairs = np.array(list(product(range(4), repeat=8)))
    signs = MarginBoundary(0.2, 8, paired=paired).along(1.0 * (pairs // 2), 1.0 * (pairs % 2), -0.2)
    assert (signs == 1).any()
    for n in range(1, 9):
        by_start = signs.reshape(4**n, -1, 8)
        assert np.array_equal(by_start[:, 0, n - 1] == -1, ~(by_start[:, :, n - 1 :] == 1).any(axis=(1, 2)))


def test_a_budget_of_323_pairs_has_80_percent_power_however_seldom_it_is_looked_at():
    wins, equal = one_side(0.05, 323, -0.05, True).wins, pair_chances(0.04, 0.04, paired=True)
    assert crossing(wins, equal, every=323)[0] >= 0.8


def test_both_decisions_err_at_most_half_of_alpha_on_the_margin():
    luck = np.random.default_rng(0).random((2, 20_000, 80))
    new, old = 1.0 * (luck[0] < 0.55), 1.0 * (luck[1] < 0.7)
    signals = budgeted(80, margin=0.15).stops(Scores(new, old, old))[1]
    for signal in Signal.BETTER, Signal.WORSE:
        assert 0.015 < np.mean(signals == signal) < 0.028
