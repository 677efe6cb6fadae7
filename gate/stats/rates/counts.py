"""One success rate, and the difference of two independent ones."""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from gate.stats.distributions import Beta, binomial_p, critical_z, fisher_p, tail_root
from gate.stats.estimator import Estimator
from gate.stats.power.chances import Candidate, Independent, Rule


class Rate(Struct, Estimator, frozen=True):
    """k successes in n, with the Clopper-Pearson interval and the exact binomial test.

    >>> [round(bound, 3) for bound in Rate(15, 20).interval(0.05)]
    [0.509, 0.913]
    """

    k: int
    n: int

    @property
    def value(self) -> float:
        return self.k / self.n

    @property
    def method(self) -> str:
        return "Clopper-Pearson"

    def interval(self, alpha: float) -> tuple[float, float]:
        return _lowest_rate(self.k, self.n, alpha / 2), 1 - _lowest_rate(self.n - self.k, self.n, alpha / 2)

    def p_value(self, null: float) -> float:
        return binomial_p(self.k, self.n, null)

    def forecast(self, rule: Rule, *, mirror: bool) -> Independent:
        floor = replace(rule, threshold=rule.threshold + mirror)
        return Independent(candidates=(Candidate(rate=abs(mirror - self.value), floors=(floor,)),))

    def successes(self) -> int:
        return self.k

    def shown(self, alpha: float, style: str) -> tuple[tuple[float, float], str]:
        bounds = {"wilson": self.wilson, "jeffreys": self.jeffreys, "clopper-pearson": self.interval}[style]
        return bounds(alpha), style.title()

    def wilson(self, alpha: float) -> tuple[float, float]:
        z = critical_z(alpha)
        centre, reach = self.k + z * z / 2, z * math.sqrt(self.k * (1 - self.value) + z * z / 4)
        return self._closed((centre - reach) / (self.n + z * z), (centre + reach) / (self.n + z * z))

    def jeffreys(self, alpha: float) -> tuple[float, float]:
        from scipy.special import betaincinv

        return self._closed(*betaincinv(self.k + 0.5, self.n - self.k + 0.5, [alpha / 2, 1 - alpha / 2]).tolist())

    def _closed(self, low: float, high: float) -> tuple[float, float]:
        return low if self.k else 0.0, high if self.k < self.n else 1.0


class RateDifference(Struct, Estimator, frozen=True):
    """k/n less reference_k/reference_n, with the melded interval of Fay, Proschan and Brittain (2015).

    Its test at a difference of 0 is Fisher's central one, so the two never disagree.

    >>> round(RateDifference(14, 20, 7, 20).p_value(0), 3)
    0.056
    """

    k: int
    n: int
    reference_k: int
    reference_n: int

    @property
    def value(self) -> float:
        return (self.k * self.reference_n - self.reference_k * self.n) / (self.n * self.reference_n)

    @property
    def method(self) -> str:
        return "Fisher's exact test, melded interval"

    def mirrored(self) -> "RateDifference":
        """The same comparison with failures counted in place of successes."""
        return RateDifference(self.n - self.k, self.n, self.reference_n - self.reference_k, self.reference_n)

    def interval(self, alpha: float) -> tuple[float, float]:
        return _lowest_difference(self, alpha / 2), -_lowest_difference(self.mirrored(), alpha / 2)

    def p_value(self, null: float) -> float:
        if null == 0:
            return fisher_p(self.k, self.n, self.reference_k, self.reference_n)
        tails = _gap_cdf(*_extremes(self), null), _gap_cdf(*_extremes(self.mirrored()), -null)
        return min(1.0, 2 * min(tails))

    def forecast(self, rule: Rule, *, mirror: bool) -> Independent:
        counts = self.mirrored() if mirror else self
        candidate = Candidate(rate=counts.k / counts.n, differences=(rule,))
        return Independent(candidates=(candidate,), reference=counts.reference_k / counts.reference_n)

    def chance_better(self, *, higher: bool) -> float:
        k, n, reference_k, reference_n = astuple(self if higher else self.mirrored())[:4]
        return min(1.0, _gap_cdf(Beta(reference_k + 1, reference_n - reference_k + 1), Beta(k + 1, n - k + 1), 0))

    def least_p(self) -> float:
        total = self.k + self.reference_k
        extremes = min(total, self.n), max(0, total - self.reference_n)
        return min(fisher_p(k, self.n, total - k, self.reference_n) for k in extremes)

    def exact_test(self) -> str:
        return "fisher"

    def second_opinions(self) -> Mapping[str, float]:
        from gate.stats.rates.unconditional import CHEAP

        counts = self.k, self.n, self.reference_k, self.reference_n
        if max(counts) > CHEAP:
            return {}
        others = {test: UnconditionalDifference(*counts, test).p_value(0) for test in ("barnard", "boschloo")}
        return {"fisher": fisher_p(*counts), **others}


class UnconditionalDifference(RateDifference, frozen=True):
    """A difference whose significance is decided by Barnard's or Boschloo's test.

    The melded interval is moved to touch 0 where it would contradict that test.
    """

    test: str

    @property
    def method(self) -> str:
        return f"{self.test.title()}'s exact test, melded interval"

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = super().interval(alpha)
        if self.p_value(0) >= alpha:
            return min(low, 0.0), max(high, 0.0)
        return (max(low, 0.0), high) if self.value > 0 else (low, min(high, 0.0))

    def p_value(self, null: float) -> float:
        return super().p_value(null) if null else _unconditional_p(self)

    def least_p(self) -> float:
        return 0.0

    def exact_test(self) -> str:
        return self.test


@lru_cache(maxsize=1 << 14)
def _unconditional_p(found: UnconditionalDifference) -> float:
    from gate.stats.rates import unconditional

    return unconditional.p_value(found.k, found.n, found.reference_k, found.reference_n, found.test)


@lru_cache(maxsize=1 << 14)
def _lowest_rate(k: int, n: int, level: float) -> float:
    lowest = Beta(k, n - k + 1)
    return tail_root(lambda x: float(lowest.cdf(x)), level, float(lowest.low), k / n)


@lru_cache(maxsize=1 << 14)
def _lowest_difference(found: RateDifference, level: float) -> float:
    lowest, highest = _extremes(found)
    return tail_root(lambda d: _gap_cdf(lowest, highest, d), level, float(lowest.low - highest.high), found.value)


def _extremes(found: RateDifference) -> tuple[Beta, Beta]:
    """The lower confidence distribution of the rate, and the upper one of the reference."""
    return Beta(found.k, found.n - found.k + 1), Beta(found.reference_k + 1, found.reference_n - found.reference_k)


def _gap_cdf(x: Beta, y: Beta, gap: float) -> float:
    """P(X - Y <= gap). The integral spans only where both vary, so neither can look like a step to it."""
    if y.point:
        return float(x.cdf(y.low + gap))
    return float(y.expect(lambda at: x.cdf(np.add(at, gap)), x.low - gap, x.high - gap) + y.sf(x.high - gap))
