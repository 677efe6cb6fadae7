"""The least count at which an exact test shows a value to be above a null, for every count on the other side."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gate.stats.distributions import Beta, Counts, binomial_pmf, critical_z, likely_counts, quadrature
from gate.stats.rates.paired_tail import lower_tail

Boundaries = dict[int, dict[int, int]]
"""For each n and each count of worse pairs, the least count of better ones."""

_NODES = 72


def least_successes(n: int, null: float, alpha: float) -> int:
    """The least k of n whose Clopper-Pearson interval lies above `null`; n + 1 if none does."""
    if not 0 <= null < 1:
        return 0 if null < 0 else n + 1
    counts = likely_counts(n, null, null)
    return int(counts[0] + np.count_nonzero(np.cumsum(binomial_pmf(counts, n, null)[::-1]) >= alpha / 2))


def least_ahead(reference: Counts, n: int, null: float, alpha: float) -> Counts:
    """For each of some consecutive reference counts of n, the least k of n whose melded interval lies above `null`.

    This is the test of `RateDifference`, with one set of quadrature nodes shared by the whole table.
    """
    return _ahead(int(reference[0]), int(reference[-1]), n, null, alpha)


@lru_cache(maxsize=16)
def _ahead(first: int, last: int, n: int, null: float, alpha: float) -> Counts:
    reference = np.arange(first, last + 1)
    ends = Beta([first + 1, last + 1], [n - first, n - last])
    start, stop = max(float(ends.low[0]), -null), min(float(ends.high[1]), 1 - null)
    if start > stop:
        return np.full(reference.size, 0 if null < 0 else n + 1)
    nodes, shares = quadrature(_NODES)
    rates = np.append(start + (stop - start) * nodes, stop)
    weights = np.zeros((reference.size, rates.size))
    if (below_n := reference[reference < n]).size:
        weights[: below_n.size, :-1] = n * binomial_pmf(below_n, n - 1, rates[:-1]) * (stop - start) * shares
    weights[:, -1] = Beta(reference + 1, n - reference).sf(np.full(reference.size, stop)) if stop + null >= 1 else 0
    weights[reference == n, -1] = 1

    counts = likely_counts(n, max(start + null, 0), min(stop + null, 1))
    at_least = np.cumsum(binomial_pmf(counts, n, rates + null)[::-1], axis=0)[::-1]
    low, high = np.zeros(reference.size, dtype=np.int64), np.full(reference.size, counts.size)
    while (low < high).any():
        middle = np.minimum((low + high) // 2, counts.size - 1)
        shown = np.einsum("ij,ij->i", weights, at_least[middle]) < alpha / 2
        low, high = np.where(shown, low, middle + 1), np.where(shown, middle, high)
    return np.where(high == 0, 0, counts[0] + high)


def least_better(worse: Counts, n: int, null: float, alpha: float) -> Counts:
    """For each count of worse pairs, the least count of better ones whose interval lies above `null`."""
    by_n = _known_better(null, alpha)
    known = by_n.setdefault(n, {})
    new = np.array([count for count in worse.tolist() if count not in known], dtype=np.int64)
    known.update(zip(new.tolist(), _better(new, n, null, alpha, by_n).tolist(), strict=True))
    return np.array([known[count] for count in worse.tolist()])


@lru_cache(maxsize=16)
def _known_better(null: float, alpha: float) -> Boundaries:
    """A search for a change asks about one boundary many times, and a search for n about many close ones."""
    return {}


def _better(worse: Counts, n: int, null: float, alpha: float, by_n: Boundaries) -> Counts:
    z = critical_z(alpha)
    even = worse + n * null + 1
    guess = even + (z * z + 1) / 2 + z * np.sqrt(np.maximum(worse + even - n * null**2, worse) + z * z / 4)
    low, high = _bracket(worse, n, null, by_n)
    start = np.maximum(np.minimum(guess.astype(np.int64), high - 1), low)
    return _walk(lambda rows, k: lower_tail(k, worse[rows], n, null) < alpha / 2, start, low, high)


def _bracket(worse: Counts, n: int, null: float, by_n: Boundaries) -> tuple[Counts, Counts]:
    """The least and the most that the boundary can be, given the nearest known ones.

    Pairs that agree draw the difference towards 0, so they help against a null below it and hinder against one above.
    """
    low, high = np.zeros_like(worse), n - worse + 1
    sizes = sorted(by_n)
    at = sizes.index(n)
    for size in sizes[max(at - 1, 0) : at + 2]:
        there = np.array([by_n[size].get(count, -1) for count in worse.tolist()], dtype=np.int64)
        if null * (size - n) <= 0:
            low = np.maximum(low, there)
        if null * (size - n) >= 0:
            high = np.where((there >= 0) & (there <= size - worse), np.minimum(high, there), high)
    return np.minimum(low, high), high


def _walk(shown: Callable[[Counts, Counts], np.ndarray], start: Counts, low: Counts, high: Counts) -> Counts:
    """For each row, the least k from `low` at which `shown` holds, and at most `high`, galloping out from `start`."""
    probe, stride = start, 1.0
    while (rows := np.flatnonzero(low < high)).size:
        holds = shown(rows, probe[rows])
        high[rows[holds]], low[rows[~holds]] = probe[rows[holds]], probe[rows[~holds]] + 1
        step, middle = math.floor(stride), (low + high) // 2
        probe = np.where(high == probe, np.maximum(probe - step, middle), np.minimum(probe + step, middle))
        stride *= 1.5
    return high
