"""One suite's files in a history: a folder, or a folder at some commit."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Protocol

from gate import limits
from gate.errors import GateError, NotComparable
from gate.files import write_whole
from gate.git import log
from gate.git.repository import Repository
from gate.git.workspace import Workspace
from gate.recorded.recording import DIGITS, MOST_BYTES, Kind, Recording, Roster, decode, roster_path
from gate.sources import globs

MOST_RUNS = 200_000
_RUN = re.compile(rf"([0-9a-f]{{2}})/(\1[0-9a-f]{{38}}(?:[0-9a-f]{{24}})?)-([0-9a-f]{{{DIGITS}}})\.json")


class Damaged(NotComparable):
    """A record that cannot be trusted. Leaving it out could hide the best level, so nothing is judged."""


class Shelf(Protocol):
    """Names are paths from the top of the history."""

    @property
    def shown(self) -> str: ...

    def names(self, folder: str) -> Iterable[str]:
        """The files in or under a folder."""

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        """Those of the files that exist, each cut off somewhere past the limit."""


class OnDisk:
    def __init__(self, folder: Path, shown: str) -> None:
        self.folder, self.shown = folder, shown

    def names(self, folder: str) -> Iterable[str]:
        for entry in globs.entries(self.folder / folder):
            name = posixpath.join(folder, entry.name)
            if entry.is_dir(follow_symlinks=False):
                yield from self.names(name)
            else:
                yield name

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        found = {}
        for name in names:
            if (path := self.folder / name).is_file():
                with path.open("rb") as file:
                    found[name] = file.read(min(path.stat().st_size, MOST_BYTES + 1))
        return found


class InGit:
    def __init__(self, repository: Repository, commit: str | None, folder: str, shown: str) -> None:
        self.repository, self.shown = repository, shown
        self._commit, self._prefix = commit, f"{folder}/" if folder else ""

    @cached_property
    def _blobs(self) -> dict[str, str]:
        files = self.repository.files(self._commit, self._prefix or ".") if self._commit else {}
        return {name.removeprefix(self._prefix): blob for name, blob in files.items()}

    def names(self, folder: str) -> Iterable[str]:
        return [name for name in self._blobs if name.startswith(posixpath.join(folder, ""))]

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        wanted = {name: self._blobs[name] for name in names if name in self._blobs}
        blobs = self.repository.blobs(wanted.values())
        return {name: log.stored(self.repository, blobs[blob], name) for name, blob in wanted.items()}


class Store:
    def __init__(self, shelf: Shelf, suite: str) -> None:
        self.shelf, self.suite = shelf, suite
        self.roster = cache(self._roster)

    @cached_property
    def runs(self) -> dict[str, list[str]]:
        """The recordings' names, by their commit."""
        folder, found = f"{self.suite}/runs/", defaultdict(list)
        names = sorted(name for name in self.shelf.names(folder[:-1]) if "/." not in name)
        limits.check(len(names), MOST_RUNS, "recorded runs", self.shelf.shown)
        for name in names:
            if not (parts := _RUN.fullmatch(name, len(folder))):
                raise self._damaged(name, "a record's name is its commit and its digest")
            found[parts[2]].append(name)
        return dict(found)

    def suites(self) -> list[str]:
        return sorted({name.partition("/")[0] for name in self.shelf.names("") if name.split("/")[1:2] == ["runs"]})

    def recordings(self, commits: Iterable[str]) -> dict[str, list[Recording]]:
        """Each commit's runs, the latest first."""
        names = {commit: self.runs[commit] for commit in commits}
        data = self.shelf.read([name for own in names.values() for name in own])
        found = {
            commit: [self._recording(name, data.get(name), commit) for name in own] for commit, own in names.items()
        }
        return {commit: sorted(own, key=lambda run: run.recorded, reverse=True) for commit, own in found.items()}

    def _recording(self, name: str, data: bytes | None, commit: str) -> Recording:
        recording = self._decoded(Recording, name, data)
        if recording.commit != commit:
            raise self._damaged(name, "it is of another commit than its name says")
        for arm in recording.arms.values():
            if {*map(len, arm.scores.values())} != {self.roster(arm.roster).rows}:
                raise self._damaged(name, "its scores do not fit its items")
        return recording

    def _roster(self, digest: str) -> Roster:
        name = roster_path(self.suite, digest)
        return self._decoded(Roster, name, self.shelf.read([name]).get(name))

    def _decoded(self, kind: type[Kind], name: str, data: bytes | None) -> Kind:
        if data is None:
            raise self._damaged(name, "it is missing")
        if len(data) > MOST_BYTES:
            raise self._damaged(name, f"it is larger than {MOST_BYTES // limits.MB} MB")
        try:
            return decode(kind, data, name.removesuffix(".json")[-DIGITS:])
        except ValueError as error:
            raise self._damaged(name, str(error)) from error

    def _damaged(self, name: str, why: str) -> Damaged:
        return Damaged(
            f"the record {name} in {self.shelf.shown} is damaged: {why}. Restore it from git's log, or delete it and "
            "the runs that need it."
        )


def of_branch(repository: Repository, branch: str) -> Shelf:
    """The fetched branch comes first, since a local one of that name falls behind."""
    commit = repository.commit(f"refs/remotes/origin/{branch}") or repository.commit(f"refs/heads/{branch}")
    return InGit(repository, commit, "", f"the branch {branch}" + ("" if commit else " (which this clone lacks)"))


def of_folder(workspace: Workspace, folder: str) -> Shelf:
    """A change may not write its own baseline, so a folder that git tracks is read as the change's base has it."""
    path, repository = workspace.root / folder, workspace.repository
    if os.path.lexists(path) and not path.is_dir():
        raise GateError(f"the history {folder} is not a folder. Name a folder, which `suregate record` will fill.")
    name = workspace.spelled(path)
    if workspace.change and name:
        if name != repository.name(path):
            raise GateError(f"the history {folder} is reached through a link. Name the folder itself.")
        base = workspace.base.commit
        if repository.files(base, name) or repository.files(repository.head, name):
            return InGit(repository, base, "" if name == "." else name, f"{folder} at commit {base[:12]}")
    return OnDisk(path, folder)


def add(folder: Path, files: Mapping[str, bytes]) -> None:
    """In order, so that a reader never meets a recording without its roster. Equal names have equal content."""
    for name, data in files.items():
        write_whole(folder / name, data)
