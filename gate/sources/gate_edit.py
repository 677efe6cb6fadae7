"""A pull request cannot weaken its own gate: the gate file of its base decides."""

import difflib
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from gate.errors import GateError
from gate.git.repository import FULL_HISTORY, CannotTell, Repository
from gate.git.workspace import Workspace
from gate.spec import gate_file

DIFF_LINES = 200


class Rules(Struct, frozen=True):
    name: str
    text: bytes | None
    """None if the change deletes the file."""


class Versions(Struct, frozen=True):
    base: Rules | None
    """None for a first gate file."""
    new: Rules
    diff: str
    """Empty unless the change itself edits the file."""


def versions(workspace: Workspace, path: Path) -> Versions:
    repository, base = workspace.repository, workspace.base
    name = workspace.spelled(path)
    if name is None:
        return Versions(None, Rules(str(path), path.read_bytes()), "")
    new = Rules(name, path.read_bytes() if path.is_file() else None)
    old = _at(repository, base.commit, name)
    if old.text is None and (removed := _removed_gate_file(workspace)):
        old = _at(repository, base.commit, removed)
    if old.text is None:
        return Versions(None, new, "")
    own_edit = _diff(_at(repository, base.fork, old.name), new)
    return Versions(old, new, own_edit and _diff(old, new))


def _at(repository: Repository, commit: str, name: str) -> Rules:
    """Rules that several projects share may lie in a submodule, which a change can move to another commit."""
    text = repository.read(commit, name)
    for folder in PurePosixPath(name).parents[:-1] if text is None else ():
        if pinned := repository.submodule(commit, str(folder)):
            inner = Repository(repository.top / folder)
            if not ((inner.top / ".git").exists() and inner.commit(pinned)):
                raise CannotTell(f"the submodule {folder} lacks commit {pinned[:12]}. {FULL_HISTORY}")
            return Rules(name, _at(inner, pinned, str(PurePosixPath(name).relative_to(folder))).text)
    return Rules(name, text)


def _removed_gate_file(workspace: Workspace) -> str | None:
    """A gate file that the change deletes: under a new name, the new one is no first gate file."""
    repository, base = workspace.repository, workspace.base
    for name in repository.differing(base.fork, repository.head, ":(icase)*.yml", ":(icase)*.yaml", kinds="D"):
        text = repository.read(base.fork, name) or b""
        with suppress(GateError):
            if b"gates" in text and gate_file.parse(text, name):
                return name
    return None


def _diff(old: Rules, new: Rules) -> str:
    before, after = ((rules.text or b"").decode("utf-8-sig", "replace").splitlines() for rules in (old, new))
    lines = list(difflib.unified_diff(before, after, old.name, new.name, lineterm=""))
    cut = [f"... and {len(lines) - DIFF_LINES:,} more lines"] if len(lines) > DIFF_LINES else []
    return "\n".join([*lines[:DIFF_LINES], *cut])
