from itertools import product
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration import sequential as calibration
from gate.stats.sequential.betting import SHARES, WEIGHTS, Betting
from gate.stats.sequential.boundary import boundary
from gate.stats.sequential.looks import Scores, in_rounds, looks_sorted
from gate.stats.sequential.stopping import Signal, StoppingRule

OPEN = StoppingRule(alpha=0.05)


def scores(new, old):
    return Scores(*(np.asarray(arm, float) for arm in (new, old, old)))


@pytest.mark.parametrize("rate", calibration.NULL_RATES)
@pytest.mark.parametrize("alpha", calibration.ALPHAS)
def test_release_gate_equal_arms_are_told_apart_at_most_alpha_of_the_time(alpha, rate):
    """20,000 runs of 600 episodes, with a look after each."""
    errors = calibration.null_errors(StoppingRule(alpha=alpha), rate)
    assert min(errors) > 0
    assert max(errors) <= alpha / 2


@pytest.mark.parametrize("alpha", calibration.ALPHAS)
def test_release_gate_the_boundary_errs_as_often_as_it_says(alpha):
    """It spends nearly all of alpha, so a simulation can only match the exact figure, to within its own noise."""
    test = calibration.budgeted(calibration.LENGTH, alpha=alpha)
    assert test.error() <= alpha / 2
    for rate in calibration.NULL_RATES:
        assert sum(calibration.null_errors(test, rate)) == pytest.approx(
            2 * test.error(), abs=3.5 * (alpha / 2e4) ** 0.5
        )


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("alpha", "max_n"), [(0.05, 7), (0.5, 60), (0.05, 120), (1e-6, 90)])
def test_a_candidate_that_is_no_better_wins_at_most_half_of_alpha(alpha, max_n, paired):
    """Against a sum over all paths, which shares no arithmetic with the boundary's own."""
    equal = [(rate, rate) for rate in (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.8)]
    worse = [(0.5, 0.49), (0.03, 0.02), (1, 0.97)]
    rule = calibration.exact_rule(alpha, max_n, paired=paired)
    _, wins = calibration.enumerated(rule, equal + worse, max_n, paired=paired)
    claimed = boundary(alpha, max_n, paired).error()
    assert wins.max() <= claimed * 1.001 <= alpha / 2 * 1.001
    assert paired or wins.max() >= claimed * 0.9


def test_the_paired_error_is_exact_for_pairs_that_never_agree():
    new = np.array(list(product([0, 1], repeat=14)))
    test = boundary(0.05, 14, True)
    wins = np.mean(calibration.budgeted(14, paired=True).stops(scores(new, 1 - new))[1] == Signal.BETTER)
    assert wins == pytest.approx(test.errors[-1])
    assert 0.015 < wins <= 0.025


@pytest.mark.parametrize("test", [boundary(0.2, 8, False), boundary(0.2, 8, True), Betting(0.2, 8)])
def test_a_run_is_futile_exactly_when_no_way_on_decides(test):
    pairs = np.array(list(product(range(4), repeat=8)))
    signs = test.along((pairs // 2).astype(float), (pairs % 2).astype(float), 0)
    assert (signs == 1).any()
    for n in range(1, 9):
        by_start = signs.reshape(4**n, -1, 8)
        assert np.array_equal(by_start[:, 0, n - 1] == -1, ~(by_start[:, :, n - 1 :] == 1).any(axis=(1, 2)))


@pytest.mark.parametrize("paired", [False, True])
def test_one_more_success_never_undoes_a_win(paired):
    rule = calibration.exact_rule(0.05, 150, paired=paired)
    for n in range(1, 151):
        wins = rule(n)[0]
        possible = np.add.outer(np.arange(n + 1), np.arange(n + 1)) <= n * (2 - paired)
        assert not (wins[:-1] & ~wins[1:] & possible[1:]).any()
        assert not (wins[:, 1:] & ~wins[:, :-1] & possible[:, 1:]).any()


def test_episodes_and_power_beside_the_best_peer():
    rule = calibration.exact_rule(0.05, 200, paired=False)
    found = zip(*calibration.enumerated(rule, list(calibration.BEST_PEER), 200, paired=False), strict=True)
    for (n, power), (their_n, their_power) in zip(found, calibration.BEST_PEER.values(), strict=True):
        assert n <= their_n * 1.05
        assert power >= their_power - 0.02


@pytest.mark.parametrize("paired", [False, True])
def test_a_look_at_the_boundary_is_the_last_step_along_it(paired):
    test, (new, old) = boundary(0.05, 60, paired), 1.0 * (np.random.default_rng(0).random((2, 60)) < [[0.8], [0.3]])
    looks = [test.now(new[:n], old[:n], 0) for n in range(1, 61)]
    assert looks == test.along(new[None], old[None], 0)[0].tolist() and (looks[0], looks[-1]) == (0, 1)


@given(
    st.integers(0, 1000),
    st.sampled_from([(0, None), (0.1, None), (None, 0.4), (0.1, 0.4)]),
    st.sampled_from([None, 40]),
    st.fixed_dictionaries(dict.fromkeys(["futility", "binary", "paired"], st.booleans())),
)
def test_a_replay_stops_where_single_looks_would(seed, asked, max_n, design):
    random = np.random.default_rng(seed)
    new = random.random(40) ** random.choice([0.2, 1, 5])
    run = scores(new.round() if design["binary"] else new, random.random(40) < 0.5)
    rule = StoppingRule(alpha=0.1, margin=asked[0], floor=asked[1], max_n=max_n, **design)
    looks = [(n, rule.look(run.first(n))) for n in range(1, 41)]
    expected = next((each for each in looks if each[1]), looks[-1])
    at, signals = rule.stops(Scores(*(arm[None] for arm in run)))
    assert (at[0], signals[0]) == expected


def test_wealth_is_the_mean_of_the_products():
    new, old = np.random.default_rng(0).integers(0, 9, (2, 30)) / 8
    wealth = np.average([np.prod(1 + share / 0.9 * (new - old + 0.1)) for share in SHARES], weights=WEIGHTS)
    bound = Betting(2 / wealth).lower_bound(new, old)
    assert bound == pytest.approx(-0.1, abs=1e-6)


def test_the_interval_covers_at_every_look():
    random, test = np.random.default_rng(1), Betting(0.4)
    runs = [(random.beta(0.3, 0.3, 60), (random.random(60) < 0.2).astype(float)) for _ in range(100)]
    highest = [max(test.lower_bound(new[:n], old[:n]) for n in range(10, 61, 10)) for new, old in runs]
    assert 0 < np.mean(np.array(highest) > 0.3) <= 0.2


def test_a_replay_keeps_pairs_together():
    old = np.arange(60) % 2
    task = scores(np.maximum(old, np.arange(60) < 20), old)
    shares = [
        np.mean(StoppingRule(alpha=0.05, paired=paired).replay([task], rounds=60, trials=200)[1] == Signal.BETTER)
        for paired in (True, False)
    ]
    assert shares[0] == 1
    assert shares[1] < 0.2


def test_sorted_scores_are_noticed_and_random_ones_are_not():
    random = np.random.default_rng(2)
    assert looks_sorted([np.repeat([1.0, 0], [8, 8])])
    assert looks_sorted([np.sort(random.random(30))])
    assert looks_sorted([np.tile(np.repeat([1.0, 0], 10), 10)])
    assert looks_sorted([np.repeat([1.0, 0], [3, 3])] * 10)
    runs = [
        (random.random(n) < rate).astype(float) for n, rate in product([0, 1, 15, 200], [0.02, 0.5]) for _ in range(500)
    ]
    assert sum(looks_sorted([run]) for run in runs) <= 2


def test_tasks_are_taken_in_turn_and_looked_at_after_whole_rounds():
    wins, ties = scores(np.ones(40), np.zeros(40)), scores(np.full(40, 0.5), np.full(40, 0.5))
    assert in_rounds([wins, ties]).candidate[:4].tolist() == [1, 0.5, 1, 0.5]
    at, signals = OPEN.replay([wins, ties, ties], rounds=40, trials=70)
    assert (at.tolist(), set(signals)) == ([3 * 8] * 70, {Signal.BETTER})


@pytest.mark.parametrize("size", [40, 400])
def test_a_replay_draws_no_item_twice(size):
    """Eight wins decide, and there are seven."""
    task = scores(np.arange(size) < 7, np.zeros(size))
    assert not OPEN.replay([task], rounds=40, trials=3000)[1].any()


def test_arms_have_as_many_pairs_as_the_shorter_has_items():
    assert scores(np.ones(5), np.ones(3)).pairs == 3


@pytest.mark.parametrize(("n", "k"), [(12, 6), (14, 7), (16, 8), (16, 4), (20, 5), (30, 2), (70, 2)])
@pytest.mark.parametrize("split", [0, 1])
def test_the_evidence_of_sorting_is_that_of_counting_orders(n, k, split):
    """Of the orders of k successes, 2 have two runs and n - 2 have three."""
    run = np.roll(np.arange(n) < k, split).astype(float)
    assert looks_sorted([run]) == (comb(n, k) / (6 * (n - 2) if split else 4) > 1000)


def test_the_bound_reaches_across_the_whole_range():
    assert Betting(0.05).lower_bound(np.ones(500), np.zeros(500)) > 0.95
    assert Betting(0.05).lower_bound(np.zeros(5), np.ones(5)) == -1
