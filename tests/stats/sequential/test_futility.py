import numpy as np
from msgspec.structs import replace
from scipy import stats

from benchmarks.calibration.sequential import budgeted, futility_costs, outcomes
from gate.stats.sequential.futility import hopeless
from gate.stats.sequential.stopping import Signal


def test_a_run_is_hopeless_where_scipys_normal_tail_is_below_the_hope():
    gains = np.random.default_rng(0).normal(0.05, 1, (50, 99))
    found = hopeless(gains, 100, 2.5, 0.01)
    assert not found[:, :34].any()
    for n in 35, 60, 99:
        total, spread = gains[:, :n].sum(axis=1), gains[:, :n].std(axis=1)
        power = stats.norm.sf(2.5 * spread * 10, total * 100 / n, spread * np.sqrt(100 - n))
        assert np.array_equal(found[:, n - 1], power < 0.01)


def test_the_stop_adds_no_decision_and_changes_none():
    rule, runs = budgeted(90), outcomes(np.random.default_rng(1), 0.6, 0.5, (3000, 90))
    (at, signals), (sooner, eager) = rule.stops(runs), replace(rule, futility=True).stops(runs)
    decided = eager != Signal.FUTILE
    assert (sooner <= at).all() and (sooner < at).any()
    assert np.array_equal(eager[decided], signals[decided])


def test_equal_arms_use_at_most_55_percent_for_2_points_of_power():
    (_, used, _), lost, _ = futility_costs(budgeted(130), 0.4, 0, 6000)
    assert used <= 0.55
    assert 0 < lost <= 0.02
