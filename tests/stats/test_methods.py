import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration import designs, simulation
from gate.stats.methods import Sample, estimator
from gate.stats.rates.counts import Rate, RateDifference
from gate.stats.rates.pairs import PairedDifference

INF = math.inf
DATA = {
    "binary": lambda random, n: 1.0 * (random.random(n) < random.choice([0, 0.1, 0.5, 0.97, 1])),
    "score": lambda random, n: random.beta(2, 0.5, n),
    "times": lambda random, n: random.lognormal(random.normal(), 1, n),
    "rewards": lambda random, n: random.normal(random.normal(0, 3), 1, n),
    "grades": lambda random, n: 1.0 * random.poisson(random.choice([0.05, 3]), n),
    "constant": lambda random, n: np.full(n, random.choice([-2.0, 0.0, 0.1, 7.0])),
    "unscored": lambda random, n: np.where(random.random(n) < 0.2, random.choice([-INF, INF]), random.random(n)),
    "extreme": lambda random, n: random.random(n) * 10.0 ** random.choice([-300, -20, 0, 20, 300]),
}


@st.composite
def studies(draw):
    """The arms and the options of any design, on any kind of data."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    kind = random.choice(list(DATA))
    two, paired, tasks, clusters, ratio, higher = random.random(6) < [0.8, 0.4, 0.4, 0.25, 0.4, 0.5]
    sizes = random.choice([1, 2, 5, 30, 120], 1 + two, p=[0.05, 0.05, 0.1, 0.4, 0.4])

    def codes(wanted, n):
        return random.integers(0, 6, n) if wanted else None

    arms = [Sample(DATA[kind](random, n), codes(tasks, n), codes(clusters, n)) for n in sizes]
    if two and paired:
        arms[1] = Sample(DATA[kind](random, sizes[0]), arms[0].strata, arms[0].clusters)
    options = {"paired": paired, "ratio": ratio, "higher_is_better": higher, "bounded": kind in ("binary", "score")}
    return arms, options | {
        "statistic": random.choice(["mean", "mean", "median", "p90"]),
        "bootstrap": random.random() < 0.1,
    }


@settings(max_examples=600)
@given(studies(), st.sampled_from([0.3, 0.05, 1e-3, 1e-9]))
def test_the_interval_holds_the_value_and_agrees_with_the_test(study, alpha):
    found = estimator(*study[0], **study[1])
    low, high = found.interval(alpha)
    assert low <= found.value <= high
    assert found.interval(alpha / 10)[0] <= low and found.interval(alpha / 10)[1] >= high
    finite = [each for each in (low, found.value, high) if math.isfinite(each)]
    slack = 1e-6 * max(map(abs, finite), default=0)
    for null in {0.0, 1.0, -0.05, *(each + step * slack for each in finite for step in (-3, 3))}:
        if min(abs(null - low), abs(null - high)) > slack:
            assert (found.p_value(null) < alpha) == (not low <= null <= high)


@settings(max_examples=300)
@given(studies(), st.integers(0, 99))
def test_neither_the_order_of_items_nor_the_codes_change_a_bit(study, seed):
    arms, options = study
    names = np.random.default_rng(seed).permutation(9)

    def shuffled(arm):
        order = np.random.default_rng(seed).permutation(len(arm))
        return Sample(arm.values[order], *(None if c is None else names[c[order]] for c in (arm.strata, arm.clusters)))

    one, other = estimator(*arms, **options), estimator(*map(shuffled, arms), **options)
    assert (one.value, one.interval(0.05), one.p_value(0.5)) == (other.value, other.interval(0.05), other.p_value(0.5))


def test_plain_successes_get_the_exact_methods():
    ours, theirs = Sample(np.array([1.0, 1, 1, 0, 0])), Sample(np.array([0.0, 0, 1, 1, 0]))
    assert estimator(ours, statistic="rate") == Rate(3, 5)
    assert estimator(ours, theirs, statistic="mean", bounded=True) == RateDifference(3, 5, 2, 5)
    assert estimator(ours, theirs, statistic="rate", paired=True) == PairedDifference(2, 1, 5)


@pytest.mark.parametrize("statistic", ["mean", "median"])
@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.parametrize("centre", [-100, 0.01])
def test_a_ratio_over_a_reference_that_may_be_negative_has_no_bounds(statistic, bootstrap, centre):
    noise = np.linspace(-1, 1, 200)
    arms = Sample(200 * np.sign(centre) + noise), Sample(centre + noise)
    found = estimator(*arms, statistic=statistic, ratio=True, bootstrap=bootstrap)
    assert found.interval(0.05) == (-INF, INF) and found.p_value(0.95) > 0.9


@pytest.mark.parametrize("statistic", ["rate", "median"])
def test_zero_over_zero_rules_out_no_ratio(statistic):
    zeros = Sample(np.zeros(200))
    found = estimator(zeros, zeros, statistic=statistic, ratio=True)
    assert found.interval(0.05)[0] <= 0 and found.interval(0.05)[1] == INF and found.p_value(1) == 1


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(("statistic", "function"), [("mean", np.mean), ("median", np.median)])
def test_the_bootstrap_is_close_to_scipys(paired, statistic, function):
    random = np.random.default_rng(2)
    y = random.lognormal(size=401)
    x = y * random.lognormal(0, 0.5, 401)

    def ratio(x, y, axis):
        return function(x, axis=axis) / function(y, axis=axis)

    low, high = stats.bootstrap(
        (x, y), ratio, paired=paired, method="percentile", n_resamples=4000, rng=random
    ).confidence_interval
    found = estimator(Sample(x), Sample(y), statistic=statistic, ratio=True, paired=paired, bootstrap=True)
    assert found.method.startswith("percentile bootstrap")
    assert found.interval(0.05) == pytest.approx((low, high), abs=0.06 * (high - low))


@pytest.mark.parametrize(
    ("sample", "statistic"),
    [
        (Sample(np.arange(50.0)), "p90"),
        (Sample(np.ones(500)), "rate"),
        (Sample(np.append(np.full(500, 3.0), 9)), "mean"),
        (Sample(np.arange(500.0), clusters=np.arange(500) // 50), "mean"),
    ],
)
def test_the_bootstrap_gives_way_where_it_cannot_work(sample, statistic):
    found = estimator(sample, statistic=statistic, bootstrap=True)
    assert found.interval(0.05) == estimator(sample, statistic=statistic).interval(0.05)
    assert "does not suit" in found.method


@pytest.mark.parametrize("form", simulation.FORMS, ids=lambda form: form.name)
@pytest.mark.parametrize(("statistic", "n"), [("mean", 20), ("p90", 50)])
def test_lognormal_data_pass_falsely_no_more_than_they_may(form, statistic, n):
    trial, truth = form.trial(simulation.LOGNORMAL, statistic, n), form.truth(simulation.LOGNORMAL, statistic)
    assert not simulation.excessive(max(simulation.misses(trial, truth, 1000, simulation.seeded(n))), 0.025, 1000)


@pytest.mark.parametrize("design", ["50 pairs", "50 tasks, opposite mixes", "5 clusters of 100"])
@pytest.mark.parametrize("metric", ["rate near 0.95", "mean time, ratio"])
def test_each_design_holds_its_level_at_the_margin(design, metric):
    truth = designs.truth(metric, 0.3, designs.DESIGNS[design][1])
    rates = simulation.misses(designs.trial(design, metric, 0.3), truth, 600, simulation.seeded(design))
    assert not simulation.excessive(max(rates), 0.025, 600)


@pytest.mark.parametrize("sizes", [(0,), (0, 5), (5, 0)])
def test_an_arm_without_items_has_no_bounds(sizes):
    assert estimator(*(Sample(np.ones(n)) for n in sizes), statistic="rate").interval(0.05) == (-INF, INF)


def test_only_a_mean_of_zeros_and_ones_in_every_arm_is_counted():
    ones, partial = Sample(np.ones(80)), Sample(np.tile([1, 0.87], 40))
    assert estimator(partial, statistic="mean", bounded=True).value == pytest.approx(0.935)
    assert estimator(ones, partial, statistic="mean", bounded=True).value == pytest.approx(0.065)
    assert estimator(Sample(np.array([1.0, 1, 0])), statistic="median", bounded=True).value == 1


def test_pairs_are_not_weighted_by_task():
    tasks, (ours, theirs) = np.repeat([0, 1], [10, 30]), np.random.default_rng(0).random((2, 40))
    found = estimator(Sample(ours, tasks), Sample(theirs, tasks), statistic="mean", paired=True)
    plain = estimator(Sample(ours), Sample(theirs), statistic="mean", paired=True)
    assert (found.method, found.interval(0.05)) == ("guarded t (paired)", plain.interval(0.05))


def ramp(n, **design):
    return Sample(np.arange(float(n)), **design)


@pytest.mark.parametrize(
    ("arms", "options", "suits"),
    [
        ([ramp(500)], {"statistic": "p90"}, True),
        ([ramp(499)], {"statistic": "p90"}, False),
        ([ramp(500), ramp(499)], {"statistic": "p10"}, False),
        ([ramp(51)], {}, True),
        ([ramp(51), ramp(50)], {}, False),
        ([ramp(200_001), ramp(60)], {}, False),
        ([Sample(np.tile([0.0, 1], 200))], {"statistic": "rate"}, False),
        ([ramp(100, strata=np.arange(100) % 2)] * 2, {}, False),
        ([ramp(100), Sample(np.arange(100.0) - (np.arange(100) < 50) / 2)], {"paired": True}, True),
        ([ramp(100), Sample(np.arange(100.0) - (np.arange(100) < 49) / 2)], {"paired": True}, False),
    ],
)
def test_where_the_bootstrap_takes_over(arms, options, suits):
    found = estimator(*arms, **{"statistic": "mean"} | options, bootstrap=True)
    assert found.method.startswith("percentile bootstrap") is suits


@pytest.mark.parametrize("bootstrap", [False, True])
@pytest.mark.parametrize("two", [False, True])
def test_a_bound_that_many_items_share_is_not_ruled_out(bootstrap, two):
    arms = [Sample(np.repeat([3.0, 4, 5], [96, 8, 97])), Sample(np.zeros(201))][: 1 + two]
    found = estimator(*arms, statistic="median", bootstrap=bootstrap)
    assert found.interval(0.05) == (3, 5)
    assert min(map(found.p_value, (3, 5))) > 0.3 and found.p_value(4) == 1


def test_at_a_fine_level_the_bootstrap_is_no_narrower_than_the_default():
    found, default = (estimator(ramp(60), statistic="mean", bootstrap=flag).interval(1e-6) for flag in (True, False))
    assert found == default
