"""Results are no older than the last change to what they cover."""

import posixpath
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from gate.errors import NotComparable, listing
from gate.git.repository import Repository, literal
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.results import paths_of
from gate.sources.covers import Covers, covers_of, require_matches, taken_in, untracked_code, worded

NAME = "covers"
SAME_BYTES = " If that writes the very same file, put the commit into it, or evaluate in CI with a history."
RECORDS = ("verdict.json", "review.yml")


def pathspecs(workspace: Workspace, results: Iterable[Path]) -> list[str]:
    """Where history may hold the tracked results. A rename must not make them look new, so it is by file type."""
    tracked = workspace.tracked(results, workspace.tree.commit)
    return sorted({f"*{Path(name).suffix}" if Path(name).suffix[1:].isalnum() else literal(name) for name in tracked})


def prove(subject: Subject, judged: Judged) -> Judged:
    workspace, results = subject.workspace, paths_of(subject.candidates)
    repository, tree = workspace.repository, workspace.tree
    covers = covers_of(workspace, subject.policy.covers)
    covered = _covered(workspace, covers)
    own = workspace.names(subject.results)

    def relevant(names: Iterable[str]) -> list[str]:
        code = (name for name in names if name not in own and posixpath.basename(name) not in RECORDS)
        return sorted(name for name in code if not workspace.is_output(name))

    uncommitted = relevant(covered & tree.uncommitted if workspace.change else taken_in(tree.uncommitted, covers))
    committed = {name: blob for name, blob in repository.files(tree.commit).items() if name not in tree.changed}
    tracked = {committed[name]: name for name in sorted(workspace.names(results)) if name in committed}
    if tracked:
        workspace.whole_history("when the results were committed")
        oldest = {version.blob: version.commit for version in subject.versions() if version.merged}
        for commit, name in {oldest[blob]: name for blob, name in tracked.items()}.items():
            if later := uncommitted or relevant(taken_in(repository.differing(commit, tree.commit), covers)):
                raise _stale(f"{name} dates from commit {commit[:12]}", later, SAME_BYTES)
        for blob, name in tracked.items():
            if _blended(repository, oldest[blob], name):
                raise NotComparable(
                    f"expected the results of one run, found that the merge {oldest[blob][:12]} joined two versions "
                    f"of {name} line by line. Merge the base into the branch, and run the evaluation again."
                )
    if fresh := [path for path in results if repository.name(path) not in committed]:
        _compare_times(workspace, min(fresh, key=_written), relevant(covered))
    return judged.shown(NAME, f"Nothing in {worded(covers)} has changed since the results were made.")


def _covered(workspace: Workspace, covers: Covers) -> set[str]:
    tracked = workspace.repository.fields("ls-files", "-z", "--with-tree=HEAD")
    require_matches({*tracked, *workspace.tree.untracked}, covers)
    return taken_in(tracked, covers) | untracked_code(workspace, covers)


def _blended(repository: Repository, commit: str, name: str) -> bool:
    """Whether git itself wrote the file in this commit. An author may also commit a new run with a merge."""
    parents = repository.parents(commit)
    if not (len(parents) == 2 and (fork := repository.fork_point(*parents))):
        return False
    with TemporaryDirectory(prefix="suregate-") as scratch:
        versions = [Path(scratch, one) for one in (parents[0], fork, parents[1])]
        for path in versions:
            path.write_bytes(repository.read(path.name, name) or b"")
        # The exit code counts conflicts, and is 255 for a binary file.
        merged = repository.git("merge-file", "--stdout", *map(str, versions), exits=range(256))
    return merged == repository.read(commit, name)


def _compare_times(workspace: Workspace, result: Path, covered: list[str]) -> None:
    """Uncommitted results have only a file time. A checkout renews file times, so the commit must be later too."""
    repository, written = workspace.repository, _written(result)
    newer = {name for name in covered if _written(repository.top / name) > written}
    later = newer & workspace.tree.uncommitted
    if newer and not later:
        since = f"--since=@{int(written) + 1}"
        log = ("log", "-z", "--name-only", "--no-renames", "--format=", since, "HEAD", "--")
        later = newer.intersection(repository.fields(*log))
    if later:
        raise _stale(f"{repository.name(result) or result} was written earlier", sorted(later))


def _written(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0


def _stale(age: str, later: list[str], more: str = "") -> NotComparable:
    return NotComparable(
        f"the results are stale: {age}, and {listing(later, most=5)} changed since. Run the evaluation again.{more}"
    )
