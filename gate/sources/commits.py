"""Result files, and the source folder, as another commit has them."""

import os
import posixpath
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.git.workspace import Workspace
from gate.paths import shown
from gate.sources import folder as source_folder
from gate.sources.globs import WILDCARD, alternatives
from gate.sources.located import Source, matches
from gate.sources.snapshot import Snapshot

Scratch = Callable[[], Path]


class Wanted(Struct, frozen=True):
    arm: str | None
    glob: str
    ref: str | None = None

    def sources(self, folder: Path) -> list[Source]:
        return [Source(path, self.arm, shown(path, folder)) for path in matches(self.glob, folder)]


def at_commit(
    workspace: Workspace, scratch: Scratch, commit: str, wanted: Sequence[Wanted], folder: Path
) -> tuple[Snapshot, dict[str, Source]]:
    """The files that the globs match at a commit, by name. They are empty until the snapshot fills them."""
    snapshot = Snapshot(workspace.repository, commit, scratch())
    found: dict[str, Source] = {}
    globs = [(one, glob) for one in wanted for glob in dict.fromkeys([one.glob, *alternatives(one.glob)])]
    # The folder may have become a link since, or have been one already.
    for inside in filter(None, dict.fromkeys([workspace.spelled(folder), workspace.repository.name(folder)])):
        for one, glob in globs:
            relative = Path(os.path.relpath(folder / glob, folder)).as_posix()
            snapshot.outline(f"{inside}/{relative}")
            (snapshot.top / inside).resolve().mkdir(parents=True, exist_ok=True)
            with suppress(GateError):
                sources = replace(one, glob=relative).sources(snapshot.top / inside)
                found = {name: source for source in sources if (name := snapshot.name(source.path))} | found
        if found:
            break
    return snapshot, found


def at_ref(
    workspace: Workspace, scratch: Scratch, ref: str, wanted: Sequence[Wanted], folders: Callable[[str], Sequence[Path]]
) -> tuple[str, list[Source]]:
    """The commit that `ref` names, and the files there. `folders` gives the places to look in a commit, in order."""
    try:
        commit = workspace.commit(ref)
        for there in dict.fromkeys(folders(commit)):
            snapshot, found = at_commit(workspace, scratch, commit, wanted, there)
            if found:
                break
        snapshot.fill(source.path for source in found.values())
    except NotComparable as refusal:
        raise NotComparable(str(refusal), proof="baseline") from refusal
    if not found:
        raise NotComparable(
            f"no file matches {listing(one.glob for one in wanted)} at {ref} (commit {commit[:12]}), so there is no "
            "baseline. Commit the results there first.",
            proof="baseline",
        )
    return commit, [replace(source, shown=f"{ref}:{source.shown}") for source in found.values()]


def repointed(workspace: Workspace) -> bool:
    """Whether the change makes .github/eval-source name another folder."""
    return bool(workspace.change) and _pointer_at(workspace, workspace.base.fork) != source_folder.pointer(
        workspace.root
    )


def source_at(workspace: Workspace, commit: str, pattern: str | None) -> Path | None:
    """The source folder as a commit chooses it; None if the gate's `pattern` finds none there, or several."""
    found = [_pointer_at(workspace, commit) or pattern or "."]
    if found == [pattern] and WILDCARD.search(found[0]):
        root = workspace.spelled(workspace.root) or "."
        folders = workspace.repository.fields("ls-tree", "-r", "-d", "-z", "--name-only", commit)
        found = source_folder.marked((posixpath.relpath(folder, root) for folder in folders), found[0])
    return Path(os.path.normpath(workspace.root / found[0])) if len(found) == 1 else None


def _pointer_at(workspace: Workspace, commit: str) -> str | None:
    """A pointer that is not text names nothing, so a change can repair it."""
    name = workspace.spelled(workspace.root / source_folder.POINTER) or source_folder.POINTER
    with suppress(GateError):
        return source_folder.first_line(workspace.repository.read(commit, name) or b"")
    return None
