"""What is taken to be true of a metric, and the models of a check that follow from it.

A change is in the unit of the tolerance. The models are those that give `compare` its required n.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Protocol, cast

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.items.lookup import Scale
from gate.items.units import Units
from gate.judge import forecast
from gate.judge.forecast import Asked, Forecast
from gate.measure.statistic import measure
from gate.spec.gate import Check
from gate.stats.distributions import NORMAL, Floats
from gate.stats.estimator import Estimator
from gate.stats.power.chances import Scaled
from gate.stats.rates.counts import Rate, RateDifference
from gate.stats.rates.pairs import PairedDifference

WHOLE = 10**15
"""A rate is taken as a count of this many."""
DRAWS = 24
DRAWN_ITEMS = 24_000
"""The width of a score's interval is taken from this many runs, or from fewer that have this many items in all."""


class TrueMetric(Protocol):
    @property
    def level(self) -> float:
        """The baseline's rate or mean."""

    @property
    def paired(self) -> bool: ...

    def changes(self) -> tuple[float, float]:
        """The least and the greatest change that can be."""

    def value(self, check: Check, change: float) -> float:
        """What the check's statistic estimates."""

    def forecasts(self, asked: Sequence[Asked], change: float, n: int) -> list[list[Forecast]]:
        """Equally likely ways in which a run of n can go, each with the models of all the checks."""

    def least_ps(self, n: int, shape: tuple[int, int]) -> Floats:
        """For some tasks of n items that have not changed, the least p-value that each could give."""


class TrueRates(Struct, frozen=True, kw_only=True):
    """A drop breaks a share of what would have succeeded, and a rise mends a share of what would have failed."""

    level: float
    flips: float | None = None
    """The share of pairs on which two equal arms differ. None for unpaired arms."""

    @property
    def paired(self) -> bool:
        return self.flips is not None

    def changes(self) -> tuple[float, float]:
        return -self.level, 1 - self.level

    def value(self, check: Check, change: float) -> float:
        return change if check.reference else min(max(self.level + change, 0), 1)

    def untouched(self, change: float) -> float:
        """The share of the flips that a change leaves."""
        room = self.level if change < 0 else 1 - self.level
        return max(0.0, 1 - abs(change) / room) if room else 1.0

    def discordance(self, change: float) -> float:
        return (self.flips or 0) * self.untouched(change) + abs(change)

    def forecasts(self, asked: Sequence[Asked], change: float, n: int) -> list[list[Forecast]]:
        true = [replace(one, found=replace(one.measured, estimator=self._counted(one.check, change))) for one in asked]
        return [forecast.enumerated([(one, 1.0) for one in true])]

    def least_ps(self, n: int, shape: tuple[int, int]) -> Floats:
        random = np.random.default_rng(0)
        drawn = (
            random.binomial(2 * n, self.level, shape) if self.flips is None else random.binomial(n, self.flips, shape)
        )
        counts, places = np.unique(drawn, return_inverse=True)
        tasks = (
            PairedDifference(k, 0, n) if self.paired else RateDifference(k // 2, n, k - k // 2, n)
            for k in counts.tolist()
        )
        return np.array([task.least_p() for task in tasks])[places].reshape(shape)

    def _counted(self, check: Check, change: float) -> Estimator:
        successes = round(WHOLE * min(max(self.level + change, 0), 1))
        if not check.reference:
            return Rate(successes, WHOLE)
        if not self.paired:
            return RateDifference(successes, WHOLE, round(WHOLE * self.level), WHOLE)
        better, worse = (round(WHOLE * (self.discordance(change) + side) / 2) for side in (change, -change))
        return PairedDifference(better, worse, WHOLE)


class TrueScores:
    """`scores` are the baseline's. `noise` is how the same items differ between equal arms, as likely up as down.

    It is None for unpaired arms. On pairs, a change comes in steps of the noise's own size, and so falls on only some
    items. That is harder to see than one that moves them all alike.
    """

    def __init__(self, scale: Scale, scores: Floats, noise: Floats | None) -> None:
        self.scale, self.scores, self.noise = scale, scores, noise
        self.level, self.paired = float(scores.mean()), noise is not None
        self._unit = 1.0 if scale.bounded else abs(self.level)
        self._runs, self._spread = cache(self._drawn), cache(self._item_spread)
        self._measured: dict[tuple[str, float, int], list[Scaled]] = {}

    @classmethod
    def normal(cls, scale: Scale, level: float, sd: float, *, paired: bool) -> "TrueScores":
        deviates = np.array([NORMAL.inv_cdf((rank + 0.5) / 400) for rank in range(400)])
        deviates *= sd / deviates.std()
        return cls(scale, level + deviates, np.random.default_rng(0).permutation(deviates) if paired else None)

    def changes(self) -> tuple[float, float]:
        if self.scale.bounded:
            return self.scale.low - self.level, self.scale.high - self.level
        return -1.0, 10.0

    def value(self, check: Check, change: float) -> float:
        if check.over:
            return 1 + change
        return change * self._unit + (0 if check.reference else self.level)

    def forecasts(self, asked: Sequence[Asked], change: float, n: int) -> list[list[Forecast]]:
        each = [[self._changed(run, one.check, change) for run in self._models(one, n)] for one in asked]
        return list(map(list, zip(*each, strict=True)))

    def least_ps(self, n: int, shape: tuple[int, int]) -> Floats:
        return np.zeros(shape)

    def _models(self, one: Asked, n: int) -> list[Scaled]:
        """The real interval of each of some runs of equal arms."""
        check, size = one.check, min(max(n, 2), DRAWN_ITEMS)
        key = repr(check), one.alpha, size
        if key not in self._measured:
            runs = [arms if check.reference else arms[1:] for arms in self._runs(size)]
            found = [measure(check, self.scale, arms, paired=self.paired and len(arms) > 1) for arms in runs]
            models = forecast.scaled([(replace(one, found=run), 1.0) for run in found])
            self._measured[key] = [cast(Scaled, model.passing) for model in models]
        return self._measured[key]

    def _changed(self, run: Scaled, check: Check, change: float) -> Forecast:
        """That interval around an estimate that varies as it truly does."""
        unit = math.sqrt(run.n) * (self._unit if check.over else 1)
        even, spread = (self._spread(bool(check.reference), abs(size) * self._unit) / unit for size in (0, change))
        value = self.value(check, change) * (1 if check.floor is not None else -1)
        low, high = (error + spread - even for error in run.errors)
        model = replace(run, value=value, spread=spread, errors=(low, high))
        return Forecast(model, model)

    def _item_spread(self, compared: bool, change: float) -> float:
        """The standard deviation of what one item adds to a check's statistic."""
        if not compared or self.noise is None:
            return float(self.scores.std()) * math.sqrt(1 + compared)
        variance = float(self.noise.var())
        step = variance / (float(np.abs(self.noise).mean()) or 1)
        return math.sqrt(variance + max(0.0, change * (step - change)))

    def _drawn(self, n: int) -> list[list[Units]]:
        """Every item comes up equally often in all the runs together, so that few runs are enough."""
        draws, random = min(DRAWS, DRAWN_ITEMS // n), np.random.default_rng(0)
        order = np.argsort(self.scores if self.noise is None else self.noise, kind="stable")
        evenly = order[((np.arange(draws * n) + 0.5) * len(order) / (draws * n)).astype(int)]
        chosen, others = (random.permutation(evenly).reshape(draws, n) for _ in range(2))
        theirs = self.scores[chosen]
        ours = self.scores[others] if self.noise is None else theirs + self.noise[chosen]
        return [[Units(values=own), Units(values=other)] for own, other in zip(ours, theirs, strict=True)]
