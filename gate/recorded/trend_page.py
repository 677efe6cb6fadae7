"""A trend as text, as one HTML file, and as a line for the job summary."""

from collections.abc import Sequence

from msgspec import Struct

from gate import wording
from gate.errors import listing
from gate.recorded.trend import CommitLevel, Series, Trend
from gate.reports.axis import Axis, Plot
from gate.reports.page import Block, Page, Row, Tone, clip, table

BARS = "▁▂▃▄▅▆▇█"
TEXT_ROWS = 15
SPARK = 30


class Mark(Struct, frozen=True):
    """A commit in a chart. Places are percentages from the top left."""

    x: float
    y: float
    top: float
    bottom: float
    title: str
    moved: Tone | None


class Picture(Struct, frozen=True, kw_only=True):
    title: str
    caption: str
    ticks: list[tuple[float, str]]
    marks: list[Mark]
    ends: tuple[str, str]
    breaks: list[float]


def sparkline(values: Sequence[float], least_span: float = 0.0) -> str:
    """`least_span` keeps mere noise from filling the whole height."""
    low, high = min(values), max(values)
    span = max(high - low, least_span) or 1.0
    places = (0.5 + (value - (low + high) / 2) / span for value in values)
    return "".join(BARS[min(len(BARS) - 1, int(place * len(BARS)))] for place in places)


def html(trend: Trend) -> str:
    from gate.reports.html import ROWS, environment

    laid_out = page(trend, ROWS)
    pictures = [_picture(series) for series in trend.series if _drawn(series)]
    template = environment().get_template("history.html.j2")
    return template.render(page=laid_out, sections=[], charts=[], pictures=pictures)


def page(trend: Trend, most: int = TEXT_ROWS) -> Page:
    moves = sum(bool(point.move) for series in trend.series for point in series.points)
    shown = max(len(series.points) for series in trend.series)
    commits = wording.count(trend.commits, "recorded commit")
    moved = f"{wording.count(moves, 'step')} stood out from the noise" if moves else "No step stood out from the noise"
    sections = [_latest(trend), _moves(trend), _flaky(trend), *(_commits(series, most) for series in trend.series)]
    return Page(
        title=f"History of the suite {clip(trend.suite)}",
        tone="neutral",
        reason=f"{commits if shown == trend.commits else f'The last {shown:,} of {commits}'}. {moved}.",
        advice="",
        facts=(),
        sections=tuple(section for section in sections if section.rows),
        command="",
    )


def _name(series: Series) -> str:
    return f"{clip(series.metric)} of {clip(series.arm)}"


def _drawn(series: Series) -> list[tuple[CommitLevel, float]]:
    return [(point, point.level.value) for point in series.points if point.level.value is not None]


def _latest(trend: Trend) -> Block:
    rows = []
    for series in trend.series:
        level, values = series.points[-1].level, [value for _, value in _drawn(series)[-SPARK:]]
        width = 0.0 if level.ci_high is None or level.ci_low is None else level.ci_high - level.ci_low
        rows.append(Row(cells=(_name(series), wording.share(level), sparkline(values, width) if values else "")))
    return Block(title="Latest", columns=("Metric", "Mean [95% interval]", "Trend"), rows=tuple(rows))


def _tone(series: Series, point: CommitLevel) -> Tone:
    if not (point.move and series.better):
        return "neutral"
    return "pass" if (point.move.value > 0) == (series.better == "higher") else "fail"


def _moves(trend: Trend) -> Block:
    rows = []
    for series in trend.series:
        for point in reversed(series.points):
            if move := point.move:
                size = f"{wording.number(move.value, move.unit)} {wording.span(move.ci_low, move.ci_high, move.unit)}"
                name = f"{clip(series.metric)} of {clip(point.level.name)}"
                cells = (point.commit[:12], name, f"{size}, n = {move.n:,}")
                rows.append(Row(cells=cells, status="rose" if move.value > 0 else "fell", tone=_tone(series, point)))
    return Block(
        title="Where it moved",
        columns=("Commit", "Metric", "Change from the commit before"),
        rows=tuple(rows),
        caption="Intervals allow for the number of steps: a metric that never moves is listed at most 5% of the time.",
    )


def _flaky(trend: Trend) -> Block:
    rows = [
        Row(cells=(clip(one.item), clip(one.task), _name(series), f"{one.flips:,} in {one.runs:,} runs"))
        for series in trend.series
        for one in series.flaky
    ]
    columns, kept = table(("Item", "Task", "Metric", "Flips"), rows)
    return Block(title="Items that flip most", columns=columns, rows=kept)


def _commits(series: Series, most: int) -> Block:
    points = series.points[::-1][:most]
    axis = _axis(points)
    rows = [
        Row(
            cells=(
                point.commit[:12],
                f"{point.recorded:%Y-%m-%d}",
                wording.share(point.level),
                _remarks(point, series),
            ),
            plot=Plot(axis=axis, value=point.level.value, interval=(point.level.ci_low, point.level.ci_high)),
        )
        for point in points
    ]
    columns, kept = table(("Commit", "Recorded", "Mean [95% interval]", "Note"), rows)
    title = f"{_name(series)}, by commit"
    return Block(title=title, columns=columns, rows=kept, omitted=len(series.points[most:]), minor=True)


def _remarks(point: CommitLevel, series: Series) -> str:
    remarks = {
        f"was {clip(point.level.name)}": point.level.name != series.arm,
        f"{point.runs} runs": point.runs > 1,
        f"{point.level.unscored:,} unscored": point.level.unscored,
        "measured otherwise": point.remeasured,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _axis(points: Sequence[CommitLevel]) -> Axis:
    levels = [point.level for point in points]
    return Axis.covering((end for one in levels for end in (one.ci_low, one.value, one.ci_high)), levels[0].unit)


def _picture(series: Series) -> Picture:
    drawn, axis = _drawn(series), _axis(series.points)

    def down(value: float | None, infinite: float = 0.0) -> float:
        return infinite if value is None else round(100 - 100 * axis.place(value), 2)

    marks = []
    for place, (point, value) in enumerate(drawn):
        x, level = round(100 * (place + 0.5) / len(drawn), 2), point.level
        title = f"{point.commit[:12]}: {wording.share(level)}"
        if level.name != series.arm:
            title += f", of {clip(level.name)}"
        moved = _tone(series, point) if point.move else None
        marks.append(Mark(x, down(value), down(level.ci_high), down(level.ci_low, 100), title, moved))
    first, last = (f"{point.commit[:7]}, {point.recorded:%Y-%m-%d}" for point, _ in (drawn[0], drawn[-1]))
    breaks = [100 * place / len(drawn) for place, (point, _) in enumerate(drawn) if point.remeasured]
    former = dict.fromkeys(clip(point.level.name) for point, _ in drawn if point.level.name != series.arm)
    percent = ", in percent" if axis.unit == "rate" else ""
    return Picture(
        title=_name(series),
        caption=f"The mean at each commit with its 95% interval{percent}."
        + (" A dashed line marks a change in how it was measured." if breaks else "")
        + (f" Earlier commits evaluated {listing(former, most=3)}." if former else ""),
        ticks=[(down(tick), axis.label(tick)) for tick in axis.ticks],
        marks=marks,
        ends=(first, last if len(drawn) > 1 else ""),
        breaks=breaks,
    )
