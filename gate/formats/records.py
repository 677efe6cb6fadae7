"""JSON rows as a table. Nested keys are joined by a dot."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from gate import limits
from gate.formats.file import ResultFile
from gate.formats.grid import SAMPLE, Column, Grid, gather
from gate.items import labels

Row = dict[str, Any]
DEPTH = 2
START = 10_000
"""The records of a large file that give its first header."""
MANY_LINES = 1_000
"""From this many on, JSON lines are read by column."""


class LateColumns(Exception):
    """Keys that the start of a large file lacks were met further down. `grid` has them, and is to be read instead."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid


class _Keys:
    """The keys seen so far, with the first records and each later one that brought a new key."""

    def __init__(self, shown: str) -> None:
        self.shown = shown
        self.names: dict[str, None] = {}
        self.first: list[Row] = []
        self.by_column = False

    def flatten(self, record: Row) -> Row:
        row = flat(record)
        if not row.keys() <= self.names.keys():
            self.names.update(dict.fromkeys(row))
            limits.check(len(self.names), limits.COLUMNS, "columns", self.shown)
        elif len(self.first) >= SAMPLE:
            return row
        self.first.append(_shortened(record, DEPTH))
        return row


def grid(file: ResultFile, layout: Callable[[], Iterable[Row]]) -> Grid:
    keys = _Keys(file.shown)
    for number, record in enumerate(layout() if file.small else islice(layout(), START), 1):
        keys.flatten(record)
        if number == MANY_LINES and file.is_lines:
            from gate.formats import large_jsonl

            keys.by_column = True
            for odd in large_jsonl.odd_records(
                file, large_jsonl.Shape(keys.first, DEPTH), None if file.small else START
            ):
                keys.flatten(odd)
            break
    return _grid(file, layout, keys)


def _grid(file: ResultFile, layout: Callable[[], Iterable[Row]], keys: _Keys) -> Grid:
    header = list(keys.names)

    def fetch(texts: Sequence[int], numbers: Sequence[int]) -> dict[int, Column]:
        wanted = [*texts, *numbers]
        names = [header[index] for index in wanted]
        if keys.by_column:
            from gate.formats import large_jsonl

            shape = large_jsonl.Shape(keys.first, DEPTH)
            named = large_jsonl.fetch(file, shape, keys.flatten, names[: len(texts)], names[len(texts) :])
            found = [named[name] for name in names]
        else:
            rows = ([row.get(name) for name in names] for row in map(keys.flatten, layout()))
            found = list(gather(rows, range(len(names)), file.shown).values())
        if len(keys.names) > len(header):
            raise LateColumns(_grid(file, layout, keys))
        return dict(zip(wanted, found, strict=True))

    return Grid(
        shown=file.shown,
        header=[labels.text(name) for name in header],
        sample=[[row.get(name, "") for name in header] for row in map(flat, keys.first)],
        fetch=fetch,
        place=lambda row: f"{file.shown}, record {row + 1}",
    )


def _shortened(record: Row, depth: int) -> Row:
    """The record with the start of each cell's text in place of the cell."""
    return {
        name: _shortened(value, depth - 1) if depth and isinstance(value, dict) else labels.text(value)[:100]
        for name, value in record.items()
    }


def flat(row: Row, depth: int = DEPTH) -> Row:
    if not depth or dict not in map(type, row.values()):
        return row
    cells = {}
    for name, value in row.items():
        if isinstance(value, dict):
            cells.update({f"{name}.{inner}": cell for inner, cell in flat(value, depth - 1).items()})
        else:
            cells[name] = value
    return cells
