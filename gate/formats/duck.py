"""A DuckDB that can reach one file and nothing else.

Paths are bound as parameters and columns go by position, so no text of the user's is ever SQL.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import duckdb
import numpy as np

from gate import limits
from gate.errors import GateError
from gate.formats.grid import Column
from gate.items import Labels, labels

REAL = "coalesce({0}::DOUBLE, 'nan')"
WHOLE = "if({0}::BIGINT::VARCHAR = {0}, {0}::BIGINT, error('not a whole number'))"
LARGEST_ENUM = 200_000


class Unreadable(GateError):
    """DuckDB could not read the file."""


@contextmanager
def connect(path: str, shown: str) -> Iterator[duckdb.DuckDBPyConnection]:
    off = ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements")
    with duckdb.connect(config={**dict.fromkeys(off, False), "temp_directory": ""}) as database:
        try:
            database.execute("SET VARIABLE path = ?", [path])
            database.execute("SET allowed_paths = [getvariable('path')]")
            database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            yield database
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except duckdb.Error as error:
            problem = str(error).splitlines()[0].replace(path, shown)[:200]
            raise Unreadable(f"{shown}: {problem}. Write the file again.") from error


def set_names(database: duckdb.DuckDBPyConnection, variable: str, names: Iterable[str]) -> None:
    database.execute(f"SET VARIABLE {variable} = from_json(?, '[\"VARCHAR\"]')", [json.dumps(list(names))])


def fetch(
    database: duckdb.DuckDBPyConnection, source: str, wanted: Sequence[int], casts: dict[int, str], shown: str
) -> dict[int, Column]:
    """Text is encoded by an enum. One with a great many values would be held several times over, so is streamed."""
    texts = sorted(set(wanted) - set(casts))
    counts = "".join(f", approx_count_distinct(c{index})" for index in texts)
    ((rows, *distinct),) = database.execute(f"SELECT count(*){counts} FROM {source}").fetchall()
    limits.check(rows, limits.ROWS, "rows", shown)
    names = _enums(database, source, [i for i, count in zip(texts, distinct, strict=True) if count <= LARGEST_ENUM])
    selected = {index: cast.format(f"c{index}") for index, cast in casts.items()}
    selected |= {index: f"coalesce(enum_code(try_cast(c{index} AS e{index}))::INTEGER, -1)" for index in names}
    query = "".join(f"{expression} AS r{index}, " for index, expression in selected.items())
    arrays = database.execute(f"SELECT {query} FROM {source}").fetchnumpy() if query else {}
    found: dict[int, Column] = {}
    for index in selected:
        array = np.asarray(arrays.pop(f"r{index}"))
        if index in names:
            found[index] = Labels(array, names[index])
        else:
            found[index] = labels.numbered(array) if casts[index] == WHOLE else array
    for index in set(texts) - set(names):
        database.execute(f"SELECT c{index} FROM {source}")
        batches = iter(lambda: database.fetchmany(2048), [])
        found[index] = labels.encode(cell for batch in batches for (cell,) in batch)
    return found


def _enums(database: duckdb.DuckDBPyConnection, source: str, texts: Sequence[int]) -> dict[int, list[str]]:
    """The distinct cells of each column, which become the type `e<index>`."""
    lists = "".join(f"list_sort(list(DISTINCT c{index}) FILTER (c{index} <> '')), " for index in texts)
    cells = database.execute(f"SELECT {lists} FROM {source}").fetchall()[0] if texts else ()
    return {index: enum(database, index, own or []) for index, own in zip(texts, cells, strict=True)}


def enum(database: duckdb.DuckDBPyConnection, index: int, cells: list[str]) -> list[str]:
    set_names(database, "cells", cells)
    database.execute(f"CREATE OR REPLACE TYPE e{index} AS ENUM (SELECT unnest(getvariable('cells')))")
    return cells
