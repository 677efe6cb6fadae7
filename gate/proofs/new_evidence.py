"""The results under test must be the change's own, and not what its base already held."""

from contextlib import suppress

from msgspec.structs import replace

from gate.errors import listing
from gate.git.digests import file_digest
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.results import Results, paths_of
from gate.verdict import Outcome, Proof

NAME = "new-evidence"


def prove(subject: Subject, judged: Judged) -> Judged:
    workspace, results, files, covered = (
        subject.workspace,
        subject.loaded.results,
        subject.candidates,
        subject.policy.covers,
    )
    assert results
    pairs = dict.fromkeys((str(check.arm), check.reference) for check in judged.checks if check.reference)
    past = [(arm, reference) for arm, reference in pairs if arm in files and reference in results.commits]
    for arm, reference in past:
        why = _selected(results, arm, reference) if covered else _unchanged(workspace, results, arm, reference)
        if why:
            other_fix = "" if covered else ", or name the paths that they depend on with `covers`"
            detail = f"The results of {arm} {why}, so they are no new evidence. Run the evaluation again{other_fix}."
            judged = judged.proved([Proof(name=NAME, result=Outcome.INCONCLUSIVE, detail=detail)])
    fork = judged.checks and files and not (past or covered) and _fork(workspace)
    if fork and workspace.holds(fork, paths_of(files)):
        note = (
            f"This change leaves the results of {listing(files)} as its base has them. To refuse results "
            "that are older than the code, name the code's paths with `covers`."
        )
        return replace(judged, notes=(*judged.notes, note))
    return judged


def _unchanged(workspace: Workspace, results: Results, arm: str, reference: str) -> str | None:
    """The ref may be older than the change, or have moved on, so where the change began counts too."""
    repository, commit = workspace.repository, results.commits[reference]
    old = set(results.digests(reference))
    others = [path for path in results.items.files[arm] if file_digest(path, lf=True) not in old]
    for start in dict.fromkeys([commit, repository.fork_point(commit, repository.head), _fork(workspace)]):
        if start and workspace.holds(start, others):
            return f"have not changed since commit {start[:12]}"
    return None


def _selected(results: Results, arm: str, reference: str) -> str | None:
    now, then = results.digests(arm), results.digests(reference)
    if now != then and set(now) <= set(then):
        return f"are only a selection of the files that commit {results.commits[reference][:12]} has"
    return None


def _fork(workspace: Workspace) -> str | None:
    with suppress(CannotTell):
        return workspace.base.fork
    return None
