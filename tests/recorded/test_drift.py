"""The look back's statistic. benchmarks/calibration/history.py measures it at full size."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import history
from gate.recorded.drift import Drift, Measure, run_noise


def runs_at(levels, n=500, seed=0, spread=0.05):
    random = np.random.default_rng(seed)
    return random.uniform(0.3, 0.6, n) + np.array(levels)[:, None] + random.normal(0, spread, (len(levels), n))


def drift(runs, **measure):
    return Drift(runs[:-1], runs[-1], Measure(**measure), 0.05)


def test_the_best_stretch_is_compared_with_the_latest_runs_and_the_change():
    runs = runs_at([0] * 6 + [0.1] * 5 + [0.07] * 9)
    found = drift(runs)
    assert (found.best, found.recent, found.n, found.lost) == (range(6, 11), 4, 500, True)
    reference = stats.ttest_rel(runs[-5:].mean(axis=0), runs[6:11].mean(axis=0)).confidence_interval(1 - found.level)
    assert found.estimator.value == pytest.approx(sum(reference) / 2)
    assert found.estimator.interval(found.level)[1] == pytest.approx(reference.high, abs=5e-4)


def test_a_change_that_repairs_the_loss_is_not_blocked():
    assert drift(runs_at([0.1] * 5 + [0] * 6)).lost
    assert not drift(runs_at([0.1] * 5 + [0] * 5 + [0.1])).lost


def test_the_direction_decides_what_a_loss_is():
    runs = runs_at([0] * 5 + [0.1] * 6)
    assert not drift(runs).lost
    assert drift(runs, higher=False).lost


def test_a_loss_within_the_margin_is_allowed():
    runs = runs_at([0.03] * 5 + [0] * 6)
    assert (drift(runs, allowed=0.02).lost, drift(runs, allowed=0.05).lost) == (True, False)


def test_items_that_a_run_lacks_are_left_out_of_that_comparison():
    runs = runs_at([0] * 12)
    runs[:, :100] -= 0.3
    runs[:7, :100] = np.nan
    assert not drift(runs).lost


def test_noise_that_a_whole_run_shares_is_no_loss():
    random = np.random.default_rng(1)
    blocked = [drift(runs_at(random.normal(0, 0.03, 30), 200, seed)).lost for seed in range(100)]
    assert sum(blocked) <= 1


def test_the_noise_between_runs_is_found_in_spite_of_a_real_step():
    levels = np.random.default_rng(2).normal(0, 0.02, 2000) + 0.3 * (np.arange(2000) > 1000)
    assert run_noise(runs_at(levels, 20, spread=0)) == pytest.approx(0.02, rel=0.08)
    assert run_noise(runs_at([0] * 5)) is None


def test_slow_loss_is_stopped_and_a_steady_branch_is_left_alone():
    assert np.median(history.losses(500, 9, earlier=7)) <= 0.06
    assert history.false_blocks(500, 20, earlier=7, shuffle=0.01) <= 0.1
