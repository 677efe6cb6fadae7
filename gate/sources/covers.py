"""What a `covers` list takes in. As in a workflow's `paths`, `!` leaves out, and the last match decides."""

import posixpath
from collections.abc import Collection, Iterable, Sequence

from gate.errors import GateError, listing
from gate.git.workspace import Workspace
from gate.sources.globs import under

NOT = "!"
Covers = Sequence[str]
"""Spelled from the top of the repository. A list that is empty, or starts by leaving out, starts from every file."""


def from_top(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """Paths that are relative to the working folder, spelled from the top of the repository."""
    folder = workspace.repository.name(workspace.root) or ""
    return [posixpath.normpath(posixpath.join(folder, path.replace("\\", "/"))) for path in paths]


def covers_of(workspace: Workspace, stated: Iterable[str] | None) -> list[str]:
    """A path that itself begins with `!` keeps a `./` before it."""
    covers = []
    for entry in stated or ():
        (path,) = from_top(workspace, [entry.removeprefix(NOT)])
        if entry.startswith(NOT):
            covers.append(NOT + path)
        else:
            covers.append(f"./{path}" if path.startswith(NOT) else path)
    return covers


def taken_in(names: Collection[str], covers: Covers) -> set[str]:
    found = set(names) if not covers or covers[0].startswith(NOT) else set()
    for entry in covers:
        if entry.startswith(NOT):
            found -= under(found, [entry[1:]])
        else:
            found |= under(names, [entry.removeprefix("./")])
    return found


def untracked_code(workspace: Workspace, covers: Covers) -> set[str]:
    """The untracked files under a path that is named. Under "everything" lie an evaluation's logs and reports too."""
    (everything,) = from_top(workspace, ["."])
    named = [entry for entry in covers if not entry.startswith(NOT) and entry not in (everything, ".")]
    return taken_in(taken_in(workspace.tree.untracked, named), covers) if named else set()


def require_matches(names: Collection[str], covers: Covers) -> None:
    """A mistyped path would cover nothing, and excuse every change. A mistyped exclusion excuses none."""
    for entry in covers:
        if not (entry.startswith(NOT) or taken_in(names, [entry])):
            raise GateError(f"`covers` names {entry}, which matches no file that git tracks. Correct the path.")
    if covers and not taken_in(names, covers):
        raise GateError(f"`covers` ({listing(covers)}) leaves out every file. Remove an entry that begins with `!`.")


def worded(covers: Covers) -> str:
    """Ends a sentence such as "It depends on ..."."""
    words, leaving = [], False
    if not covers or covers[0].startswith(NOT):
        covers = [".", *covers]
    for entry in covers:
        turn = ""
        if entry.startswith(NOT) != leaving:
            turn, leaving = " and " if leaving else " except ", not leaving
        words += [turn or ", ", "the repository" if entry == "." else entry.removeprefix(NOT)]
    return "".join(words[1:])
