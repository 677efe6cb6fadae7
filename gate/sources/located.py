"""Globs to files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from gate import limits
from gate.errors import GateError, listing
from gate.sources.globs import alternatives, entries, walk


class Source(Struct, frozen=True):
    """A result file. `arm` is the name that the user gave it, and `shown` its name in messages and for naming arms."""

    path: Path
    arm: str | None
    shown: str


def locate(patterns: Iterable[str], root: Path) -> list[Source]:
    """The files that `GLOB` and `NAME=GLOB` patterns match under `root`, each once, sorted by name."""
    found: dict[str, Source] = {}
    for pattern in patterns:
        arm, glob = split(pattern, root)
        for path in matches(glob, root):
            shown = path.relative_to(root) if path.is_relative_to(root) else path
            source = Source(path, arm, shown.as_posix())
            earlier = found.setdefault(real := os.path.realpath(path), source)
            if arm and earlier.arm and arm != earlier.arm:
                raise GateError(
                    f"{source.shown} is matched for both '{earlier.arm}' and '{arm}'. Narrow the globs, so that each"
                    " arm has files of its own."
                )
            found[real] = min(earlier, source, key=lambda each: (each.arm is None, each.shown))
        limits.check(len(found), limits.FILES, "files", pattern)
    if not found:
        raise GateError("no result files were given. Name a file or a glob, such as 'eval/*.json'.")
    return sorted(found.values(), key=lambda source: source.shown)


def split(pattern: str, root: Path) -> tuple[str | None, str]:
    """The name and the glob of a pattern. One that matches as it stands, like `lr=0.1/*.json`, has no name."""
    limits.check(len(pattern), limits.PATTERN_LENGTH, "characters in a glob", f"{pattern[:40]}...")
    name, equals, glob = pattern.partition("=")
    if not equals or re.search(r"[*?[{]", name) or any(_files(each, root) for each in alternatives(pattern)):
        return None, pattern
    if not name.strip() or not glob.strip():
        raise GateError(f"'{pattern}' needs both parts of NAME=GLOB, such as candidate=eval/pr/*.json.")
    return name.strip(), glob.strip()


def matches(glob: str, root: Path) -> list[Path]:
    """The files of one glob, in which every alternative must match."""
    if os.path.isfile(root / glob):  # noqa: PTH113 - Path.is_file raises on an overlong name
        return [root / glob]
    paths: list[Path] = []
    for each in alternatives(glob):
        found = _files(each, root)
        if not found:
            raise GateError(_nothing(each, glob, root))
        paths += found
        limits.check(len(paths), limits.FILES, "files", glob)
    return paths


def _files(glob: str, root: Path) -> list[Path]:
    """A broken link is kept, to fail when it is read."""
    return [path for path in walk(glob, root) if not os.path.isdir(path)]  # noqa: PTH112


def _nothing(each: str, glob: str, root: Path) -> str:
    if entries(root / each):
        return f"'{each}' is a folder. Name the files in it, such as '{each.rstrip('/')}/**/*.json'."
    folder = next((up for up in Path(each).parents if entries(root / up)), Path())
    held = sorted(entry.name for entry in entries(root / folder, hidden=False))
    within = f" (from '{glob}')" if each != glob else ""
    place = f"'{folder}'" if folder.parts else "the folder searched"
    return (
        f"no file matches '{each}'{within}: {place} holds {listing(held) or 'nothing'}."
        " Check the path, and that the evaluation ran and wrote its results."
    )
