"""The seeded percentile bootstrap of nearest-rank quantiles.

Draws come from SplitMix64 (Steele, Lea and Flood, 2014), whose output k depends on the seed and k alone, so any
language can reproduce them. Resample b of n values uses outputs b n to b n + n - 1. Columns of equal length therefore
share their resamples, which pairs them and lets one table of draw counts serve them all.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
SEED = 20261011

GAMMA = 0x9E3779B97F4A7C15
DRAWS_AT_ONCE = 1 << 15
"""Few enough for the generator's arrays to stay in the processor's cache."""
COUNTS_AT_ONCE = 1 << 22
WINDOW_SDS = 3.2
FEW_COLUMNS = 64
"""Up to here, dot products are about as fast as a matrix product, and wake none of BLAS's spinning threads."""

Floats = NDArray[np.float64]


@lru_cache(maxsize=1 << 12)
def rank(p: float, n: int) -> int:
    """The nearest rank max(1, ceil(p n)), with p read as the decimal it stands for: 0.07 x 100 is 7, not 8."""
    return max(1, math.ceil(Fraction(p).limit_denominator(10**9) * n))


def splitmix64(seed: int, start: int, stop: int) -> NDArray[np.uint64]:
    """The generator's outputs from `start` up to `stop`, counted from 0."""
    z = np.arange(start + 1, stop + 1, dtype=np.uint64)
    z *= np.uint64(GAMMA)
    z += np.uint64(seed)
    z ^= z >> np.uint64(30)
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> np.uint64(27)
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return z


def draws(n: int, first: int, last: int, *, seed: int = SEED) -> Iterator[NDArray[np.intp]]:
    """The indices of the resamples from `first` up to `last`, a row each, a few rows at a time."""
    step = max(1, DRAWS_AT_ONCE // n)
    for start in range(first, last, step):
        bits = splitmix64(seed, start * n, min(start + step, last) * n)
        bits >>= np.uint64(11)
        yield (bits.view(np.int64) * (n * 2.0**-53)).astype(np.intp).reshape(-1, n)


def resampled_quantiles(columns: ArrayLike, p: float, *, resamples: int = RESAMPLES, seed: int = SEED) -> Floats:
    """The nearest-rank quantile p of each resample of each column: shape [columns, n] gives [columns, resamples].

    A resample's quantile is the sorted value at which its cumulative draw count reaches the rank. That is nearly always
    close to the rank itself, so one matrix product counts the draws below a window around it, and only the window is
    accumulated. The few resamples that miss the window are accumulated in full.
    """
    values = np.atleast_2d(np.asarray(columns, dtype=np.float64))
    n = values.shape[1]
    target = rank(p, n)
    reach = math.ceil(WINDOW_SDS * math.sqrt(n * p * (1 - p))) + 2
    low, high = max(0, target - reach), min(n, target + reach)
    orders = np.argsort(values, axis=1)
    under = np.zeros(values.shape, dtype=np.float32 if n < 1 << 24 else np.float64)
    np.put_along_axis(under, orders[:, :low], 1, axis=1)

    result = np.empty((len(values), resamples))
    step = max(1, COUNTS_AT_ONCE // max(n, len(values)))
    for first in range(0, resamples, step):
        last = min(first + step, resamples)
        counts = _counts(n, first, last, seed, under.dtype)
        belows = np.vecdot(counts[:, None], under).T if len(values) <= FEW_COLUMNS else under @ counts.T
        for column, order, below, out in zip(values, orders, belows, result, strict=True):
            positions = low + _short_of(target - below, counts, order[low:high])
            missed = np.flatnonzero((below >= target) | (positions == high))
            if missed.size:
                positions[missed] = _short_of(np.full(missed.size, target), counts[missed], order)
            out[first:last] = column[order[positions]]
    return result


def ratios(numerators: ArrayLike, denominators: ArrayLike) -> Floats:
    """Quotients in which inf/inf and 0/0 rank as +inf, so that an undefined ratio never counts as a small one."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        quotients = np.divide(numerators, denominators)
    return np.where(np.isnan(quotients), np.inf, quotients)


def bounds(resampled: ArrayLike, alpha: float) -> tuple[Floats, Floats]:
    """The nearest-rank alpha/2 and 1 - alpha/2 percentiles along the last axis."""
    ordered = np.sort(resampled, axis=-1)
    count = ordered.shape[-1]
    return ordered[..., rank(alpha / 2, count) - 1], ordered[..., rank(1 - alpha / 2, count) - 1]


def _counts(n: int, first: int, last: int, seed: int, dtype: np.dtype[np.floating]) -> NDArray[np.floating]:
    """How often each resample draws each index, as floats for the matrix product; their sums are exact."""
    counts = np.empty((last - first, n), dtype=dtype)
    row = 0
    for indices in draws(n, first, last, seed=seed):
        indices += np.arange(0, indices.size, n)[:, None]
        counts[row : row + len(indices)] = np.bincount(indices.ravel(), minlength=indices.size).reshape(-1, n)
        row += len(indices)
    return counts


def _short_of(needed: NDArray[np.number], counts: NDArray[np.floating], order: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each resample, the number of leading indices in `order` whose draws add up to less than it needs."""
    cumulative = counts.take(order, axis=1).astype(np.int32).cumsum(axis=1, dtype=np.int32)
    return np.asarray(np.count_nonzero(cumulative < needed.astype(np.int32)[:, None], axis=1))
