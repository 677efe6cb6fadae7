"""A table with a column for each arm, and a row for each item."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from gate import limits
from gate.errors import GateError, listing, unknown
from gate.formats import scores
from gate.items import ARM, Labels, labels
from gate.readers.part import SUCCESS, Part, Request, Scores
from gate.readers.table import columns
from gate.readers.table.columns import SCORE, Columns
from gate.readers.table.rows import Rows

MOST_TERMS = 20
_ARM_OR_COUNTER = re.compile(r".+_(run|epoch|index)")
_BREAKDOWN = re.compile(r"time[d _-]*out|oom|killed|exception|cancell?ed|pending|#[\w/]+[!?]", re.IGNORECASE)
_DIFFERENCE = "diff|difference|delta|change|gain|improvement"


def read(found: Columns, request: Request) -> Part:
    grid = found.grid
    measures = sorted({*found.arms(), *_arms_named_as_counters(found), *_broken_arms(found)})
    found.refuse_rates(measures)
    if len({grid.header[index] for index in measures}) < len(measures):
        raise GateError(f"{grid.shown}: two columns have one name. Give each arm's column a name of its own.")
    measures = [index for index in measures if not _is_difference(found, index, measures)]
    chosen = _chosen(found, measures, request)
    names = list(next(iter(chosen.values())))
    rows = Rows(found, [index for arms in chosen.values() for index in arms.values()])
    limits.check(rows.size * len(names), limits.ROWS, "rows", grid.shown)
    metrics: dict[str, Scores | str] = {}
    for name, arms in chosen.items():
        each = [rows.scores(arms[arm]) for arm in names]
        rows.refuse_sum(arms[names[0]], each)
        metrics[name] = next((why for why in each if isinstance(why, str)), "") or np.concatenate(each)
    again = np.tile(np.arange(rows.size), len(names))
    named = {name: labels.take(column, again) for name, column in rows.labels().items()}
    named[ARM] = Labels(np.arange(len(names), dtype=np.int32).repeat(rows.size), names)
    timed = frozenset(
        name for name, arms in chosen.items() if all(columns.DURATION.search(found.names[i]) for i in arms.values())
    )
    used = {*measures, *rows.named.values(), *rows.asked.values()}
    unread = [name for index, name in enumerate(grid.header) if name and index not in used]
    notes = [f"These columns are not read as arms: {listing(unread)}."] if unread else []
    return Part(
        metrics=metrics,
        labels=named,
        timings=timed,
        notes=(*notes, *rows.notes),
        merges="rows",
        rows=rows.in_file(again),
        ids_are_text=rows.ids_are_text,
    )


def _chosen(found: Columns, measures: Sequence[int], request: Request) -> dict[str, Mapping[str, int]]:
    """Each metric's column for each arm. A named metric takes the columns that end in it, as `base_error` does."""
    header, shown = found.grid.header, found.grid.shown
    names, every = [found.names[index] for index in measures], {header[index]: index for index in measures}
    default = _metric(names)
    chosen: dict[str, Mapping[str, int]] = {}
    if request.wants_default:
        endings = Counter(columns.measure_word(name.rpartition("_")[2]) for name in names)
        if len(several := [word for word, count in endings.items() if word and count > 1]) > 1:
            raise GateError(
                f"{shown}: the columns hold several metrics: {listing(several)}. Choose one with --metric, or give"
                " --metric score if every column is an arm."
            )
        chosen[default] = every
    for name in request.named_metrics:
        ending = re.compile(rf"(.+?)[\W_]+{re.escape(name)}", re.IGNORECASE)
        arms = {match[1]: index for index in measures if (match := ending.fullmatch(header[index]))}
        chosen[name] = arms or (every if name in (SUCCESS, SCORE, default) else {})
        if not chosen[name] or chosen[name].keys() != next(iter(chosen.values())).keys():
            raise GateError(f"{shown}: {unknown('metric', name, every)}")
    return chosen


def _metric(names: Sequence[str]) -> str:
    """The words that all columns share stay in the metric's name, where they may show that lower is better.

    A word before a number, as in `step_1000` and `step_2000`, is part of the arm's name.
    """
    words = [re.sub(r"[^_]+_\d+k?$", "", name).split("_") for name in names]
    shared = [word for word in words[0] if word.isalpha() and all(word in own for own in words)]
    measured = {columns.measure_word(name) for name in names}
    word = (len(measured) == 1 and measured.pop()) or SCORE
    return "_".join([*(each for each in shared if each != SCORE), SCORE]) if word == SCORE else word


def _arms_named_as_counters(found: Columns) -> list[int]:
    """`new_run` or `last_epoch` is an arm if it holds scores in 0..1, which run numbers soon outgrow."""
    spoken = {*found.roles.values(), *map(found.find, found.request.columns)}
    named = (i for i, name in enumerate(found.names) if i not in spoken and _ARM_OR_COUNTER.fullmatch(name))
    return [i for i in named if found.is_numeric(i) and not (np.abs(_start(found, i)) > 1).any()]


def _broken_arms(found: Columns) -> list[int]:
    """An arm that mostly timed out is still an arm, whose cells are refused. The others must not pass without it."""
    spoken = {*found.roles.values(), *map(found.find, found.request.columns)}
    others = (i for i in range(len(found.names)) if i not in spoken and not found.is_numeric(i))
    cells = {i: {row[i].strip() for row in found.grid.sample} for i in others}
    return [
        index
        for index, own in cells.items()
        if "" not in own and all(_BREAKDOWN.fullmatch(cell) or scores.number(cell) is not None for cell in own)
    ]


def _is_difference(found: Columns, index: int, measures: Sequence[int]) -> bool:
    """The name is not enough, since `diff` may be a diffusion policy."""
    if not columns.measure_word(found.names[index], _DIFFERENCE) or len(measures) > MOST_TERMS:
        return False
    own = _start(found, index)
    others = permutations([_start(found, other) for other in measures if other != index], 2)
    return any(a.any() and b.any() and np.allclose(own, a - b, atol=1e-6, equal_nan=True) for a, b in others)


def _start(found: Columns, index: int) -> Scores:
    return np.array([scores.number(row[index].replace(",", ".")) for row in found.grid.sample], np.float64)
