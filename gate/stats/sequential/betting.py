"""A test of a mean difference in -1..1 that holds however often it is looked at.

Each of some bettors stakes a fixed share of its wealth on every difference being above the null. If the mean is not
above it, their average wealth is a supermartingale, and reaches 2/alpha at most alpha/2 of the time (Ville's
inequality). The average is over a Beta(3/2, 3/2) law of shares, so no effect size has to be guessed.
Fixed shares also make the wealth independent of the order of the differences.
"""

from math import log, sqrt

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gate.stats.distributions import Floats

SHARES = np.sin((np.arange(24) + 0.5) * np.pi / 48) ** 2
WEIGHTS = SHARES * (1 - SHARES) / 3
_STEP = 1 / 4096
"""Differences are rounded down to this, which leaves successes and failures as they are."""
_LEVELS = np.arange(0, 2 + _STEP, _STEP)


class Betting(Struct, frozen=True):
    """A `gate.stats.sequential.looks.Test` for scores in 0..1, with any null.

    >>> [Betting(0.05).now(np.ones(n), np.zeros(n), 0) for n in (7, 8)]
    [0, 1]
    """

    alpha: float
    max_n: int | None = None

    @property
    def method(self) -> str:
        return "betting test"

    @property
    def final_z(self) -> float:
        return sqrt(2 * log(2 / self.alpha))

    def error(self, null: float) -> None:
        return None

    def now(self, scores: Floats, others: Floats, null: float) -> int:
        logs = _log_wealth(*_tally(scores, others), null)
        if _log_mean(logs) >= log(2 / self.alpha):
            return 1
        if self.max_n is None:
            return 0
        return -int(_log_mean(logs + self._log_best_gain(len(scores), null)) < log(2 / self.alpha))

    def along(self, scores: Floats, others: Floats, null: float) -> NDArray[np.int8]:
        factors, goal = _factors(_LEVELS, null), 2 / self.alpha
        wealth, ones = np.tile(WEIGHTS, (len(scores), 1)), np.ones(len(SHARES))
        signs = np.zeros(scores.shape[::-1], np.int8)
        with np.errstate(over="ignore"):
            for step, levels in enumerate(np.ascontiguousarray(_levels(scores, others).T)):
                wealth *= factors.take(levels, axis=0)
                signs[step] = wealth @ ones >= goal
                if self.max_n is not None:
                    signs[step] -= wealth @ np.exp(np.minimum(self._log_best_gain(step + 1, null), 700)) < goal
        return signs.T

    def lower_bound(self, scores: Floats, others: Floats) -> float:
        """The largest null that the test rules out: over all n together, too high at most alpha/2 of the time."""
        tally = _tally(scores, others)
        low, high = -1.0, 1.0
        for _ in range(30):
            middle = (low + high) / 2
            ruled_out = _log_mean(_log_wealth(*tally, middle)) >= log(2 / self.alpha)
            low, high = (middle, high) if ruled_out else (low, middle)
        return low

    def _log_best_gain(self, n: int, null: float) -> Floats:
        return np.asarray(((self.max_n or n) - n) * np.log(_factors(_LEVELS[-1:], null)[0]))


def _levels(scores: Floats, others: Floats) -> NDArray[np.intp]:
    return ((scores - others + 1) / _STEP).astype(np.intp)


def _tally(scores: Floats, others: Floats) -> tuple[Floats, NDArray[np.intp]]:
    counts = np.bincount(_levels(scores, others), minlength=len(_LEVELS))
    return _LEVELS[counts > 0], counts[counts > 0]


def _factors(levels: Floats, null: float) -> Floats:
    """What a difference of level - 1 multiplies each bettor's wealth by."""
    return np.asarray(1 + np.multiply.outer(levels / (1 + null) - 1, SHARES))


def _log_wealth(levels: Floats, counts: NDArray[np.intp], null: float) -> Floats:
    return np.asarray(counts @ np.log(_factors(levels, null)))


def _log_mean(logs: Floats) -> float:
    return float(np.logaddexp.reduce(logs + np.log(WEIGHTS)))
