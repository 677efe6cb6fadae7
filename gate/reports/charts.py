"""Where the lines of a curve go. Places are percentages, so a chart fits any width without scaling its text."""

import math

from msgspec import Struct

from gate.reports.axis import Axis
from gate.reports.page import clip
from gate.verdict import Curve

LINES = 12
WIDE = 100
"""Positive values that span more than this factor get a logarithmic axis."""


class Ruler(Struct, frozen=True):
    axis: Axis
    logarithmic: bool = False

    @classmethod
    def covering(cls, values: list[float]) -> "Ruler":
        if min(values) <= 0 or max(values) <= WIDE * min(values):
            return cls(Axis.covering([min(0, *values), *values], steps=5))
        low, high = math.floor(math.log10(min(values))), math.ceil(math.log10(max(values)))
        step = math.ceil((high - low) / 5)
        return cls(Axis(tuple(range(low, high + step, step))), logarithmic=True)

    def place(self, value: float) -> float:
        return round(100 * self.axis.place(math.log10(value) if self.logarithmic else value), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        labels = (self.axis.label(float(f"1e{tick}") if self.logarithmic else tick) for tick in self.axis.ticks)
        return [
            (round(100 * self.axis.place(tick), 2), label) for tick, label in zip(self.axis.ticks, labels, strict=True)
        ]


class Chart(Struct, frozen=True, kw_only=True):
    title: str
    x_label: str
    y_label: str
    x: Ruler
    y: Ruler
    lines: list[tuple[str, list[tuple[float, float]]]]
    omitted: int
    marks: tuple[tuple[float, str], ...]


def chart(curve: Curve, *, required_n: int | None = None) -> Chart | None:
    """None where there is nothing to draw. `required_n` is marked on the x axis."""
    finite = {
        name: [point for point in points if all(map(math.isfinite, point))] for name, points in curve.series.items()
    }
    series = [(name, points) for name, points in finite.items() if points]
    if not series:
        return None
    every = [point for _, points in series[:LINES] for point in points]
    x, y = Ruler.covering([x for x, _ in every]), Ruler.covering([y for _, y in every])
    return Chart(
        title=clip(curve.title),
        x_label=clip(curve.x_label) + " (log scale)" * x.logarithmic,
        y_label=clip(curve.y_label) + " (log scale)" * y.logarithmic,
        x=x,
        y=y,
        lines=[
            (clip(name), [(x.place(across), round(100 - y.place(up), 2)) for across, up in points])
            for name, points in series[:LINES]
        ],
        omitted=len(series[LINES:]),
        marks=((x.place(required_n), f"n = {required_n:,}"),) if required_n else (),
    )
