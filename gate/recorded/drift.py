"""Whether a branch has slowly fallen below the best level that it is shown to have had.

A change of half a point hides in the noise of one comparison, and fifty of them do not. The present level is the
change's run together with the last few recorded ones. It is tested against each stretch of earlier runs, at a level
that is divided among those stretches and among a run of changes.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gate.stats import methods, statistics, student
from gate.stats.combinators import Rescaled
from gate.stats.estimator import Estimator
from gate.stats.sample import Codes, Floats, Sample

CHANGES = 50
"""The error rate is that of this many changes in a row."""
LOOKS = 20
"""Changes in a row share most of their present level, so they count as fewer tests than they are.
`python -m benchmarks.calibration --only history` measures the error rate that results."""
STRETCH = 5
"""The runs whose mean is one level."""
STEPS = 5
"""With fewer steps from run to run, nothing is known of the noise that all items of a run share."""
REAL_STEP = 6
"""A step this many times the median one is a real change, and no part of that noise."""


@dataclass(frozen=True, kw_only=True)
class Measure:
    """What is compared. `allowed` is a loss that the gate's own margin accepts."""

    statistic: str = "mean"
    higher: bool = True
    ends: tuple[float, float] = (0.0, 1.0)
    paired: bool = True
    clusters: Codes | None = None
    allowed: float = 0.0
    timing: bool = False

    @property
    def sign(self) -> int:
        return 1 if self.higher else -1

    @property
    def stretch(self) -> int:
        """A quantile of averages is not that of single runs, so quantiles are compared run by run."""
        return STRETCH if statistics.named(self.statistic).quantile is None else 1

    def estimate(self, *columns: Floats) -> Estimator:
        """The statistic of one column, or its difference between two, on the items that have a value in each."""
        low, width = self.ends[0], self.ends[1] - self.ends[0]
        bounded, kept = math.isfinite(width), ~np.isnan(np.sum(columns, axis=0))
        moved = bounded and self.ends != (0, 1)
        samples = (Sample((one - low) / width if moved else one, None, self.clusters).where(kept) for one in columns)
        found = methods.estimator(
            *samples, statistic=self.statistic, paired=self.paired, bounded=bounded, higher_is_better=self.higher
        )
        return Rescaled(found, width, low if len(columns) == 1 else 0.0) if moved else found


class Drift:
    """`runs` has a row for each recorded run, oldest first, and a column for each item; NaN where it has no score.

    `alpha` is the chance that `CHANGES` changes with no true loss meet a block.
    """

    def __init__(self, runs: Floats, change: Floats, measure: Measure, alpha: float) -> None:
        self.measure, self._runs, self._change = measure, runs, change
        self.recent = min(measure.stretch - 1, (len(runs) - 1) // 2)
        self._present = np.where(
            np.isnan(change), np.nan, mean_of(np.vstack([runs[len(runs) - self.recent :], change]))
        )
        levels = _stretches(runs[: len(runs) - self.recent], measure.stretch)
        last = int(np.argmax(_leads(measure.sign * (levels - self._present))))
        self.best = range(max(0, last + 1 - measure.stretch), last + 1)
        self._level = levels[last]
        self.n = int(np.count_nonzero(~np.isnan(self._level - self._present)))
        self.alpha = alpha
        self.level = 2 * alpha / (LOOKS if measure.stretch > 1 else CHANGES) / math.ceil(len(levels) / measure.stretch)
        """The two-sided level of this one test."""
        self.estimator = measure.estimate(self._present, self._level)

    @cached_property
    def lost(self) -> bool:
        """The change must be below the best level by itself too, so that one which repairs the loss is not blocked."""
        loss = -self.measure.sign * self.estimator.value
        if not (loss > self.measure.allowed and self._shown(self.estimator, self.level)):
            return False
        return self._beyond_run_noise() and self._shown(self.measure.estimate(self._change, self._level), self.alpha)

    def _shown(self, found: Estimator, level: float) -> bool:
        p = found.p_value(0.0)
        return self.measure.sign * found.value < 0 and p is not None and p < level

    def _beyond_run_noise(self) -> bool:
        """A slow machine or a provider's bad hour moves all items of a run at once, which no count of items shows."""
        noise = run_noise(self._runs)
        if noise is None:
            return not self.measure.timing
        shared = max(0.0, noise**2 - _item_variance(self._runs))
        error = math.sqrt(shared * (1 / len(self.best) + 1 / (self.recent + 1)))
        nearest = min(self.estimator.interval(self.level), key=lambda end: -self.measure.sign * end)
        of_items, of_runs = self.estimator.value - nearest, error * student.quantile(self.level, len(self._runs) / 2)
        return abs(self.estimator.value) > math.hypot(of_items, of_runs)


def ends_of(low: float, high: float, scores: Floats) -> tuple[float, float]:
    """A range, unless some of these scores were recorded on another."""
    return (-math.inf, math.inf) if ((scores < low) | (scores > high)).any() else (low, high)


def run_noise(runs: Floats) -> float | None:
    """The standard deviation of a run's mean, from the steps between runs. None where there are too few."""
    steps = np.abs(mean_of(np.diff(runs, axis=0).T))
    steps = steps[~np.isnan(steps)]
    if len(steps) < STEPS:
        return None
    return math.sqrt(np.mean(np.square(steps[steps <= REAL_STEP * np.median(steps)])) / 2)


def _item_variance(runs: Floats) -> float:
    """The variance that a run's mean would have if its items varied independently."""
    steps = np.diff(runs, axis=0).T
    spreads = mean_of(np.square(steps - mean_of(steps)))
    return float(np.nanmedian(_over(spreads, 2 * np.count_nonzero(~np.isnan(steps), axis=0))))


def mean_of(rows: Floats) -> Floats:
    """Each column's mean over the rows that have a value; NaN where none has."""
    there = ~np.isnan(rows)
    return _over(np.where(there, rows, 0).sum(axis=0), there.sum(axis=0))


def _stretches(runs: Floats, length: int) -> Floats:
    """For each run, the items' means over it and the runs just before it."""
    there = ~np.isnan(runs)
    values = np.where(there, runs, 0)
    sums, counts = values.copy(), there.astype(np.int8)
    for back in range(1, length):
        sums[back:] += values[:-back]
        counts[back:] += there[:-back]
    return _over(sums, counts)


def _leads(gaps: Floats) -> Floats:
    """How clearly each row's mean is above 0. A row of equal gaps scores the root of their number, as signs would."""
    gaps = np.nan_to_num(gaps)
    return np.nan_to_num(_over(gaps.sum(axis=1), np.sqrt(np.square(gaps).sum(axis=1))))


def _over(sums: Floats, counts: NDArray[np.number]) -> Floats:
    return np.asarray(np.divide(sums, counts, out=np.full(sums.shape, np.nan), where=counts > 0))
