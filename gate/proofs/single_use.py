"""Each test split decides one gate, once. A replay is no new look, and an inconclusive gate gets one more."""

import math
from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec import Struct, structs

from gate.errors import NotComparable
from gate.git import ancestry
from gate.git.digests import value_digest
from gate.git.workspace import Workspace
from gate.judge.judged import Judged, worst
from gate.paths import shown
from gate.proofs import ledger, models
from gate.proofs.ledger import Entry, Ledger
from gate.proofs.models import Model
from gate.proofs.splits import Split
from gate.proofs.subject import TRUTH, Subject
from gate.reports.escape import shell
from gate.sources import commits, folder
from gate.verdict import CheckResult, Look, Outcome, Proof, Role, weight

NAME = "single-use"
TOLERANCE = 1e-4
"""Predictions differ slightly between CPUs."""
FRESH = "Judge on a fresh test split."
RETRAIN = "Train new models: a new control alone changes nothing."


class Use(Struct, frozen=True):
    look: Look
    origin: str
    """Which look this is, for the first lines of a report."""
    detail: str
    evidence: tuple[str, ...] = ()
    """For a replay, the digests that the record gave to this same evidence."""


def prove(subject: Subject, judged: Judged) -> Judged:
    if judged.outcome is Outcome.NOT_COMPARABLE:
        return judged
    workspace = subject.workspace
    book, split = ledger.read(workspace, subject.versions()), Split(subject.split)
    tested = models.deciding(subject.models, judged.checks, subject.loaded.arm_of)
    look = Look(
        gate=judged.name,
        result=structs.replace(judged, proofs=()).outcome,
        n=max(check.n or 0 for check in judged.checks),
        split=split.digests,
        rules=value_digest(subject.rules),
        rows=split.sketch,
        manifests=models.manifests_digest(subject.models) if tested else None,
        models=models.identities_digest(tested) if tested else None,
    )
    if spent := book.spending(split):
        use = _replay(spent, look, judged.checks)
    else:
        use = _new_look(subject, _earlier(subject, book, look, tested), look)
    if not subject.session.ask.options.source and commits.repointed(workspace):
        _require_unspent_on_base(workspace, spent)
    subject.replayed = use.evidence
    proof = Proof(name=NAME, result=Outcome.PASS, detail=use.detail)
    if ledger.outcome(use.look) is not use.look.result:
        proof = Proof(name=NAME, result=Outcome.FAIL, detail=f"{use.detail} Inconclusive twice is a fail.")
    advice = _advice(subject, book, use.look) or judged.advice
    return structs.replace(judged, look=use.look, origins=(*judged.origins, use.origin), advice=advice).proved([proof])


def _advice(subject: Subject, book: Ledger, look: Look) -> str | None:
    if look.rescore and look.result is not Outcome.PASS:
        return "These models have had their one re-score. Train new models, and judge them on a fresh test split."
    if look.result is not Outcome.INCONCLUSIVE:
        return None
    if later := book.rescored(look):
        return f"These models had their one re-score in {later.first.place}, and that verdict stands."
    how = "run the gate on it"
    if subject.documents and TRUTH in subject.files:
        how = f"run `{shell(['suregate', 'rescore', shown(subject.source, subject.workspace.root), 'NEW'])}`"
    return (
        f"The same models get one re-score, on a fresh split of more than {look.n:,} items. Inconclusive again is a "
        f"fail, so draw at least the required n. Commit this verdict.json, put the split in a folder NEW, and {how}."
    )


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
    place = spent[-1].first.place
    origin = f"A replay of {place}, with no new evidence."
    return Use(recorded, origin, f"A replay: this run reproduced the verdict in {place}.", evidence)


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


def _new_look(subject: Subject, earlier: list[tuple[Entry, Look]], look: Look) -> Use:
    results = [_result_for(entry, old, look) for entry, old in earlier]
    for (entry, old), result in zip(earlier, results, strict=True):
        if old.rescore and result is not Outcome.PASS:
            raise NotComparable(f"these models had their one re-score in {entry.first.place}. {RETRAIN}")
        if result is Outcome.FAIL and old.rules == look.rules:
            raise NotComparable(f"these models already failed this gate in {entry.first.place}. {RETRAIN}")
    if not earlier or results[0] is not Outcome.INCONCLUSIVE:
        if subject.decision.rescore_of:
            raise NotComparable(
                "the decision orders a re-score, but no committed verdict.json finds these models inconclusive on "
                "this gate. Commit the first verdict, or remove `rescore_of`."
            )
        detail = "The test split is fresh. Commit verdict.json to record that it is now spent."
        return Use(look, "The first use of this test split, and no replay.", detail)
    entry, first = earlier[0]
    if subject.decision.rescore_of and not _orders(subject, entry, first):
        raise NotComparable(
            f"the decision's `rescore_of` is {subject.decision.rescore_of!r}, but these models were inconclusive in "
            f"{entry.first.place}. Set it to '{entry.first.name}'."
        )
    if look.n <= first.n:
        raise NotComparable(
            f"a re-score needs a larger split: expected more than the {first.n:,} items of {entry.first.place}, "
            f"found {look.n:,}. Draw a larger one."
        )
    origin = f"The one re-score of the inconclusive {entry.first.place}"
    detail = f"{origin}, on a larger, fresh split. Together the two looks pass falsely up to twice as often as one."
    return Use(structs.replace(look, rescore=True), f"{origin}.", detail)


def _earlier(subject: Subject, book: Ledger, look: Look, tested: Sequence[Model]) -> list[tuple[Entry, Look]]:
    """The looks at these models, newest first. With no manifests, only an open look on this branch carries over."""
    earlier = [(entry, old) for entry, old in book.looks() if old.gate == look.gate]
    if not tested:
        latest = [(entry, old) for entry, old in earlier if entry.first.merged][:1]
        return [(entry, old) for entry, old in latest if old.result is Outcome.INCONCLUSIVE and not old.rescore]
    with_controls = models.identities_digest(subject.models)

    def is_same(entry: Entry, old: Look) -> bool:
        if old.models in (look.models, with_controls):
            return True
        if with_controls == look.models:
            return False
        # Release 0.1.0 put the controls into `models` too. The verdict's commit shows which models that stood for.
        return any(
            old.models == models.identities_digest(held)
            and {model.identity for model in tested} <= {model.identity for model in held}
            for held in _judged_sources(subject, entry, old).values()
        )

    return [(entry, old) for entry, old in earlier if is_same(entry, old)]


def _judged_sources(subject: Subject, entry: Entry, old: Look) -> dict[str, list[Model]]:
    """The folders that held a look's very models when its verdict was committed."""
    if not subject.policy.models:
        return {}
    found = models.at_commit(subject.workspace.repository, entry.first.commit, subject.policy.models)
    return {name: held for name, held in found.items() if models.manifests_digest(held) == old.manifests}


def _result_for(entry: Entry, old: Look, look: Look) -> Outcome:
    """What an earlier look found of these models. A control that failed says nothing once it has been replaced."""
    checks = [check for check in entry.checks if check.gate == old.gate and check.role is not Role.VALIDATES]
    if old.manifests == look.manifests or not checks:
        return old.result
    return worst(map(weight, checks))


def _orders(subject: Subject, entry: Entry, first: Look) -> bool:
    """Whether `rescore_of` names the first look: by its verdict's path or commit, or by its experiment's folder."""
    named = subject.decision.rescore_of
    if not isinstance(named, str):
        return False
    if len(named) >= 7 and any(version.commit.startswith(named.lower()) for version in entry.versions):
        return True
    path = PurePosixPath(named.replace("\\", "/")).as_posix()
    if any(version.name == path for version in entry.versions):
        return True
    return any(f"/{source}".endswith(f"/{path}") for source in _judged_sources(subject, entry, first))
