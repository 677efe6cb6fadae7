"""The reference is to run the product on fresh samples of the size that it asks for."""

import numpy as np
import pytest

from gate.items import Items, Labels
from gate.items.metric import Metric
from gate.judge.conclusion import Frame, conclude
from gate.judge.gates import judge_gate
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate
from gate.stats.power import chances


def judged(arms, paired=False, **options):
    sizes = [len(values) for values in arms.values()]
    labels = {"arm": Labels(np.repeat(np.arange(len(arms)), sizes), list(arms))}
    if paired:
        labels["item"] = Labels(np.concatenate([np.arange(n) for n in sizes]), list(map(str, range(sizes[0]))))
    items = Items(
        metrics={"score": np.concatenate(list(arms.values())).astype(float)},
        labels=labels,
        meanings={"score": Metric(name="score", low=0, high=1)},
    )
    alpha = options.pop("alpha", 0.05)
    return judge_gate(
        "compare", Gate(compare=Comparison(**{"baseline": "old"} | options)), ItemEvidence(items), alpha=alpha
    )


def need(arms, **options):
    return conclude([judged(arms, **options)], Frame())


def hits(k, n, unscored=0):
    return np.array([1] * k + [0] * (n - k - unscored) + [np.nan] * unscored)


@pytest.mark.parametrize(
    ("arms", "options", "expected", "method"),
    [
        ({"old": hits(7, 20), "new": hits(14, 20)}, {}, "pass", "exact"),
        ({"old": hits(128, 150), "new": hits(115, 150)}, {}, "fail", "exact"),
        ({"old": hits(7, 20), "new": hits(14, 20)}, {"lower_is_better": True}, "fail", "exact"),
        ({"old": hits(40, 50), "new": hits(40, 50)}, {"noninferiority": 0.1}, "pass", "exact"),
        ({"old": hits(10, 20), "new": hits(15, 20)}, {"min_lower_bound": 0.6}, "pass", "exact"),
        ({"old": hits(10, 20), "a": hits(14, 20), "b": hits(15, 20)}, {}, "pass", "exact"),
        ({"old": hits(10, 20, 2), "new": hits(16, 20)}, {"max_unscored": 1}, "pass", "exact"),
        ({"old": hits(20, 40), "new": np.roll(hits(25, 40), -2)}, {"paired": True}, "pass", "exact"),
        ({"old": hits(20, 40), "new": np.roll(hits(16, 40), -1)}, {"paired": True}, "fail", "exact"),
        ({"old": np.linspace(0, 0.9, 200), "new": np.linspace(0, 0.83, 200)}, {}, "fail", "approximate"),
    ],
)
def test_a_fresh_run_of_that_size_settles_it_four_times_in_five(arms, options, expected, method):
    verdict = need(arms, **options)
    assert (verdict.verdict, verdict.required_n_method) == ("inconclusive", method)
    assert ("approximation" in verdict.advice) == (method == "approximate")
    rng, runs, settled = np.random.default_rng(0), 300, 0
    for _ in range(runs):
        shared = rng.integers(len(arms["old"]), size=verdict.required_n)
        fresh = {
            name: v[shared] if "paired" in options else rng.choice(v, verdict.required_n) for name, v in arms.items()
        }
        settled += judged(fresh, **options).outcome == expected
    assert 0.73 < settled / runs < 0.89
    assert dict(verdict.power.series[expected])[verdict.required_n] >= chances.POWER


def test_it_is_above_the_present_n_and_reaches_the_tolerance():
    assert need({"old": hits(20, 20), "new": hits(20, 20)}).required_n == 72
    assert need({"old": hits(0, 5), "new": hits(3, 3)}, alpha=0.01).required_n == 5


def test_on_the_threshold_there_is_none_and_the_reason_says_why():
    verdict = need({"new": hits(15, 20)}, baseline=None, min_lower_bound=0.75)
    assert verdict.required_n is None and "sits on the threshold" in verdict.reason


def test_past_the_reach_of_enumeration_it_is_the_normal_approximation():
    verdict = need({"old": hits(250_000, 500_000), "new": hits(250_500, 500_000)}, tolerance=0)
    assert verdict.required_n_method == "approximate"
    assert verdict.required_n == pytest.approx((1.96 + 0.8416) ** 2 * 0.5 / 0.001**2, rel=0.06)
