"""What `compare` says about comparable arms beyond its verdict: their order, groups, and other tests' opinions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from gate import wording
from gate.errors import GateError, NotComparable
from gate.judge.forecast import Asked
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.gate import Check
from gate.stats.estimator import Estimator
from gate.stats.multiplicity import corrected, letters
from gate.verdict import Arm, Role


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

    try:
        p = {pair: difference(*(order[at] for at in pair)).p_value(0) for pair in combinations(range(len(order)), 2)}
    except (NotComparable, GateError):
        return tuple(arms)
    known = {pair: 1.0 if value is None else value for pair, value in p.items()}
    level = corrected(list(known.values()), alpha, options.correction)
    groups = letters(len(order), {pair for pair, value in known.items() if value < level})
    baseline = next((arm for arm in arms if arm.name == options.baseline), None)

    def posterior(arm: Arm) -> float | None:
        return difference(arm, baseline).chance_better(higher=higher) if baseline and arm is not baseline else None

    return tuple(
        replace(arm, group=group if len(order) > 1 else None, beats_baseline=posterior(arm))
        for arm, group in zip(order, groups, strict=True)
    )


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
