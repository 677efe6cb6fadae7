"""The tables of checks: each one's interval against its threshold."""

import heapq
import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from gate import wording
from gate.reports import figures
from gate.reports.axis import Axis, Plot
from gate.reports.page import SENTENCE, Block, Row, Tone, clip, table
from gate.verdict import CheckResult, Outcome, Role, Verdict, weight

SEVERITY: dict[Tone, int] = {"pass": 0, "neutral": 1, "inconclusive": 2, "not-comparable": 3, "fail": 4, "error": 5}
FEW = 6
DROPS = 5
BESIDE = 6
ROLES = {
    Role.VALIDATES: "is a control, which the evidence must pass",
    Role.VETOES: "counts only if it fails",
    Role.CAUTIONS: "cannot fail the gate, but must pass",
    Role.REPORTS: "has no effect on the verdict",
}


def tone(check: CheckResult) -> Tone:
    """The check's result, weighed by its role."""
    if check.result is Outcome.PASS:
        return "pass"
    weighed: Tone = weight(check).value
    return "neutral" if weighed == "pass" else weighed


def severity(check: CheckResult) -> int:
    return SEVERITY[tone(check)]


def spoken(outcome: Outcome) -> str:
    return outcome.replace("-", " ")


def checks(verdict: Verdict, most: int, *, full: bool) -> Block:
    """Among many checks, those that pass go without their sentence unless the report is `full`."""
    whole = sorted((check for check in verdict.checks if check.task is None), key=_worst_first)
    kept = whole[:most]
    if not full and len(whole) > FEW:
        kept = [replace(c, detail="") if c.result is Outcome.PASS and c.side else c for c in kept]
    return _section("Checks", kept, verdict, omitted=len(whole[most:]))


def task_checks(verdict: Verdict, most: int) -> Block:
    """Every task that counts against the verdict, then the few that are furthest on the wrong side."""
    by_task = [check for check in verdict.checks if check.task is not None]
    counting = [check for check in by_task if severity(check) > SEVERITY["neutral"]]
    others = (check for check in by_task if severity(check) <= SEVERITY["neutral"] and _notable(check))
    kept = heapq.nsmallest(most, counting, key=_worst_first)
    kept += heapq.nsmallest(min(DROPS, most) - len(kept), others, key=_standing)
    title = "Largest task drops" if all(check.reference for check in by_task) else "Weakest tasks"
    if by_task and not kept:
        return Block(title=title, rows=(Row(cells=("None in this run, which does not rule out a drop on one task.",)),))
    return _section(title, kept, verdict, omitted=len(counting[most:]))


def _worst_first(check: CheckResult) -> tuple[int, float]:
    """Checks on different things keep the gate's order."""
    alike = check.task is not None or (check.unit != "number" and check.result is not Outcome.PASS)
    return -severity(check), _standing(check) if alike else 0


def _standing(check: CheckResult) -> float:
    """Lower is worse."""
    if check.value is None:
        return float("inf")
    return check.value if _holds_above(check) else -check.value


def _notable(check: CheckResult) -> bool:
    """A comparison is notable where the arm is behind, even by less than a margin."""
    if check.value is None or check.reference is None:
        return check.value is not None
    level = 1.0 if check.unit == "ratio" else 0.0
    return check.value < level if _holds_above(check) else check.value > level


def _holds_above(check: CheckResult) -> bool:
    return check.side in ("above", "at least")


def _section(title: str, kept: Sequence[CheckResult], verdict: Verdict, *, omitted: int) -> Block:
    heading, with_level = figures.interval_heading(kept)
    methods = {check.method for check in kept}
    roles = {check.role for check in kept}
    several_gates = len(verdict.gates) > 1
    axes = _axes(kept)
    rows = [
        Row(
            cells=(
                f"{clip(check.gate)} / {clip(check.name)}" if several_gates else clip(check.name),
                figures.value(check),
                figures.interval(check, with_level=with_level),
                figures.requirement(check),
                figures.count(check.n),
            ),
            status=spoken(check.result),
            tone=tone(check),
            plot=_plot(check, axes[_scale(check)]),
            remarks=_remarks(check, verdict, with_method=len(methods) > 1, with_role=len(roles) > 1),
        )
        for check in kept
    ]
    columns, cells = table(("Check", "Estimate", heading, "Must be", "n"), rows)
    method = methods.pop() if len(methods) == 1 else None
    role = ROLES.get(roles.pop()) if len(roles) == 1 else None
    caption = " ".join(
        filter(None, (method and f"Method: {clip(method)}.", role and f"{'Each' if rows[1:] else 'It'} {role}."))
    )
    return Block(title=title, columns=columns, rows=cells, caption=caption, omitted=omitted)


def _remarks(check: CheckResult, verdict: Verdict, *, with_method: bool, with_role: bool) -> tuple[str, ...]:
    p_value = "" if check.p_value is None else wording.p_value(check.p_value)
    facts = (
        clip(check.method or "") if with_method else "",
        p_value,
        figures.tolerance(check),
        f"{check.excluded:,} excluded" if check.excluded else "",
        ROLES.get(check.role, "").removeprefix("is ") if with_role else "",
    )
    beside = "; ".join(f"{clip(arm.name)} {figures.whole(arm)}" for arm in check.beside[:BESIDE])
    told = check.detail in verdict.reason or (check.task is not None and check.value is not None)
    detail = "" if told else _without_figures(check, p_value)
    return tuple(filter(None, (detail, "; ".join(filter(None, facts)), beside and f"Beside: {beside}")))


def _without_figures(check: CheckResult, p_value: str) -> str:
    """The check's sentence, less what its row already shows: all of it, under a name such as `new vs old`."""
    rest = f"{re.escape(p_value)}|n = {check.n or 0:,}" if p_value else f"n = {check.n or 0:,}"
    repeated = re.search(rf": {re.escape(wording.estimate(check))}( in .{{1,200}}?)?, ({rest})", check.detail)
    if repeated and check.detail[repeated.end() :] == "." and check.name.startswith(f"{check.arm} "):
        return ""
    return clip(check.detail.replace(repeated[0], "") if repeated else check.detail, SENTENCE)


def _scale(check: CheckResult) -> tuple[str, float | None]:
    """Checks share an axis. Those in a metric's own unit do so only where they share a threshold."""
    return check.unit, check.threshold if check.unit == "number" else None


def _axes(kept: Sequence[CheckResult]) -> dict[tuple[str, float | None], Axis]:
    groups = defaultdict(list)
    for check in kept:
        groups[_scale(check)].append(check)
    return {scale: _axis(group) for scale, group in groups.items()}


def _axis(group: Sequence[CheckResult]) -> Axis:
    """With a little of each side of every threshold in view."""
    points = [p for c in group for p in (c.value, c.ci_low, c.ci_high, c.threshold, c.tolerance) if p is not None]
    room = (max(points, default=0) - min(points, default=0)) / 20
    sides = [c.threshold + step for c in group if c.threshold is not None for step in (-room, room)]
    return Axis.covering(points + [p for p in sides if group[0].unit != "rate" or 0 <= p <= 1], group[0].unit, steps=5)


def _plot(check: CheckResult, axis: Axis) -> Plot | None:
    if not figures.showable(check) or check.side is None:
        return None
    return Plot(
        axis=axis,
        value=check.value,
        interval=figures.bounds(check),
        threshold=check.threshold,
        tolerance=check.tolerance,
        holds_above=_holds_above(check),
    )
