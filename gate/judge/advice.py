"""The cheapest run that would settle an open verdict, and what a run of this size can show."""

import math
from collections.abc import Sequence

from gate.judge.forecast import Asked
from gate.measure.evidence import Measurement
from gate.verdict import Outcome, weight, worse_end
from gate.wording import count, number

FRESH = "Do not top up this run until it passes, which inflates false passes"
FAR = 10
"""A run this many times as large is seldom within reach."""


def fresh_run(n: int, exact: bool, asked: Sequence[Asked]) -> str:
    """`n` is the required n, in attempts where the suite is fixed."""
    found = [one.found for one in asked if one.found]
    first = _first_open(asked).measured
    chance = f"has an 80% chance to settle it{'' if exact else ' (an approximation)'}"
    far = f"{what_it_can_show(asked)} " if n > FAR * first.least_n else ""
    if first.attempts:
        repeats = math.ceil(n * first.attempts / first.n)
        items = count(first.n // first.attempts, "item")
        return f"{far}Run {repeats:,} repeats of each of the {items} afresh, which {chance}. {FRESH}."
    clusters = [math.ceil(n * one.units / one.least_n) for one in found if one.units]
    size = f"{n:,} items per arm" + (f", in {max(clusters):,} clusters," if clusters else "")
    repeats_instead = "" if clusters else _with_repeats(n, first)
    early = ": `suregate watch` can stop early" if first.repeats is not None else ""
    return f"{far}A fresh run of {size} {chance}.{repeats_instead} {FRESH}{early}."


def _with_repeats(n: int, found: Measurement) -> str:
    """Single attempts differ between the arms as often in a fixed suite, so it needs as many. Averages say less."""
    if not found.repeats or n <= found.n:
        return ""
    only_these = f" If only these {count(found.n, 'item')} matter,"
    if found.repeats > 1:
        return f"{only_these} --fixed-suite counts each of their repeats as evidence."
    return f"{only_these} run {math.ceil(n / found.n):,} repeats of each with --fixed-suite."


def what_it_can_show(asked: Sequence[Asked]) -> str:
    """From the width of the interval on the side that a pass rests on."""
    result = _first_open(asked).result
    end = worse_end(result)
    if end is None or result.value is None:
        return ""
    unit = "rate" if result.unit == "ratio" else "points" if result.unit == "rate" else result.unit
    reach = number(abs(result.value - end), unit).lstrip("+")
    return f"A run of this size can show a result to within about {reach}, and no finer."


def _first_open(asked: Sequence[Asked]) -> Asked:
    return next(one for one in asked if one.found and weight(one.result) is Outcome.INCONCLUSIVE)
