"""Local Parquet files, through DuckDB. Paths are arguments and columns are numbers, so no user's text becomes SQL."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

Relation = duckdb.DuckDBPyRelation
Connection = duckdb.DuckDBPyConnection


class BadShard(Exception):
    """A file is no Parquet file, or lacks what it should hold."""


# DuckDB raises RuntimeError when its own message quotes bytes that are not UTF-8.
UNREADABLE = (BadShard, duckdb.Error, OSError, UnicodeError, RuntimeError)


@dataclass(frozen=True)
class Column:
    """SQL on a column of numbers, each row of which is a scalar, a list or nested lists."""

    reference: str
    kind: str

    @property
    def floating(self) -> bool:
        return self.kind.startswith(("FLOAT", "DOUBLE"))

    @property
    def depth(self) -> int:
        return self.kind.count("[")

    @property
    def flat(self) -> str:
        return "flatten(" * (self.depth - 1) + self.reference + ")" * (self.depth - 1)

    def item(self, number: int) -> str:
        return f"({self.flat}[{number}])" if self.depth else f"({self.reference})"

    def width(self, table: Relation) -> int:
        if not self.depth:
            return 1
        first = table.project(f"len({self.flat}) AS width").filter("width > 0").limit(1).fetchall()
        return int(first[0][0]) if first else 1

    def length_and_items(self, width: int) -> list[str]:
        """A null row has the expected length, and a null item is NaN."""
        number = "FLOAT" if self.kind.startswith("FLOAT") else "DOUBLE"
        length = f"coalesce(len({self.flat}), {width})" if self.depth else "1"
        return [length, *(f"coalesce({self.item(index + 1)}::{number}, 'nan')" for index in range(width))]

    def finite(self) -> str:
        if not self.floating:
            return f"{self.reference} IS NOT NULL"
        if not self.depth:
            return f"coalesce(isfinite({self.reference}), false)"
        total, count = f"list_aggregate({self.flat}, 'sum')", f"list_aggregate({self.flat}, 'count')"
        return f"coalesce({count} = len({self.flat}) AND isfinite(coalesce({total}, 0)), false)"


def connect() -> Connection:
    settings: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
    return connection


def scan(connection: Connection, paths: Sequence[Path]) -> Relation:
    names = [str(path.absolute()) for path in paths]
    for name in names:
        name.encode()  # DuckDB takes only UTF-8 paths.
    return connection.read_parquet([glob.escape(name) for name in names], hive_partitioning=False)


def references(relation: Relation, required: Sequence[str]) -> dict[str, str]:
    """Each column's name, and the reference that stands for it in a query."""
    found = {name: f"#{number}" for number, name in enumerate(relation.columns, 1)}
    if missing := [name for name in required if name not in found]:
        raise BadShard(f"it has no column '{missing[0]}'")
    return found


def cause(error: Exception, path: Path) -> str:
    if isinstance(error, duckdb.OutOfMemoryException):
        raise MemoryError from error
    if isinstance(error, OSError):
        return error.strerror or str(error)
    return str(error).partition("\n")[0].replace(str(path.absolute()), path.name).rstrip(".")
