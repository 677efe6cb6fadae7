"""The two arms in some result files, and their scores on a scale of 0 to 1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gate.errors import GateError, listing
from gate.items import ARM, TASK, Items, labels
from gate.items.keys import count_distinct
from gate.items.lookup import Table
from gate.judge.compared import higher_is_better
from gate.readers.assemble import Request, read
from gate.readers.part import SUCCESS, parse_map
from gate.sources.located import Source
from gate.spec.comparison import Comparison
from gate.stats.distributions import Floats
from gate.watch.look_record import TooEarly, WatchOptions

PARTIAL = ("progress", "max_reward")
WHOLE_FILES = (".json", ".parquet", ".gz", ".xml", ".eval")


def load(sources: Sequence[Source], options: WatchOptions) -> tuple[Items, str]:
    """The items, and the metric to use."""
    guess = options.partial and options.metric is None
    request = Request(
        adapter=options.adapter,
        map=parse_map(options.map),
        metrics=(options.metric,) if options.metric else (),
        columns=(options.cluster,) if options.cluster else (),
        every_metric=guess,
    )
    items = read(sources, request)
    first = next(iter(items.metrics))
    metric = next((name for name in PARTIAL if name in items.metrics), first) if guess else first
    if guess and metric == SUCCESS:
        return read(sources, replace(request, metrics=PARTIAL[:1], every_metric=False)), PARTIAL[0]
    return items, metric


def arm_names(table: Table, metric: str, options: WatchOptions) -> tuple[str, str]:
    """The candidate and the baseline."""
    names = list(table.rows)
    if len(names) != 2:
        kind = TooEarly if len(names) < 2 else GateError
        raise kind(f"watch compares two arms, but found {len(names)}: {listing(names)}. Name each with NAME=GLOB.")
    baseline = table.arm(options.baseline or names[0], "baseline")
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


def is_cost(items: Items, metric: str, options: WatchOptions) -> bool:
    """Whether lower is better, by the rule of `compare` with a baseline."""
    stated = Comparison(baseline="", lower_is_better=options.lower_is_better)
    return not higher_is_better(metric, items.meaning(metric).kind == "time", stated)


def unit_scores(items: Items, metric: str, options: WatchOptions) -> Floats:
    raw = items.metrics[metric]
    scores = raw / options.max_score
    if (outside := raw[(scores < 0) | (scores > 1)]).size:
        raise GateError(
            f"{metric} has a value of {outside[0]:g}, outside 0..{options.max_score:g}. A sequential test needs "
            "bounded scores: give --partial and the highest possible one as --max-score, or use `suregate compare`."
        )
    if not options.partial and (between := raw[(scores > 0) & (scores < 1)]).size:
        raise GateError(f"{metric} has a value of {between[0]:g}, which is no success or failure. Add --partial.")
    return 1 - scores if options.lower_is_better else scores
