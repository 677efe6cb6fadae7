"""A quantile by nearest rank, and the difference or ratio of two, from order statistics alone."""

import math

import numpy as np

from gate.stats import student
from gate.stats.combinators import Unknown
from gate.stats.estimator import Estimator
from gate.stats.quantiles.rank_dependence import Dependence, in_clusters, in_pairs
from gate.stats.quantiles.ranks import Ranks, ranks
from gate.stats.question import Question
from gate.stats.sample import Floats
from gate.stats.strata import Weighted


def of_quantiles(arms: tuple[Weighted, ...], question: Question, p: float, *, clustered: bool) -> Estimator:
    ends = (0.0, 1.0) if question.bounded else (-math.inf, math.inf)
    ranked = [ranks(arm, p, ends) for arm in arms]
    values = [each.value for each in ranked]
    dependence = (
        in_clusters(arms, values, p) if clustered else in_pairs(arms, values, p) if question.paired else Dependence()
    )
    if dependence.df <= 0:
        return Unknown(values[0] if len(arms) == 1 else float(question.gap(*values)), "an arm has one cluster")
    if clustered:
        ranked = [
            ranks(arm, p, ends, design_effect=effect) for arm, effect in zip(arms, dependence.effects, strict=True)
        ]
    method = question.named("order statistics, cluster jackknife" if clustered else "order statistics", arms)
    if len(arms) == 1:
        return Quantile(ranked[0], method, df=dependence.df)
    return QuantileGap(ranked[0], ranked[1], method, question, dependence)


class Quantile(Estimator):
    """The exact, distribution-free interval. `df` is finite where the ranks' spread was estimated from clusters."""

    value: float
    method: str

    def __init__(self, ranks: Ranks, method: str, *, df: float = math.inf) -> None:
        self.value, self.method = ranks.value, method
        self._ranks, self._df = ranks, df

    def interval(self, alpha: float) -> tuple[float, float]:
        ranks, z = self._ranks, student.quantile(alpha, self._df)
        return float(ranks.values[ranks.down <= z][0]), float(ranks.values[ranks.up <= z][-1])

    def p_value(self, null: float) -> float:
        ranks = self._ranks
        sides = ranks.up[ranks.values >= null], ranks.down[ranks.values <= null]
        return student.p_value(max(float(side.min(initial=math.inf)) for side in sides), self._df)


class QuantileGap(Estimator):
    """The extreme differences, or ratios, of the pairs of order statistics that are jointly plausible.

    Those are the pairs whose two normal deviates reach into the ellipse that one deviate of z spans. Correlation
    between the arms tilts the ellipse.
    """

    value: float
    method: str

    def __init__(self, x: Ranks, y: Ranks, method: str, question: Question, dependence: Dependence) -> None:
        self.value, self.method = float(question.gap(x.value, y.value)), method
        self._x, self._y, self._ratio = x, y, question.ratio
        self._tilt, self._df = -dependence.correlation, dependence.df

    def interval(self, alpha: float) -> tuple[float, float]:
        z = student.quantile(alpha, self._df)
        return min(-self._furthest(z, -1), self.value), max(self._furthest(z, 1), self.value)

    def p_value(self, null: float) -> float:
        if null == self.value:
            return 1.0
        sign = 1 if null > self.value else -1
        rising, falling, values, others = self._arms(sign)
        # For each rank of the rising arm, the first of the falling arm that reaches the null, by bisection.
        short = np.full(len(values), -1)
        for power in reversed(range(len(others).bit_length())):
            trial = np.minimum(short + (1 << power), len(others) - 1)
            short = np.where(self._gaps(values, others[trial], sign) < sign * null, trial, short)
        possible = short + 1 < len(others)
        distances = self._distances(rising[possible], falling[short[possible] + 1])
        return student.p_value(float(distances.min(initial=math.inf)), self._df)

    def _furthest(self, z: float, sign: int) -> float:
        rising, falling, values, others = self._arms(sign)
        values, rising = values[rising <= z], np.maximum(rising[rising <= z], self._tilt * z)
        left = self._tilt * rising + np.sqrt((1 - self._tilt**2) * (z * z - rising * rising))
        return float(self._gaps(values, others[np.searchsorted(falling, left, side="right") - 1], sign).max())

    def _arms(self, sign: int) -> tuple[Floats, Floats, Floats, Floats]:
        """The deviates and then the values of the arm that must rise, and of the one that must fall, to go this way."""
        rising, falling = (self._x, self._y) if sign > 0 else (self._y, self._x)
        return rising.up, falling.down[::-1], rising.values, falling.values[::-1]

    def _gaps(self, rising: Floats, falling: Floats, sign: int) -> Floats:
        """The statistic times `sign`, growing as the arms move apart, and inf where it has no bound."""
        x, y = (rising, falling) if sign > 0 else (falling, rising)
        with np.errstate(all="ignore"):
            if not self._ratio:
                gaps = sign * (x - y)
            elif sign > 0:
                gaps = np.where(y > 0, np.maximum(x, 0) / y, np.inf)
            else:
                gaps = np.where(x >= 0, -np.fmax(x / np.maximum(y, 0), 0), np.inf)
        return np.where(np.isnan(gaps), np.inf, gaps)

    def _distances(self, a: Floats, b: Floats) -> Floats:
        """The Mahalanobis distance from the origin to each quadrant of deviates from a and from b upwards."""
        tilt = self._tilt
        corner = np.sqrt((a - tilt * b) ** 2 / (1 - tilt * tilt) + b * b)
        a_alone, b_alone = np.maximum(a, 0), np.maximum(b, 0)
        return np.where(tilt * a_alone >= b, a_alone, np.where(tilt * b_alone >= a, b_alone, corner))
