"""Paths in a repository: its top, what lies inside it, and how a path is shown."""

import os
from collections.abc import Iterable
from pathlib import Path

from gate.errors import GateError


def top(root: Path) -> Path:
    """The root of the repository that holds `root`; without one, `root` itself."""
    real = root.resolve()
    return next((folder for folder in (real, *real.parents) if (folder / ".git").exists()), real)


def confine(paths: Iterable[Path], root: Path) -> None:
    """Refuse a path that leads out of the repository, or into its .git folder, before anything reads it."""
    repository = top(root)
    for path in paths:
        if not is_inside(path, repository):
            raise GateError(
                f"{shown(path, root)} leads outside the repository's files. Put the file itself there, not a link."
            )


def shown(path: Path, root: Path) -> str:
    """A path as messages and records spell it."""
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def is_inside(path: Path, repository: Path) -> bool:
    real = Path(os.path.realpath(path))
    return real.is_relative_to(repository) and ".git" not in real.relative_to(repository).parts
