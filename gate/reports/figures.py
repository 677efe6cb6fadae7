"""Estimates as table cells. The refusals live here: no rate without n and an interval, and no 0/n as 0%."""

import math
from collections.abc import Iterable

from gate import wording
from gate.reports.page import clip
from gate.verdict import Arm, CheckResult

Estimate = Arm | CheckResult


def showable(estimate: Estimate) -> bool:
    bounded = None not in (estimate.n, estimate.ci_level)
    return estimate.value is not None and (bounded or estimate.unit != "rate")


def value(estimate: Estimate) -> str:
    if estimate.value is None:
        return "" if estimate.ci_level is None else "not finite"
    if not showable(estimate):
        return ""
    if estimate.unit == "rate" and estimate.value == 0:
        return f"<= {wording.number(estimate.upper_bound or estimate.ci_high or 1.0, 'rate')}"
    return wording.number(estimate.value, estimate.unit)


def bounds(estimate: Estimate) -> tuple[float | None, float | None] | None:
    if estimate.ci_level is None:
        return None
    return estimate.ci_low, estimate.upper_bound if _one_sided(estimate) else estimate.ci_high


def interval(estimate: Estimate, *, with_level: bool = False) -> str:
    if estimate.ci_level is None or not wording.has_interval(estimate):
        return ""
    span = "one-sided" if _one_sided(estimate) else wording.span(estimate.ci_low, estimate.ci_high, estimate.unit)
    return f"{span} at {level(estimate.ci_level)}" if with_level else span


def _one_sided(estimate: Estimate) -> bool:
    """A check always shows the interval that it was judged on, which can cross a threshold that the bound does not."""
    return isinstance(estimate, Arm) and estimate.upper_bound is not None


def level(share: float) -> str:
    """95%, 98.33% or 99.999%: never 100%."""
    nines = math.floor(-math.log10(1 - share)) if share < 1 else 0
    return f"{share * 100:.{max(4, nines + 1)}g}%"


def interval_heading(estimates: Iterable[Estimate]) -> tuple[str, bool]:
    """The heading of a column of intervals, and whether each cell must give its own level."""
    levels = {level(share) for share in {estimate.ci_level for estimate in estimates} if share is not None}
    return (f"{levels.pop()} interval", False) if len(levels) == 1 else ("Interval", True)


def size(arm: Arm) -> str:
    return f"{arm.n:,}" if arm.successes is None else f"{arm.successes}/{arm.n}"


def whole(arm: Arm) -> str:
    """An arm's result in one cell."""
    return wording.share(arm) if showable(arm) or arm.unit != "rate" else f"n = {arm.n:,}"


def support(arm: Arm, *, with_interval: bool = True) -> str:
    """What goes with an arm's value: its interval, its n, and how many of those are unscored."""
    unscored = f"{arm.unscored:,} unscored" if arm.unscored else ""
    return ", ".join(filter(None, (interval(arm) * with_interval, f"n = {arm.n:,}", unscored)))


def signed(change: float) -> str:
    return "+" * (change > 0) + wording.number(change)


def in_unit(number: str, measured_in: str | None) -> str:
    return f"{number} {clip(measured_in, 20)}" if measured_in else number


def requirement(check: CheckResult) -> str:
    if check.threshold is None:
        return ""
    line = check.threshold if check.tolerance is None else check.tolerance
    return f"{check.side or 'within'} {_threshold(line, check)}"


def tolerance(check: CheckResult) -> str:
    """A tolerance sets the line that a pass must clear, and leaves the threshold as the line of a failure."""
    if check.tolerance is None or check.threshold is None:
        return ""
    side = "below" if check.side in ("above", "at least") else "above"
    return f"fails if shown {side} {_threshold(check.threshold, check)}"


def _threshold(line: float, check: CheckResult) -> str:
    return "0" if line == 0 else wording.number(line, check.unit)


def probability(chance: float | None) -> str:
    """Never 0 or 1, which no sample shows."""
    if chance is None:
        return ""
    return "< 0.001" if chance < 0.001 else "> 0.999" if chance > 0.999 else f"{chance:.3f}"


def measure(arm: Arm) -> str:
    """What an arm's value is of: `success rate`, `median error`."""
    words = (arm.metric, arm.statistic) if arm.statistic == "rate" else (arm.statistic, arm.metric)
    return " ".join(filter(None, words))


def count(number: int | None) -> str:
    return f"{number:,}" if number else ""
