"""The method for each design. The design alone picks it, never the result; docs/methods.md gives the reasons."""

import math

import numpy as np

from gate.stats import statistics
from gate.stats.combinators import Hull, OverPositive, Unknown, Wrapper
from gate.stats.estimator import Estimator
from gate.stats.question import Question
from gate.stats.rates.counts import Rate, RateDifference, UnconditionalDifference
from gate.stats.rates.pairs import PairedDifference
from gate.stats.rates.stratified import StratifiedDifference
from gate.stats.sample import Floats, Sample
from gate.stats.strata import Weighted, stratify

__all__ = ["Sample", "estimator"]


def estimator(
    sample: Sample,
    reference: Sample | None = None,
    *,
    statistic: str,
    ratio: bool = False,
    paired: bool = False,
    bounded: bool = False,
    higher_is_better: bool = True,
    bootstrap: bool = False,
    test: str = "fisher",
) -> Estimator:
    """The rate, mean, median or pNN of a sample, less that of a reference or, with `ratio`, over it.

    `bounded` says that values lie in 0..1. `higher_is_better` says which bound a pass rests on: infinite values and
    undefined ratios count against that one. `test` decides whether two plain, unpaired rates differ.

    >>> scores = Sample(np.array([0.9, 0.8, 1.0, 0.7, 0.9] * 20))
    >>> [round(bound, 2) for bound in estimator(scores, statistic="mean", bounded=True).interval(0.05)]
    [0.82, 0.88]
    """
    if statistics.named(statistic).of_ratios and reference is not None:
        ratios = Sample(_ratios(sample.values, reference.values), clusters=sample.clusters)
        found = estimator(ratios, statistic=statistic, higher_is_better=higher_is_better)
        return Wrapper(found, f"{found.method} of each item's ratio (paired)")
    two = reference is not None
    question = Question(
        p=statistics.named(statistic).quantile,
        ratio=ratio and two,
        paired=paired and two,
        bounded=bounded or statistic == "rate",
        worst=-math.inf if higher_is_better else math.inf,
        test=test,
    )
    if not len(sample) or (reference is not None and not len(reference)):
        return Unknown(question.worst, "no items")
    # Paired arms share their mix of tasks. There, and for one arm, ignoring the strata can only widen the interval.
    if reference is None or paired:
        arms: tuple[Weighted, ...] | None = tuple(Weighted(each) for each in (sample, reference) if each is not None)
    else:
        arms = stratify(sample, reference)
    if arms is None:
        return Unknown(question.worst, "the arms share no task")

    found = _default(arms, question)
    if bootstrap:
        found = _bootstrapped(found, arms, question)
    if question.ratio and arms[1].sample.values.min() < 0:
        denominator = _default(arms[1:], question.alone())
        if not 0 < denominator.value < math.inf:
            return Unknown(found.value, "the reference is not positive")
        return OverPositive(found, denominator)
    return found


def _ratios(values: Floats, references: Floats) -> Floats:
    """Two zeros, or two items that never finished, are alike."""
    with np.errstate(all="ignore"):
        return np.where(values == references, 1.0, values / references)


def _default(arms: tuple[Weighted, ...], question: Question) -> Estimator:
    """Clusters only ever widen the interval that the items give."""
    found = (
        _counted(arms, question) if _binary(arms, question) and not question.ratio else _measured(arms, question, False)
    )
    return Hull(_measured(arms, question, True), found) if _clustered(arms) else found


def _binary(arms: tuple[Weighted, ...], question: Question) -> bool:
    columns = (arm.sample.values for arm in arms)
    return question.bounded and question.p is None and all(((each == 0) | (each == 1)).all() for each in columns)


def _clustered(arms: tuple[Weighted, ...]) -> bool:
    return all(arm.sample.clusters is not None for arm in arms)


def _counted(arms: tuple[Weighted, ...], question: Question) -> Estimator:
    columns = [arm.sample.values for arm in arms]
    if question.paired:
        better, worse = np.count_nonzero(columns[0] > columns[1]), np.count_nonzero(columns[0] < columns[1])
        return PairedDifference(int(better), int(worse), len(columns[0]))
    if arms[0].weighting and arms[1].weighting:
        ours, theirs = arms[0].weighting, arms[1].weighting
        return StratifiedDifference(ours.hits(columns[0]), ours.counts, theirs.hits(columns[1]), theirs.counts)
    counts = [count for column in columns for count in (int(column.sum()), len(column))]
    if len(arms) == 1:
        return Rate(*counts)
    if question.test == "fisher" or _clustered(arms):
        return RateDifference(*counts)
    k, n, reference_k, reference_n = counts
    return UnconditionalDifference(k, n, reference_k, reference_n, question.test)


def _measured(arms: tuple[Weighted, ...], question: Question, clustered: bool) -> Estimator:
    """Imported here, since a plain success rate needs neither."""
    if question.p is None:
        from gate.stats.means.mean import of_means

        return of_means(arms, question, clustered=clustered)
    from gate.stats.quantiles.quantile import of_quantiles

    return of_quantiles(arms, question, question.p, clustered=clustered)


def _bootstrapped(default: Estimator, arms: tuple[Weighted, ...], question: Question) -> Estimator:
    from gate.stats import resampled

    plain = not (_clustered(arms) or arms[0].weighting or _binary(arms, question))
    columns = [arm.sample.values for arm in arms]
    if plain and resampled.suits(columns, question):
        return resampled.Resampled(default, columns, question)
    return Wrapper(default, f"{default.method}; the bootstrap does not suit these items")
