"""JSON rows as a table. Nested keys are joined by a dot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from gate import limits
from gate.formats.file import ResultFile
from gate.formats.grid import SAMPLE, Column, Grid, gather
from gate.items import labels

Row = dict[str, Any]


def grid(file: ResultFile, layout: Callable[[], Iterable[Row]]) -> Grid:
    def rows() -> Iterator[Row]:
        return map(flat, layout())

    names: dict[str, None] = {}
    first: list[dict[str, str]] = []
    for row in rows() if file.small else islice(rows(), 50 * SAMPLE):
        if not row.keys() <= names.keys():
            names.update(dict.fromkeys(row))
            limits.check(len(names), limits.COLUMNS, "columns", file.shown)
        elif len(first) >= SAMPLE:
            continue
        first.append({name: labels.text(value)[:100] for name, value in row.items()})
    header = list(names)

    def fetch(texts: Sequence[int], numbers: Sequence[int]) -> dict[int, Column]:
        wanted = [*texts, *numbers]
        keys = [header[index] for index in wanted]
        found = gather(([row.get(key) for key in keys] for row in rows()), range(len(keys)), file.shown)
        return dict(zip(wanted, found.values(), strict=True))

    return Grid(
        shown=file.shown,
        header=[labels.text(name) for name in header],
        sample=[[row.get(name, "") for name in header] for row in first],
        fetch=fetch,
        place=lambda row: f"{file.shown}, record {row + 1}",
    )


def flat(row: Row, depth: int = 2) -> Row:
    if not depth or dict not in map(type, row.values()):
        return row
    cells = {}
    for name, value in row.items():
        if isinstance(value, dict):
            cells.update({f"{name}.{inner}": cell for inner, cell in flat(value, depth - 1).items()})
        else:
            cells[name] = value
    return cells
