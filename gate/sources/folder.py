"""The source folder: where a gate's evidence lies."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from gate.errors import GateError, listing
from gate.paths import confine, is_inside, shown, top
from gate.sources.globs import WILDCARD, fits, walk

POINTER = ".github/eval-source"


def resolve(root: Path, given: str | None = None, pattern: str | None = None, *, anywhere: bool = False) -> Path:
    """`given`, else the folder that .github/eval-source names, else the only match of `pattern`, else `root`.

    What follows a pattern's last wildcard only marks the folder: `runs/*/models` finds `runs/a`.
    `anywhere` lets `given` lie outside the repository, for a diagnostic.
    """
    if given:
        name, origin = given, "the source"
    elif pointed := pointer(root):
        name, origin = pointed, f"{POINTER}: the source"
    elif pattern:
        name, origin = _only_match(root, pattern), "the source"
    else:
        return root
    folder = Path(os.path.normpath(root / name.replace("\\", "/")))
    if not (anywhere and given) and not is_inside(folder, top(root)):
        raise GateError(f"{origin} '{name}' lies outside the repository. Name a folder inside it.")
    if not folder.is_dir():
        raise GateError(f"{origin} '{name}' is not a folder. Give its path from the root of the repository.")
    return folder


def pointer(root: Path) -> str | None:
    """The folder that .github/eval-source names, if any."""
    file = root / POINTER
    confine([file], root)
    return first_line(file.read_bytes()) if file.exists() else None


def first_line(data: bytes) -> str | None:
    """The folder on the first line that is neither blank nor a comment, in one spelling."""
    try:
        lines = [line.strip() for line in data.decode("utf-8-sig").splitlines()]
    except UnicodeDecodeError as error:
        raise GateError(f"{POINTER}: not UTF-8 text. Save it as UTF-8.") from error
    line = next((line for line in lines if line and not line.startswith("#")), None)
    if line and not line.isprintable():
        raise GateError(f"{POINTER}: the folder's name holds control characters. Save it as plain UTF-8 text.")
    return line and posixpath.normpath(line.replace("\\", "/"))


def marked(folders: Iterable[str], pattern: str) -> list[str]:
    """The sources that a pattern finds among these folders."""
    parts = PurePosixPath(pattern).parts
    marks = next((count for count, part in enumerate(reversed(parts)) if WILDCARD.search(part)), 0)
    matches = [PurePosixPath(folder).parts for folder in folders if fits(folder, pattern)]
    return sorted({"/".join(match[: len(match) - marks]) for match in matches})


def _only_match(root: Path, pattern: str) -> str:
    if not WILDCARD.search(pattern) or PurePosixPath(pattern).is_absolute():
        return pattern
    found = marked((shown(match, root) for match in walk(pattern, root, hidden=True) if match.is_dir()), pattern)
    if len(found) != 1:
        problem = f"{len(found)} folders match {pattern}: {listing(found)}" if found else f"no folder matches {pattern}"
        raise GateError(f"{problem}. Name the source with --source, the `source` input or a line in {POINTER}.")
    return found[0]
