"""Tables: a row for each item (long), a column for each arm (wide), or counts for each task."""

from typing import cast

import numpy as np

from gate import limits
from gate.errors import GateError, unknown
from gate.formats import delimited, records
from gate.formats.file import ResultFile
from gate.formats.grid import Grid
from gate.formats.scores import outcomes
from gate.items import ARM, labels
from gate.readers.part import SUCCESS, Part, Request
from gate.readers.table import columns, ingested, json_rows, wide
from gate.readers.table.columns import METRIC, SCORE, SUCCESSES, TRIALS, Columns
from gate.readers.table.rows import Rows


def recognises(file: ResultFile) -> bool:
    return json_rows.recognises(file) if file.is_json else file.opener != b"<" and not file.is_zip


def has_results(file: ResultFile) -> bool:
    """Whether the header alone shows a table of results."""
    try:
        header = _grid(file).header if recognises(file) else []
    except (GateError, ValueError):
        return False
    return any(columns.role(name) in (SUCCESS, SUCCESSES, SCORE, ARM) for name in header)


def read(file: ResultFile, request: Request) -> Part:
    if not file.is_json and file.path.suffix.lower() in (".json", ".jsonl") and not has_results(file):
        raise file.error("it does not start with { or [. Remove the text above the JSON, such as a log line.")
    return interpret(_grid(file), request, alone=file.alone)


def _grid(file: ResultFile) -> Grid:
    if "grid" not in file.kept:
        if file.head.startswith(b"PAR1"):
            from gate.formats import parquet

            file.kept["grid"] = parquet.grid(file)
        elif file.is_json:
            file.kept["grid"] = records.grid(file, json_rows.layout(file) or file.records)
        else:
            file.kept["grid"] = delimited.grid(file, columns.role)
    return cast(Grid, file.kept["grid"])


def interpret(grid: Grid, request: Request, *, alone: bool) -> Part:
    if not grid.sample:
        raise GateError(f"{grid.shown}: the table has no rows. Check that the evaluation ran to its end.")
    if ingested.VERSION_COLUMN in grid.header:
        return ingested.read(grid, request)
    found = Columns(grid, request, alone=alone)
    if SUCCESSES in found.roles:
        return _counts(found, request)
    return wide.read(found, request) if found.is_wide else _long(found, request)


def _long(found: Columns, request: Request) -> Part:
    if METRIC in found.roles and (rows := Rows(found, [found.roles[SCORE]])).stacked:
        timings = frozenset(name for name in rows.stacked if columns.DURATION.search(columns.plain(name)))
        return Part(
            metrics=rows.stacked,
            labels=rows.labels(),
            timings=timings,
            notes=tuple(rows.notes),
            merges="rows",
            rows=rows.kept,
        )
    grid, metrics, notes = found.grid, {}, []
    rivals: list[int] = []
    if request.wants_default:
        first, *rivals = found.defaults()
        if len(found.rivals()) > 1:
            notes.append(f"The metric is the column '{grid.header[first]}'; --metric picks another.")
        is_success = SUCCESS in found.roles and found.find(SUCCESS) in (None, first)
        metrics[SUCCESS if is_success else found.names[first] or SCORE] = first
    for name in request.named_metrics:
        index = found.roles.get(SUCCESS) if name == SUCCESS and found.find(name) is None else found.find(name)
        if index is not None:
            metrics[name] = index
    if (absent := [name for name in request.named_metrics if name not in metrics]) and not (metrics and request.uneven):
        raise GateError(f"{grid.shown}: {unknown('metric', absent[0], (grid.header[i] for i in found.measures()))}")
    if request.every_metric:
        others = (index for index in found.measures() if index not in metrics.values())
        metrics |= {grid.header[index]: index for index in others if grid.header[index] not in metrics}
    rows = Rows(found, [*metrics.values(), *rivals])
    scores = {name: rows.scores(index) for name, index in metrics.items()}
    for name, index in metrics.items():
        if name == SUCCESS or index == found.roles.get(SUCCESS):
            scores[name] = outcomes(scores[name], rows.placer(index))
    rows.refuse_sum(next(iter(metrics.values())), list(scores.values())[:1])
    timings = frozenset(name for name, index in metrics.items() if found.is_timing(index))
    return Part(
        metrics=scores,
        header=grid.header,
        rivals={grid.header[index]: own for index in rivals if not isinstance(own := rows.scores(index), str)},
        labels=rows.labels(),
        timings=timings,
        notes=(*notes, *rows.notes),
        merges="rows",
        rows=rows.kept,
        ids_are_text=rows.ids_are_text,
    )


def _counts(found: Columns, request: Request) -> Part:
    """Each count becomes that many rows. They have no order, so they can never be paired by position."""
    indexes = found.roles[SUCCESSES], found.roles[TRIALS]
    rows = Rows(found, indexes)
    successes, trials = rows.scores(indexes[0]), rows.scores(indexes[1])
    if isinstance(successes, str) or isinstance(trials, str):
        raise GateError(successes if isinstance(successes, str) else trials)
    rows.refuse_sum(indexes[0], [successes, trials])
    wrong = ~((successes >= 0) & (successes <= trials) & (successes % 1 == 0) & (trials % 1 == 0))
    if wrong.any():
        row = int(wrong.argmax())
        raise GateError(
            f"{rows.placer(indexes[0])(row)}: {successes[row]:g} successes in {trials[row]:g} trials is not a count."
            " Give whole numbers, with no more successes than trials."
        )
    limits.check(int(trials.sum()), limits.COUNTED_ROWS, "trials in a table of counts", found.grid.shown)
    sizes = np.column_stack([successes, trials - successes]).astype(np.int64)
    again = np.arange(rows.size).repeat(sizes.sum(axis=1))
    named = {name: labels.take(column, again) for name, column in rows.labels().items()}
    scores = np.tile([1.0, 0.0], rows.size).repeat(sizes.ravel())
    return Part(
        metrics={SUCCESS: scores}, labels=named, notes=tuple(rows.notes), merges="tasks", rows=rows.in_file(again)
    )
