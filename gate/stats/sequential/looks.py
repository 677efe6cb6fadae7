"""What a sequential test looks at, and what it answers."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gate.stats.distributions import Floats, log_choose

Indices = NDArray[np.intp]


class Test(Protocol):
    """Whether the mean of scores - others is above a null: 1 shown, 0 open, -1 out of reach within the budget."""

    @property
    def method(self) -> str: ...

    @property
    def max_n(self) -> int | None: ...

    @property
    def final_z(self) -> float:
        """About how many standard errors above the null decide at the end of the budget."""

    def error(self, null: float) -> float | None:
        """The largest chance of a 1 when the mean is the null, if it is known exactly."""

    def now(self, scores: Floats, others: Floats, null: float) -> int:
        """After all the pairs."""

    def along(self, scores: Floats, others: Floats, null: float) -> NDArray[np.int8]:
        """After each pair, for a run in each row."""


class Scores(NamedTuple):
    """Scores in 0..1, higher being better. `hopeful` is the baseline with its unscored items counted in its favour."""

    candidate: Floats
    baseline: Floats
    hopeful: Floats

    @property
    def pairs(self) -> int:
        return min(len(self.candidate), len(self.baseline))

    def first(self, count: int) -> "Scores":
        return self.take(slice(count), slice(count))

    def take(self, own: Indices | slice, other: Indices | slice) -> "Scores":
        return Scores(self.candidate[own], self.baseline[other], self.hopeful[other])


def in_rounds(tasks: Sequence[Scores]) -> Scores:
    """Tasks of one length, taken in turn."""
    if len(tasks) == 1:
        return tasks[0]
    return Scores(*(np.stack(arm, axis=-1).reshape(*arm[0].shape[:-1], -1) for arm in zip(*tasks, strict=True)))


def looks_sorted(tasks: Sequence[Floats]) -> bool:
    """Whether high and low scores come in too few runs for chance. Random orders do so under 1 time in 1,000.

    The evidence is a prior of 1 / (r (r - 1)) on r runs, over Wald and Wolfowitz's exact chance of r.
    """
    evidence = 0.0
    for scores in tasks:
        high = scores > scores.sum() / max(len(scores), 1)
        k, n, runs = int(high.sum()), len(high), 1 + int((high[1:] != high[:-1]).sum())
        if runs > 1:
            splits = (runs // 2, runs - runs // 2), (runs - runs // 2, runs // 2)
            ways = [log_choose(k - 1, a - 1) + log_choose(n - k - 1, b - 1) for a, b in splits if a <= k and b <= n - k]
            evidence += log_choose(n, k) - np.logaddexp.reduce(ways) - log(runs * (runs - 1))
    return bool(evidence > log(1000))
