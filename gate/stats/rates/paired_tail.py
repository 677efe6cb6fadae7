"""The tail probability behind the exact test of two success rates on the same items."""

import numpy as np
from numpy.typing import ArrayLike

from gate.stats.distributions import Beta, Floats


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
