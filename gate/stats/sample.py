"""One arm's values with the design that they came from, and sums that do not depend on their order."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.integer]


class Sample(Struct, frozen=True, eq=False):
    """One value per item, repeats already averaged: never NaN, but infinite where an item counts as the worst or best.

    `strata` and `clusters` are codes from 0 up that mean the same in both arms. Paired samples are aligned.
    """

    values: Floats
    strata: Codes | None = None
    clusters: Codes | None = None

    def __len__(self) -> int:
        return len(self.values)

    def where(self, keep: NDArray[np.bool_]) -> "Sample":
        strata, clusters = (None if codes is None else codes[keep] for codes in (self.strata, self.clusters))
        return Sample(self.values[keep], strata, clusters)


def largest(values: Floats) -> float:
    return max(float(values.max()), -float(values.min()))


def total(terms: Floats) -> float:
    return float(_on_grid(terms).sum())


def totals(terms: Floats, codes: Codes, size: int) -> Floats:
    return np.bincount(codes, _on_grid(terms), size).astype(np.float64, copy=False)


def mean(values: Floats) -> float:
    """The second pass restores the digits that the first one's grid dropped."""
    rough = total(values) / len(values)
    return rough + total(values - rough) / len(values)


def means(values: Floats, codes: Codes, counts: Codes) -> Floats:
    """The mean of each code's values, and 0 for a code without any."""
    divisors = np.maximum(counts, 1)
    rough = totals(values, codes, len(counts)) / divisors
    return rough + totals(values - rough[codes], codes, len(counts)) / divisors


def _on_grid(terms: Floats) -> Floats:
    """The terms rounded so that every partial sum is exact, and hence the same in any order."""
    pivot = math.ldexp(1.5, math.frexp(largest(terms) * (len(terms) + 1))[1] + 1)
    rounded = terms + pivot
    rounded -= pivot
    return rounded
