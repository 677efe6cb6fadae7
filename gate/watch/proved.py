"""The proofs that `compare` runs on the result files themselves, held against a running evaluation."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gate import proofs
from gate.errors import NotComparable
from gate.items import Items
from gate.judge.judged import Judged
from gate.kinds import Loaded
from gate.measure.item_evidence import ItemEvidence
from gate.proofs.subject import Subject
from gate.results import Results, request_for
from gate.session import Context, opened
from gate.spec.ask import GATE, Ask
from gate.spec.gate import Check, Gate, GateFile
from gate.spec.options import RunOptions
from gate.verdict import CheckResult, Outcome

OF_FILES = {name: proofs.AFTER[name] for name in ("confounds", "lost_metrics", "real_run")}


def objection(file: GateFile, gate: Gate, items: Items, checks: Sequence[Check]) -> str | None:
    """Why `compare` would give no pass, whatever the scores. Arms that it would refuse raise NotComparable.

    That a run has not ended is no objection here.
    """
    running = {arm: tuple(replace(run, unfinished=None) for run in own) for arm, own in items.runs.items()}
    items, root = replace(items, runs=running), Path()
    results = Results(items=items, folder=root, request=request_for(file, gate))
    loaded = Loaded(gate=gate, evidence=ItemEvidence(items), source=root, inputs={}, results=results)
    with opened(Ask(options=RunOptions(), file=file), Context(root=root)) as session:
        subject = Subject(session, file, GATE, loaded, session.policy(file, GATE, None))
        judged = proofs.prove(OF_FILES, subject, Judged(name=GATE, checks=tuple(map(_open, checks))))
    for proof in judged.proofs:
        if proof.result is Outcome.NOT_COMPARABLE:
            raise NotComparable(proof.detail)
    return next((proof.detail for proof in judged.proofs if proof.result is not Outcome.PASS), None)


def _open(check: Check) -> CheckResult:
    return CheckResult(
        name=check.name,
        gate=GATE,
        role=check.role,
        result=Outcome.INCONCLUSIVE,
        detail="",
        arm=check.arm,
        reference=check.reference,
        metric=check.metric,
    )
