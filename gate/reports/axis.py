"""Where a value falls in a plot."""

import math
from collections.abc import Iterable

from msgspec import Struct

from gate.verdict import Unit


class Axis(Struct, frozen=True):
    """Round ticks that cover some values. A share's ticks are labelled out of 100."""

    ticks: tuple[float, ...]
    unit: Unit = "number"

    @classmethod
    def covering(cls, values: Iterable[float | None], unit: Unit = "number", *, steps: int = 4) -> "Axis":
        drawable = [value for value in values if value is not None and abs(value) < 1e300] or [0.0]
        low, high = min(drawable), max(drawable)
        if high - low <= max(1e-9 * abs(high), 1e-300):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        rough = max((high - low) / steps, 1e-300)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 2.5, 5, 10, 20) if power * factor >= rough * (1 - 1e-9))
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        return cls(tuple(count * step for count in range(first, last + 1)), unit)

    def place(self, value: float) -> float:
        """0 at the first tick and 1 at the last."""
        return min(1.0, max(0.0, (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])))

    def label(self, tick: float) -> str:
        for size, suffix in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
            if 1e4 <= abs(tick) < 1e12 and abs(tick) >= size and tick % (size // 100) == 0:
                return f"{tick / size:g}{suffix}"
        return f"{tick * 100 if self.unit in ('rate', 'points') else tick:,.10g}"


class Plot(Struct, frozen=True, kw_only=True):
    """An estimate against its threshold. With `interval`, a bound that is None is infinite."""

    axis: Axis
    value: float | None
    interval: tuple[float | None, float | None] | None
    threshold: float | None = None
    tolerance: float | None = None
    holds_above: bool = True
    even: float | None = None
    """The value of no change, which is marked where there is no threshold."""

    @property
    def extent(self) -> tuple[float, float] | None:
        if self.interval is None:
            return None
        low, high = self.interval
        return 0.0 if low is None else self.axis.place(low), 1.0 if high is None else self.axis.place(high)
