"""A stopping boundary for one success rate against a floor, with a known budget and an exact error rate.

The chance of each count of successes is followed item by item at the floor's own rate, and each look stops the highest
counts that the alpha spent so far allows. A lower rate reaches those counts less often.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gate.stats.distributions import Floats, critical_z

EARLY_SHARE = 0.7
"""The part of alpha that is spent before the last look, in step with the square of the budget used."""


class FloorBoundary:
    """A `gate.stats.sequential.looks.Test` of successes against their own failures: a rate r is a null of 2r - 1."""

    method = "exact boundary"

    def __init__(self, alpha: float, max_n: int) -> None:
        self.alpha, self.max_n = alpha, max_n
        self.final_z = critical_z(alpha) + 0.2

    def now(self, scores: Floats, others: Floats, null: float) -> int:
        return int(self.along(scores[None], others[None], null)[0, -1])

    def along(self, scores: Floats, others: Floats, null: float) -> NDArray[np.int8]:
        wins, hopes, _ = least_counts(self.alpha, self.max_n, (1 + null) / 2)
        successes, looks = np.cumsum(scores, axis=1), slice(scores.shape[1])
        return np.asarray((successes >= wins[looks]).astype(np.int8) - (successes < hopes[looks]))

    def error(self, null: float) -> float:
        return least_counts(self.alpha, self.max_n, (1 + null) / 2)[2]


@lru_cache(maxsize=2)
def least_counts(alpha: float, max_n: int, rate: float) -> tuple[Floats, Floats, float]:
    """After each item, the successes that stop the run, and those that still can; and the chance of stopping."""
    sizes = np.arange(1, max_n + 1)
    allowed = alpha / 2 * EARLY_SHARE * (sizes / max_n) ** 2
    allowed[-1] = alpha / 2
    running, stopped, wins = np.ones(1), 0.0, np.full(max_n, np.inf)
    for look in range(max_n):
        running = np.convolve(running, [1 - rate, rate])
        errors = stopped + np.cumsum(running[::-1])
        if count := np.count_nonzero(errors <= allowed[look]):
            stopped, running[-count:] = errors[count - 1], 0
        wins[look] = len(running) - count
    hopes = np.minimum.accumulate((wins - sizes)[::-1])[::-1] + sizes
    return wins, hopes.astype(float), float(stopped)
