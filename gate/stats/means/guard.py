"""How far a mean may lie beyond its estimate: the Bayesian bootstrap with one guard observation.

The guard stands for the bad item that the sample happened to miss. At the known bound of a score this is Gaffke's
bound, which for 0/1 data is Clopper-Pearson. The bootstrap is not simulated: its first three cumulants are exact, and
the Wilson-Hilferty transformation turns them into a quantile, or back into a tail probability.
"""

import math
from typing import NamedTuple

LEAST_SDS = 2.0
SDS_PER_SKEW = 5.0
RARE_EVENTS = 3.0
"""These place an unbounded metric's guard, so that the level holds on lognormal and Pareto data.
`python -m benchmarks.calibration --only means` measures it."""


class Cumulants(NamedTuple):
    """Of the error in one direction. Those of independent errors add up."""

    shift: float
    variance: float
    third: float

    def margin(self, z: float) -> float:
        """The quantile that corresponds to the normal deviate z."""
        skew = self._skew()
        step = z / 6 - skew / 36
        return self.shift + math.sqrt(self.variance) * 2 * step * (3 + skew * step * (3 + skew * step))

    def deviate(self, distance: float) -> float:
        """The inverse of `margin`."""
        if self.variance <= 0:
            return math.inf if distance > self.shift else -math.inf
        skew, sds = self._skew(), (distance - self.shift) / math.sqrt(self.variance)
        root = math.cbrt(1 + skew * sds / 2)
        return 3 * sds / (1 + root + root * root) + skew / 6

    def _skew(self) -> float:
        """A skew that would narrow the bound is ignored."""
        cubed_sd = self.variance * math.sqrt(self.variance)
        return self.third / cubed_sd if self.third > 0 and cubed_sd > 0 else 0.0


def guarded(n: float, squares: float, cubes: float, reach: float) -> Cumulants:
    """The cumulants of a mean of n items and a guard `reach` beyond it, under flat Dirichlet weights.

    `squares` and `cubes` are the sums of the powers of the items' errors, each error being its residual over n.
    """
    m = n + 1
    shift = reach / m
    second = n * n * squares + reach * (reach - shift)
    third = n**3 * max(cubes, 0.0) - 3 * shift * n * n * squares - n * shift**3 + (reach - shift) ** 3
    return Cumulants(shift, second / (m * (m + 1)), 2 * third / (m * (m + 1) * (m + 2)))


def skew(n: float, squares: float, cubes: float) -> float:
    return cubes / squares * math.sqrt(n / squares) if squares > 0 else 0.0


def unbounded_reach(n: float, squares: float, skew: float) -> float:
    """Where the guard goes when no bound is known: further out the more skewed the items are towards it.

    Few items are often skewed by chance, so less of their skew counts. A rare event in the data has a size of `skew`
    standard deviations, and a heavy tail holds larger ones.
    """
    counted = min(max(skew, 0.0), max(n / 10, 1.5), 4.0)
    return math.sqrt(n * squares) * max(LEAST_SDS + SDS_PER_SKEW * counted, RARE_EVENTS * skew)
