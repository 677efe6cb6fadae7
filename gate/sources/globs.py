"""What a glob matches, on disk and among the names that git lists.

`fnmatch` matches each name. The walk is not the `glob` module's, which follows links under `**` and skips in silence
a folder that it cannot list, so that an arm would lose a shard.
"""

import fnmatch
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from gate import limits
from gate.errors import GateError

WILDCARD = re.compile(r"[*?[]")
_INNERMOST = re.compile(r"\{([^{}]*,[^{}]*)\}")


def alternatives(glob: str) -> list[str]:
    """A glob with its `{a,b}` groups multiplied out."""
    globs = [glob]
    while any(map(_INNERMOST.search, globs)):
        expanded: dict[str, None] = {}
        for each in globs:
            if group := _INNERMOST.search(each):
                for choice in group[1].split(","):
                    expanded[each[: group.start()] + choice + each[group.end() :]] = None
            else:
                expanded[each] = None
            limits.check(len(expanded), limits.ALTERNATIVES, "alternatives in braces", glob[:80])
        globs = list(expanded)
    return globs


def fits(name: str, glob: str) -> bool:
    """Whether a glob without braces matches a relative path. Hidden names match too."""
    return _fits(PurePosixPath(name).parts, PurePosixPath(glob).parts)


def under(names: Iterable[str], covers: Iterable[str]) -> set[str]:
    """The names that `covers` takes in: its files, and all that its folders hold. As in git, `*` crosses folders.

    Both are spelled from the top of the repository.
    """
    patterns = []
    for cover in covers:
        patterns.append("" if cover == "." else rf"{re.escape(cover)}(/|\Z)")
        for glob in alternatives(cover.replace("**/", "{,*/}").replace("[^", "[!")):
            patterns += [fnmatch.translate(glob), fnmatch.translate(f"{glob}/*")]
    return set(filter(re.compile("|".join(patterns)).match, names)) if patterns else set()


def walk(glob: str, root: Path, *, hidden: bool = False) -> list[Path]:
    """The files, folders and broken links that a glob without braces matches. `**` enters no linked folder."""
    whole = Path(os.path.expanduser(glob))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    paths = {str(root / whole.anchor)}
    parts = whole.parts[bool(whole.anchor) :]
    if parts[-1:] == ("**",):
        parts += ("*",)
    for part in parts:
        if part == "**":
            paths = _below(paths, hidden)
        else:
            paths = {child for path in paths for child in _children(path, part, hidden)}
    return [Path(path) for path in sorted(paths) if os.path.lexists(path)]


def entries(folder: str | Path, *, hidden: bool = True) -> list[os.DirEntry[str]]:
    """What a folder holds; nothing if it is no folder."""
    try:
        with os.scandir(folder) as found:
            return [entry for entry in found if hidden or not entry.name.startswith(".")]
    except PermissionError as error:
        raise GateError(
            f"{folder}: this folder cannot be listed. Check its permissions, or narrow the glob."
        ) from error
    except (OSError, ValueError):
        return []


def _named(name: str, part: str) -> bool:
    return name == part or fnmatch.fnmatchcase(name, part)


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    if parts and parts[0] == "**":
        return any(_fits(names[skipped:], parts[1:]) for skipped in range(len(names) + 1))
    if names and parts:
        return _named(names[0], parts[0]) and _fits(names[1:], parts[1:])
    return not (names or parts)


def _below(folders: set[str], hidden: bool) -> set[str]:
    found, pending = set(folders), list(folders)
    while pending:
        held = entries(pending.pop(), hidden=hidden)
        fresh = {entry.path for entry in held if entry.is_dir(follow_symlinks=False)} - found
        found |= fresh
        pending += fresh
    return found


def _children(folder: str, part: str, hidden: bool) -> list[str]:
    if part == "..":
        return [os.path.realpath(f"{folder}{os.sep}..")] if entries(folder) else []
    if not WILDCARD.search(part):
        return [os.path.join(folder, part)]  # noqa: PTH118
    held = entries(folder, hidden=hidden or part.startswith("."))
    children = [entry.path for entry in held if _named(entry.name, part)]
    return [os.path.realpath(child) if _loops(child) else child for child in children]


def _loops(path: str) -> bool:
    """Whether a link leads back to a folder above it."""
    return os.path.islink(path) and Path(path).parent.resolve().is_relative_to(os.path.realpath(path))  # noqa: PTH114
