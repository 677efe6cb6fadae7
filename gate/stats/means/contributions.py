"""What each independent unit, an item or a cluster, adds to the error of a mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gate.stats.means.guard import skew
from gate.stats.sample import Codes, Floats, mean, total, totals
from gate.stats.strata import Weighted


@dataclass(frozen=True, eq=False)
class Contributions:
    """One arm's mean, and its error by unit, scaled so that the squares add up to its variance.

    residuals: each unit's own mean less the arm's (or its stratum's), in which ties show.
    n: the number of units, or less where they weigh unequally. df: the degrees of freedom of the variance.
    lowest, highest: the extreme means of the strata. magnitude: the root mean square of the values.
    """

    mean: float
    errors: Floats
    residuals: Floats
    n: float
    df: float
    lowest: float
    highest: float
    magnitude: float

    @cached_property
    def powers(self) -> tuple[float, float]:
        """The sums of the errors' squares and cubes."""
        squared = self.errors * self.errors
        return total(squared), total(squared * self.errors)

    @property
    def skew(self) -> float:
        return skew(self.df + 1, *self.powers)


def items(arm: Weighted) -> Contributions:
    values, weighting = arm.sample.values, arm.weighting
    n = len(values)
    if weighting is None:
        centre = mean(values)
        residuals = values - centre
        errors = residuals / math.sqrt(n * max(n - 1, 1))
        return Contributions(centre, errors, residuals, n, n - 1, centre, centre, _magnitude(values))

    counts, shares, codes = weighting.counts, weighting.shares, weighting.codes
    centres = weighting.means(values)
    centre = weighting.pool(centres)
    # A stratum of one item shows no variance of its own, so all of its distance from the mean counts as error.
    residuals = values - np.where(counts > 1, centres, centre)[codes]
    dfs = np.maximum(counts - 1, 1)
    errors = residuals * (shares / np.sqrt(counts * dfs))[codes]
    df = min(_satterthwaite(totals(errors * errors, codes, len(counts)), dfs), n - 1)
    effective = 1 / total(shares * shares / counts)
    lowest, highest = float(centres.min()), float(centres.max())
    return Contributions(centre, errors, residuals, effective, df, lowest, highest, _magnitude(values))


def clusters(arms: Sequence[Weighted]) -> tuple[list[Contributions], bool]:
    """Each arm's delete-a-cluster jackknife, and whether the arms share clusters, in which case they are aligned."""
    codes = [arm.sample.clusters for arm in arms if arm.sample.clusters is not None]
    size = max(int(own.max()) for own in codes) + 1
    present = [np.bincount(own, minlength=size) > 0 for own in codes]
    shared = len(arms) == 2 and bool((present[0] & present[1]).any())
    if shared:
        present = [present[0] | present[1]] * 2
    each = zip(arms, codes, present, strict=True)
    return [_jackknife(arm, (np.cumsum(kept) - 1)[own], int(kept.sum())) for arm, own, kept in each], shared


def _satterthwaite(variances: Floats, dfs: Codes) -> float:
    """The degrees of freedom of a sum of independent variances."""
    if not variances.any():
        return float(dfs.sum())
    relative = variances / variances.max()
    return total(relative) ** 2 / total(relative * relative / dfs)


def _jackknife(arm: Weighted, codes: Codes, size: int) -> Contributions:
    values, weighting = arm.sample.values, arm.weighting
    if weighting is None:
        centre, weights = mean(values), np.ones(len(values))
    else:
        centre, weights = weighting.pool(weighting.means(values)), weighting.items() * len(values)
    sizes = totals(weights, codes, size)
    sums = totals(weights * (values - centre), codes, size)
    count = np.count_nonzero(sizes)
    if count < 2:
        return Contributions(centre, np.zeros(size), np.zeros(size), 1, 0, centre, centre, 0.0)
    whole = total(sizes)
    errors = sums / (whole - sizes) * math.sqrt((count - 1) / count)
    residuals = np.divide(sums, sizes, out=np.zeros(size), where=sizes > 0)
    n = max(whole * whole / total(sizes * sizes), 2.0)
    return Contributions(centre, errors, residuals, n, n - 1, centre, centre, _magnitude(values))


def _magnitude(values: Floats) -> float:
    return math.sqrt(total(values * values) / len(values))
