"""The few distributions behind the exact tests, in numpy alone: importing SciPy takes longer than a whole small run."""

import math
from collections.abc import Callable
from functools import cache
from statistics import NormalDist

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

NORMAL = NormalDist()
REACH = 8.6
"""Standard deviations beyond which less than 1e-16 of a distribution lies."""


def critical_z(alpha: float) -> float:
    return -NORMAL.inv_cdf(alpha / 2)


@cache
def quadrature(nodes: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights on 0..1."""
    points, weights = leggauss(nodes)
    return (points + 1) / 2, weights / 2


_NODES, _WEIGHTS = quadrature(36)


class Beta:
    """Beta(a, b) for whole a and b, or arrays of them. a = 0 is a point mass at 0, and b = 0 one at 1."""

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
        total = a + b
        mean = a / total
        spread, skew = REACH * np.sqrt(mean * (1 - mean) / total), REACH**2 / 2 / total
        self.point = a * b == 0
        self.low = np.where(self.point, mean, np.maximum(mean - spread - skew * mean, 0))
        self.high = np.where(self.point, mean, np.minimum(mean + spread + skew * (1 - mean), 1))
        self._powers = np.maximum(a - 1, 0), np.maximum(b - 1, 0)
        self._centre = np.where(self.point, 0.5, mean)
        self._area = np.where(self.point, 1, self._integral(self.low, self.high))

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X <= x)."""
        return np.where(self.point, self.low <= x, self._integral(self.low, self._within(x)) / self._area)

    def sf(self, x: ArrayLike) -> Floats:
        """P(X >= x)."""
        return np.where(self.point, self.low >= x, self._integral(self._within(x), self.high) / self._area)

    def expect(self, f: Callable[[Floats], Floats], start: ArrayLike, stop: ArrayLike) -> Floats:
        """The integral of f against the density from start to stop, over which f must be smooth; 0 for a point mass."""
        return self._integral(self._within(start), self._within(stop), f) / self._area

    def _within(self, x: ArrayLike) -> Floats:
        return np.asarray(np.minimum(np.maximum(x, self.low), self.high))

    def _integral(self, start: Floats, stop: Floats, f: Callable[[Floats], Floats] | None = None) -> Floats:
        width = stop - start
        # In place, since nested integrals have tables so large that the system hands out each one afresh.
        x = np.multiply.outer(_NODES, width)
        x += start
        np.minimum(np.maximum(x, 1e-300, out=x), 1 - 1e-16, out=x)
        factor = f(x) if f else None
        logs = x / self._centre
        np.multiply(np.log(logs, out=logs), self._powers[0], out=logs)
        rest = np.subtract(1, x, out=None if f else x)
        rest /= 1 - self._centre
        logs += np.multiply(np.log(rest, out=rest), self._powers[1], out=rest)
        density = np.exp(np.minimum(logs, 700, out=logs), out=logs)
        return np.asarray(width * ((density if factor is None else density * factor).T @ _WEIGHTS).T)


def likely_counts(n: int, low: float, high: float, *, reach: float = REACH) -> Counts:
    """The counts out of n that a rate between low and high can give, to `reach` standard deviations."""
    if high <= 0 or low >= 1:
        return np.array([0 if high <= 0 else n])
    first = n * low - reach * math.sqrt(n * low * (1 - low)) - reach**2 / 3 * low
    last = n * high + reach * math.sqrt(n * high * (1 - high)) + reach**2 / 3 * (1 - high)
    return np.arange(max(0, math.floor(first)), min(n, math.ceil(last)) + 1)


def log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def binomial_pmf(counts: Counts, n: int, rates: ArrayLike) -> Floats:
    """The chance of each of some consecutive counts, a row each, at each rate."""
    p = np.asarray(rates, dtype=float)
    ways = np.cumsum(np.append(log_choose(n, int(counts[0])), np.log((n - counts[:-1]) / counts[1:])))
    hits, misses = np.log(np.maximum(p, 1e-300)), np.log(np.maximum(1 - p, 1e-300))
    logs = np.multiply.outer(counts, hits) + np.multiply.outer(n - counts, misses)
    return np.asarray(np.exp(np.maximum(logs.T + ways, -700)).T)


def binomial_p(k: int, n: int, rate: float) -> float:
    """Twice the smaller tail of a binomial count."""
    if not 0 < rate < 1:
        return float(k == n * rate)
    if k < n * rate:
        k, rate = n - k, 1 - rate
    return min(1.0, 2 * float(binomial_pmf(np.arange(k, min(n, k + _tail_terms(n)) + 1), n, rate).sum()))


def fisher_p(k: int, n: int, other_k: int, other_n: int) -> float:
    """Twice the smaller tail of Fisher's exact test."""
    if k * other_n < other_k * n:
        k, other_k = n - k, other_n - other_k
    first = log_choose(n, k) + log_choose(other_n, other_k) - log_choose(n + other_n, k + other_k)
    step = np.arange(min(n - k, other_k, _tail_terms(n)), dtype=float)
    ratios = (n - k - step) * (other_k - step) / ((k + step + 1) * (other_n - other_k + step + 1))
    return min(1.0, 2 * math.exp(first) * (1 + float(np.cumprod(ratios).sum())))


def _tail_terms(n: int) -> int:
    return 40 + math.ceil(REACH * math.sqrt(n) / 2)


def tail_root(tail: Callable[[float], float], level: float, far: float, near: float) -> float:
    """Where a tail probability, which grows from `far` to `near`, equals `level`; an end if it never does.

    The Illinois method, on a scale on which a normal tail is nearly a straight line.
    """

    def excess(x: float) -> float:
        return math.sqrt(-2 * math.log(level)) - math.sqrt(-2 * math.log(min(max(tail(x), 1e-22), 1)))

    old, new, at_old, at_new = far, near, excess(far), excess(near)
    if at_old >= 0 or at_new <= 0:
        return far if at_old >= 0 else near
    while abs(at_new) > 1e-10 and abs(new - old) > 1e-15 * max(1, abs(new)):
        guess = new - at_new * (new - old) / (at_new - at_old)
        at_guess = excess(guess)
        old, at_old = (new, at_new) if at_guess * at_new < 0 else (old, at_old / 2)
        new, at_new = guess, at_guess
    return new
