"""A table with a column for each arm, and a row for each item."""

import re
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from gate import limits
from gate.errors import GateError, listing, unknown
from gate.items import ARM, ITEM, POSITION, Labels, labels
from gate.items.metric import Metric
from gate.readers import known
from gate.readers.known import SCORE
from gate.readers.part import Part, Scores
from gate.readers.table.columns import NAMES, TRIALS, Columns
from gate.readers.table.rows import Rows

Arms = Mapping[str, int]


def chosen(found: Columns) -> dict[str, Arms]:
    """Each metric's column for each arm; nothing unless the user has said that columns are arms.

    A named metric takes the columns that end in it, as `base_error` does.
    """
    header, request = found.grid.header, found.request
    indexes = found.listed("arms")
    if not indexes and (ARM in found.roles or not found.alone or not request.baseline):
        return {}
    others = [i for i in found.measures() if not found.is_known(i) and found.names[i] not in NAMES[TRIALS]]
    baseline = [index for index, name in enumerate(header) if name == request.baseline]
    every = {header[index]: index for index in indexes or sorted({*baseline, *others})}
    metrics: dict[str, Arms] = {SCORE: every} if request.wants_default else {}
    for name in request.named_metrics:
        ending = re.compile(rf"(.+?)[\W_]+{re.escape(name)}", re.IGNORECASE)
        arms = {match[1]: index for column, index in every.items() if (match := ending.fullmatch(column))}
        metrics[name] = arms if arms and not baseline else every
    first = next(iter(metrics.values()))
    if not indexes and request.baseline not in first:
        return {}
    for name, own in metrics.items():
        if own.keys() != first.keys() or (name in found.named and found.named[name] in every.values()):
            raise GateError(f"{found.grid.shown}: {unknown('metric', name, [SCORE])}")
    if any(header.count(name) > 1 for name in every):
        raise GateError(f"{found.grid.shown}: two columns have one name. Give each arm's column a name of its own.")
    return metrics


def read(found: Columns, chosen: Mapping[str, Arms]) -> Part:
    grid, names = found.grid, list(next(iter(chosen.values())))
    measures = [index for arms in chosen.values() for index in arms.values()]
    rows = Rows(found, measures)
    if ITEM not in rows.named and POSITION in rows.named:
        rows.named[ITEM] = rows.named.pop(POSITION)
    limits.check(rows.size * len(names), limits.ROWS, "rows", grid.shown)
    metrics: dict[str, Scores | str] = {}
    meanings = {}
    for name, arms in chosen.items():
        each = [rows.scores(arms[arm]) for arm in names]
        rows.refuse_sum(arms[names[0]], each)
        metrics[name] = next((why for why in each if isinstance(why, str)), "") or np.concatenate(each)
        said = known.meaning(name) if name in found.request.named_metrics else None
        meanings[name] = rows.in_unit(name) or said or Metric(name=name)
    again = np.tile(np.arange(rows.size), len(names))
    part = rows.part(metrics, meanings, again)
    named = dict(part.labels)
    if ITEM not in named:
        named[ITEM] = labels.numbered(again)
    named[ARM] = Labels(np.arange(len(names), dtype=np.int32).repeat(rows.size), names)
    used = {*measures, *rows.named.values(), *rows.asked.values(), *found.ignored}
    unread = [name for index, name in enumerate(grid.header) if name and index not in used]
    notes = [f"These columns are not read as arms: {listing(unread)}."] if unread else []
    return replace(part, labels=named, notes=(*notes, *part.notes))
