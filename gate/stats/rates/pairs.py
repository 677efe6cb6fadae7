"""The difference of two success rates on the same items."""

import math
from functools import lru_cache

from msgspec import Struct

from gate.stats.distributions import Beta, binomial_p, tail_root
from gate.stats.estimator import Estimator
from gate.stats.power.chances import Paired, Rule
from gate.stats.rates.paired_tail import lower_tail


class PairedDifference(Struct, Estimator, frozen=True):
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

    def forecast(self, rule: Rule, *, mirror: bool) -> Paired:
        pairs = self.mirrored() if mirror else self
        return Paired(better=pairs.better / pairs.n, worse=pairs.worse / pairs.n, rule=rule)

    def least_p(self) -> float:
        return min(1.0, math.ldexp(2.0, -self.better - self.worse))

    def changed_pairs(self) -> tuple[int, int]:
        return self.better, self.worse


@lru_cache(maxsize=1 << 14)
def _lowest(found: PairedDifference, level: float) -> float:
    far = -float(Beta(found.worse + 1, found.n - found.worse).high)
    return tail_root(lambda d: float(lower_tail(found.better, found.worse, found.n, d)), level, far, found.value)
