"""Each test split decides one gate, once. A replay is no new look, and an inconclusive gate gets one more."""

import math
from collections.abc import Sequence

from msgspec import Struct, structs

from gate.errors import NotComparable
from gate.git import ancestry
from gate.git.digests import value_digest
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.proofs.ledger import Entry, Ledger
from gate.proofs.ledger import read as read_ledger
from gate.proofs.models import Model
from gate.proofs.splits import REUSED, Split
from gate.proofs.subject import Subject
from gate.sources import commits, folder
from gate.verdict import CheckResult, Look, Outcome, Proof

NAME = "single-use"
TOLERANCE = 1e-4
"""Predictions differ slightly between CPUs."""
FRESH = "Judge on a fresh test split."


class Use(Struct, frozen=True):
    look: Look
    detail: str
    evidence: tuple[str, ...] = ()
    """For a replay, the digests that the record gave to this same evidence."""

    @property
    def result(self) -> Outcome:
        return Outcome.FAIL if self.look.rescore and self.look.result is Outcome.INCONCLUSIVE else Outcome.PASS


def prove(subject: Subject, judged: Judged) -> Judged:
    if judged.outcome is Outcome.NOT_COMPARABLE:
        return judged
    workspace = subject.workspace
    book, split = read_ledger(workspace, subject.versions()), Split(subject.split)
    this = look(judged, split, subject.rules, subject.models, bool(subject.decision.rescore_of))
    pointed = not subject.session.ask.options.source and commits.repointed(workspace)
    use = verify(workspace, book, split, this, judged.checks, pointed=pointed)
    subject.replayed = use.evidence
    return structs.replace(judged, look=use.look).proved([Proof(name=NAME, result=use.result, detail=use.detail)])


def look(judged: Judged, split: Split, rules: object, models: Sequence[Model], rescore: bool) -> Look:
    return Look(
        gate=judged.name,
        result=structs.replace(judged, proofs=()).outcome,
        n=max(check.n or 0 for check in judged.checks),
        split=split.digests,
        rules=value_digest(rules),
        rows=split.sketch,
        manifests=value_digest(sorted(model.manifest for model in models)) if models else None,
        models=value_digest(sorted(model.identity for model in models)) if models else None,
        rescore=rescore,
    )


def verify(
    workspace: Workspace, ledger: Ledger, split: Split, look: Look, checks: Sequence[CheckResult], *, pointed: bool
) -> Use:
    """`pointed` says that a pull request chose this split, by its edit of .github/eval-source."""
    ledger.require_readable(split.digests)
    spent = [
        entry for entry in ledger.entries if any(split.overlap(old.split, old.rows) >= REUSED for old in entry.looks)
    ]
    use = _replay(spent, look, checks) if spent else _new_look(ledger, look)
    if pointed:
        _require_unspent_on_base(workspace, spent)
    if use.result is Outcome.FAIL:
        return structs.replace(use, detail=f"{use.detail} Inconclusive twice is a fail.")
    return use


def _require_unspent_on_base(workspace: Workspace, spent: list[Entry]) -> None:
    for entry in spent:
        if any(ancestry.is_ancestor(workspace.repository, old.commit, workspace.base.commit) for old in entry.versions):
            raise NotComparable(
                f"this change points {folder.POINTER} at a test split that {entry.first.place} had already spent "
                f"on its base. {FRESH} To reproduce the old verdict, run the workflow by hand with `source`."
            )


def _replay(spent: list[Entry], look: Look, checks: Sequence[CheckResult]) -> Use:
    """Every record must agree, so that committing a second one changes nothing."""
    for entry in reversed(spent):
        if difference := _difference(entry, look, checks):
            raise NotComparable(
                f"the test split was spent by {entry.first.place}, and this is no replay of it: {difference}. {FRESH}"
            )
    recorded = next(old for old in spent[-1].looks if old.gate == look.gate)
    evidence = tuple(entry.evidence[look.gate] for entry in spent if look.gate in entry.evidence)
    return Use(recorded, f"A replay: this run reproduced the verdict in {spent[-1].first.place}.", evidence)


def _difference(entry: Entry, look: Look, checks: Sequence[CheckResult]) -> str | None:
    """It quotes no new value: that would be the very look that is refused."""
    recorded = next((old for old in entry.looks if old.gate == look.gate), None)
    if not recorded:
        return f"it decided the gate {entry.looks[0].gate}"
    if recorded.rules != look.rules:
        return "the gate's checks have changed"
    if recorded.manifests != look.manifests:
        return "the model manifests differ"
    then = [check for check in entry.checks if check.gate == look.gate]
    if [(old.name, old.task, old.n) for old in then] != [(new.name, new.task, new.n) for new in checks]:
        return "other items were scored"
    for old, new in zip(then, checks, strict=True):
        if old.result != new.result or not _close(old.value, new.value):
            return f"the check {old.name} does not give its recorded value to within {TOLERANCE:g} of it"
    return None


def _close(old: float | None, new: float | None) -> bool:
    return old == new if old is None or new is None else math.isclose(old, new, rel_tol=TOLERANCE)


def _new_look(ledger: Ledger, look: Look) -> Use:
    earlier = _same_candidate(ledger, look)
    for entry, old in earlier:
        if old.rescore and old.result is not Outcome.PASS:
            raise NotComparable(f"these models had their one re-score in {entry.first.place}. Train new models.")
        if old.result is Outcome.FAIL and old.rules == look.rules:
            raise NotComparable(f"these models already failed this gate in {entry.first.place}. Train new models.")
    if not earlier or earlier[0][1].result is not Outcome.INCONCLUSIVE:
        if look.rescore:
            raise NotComparable(
                "the decision orders a re-score, but no committed verdict.json finds these models inconclusive on "
                "this gate. Commit the first verdict, or remove `rescore_of`."
            )
        return Use(look, "The test split is fresh. Commit verdict.json to record that it is now spent.")
    entry, first = earlier[0]
    if look.n <= first.n:
        raise NotComparable(
            f"a re-score needs a larger split: expected more than the {first.n:,} items of {entry.first.place}, "
            f"found {look.n:,}. Draw a larger one."
        )
    return Use(
        structs.replace(look, rescore=True),
        f"The one re-score of the inconclusive {entry.first.place}, on a larger, fresh split. "
        "Together the two looks pass falsely up to twice as often as one.",
    )


def _same_candidate(ledger: Ledger, look: Look) -> list[tuple[Entry, Look]]:
    """Newest first. With no manifests to tell candidates apart, only an open look on this branch carries over."""
    first: dict[tuple[Look, bool], Entry] = {}
    for entry in reversed(ledger.entries):
        for old in entry.looks:
            first.setdefault((old, entry.first.merged), entry)
    earlier = [(entry, old) for (old, _), entry in reversed(first.items()) if old.gate == look.gate]
    if look.models:
        return [(entry, old) for entry, old in earlier if old.models == look.models]
    latest = [(entry, old) for entry, old in earlier if entry.first.merged][:1]
    return [(entry, old) for entry, old in latest if old.result is Outcome.INCONCLUSIVE and not old.rescore]
