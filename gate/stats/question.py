"""What is asked of one or two samples."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import ArrayLike

from gate.stats.sample import Floats
from gate.stats.strata import Weighted


class Question(Struct, frozen=True, kw_only=True):
    """p: the quantile, or None for a mean. worst: the infinity on the bad side of the statistic."""

    p: float | None
    ratio: bool
    paired: bool
    bounded: bool
    worst: float
    test: str = "fisher"

    def alone(self) -> "Question":
        return replace(self, ratio=False, paired=False)

    def gap(self, value: ArrayLike, reference: ArrayLike) -> Floats:
        """The difference or ratio, which is the worst possible where it is undefined, as inf - inf and 0/0 are."""
        with np.errstate(all="ignore"):
            result = np.divide(value, reference) if self.ratio else np.subtract(value, reference)
        return np.where(np.isnan(result), self.worst, result)

    def named(self, method: str, arms: tuple[Weighted, ...]) -> str:
        return method + (" (paired)" if self.paired else " (stratified)" if arms[0].weighting else "")
