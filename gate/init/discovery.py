"""Find a repository's result files, and globs that will match the next run's too."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from gate.errors import GateError
from gate.readers.registry import recognise
from gate.sources.located import matches

MOST_FILES = 5_000
_RESULT = re.compile(r"\.(json|jsonl|ndjson|csv|tsv|parquet|xml|eval)(\.gz)?$", re.IGNORECASE)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T_/]\d\d[-:]\d\d[-:]\d\d(\.\d+)?([-+]\d\d-\d\d)?|(?<=_)\w{22}(?=\.(eval|json))")
_MODEL = re.compile(r"(?<=/)[^/]+(?=/samples_[^/]+_\*\.jsonl$)")
"""lm-eval writes into a folder that it names after the model, which is what a change may replace."""
_COMMON = ("table", "junit")
"""Formats that repositories hold for other reasons too."""
_BESIDE = {"lm-eval": "results_*.json", "terminal-bench": "run_metadata.json", "harbor": "../result.json"}
"""Where a harness says how it measured, and whether it finished, in a file apart from the results."""


def find(root: Path) -> list[tuple[str, list[Path]]]:
    """Each format with its files, the likeliest first."""
    candidates = list(islice(_candidates(root), MOST_FILES + 1))
    if len(candidates) > MOST_FILES:
        raise GateError(f"more than {MOST_FILES:,} files could be results. Name them: suregate init 'eval/*.json'.")
    found = defaultdict(list)
    for path in candidates:
        if name := recognise(path):
            found[name].append(path)
    if not found:
        raise GateError(
            "no per-item result files were found here. Run the evaluation first, or name its files: "
            "suregate init 'eval/*.json'."
        )
    return sorted(found.items(), key=lambda each: (each[0] in _COMMON, -len(each[1])))


def lasting_globs(files: Iterable[Path], root: Path, *, any_model: bool = True) -> list[str]:
    """Globs for just these files, with `*` for the times, run ids and models in their names if that adds no other."""
    wanted = set(files)
    exact = {re.sub(r"[*?[]", r"[\g<0>]", path.relative_to(root).as_posix()) for path in wanted}
    loose = {name: _TIME.sub(lambda found: "*/*" if "/" in found[0] else "*", name) for name in exact}
    looser = {glob: _MODEL.sub("*", glob) if any_model else glob for glob in loose.values()}
    fitting = {glob for glob in {*looser, *looser.values()} if set(matches(glob, root)) <= wanted}
    choices = ((looser[glob], glob, name) for name, glob in loose.items())
    return sorted({next(filter(fitting.__contains__, globs), globs[-1]) for globs in choices})


def with_companions(glob: str, root: Path) -> list[str]:
    """A glob of results, and that of the files which their reader looks for beside them."""
    try:
        kind = recognise(matches(glob, root)[0])
    except GateError:
        return [glob]
    return [glob, posixpath.join(posixpath.dirname(glob), _BESIDE[kind])] if kind in _BESIDE else [glob]


def _candidates(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        paths = (Path(folder, name) for name in sorted(names) if _RESULT.search(name) and not name.startswith("."))
        yield from filter(Path.is_file, paths)
