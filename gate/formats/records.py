"""JSON rows as a table. Nested keys are joined by a dot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from gate import limits
from gate.errors import listing
from gate.formats.file import ResultFile
from gate.formats.grid import SAMPLE, Column, Grid, gather
from gate.items import ITEM, POSITION, labels
from gate.readers.columns import SCORE, SUCCESSES, TRIALS, role
from gate.readers.part import SUCCESS

WRAPPERS = ("results", "rows", "data", "items", "episodes", "samples", "records")
Row = dict[str, Any]


def recognises(file: ResultFile) -> bool:
    return bool(file.first_record) and _layout(file) is not None


def _layout(file: ResultFile) -> Callable[[], Iterable[Row]] | None:
    """What gives the rows: an array or lines; an array under a key; an object of rows, or of columns; a lone row."""
    if file.opener == b"[" or file.is_lines:
        return file.records
    document = file.document
    firsts = {key: rows[0] for key, rows in document.items() if isinstance(rows, list) and rows}
    firsts = {key: row for key, row in firsts.items() if isinstance(row, dict)}
    keys = [key for key in WRAPPERS if key in firsts][:1] or [key for key, row in firsts.items() if _is_result(row)]
    if len(keys) > 1:
        raise file.error(f"it has rows under several keys: {listing(keys)}. Write them as one list, with an 'arm' key.")
    if keys:
        return lambda: file.each(*keys)
    kinds = set(map(type, document.values()))
    if kinds == {dict} and all(map(_is_outcome, document.values())):
        return lambda: ({ITEM: item, **row} for item, row in file.whole().items())
    if _is_result(document):
        return (lambda: _transposed(file.whole())) if kinds in ({dict}, {list}) else file.records
    return None


def _is_result(row: Row) -> bool:
    roles = set(map(role, row))
    return SUCCESS in roles or {SUCCESSES, TRIALS} <= roles or (SCORE in roles and bool(roles & {ITEM, POSITION}))


def _is_outcome(row: Row) -> bool:
    """Under a key, a number could as well be the mean of a task."""
    return any(role(name) == SUCCESS and isinstance(value, bool) for name, value in row.items())


def _transposed(columns: dict[str, Any]) -> Iterator[Row]:
    """Each column is a list, or as pandas writes it, an object keyed by the index."""
    indexes = [list(cells) if isinstance(cells, dict) else range(len(cells)) for cells in columns.values()]
    if any(index != indexes[0] for index in indexes):
        raise ValueError("its columns differ in length")
    return ({name: cells[index] for name, cells in columns.items()} for index in indexes[0])


def grid(file: ResultFile) -> Grid:
    layout = _layout(file) or file.records

    def rows() -> Iterator[Row]:
        return map(_flat, layout())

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


def _flat(row: Row, depth: int = 2) -> Row:
    if not depth or dict not in map(type, row.values()):
        return row
    flat = {}
    for name, value in row.items():
        if isinstance(value, dict):
            flat.update({f"{name}.{inner}": cell for inner, cell in _flat(value, depth - 1).items()})
        else:
            flat[name] = value
    return flat
