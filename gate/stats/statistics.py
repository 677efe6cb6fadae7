"""The statistics that a check can name."""

import re
from typing import NamedTuple


class Statistic(NamedTuple):
    quantile: float | None = None
    """None for a mean."""
    of_ratios: bool = False
    """It is taken of each item's ratio to the same item of the reference."""
    of_one_arm: str | None = None
    """What to show of each arm, where the statistic needs two."""

    @property
    def tail(self) -> float | None:
        """For a quantile, the share of the items beyond it."""
        return None if self.quantile is None else min(self.quantile, 1 - self.quantile)


NAMED = {
    "rate": Statistic(),
    "mean": Statistic(),
    "median": Statistic(quantile=0.5),
    "median-ratio": Statistic(quantile=0.5, of_ratios=True, of_one_arm="median"),
}
PATTERN = rf"^({'|'.join(map(re.escape, NAMED))}|p(0?[1-9]|[1-9][0-9])(\.[0-9]+)?)$"
SPELLED = f"{', '.join(NAMED)} or a percentile such as p90"


def named(name: str | None) -> Statistic:
    """A name that fits `PATTERN`. None is the mean."""
    return NAMED.get(name or "mean") or Statistic(quantile=float(str(name)[1:]) / 100)
