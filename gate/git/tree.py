"""What in the working tree differs from the commit."""

import os
from pathlib import Path

from msgspec import Struct

from gate.git import digests
from gate.git.repository import Repository

SUBMODULE = "160000"


class Tree(Struct, frozen=True):
    commit: str
    changed: frozenset[str]
    """Tracked files that were edited, deleted or staged."""
    untracked: frozenset[str]
    """Without those that git ignores."""

    @property
    def uncommitted(self) -> frozenset[str]:
        return self.changed | self.untracked


def read(repository: Repository) -> Tree:
    head = repository.head
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    status = [(entry[:2], entry[3:]) for entry in repository.fields(*_without_filters(repository), "status", *options)]
    untracked = {name for code, name in status if code == "??"}
    changed = {name for code, name in status if code not in ("??", " M")}
    suspects = {name for code, name in status if code == " M"}
    for entry in repository.fields("ls-files", "-z", "--stage", "-v"):
        facts, name = entry.split("\t", 1)
        if facts[0] == "H" and facts[2:8] != SUBMODULE and name not in suspects:
            continue
        _, mode, blob, _ = facts.split()
        path = repository.top / name
        if mode == SUBMODULE:
            # Git would ask the submodule itself, under that repository's own filters.
            edited = (path / ".git").exists() and not path.is_symlink() and read(Repository(path)).uncommitted
            differs = bool(name in suspects or edited)
        else:
            # `git status` overlooks a file that is marked assume-unchanged or skip-worktree.
            differs = not _holds(repository, path, blob) if os.path.lexists(path) else facts[0] not in "Ss"
        if differs:
            changed.add(name)
    return Tree(head, frozenset(changed), frozenset(untracked))


def _without_filters(repository: Repository) -> list[str]:
    keys = repository.fields("config", "-z", "--name-only", "--get-regexp", r"^filter\.", exits=(0, 1))
    drivers = sorted({key.rpartition(".")[0] for key in keys})
    return [f"--config-env={name}.{key}=SUREGATE_EMPTY" for name in drivers for key in ("clean", "process", "required")]


def _holds(repository: Repository, path: Path, blob: str) -> bool:
    """Whether a file is the blob, or the LFS object that the blob points to."""
    data = repository.blobs([blob])[blob]
    if path.is_symlink():
        return os.fsencode(path.readlink()) == data
    digest = digests.lfs_object(data) or digests.bytes_digest(data).removeprefix("sha256:")
    return path.is_file() and digests.matches(path, digest)
