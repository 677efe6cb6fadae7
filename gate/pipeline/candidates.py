"""The results under test must be the change's own, and not what its base already held."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gate.errors import listing
from gate.git import base
from gate.git.digests import file_digest
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.judge.checks import bounds
from gate.judge.forecast import Asked
from gate.judge.judged import Judged
from gate.pipeline.results import Files, Results, paths_of
from gate.verdict import CheckResult, Outcome, Proof, weight


def verify_checkout(workspace: Workspace, judged: Judged, files: Files) -> Judged:
    """A job may check out the base and download the change's results, but the base's own say nothing of the change."""
    change = workspace.change
    if not (change and files and workspace.has_history and base.left_out(workspace.repository, change)):
        return judged
    head = workspace.repository.head
    if not (held := workspace.held_by(head, paths_of(files))):
        return judged
    detail = (
        f"expected the results of this change's commit {change.head[:12]}, found "
        f"{listing(sorted(workspace.names(held)), most=5)} of commit {head[:12]}, which does not hold it. "
        "Run on `pull_request` with the default checkout: `pull_request_target` checks out the base."
    )
    return judged.proved([Proof(name="checkout", result=Outcome.NOT_COMPARABLE, detail=detail)])


def verify_new(workspace: Workspace, judged: Judged, results: Results, files: Files, *, covered: bool) -> Judged:
    """`files` are those of the arms under test. `covered` says that `covers` has shown them to be up to date."""
    pairs = dict.fromkeys((str(check.arm), check.reference) for check in judged.checks if check.reference)
    past = [(arm, reference) for arm, reference in pairs if arm in files and reference in results.commits]
    for arm, reference in past:
        judged = (_covered if covered else _uncovered)(workspace, judged, results, arm, reference)
    fork = judged.checks and files and not (past or covered) and _fork(workspace)
    if fork and _unchanged(workspace, fork, paths_of(files)):
        note = (
            f"This change leaves the results of {listing(files)} as its base has them. To refuse results "
            "that are older than the code, name the code's paths with `covers`."
        )
        return replace(judged, notes=(*judged.notes, note))
    return judged


def _uncovered(workspace: Workspace, judged: Judged, results: Results, arm: str, reference: str) -> Judged:
    """The ref may be older than the change, or have moved on, so where the change began counts too."""
    repository, commit = workspace.repository, results.commits[reference]
    old = set(_digests(results, reference))
    others = [path for path in results.items.files[arm] if file_digest(path, lf=True) not in old]
    for start in dict.fromkeys([commit, repository.fork_point(commit, repository.head), _fork(workspace)]):
        if start and _unchanged(workspace, start, others):
            why = f"have not changed since commit {start[:12]}"
            return _no_evidence(judged, arm, why, ", or name the paths that they depend on with `covers`")
    return judged


def _covered(workspace: Workspace, judged: Judged, results: Results, arm: str, reference: str) -> Judged:
    commit = results.commits[reference]
    now, then = _digests(results, arm), _digests(results, reference)
    if now != then and set(now) <= set(then):
        return _no_evidence(judged, arm, f"are only a selection of the files that commit {commit[:12]} has")
    if now != then or results.mixed or not _unchanged(workspace, commit, results.items.files[arm]):
        return judged
    compared = (one for one in judged.asked if (one.result.arm, one.result.reference) == (arm, reference))
    settled = {one.result: same for one in compared if one.found and (same := _no_difference(one))}
    return replace(
        judged,
        checks=tuple(settled.get(check, check) for check in judged.checks),
        asked=tuple(one for one in judged.asked if one.result not in settled),
    )


def _no_difference(asked: Asked) -> CheckResult | None:
    """One run of unchanged code does not differ from itself, however wide the interval of two runs would be."""
    check, result = asked.check, asked.result
    even = 1.0 if check.over else 0.0
    leads = [(bound.lead(even) + (check.tolerance or 0), bound.strict) for bound in bounds(check)]
    holds = all(lead > 0 or (lead == 0 and not strict) for lead, strict in leads)
    is_open = result.result is weight(result) is Outcome.INCONCLUSIVE
    if not (holds and is_open and asked.measured.least_n >= check.min_n):
        return None
    detail = f"{result.arm} is the very run that {result.reference} is, and nothing that it covers has changed."
    no_interval = dict.fromkeys(("ci_low", "ci_high", "ci_level", "p_value"))
    return replace(result, result=Outcome.PASS, detail=detail, value=even, method="the same run", **no_interval)


def _no_evidence(judged: Judged, arm: str, why: str, other_fix: str = "") -> Judged:
    detail = f"The results of {arm} {why}, so they are no new evidence. Run the evaluation again{other_fix}."
    return judged.proved([Proof(name="new-evidence", result=Outcome.INCONCLUSIVE, detail=detail)])


def _fork(workspace: Workspace) -> str | None:
    with suppress(CannotTell):
        return workspace.base.fork
    return None


def _unchanged(workspace: Workspace, commit: str, paths: Sequence[Path]) -> bool:
    return set(workspace.held_by(commit, paths)) == set(paths)


def _digests(results: Results, arm: str) -> list[str]:
    return sorted(file_digest(path, lf=True) for path in results.items.files[arm])
