"""Look again whenever the files change, until there is a reason to stop."""

import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from gate.errors import GateError
from gate.readers.question import OpenPoints
from gate.sources.located import Source, locate
from gate.watch.decide import look
from gate.watch.look_record import Sighting, TooEarly
from gate.watch.settings import Watch
from gate.watch.unfinished import is_whole

POLL = 0.2
PATIENCE = 5.0
"""The seconds for which a file that is written at once may stay unreadable, before it counts as broken."""


def follow(root: Path, watch: Watch, show: Callable[[Sighting | str], None]) -> Sighting:
    """`show` is given each look, or what is being waited for. Files idle for `timeout` seconds count as final."""
    patterns = watch.file.patterns
    seen: object = None
    changed = time.monotonic()
    found: Sighting | GateError | None = None
    while watch.own.timeout is None or time.monotonic() - changed < watch.own.timeout:
        started = time.monotonic()
        sources, state = _survey(patterns, root)
        if state != seen:
            found = _attempt(sources, watch) if sources else TooEarly(state)
            if isinstance(found, Sighting) and found.stop:
                return found
            show(found if isinstance(found, Sighting) else str(found))
            seen, changed = state, time.monotonic()
        elif isinstance(found, GateError) and started - changed > PATIENCE and _is_lasting(found, sources):
            raise found
        time.sleep(max(POLL, time.monotonic() - started))
    return look(locate(patterns, root), watch, final=True)


def _is_lasting(error: GateError, sources: Sequence[Source]) -> bool:
    """A person may yet correct a sheet, however long that takes. A value out of range may be such a typo."""
    if isinstance(error, OpenPoints) and any(point.about != "range" for point in error.points):
        return True
    return not isinstance(error, TooEarly) and all(is_whole(source.path) for source in sources)


def _survey(patterns: Sequence[str], root: Path) -> tuple[list[Source], object]:
    """The files with their sizes and times; or none, and why."""
    try:
        sources = locate(patterns, root)
        stats = [source.path.stat() for source in sources]
    except (GateError, FileNotFoundError) as error:
        return [], str(error)
    return sources, [(source, stat.st_size, stat.st_mtime_ns) for source, stat in zip(sources, stats, strict=True)]


def _attempt(sources: Sequence[Source], watch: Watch) -> Sighting | GateError:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return look([_finished(source, Path(folder, str(index))) for index, source in enumerate(sources)], watch)
        except GateError as error:
            return error
        except FileNotFoundError as error:
            return TooEarly(f"{error.filename} is gone.")


def _finished(source: Source, folder: Path) -> Source:
    """A copy of a file's whole lines, since half of `0.75` would be read as a score."""
    if is_whole(source.path) or not source.path.is_file():
        if source.path.stat().st_size:
            return source
        raise TooEarly(f"{source.shown} is empty.")
    content = source.path.read_bytes()
    content = content[: content.rfind(b"\n") + 1]
    if b"\n" not in content.strip() and not content.lstrip().startswith(b"{"):
        raise TooEarly(f"{source.shown} has no rows yet.")
    folder.mkdir()
    (copy := folder / source.path.name).write_bytes(content)
    return replace(source, path=copy)
