"""Barnard's and Boschloo's exact tests of two success rates.

Both order the possible tables (Barnard's by the pooled z, Boschloo's by Fisher's one-sided p) and take the largest
chance, over the unknown common rate, of a table as extreme as the observed one. The tables with one total of successes
are extreme from some k on, so a region is one edge and one hypergeometric tail for each total.
As in SciPy, Barnard's two-sided p orders by |z|, and Boschloo's is twice the smaller one-sided p.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import ceil, erfc, lgamma, log, pi, sqrt

import numpy as np

from gate.stats.distributions import Counts, Floats

LIMIT = 20_000
"""The most items that an arm may have."""
CHEAP = 1_000
"""Up to this many items per arm, a p-value takes about 10 ms."""

_TIE = 1e-9
_NEGLIGIBLE = log(1e-14)
_GRID_ERROR = 0.05


def p_value(k: int, n: int, reference_k: int, reference_n: int, test: str) -> float:
    """The two-sided p of k/n against reference_k/reference_n.

    >>> round(p_value(7, 20, 0, 20, "barnard"), 6)
    0.00396
    """
    if k * reference_n < reference_k * n:
        k, n, reference_k, reference_n = reference_k, reference_n, k, n
    p = _Tables(n, reference_n, test).p_value(k, reference_k)
    if test == "boschloo" and p > 0.5:
        p = min(p, _Tables(reference_n, n, test).p_value(reference_k, k))
    return min(p, 1.0)


@lru_cache(maxsize=64)
def least_significant(n: int, reference_n: int, alpha: float, test: str) -> Counts:
    """For each reference_k, the least k that is better with a two-sided p below alpha; n + 1 where none is."""
    tables = _Tables(n, reference_n, test)
    floor = log(alpha) + _NEGLIGIBLE
    strong = sqrt(-2 * log(alpha))
    weak = strong - 0.75
    while tables.reaches((safe := tables.region(tables.score_at(strong), floor))[1], alpha):
        strong *= 1.25
    while not tables.reaches(tables.region(tables.score_at(weak), floor)[1], alpha):
        weak -= 0.5
    edges, tails = safe
    steps = tables.walk(edges.copy(), tails.copy(), tables.score_at(weak))
    totals, chances, scores = (np.concatenate(column) for column in zip(*steps, strict=True))

    def holds(cut: float) -> bool:
        return not tables.reaches(tails + np.bincount(totals, chances * (scores >= _tied(cut)), len(tails)), alpha)

    cuts = np.sort(scores)
    weakest = np.append(cuts, np.inf)[bisect_left(cuts, True, key=holds)]
    edges = edges - np.bincount(totals[scores >= weakest], minlength=len(edges))
    possible = edges <= tables.highest
    least = np.full(reference_n + 1, n + 1)
    np.minimum.at(least, (tables.totals - edges)[possible], edges[possible])
    least.flags.writeable = False
    return least


def _tied(score: float) -> float:
    return score - _TIE * abs(score)


class _Tables:
    """The tables of two arms, each named by the total of successes and by the first arm's k."""

    def __init__(self, n: int, reference_n: int, test: str) -> None:
        self.n, self.reference_n, self.size, self.barnard = n, reference_n, n + reference_n, test == "barnard"
        self.totals = np.arange(self.size + 1)
        self.lowest, self.highest = np.maximum(self.totals - reference_n, 0), np.minimum(self.totals, n)
        factorials = np.array([lgamma(count + 1) for count in range(self.size + 1)])
        self.ways, self.reference_ways, self.total_ways = (
            factorials[count] - factorials[: count + 1] - factorials[count::-1] for count in (n, reference_n, self.size)
        )
        self.spread = np.sqrt(np.maximum(self.totals * (self.size - self.totals), 1) / self.size * n * reference_n)

    def p_value(self, k: int, reference_k: int) -> float:
        total = k + reference_k
        ks = np.arange(k, self.highest[total] + 1)
        totals = np.full(len(ks), total)
        logs = self.log_chance(totals, ks)
        score = self.score(totals[:1], ks[:1], np.exp(logs).sum(keepdims=True))[0]
        return self.largest(self.region(_tied(score), max(logs[0] + _NEGLIGIBLE, -700))[1])

    def log_chance(self, totals: Counts, ks: Counts) -> Floats:
        return np.asarray(self.ways[ks] + self.reference_ways[totals - ks] - self.total_ways[totals])

    def z(self, totals: Counts, ks: Counts) -> Floats:
        return np.asarray((ks * self.size - totals * self.n) / self.spread[totals])

    def score(self, totals: Counts, ks: Counts, tails: Floats) -> Floats:
        """The higher, the more a table speaks for the first arm."""
        return self.z(totals, ks) if self.barnard else -tails

    def score_at(self, z: float) -> float:
        return z if self.barnard else -erfc(z / sqrt(2)) / 2

    def region(self, score: float, floor: float) -> tuple[Counts, Floats]:
        """For each total, the least k with this score and the chance of that k or more, less terms below e^floor."""
        low, edges = self.totals * self.n // self.size, self.highest + 1
        while (low + 1 < edges).any():
            middle = (low + edges) // 2
            far = (self.log_chance(self.totals, middle) < floor) & (middle > low)
            if self.barnard:
                far &= self.z(self.totals, middle) >= score
            low, edges = np.where(far, low, middle), np.where(far, middle, edges)
        tails = np.zeros(self.size + 1)
        for _ in self.walk(edges, tails, score):
            pass
        return edges, tails

    def walk(self, edges: Counts, tails: Floats, score: float) -> Iterator[tuple[Counts, Floats, Floats]]:
        """Widen a region in place down to a score, yielding the totals, chances and scores of the tables added."""
        totals = self.totals
        while len(totals := totals[edges[totals] > self.lowest[totals]]):
            ks = edges[totals] - 1
            chances = np.exp(self.log_chance(totals, ks))
            scores = self.score(totals, ks, tails[totals] + chances)
            inside = scores >= score
            totals, chances = totals[inside], chances[inside]
            edges[totals] -= 1
            tails[totals] += chances
            yield totals, chances, scores[inside]

    def binomials(self, angles: Floats) -> tuple[Counts, Floats]:
        """For each common rate sin(angle)^2, the first total that can matter and the chances from there on."""
        rates = np.clip(np.sin(angles) ** 2, 1e-15, 1 - 1e-15)[:, None]
        width = min(ceil(7 * sqrt(self.size)) + 20, self.size + 1)
        first = np.clip((rates[:, 0] * self.size).astype(np.int64) - width // 2, 0, self.size + 1 - width)
        totals = first[:, None] + np.arange(width)
        logs = self.total_ways[totals] + totals * np.log(rates / (1 - rates)) + self.size * np.log1p(-rates)
        return first, np.exp(logs)

    @cached_property
    def grid(self) -> tuple[Floats, tuple[Counts, Floats]]:
        """Common rates, a third of a standard error apart."""
        angles = np.linspace(0, pi / 2, ceil(3 * pi * sqrt(self.size)) + 12)
        return angles, self.binomials(angles)

    def chance(self, tails: Floats, binomials: tuple[Counts, Floats]) -> Floats:
        """The two-sided chance of a region at each common rate."""
        first, weights = binomials
        both = tails + (tails[::-1] if self.barnard else tails)
        windows = np.lib.stride_tricks.sliding_window_view(both, weights.shape[1])
        return np.asarray(np.vecdot(windows[first], weights))

    def reaches(self, tails: Floats, alpha: float) -> bool:
        rough = self.chance(tails, self.grid[1]).max()
        return bool(rough >= alpha or (rough >= alpha * (1 - _GRID_ERROR) and self.largest(tails) >= alpha))

    def largest(self, tails: Floats) -> float:
        """The largest chance of a region: each peak on the grid is climbed by ever narrower parabolas."""
        angles, binomials = self.grid
        values = self.chance(tails, binomials)
        around = np.pad(values, 1)
        best, step = values.max(), angles[1]
        peaks = angles[(values >= np.maximum(around[:-2], around[2:])) & (values > best * (1 - _GRID_ERROR))]
        for _ in range(4 if len(peaks) and best < 1 - _TIE else 0):
            left, middle, right = (self.chance(tails, self.binomials(peaks + side * step)) for side in (-1, 0, 1))
            bend = 2 * middle - left - right
            peaks = peaks + step * np.clip((right - left) / np.where(bend > 0, 2 * bend, np.inf), -1, 1)
            best, step = max(best, middle.max()), step / 6
        return float(best)
