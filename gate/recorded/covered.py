"""Which files an evaluation depends on, and whether two commits, or a change, differ in any of them."""

import os
import posixpath
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from gate.errors import GateError
from gate.git.repository import LINK, Repository
from gate.git.workspace import Workspace
from gate.sources.globs import under

WORKFLOWS = (".github/workflows", ".github/actions", ".gitlab-ci.yml")
PLAIN = "100"
"""How the mode of a file begins, unless it is a link or a submodule."""


class Covered:
    """Every path is spelled from the top of the repository. With no `covers`, every file is covered.

    always: the gate file and pinned data. outputs: what the evaluation and the history write, which is no code.
    """

    def __init__(
        self, repository: Repository, covers: Sequence[str], always: Sequence[str] = (), outputs: Sequence[str] = ()
    ) -> None:
        self.repository, self.covers, self.outputs = repository, tuple(covers), tuple(outputs)
        self._stated = (*(covers or ["."]), *always, *WORKFLOWS)

    def among(self, names: Collection[str]) -> list[str]:
        return sorted(under(names, self._reach) - under(names, self.outputs))

    def changed(self, old: str, new: str) -> list[str]:
        """A link or a submodule always counts, since its name does not tell which files lie behind it."""
        if old == new:
            return []
        options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
        fields = self.repository.fields("diff-tree", *options, old, new)
        modes = {name: facts[1:].split()[:2] for facts, name in zip(fields[::2], fields[1::2], strict=True)}
        opaque = {name for name, both in modes.items() if any(int(m) and not m.startswith(PLAIN) for m in both)}
        return sorted({*self.among(modes), *opaque})

    def require_matches(self, covers: Iterable[str]) -> None:
        """A mistyped path would cover nothing, and excuse every change."""
        for cover in covers:
            if not under(self._entries, [cover]):
                raise GateError(f"`covers` names {cover}, which matches no file that git tracks. Correct the path.")

    @cached_property
    def _entries(self) -> dict[str, list[str]]:
        listed = self.repository.fields("ls-tree", "-r", "-z", self.repository.head)
        return {name: facts.split() for facts, name in (entry.split("\t", 1) for entry in listed)}

    @cached_property
    def _reach(self) -> list[str]:
        """What a covered link leads to is covered, and so is what a linked folder on the way to a path holds."""
        reach = list(self._stated)
        if "." in reach:
            return ["."]
        links = {name: facts[2] for name, facts in self._entries.items() if facts[0] == LINK}
        texts = self.repository.blobs(links.values()) if links else {}
        while found := under(links, reach) | {n for n in links if any(path.startswith(f"{n}/") for path in reach)}:
            for name in found:
                target = os.fsdecode(texts[links.pop(name)])
                reach.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), target)))
        return reach


def from_top(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """Paths that are relative to the working folder, spelled from the top of the repository."""
    folder = workspace.repository.name(workspace.root) or ""
    return [posixpath.normpath(posixpath.join(folder, path.replace("\\", "/"))) for path in paths]
