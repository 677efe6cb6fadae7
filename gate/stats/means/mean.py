"""A mean, a difference of means and a ratio of means."""

import math

import numpy as np
from msgspec.structs import replace

from gate.stats.combinators import OneSided, Reciprocal, Rescaled, Unknown
from gate.stats.distributions import tail_root
from gate.stats.estimator import Estimator
from gate.stats.means import contributions
from gate.stats.means.contrast import Contrast
from gate.stats.question import Question
from gate.stats.sample import Floats, largest
from gate.stats.strata import Weighted

METHODS = ("guarded t", "Gaffke's bound and guarded t", "Gaffke's bound")
"""By the number of sides on which the guard is at a known bound."""
LOPSIDED = 1e4
"""Arms whose sizes differ by more than this factor are each taken in a unit of their own."""
FAR = 1e9
"""A ratio that is not ruled out this many times further off than its estimate is not bounded at all."""


def of_means(arms: tuple[Weighted, ...], question: Question, *, clustered: bool) -> Estimator:
    """An infinite value counts as the most extreme one seen. If it counts against the sample, a pass has no bound."""
    columns = [arm.sample.values for arm in arms]
    peaks = list(map(largest, columns))
    peak = max(peaks)
    if math.isinf(peak):
        seen = np.concatenate([column[np.isfinite(column)] for column in columns])
        if not len(seen):
            return Unknown(question.worst, "no finite value")
        clipped = _holding(arms, [np.clip(column, seen.min(), seen.max()) for column in columns])
        found = of_means(clipped, question, clustered=clustered)
        if any((column == sign * question.worst).any() for column, sign in zip(columns, (1, -1), strict=False)):
            return OneSided(found, question.worst, f"{found.method}; unscored items leave one side without a bound")
        return found
    scales = [_scale(peak)] * len(arms)
    if question.ratio and min(peaks) and min(peaks) < peak / LOPSIDED:
        scales = list(map(_power_of_two, peaks))
    if question.bounded or set(scales) == {1}:
        return _of_finite(arms, question, clustered)
    found = _of_finite(_holding(arms, list(map(np.divide, columns, scales))), question, clustered)
    unit = scales[0] / scales[1] if question.ratio else scales[0]
    return Rescaled(found, unit) if 0 < unit < math.inf else Unknown(unit, "the ratio is out of range")


def _scale(peak: float) -> float:
    """A unit in which the cubes of the values neither overflow nor vanish."""
    return 1.0 if 1e-30 < peak < 1e30 else _power_of_two(peak)


def _power_of_two(value: float) -> float:
    return math.ldexp(0.5, math.frexp(value)[1])


def _holding(arms: tuple[Weighted, ...], columns: list[Floats]) -> tuple[Weighted, ...]:
    return tuple(
        Weighted(replace(arm.sample, values=new), arm.weighting) for arm, new in zip(arms, columns, strict=True)
    )


def _of_finite(arms: tuple[Weighted, ...], question: Question, clustered: bool) -> Estimator:
    measured, aligned = (
        contributions.clusters(arms) if clustered else ([contributions.items(arm) for arm in arms], question.paired)
    )
    contrast = Contrast(measured, question, aligned=aligned, clustered=clustered)
    value = float(question.gap(*(each.mean for each in measured))) if len(arms) == 2 else contrast.x.mean
    if contrast.blind:
        return Unknown(value, "an arm has one cluster" if clustered else "the items show no spread")
    method = "cluster jackknife, guarded t" if clustered else METHODS[len(contrast.at_bound)]
    if not question.ratio:
        return Mean(contrast, question.named(method, arms))
    never_negative = all(arm.sample.values.min() >= 0 for arm in arms)
    if contrast.divisible:
        return MeanRatio(contrast, question.named(f"{method}, Fieller ratio", arms), never_negative=never_negative)
    if never_negative and contrast.x.mean > 0:
        return Reciprocal(_of_finite(arms[::-1], question, clustered))
    return Unknown(value, "the reference is not positive")


class Mean(Estimator):
    """The mean of one arm, or its difference from another's."""

    value: float
    method: str

    def __init__(self, contrast: Contrast, method: str) -> None:
        self.method = method
        self.value = contrast.estimate(1.0)
        self._sides = {sign: contrast.side(1.0, sign) for sign in (-1, 1)}
        self._standard_error = contrast.standard_error(1.0)
        self._range = (-1.0 if contrast.y else 0.0, 1.0) if contrast.bounded else (-math.inf, math.inf)

    def standard_error(self) -> float:
        return self._standard_error

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = (self.value + sign * side.margin(alpha) for sign, side in self._sides.items())
        return max(low, self._range[0]), min(high, self._range[1])

    def p_value(self, null: float) -> float:
        if not self._range[0] <= null <= self._range[1]:
            return 0.0
        if null == self.value:
            return 1.0
        return self._sides[1 if null > self.value else -1].p_value(abs(null - self.value))


class MeanRatio(Estimator):
    """The ratios r at which mean(x) - r mean(y) cannot be told from 0 (Fieller's method), for a positive mean(y).

    A bound exists only if the furthest ratio on its side is ruled out.
    """

    value: float
    method: str

    def __init__(self, contrast: Contrast, method: str, *, never_negative: bool) -> None:
        self.method = method
        self.value = contrast.origin
        self._contrast = contrast
        self._reference = contrast.y.mean if contrast.y else 1.0
        self._standard_error = contrast.standard_error(self.value) / self._reference
        far = FAR * max(abs(self.value), 1.0)
        self._ends = {-1: 0.0 if never_negative else -far, 1: far}
        self._open = {-1: 0.0 if never_negative else -math.inf, 1: math.inf}
        self._doubts = {sign: self._tail(end) for sign, end in self._ends.items()}

    def standard_error(self) -> float:
        return self._standard_error

    def interval(self, alpha: float) -> tuple[float, float]:
        return self._bound(alpha, -1), self._bound(alpha, 1)

    def p_value(self, null: float) -> float:
        if null < self._open[-1]:
            return 0.0
        null = min(max(null, self._ends[-1]), self._ends[1])
        return max(self._tail(null), self._doubts[1 if null > self.value else -1])

    def _tail(self, r: float) -> float:
        if r == self.value:
            return 1.0
        return self._contrast.side(r, 1 if r > self.value else -1).p_value(abs(self._contrast.estimate(r)))

    def _bound(self, alpha: float, sign: int) -> float:
        if self._doubts[sign] >= alpha:
            return self._open[sign]
        most = abs(self._ends[sign] - self.value)
        guess = self._contrast.side(self.value, sign).margin(alpha) / self._reference
        step = min(max(1.25 * guess, most / FAR / FAR, 1e-12 * abs(self.value)), most)
        while step < most and self._tail(self.value + sign * step) >= alpha:
            step = min(4 * step, most)
        share = tail_root(lambda share: self._tail(self.value + sign * step * share), alpha, 1.0, 0.0)
        return self.value + sign * step * share
