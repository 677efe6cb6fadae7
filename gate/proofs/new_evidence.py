"""The results under test must be the change's own, and not what its base already held."""

from collections.abc import Iterator, Sequence

from gate.errors import GateError, NotComparable, listing
from gate.git.digests import file_digest
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.readers.assemble import read
from gate.results import Results
from gate.sources import commits
from gate.verdict import Outcome, Proof, Role

NAME = "new-evidence"


def prove(subject: Subject, judged: Judged) -> Judged:
    fix = "Run the evaluation again"
    if not subject.policy.covers:
        fix += f", or name the paths that they depend on, as in `{_covers_line(subject)}`"
    details = (
        f"The results of {arm} {why}, so they are no new evidence. {fix}."
        for arm, why in dict(_old(subject, judged)).items()
    )
    return judged.proved(Proof(name=NAME, result=Outcome.INCONCLUSIVE, detail=detail) for detail in details)


def _covers_line(subject: Subject) -> str:
    if subject.session.filed:
        return "provenance: {covers: [src]}"
    return "covers: src" if subject.workspace.change else "--covers src"


def _old(subject: Subject, judged: Judged) -> Iterator[tuple[str, str]]:
    """Each arm whose results the change did not make, with how that shows."""
    workspace, results, covered = subject.workspace, subject.loaded.results, subject.policy.covers
    assert results
    checks = [check for check in judged.checks if check.arm in subject.candidates]
    pairs = dict.fromkeys((str(check.arm), check.reference) for check in checks if check.reference)
    # A recorded baseline has a commit too, but no files to compare with.
    past = [(arm, other) for arm, other in pairs if other in results.commits and results.items.files.get(other)]
    for arm, reference in past:
        if covered:
            why = _selected(results.digests(arm), results.digests(reference), results.commits[reference])
        else:
            why = _unchanged(workspace, results, arm, reference)
        if why:
            yield arm, why
    if subject.spends_split:
        # Such results cannot be renewed. The ledger tells a replay from a new look, and the verdict says which.
        return
    deciding = {str(check.arm) for check in checks if check.role in (Role.DECIDES, Role.VETOES)}
    for arm in sorted(deciding - {arm for arm, _ in past}):
        if why := _as_on_the_base(subject, results, arm):
            yield arm, why


def _unchanged(workspace: Workspace, results: Results, arm: str, reference: str) -> str | None:
    """The ref may be older than the change, or have moved on, so where the change began counts too."""
    repository, commit = workspace.repository, results.commits[reference]
    old = set(results.digests(reference))
    others = [path for path in results.items.files[arm] if file_digest(path, lf=True) not in old]
    for start in dict.fromkeys(
        [commit, repository.fork_point(commit, repository.head), _fork(workspace, results, arm)]
    ):
        if start and workspace.holds(start, others):
            return f"have not changed since commit {start[:12]}"
    return None


def _as_on_the_base(subject: Subject, results: Results, arm: str) -> str | None:
    workspace, paths = subject.workspace, results.items.files[arm]
    fork = _fork(workspace, results, arm)
    if not (fork and workspace.holds(fork, paths)):
        return None
    if not subject.policy.covers:
        return f"({listing(sorted(workspace.names(paths)), most=3)}) have not changed since commit {fork[:12]}"
    wanted = [one for one in results.wanted if not one.ref]
    snapshot, past = commits.at_commit(workspace, subject.session.scratch, fork, wanted, results.folder)
    if all((workspace.repository.top / name).exists() for name in past):
        return None
    try:
        snapshot.fill(source.path for source in past.values())
        then = read(list(past.values()), results.request).files.get(arm, ())
    except GateError as error:
        raise NotComparable(
            f"this change deletes result files, and those of its base cannot be read: {error}"
        ) from error
    return _selected(results.digests(arm), sorted(file_digest(path, lf=True) for path in then), fork)


def _selected(now: Sequence[str], then: Sequence[str], commit: str) -> str | None:
    if now != then and set(now) <= set(then):
        return f"are only a selection of the files that commit {commit[:12]} has"
    return None


def _fork(workspace: Workspace, results: Results, arm: str) -> str | None:
    """Where the change began, if there is one and the arm's results are committed."""
    paths = results.items.files[arm]
    if not (workspace.change and workspace.has_history and workspace.held_by(workspace.repository.head, paths)):
        return None
    try:
        return workspace.base.fork
    except CannotTell as refusal:
        raise NotComparable(f"the committed results of {arm} must be this change's own, but {refusal}") from refusal
