"""Judge one gate: its comparison, if it has one, and its checks."""

from collections.abc import Mapping

from gate.judge.compared import Compared
from gate.judge.judged import Judged, SameRun, judge
from gate.measure.evidence import Evidence
from gate.measure.item_evidence import ItemEvidence
from gate.spec.gate import Gate


def judge_gate(
    name: str,
    gate: Gate,
    evidence: Evidence,
    *,
    alpha: float,
    same_run: SameRun | None = None,
    references: Mapping[str, str] | None = None,
) -> Judged:
    """`references` gives each candidate a baseline of its own, in place of one for all. One without has only floors."""
    if not gate.compare:
        return judge(name, gate.checks, evidence, alpha=alpha, same_run=same_run)
    assert isinstance(evidence, ItemEvidence)
    compared = Compared(evidence, gate.compare, alpha, references)
    return compared.completed(judge(name, (*compared.checks, *gate.checks), evidence, alpha=alpha, same_run=same_run))
