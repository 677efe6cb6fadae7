"""The difference of two success rates on the same items."""

from functools import lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from gate.stats.distributions import Beta, Floats, binomial_p, tail_root


class PairedDifference(Struct, frozen=True):
    """Of n pairs, `better` went from failure to success and `worse` the other way.

    The interval is that of Fay and Lumbard (2021), whose test at a difference of 0 is the exact McNemar test.

    >>> round(PairedDifference(9, 1, 50).p_value(0), 4)
    0.0215
    """

    better: int
    worse: int
    n: int

    @property
    def value(self) -> float:
        return (self.better - self.worse) / self.n

    @property
    def method(self) -> str:
        return "exact McNemar test, melded interval (paired)"

    def mirrored(self) -> "PairedDifference":
        return PairedDifference(self.worse, self.better, self.n)

    def interval(self, alpha: float) -> tuple[float, float]:
        return _lowest(self, alpha / 2), -_lowest(self.mirrored(), alpha / 2)

    def p_value(self, null: float) -> float:
        if null == 0:
            return binomial_p(self.better, self.better + self.worse, 0.5)
        tails = lower_tail(self.better, self.worse, self.n, null), lower_tail(self.worse, self.better, self.n, -null)
        return min(1.0, 2 * float(min(tails)))


def lower_tail(better: ArrayLike, worse: ArrayLike, n: int, null: float) -> Floats:
    """The one-sided p-value against a difference of `null` or less.

    The difference is (2 share - 1) changed, where `changed` is the rate of discordant pairs and `share` the part of
    them that is better. Each takes the confidence distribution that makes the difference least.
    """
    count = np.add(better, worse)
    share = Beta(better, np.add(worse, 1))
    if null == 0:
        return share.cdf(0.5)
    changed = Beta(count, n - count + 1) if null > 0 else Beta(count + 1, n - count)

    def given(rate: Floats) -> Floats:
        return share.cdf(0.5 + null / (2 * np.maximum(rate, 1e-200)))

    def reaching(edge: Floats) -> Floats:
        """The rate of change at which this share gives exactly the null; above 1 if none does."""
        return np.asarray(abs(null) / np.maximum(np.sign(null) * (2 * edge - 1), abs(null) / 2))

    certain, never = reaching(share.high), reaching(share.low)
    if null > 0:
        spread = changed.expect(given, certain, never) + changed.cdf(certain)
    else:
        spread = changed.expect(given, never, certain) + changed.sf(certain)
    return np.where(changed.point, given(changed.low), spread)


@lru_cache(maxsize=1 << 14)
def _lowest(found: PairedDifference, level: float) -> float:
    far = -float(Beta(found.worse + 1, found.n - found.worse).high)
    return tail_root(lambda d: float(lower_tail(found.better, found.worse, found.n, d)), level, far, found.value)
