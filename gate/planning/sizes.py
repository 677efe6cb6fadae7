"""How many items or repeats a comparison needs, or what a budget can decide."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import Form, GateError
from gate.judge.checks import bounds
from gate.planning import suites
from gate.planning.inquiry import OWN, PLAN, READING, Inquiry, inquiry_of
from gate.planning.outlook import Outlook, allowed, limit_of, outlook
from gate.planning.prospect import Prospect
from gate.planning.suites import Described
from gate.planning.truths import TrueRates
from gate.spec import ask, options
from gate.stats.power import chances, textbook

FORMAT = 1
HIGHEST_RATE = 0.999
TASK_HARM = 0.5
"""Of a metric's range, or else of its baseline."""
MOST_PER_TASK = 100_000


class Plan(Struct, frozen=True, kw_only=True):
    """Sizes are per arm, and count attempts for a fixed suite. docs/plan.md says what each key means."""

    format: int = FORMAT
    required_n: int | None = None
    required_repeats: int | None = None
    method: Literal["exact", "approximate"] = "exact"
    verdict: Literal["pass", "fail"] | None = None
    power: float | None = None
    tolerated_n: int | None = None
    normal_n: int | None = None
    normal_power: float | None = None
    budget_power: float | None = None
    detectable_rise: float | None = None
    detectable_drop: float | None = None
    planned: Outlook | None = None
    pilot: Outlook | None = None
    per_task_n: int | None = None
    test: str
    statistic: Literal["rate", "mean"]
    unit: Literal["points", "number", "share"]
    higher_is_better: bool
    tolerance: float | None = None
    corrected_alpha: float
    arms: int
    question: Inquiry
    notes: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[int, int | None]:
        """The items and repeats of the run that is planned: the budget if there is one, or else what is required."""
        asked = self.question
        if asked.fixed_suite:
            return asked.items or 0, asked.repeats or self.required_repeats
        return asked.budget or self.required_n or 0, None


def plan(results: Sequence[str], given: Mapping[str, object], *, frames: object = None, form: Form = "flags") -> Plan:
    """`given` holds the options of `PLAN`.

    >>> plan([], {"p0": 0.35, "mde": 0.35}).required_n
    37
    """
    asked, values = inquiry_of(given), options.checked(PLAN, given)
    if results or frames is not None or values.keys() & {"history", "history_branch"}:
        from gate.planning import pilot

        shared = {name: value for name, value in values.items() if name not in OWN}
        return _planned(asked, pilot.described(ask.to_compare(results, shared, frames=frames), asked, form))
    for name in filter(values.__contains__, READING):
        raise GateError(f"--{PLAN[name].dashed} says how to read results, and none are given. Name them first.")
    rate, change = asked.p0 or 0.0, asked.mde or 0.0
    if asked.sd or rate >= HIGHEST_RATE or not 1 - rate + 1e-12 < change <= 1:
        return _planned(asked, suites.from_flags(asked))
    asked = replace(asked, mde=round(HIGHEST_RATE - rate, 12))
    found = _planned(asked, suites.from_flags(asked))
    return replace(found, notes=(*found.notes, f"p0 + mde is above 1, so the plan is for a rate of {HIGHEST_RATE}."))


def _planned(asked: Inquiry, suite: Described) -> Plan:
    found, prospect = _unsized(asked, suite), suite.prospect
    asked = found.question
    budget = asked.budget or (asked.repeats or 0) * (asked.items or 0)
    answer = _detectable if budget and asked.mde is None else _sized
    found = answer(found, prospect, budget)
    items, repeats = found.size
    limit = limit_of(prospect)
    if items * (repeats or 1) <= limit:
        power = asked.power if budget else None
        found = replace(found, planned=outlook(prospect, items, repeats, harm=asked.harm, power=power))
    if suite.attempts and suite.items and suite.items * suite.attempts <= limit:
        repeats = suite.attempts if asked.fixed_suite else None
        found = replace(found, pilot=outlook(prospect, suite.items, repeats, harm=asked.harm, power=asked.power))
    return _per_task(found, prospect) if asked.tasks and prospect.veto else found


def _unsized(asked: Inquiry, suite: Described) -> Plan:
    """The question with what the results have answered, and the rule."""
    prospect, truth = suite.prospect, suite.prospect.truth
    first, rates = prospect.first, isinstance(truth, TrueRates)
    if asked.test != "fisher" and (truth.paired or not rates or first.check.blocks == "open"):
        raise GateError(
            f"--test {asked.test} compares two unpaired arms without a margin. Leave it out for this design."
        )
    if (asked.task_harm or asked.tasks) and not (prospect.veto and suite.tasks):
        raise GateError("only a comparison on several tasks has vetoes. Give --tasks, or results that have tasks.")
    asked = replace(
        asked,
        p0=truth.level if asked.p0 is None else asked.p0,
        paired=truth.paired,
        items=suite.items if asked.fixed_suite else None,
        tasks=suite.tasks,
    )
    if isinstance(truth, TrueRates) and truth.paired and suite.noise_known and asked.discordance is None:
        asked = replace(asked, discordance=truth.discordance(asked.mde or 0))
    # Unpaired tasks are compared by a stratified test, and how a floor goes with a paired check is not known.
    apart = len(prospect.asked) > 1 if truth.paired else bool(prospect.veto)
    return Plan(
        method="exact" if rates and not (apart or asked.fixed_suite) else "approximate",
        test=_test_name(prospect),
        statistic="rate" if rates else "mean",
        unit="points" if suite.scale.binary else "number" if suite.scale.bounded else "share",
        higher_is_better=prospect.sign > 0,
        tolerance=allowed(prospect) if first.check.tolerance else None,
        corrected_alpha=first.alpha,
        arms=suite.arms,
        question=asked,
        notes=suite.notes,
    )


def _detectable(found: Plan, prospect: Prospect, n: int) -> Plan:
    _within_limit(found, n, limit_of(prospect))
    power = found.question.power
    return replace(
        found,
        detectable_rise=prospect.least_change(lambda change: prospect.chance(change, n).passes >= power, better=True),
        detectable_drop=prospect.least_change(lambda change: prospect.chance(change, n).fails >= power, better=False),
    )


def _sized(found: Plan, rule: Prospect, budget: int) -> Plan:
    """To detect a gain is to show it, which a pass by the tolerance does not. So a gain gets both sizes."""
    asked, change = found.question, found.question.mde or 0.0
    low, high = rule.truth.changes()
    if not low - 1e-12 <= change <= high + 1e-12:
        raise GateError(
            f"mde: found {change:g}, but with a p0 of {asked.p0:g} it must lie between {low:zg} and {high:zg}."
        )
    to_show = rule.sign * change > 0 and found.tolerance and asked.tolerance is None
    prospect = rule.strict() if to_show else rule
    if min(prospect.leads(change)) == 0:
        raise GateError("the expected result sits on the threshold, so no n can settle it. Change --p0 or --mde.")
    if budget:
        _within_limit(found, budget, prospect.limit(change))
    n, modelled = _required(found, prospect, change)
    tolerated = _required(found, rule, change)[0] if to_show else n
    normal_n = _normal_n(prospect, change, asked.power)
    within = normal_n and normal_n <= prospect.limit(change)
    return replace(
        found,
        required_n=n,
        required_repeats=n // asked.items if asked.items else None,
        method=found.method if modelled else "approximate",
        verdict="pass" if min(prospect.leads(change)) > 0 else "fail",
        power=prospect.deserved(change, n)[0] if modelled else None,
        tolerated_n=tolerated if tolerated < n else None,
        normal_n=normal_n,
        normal_power=prospect.deserved(change, normal_n)[0] if normal_n and modelled and within else None,
        budget_power=prospect.deserved(change, budget)[0] if budget else None,
    )


def _required(found: Plan, prospect: Prospect, change: float) -> tuple[int, bool]:
    """The size, and whether it is the model's own. Past the model's limit, it is the textbook's."""
    power, step, limit = found.question.power, found.question.items or 1, prospect.limit(change)
    rough = _normal_n(prospect, change, power, continuity=True)
    if (rough or 0) <= 1.5 * limit and (k := prospect.least_n(change, power, step=step, guess=rough or 0)):
        return k * step, True
    if rough is None:
        raise GateError(f"no run of up to {limit:,} items settles this. Plan for a larger change or tolerance.")
    if found.question.test != "fisher":
        _within_limit(found, max(rough, limit + 1), limit)
    return math.ceil(rough / step) * step, False


def _normal_n(prospect: Prospect, change: float, power: float, *, continuity: bool = False) -> int | None:
    """For rates, the textbook's size for the check that takes longest to pass or is soonest to fail."""
    truth = prospect.truth
    if not isinstance(truth, TrueRates):
        return None
    rate, mean = truth.level + change, truth.level + change / 2
    passing, failing = list[float](), list[float]()
    for one, gap in zip(prospect.asked, prospect.leads(change), strict=True):
        true, threshold = rate * (1 - rate), bounds(one.check)[0].threshold
        null = threshold * (1 - threshold)
        if one.check.reference:
            true = truth.discordance(change) - change**2 if truth.paired else true + truth.level * (1 - truth.level)
            even = truth.discordance(change) if truth.paired else 2 * mean * (1 - mean)
            null = even if math.isclose(abs(gap), abs(change)) else true
        if gap:
            n = textbook.normal_n(gap, null=null, true=true, alpha=one.alpha, power=power)
            (passing if gap > 0 else failing).append(n + continuity * (1 + bool(one.check.reference)) / abs(gap))
    return max(1, math.ceil(min(failing) if failing else max(passing)))


def _per_task(found: Plan, prospect: Prospect) -> Plan:
    asked, room = found.question, abs(prospect.truth.changes()[prospect.sign < 0])
    harm, tasks = asked.task_harm or min(room, TASK_HARM * prospect.width), asked.tasks or 0
    if harm > room + 1e-12:
        raise GateError(f"task-harm: found {harm:g}, but the baseline can get worse by at most {room:g}.")
    assert prospect.veto
    change, veto = -prospect.sign * harm, replace(prospect, asked=[prospect.veto])
    n = None
    if veto.leads(change)[0] < 0:
        limit = min(MOST_PER_TASK, veto.limit(change))
        n = chances.least_n(lambda size: prospect.vetoed(change, size, tasks), start=1, limit=limit, power=asked.power)
    return replace(found, per_task_n=n, question=replace(asked, task_harm=harm))


def _within_limit(found: Plan, n: int, limit: int) -> None:
    if n > limit:
        fix = "Leave out --repeats" if found.question.fixed_suite else "Leave out --budget"
        fix = fix if found.question.test == "fisher" else "Use --test fisher"
        raise GateError(f"{n:,} items per arm is past the {limit:,} that this design can enumerate. {fix}.")


def _test_name(prospect: Prospect) -> str:
    if not isinstance(prospect.truth, TrueRates):
        return f"the interval of the mean{' (paired)' * prospect.truth.paired}"
    names = []
    for check in (one.check for one in prospect.asked):
        plain = "the exact McNemar test" if prospect.truth.paired else f"{check.test.title()}'s exact test"
        if not check.reference:
            names.append("the exact binomial test")
        else:
            names.append(f"the melded interval of {plain}" if bounds(check)[0].threshold else plain)
    return " and ".join(names)
