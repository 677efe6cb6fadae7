"""The order statistics around a quantile, each with how implausible it is as the true one."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gate.stats.bootstrap import rank
from gate.stats.distributions import NORMAL, binomial_pmf, likely_counts
from gate.stats.sample import Floats, total
from gate.stats.strata import Weighted

FURTHEST = 12.0
"""The normal deviate from which on nothing is ruled out."""


@dataclass(frozen=True, eq=False)
class Ranks:
    """Sorted values between the ends of the metric's range.

    At the normal deviate z, the upper bound is the last value whose `up` is at most z, and the lower bound the first
    whose `down` is. They come from the binomial count of items below the true quantile.
    """

    value: float
    values: Floats
    up: Floats
    down: Floats


def ranks(arm: Weighted, p: float, ends: tuple[float, float], *, design_effect: float = 1.0) -> Ranks:
    """Items that weigh unequally or are correlated are thinned to as many as they are worth."""
    values, weights = arm.sample.values, unequal_weights(arm)
    n = len(values)
    worth = max(1, round((n if weights is None else 1 / total(weights * weights)) / design_effect))
    first, up, down = _deviates(worth, p)
    wanted = np.arange(first + 1, first + len(up) - 1)
    if weights is None:
        ordered = np.sort(values)
        value, window = ordered[rank(p, n) - 1], ordered[wanted * n // (worth + 1)]
    else:
        order = np.argsort(values)
        reached = np.cumsum(np.rint(weights[order] * 2.0**52))
        picked = values[order[np.searchsorted(reached, np.append(p - 1e-12, wanted / (worth + 1)) * reached[-1])]]
        value, window = picked[0], picked[1:]
    window = np.concatenate([ends[:1], window, ends[1:]])
    window = np.where(up > 0, np.maximum(window, value), np.where(down > 0, np.minimum(window, value), window))
    return Ranks(float(value), window, up, down)


def unequal_weights(arm: Weighted) -> Floats | None:
    if arm.weighting is None:
        return None
    by_stratum = arm.weighting.shares / arm.weighting.counts
    return None if by_stratum.max() <= by_stratum.min() * (1 + 1e-6) else arm.weighting.items()


@lru_cache(maxsize=1 << 10)
def _deviates(n: int, p: float) -> tuple[int, Floats, Floats]:
    """The first rank of the window, and `up` and `down` for each rank in it. Ranks 0 and n + 1 are the ends."""
    counts = likely_counts(n, p, p, reach=FURTHEST + 1)
    chances = binomial_pmf(counts, n, p)
    at_most, over = np.cumsum(chances)[:-1], np.cumsum(chances[::-1])[::-1][1:]
    tails = zip(at_most.tolist(), over.tolist(), strict=True)
    steps = [NORMAL.inv_cdf(low) if low < high else -NORMAL.inv_cdf(high) for low, high in tails]
    up = np.clip([-math.inf, -math.inf, *steps], -FURTHEST, FURTHEST)
    down = -np.clip([*steps, math.inf, math.inf], -FURTHEST, FURTHEST)
    return int(counts[0]), up, down
