"""What `compare` says about comparable arms beyond its verdict: their order, groups, and other tests' opinions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.errors import GateError, NotComparable
from gate.items import PROCESS
from gate.items.units import Units
from gate.judge.forecast import Asked
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.gate import Check
from gate.stats.estimator import Estimator
from gate.stats.multiplicity import corrected, letters
from gate.verdict import Arm, Role

MANY_ARMS = 10


def ranked(
    arms: Sequence[Arm],
    checks: Mapping[str, Check],
    evidence: ItemEvidence,
    options: Comparison,
    *,
    alpha: float,
) -> tuple[Arm, ...]:
    """Best first, with group letters from all pairs. If any two arms are not comparable, none is ranked."""
    higher = checks[arms[0].name].floor is not None
    order = sorted(arms, key=lambda arm: math.inf if arm.value is None else -arm.value if higher else arm.value)

    def difference(arm: Arm, other: Arm) -> Estimator:
        check = replace(checks[arm.name], minus=other.name)
        units, matched = evidence.items(check)
        edited = matched and (matched.added is not None or matched.left_out is not None)
        if edited and check.pairing not in ("common-items", "unpaired"):
            raise NotComparable("the arms ran different items")
        return evidence.estimate(check, units, matched).estimator

    pairs = list(combinations(range(len(order)), 2))
    try:
        tallies = _tallies([checks[arm.name] for arm in order], evidence) or pairs
        examples = dict(zip(tallies, pairs, strict=True))
        tested = {tally: difference(order[one], order[other]).p_value(0) for tally, (one, other) in examples.items()}
    except (NotComparable, GateError):
        return tuple(arms)
    p = map(tested.__getitem__, tallies)
    known = {pair: 1.0 if value is None else value for pair, value in zip(pairs, p, strict=True)}
    level = corrected(list(known.values()), alpha, options.correction)
    groups = letters(len(order), {pair for pair, value in known.items() if value < level})
    baseline = next((arm for arm in arms if arm.name == options.baseline), None)

    def posterior(arm: Arm) -> float | None:
        return difference(arm, baseline).chance_better(higher=higher) if baseline and arm is not baseline else None

    return tuple(
        replace(arm, group=group if len(order) > 1 else None, beats_baseline=posterior(arm))
        for arm, group in zip(order, groups, strict=True)
    )


def _tallies(checks: Sequence[Check], evidence: ItemEvidence) -> list[tuple[int, int]] | None:
    """For each pair of arms, the items that only the first won and that only the second did.

    Where every arm has one success or failure on each of the same items, a pair's test depends on nothing else, and
    most pairs of many arms share their tally with another. In any other design this is None.
    """
    first, *others = checks
    designs = {(check.statistic, check.pairing, check.cluster, check.run_noise) for check in checks}
    if len(checks) < MANY_ARMS or designs != {("rate", first.pairing, None, None)}:
        return None
    arms: list[Units] = []
    for check in others:
        (own, other), matched = evidence.items(replace(check, minus=first.arm))
        if not (matched and matched.paired) or matched.added is not None or matched.left_out is not None:
            return None
        arms += [own] if arms else [other, own]
    if PROCESS in evidence.table.items.labels or not all(_scored_on(arms[0], units) for units in arms):
        return None
    won = np.array([units.values for units in arms])
    if not ((won == 0) | (won == 1)).all():
        return None
    only = (won @ (1 - won).T).astype(np.int64)
    above = np.triu_indices(len(checks), 1)
    return list(zip(only[above].tolist(), only.T[above].tolist(), strict=True))


def _scored_on(first: Units, units: Units) -> bool:
    """Whether an arm has a score for each of the first arm's items, in the same order."""
    columns = (first.keys, units.keys), (first.content, units.content)
    return not units.unscored and all(np.array_equal(np.asarray(one), np.asarray(other)) for one, other in columns)


def other_opinions(asked: Sequence[Asked]) -> Iterator[str]:
    """Where another exact test would disagree on significance, if that is cheap to know."""
    for one in asked:
        p = one.result.p_value
        if one.check.role is not Role.DECIDES or one.result.threshold != 0 or p is None:
            continue
        found = one.measured.estimator
        if one.check.test not in ("fisher", found.exact_test()):
            yield f"{one.check.test.title()}'s test is for plain unpaired rates, so {one.check.name} does not use it."
        opinions = found.second_opinions() if one.alpha / 10 < p < one.alpha * 10 else {}
        others = [
            f"{n.title()}'s ({wording.p_value(q)})" for n, q in opinions.items() if (q < one.alpha) != (p < one.alpha)
        ]
        if others:
            yield (
                f"On {one.check.name}, {' and '.join(others)} would disagree with {one.check.test.title()}'s test. "
                "Choose the test before the run, never after."
            )
