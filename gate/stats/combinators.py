"""Estimators that withhold or widen what another one claims."""

import math

from msgspec import Struct
from msgspec.structs import replace

from gate.stats.estimator import Estimator
from gate.stats.power.chances import OutcomeModel, Rule

EVERYTHING = (-math.inf, math.inf)


class Unknown(Struct, Estimator, frozen=True):
    """A value about which the data support no bound."""

    value: float
    why: str

    @property
    def method(self) -> str:
        return f"none: {self.why}"

    def interval(self, alpha: float) -> tuple[float, float]:
        return EVERYTHING

    def p_value(self, null: float) -> float:
        return 1.0

    def unbounded_since(self) -> str:
        return self.why


class Wrapper(Estimator):
    """Another estimator, perhaps under a new name."""

    value: float
    method: str

    def __init__(self, inner: Estimator, method: str | None = None) -> None:
        self.inner = inner
        self.value = inner.value
        self.method = method or inner.method

    def interval(self, alpha: float) -> tuple[float, float]:
        return self.inner.interval(alpha)

    def p_value(self, null: float) -> float:
        return p_value(self.inner, null)


class Hull(Wrapper):
    """Excludes only what two estimators of one quantity both exclude."""

    def __init__(self, inner: Estimator, other: Estimator) -> None:
        super().__init__(inner)
        self.other = other
        self.value = other.value

    def interval(self, alpha: float) -> tuple[float, float]:
        lows, highs = zip(self.inner.interval(alpha), self.other.interval(alpha), strict=True)
        return min(lows), max(highs)

    def p_value(self, null: float) -> float:
        return max(p_value(self.inner, null), p_value(self.other, null))


class OneSided(Wrapper):
    """Gives no bound on the side of `open_end`, which is inf or -inf."""

    def __init__(self, inner: Estimator, open_end: float, method: str) -> None:
        super().__init__(inner, method)
        self.open_end = open_end

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = self.inner.interval(alpha)
        return min(low, self.open_end), max(high, self.open_end)

    def p_value(self, null: float) -> float:
        return 1.0 if (null > self.value) == (self.open_end > 0) else p_value(self.inner, null)


class Rescaled(Wrapper):
    """An estimate that was made in multiples of `unit`, counted from `origin`."""

    def __init__(self, inner: Estimator, unit: float, origin: float = 0.0) -> None:
        super().__init__(inner)
        self.unit, self.origin = unit, origin
        self.value = origin + inner.value * unit

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = self.inner.interval(alpha)
        return self.origin + low * self.unit, self.origin + high * self.unit

    def p_value(self, null: float) -> float:
        return p_value(self.inner, (null - self.origin) / self.unit)

    def forecast(self, rule: Rule, *, mirror: bool) -> OutcomeModel | None:
        threshold = (rule.threshold + (self.origin if mirror else -self.origin)) / self.unit
        inner = replace(rule, threshold=threshold, tolerance=rule.tolerance / self.unit, size=rule.size / self.unit)
        return self.inner.forecast(inner, mirror=mirror)

    def standard_error(self) -> float | None:
        error = self.inner.standard_error()
        return None if error is None else error * self.unit

    def least_p(self) -> float:
        return self.inner.least_p()


class Reciprocal(Wrapper):
    """A positive value over a reference of 0, from the ratio the other way up."""

    def __init__(self, inner: Estimator) -> None:
        super().__init__(inner)
        self.value = math.inf

    def interval(self, alpha: float) -> tuple[float, float]:
        return 1 / self.inner.interval(alpha)[1], math.inf

    def p_value(self, null: float) -> float:
        return 0.0 if null < 0 else p_value(self.inner, 1 / null if null else math.inf)


class OverPositive(Wrapper):
    """A ratio that has bounds only once its denominator is shown to be positive.

    Over a negative reference a larger ratio means a smaller value: a reward of -200 over -100 is 2.
    """

    def __init__(self, inner: Estimator, denominator: Estimator) -> None:
        super().__init__(inner)
        self.doubt = p_value(denominator, 0.0)

    def interval(self, alpha: float) -> tuple[float, float]:
        return self.inner.interval(alpha) if self.doubt < alpha else EVERYTHING

    def p_value(self, null: float) -> float:
        return max(self.doubt, p_value(self.inner, null))


def p_value(estimator: Estimator, null: float) -> float:
    """An estimator without a test excludes nothing."""
    p = estimator.p_value(null)
    return 1.0 if p is None else p
