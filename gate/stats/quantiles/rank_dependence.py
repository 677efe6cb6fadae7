"""How pairs and clusters change the count of items below a quantile, from which its interval comes (Woodruff, 1952)."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gate.stats.means import contributions
from gate.stats.quantiles.ranks import unequal_weights
from gate.stats.sample import Floats, total
from gate.stats.strata import Weighted

TAIL_CLUSTERS = 12
"""A far quantile's items gather in a few clusters, which a small run tends to miss. At this many degrees of freedom
its excess design effect is doubled."""
DISCORDANT = 2.0
"""Pairs taken to fall on opposite sides of the quantile beyond those that did, since so few can go unseen."""


@dataclass(frozen=True)
class Dependence:
    """The correlation of the two arms' counts, each arm's design effect, and the degrees of freedom behind them."""

    correlation: float = 0.0
    effects: tuple[float, ...] = ()
    df: float = math.inf


def in_pairs(arms: tuple[Weighted, ...], quantiles: list[float], p: float) -> Dependence:
    ours, theirs = (_below(arm, quantile, p) - p for arm, quantile in zip(arms, quantiles, strict=True))
    variance = len(ours) * p * (1 - p)
    return Dependence(_cautious(total(ours * theirs) / variance, variance))


def in_clusters(arms: tuple[Weighted, ...], quantiles: list[float], p: float) -> Dependence:
    counted = [
        Weighted(replace(arm.sample, values=_below(arm, quantile, p)), arm.weighting)
        for arm, quantile in zip(arms, quantiles, strict=True)
    ]
    measured, shared = contributions.clusters(counted)
    variances = [total(each.errors**2) for each in measured]
    df = min(each.df for each in measured)
    caution = 1 + TAIL_CLUSTERS * abs(2 * p - 1) / max(df, 1)
    effects = tuple(1 + caution * (effect - 1) for effect in map(_design_effect, counted, measured, variances))
    correlation = 0.0
    if shared and all(variances):
        worth = min(len(arm.sample) / effect for arm, effect in zip(arms, effects, strict=True))
        seen = total(measured[0].errors * measured[1].errors) / math.sqrt(math.prod(variances))
        correlation = _cautious(seen, worth * p * (1 - p))
    return Dependence(correlation, effects, df)


def _below(arm: Weighted, quantile: float, p: float) -> Floats:
    """1 for an item under the quantile and 0 for one over it. Those equal to it share what is left of p."""
    values, weights = arm.sample.values, unequal_weights(arm)
    under, tied = (values < quantile).astype(np.float64), (values == quantile).astype(np.float64)
    shares = [float(each.mean()) if weights is None else total(each * weights) for each in (under, tied)]
    return np.asarray(under + tied * min(max((p - shares[0]) / shares[1], 0.0), 1.0))


def _design_effect(counted: Weighted, by_cluster: contributions.Contributions, variance: float) -> float:
    """The variance by cluster over that of independent items. Where all items tie, a cluster counts as one item."""
    values, weights = counted.sample.values, unequal_weights(counted)
    if values.min() == values.max():
        return len(values) / by_cluster.n
    return max(
        1.0, variance / total(((values - by_cluster.mean) * (1 / len(values) if weights is None else weights)) ** 2)
    )


def _cautious(correlation: float, count_variance: float) -> float:
    """A positive correlation narrows the interval, so it is taken to be less than it looks."""
    return max(correlation - DISCORDANT / (2 * count_variance), min(correlation, 0.0), -0.99)
