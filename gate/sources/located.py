"""Globs to files."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from gate import limits
from gate.errors import GateError, listing

_INNERMOST = re.compile(r"\{([^{}]*,[^{}]*)\}")
_WILD = re.compile(r"[*?[]")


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
    if not equals or re.search(r"[*?[{]", name) or any(any(_files(each, root)) for each in alternatives(pattern)):
        return None, pattern
    if not name.strip() or not glob.strip():
        raise GateError(f"'{pattern}' needs both parts of NAME=GLOB, such as candidate=eval/pr/*.json.")
    return name.strip(), glob.strip()


def alternatives(glob: str) -> list[str]:
    """A glob with its `{a,b}` groups multiplied out."""
    globs = [glob]
    while any(map(_INNERMOST.search, globs)):
        expanded: dict[str, None] = {}
        for each in globs:
            group = _INNERMOST.search(each)
            choices = (
                [each[: group.start()] + c + each[group.end() :] for c in group[1].split(",")] if group else [each]
            )
            expanded.update(dict.fromkeys(choices))
            limits.check(len(expanded), limits.ALTERNATIVES, "alternatives in braces", glob[:80])
        globs = list(expanded)
    return globs


def matches(glob: str, root: Path) -> list[Path]:
    """The files of one glob, in which every alternative must match."""
    if os.path.isfile(root / glob):  # noqa: PTH113 - Path.is_file raises on an overlong name
        return [root / glob]
    paths: list[Path] = []
    for each in alternatives(glob):
        before = len(paths)
        for path in _files(each, root):
            paths.append(path)
            limits.check(len(paths), limits.FILES, "files", glob)
        if len(paths) == before:
            raise GateError(_nothing(each, glob, root))
    return paths


def _files(glob: str, root: Path) -> Iterator[Path]:
    """`**` enters neither hidden nor linked folders, so it cannot loop. A broken link is kept, to fail when read."""
    whole = Path(os.path.expanduser(glob))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    paths = {str(root / whole.anchor)}
    parts = whole.parts[bool(whole.anchor) :]
    for part in (*parts, "*") if parts[-1:] == ("**",) else parts:
        paths = _below(paths) if part == "**" else {child for path in paths for child in _children(path, part)}
    return (Path(path) for path in sorted(paths) if os.path.lexists(path) and not os.path.isdir(path))  # noqa: PTH112


def _below(folders: set[str]) -> set[str]:
    found, pending = set(folders), list(folders)
    while pending:
        entries = (entry for entry in _entries(pending.pop()) if not entry.name.startswith("."))
        fresh = {entry.path for entry in entries if entry.is_dir(follow_symlinks=False)} - found
        found |= fresh
        pending += fresh
    return found


def _children(folder: str, part: str) -> list[str]:
    if part == "..":
        return [os.path.realpath(f"{folder}{os.sep}..")] if _entries(folder) else []
    if not _WILD.search(part):
        return [os.path.join(folder, part)]  # noqa: PTH118
    visible = (entry for entry in _entries(folder) if part.startswith(".") or not entry.name.startswith("."))
    children = [entry.path for entry in visible if entry.name == part or fnmatchcase(entry.name, part)]
    return [os.path.realpath(child) if _loops(child) else child for child in children]


def _loops(path: str) -> bool:
    """Whether a link leads back to a folder above it."""
    return os.path.islink(path) and Path(path).parent.resolve().is_relative_to(os.path.realpath(path))  # noqa: PTH114


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except PermissionError as error:
        raise GateError(
            f"{folder}: this folder cannot be listed. Check its permissions, or narrow the glob."
        ) from error
    except (OSError, ValueError):
        return []


def _nothing(each: str, glob: str, root: Path) -> str:
    if _entries(str(root / each)):
        return f"'{each}' is a folder. Name the files in it, such as '{each.rstrip('/')}/**/*.json'."
    folder = next((up for up in Path(each).parents if _entries(str(root / up))), Path())
    held = sorted(entry.name for entry in _entries(str(root / folder)) if not entry.name.startswith("."))
    within = f" (from '{glob}')" if each != glob else ""
    place = f"'{folder}'" if folder.parts else "the folder searched"
    return (
        f"no file matches '{each}'{within}: {place} holds {listing(held) or 'nothing'}."
        " Check the path, and that the evaluation ran and wrote its results."
    )
