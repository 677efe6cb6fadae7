"""The two arms in some result files, and their scores on a scale of 0 to 1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gate.errors import GateError, listing
from gate.items import ARM, TASK, Items, labels
from gate.items.keys import count_distinct
from gate.items.lookup import Table
from gate.readers.assemble import read
from gate.readers.part import SUCCESS
from gate.results import request_for
from gate.sources.located import Source
from gate.stats.distributions import Floats
from gate.watch.look_record import TooEarly
from gate.watch.settings import Watch

PARTIAL = ("progress", "max_reward")
WHOLE_FILES = (".json", ".parquet", ".gz", ".xml", ".eval")


def load(sources: Sequence[Source], watch: Watch) -> tuple[Items, str]:
    """The items, and the metric to use."""
    guess = watch.own.partial and watch.comparison.metric is None
    request = replace(request_for(watch.file, watch.gate), every_metric=guess)
    items = read(sources, request)
    first = next(iter(items.metrics))
    metric = next((name for name in PARTIAL if name in items.metrics), first) if guess else first
    if guess and metric == SUCCESS:
        return read(sources, replace(request, metrics=PARTIAL[:1], every_metric=False)), PARTIAL[0]
    return items, metric


def arm_names(table: Table, metric: str, watch: Watch) -> tuple[str, str]:
    """The candidate and the baseline."""
    names = list(table.rows)
    if len(names) != 2:
        kind = TooEarly if len(names) < 2 else GateError
        raise kind(f"watch compares two arms, but found {len(names)}: {listing(names)}. Name each with NAME=GLOB.")
    baseline = table.arm(watch.comparison.baseline or names[0], "baseline")
    for name, rows in table.rows.items():
        if np.isnan(table.items.metrics[metric][rows]).all():
            raise TooEarly(f"{name} has no scored {metric}. Check that its evaluation graded the items.")
    return names[names[0] == baseline], baseline


def is_whole(path: Path) -> bool:
    """Whether a file is written at once, at the end of a run, rather than a line at a time."""
    return path.suffix.lower() in WHOLE_FILES


def tasks_in_series(items: Items) -> list[str]:
    """The tasks so far, if more may follow.

    None follow once an arm has come back to a task, and so runs them in turn; or has several in its one whole file.
    """
    tasks, arms = items.labels.get(TASK), items.labels[ARM]
    if not tasks:
        return []
    begun = [tasks.names[code] for code in labels.used(tasks)]
    if len(begun) > 1 and any(len(paths) == 1 and is_whole(paths[0]) for paths in items.files.values()):
        return []
    for arm in range(len(arms.names)):
        own = tasks.codes[arms.codes == arm]
        if np.count_nonzero(np.diff(own)) >= count_distinct(own):
            return []
    return begun


def unit_scores(items: Items, metric: str, watch: Watch) -> Floats:
    raw = items.metrics[metric]
    top = watch.own.max_score or 1
    scores = raw / top
    if (outside := raw[(scores < 0) | (scores > 1)]).size:
        raise GateError(
            f"{metric} has a value of {outside[0]:g}, outside 0..{top:g}. A sequential test needs "
            "bounded scores: give --partial and the highest possible one as --max-score, or use `suregate compare`."
        )
    if not watch.own.partial and (between := raw[(scores > 0) & (scores < 1)]).size:
        raise GateError(f"{metric} has a value of {between[0]:g}, which is no success or failure. Add --partial.")
    return scores
