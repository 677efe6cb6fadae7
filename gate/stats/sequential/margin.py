"""A stopping boundary for a difference of two success rates against a margin, with a known budget.

A table is two counts: the pairs won and lost, or each unpaired arm's successes. Before the end of the budget, the run
stops once the table's score statistic (Tango's; unpaired, Farrington and Manning's) reaches c / share^(1/4), after Wang
and Tsiatis (1987). The last look takes the lowest statistic that keeps the whole error within alpha / 2.

All orders of outcomes with one table are equally likely, whatever the rates. So one recursion over tables gives the
share of orders that are still running, and with it the exact error at every pair of rates on the margin. One more
success never undoes a win, so rates beyond the margin err less.
"""

from functools import lru_cache
from math import ceil, lgamma, sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gate.stats.distributions import Floats, critical_z, likely_counts

Edges = NDArray[np.int16]

EARLY = 0.5
"""How far c lies above the critical value of a single look."""
LEAST_ALPHA = 1e-6
"""Errors are found as 1 less a sum of chances, which rounding blurs at smaller levels."""
ALLOWANCE = 0.998
"""The part of alpha that is spent. The rest covers rates between those of the grid, and rounding."""


class MarginBoundary:
    """A `gate.stats.sequential.looks.Test` for successes and failures, with any null."""

    method = "exact boundary"

    def __init__(self, alpha: float, max_n: int, *, paired: bool) -> None:
        self.alpha, self.max_n, self.paired = alpha, max_n, paired
        self.final_z = critical_z(alpha) + 0.2

    def now(self, scores: Floats, others: Floats, null: float) -> int:
        return int(self.along(scores[None], others[None], null)[0, -1])

    def along(self, scores: Floats, others: Floats, null: float) -> NDArray[np.int8]:
        side = one_side(self.alpha, self.max_n, null, self.paired)
        if self.paired:
            scores, others = scores * (1 - others), others * (1 - scores)
        own = np.cumsum(scores, axis=1, dtype=np.int16)
        cells = np.cumsum(others, axis=1, dtype=np.intp) + np.arange(1, scores.shape[1] + 1) * (self.max_n + 1)
        return np.asarray((own >= side.wins.take(cells)).astype(np.int8) - (own < side.hopes.take(cells)))

    def error(self, null: float) -> float:
        return one_side(self.alpha, self.max_n, null, self.paired).error


class OneSide:
    """The test that the difference is above `null`.

    wins[n, other count]: the least own count that stops the run.
    hopes[n, other count]: the least from which some run of results still stops it within the budget.
    error: the chance of stopping when the difference is `null`, at the least favourable rates.
    """

    def __init__(self, alpha: float, max_n: int, null: float, *, paired: bool) -> None:
        self.max_n, self.null, self.paired = max_n, null, paired
        self.rates = _rates_on(null, 60 + 6 * ceil(sqrt(max_n)), paired)
        self.wins = np.full((max_n + 1, max_n + 1), max_n + 1, np.int16)
        single, spread = critical_z(alpha), sqrt(max_n if paired else max_n / 2)
        c = single + EARLY
        self.below = ceil(sqrt(single**2 + 18) * spread) + 2
        while not self._spends(alpha / 2 * ALLOWANCE, c, single, height=ceil((c + 0.2) * spread + c * c) + 2):
            c += 0.15
        self.hopes = self.wins.copy()
        for n in reversed(range(max_n)):
            self.hopes[n] = np.minimum(self.wins[n], self.hopes[n + 1] - 1)

    def _spends(self, level: float, c: float, single: float, *, height: int) -> bool:
        """Set the boundary; false if the early looks leave too little for the last."""
        for n in range(1, self.max_n):
            self.wins[n, : n + 1] = self._edge(n, c * (self.max_n / n) ** 0.25)
        running, own = self._running(height)
        ladder = np.array([self._edge(self.max_n, z) for z in np.linspace(c + 1, single / 2, 400)])
        ladder = np.minimum.accumulate(ladder, axis=0)
        errors = self._errors(running, own, ladder)
        rung = np.count_nonzero(errors <= level) - 1
        if rung < 0 or errors[0] > 0.9 * level:
            return False
        self.wins[-1], self.error = ladder[rung], float(errors[rung])
        return True

    def _edge(self, n: int, z: float) -> Edges:
        """For each other count, the least own count whose score statistic is z or more.

        The tables that have given rates as their estimate under the null lie on a line, so each pair of rates gives
        one point of the edge in closed form.
        """
        own, other = self.rates
        if self.paired:
            variance = own + other - self.null**2
            rise, fall = own * (1 - self.null), other * (1 + self.null)
        else:
            rise, fall = own * (1 - own), other * (1 - other)
            variance = rise + fall
        step = z * np.sqrt(n / variance)
        others = np.minimum.accumulate((n * other - step * fall)[::-1])[::-1]
        least = np.interp(np.arange(n + 1), others, np.maximum.accumulate(n * own + step * rise), right=n + 1)
        return np.asarray(np.minimum(np.ceil(least - 1e-9), n + 1), np.int16)

    def _running(self, height: int) -> tuple[Floats, Floats]:
        """The share of each last table's orders that no early look stopped, and its own count.

        A row is an other count, and a column a lead near the null's. Orders that leave the columns count as stopped.
        """
        width = self.below + height
        counts = np.arange(-self.max_n - width, 2 * self.max_n + width + 1, dtype=float)
        windows = sliding_window_view(counts, width)
        padded = np.zeros((self.max_n + 2, width + 4))
        buffers = np.empty((2, self.max_n + 1, width))
        padded[1, 2 + self.below], centre = 1, 0
        for n in range(1, self.max_n + 1):
            moved, centre = round(n * self.null) - centre, round(n * self.null)
            rows = min(n, (n - centre + self.below) // (1 + self.paired)) + 1
            start = self.max_n + width + centre - self.below
            own, other = windows[start : start + rows], np.arange(rows, dtype=float)[:, None]
            lower, level, higher = (padded[: rows + 1, 1 + moved + by : 1 + moved + by + width] for by in range(3))
            rose = sliding_window_view(counts / n, width)[start : start + rows]
            running, fell = buffers[:, :rows]
            _between(level[1:], lower[1:], rose, out=running)
            if self.paired:
                np.subtract(higher[:-1], level[1:], out=fell)
            else:
                _between(higher[:-1], level[:-1], rose, out=fell)
                fell -= running
            fell *= other / n
            running += fell
            if n < self.max_n:
                running[own >= self.wins[n, :rows, None].astype(float)] = 0
            padded[1 : rows + 1, 2:-2] = running
        return running, own

    def _errors(self, running: Floats, owns: Floats, ladder: Edges) -> Floats:
        """The largest chance of a win over the rates, with each row of the ladder as the last look's edge."""
        n, own = self.max_n, owns.astype(np.intp)
        other = np.broadcast_to(np.arange(len(own))[:, None], own.shape)
        rungs = np.array([np.searchsorted(-ladder[:, row], -own[row]) for row in range(len(own))])
        parts = [own, other, n - own - other] if self.paired else [own, other, n - own, n - other]
        possible = np.min(parts, axis=0) >= 0
        cells = np.clip(np.stack(parts, axis=-1), 0, n)
        factorials = np.array([lgamma(count + 1) for count in range(n + 1)])
        ways = np.where(possible, factorials[n] * (2 - self.paired) - factorials[cells].sum(axis=-1), -np.inf)
        counts, errors = cells.astype(float), np.zeros(len(ladder))
        for first, second in zip(*self.rates, strict=True):
            chances = [first, second, 1 - first - second] if self.paired else [first, second, 1 - first, 1 - second]
            rows = likely_counts(n, second, second, reach=7)
            near = slice(rows[0], rows[-1] + 1)
            mass = running[near] * np.exp(ways[near] + counts[near] @ np.log(np.maximum(chances, 1e-300)))
            by_rung = np.bincount(rungs[near].ravel(), mass.ravel(), len(ladder) + 1)
            errors = np.maximum(errors, 1 - by_rung.sum() + np.cumsum(by_rung[:-1]))
        return errors


@lru_cache(maxsize=2)
def one_side(alpha: float, max_n: int, null: float, paired: bool) -> OneSide:
    return OneSide(alpha, max_n, null, paired=paired)


def _between(start: Floats, end: Floats, share: Floats, *, out: Floats) -> None:
    """In place, since allocating arrays of this size is slow."""
    np.subtract(end, start, out=out)
    out *= share
    out += start


def _rates_on(null: float, size: int, paired: bool) -> tuple[Floats, Floats]:
    """The chances behind a table's two counts, for a grid of the ways in which they can differ by `null`."""
    lesser = np.sin(np.linspace(0, np.pi / 2, size)) ** 2 * (1 - abs(null)) / (1 + paired)
    return lesser + max(null, 0), lesser + max(-null, 0)
