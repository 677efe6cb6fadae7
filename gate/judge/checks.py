"""Judge one measurement against its check."""

import math

from msgspec import Struct
from msgspec.structs import replace

from gate.judge import details
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats.estimator import Estimator
from gate.verdict import WORST_FIRST, CheckResult, Outcome, Role, Side, finite, holds_back, weight, worse_end

LEANS = 0.15
"""The one-sided p-value of a drop at or below which an estimate past the tolerance leans to harm."""
ESTIMATES_ONLY = "estimates compared, no interval"


class Bound(Struct, frozen=True):
    """One side of a check. Times `sign`, higher is better."""

    side: Side
    threshold: float

    @property
    def sign(self) -> int:
        return 1 if self.side in ("above", "at least") else -1

    @property
    def strict(self) -> bool:
        return self.side in ("above", "below")

    def lead(self, value: float) -> float:
        """How far a value lies on the good side."""
        return self.sign * (value - self.threshold)


def bounds(check: Check) -> list[Bound]:
    sides: dict[Side, float | None] = {
        "above": check.above,
        "at least": check.at_least,
        "below": check.below,
        "at most": check.at_most,
    }
    return [Bound(side, threshold) for side, threshold in sides.items() if threshold is not None]


def allows_a_loss(check: Check) -> bool:
    """Whether it is a comparison that equal arms can pass."""
    return bool(check.reference) and all(_passes_when_even(check, bound) for bound in bounds(check))


def _passes_when_even(check: Check, bound: Bound) -> bool:
    lead = bound.lead(check.even) + (check.tolerance or 0)
    return lead > 0 or (lead == 0 and not bound.strict)


def judge_measurement(
    check: Check, found: Measurement, *, gate: str, alpha: float, at: str | None = None
) -> CheckResult:
    """`at` is the task or curve point that was measured. Lost items alone never fail a check: they refuse it."""
    result = _on_worse_side(check, found, gate, alpha, at)
    if not found.lost:
        return result
    rest = found.lost.without and _on_worse_side(check, found.lost.without, gate, alpha, at)
    if _severity(result) <= (_severity(rest) if rest else 0):
        return result
    return CheckResult(
        name=result.name,
        gate=gate,
        role=check.role,
        result=Outcome.NOT_COMPARABLE,
        detail=f"{found.lost.refusal}.",
        arm=check.arm,
        reference=check.reference,
        task=result.task,
        claim=check.claim,
    )


def _severity(result: CheckResult) -> int:
    """0 if it lets the change merge. Then: open, open without a bound, failed."""
    if not holds_back(result):
        return 3 * (weight(result) is Outcome.FAIL)
    return 2 if worse_end(result) is None else 1


def _on_worse_side(check: Check, found: Measurement, gate: str, alpha: float, at: str | None) -> CheckResult:
    estimator = found.estimator
    readings = [(bound, *_reading(check, found, bound, alpha)) for bound in bounds(check)]
    bound, outcome, why = min(readings, key=lambda r: (WORST_FIRST.index(r[1]), r[0].lead(estimator.value)))
    with_interval = check.interval != "none" and found.least_n > 0
    low, high = estimator.interval(alpha) if with_interval else (math.nan, math.nan)
    result = CheckResult(
        name=f"{check.name}: {at}" if check.by else check.name,
        gate=gate,
        role=check.role,
        result=outcome,
        detail="",
        value=finite(estimator.value),
        threshold=bound.threshold,
        side=bound.side,
        ci_low=finite(low),
        ci_high=finite(high),
        ci_level=1 - alpha if with_interval else None,
        n=found.n,
        method=ESTIMATES_ONLY if check.interval == "none" else estimator.method,
        p_value=estimator.p_value(bound.threshold) if with_interval else None,
        unit=found.unit,
        upper_bound=_none_at_all(found, bound, alpha) if with_interval else None,
        tolerance=bound.threshold - bound.sign * check.tolerance if check.tolerance else None,
        arm=check.arm,
        reference=check.reference,
        task=at if check.by else None,
        excluded=found.excluded or None,
        claim=check.claim,
        metric=check.metric,
    )
    harm = None
    if check.blocks == "harm" and outcome is Outcome.INCONCLUSIVE and why not in ("obstacle", "too few"):
        harm = _harm(check, found, bound, result)
        result = replace(result, warns=harm is None)
    return details.explained(
        result, why, check, found, at, harm=harm, all_unscored=_all_unscored(check, found, bound, alpha, result)
    )


def _harm(check: Check, found: Measurement, bound: Bound, result: CheckResult) -> details.Harm | None:
    """Why an open comparison with no stated requirement must block all the same."""
    unbounded = worse_end(result) is None
    if _leans(found.estimator, check, bound):
        return "leans"
    if found.scored_only and _leans(found.scored_only(), check, bound):
        return "leans when scored"
    if unbounded and (found.own_unscored or found.lost):
        return "unbounded"
    if unbounded and _is_past_tolerance(found.estimator, check, bound):
        return "no bound"
    return "cut short" if 2 * found.n < (found.reference_n or 0) else None


def _is_past_tolerance(estimator: Estimator, check: Check, bound: Bound) -> bool:
    return bound.lead(estimator.value) < -(check.tolerance or 0) - 1e-12


def _leans(estimator: Estimator, check: Check, bound: Bound) -> bool:
    p = estimator.p_value(bound.threshold) if _is_past_tolerance(estimator, check, bound) else None
    return p is not None and p / 2 <= LEANS


def _all_unscored(check: Check, found: Measurement, bound: Bound, alpha: float, result: CheckResult) -> float | None:
    """The estimate on the scored items, if the check is in trouble and they give it no cause."""
    if not (found.scored_only and found.own_unscored and _severity(result) and check.interval != "none"):
        return None
    scored = found.scored_only()
    allowed = -(check.tolerance or 0)
    in_trouble = bound.lead(found.estimator.value) < allowed or result.result is Outcome.FAIL
    unharmed = bound.lead(scored.value) >= allowed and max(map(bound.lead, scored.interval(alpha))) >= 0
    return scored.value if in_trouble and unharmed else None


def of_same_run(check: Check, result: CheckResult, found: Measurement) -> CheckResult | None:
    """What an open check comes to if both arms are one run, which does not differ from itself; None if no pass."""
    is_open = result.result is weight(result) is Outcome.INCONCLUSIVE
    if not (allows_a_loss(check) and is_open and not found.obstacle and found.least_n >= check.min_n):
        return None
    detail = f"{result.arm} is the very run that {result.reference} is, and nothing that it covers has changed."
    no_interval = dict.fromkeys(("ci_low", "ci_high", "ci_level", "p_value"))
    return replace(
        result, result=Outcome.PASS, detail=detail, value=check.even, method="the same run", warns=False, **no_interval
    )


def _none_at_all(found: Measurement, bound: Bound, alpha: float) -> float | None:
    """For 0/n, the one-sided bound that an arm shows; under a ceiling, the wider one that decides."""
    if found.unit != "rate" or found.estimator.value != 0:
        return None
    return finite(found.estimator.interval(alpha * (2 if bound.sign > 0 else 1))[1])


def _reading(check: Check, found: Measurement, bound: Bound, alpha: float) -> tuple[Outcome, details.Why]:
    outcome, why = _on_the_figures(check, found, bound, alpha)
    if found.obstacle and outcome in (Outcome.PASS, Outcome.INCONCLUSIVE):
        return Outcome.INCONCLUSIVE, "obstacle"
    if (
        outcome is Outcome.PASS
        and check.role is not Role.VETOES
        and why == "holds"
        and check.interval != "none"
        and found.least_n < found.margin_n(check, alpha)
    ):
        return Outcome.INCONCLUSIVE, "too few for the margin"
    return outcome, why


def _on_the_figures(check: Check, found: Measurement, bound: Bound, alpha: float) -> tuple[Outcome, details.Why]:
    if found.fault:
        return Outcome.FAIL, "fault"
    if found.least_n < check.min_n:
        return Outcome.INCONCLUSIVE, "too few"
    if check.interval == "none":
        if not math.isfinite(found.estimator.value):
            return Outcome.FAIL, "not finite"
        lead = bound.lead(found.estimator.value)
        return (Outcome.PASS, "holds") if lead > 0 or (lead == 0 and not bound.strict) else (Outcome.FAIL, "broken")
    enough = found.least_n >= found.tolerance_n(check, alpha)
    outcome, why = _on_interval(found.estimator, bound, check.tolerance, alpha, enough)
    if outcome is Outcome.FAIL:
        return outcome, why
    if found.pooled and _reversed(found.pooled, found.estimator, check.even, alpha):
        return Outcome.NOT_COMPARABLE, "task mix"
    if outcome is Outcome.PASS and found.strictest:
        outcome, why = _on_interval(found.strictest, bound, check.tolerance, alpha, enough)
        if outcome is not Outcome.PASS:
            return Outcome.INCONCLUSIVE, "unscored" if found.unscored else "stricter"
    return outcome, why


def _on_interval(
    estimator: Estimator, bound: Bound, tolerance: float | None, alpha: float, enough: bool
) -> tuple[Outcome, details.Why]:
    worst, best = (bound.lead(end) for end in estimator.interval(alpha)[:: bound.sign])
    lead = bound.lead(estimator.value) if math.isfinite(estimator.value) else -math.inf
    # An interval that ends on the threshold leaves the decision to its test.
    rejected = 0 in (worst, best) and (p := estimator.p_value(bound.threshold)) is not None and p < alpha
    if best < 0 or (best == 0 and (rejected or (bound.strict and tolerance is None))):
        return Outcome.FAIL, "broken"
    if bound.strict and lead > 0 and (worst > 0 or (worst == 0 and rejected)):
        return Outcome.PASS, "holds"
    if not bound.strict and lead >= 0 and worst >= 0:
        return Outcome.PASS, "holds"
    if tolerance and min(worst, lead) > -tolerance:
        return (Outcome.PASS, "tolerated") if enough else (Outcome.INCONCLUSIVE, "too few to tolerate")
    return Outcome.INCONCLUSIVE, "open"


def _reversed(pooled: Estimator, stratified: Estimator, null: float, alpha: float) -> bool:
    if (pooled.value - null) * (stratified.value - null) > 0:
        return False
    low, high = pooled.interval(alpha)
    return low > null or high < null
