"""The tables of arms, of their tasks, and of the items that changed."""

from collections.abc import Iterable

from msgspec import structs

from gate.reports import figures
from gate.reports.axis import Axis, Plot
from gate.reports.check_tables import severity
from gate.reports.page import Row, Section, clip, table
from gate.verdict import Arm, Changes, Outcome, Verdict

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


def arms(verdict: Verdict, most: int) -> Section:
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
    return Section(title=title, columns=columns, rows=cells, caption=_caption(kept), omitted=len(every) - len(kept))


def tasks(verdict: Verdict, most: int) -> Section:
    """Tasks with findings first. Few arms get a column each; many get a row each."""
    worst: dict[str | None, int] = {}
    for check in verdict.checks if verdict.tasks else ():
        worst[check.task] = max(worst.get(check.task, 0), severity(check))
    ordered = sorted(verdict.tasks, key=lambda task: -worst.get(task.name, 0))
    names = list(dict.fromkeys(arm.name for task in verdict.tasks for arm in task.arms))
    heading, _ = figures.interval_heading(arm for task in ordered[:most] for arm in task.arms)
    if len(names) <= SIDE_BY_SIDE:
        columns, total = ("Task", *map(clip, names)), len(ordered)
        rows = [(clip(task.name), *_across(task.arms, names)) for task in ordered[:most]]
    else:
        pairs = [(task.name, arm) for task in ordered[:most] for arm in task.arms][:most]
        columns, total = ("Task", "Arm", "Result"), sum(len(task.arms) for task in ordered)
        rows = [(clip(name), clip(arm.name), figures.whole(arm)) for name, arm in pairs]
    return Section(
        title="Every task",
        columns=columns,
        rows=tuple(Row(cells=cells) for cells in rows),
        caption=f"Each estimate has its {heading.lower()} and n.",
        omitted=total - len(rows),
        minor=True,
    )


def changes(verdict: Verdict, most: int) -> Section:
    ordered = sorted((change for change in verdict.changes if change.worse), key=lambda change: -change.worse)
    metrics = {change.metric for change in ordered}
    rates = all(arm.successes is not None for arm in verdict.arms if metrics & {None, arm.metric})
    return Section(
        title="Items that went from pass to fail" if rates else "Items that got worse",
        rows=tuple(Row(cells=(_changed(change, most, with_metric=len(metrics) > 1),)) for change in ordered[:most]),
        omitted=len(ordered[most:]),
    )


def _changed(change: Changes, most: int, *, with_metric: bool) -> str:
    named = change.items[:most]
    rest = f" and {change.worse - len(named):,} more" if len(named) < change.worse else ""
    subject = clip(f"{change.arm} on {change.metric}" if with_metric else change.arm)
    counts = f"{subject}, {change.worse:,} worse against {change.better:,} better"
    return f"{counts}: {', '.join(map(clip, named))}{rest}" if named else counts


def _across(arms: Iterable[Arm], names: list[str]) -> list[str]:
    results = {arm.name: figures.whole(arm) for arm in arms}
    return [results.get(name, "not run") for name in names]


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
