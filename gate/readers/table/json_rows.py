"""Where in a JSON file the rows of a table lie."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gate.errors import listing
from gate.formats.file import ResultFile
from gate.formats.records import Row
from gate.items import ARM, ITEM, POSITION
from gate.readers.known import SCORE
from gate.readers.part import SUCCESS
from gate.readers.table.columns import ID, INPUT, SEED, SUCCESSES, TRIALS, role

_NUMBERING = {ITEM, ID, SEED, INPUT, POSITION}
WRAPPERS = ("results", "rows", "data", "items", "episodes", "samples", "records")


def recognises(file: ResultFile) -> bool:
    return bool(file.first_record) and layout(file) is not None


def layout(file: ResultFile) -> Callable[[], Iterable[Row]] | None:
    """What gives the rows: an array or lines; an array under a key; an object of rows, or of columns; a lone row."""
    if file.opener == b"[" or file.is_lines:
        return file.records
    document = file.document
    if isinstance(document.get("columns"), list) and document.keys() <= {"columns", "index", "data"}:
        return lambda: _split(file.whole())
    firsts = {key: rows[0] for key, rows in document.items() if isinstance(rows, list) and rows}
    firsts = {key: row for key, row in firsts.items() if isinstance(row, dict)}
    keys = [key for key in WRAPPERS if key in firsts][:1] or [key for key, row in firsts.items() if _is_result(row)]
    if len(keys) > 1:
        raise file.error(f"it has rows under several keys: {listing(keys)}. Write them as one list, with an 'arm' key.")
    if keys:
        return lambda: file.each(*keys)
    kinds = set(map(type, document.values()))
    if kinds == {dict} and not _is_result(document) and _are_rows(document):
        return lambda: _keyed(file.whole().items())
    if _is_result(document):
        return (lambda: _transposed(file.whole())) if kinds in ({dict}, {list}) else file.records
    return None


def _is_result(row: Row) -> bool:
    roles = set(map(role, row))
    return SUCCESS in roles or {SUCCESSES, TRIALS} <= roles or (SCORE in roles and bool(roles & _NUMBERING))


def _are_rows(keyed: dict[str, Row]) -> bool:
    """Under a name, a bare number could as well be the mean of a task."""
    first = next(iter(keyed.values()))
    outcome = any(role(name) == SUCCESS and isinstance(value, bool) for name, value in first.items())
    return outcome or all(map(str.isdigit, keyed)) or (_is_result(first) and bool(set(map(role, first)) & _NUMBERING))


def _keyed(rows: Iterable[tuple[Any, Row]]) -> Iterator[Row]:
    """The key is the id of rows that have none. Beside an id or an arm, it only numbers the rows."""
    column = None
    for key, row in rows:
        if column is None:
            column = "" if set(map(role, row)) & {ARM, ITEM, ID, SEED} else ID
        yield {column: key, **row}


def _split(document: dict[str, Any]) -> Iterator[Row]:
    """pandas' `orient="split"`. An index of numbers only counts the rows."""
    rows = (dict(zip(map(str, document["columns"]), cells, strict=True)) for cells in document["data"])
    index = document.get("index") or [0]
    return _keyed(zip(index, rows, strict=True)) if isinstance(index[0], str) else rows


def _transposed(columns: dict[str, Any]) -> Iterator[Row]:
    """Each column is a list, or as pandas writes it, an object keyed by the index."""
    indexes = [list(cells) if isinstance(cells, dict) else range(len(cells)) for cells in columns.values()]
    if any(index != indexes[0] for index in indexes):
        raise ValueError("its columns differ in length")
    return ({name: cells[index] for name, cells in columns.items()} for index in indexes[0])
