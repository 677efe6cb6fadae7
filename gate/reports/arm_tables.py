"""The table of arms."""

from msgspec import structs

from gate.reports import figures
from gate.reports.axis import Axis, Plot
from gate.reports.check_tables import severity
from gate.reports.page import Block, Row, clip, table
from gate.verdict import Arm, Outcome, Verdict

FEW = 12
SIDE_BY_SIDE = 4


def shown(verdict: Verdict) -> list[Arm]:
    """Arms that are not comparable lose their rank and posterior. Of many arms, those with findings come first."""
    refused = any(check.result is Outcome.NOT_COMPARABLE for check in verdict.checks)
    if refused or verdict.verdict is Outcome.NOT_COMPARABLE:
        unranked = (structs.replace(arm, group=None, beats_baseline=None) for arm in verdict.arms)
        return sorted(unranked, key=lambda arm: (arm.name != verdict.baseline, arm.name))
    if len(verdict.arms) <= FEW:
        return list(verdict.arms)
    worst: dict[str | None, int] = {}
    for check in verdict.checks:
        worst[check.arm] = max(worst.get(check.arm, 0), severity(check))
    return sorted(verdict.arms, key=lambda arm: (arm.name != verdict.baseline, -worst.get(arm.name, 0)))


def arms(verdict: Verdict, most: int) -> Block:
    every = shown(verdict)
    kept = every[:most]
    measures = {figures.measure(arm) for arm in kept}
    heading, with_level = figures.interval_heading(kept)
    axes = {measure: _axis([arm for arm in kept if figures.measure(arm) == measure]) for measure in measures}
    rows = [
        Row(
            cells=(
                clip(arm.name) + (" (baseline)" if arm.name == verdict.baseline else ""),
                clip(figures.measure(arm)) if len(measures) > 1 else "",
                figures.size(arm),
                figures.value(arm),
                figures.interval(arm, with_level=with_level),
                figures.count(arm.unscored),
                clip(arm.group or ""),
                figures.probability(arm.beats_baseline),
                figures.count(round(arm.samples_seen or 0)),
            ),
            plot=None if verdict.verdict is Outcome.NOT_COMPARABLE else _plot(arm, axes[figures.measure(arm)]),
        )
        for arm in kept
    ]
    counted = "Successes" if all(arm.successes is not None for arm in kept) else "n"
    estimate = "Rate" if all(arm.unit == "rate" for arm in kept) else "Estimate"
    names = ("Arm", "Metric", counted, estimate, heading, "Unscored", "Group", "P(beats baseline)", "Samples seen")
    columns, cells = table(names, rows)
    title = f"Arms: {clip(min(measures))}" if len(measures) == 1 and min(measures) else "Arms"
    return Block(title=title, columns=columns, rows=cells, caption=_caption(kept), omitted=len(every) - len(kept))


def _axis(arms: list[Arm]) -> Axis:
    return Axis.covering((point for arm in arms for point in (arm.value, arm.ci_low, arm.ci_high)), arms[0].unit)


def _plot(arm: Arm, axis: Axis) -> Plot | None:
    if not figures.showable(arm):
        return None
    return Plot(axis=axis, value=arm.value, interval=figures.bounds(arm))


def _caption(arms: list[Arm]) -> str:
    methods = "; ".join(dict.fromkeys(part for arm in arms if arm.method for part in clip(arm.method).split("; ")))
    parts = (
        f"Intervals: {methods}." if methods else "",
        "A rate with no success is given as its exact one-sided bound." if any(a.upper_bound for a in arms) else "",
        "Arms that share a group letter are not shown to differ." if any(arm.group for arm in arms) else "",
    )
    return " ".join(filter(None, parts))
