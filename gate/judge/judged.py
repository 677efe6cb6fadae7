"""Judge a gate's checks on its evidence."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gate import wording
from gate.errors import NotComparable
from gate.judge.checks import allows_a_loss, bounds, judge_measurement, of_same_run
from gate.judge.forecast import Asked
from gate.measure.evidence import Evidence, Measurement
from gate.spec.gate import Check
from gate.stats.multiplicity import tarone_holm
from gate.verdict import (
    WORST_FIRST,
    Arm,
    Changes,
    CheckResult,
    Curve,
    Look,
    MetricChange,
    Outcome,
    Proof,
    Role,
    Task,
    finite,
    holds_back,
    weight,
)

TASKS_LISTED = 50
"""A veto by task records every task that fails, and the others with the largest drops up to this many."""


SameRun = Callable[[str, str], bool]
"""Whether an arm is the very run that its reference is."""


class Judged(Struct, frozen=True, kw_only=True):
    """One gate's findings. `gate.judge.conclusion.conclude` turns them into a verdict."""

    name: str
    checks: tuple[CheckResult, ...] = ()
    asked: tuple[Asked, ...] = ()
    arms: tuple[Arm, ...] = ()
    proofs: tuple[Proof, ...] = ()
    changes: tuple[Changes, ...] = ()
    curves: tuple[Curve, ...] = ()
    notes: tuple[str, ...] = ()
    baseline: str | None = None
    tasks: tuple[Task, ...] = ()
    look: Look | None = None
    origins: tuple[str, ...] = ()
    """Sentences on where the evidence came from, which a report prints under its headline."""
    advice: str | None = None
    """What to do next, where a proof knows better than the verdict's own advice."""
    unaffected: str | None = None
    """Why the change cannot affect the results, so that the gate passes with no check."""
    metrics: tuple[MetricChange, ...] = ()
    ranks_only: bool = False
    """Nothing was asked to be gated."""

    @property
    def outcomes(self) -> list[Outcome]:
        """What each check and proof allows the gate. A gate with no check has shown nothing."""
        unchecked = Outcome.PASS if self.unaffected else Outcome.INCONCLUSIVE
        return [*(map(weight, self.checks) if self.checks else [unchecked]), *(proof.result for proof in self.proofs)]

    @property
    def outcome(self) -> Outcome:
        return worst(self.outcomes)

    @property
    def is_held(self) -> bool:
        """Whether a proof holds the gate back, which no n would change."""
        return any(proof.result is Outcome.INCONCLUSIVE and not proof.warns for proof in self.proofs)

    @property
    def only_warns(self) -> bool:
        """Whether it is inconclusive with no requirement open."""
        excused = self.checks or self.ranks_only or any(proof.warns for proof in self.proofs)
        return (
            self.outcome is Outcome.INCONCLUSIVE
            and bool(excused)
            and not (self.is_held or any(map(holds_back, self.checks)))
        )

    def proved(self, proofs: Iterable[Proof]) -> "Judged":
        """With these proofs. One that is not comparable withdraws every figure, or a refusal would be a free look."""
        found = (*self.proofs, *(replace(proof, gate=proof.gate or self.name) for proof in proofs))
        if any(proof.result is Outcome.NOT_COMPARABLE for proof in found):
            return Judged(name=self.name, proofs=found, baseline=self.baseline, origins=self.origins)
        return replace(self, proofs=found)

    def reporting(self, results: Collection[CheckResult]) -> "Judged":
        """With these checks only shown."""
        shown = {id(result) for result in results}
        asked = [
            replace(one, check=replace(one.check, role=Role.REPORTS), result=replace(one.result, role=Role.REPORTS))
            if id(one.result) in shown
            else one
            for one in self.asked
        ]
        return replace(self, asked=tuple(asked), checks=tuple(one.result for one in asked))

    def only_shown(self, arm: str, proof: str, why: str) -> "Judged":
        """An arm's comparisons no longer count. Its floors decide, and with none the gate warns."""
        judged = self.reporting([check for check in self.checks if check.arm == arm and check.reference])
        shown = [
            replace(row, counted="shown", result=None) if row.candidate.name == arm else row for row in self.metrics
        ]
        judged = replace(judged, metrics=tuple(shown))
        if any(check.arm == arm and check.role is Role.DECIDES and check.ci_level for check in judged.checks):
            return judged.shown(proof, f"{why} The comparison is only shown, and the floor decides.")
        detail = f"{why} The comparison is only shown, and nothing else judges {arm}."
        return judged.proved([Proof(name=proof, result=Outcome.INCONCLUSIVE, detail=detail, warns=True)])

    def shown(self, proof: str, detail: str) -> "Judged":
        return self.proved([Proof(name=proof, result=Outcome.PASS, detail=detail)])

    def refuted(self, proof: str, detail: str) -> "Judged":
        return self.proved([Proof(name=proof, result=Outcome.NOT_COMPARABLE, detail=detail)])


def refused(gate: str, refusal: NotComparable) -> Judged:
    return Judged(name=gate).refuted(refusal.proof, str(refusal))


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=WORST_FIRST.index)


def judge(
    name: str, checks: Sequence[Check], evidence: Evidence, *, alpha: float, same_run: SameRun | None = None
) -> Judged:
    asked = [one for check in checks for one in _ask(check, evidence, name, check.alpha or alpha)]
    found = [one.found for one in asked if one.found]
    if same_run:
        asked = [_as_same_run(one, same_run) for one in asked]
    judged = Judged(
        name=name,
        checks=tuple(one.result for one in asked),
        asked=tuple(asked),
        arms=evidence.arms(checks, alpha),
        changes=tuple(dict.fromkeys(one.changes for one in found if one.changes)),
        curves=evidence.curves(),
        notes=tuple(dict.fromkeys([*evidence.notes(), *(note for one in found for note in one.notes)])),
    )
    apart = [one for one in asked if one.found and one.found.apart]
    whole = {str(one.check.arm) for one in apart if not (one.check.by or one.check.where or one.check.curve)}
    judged = judged.reporting([one.result for one in apart])
    for arm in sorted({str(one.check.arm) for one in apart}):
        if arm in whole or not any(check.arm == arm and check.role is Role.DECIDES for check in judged.checks):
            judged = judged.only_shown(arm, "items", f"The label accepts that {arm} shares no item with its baseline.")
    return judged


def _as_same_run(one: Asked, same_run: SameRun) -> Asked:
    check = one.check
    if one.found and check.reference and (result := of_same_run(check, one.result, one.found)):
        return Asked(check, result) if same_run(str(check.arm), check.reference) else one
    return one


def _ask(check: Check, evidence: Evidence, gate: str, alpha: float) -> Sequence[Asked]:
    try:
        if check.computed:
            finding = evidence.compute(check)
            plain = _unmeasured(check, gate, Outcome.PASS if finding.holds else Outcome.FAIL, finding.detail)
            value = None if finding.value is None else finite(finding.value)
            result = replace(plain, value=value, threshold=finding.threshold, n=finding.n, method="computed")
            return [Asked(check, result)]
        if check.by:
            return _by_group(check, evidence.measure_by(check, check.by), gate, alpha)
        if check.curve:
            return [_along_curve(check, evidence.measure_by(check, check.curve), gate, alpha)]
        return [_measured(check, evidence, gate, alpha)]
    except NotComparable as refusal:
        return [Asked(check, _unmeasured(check, gate, Outcome.NOT_COMPARABLE, str(refusal)))]


def _unmeasured(check: Check, gate: str, outcome: Outcome, detail: str) -> CheckResult:
    about = {"arm": check.arm, "reference": check.reference, "claim": check.claim}
    return CheckResult(name=check.name, gate=gate, role=check.role, result=outcome, detail=detail, **about)  # type: ignore[arg-type]


def _judged(check: Check, found: Measurement, gate: str, alpha: float, at: str | None = None) -> Asked:
    return Asked(check, judge_measurement(check, found, gate=gate, alpha=alpha, at=at), found, alpha)


def _measured(check: Check, evidence: Evidence, gate: str, alpha: float) -> Asked:
    def alone(arm: str | None) -> Measurement:
        return evidence.measure(replace(check, arm=arm, minus=None, over=None, pairing=None))

    found = evidence.measure(check)
    for arm in check.same_n_as:
        own, other = alone(check.arm), alone(arm)
        if (own.n, own.excluded) != (other.n, other.excluded):
            counts = (
                f"{own.n:,} items with {own.excluded:,} excluded, but {arm} has {other.n:,} with {other.excluded:,}"
            )
            found = replace(found, fault=found.fault or f"it has {counts}")
    asked = _judged(check, found, gate, alpha)
    beside = tuple(_beside(arm, check, alone(arm), alpha) for arm in check.beside)
    return replace(asked, result=replace(asked.result, beside=beside))


def _beside(name: str, check: Check, found: Measurement, alpha: float) -> Arm:
    shown = judge_measurement(check, found, gate="", alpha=alpha)
    keys = ("value", "ci_low", "ci_high", "ci_level", "unit", "upper_bound")
    figures = {key: getattr(shown, key) for key in keys}
    return Arm(name=name, n=found.n, unscored=0, metric=check.metric, statistic=check.statistic, **figures)


def _lead(check: Check, found: Measurement) -> float:
    value = found.estimator.value
    return min(bound.lead(value) for bound in bounds(check)) if not math.isnan(value) else -math.inf


def _by_group(check: Check, groups: Mapping[str, Measurement], gate: str, alpha: float) -> list[Asked]:
    """One check for each group, worst first, two-sided and with Tarone's and Holm's correction."""
    if not groups and check.role is Role.VETOES and check.reference:
        return []
    if not groups:
        return [Asked(check, _unmeasured(check, gate, Outcome.INCONCLUSIVE, f"no {check.by} has any item."))]
    distinct = {id(found): found for found in groups.values()}
    p = {key: _p_value(check, found) for key, found in distinct.items()}
    lead = {key: _lead(check, found) for key, found in distinct.items()}
    least = {key: found.estimator.least_p() if allows_a_loss(check) else 0.0 for key, found in distinct.items()}
    each = [id(found) for found in groups.values()]
    level = tarone_holm([1.0 if (one := p[key]) is None else one for key in each], [least[key] for key in each], alpha)
    suspect = {key for key, found in distinct.items() if found.fault or (lead[key] <= 0 and (p[key] or 0) <= level)}
    ranked = sorted((id(found) not in suspect, lead[id(found)], name) for name, found in groups.items())
    if check.role is Role.VETOES:
        ranked = [entry for rank, entry in enumerate(ranked) if rank < TASKS_LISTED or not entry[0]]
    return [_judged(check, groups[name], gate, level, name) for *_, name in ranked]


def _p_value(check: Check, found: Measurement) -> float | None:
    if check.interval == "none" or found.least_n < check.min_n:
        return None
    nearest = min(bounds(check), key=lambda bound: bound.lead(found.estimator.value))
    return found.estimator.p_value(nearest.threshold)


def _along_curve(check: Check, points: Mapping[str, Measurement], gate: str, alpha: float) -> Asked:
    """The worst of the points that have enough items. Bonferroni keeps a chance dip from failing it."""
    usable = {at: found for at, found in points.items() if found.least_n >= check.min_n}
    if not usable:
        detail = f"no {check.curve} has {wording.count(check.min_n, 'item')} in each arm."
        return Asked(check, _unmeasured(check, gate, Outcome.FAIL, detail))
    judged = [_judged(check, found, gate, alpha / len(usable), at) for at, found in usable.items()]
    ranked = zip(judged, usable.values(), strict=True)
    asked, _ = min(ranked, key=lambda pair: (WORST_FIRST.index(pair[0].result.result), _lead(check, pair[1])))
    detail = f"{asked.result.detail} That is the worst of {wording.count(len(usable), 'point')}."
    return replace(asked, result=replace(asked.result, detail=detail))
