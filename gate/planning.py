"""How many items a comparison needs, or what a budget can detect, through the test that will decide."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.spec.comparison import Correction
from gate.spec.fields import Alpha, Test
from gate.spec.options import parse
from gate.stats.power.chances import MOST, Rule
from gate.stats.power.design import Design
from gate.stats.rates import unconditional

FORMAT = 1
HIGHEST_RATE = 0.999


class Question(Struct, frozen=True, kw_only=True):
    """The arguments of `plan`, checked."""

    p0: Annotated[float, Meta(ge=0, le=1)]
    mde: Annotated[float, Meta(ge=-1, le=1)] | None = None
    budget: Annotated[int, Meta(ge=1, le=MOST)] | None = None
    power: Annotated[float, Meta(ge=0.5, le=0.9999)]
    alpha: Alpha
    test: Test
    noninferiority: Annotated[float, Meta(gt=0, le=0.99)] | None = None
    min_lower_bound: Annotated[float, Meta(gt=0, le=1)] | None = None
    paired: bool
    discordance: Annotated[float, Meta(ge=0, le=1)] | None = None
    arms: Annotated[int, Meta(ge=1, le=1000)] | None = None
    correction: Correction


class Plan(Struct, frozen=True, kw_only=True):
    """Sizes are per arm. Each power is the chance that one candidate gets the verdict that it deserves.

    required_n: the least n at which n, n + 1 and n + 2 all have the power. None for a budget alone.
    verdict: what a run of that size would show.
    normal_n, normal_power: the normal approximation's n, and its true power.
    detectable_rise, detectable_drop: for a budget alone, the changes from `p0` that it passes and fails with the power.
    """

    format: int
    required_n: int | None = None
    method: Literal["exact", "approximate"] = "exact"
    verdict: Literal["pass", "fail"] | None = None
    power: float | None = None
    normal_n: int | None = None
    normal_power: float | None = None
    budget_power: float | None = None
    detectable_rise: float | None = None
    detectable_drop: float | None = None
    test: str
    corrected_alpha: float
    arms: int
    question: Question
    notes: tuple[str, ...] = ()


def plan(
    *,
    p0: float,
    mde: float | None = None,
    budget: int | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    test: Test = "fisher",
    noninferiority: float | None = None,
    min_lower_bound: float | None = None,
    paired: bool = False,
    discordance: float | None = None,
    arms: int | None = None,
    correction: Correction = "bonferroni",
) -> Plan:
    """Size a run for success rates of `p0` and `p0 + mde`, by exact enumeration. The arguments are the command's flags.

    >>> plan(p0=0.35, mde=0.35).required_n
    37
    """
    asked = parse(Question, locals())
    design, count = _design(asked)
    rule = design.difference or design.floor
    assert rule
    found = Plan(format=FORMAT, test=_test_name(design), corrected_alpha=rule.alpha, arms=count, question=asked)
    if design.paired and design.discordance is None:
        note = "Pairs are taken to be independent, which overstates n if they agree: see --discordance."
        found = replace(found, notes=(note,))
    if asked.budget is not None and asked.mde is None:
        _within_limit(design, asked.budget, 0.5 - asked.p0)
        rise, drop = (design.detectable(asked.budget, asked.power, rise=rise) for rise in (True, False))
        return replace(found, detectable_rise=rise, detectable_drop=drop)
    return _sized(found, design)


def _sized(found: Plan, design: Design) -> Plan:
    asked = found.question
    change = asked.mde or 0.0
    if asked.p0 + change > 1 + 1e-12 and asked.p0 < HIGHEST_RATE:
        change = HIGHEST_RATE - asked.p0
        note = f"p0 + mde is above 1, so the plan is for a rate of {HIGHEST_RATE}."
        found = replace(found, question=replace(asked, mde=round(change, 12)), notes=(*found.notes, note))
    low, high = design.changes()
    if not low - 1e-12 <= change <= high + 1e-12:
        given = f"a p0 of {asked.p0:g}" + ("" if asked.discordance is None else " and this discordance")
        raise GateError(f"mde: found {change:g}, but with {given} it must lie between {low:zg} and {high:zg}.")
    if min(design.gaps(change)) == 0:
        raise GateError("the expected result sits on the threshold, so no n can settle it. Change --p0 or --mde.")
    normal_n, exact_n = design.normal_n(change, asked.power), design.required_n(change, asked.power)
    n = exact_n or design.normal_n(change, asked.power, continuity=True)
    if asked.test != "fisher" and not exact_n:
        _within_limit(design, max(n, unconditional.LIMIT + 1), change)
    if asked.budget:
        _within_limit(design, asked.budget, change)
    return replace(
        found,
        required_n=n,
        method="exact" if exact_n else "approximate",
        verdict="pass" if min(design.gaps(change)) > 0 else "fail",
        power=exact_n and design.chance(change, n)[0],
        normal_n=normal_n,
        normal_power=exact_n and design.chance(change, normal_n)[0],
        budget_power=asked.budget and design.chance(change, asked.budget)[0],
    )


def _design(asked: Question) -> tuple[Design, int]:
    """The rules that `compare` would apply to each candidate, and the number of arms."""
    compared = asked.min_lower_bound is None or asked.mde is not None or asked.noninferiority is not None
    paired = asked.paired or asked.discordance is not None
    arms = asked.arms or 1 + compared
    refusals = {
        "give --mde (the change to detect), --budget (the items per arm), --noninferiority or --min-lower-bound.": not (
            asked.mde is not None or asked.budget or asked.noninferiority or asked.min_lower_bound
        ),
        "--arms counts the baseline too, so a comparison has at least 2.": compared and arms < 2,
        "a floor is on one arm, not on pairs. Plan --min-lower-bound and --paired apart, and take the larger n.": (
            paired and asked.min_lower_bound is not None
        ),
        f"--test {asked.test} compares two unpaired arms without a margin. Leave it out for this design.": (
            asked.test != "fisher" and (paired or not compared or asked.noninferiority is not None)
        ),
        "no run can show a rate to be above 1. Lower --min-lower-bound.": asked.min_lower_bound == 1,
    }
    for message, refused in refusals.items():
        if refused:
            raise GateError(message)
    alpha = asked.alpha / (arms - 1 if compared and asked.correction != "none" else 1)
    design = Design(
        p0=asked.p0,
        difference=Rule(alpha=alpha, threshold=-(asked.noninferiority or 0), test=asked.test) if compared else None,
        floor=Rule(alpha=asked.alpha, threshold=asked.min_lower_bound) if asked.min_lower_bound else None,
        paired=paired,
        discordance=asked.discordance,
    )
    return design, arms


def _within_limit(design: Design, n: int, change: float) -> None:
    if n > (limit := design.model(change).limit):
        fix = "Use --test fisher" if design.difference and design.difference.test != "fisher" else "Leave out --budget"
        raise GateError(f"{n:,} items per arm is past the {limit:,} that this design can enumerate. {fix}.")


def _test_name(design: Design) -> str:
    names = ["the exact binomial test"] if design.floor else []
    if rule := design.difference:
        plain = "the exact McNemar test" if design.paired else f"{rule.test.title()}'s exact test"
        names.insert(0, f"the melded interval of {plain}" if rule.threshold else plain)
    return " and ".join(names)
