"""The table of every metric: where it was, where it is, and what that counted for."""

from gate import wording
from gate.reports import figures
from gate.reports.axis import Axis, Plot
from gate.reports.check_tables import SEVERITY, spoken
from gate.reports.page import Row, Section, Tone, clip
from gate.verdict import Arm, MetricChange, Outcome, Verdict

COUNTED = {"decides": "decides", "vetoes": "can veto", "shown": "not judged"}


def metrics(verdict: Verdict, most: int) -> Section:
    """Arms that are not comparable have no change to show."""
    every = [one for one in verdict.metrics if one.result is not Outcome.NOT_COMPARABLE]
    every.sort(key=_worst_first)
    kept = every[:most]
    several = len({one.candidate.name for one in every}) > 1
    levels = {figures.level(one.ci_level) for one in kept if one.ci_level}
    axes = {unit: _axis([one for one in kept if one.unit == unit]) for unit in ("points", "ratio")}
    columns = (
        "Metric",
        _heading("Baseline", {one.baseline.name for one in kept}),
        _heading("Candidate", {one.candidate.name for one in kept}),
        "Change",
    )
    rows = (_row(one, axes.get(one.unit) or _axis([one]), with_arm=several, with_level=len(levels) > 1) for one in kept)
    caption = f"In brackets: the {levels.pop()} interval of a change." if len(levels) == 1 else ""
    if any(one.counted == "vetoes" for one in kept):
        caption += " A metric vetoes only when it is shown to be worse by more than the tolerance."
    return Section(
        title="Metrics", columns=columns, rows=tuple(rows), caption=caption.strip(), omitted=len(every) - len(kept)
    )


def _heading(role: str, names: set[str]) -> str:
    if len(names) != 1 or min(names).lower() == role.lower():
        return role
    return f"{role}: {clip(min(names), 40)}"


def _worst_first(one: MetricChange) -> tuple[bool, int, int]:
    """What fails, then what decides, then what moved for the worse."""
    _, tone = _status(one)
    return tone != "fail", list(COUNTED).index(one.counted) > 0, -SEVERITY[tone] if tone != "pass" else -1


def _status(one: MetricChange) -> tuple[str, Tone]:
    """A result where it counts. Elsewhere, the way that the metric is shown to have moved."""
    if one.counted == "decides" and one.result:
        return spoken(one.result), one.result.value
    if one.result is Outcome.FAIL:
        return "veto", "fail"
    even = _even(one)
    rose = one.ci_low is not None and one.ci_low > even
    fell = one.ci_high is not None and one.ci_high < even
    if not (rose or fell):
        return ("same" if one.value == even else "unclear"), "neutral"
    if one.better is None:
        return ("higher" if rose else "lower"), "neutral"
    if rose == (one.better == "higher"):
        return "better", "neutral"
    return "worse", "inconclusive"


def _even(one: MetricChange) -> float:
    return 1.0 if one.unit == "ratio" else 0.0


def _row(one: MetricChange, axis: Axis, *, with_arm: bool, with_level: bool) -> Row:
    status, tone = _status(one)
    name = clip(one.metric)
    if one.candidate.statistic not in (None, "rate", "mean"):
        name = clip(figures.measure(one.candidate))
    if with_arm:
        name = f"{clip(one.candidate.name)}: {name}"
    about = COUNTED[one.counted] + ("; lower is better" if one.better == "lower" else "")
    change, interval = _change(one, with_level=with_level)
    plot = Plot(axis=axis, value=one.value, interval=(one.ci_low, one.ci_high), even=_even(one))
    return Row(
        cells=(name, _level(one.baseline, one.measured_in), _level(one.candidate, one.measured_in), change),
        small=(about, figures.support(one.baseline), figures.support(one.candidate), interval),
        status=status,
        tone=tone,
        plot=plot if interval and one.value is not None else None,
    )


def _level(arm: Arm, measured_in: str | None) -> str:
    value = figures.value(arm)
    if arm.unit == "number" and arm.value is not None:
        return figures.in_unit(value, measured_in)
    return value


def _change(one: MetricChange, *, with_level: bool) -> tuple[str, str]:
    """A difference of rates is never given without its interval."""
    if one.ci_level is None or (one.value, one.ci_low, one.ci_high) == (None, None, None):
        if one.value is None or one.unit != "number":
            return "", ""
        interval = ""
    else:
        interval = wording.span(one.ci_low, one.ci_high, one.unit)
        interval += f" at {figures.level(one.ci_level)}" * with_level
    if one.value is None:
        return "not finite", interval
    if one.unit == "number":
        return figures.in_unit(figures.signed(one.value), one.measured_in), interval
    return wording.number(one.value, one.unit), interval


def _axis(group: list[MetricChange]) -> Axis:
    points = (point for one in group for point in (one.value, one.ci_low, one.ci_high, _even(one)))
    return Axis.covering(points, group[0].unit if group else "number")
