"""Which files an evaluation depends on, and whether two commits, or a change, differ in any of them."""

import os
import posixpath
from collections.abc import Collection, Sequence
from functools import cached_property

from gate.git.repository import LINK, Repository
from gate.sources.covers import Covers, require_matches, taken_in
from gate.sources.globs import under

WORKFLOWS = (".github/workflows", ".github/actions", ".gitlab-ci.yml")
PLAIN = "100"
"""How the mode of a file begins, unless it is a link or a submodule."""


class Covered:
    """Every path is spelled from the top of the repository. A file is covered if any of the `lists` takes it in.

    always: the gate file and pinned data. outputs: what the evaluation and the history write, which is no code.
    """

    def __init__(
        self, repository: Repository, lists: Sequence[Covers], always: Sequence[str] = (), outputs: Sequence[str] = ()
    ) -> None:
        self.repository, self.outputs = repository, tuple(outputs)
        self.lists = list(dict.fromkeys(map(tuple, lists)))
        self._always = (*always, *WORKFLOWS)

    def among(self, names: Collection[str]) -> list[str]:
        return sorted(self._within(names, self._reach) - under(names, self.outputs))

    def changed(self, old: str, new: str) -> list[str]:
        """A link or a submodule always counts, since its name does not tell which files lie behind it."""
        if old == new:
            return []
        options = ("-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none")
        fields = self.repository.fields("diff-tree", *options, old, new)
        modes = {name: facts[1:].split()[:2] for facts, name in zip(fields[::2], fields[1::2], strict=True)}
        opaque = {name for name, both in modes.items() if any(int(m) and not m.startswith(PLAIN) for m in both)}
        return sorted({*self.among(modes), *opaque})

    def require_matches(self, covers: Covers) -> None:
        if covers:
            require_matches(self._entries, covers)

    def _within(self, names: Collection[str], reach: Sequence[str]) -> set[str]:
        return under(names, reach).union(*(taken_in(names, covers) for covers in self.lists))

    @cached_property
    def _entries(self) -> dict[str, list[str]]:
        listed = self.repository.fields("ls-tree", "-r", "-z", self.repository.head)
        return {name: facts.split() for facts, name in (entry.split("\t", 1) for entry in listed)}

    @cached_property
    def _reach(self) -> list[str]:
        """What no exclusion leaves out: that includes where a covered link leads, or one on the way to a path."""
        if () in self.lists:
            return []
        reach, named = list(self._always), [path for covers in self.lists for path in covers]
        links = {name: facts[2] for name, facts in self._entries.items() if facts[0] == LINK}
        texts = self.repository.blobs(links.values()) if links else {}

        def on_the_way(link: str) -> bool:
            return any(path.startswith(f"{link}/") for path in (*named, *reach))

        while found := self._within(links, reach) | set(filter(on_the_way, links)):
            for name in found:
                target = os.fsdecode(texts[links.pop(name)])
                reach.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), target)))
        return reach
