"""The one path: locate, read, prove, measure, judge, conclude. Every front end builds an `Ask` and calls `run`."""

from functools import partial

from msgspec.structs import replace

from gate import kinds, proofs, rulings
from gate.errors import NotComparable
from gate.git import digests
from gate.judge.gates import judge_gate
from gate.judge.judged import Judged, refused
from gate.proofs.subject import Subject
from gate.rulings import Ran, Ruling
from gate.session import Context, Session, opened
from gate.spec.ask import Ask
from gate.spec.gate import GateFile, in_order
from gate.spec.policy import Policy, merged
from gate.verdict import Outcome, Verdict


def run(ask: Ask, context: Context) -> Verdict:
    with opened(ask, context) as session:
        ruling = rule(session)
        verdict = ruling.verdict(ask)
        if context.out:
            from gate.output import store

            store(verdict, ruling, context.out, session.workspace)
        return verdict


def rule(session: Session) -> Ruling:
    """The findings of the gate file that decides."""
    return rulings.decide(session, partial(_run_file, session))


def _run_file(session: Session, file: GateFile, label: str | None) -> Ruling:
    ran: dict[str, Ran] = {}
    skipped = []
    for name in in_order(file, session.ask.options.gate):
        needs = file.gates[name].needed
        if unmet := [one for one in needs if one not in ran or ran[one].judged.outcome is not Outcome.PASS]:
            skipped.append(f"{name} was not judged, since it needs {' and '.join(unmet)} to pass.")
            continue
        try:
            ran[name] = _run_gate(session, file, name, label)
        except NotComparable as refusal:
            ran[name] = Ran(refused(name, refusal))
    return Ruling(gates=tuple(ran.values()), file=file, notes=tuple(skipped))


def _run_gate(session: Session, file: GateFile, name: str, label: str | None) -> Ran:
    options = session.ask.options
    loaded = kinds.load(session, file, name)
    judge = partial(judge_gate, name, loaded.gate, loaded.evidence, alpha=file.alpha)
    if options.diagnostic:
        return Ran(judge(), None, loaded.inputs, loaded.evidence.reports())
    imposed = Policy(require_review=options.require_review or None, change_label=label)
    subject = Subject(session, file, name, loaded, merged(file.provenance, loaded.gate.provenance, imposed))
    with digests.prefetched(subject.results if session.filed else ()):
        proved = proofs.prove(proofs.BEFORE, subject, Judged(name=name))
        inputs = {**loaded.inputs, **subject.consulted}
        if proved.outcome is Outcome.NOT_COMPARABLE:
            return Ran(proved, None, inputs)
        judged = judge(same_run=subject.same_run).proved(proved.proofs)
    judged = proofs.prove(
        proofs.AFTER, subject, replace(judged, notes=(*judged.notes, *proved.notes), origins=proved.origins)
    )
    return Ran(judged, subject, inputs, loaded.evidence.reports()) if judged.checks else Ran(judged, None, inputs)
