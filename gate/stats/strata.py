"""Mantel-Haenszel weights, under which two unpaired arms are compared on the same mix of tasks."""

import numpy as np
from msgspec import Struct

from gate.stats.sample import Codes, Floats, Sample, means, total


class Weighting(Struct, frozen=True, eq=False):
    """One arm's items by stratum, and each stratum's share of the estimate."""

    codes: Codes
    counts: Codes
    shares: Floats

    def items(self) -> Floats:
        """Each item's weight. They add up to 1."""
        return (self.shares / self.counts)[self.codes]

    def hits(self, successes: Floats) -> Codes:
        return np.bincount(self.codes, successes, len(self.counts)).astype(np.int64)

    def means(self, values: Floats) -> Floats:
        return means(values, self.codes, self.counts)

    def pool(self, by_stratum: Floats) -> float:
        least = float(by_stratum.min())
        return least + total(self.shares * (by_stratum - least))


class Weighted(Struct, frozen=True, eq=False):
    """A sample, and its weighting unless all items count alike."""

    sample: Sample
    weighting: Weighting | None = None


def stratify(sample: Sample, reference: Sample) -> tuple[Weighted, Weighted] | None:
    """Both arms on the strata that they share, or None if they share none."""
    if sample.strata is None or reference.strata is None:
        return Weighted(sample), Weighted(reference)
    size = int(max(sample.strata.max(), reference.strata.max())) + 1
    ours, theirs = (np.bincount(codes, minlength=size) for codes in (sample.strata, reference.strata))
    shared = (ours > 0) & (theirs > 0)
    if not shared.any():
        return None
    if (ours + theirs)[~shared].any():
        return stratify(sample.where(shared[sample.strata]), reference.where(shared[reference.strata]))
    if np.count_nonzero(shared) == 1:
        return Weighted(sample), Weighted(reference)
    ours, theirs, dense = ours[shared], theirs[shared], np.cumsum(shared) - 1
    shares = ours * theirs / (ours + theirs)
    shares /= total(shares)
    return (
        Weighted(sample, Weighting(dense[sample.strata], ours, shares)),
        Weighted(reference, Weighting(dense[reference.strata], theirs, shares)),
    )
