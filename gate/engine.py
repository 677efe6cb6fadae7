"""The one path: locate, read, prove, measure, judge, conclude. Every front end builds an `Ask` and calls `run`."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gate import kinds, proofs, rulings, worse_items
from gate.errors import GateError, NotComparable
from gate.git import digests
from gate.judge.conclusion import blocks
from gate.judge.gates import judge_gate
from gate.judge.judged import Judged, refused
from gate.proofs.subject import Subject
from gate.rulings import Ran, Ruling
from gate.session import Context, Session, opened
from gate.spec.ask import Ask
from gate.spec.gate import GateFile, in_order
from gate.verdict import Outcome, Verdict

if TYPE_CHECKING:
    from gate.recorded.suite import Suite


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
    """A gate is skipped only where the merge is blocked already."""
    ran: dict[str, Ran] = {}
    skipped = []
    for name in in_order(file, session.ask.options.gate):
        needs = file.gates[name].needed
        if unmet := [one for one in needs if one not in ran or blocks(ran[one].judged, session.ask.options)]:
            skipped.append(f"{name} was not judged, since it needs {' and '.join(unmet)} to pass.")
            continue
        try:
            ran[name] = _run_gate(session, file, name, label)
        except NotComparable as refusal:
            ran[name] = Ran(refused(name, refusal))
    return Ruling(gates=tuple(ran.values()), file=file, notes=tuple(skipped))


def _run_gate(session: Session, file: GateFile, name: str, label: str | None) -> Ran:
    """A change that cannot affect the results needs none. If they are there and fail, `covers` has missed something."""
    suite = kinds.suite_of(session, file, name, label)
    if not (suite and not session.ask.options.diagnostic and (why := suite.unaffected())):
        return _on_evidence(session, file, name, label, suite)
    with suppress(GateError, NotComparable):
        ran = _on_evidence(session, file, name, label, suite)
        if ran.judged.outcome is Outcome.FAIL:
            note = "This change touches nothing under `covers`, yet its results fail. Is a path missing there?"
            return replace(ran, judged=replace(ran.judged, notes=(note, *ran.judged.notes)))
    return Ran(Judged(name=name, unaffected=why))


def _on_evidence(session: Session, file: GateFile, name: str, label: str | None, suite: "Suite | None") -> Ran:
    loaded = kinds.load(session, file, name, suite)
    references = loaded.recalled.references if loaded.recalled else None
    judge = partial(judge_gate, name, loaded.gate, loaded.evidence, alpha=file.alpha, references=references)
    if session.ask.options.diagnostic:
        return Ran(worse_items.listed(judge(), loaded), None, loaded.inputs, loaded.evidence.reports())
    subject = Subject(session, file, name, loaded, session.policy(file, name, label))
    with digests.prefetched(subject.results if session.filed else ()):
        proved = proofs.prove(proofs.BEFORE, subject, Judged(name=name))
        inputs = {**loaded.inputs, **subject.consulted}
        if proved.outcome is Outcome.NOT_COMPARABLE:
            return Ran(proved, None, inputs)
        judged = judge(terms=subject.terms, same_run=subject.same_run).proved(proved.proofs)
    judged = proofs.prove(
        proofs.AFTER, subject, replace(judged, notes=(*judged.notes, *proved.notes), origins=proved.origins)
    )
    if not judged.checks:
        return Ran(judged, None, inputs)
    return Ran(worse_items.listed(judged, loaded), subject, inputs, loaded.evidence.reports())
