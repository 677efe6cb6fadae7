"""`required_n` of whole gates. The references are SciPy's binomial and normal distributions."""

import math
from itertools import count

import numpy as np
import pytest
from scipy import stats

from gate.judge.conclusion import Frame, conclude
from gate.stats.combinators import Unknown
from gate.stats.methods import Sample, estimator
from gate.stats.rates.counts import RateDifference
from gate.stats.rates.pairs import PairedDifference
from gate.verdict import Outcome, Proof
from tests.judge.evidence import Fixed, judged, measured, rate

FLOOR = {"above": 0.5}


def settled(found, *checks):
    return conclude([judged(found, *checks)], Frame())


def clears(n, true, floor=0.5):
    return stats.binom.sf(stats.binom.isf(0.025, n, floor), n, true)


def least(chance, start=21):
    return next(n for n in count(start) if min(map(chance, (n, n + 1, n + 2))) >= 0.8)


ALONE = least(lambda n: clears(n, 0.7))


@pytest.mark.parametrize(("k", "key", "bar"), [(16, "above", 0.6), (4, "below", 0.4), (16, "below", 0.6)])
def test_a_floor_or_ceiling_on_a_rate(k, key, bar):
    verdict = settled({"new": rate(k, 20)}, {key: bar})
    assert (verdict.required_n, verdict.required_n_method) == (least(lambda n: clears(n, 0.8, 0.6)), "exact")


def test_lower_is_better_mirrors_a_paired_check():
    up = settled({"new": measured(PairedDifference(6, 2, 40), 40)}, {"minus": "old", "above": -0.02})
    down = settled({"new": measured(PairedDifference(2, 6, 40), 40)}, {"minus": "old", "below": 0.02})
    assert up.required_n and (up.required_n, up.power) == (down.required_n, down.power)


def test_several_paired_candidates_are_sized_approximately():
    """By Connor's formula, with the power at which five independent checks all pass four times in five."""
    found = dict.fromkeys("abcde", measured(PairedDifference(120, 100, 1000), 1000))
    verdict = settled(found, *({"arm": arm, "minus": "old", "above": 0} for arm in found))
    expected = (1.96 + stats.norm.ppf(0.8**0.2)) ** 2 * 0.22 / 0.02**2
    assert (verdict.required_n, verdict.required_n_method) == (pytest.approx(expected, rel=0.08), "approximate")


@pytest.mark.parametrize(
    ("other", "method"),
    [({}, "exact"), ({"metric": "other"}, "approximate"), ({"role": "cautions"}, "approximate")],
)
def test_two_checks_must_both_pass(other, method):
    verdict = settled({"new": rate(14, 20), "b": rate(14, 20)}, FLOOR, FLOOR | {"arm": "b"} | other)
    assert (verdict.required_n, verdict.required_n_method) == (least(lambda n: clears(n, 0.7) ** 2), method)


def test_a_band_needs_both_sides():
    verdict = settled({"new": rate(14, 20)}, {"above": 0.5, "below": 0.85})
    expected = least(lambda n: clears(n, 0.7) * clears(n, 0.3, 0.15))
    assert (verdict.required_n, verdict.required_n_method) == (expected, "approximate")


@pytest.mark.parametrize("second", [{"minus": "older"}, {"minus": "new"}])
def test_differences_from_several_references_are_no_exact_model(second):
    found = dict.fromkeys(("new", "b"), measured(RateDifference(14, 20, 7, 20), 20))
    verdict = settled(found, {"minus": "old", "above": 0}, {"arm": "b", "above": 0} | second)
    assert verdict.required_n > 37 and verdict.required_n_method == "approximate"


def test_the_order_of_a_floor_and_a_difference_does_not_matter():
    found = {"new": measured(RateDifference(14, 20, 7, 20), 20), "b": rate(18, 20)}
    checks = {"minus": "old", "above": 0}, {"arm": "b", "above": 0.1}
    assert settled(found, *checks).required_n == settled(found, *checks[::-1]).required_n == 37


@pytest.mark.parametrize(
    ("keys", "share"), [({"total": 80}, 4), ({"excluded": 20}, 2)], ids=["a quarter of the rows", "half excluded"]
)
@pytest.mark.parametrize("scope", [{"where": {"device": "phone"}}, {"by": "task"}, {"curve": "t"}])
def test_a_check_on_some_rows_asks_for_a_whole_run_that_holds_enough_of_them(keys, share, scope):
    found = rate(14, 20, **keys)
    verdict = settled({"new": found if "where" in scope else {"only": found}}, FLOOR | scope)
    expected = least(lambda n: clears(round(n / share), 0.7), 20 * share)
    assert (verdict.required_n, verdict.required_n_method) == (expected, "approximate")


def test_it_reaches_min_n():
    assert settled({"new": rate(20, 20)}, FLOOR | {"min_n": 200}).required_n == 200
    assert settled({"new": rate(20, 20, total=30)}, FLOOR | {"min_n": 201, "where": {"a": 1}}).required_n == 302
    assert settled({"new": rate(20, 20)}, FLOOR | {"min_n": 200, "interval": "none"}).required_n == 200


@pytest.mark.parametrize(("statistic", "n", "tail"), [("median", 4, 0.5), ("p90", 20, 0.1), ("p99", 200, 0.01)])
def test_it_reaches_the_n_at_which_a_quantile_has_an_upper_bound(statistic, n, tail):
    found = measured(estimator(Sample(np.linspace(1, 2, n)), statistic=statistic), n)
    verdict = settled({"new": found}, {"statistic": statistic, "below": 100})
    assert verdict.required_n == next(size for size in count(1) if stats.binom.pmf(0, size, tail) < 0.025)


@pytest.mark.parametrize(("n", "reference_n", "worth"), [(400, None, 400), (300, 600, 400)])
@pytest.mark.parametrize(("key", "bar", "error"), [("above", 9, 1), ("below", 11, 2), ("above", 11, 2)])
def test_any_other_check_is_scaled_from_the_side_that_would_decide(n, reference_n, worth, key, bar, error):
    found = measured(Fixed(10 - 1.96, 10, 10 + 2 * 1.96), n, reference_n=reference_n)
    verdict = settled({"new": found}, {"statistic": "mean", key: bar})
    assert verdict.required_n == pytest.approx(worth * (error * stats.norm.isf([0.025, 0.2]).sum()) ** 2, rel=0.002)


def test_the_tolerance_waits_for_enough_items_and_counts_their_clusters():
    found = measured(Fixed(-0.001, 0, 0.001), 20, units=5)
    verdict = settled({"new": found}, {"statistic": "mean", "minus": "old", "above": 0, "tolerance": 0.05})
    assert verdict.required_n == 72 and "72 items per arm, in 18 clusters," in verdict.advice


@pytest.mark.parametrize(
    ("second", "role", "why"),
    [
        (rate(0, 20), "cautions", "cannot lift a caution"),
        (rate(6, 20), "cautions", "no sample size is likely"),
        (rate(10, 20, unscored=3), "decides", "while this share is unscored"),
        (measured(Fixed(-math.inf, 0.7, math.inf)), "decides", "too few independent items"),
        (measured(Fixed(-math.inf, 0.7, 0.9)), "decides", "too few independent items"),
        (
            measured(Unknown(0.7, "the reference is not positive")),
            "decides",
            "settle it: the reference is not positive",
        ),
        (measured(Fixed(0, math.inf, math.inf)), "decides", "Without a finite estimate"),
        (measured(Fixed(0, 0.7, 1), 0), "decides", "Without a finite estimate"),
    ],
)
def test_where_no_n_would_do_the_reason_says_why(second, role, why):
    verdict = settled({"new": rate(14, 20), "b": second}, FLOOR, FLOOR | {"arm": "b", "role": role})
    assert (verdict.verdict, verdict.required_n) == ("inconclusive", None) and why in verdict.reason


def test_checks_that_cannot_hold_the_gate_back_ask_for_nothing():
    found = {"new": rate(14, 20), "b": rate(10, 20), "c": rate(20, 20)}
    others = [FLOOR | {"arm": "b", "role": role} for role in ("vetoes", "reports")]
    assert settled(found, FLOOR, *others, FLOOR | {"arm": "c"}).required_n == ALONE


def test_the_neediest_gate_sets_it():
    def need(*hits):
        return conclude([judged({"new": rate(k, 20)}, FLOOR, name=str(k)) for k in hits], Frame()).required_n

    assert need(14, 20) == ALONE < need(13) == need(14, 13)
    assert need(14, 10) is need(14, 0) is None


def test_a_proof_that_holds_the_gate_back_leaves_none():
    proofs = [Proof(name="p", result=result, detail=".") for result in (Outcome.PASS, Outcome.INCONCLUSIVE)]
    gate = judged({"new": rate(14, 20)}, FLOOR)
    assert [conclude([gate.proved([proof])], Frame()).required_n for proof in proofs] == [ALONE, None]
