"""The table of every metric: how it moved, from where to where, and what that counted for."""

import math

from gate import wording
from gate.reports import figures
from gate.reports.axis import Axis, Plot
from gate.reports.check_tables import SEVERITY, spoken
from gate.reports.page import Block, Row, Tone, clip
from gate.verdict import Arm, MetricChange, Outcome, Verdict

COUNTED = {"decides": "decides", "vetoes": "can veto", "shown": "not judged"}


def metrics(verdict: Verdict, most: int) -> Block:
    """The change comes before the two levels, so that a phone shows it. Arms that are not comparable have none."""
    every = sorted((one for one in verdict.metrics if one.result is not Outcome.NOT_COMPARABLE), key=_worst_first)
    kept = every[:most]
    arms, names = {one.candidate.name for one in every}, {_name(one) for one in every}
    by_arm = len(arms) > 1 and len(names) == 1
    levels = {figures.level(one.ci_level) for one in kept if one.ci_level}
    axes = {unit: _axis([one for one in kept if one.unit == unit]) for unit in ("points", "ratio")}
    rows = []
    for one in kept:
        name = [clip(one.candidate.name)] * (len(arms) > 1) + [_name(one)] * (not by_arm)
        rows.append(_row(one, ": ".join(name), axes.get(one.unit) or _axis([one]), with_level=len(levels) > 1))
    return Block(
        title=f"Metric: {min(names)}" if by_arm else "Metrics",
        columns=(
            "Arm" if by_arm else "Metric",
            "Change",
            _heading("Baseline", {one.baseline.name for one in kept}),
            _heading("Candidate", arms),
        ),
        rows=tuple(rows),
        caption=_caption(kept, levels),
        omitted=len(every) - len(kept),
    )


def _name(one: MetricChange) -> str:
    return clip(one.metric if one.candidate.statistic in (None, "rate", "mean") else figures.measure(one.candidate))


def _heading(role: str, names: set[str]) -> str:
    if len(names) != 1 or min(names).lower() == role.lower():
        return role
    return f"{role}: {clip(min(names), 40)}"


def _caption(kept: list[MetricChange], levels: set[str]) -> str:
    of_rates = {figures.level(one.candidate.ci_level or 0) for one in kept if one.candidate.unit == "rate"}
    sentences = []
    if len(levels | of_rates) == 1:
        sentences.append(f"In brackets: {min(levels | of_rates)} intervals.")
    elif len(levels) == 1:
        sentences.append(f"A change has its {min(levels)} interval, which allows for the number of comparisons.")
    if any(one.counted == "vetoes" for one in kept):
        sentences.append("A metric vetoes only when it is shown to be worse by more than the tolerance.")
    return " ".join(sentences)


def _worst_first(one: MetricChange) -> tuple[bool, bool, int, bool]:
    """What fails, then what decides, then what moved for the worse, then what could veto."""
    _, tone = _status(one)
    return tone != "fail", one.counted != "decides", -max(SEVERITY[tone], SEVERITY["neutral"]), one.counted == "shown"


def _status(one: MetricChange) -> tuple[str, Tone]:
    """A result where it counts. Elsewhere, the way that the metric is shown to have moved."""
    if one.counted == "decides" and one.result:
        return spoken(one.result), one.result.value
    if one.result is Outcome.FAIL:
        return "veto", "fail"
    rose = one.ci_low is not None and one.ci_low > _even(one)
    fell = one.ci_high is not None and one.ci_high < _even(one)
    if rose or fell:
        if one.better is None:
            return ("higher" if rose else "lower"), "neutral"
        return ("better", "neutral") if rose == (one.better == "higher") else ("worse", "inconclusive")
    if one.counted == "vetoes":
        return "no veto", "pass" if one.result is Outcome.PASS else "neutral"
    return ("in the noise" if one.ci_low is not None and one.ci_high is not None else "unknown"), "neutral"


def _even(one: MetricChange) -> float:
    return 1.0 if one.unit == "ratio" else 0.0


def _row(one: MetricChange, name: str, axis: Axis, *, with_level: bool) -> Row:
    status, tone = _status(one)
    about = COUNTED[one.counted] + ("; lower is better" if one.better == "lower" else "")
    change, interval = _change(one, with_level=with_level)
    plot = Plot(axis=axis, value=one.value, interval=(one.ci_low, one.ci_high), even=_even(one))
    return Row(
        cells=(name, change, _level(one.baseline, one.measured_in), _level(one.candidate, one.measured_in)),
        small=(about, interval, _support(one.baseline), _support(one.candidate)),
        status=status,
        tone=tone,
        plot=plot if interval and one.value is not None else None,
    )


def _level(arm: Arm, measured_in: str | None) -> str:
    value = figures.value(arm)
    return figures.in_unit(value, measured_in) if arm.unit == "number" and arm.value is not None else value


def _support(arm: Arm) -> str:
    """Only a rate must have its own interval beside that of the change."""
    return figures.support(arm, with_interval=arm.unit == "rate")


def _change(one: MetricChange, *, with_level: bool) -> tuple[str, str]:
    """A change of a rate is never given without its interval."""
    figures_of = one.value, one.ci_low, one.ci_high
    if one.ci_level is None or figures_of == (None, None, None):
        bare = one.value is not None and one.candidate.unit != "rate"
        return (_with_unit(_spelled(one.value or 0, one), one) if bare else ""), ""
    low = "-inf" if one.ci_low is None else _spelled(one.ci_low, one)
    high = "inf" if one.ci_high is None else _spelled(one.ci_high, one)
    level = f" at {figures.level(one.ci_level)}" if with_level else ""
    change = "not finite" if one.value is None else _with_unit(_spelled(one.value, one), one)
    return change, f"[{low}, {high}]{level}"


def _spelled(value: float, one: MetricChange) -> str:
    """To two digits of the interval's width, unless that would pass a change off as none."""
    if one.unit == "points":
        return wording.bare(value, "points")
    if one.ci_low is not None and one.ci_high is not None and 0 < one.ci_high - one.ci_low < math.inf:
        rounded = round(value, max(0, 1 - math.floor(math.log10(one.ci_high - one.ci_low))))
        value = value if rounded == _even(one) else rounded
    return figures.signed(value) if one.unit == "number" else wording.bare(value, one.unit)


def _with_unit(change: str, one: MetricChange) -> str:
    return figures.in_unit(change, one.measured_in) if one.unit == "number" else change + wording.SUFFIX[one.unit]


def _axis(group: list[MetricChange]) -> Axis:
    points = (point for one in group for point in (one.value, one.ci_low, one.ci_high, _even(one)))
    return Axis.covering(points, group[0].unit if group else "number", steps=3)
