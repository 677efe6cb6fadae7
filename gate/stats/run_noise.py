"""Noise that all the items of one run share, such as the load on a machine, which their own spread cannot show."""

import math

from gate.stats import student
from gate.stats.combinators import Wrapper, p_value
from gate.stats.distributions import critical_z, tail_root
from gate.stats.estimator import Estimator


class AcrossRuns(Wrapper):
    """An estimate with a further, independent normal error of `noise`: of its logarithm if `relative`.

    The inner test's p-value gives its own error towards each null, and the two variances add.
    """

    def __init__(self, inner: Estimator, noise: float, *, relative: bool) -> None:
        super().__init__(inner, f"{inner.method}, with the noise between runs")
        self._noise, self._relative = noise, relative

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = self.inner.interval(alpha)
        return self._bound(low, -1, alpha), self._bound(high, 1, alpha)

    def p_value(self, null: float) -> float:
        inner, distance = p_value(self.inner, null), self._distance(null)
        if inner >= 1 or distance == 0:
            return 1.0
        if math.isinf(distance):
            return inner
        own_error = distance / critical_z(inner) if inner > 1e-15 else 0.0
        return student.p_value(distance / math.hypot(own_error, self._noise), math.inf)

    def _distance(self, value: float) -> float:
        if not self._relative:
            return abs(value - self.value)
        return abs(math.log(value / self.value)) if value > 0 else math.inf

    def _bound(self, inner: float, sign: int, alpha: float) -> float:
        if math.isinf(self._distance(inner)):
            return inner
        most = 2 * (self._distance(inner) + critical_z(alpha) * self._noise)

        def moved(step: float) -> float:
            return self.value * math.exp(sign * step) if self._relative else self.value + sign * step

        return moved(most * tail_root(lambda share: self.p_value(moved(most * share)), alpha, 1.0, 0.0))
