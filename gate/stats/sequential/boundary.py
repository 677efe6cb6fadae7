"""A stopping boundary for two success rates and a known budget, with an exact error rate.

This is alpha spending (Lan and DeMets, 1983), done exactly and conditionally. After n pairs, call the difference in
successes the lead, and call the total the count of successes (of discordant pairs, in a paired design). If the arms
are equal, every order of outcomes with one total is equally likely, whatever the rate. So the chance of having stopped
by n, given the total, is free of the rate, and the boundary at each (n, total) is the least lead that keeps this chance
within what may be spent by n. It ends at alpha/2 or less for every total, and hence for every rate. If the arm is
worse, each path to a positive lead is less likely than it is with both arms at the mean rate.
"""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil, log, sqrt

import numpy as np
from numpy.typing import NDArray

from gate.stats.distributions import Floats, binomial_pmf, critical_z

LIMIT = 2_000
"""The largest budget: the work grows as its 2.5th power."""


def spent(share: float) -> float:
    """The part of alpha that a share of the budget may use: evenly, but for a head start that serves large effects."""
    return 0.06 * min(share / 0.15, 1) + 0.94 * share


class Boundary:
    """A `gate.stats.sequential.looks.Test` for successes and failures, with a null of 0.

    wins[n, total]: the least lead that stops the run.
    hopes[n, total]: the least lead from which some run of results still stops it within the budget.
    errors[total]: the chance that equal arms have stopped it, given the total at the end of the budget.
    """

    def __init__(self, alpha: float, max_n: int, *, paired: bool) -> None:
        self.paired, self.method = paired, "exact boundary"
        self.max_n, self.final_z = max_n, critical_z(alpha) + 0.55
        self.wins = np.full((max_n + 1, max_n * (2 - paired) + 1), max_n + 1, np.int16)
        for n, (leads, errors) in enumerate(_spend(alpha, max_n, paired), start=1):
            self.wins[n, : len(leads)], self.errors = leads, errors
        self.hopes = self.wins.copy()
        for n in reversed(range(max_n)):
            size, later = n * (2 - paired) + 1, self.hopes[n + 1]
            ways = [
                self.wins[n, :size],
                later[:size],
                later[1 : size + 1] - 1,
                *([] if paired else [later[2 : size + 2]]),
            ]
            self.hopes[n, :size] = np.min(ways, axis=0)

    def now(self, scores: Floats, others: Floats, null: float) -> int:
        return int(self.along(scores[None], others[None], null)[0, -1])

    def along(self, scores: Floats, others: Floats, null: float) -> NDArray[np.int8]:
        first, second = scores.astype(np.int8), others.astype(np.int8)
        leads = np.cumsum(first - second, axis=1, dtype=np.int16)
        totals = np.cumsum(first ^ second if self.paired else first + second, axis=1)
        cells = totals + np.arange(1, scores.shape[1] + 1) * self.wins.shape[1]
        return np.asarray((leads >= self.wins.take(cells)).astype(np.int8) - (leads < self.hopes.take(cells)))

    def error(self, null: float = 0) -> float:
        """The chance of calling one given arm better when the two are equal, at the least favourable rate."""
        size = len(self.errors) - 1
        rates = np.sin(np.linspace(0, np.pi / 2, 201)) ** 2
        return float((self.errors @ binomial_pmf(np.arange(size + 1), size, rates)).max())


@lru_cache(maxsize=2)
def boundary(alpha: float, max_n: int, paired: bool) -> Boundary:
    return Boundary(alpha, max_n, paired=paired)


def _spend(alpha: float, max_n: int, paired: bool) -> Iterator[tuple[NDArray[np.intp], Floats]]:
    """For each n, the least winning lead and the chance of having stopped, by total.

    `running[row, total]` is the chance, given the total, of running still with a lead of 2 (top - row) + total % 2.
    Paths that fall off its last row come back to the boundary less than 1e-7 of alpha of the time, which is held back.
    Unpaired totals past n mirror those below it, so only the first of them is kept.
    """
    spread = sqrt(max_n if paired else max_n / 2)
    top = ceil((sqrt(-2 * log(alpha)) + 1.2) * spread / 2) + 3
    rows = np.arange(top + ceil(1.3 * spread) + 3)[:, None]
    running, stopped = (rows == top).astype(float), np.zeros(1)
    for n in range(1, max_n + 1):
        running, stopped = _one_more_pair(running, stopped, n, paired)
        odd, allowed = np.arange(len(stopped)) % 2, alpha / 2 * (1 - 1e-7) * spent(n / max_n)
        beyond = np.cumsum(running[: top + 1], axis=0) + stopped
        count = np.clip(np.count_nonzero(beyond <= allowed, axis=0), 1, top + odd)
        stopped = beyond[count - 1, np.arange(len(count))]
        running[: top + 1] *= rows[: top + 1] >= count
        leads = 2 * (top - count + 1) + odd
        if paired:
            yield leads, stopped
        else:
            yield np.append(leads, leads[-2::-1]), np.append(stopped, stopped[-2::-1])
            running, stopped = np.hstack([running, running[:, -2:-1]]), np.append(stopped, stopped[-2])


def _one_more_pair(running: Floats, stopped: Floats, n: int, paired: bool) -> tuple[Floats, Floats]:
    """Given the total after n pairs, the last pair added 0, 1 or 2 to it with hypergeometric chances."""
    size, total = n if paired else 2 * n, np.arange(n + 1.0)
    rest = size - total
    if paired:
        chances = np.array([rest, total]) / size
    else:
        chances = np.array([rest * (rest - 1), 2 * total * rest, total * (total - 1)]) / (size * (size - 1))
    now_running, now_stopped = np.zeros((len(running), n + 1)), np.zeros(n + 1)
    for added, chance in enumerate(chances):
        count = min(len(stopped), n + 1 - added)
        to = slice(added, count + added)
        now_stopped[to] += stopped[:count] * chance[to]
        moved = running[:, :count] * (chance[to] / 2 if added == 1 else chance[to])
        now_running[:, to] += moved
        if added == 1:
            now_running[1:, 1::2] += moved[:-1, ::2]
            now_running[:-1, 2::2] += moved[1:, 1::2]
    return now_running, now_stopped
