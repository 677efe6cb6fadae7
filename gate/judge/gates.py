"""Judge one gate: its comparison, if it has one, and its checks."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace

from gate.errors import GateError, NotComparable
from gate.judge.checks import judge_measurement
from gate.judge.compared import Compared, with_means
from gate.judge.judged import Judged, SameRun, judge
from gate.judge.standings import with_standings
from gate.measure.evidence import Evidence, Terms
from gate.measure.item_evidence import ItemEvidence
from gate.spec.gate import Check, Gate
from gate.verdict import CheckResult, MetricChange, Role

MOST_SHOWN = 50


def judge_gate(
    name: str,
    gate: Gate,
    evidence: Evidence,
    *,
    alpha: float,
    terms: Terms | None = None,
    same_run: SameRun | None = None,
    references: Mapping[str, str] | None = None,
) -> Judged:
    """`references` gives each candidate a baseline of its own, in place of one for all. One without has only floors."""
    if not isinstance(evidence, ItemEvidence):
        return judge(name, gate.checks, evidence, alpha=alpha)
    evidence = evidence.under(terms or Terms())
    compared = Compared(evidence, gate.compare, alpha, references) if gate.compare else None
    checks = [*(compared.checks if compared else ()), *with_means(gate.checks, evidence)]
    evidence.expect(checks)
    judged = judge(name, checks, evidence, alpha=alpha, same_run=same_run)
    if compared:
        judged = with_standings(judged, compared)
    rows = [(one.check, one.result) for one in judged.asked]
    for check in list(compared.shown())[:MOST_SHOWN] if compared else ():
        with suppress(NotComparable, GateError):
            rows.append((check, judge_measurement(check, evidence.measure(check), gate=name, alpha=alpha)))
    return replace(judged, metrics=tuple(_metric_changes(rows, evidence, alpha)))


def _metric_changes(
    rows: Iterable[tuple[Check, CheckResult]], evidence: ItemEvidence, alpha: float
) -> Iterator[MetricChange]:
    seen = set()
    for check, result in rows:
        key = check.arm, check.reference, check.metric, check.statistic
        if not check.reference or check.by or check.curve or check.where or result.method is None or key in seen:
            continue
        seen.add(key)
        meaning, shown = evidence.table.items.meaning(str(check.metric)), result.role is Role.REPORTS
        yield MetricChange(
            metric=meaning.name,
            baseline=evidence.arm(replace(check, arm=check.reference), alpha),
            candidate=evidence.arm(check, alpha),
            counted="shown" if shown else "vetoes" if result.role is Role.VETOES else "decides",
            result=None if shown else result.result,
            better=meaning.better if shown else "higher" if check.floor is not None else "lower",
            measured_in=meaning.unit,
            value=result.value,
            ci_low=result.ci_low,
            ci_high=result.ci_high,
            ci_level=result.ci_level,
            unit=result.unit,
        )
