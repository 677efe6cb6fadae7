"""A plan in words. The answer comes first, then the rule, then what else that size can decide."""

from collections.abc import Iterator

from gate.planning.outlook import Outlook
from gate.planning.sizes import Plan
from gate.stats.power.chances import tolerance_n
from gate.wording import count, number


def sentences(found: Plan) -> Iterator[str]:
    yield from _detectable(found) if found.required_n is None else _required(found)
    yield _rule(found)
    if found.tolerated_n:
        yield (
            f"That size shows the gain. `compare` passes it from {_size(found, found.tolerated_n)}, "
            f"which rule out {_harm(found, found.tolerance or 0)}."
        )
    if found.planned and found.planned != found.pilot:
        yield _outlook(found, found.planned, "At that size" if found.required_n is None else "")
    if found.pilot:
        yield _outlook(found, found.pilot, "", "As the suite is, with")
    if found.question.task_harm:
        yield _per_task(found, found.question.task_harm)
    yield from found.notes


def _required(found: Plan) -> Iterator[str]:
    asked = found.question
    levels = _level(found, asked.mde or 0)
    if found.arms > 1 and (asked.compares or found.tolerance):
        levels += f" against a baseline of {_level(found, 0)}"
    power = f"power {found.power:.3f}" if found.power else f"{_wanted(found)}, by the normal approximation"
    size = "About " * (found.method == "approximate") + _size(found, found.required_n or 0)
    yield f"{size}, to {found.verdict} {levels} with {power}."
    if found.normal_power is not None and not asked.fixed_suite:
        yield f"The normal approximation says {found.normal_n:,}, where the true power is {found.normal_power:.3f}."
    if found.budget_power is not None:
        budget = count(asked.repeats, "repeat") if asked.repeats else f"{asked.budget:,}"
        yield f"At the budget of {budget}, the power is {found.budget_power:.3f}."


def _detectable(found: Plan) -> Iterator[str]:
    items, repeats = found.size
    yield f"With {_size(found, items * (repeats or 1))} and {_wanted(found)}:"
    ways = ("more", "less")[:: 1 if found.higher_is_better else -1]
    for verdict, change, way in zip(
        ("passes", "fails"), (found.detectable_rise, found.detectable_drop), ways, strict=True
    ):
        if change is None:
            yield f"  no true {found.statistic} {verdict} that often."
        else:
            level = f"a true {found.statistic} of {_level(found, change)}"
            yield f"  {level} or {way} {verdict} ({_change(found, change)})."


def _rule(found: Plan) -> str:
    asked, sign = found.question, -1 if found.higher_is_better else 1
    items, repeats = found.size
    parts = [f"two-sided alpha {found.corrected_alpha:.3g}"]
    if found.corrected_alpha != asked.alpha:
        parts[0] += f" ({asked.alpha:g} corrected for {found.arms} arms)"
    if found.tolerance and items * (repeats or 1) >= tolerance_n(found.tolerance, found.corrected_alpha) * (
        found.unit == "points"
    ):
        parts.append(f"tolerance {_change(found, sign * found.tolerance)}")
    if asked.noninferiority:
        parts.append(f"margin {_change(found, sign * asked.noninferiority)}")
    if asked.min_lower_bound is not None:
        parts.append(f"floor {number(asked.min_lower_bound, 'rate' if found.unit == 'points' else 'number')}")
    return f"Decided by {found.test}: {', '.join(parts)}."


def _outlook(found: Plan, seen: Outlook, opening: str, before: str = "With") -> str:
    opening = opening or f"{before} {_size(found, seen.items * (seen.repeats or 1))}"
    parts = [f"a neutral change passes {_often(seen.neutral_passes)} of the time"]
    if seen.harm and seen.harm_stopped is not None:
        parts.append(f"{_harm(found, seen.harm)} is stopped {_often(seen.harm_stopped)} of the time")
    least = ""
    if seen.least_stopped:
        least = (
            f" It takes {_harm(found, seen.least_stopped)} to be stopped {_often(found.question.power)} of the time."
        )
    return f"{opening}, {', and '.join(parts)}.{least}"


def _per_task(found: Plan, harm: float) -> str:
    asked = found.question
    aim = f"{_harm(found, harm)} in one of {count(asked.tasks or 0, 'task')}"
    if not found.per_task_n:
        return f"No veto catches {aim} with {_wanted(found)}. Give a larger --task-harm."
    size = count(found.per_task_n, "attempt" if asked.fixed_suite else "item")
    return f"A veto needs about {size} per task, to catch {aim} with {_wanted(found)}."


def _size(found: Plan, n: int) -> str:
    if items := found.question.items:
        return f"{count(n // items, 'repeat')} of each of {count(items, 'item')}"
    return f"{count(n, 'item')} per arm"


def _level(found: Plan, change: float) -> str:
    level = found.question.p0 or 0.0
    level += change * (abs(level) if found.unit == "share" else 1)
    return number(level, "rate" if found.unit == "points" else "number")


def _change(found: Plan, change: float) -> str:
    if found.unit == "points":
        return number(change, "points")
    return "+" * (change > 0) + number(change, "rate" if found.unit == "share" else "number")


def _harm(found: Plan, size: float) -> str:
    return f"a {'drop' if found.higher_is_better else 'rise'} of {_change(found, size).lstrip('+')}"


def _wanted(found: Plan) -> str:
    return f"{found.question.power * 100:g}% power"


def _often(chance: float) -> str:
    return "under 1%" if chance < 0.005 else "over 99%" if chance > 0.995 else f"{chance:.0%}"
