"""What the readers of several harnesses have in common."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gate.formats.file import ResultFile
from gate.items import labels
from gate.items.metric import Metric
from gate.readers.attempts import Attempts
from gate.readers.known import plain
from gate.readers.part import DEFAULT, Request, Scores
from gate.readers.question import Point, Proposal
from gate.sources.located import Source

HIGHER = Metric(name="", better="higher")
SECONDS = "latency_s"
COSTS = (SECONDS, "cost", "input_tokens", "output_tokens")
MOST_CHOICES = 12


def id_of_input(given: object, *more: object) -> str:
    """The start of an input, and a hash of all that tells it from others."""
    words = " ".join(labels.text(given)[:200].split())
    return f"{words[:60]} ({labels.digest(given, *more)[:10]})".lstrip()


def asked_columns(request: Request, metadata: object) -> dict[str, object]:
    """The keys of an item's metadata that `where`, `by` or `--cluster` names."""
    return {name: metadata.get(name) for name in request.columns} if isinstance(metadata, dict) else {}


def seconds(start: str | None, end: str | None) -> float | None:
    if not start or not end:
        return None
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def measured(file: ResultFile, attempts: Attempts) -> dict[str, Scores | str]:
    """The metrics, less the costs that no row has."""
    if not attempts.size:
        raise file.error("it has no results. Check that the evaluation ran to its end.")
    metrics = attempts.metrics()
    unused = {name for name in COSTS if isinstance(own := metrics.get(name), np.ndarray) and np.isnan(own).all()}
    return {name: scores for name, scores in metrics.items() if name not in unused}


def shortfall(found: int, planned: int, what: str) -> str | None:
    return f"it has {found:,} of {planned:,} {what}" if found < planned else None


def beside(path: Path) -> dict[str, Any]:
    """What the harness wrote of the whole run in another file, if that is there."""
    return _document(path, path.stat().st_mtime_ns) if path.is_file() else {}


@lru_cache(maxsize=1)
def _document(path: Path, changed: int) -> dict[str, Any]:
    return ResultFile(Source(path, None, path.name)).whole()


def headline_points(scorers: Mapping[str, Metric], request: Request, doubted: Collection[str] = ()) -> list[Point]:
    """Where a format has no headline, its first scorer stands for all only if each of the others can veto.

    `doubted` are those that may be no scorers at all.
    """
    directed = {plain(name) for name, said in request.stated.items() if said.better}
    unsure = [name for name, meaning in scorers.items() if not meaning.better or name in doubted]
    if len(scorers) < 2 or DEFAULT not in request.undirected or directed.issuperset(map(plain, unsure)):
        return []
    choices = []
    for name, meaning in list(scorers.items())[:MOST_CHOICES]:
        effect = f"{meaning.better} is better" if meaning.better else "nothing says which way is better"
        choices.append(Proposal(says={"metric": name}, effect=effect))
    return [Point(about="metric", question="Which scorer decides? The format has no headline.", choices=choices)]
