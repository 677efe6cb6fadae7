"""What a metric means: which way is better, its range and its unit, and who said so."""

import math
from typing import Literal

from msgspec import Struct

Better = Literal["higher", "lower"]


class Metric(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    better: Better | None = None
    """None where nobody has said."""
    low: float | None = None
    high: float | None = None
    """The ends of its range. None is an open end."""
    unit: str | None = None
    kind: Literal["quality", "time", "cost"] = "quality"
    """Time and other costs are judged only when they are asked for, or are all that a file holds."""
    said_by: Literal["user", "format", "name"] | None = None

    @property
    def ends(self) -> tuple[float, float]:
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high

    @property
    def can_veto(self) -> bool:
        return self.kind == "quality" and self.better is not None

    @property
    def bounded(self) -> bool:
        return self.low is not None and self.high is not None
