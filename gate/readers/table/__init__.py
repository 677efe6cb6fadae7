"""Tables: a row for each item (long), a column for each arm (wide), or counts for each task."""

import dataclasses
from collections.abc import Iterator
from typing import cast

import numpy as np
from msgspec.structs import replace

from gate import limits
from gate.errors import GateError, unknown
from gate.formats import delimited, records
from gate.formats.file import ResultFile
from gate.formats.grid import Grid
from gate.formats.scores import outcomes
from gate.items import ARM, CONTENT, ITEM, POSITION, TASK
from gate.items.metric import Metric
from gate.readers import known
from gate.readers.known import SCORE
from gate.readers.part import SUCCESS, Part, Request
from gate.readers.question import Point
from gate.readers.table import columns, ingested, json_rows, judged, wide
from gate.readers.table.columns import METRIC, SUCCESSES, TRIALS, VALUES, Columns
from gate.readers.table.rows import Rows


def recognises(file: ResultFile) -> bool:
    return json_rows.recognises(file) if file.is_json else file.opener != b"<" and not file.is_zip


def has_results(file: ResultFile) -> bool:
    """Whether the header alone shows a table of results."""
    try:
        header = grid_of(file).header if recognises(file) else []
    except (GateError, ValueError):
        return False
    return any(columns.role(name) in (SUCCESS, SUCCESSES, SCORE, ARM) for name in header)


def read(file: ResultFile, request: Request) -> Part:
    if not file.is_json and file.path.suffix.lower() in (".json", ".jsonl") and not has_results(file):
        raise file.error("it does not start with { or [. Remove the text above the JSON, such as a log line.")
    stated = request.adapter or request.map or request.named_metrics
    if file.is_json and not stated and not any(map(columns.is_listed, grid_of(file).header)):
        raise file.error(
            "no per-item results were recognised in it, since no key has a listed name. If each of its records is"
            " one item, name the key to judge with --metric."
        )
    try:
        grid = _streaming(file, grid_of(file))
        part = interpret(grid, request, alone=file.alone)
    except records.LateColumns as late:
        grid = _streaming(file, late.grid)
        part = interpret(grid, request, alone=file.alone)
    usable = part.size and not part.points and ingested.VERSION_COLUMN not in grid.header
    if not usable or ITEM not in part.labels or CONTENT in part.labels:
        return part
    if names := Columns(grid, request, alone=file.alone).stating_the_item():
        from gate.readers.table import content

        return content.added(file, part, grid.header, names)
    return part


def _streaming(file: ResultFile, grid: Grid) -> Grid:
    def stream(index: int) -> Iterator[object]:
        from gate.readers.table.cell_texts import whole_rows

        return (row.get(grid.header[index]) for _, row in whole_rows(file, range(limits.ROWS)))

    return dataclasses.replace(grid, stream=stream)


def grid_of(file: ResultFile) -> Grid:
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
    if arms := wide.chosen(found):
        return wide.read(found, arms)
    if SUCCESSES in found.roles:
        return _counts(found)
    values = [index for index in found.measures() if found.names[index] in VALUES or index == found.given.get(SCORE)]
    if METRIC in found.roles and (values := values or found.measures()) and SUCCESS not in found.roles:
        rows = Rows(found, values[:1], stacks=True)
        if rows.stacked:
            meanings = {name: meaning for name, (_, meaning) in rows.stacked.items() if meaning}
            return rows.part({name: scores for name, (scores, _) in rows.stacked.items()}, meanings)
    elif METRIC in found.roles:
        found.of[found.roles[METRIC]] = None
    return _long(found)


def _long(found: Columns) -> Part:
    grid, request = found.grid, found.request
    metrics, points = _asked_for(found)
    asked = list(metrics.values())
    if request.every_metric:
        others = (index for index in found.measures() if index not in asked)
        metrics |= {grid.header[index]: index for index in others if grid.header[index] not in metrics}
    rows = Rows(found, asked, list(metrics.values()))
    metrics = {name: index for name, index in metrics.items() if index in asked or not rows.is_wordy(index)}
    scores = {name: rows.scores(index) for name, index in metrics.items()}
    meanings = {}
    for name, index in metrics.items():
        measured = found.names[index] in VALUES or (index == asked[0] and not set(found.names) & set(VALUES))
        if name == SUCCESS or index == found.roles.get(SUCCESS):
            meanings[name] = replace(known.RATE, name=name, said_by="name")
            if not points:
                scores[name] = outcomes(scores[name], rows.placer(index))
        else:
            meanings[name] = (rows.in_unit(found.title(index)) if measured else None) or _by_name(found, index)
    first = next(iter(scores.values()))
    rows.refuse_sum(asked[0], [first])
    part = rows.part(scores, meanings)
    if request.wants_default and not isinstance(first, str) and not part.labels.keys() & {ITEM, POSITION, TASK}:
        arms = len(part.labels[ARM].names) if ARM in part.labels else 1
        if rows.size <= arms and not np.isin(np.nan_to_num(first), (0, 1)).all():
            raise GateError(
                f"{grid.shown}: it has one row for each arm, so '{grid.header[asked[0]]}' is a total, and totals give"
                " no interval. Give a row for each item; --metric takes each row as one observation."
            )
    names = {name: found.names[index] for name, index in metrics.items()}
    return replace(part, points=[*points, *part.points], columns=names)


def _asked_for(found: Columns) -> tuple[dict[str, int], list[Point]]:
    """The column of each metric that is judged, the default first."""
    request, metrics = found.request, {}
    points: list[Point] = []
    if request.wants_default:
        first, points = judged.default(found)
        is_success = first == found.roles.get(SUCCESS) and not points
        metrics[SUCCESS if is_success else found.grid.header[first] if points else found.names[first] or SCORE] = first
    metrics |= found.named
    successes = [index for index, name in enumerate(found.names) if name in columns.NAMES[SUCCESS]]
    if SUCCESS in request.named_metrics and SUCCESS in found.roles and len(successes) <= 1:
        metrics.setdefault(SUCCESS, found.roles[SUCCESS])
    if (absent := [name for name in request.named_metrics if name not in metrics]) and not (metrics and request.uneven):
        choices = (found.grid.header[index] for index in found.measures())
        raise GateError(f"{found.grid.shown}: {unknown('metric', absent[0], choices)}")
    return metrics, points


def _by_name(found: Columns, index: int) -> Metric:
    """Another column may say what a `score` is a score of, such as toxicity."""
    meaning = known.meaning(found.title(index)) or Metric(name=found.grid.header[index])
    if found.names[index] == SCORE and not all(map(found.is_known, found.having(None))):
        return replace(meaning, better=None)
    return meaning


def _counts(found: Columns) -> Part:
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
    scores = np.tile([1.0, 0.0], rows.size).repeat(sizes.ravel())
    return replace(rows.part({SUCCESS: scores}, {}, again), merges="tasks")
