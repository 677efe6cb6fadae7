"""The normal approximation of a sample size."""

from math import sqrt

from gate.stats.distributions import NORMAL, critical_z


def normal_n(gap: float, *, null: float, true: float, alpha: float, power: float) -> float:
    """The n that tells a value from one `gap` away, given one item's variance under the null and in truth.

    >>> round(normal_n(0.1, null=0.24, true=0.21, alpha=0.05, power=0.8))
    181
    """
    return ((critical_z(alpha) * sqrt(null) + NORMAL.inv_cdf(power) * sqrt(max(true, 0))) / gap) ** 2
