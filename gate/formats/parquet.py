"""Parquet files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from gate import limits
from gate.formats import duck
from gate.formats.file import ResultFile
from gate.formats.grid import SAMPLE, Column, Grid
from gate.items import Labels, Scores
from gate.items.labels import Numbered

_PARQUET = "read_parquet(getvariable('path'), hive_partitioning = false)"
_NUMERIC = ("boolean", "tinyint", "smallint", "integer", "bigint", "float", "double")
LONGEST_LIST = 2_048
"""DuckDB goes through a list again for every 2,048 rows that look up a name in it."""


def grid(file: ResultFile) -> Grid:
    with file.plain_path() as path, duck.connect(str(path), file.shown) as database:
        ((rows,),) = database.execute("SELECT num_rows FROM parquet_file_metadata(getvariable('path'))").fetchall()
        limits.check(rows, limits.ROWS, "rows", file.shown)
        ((size,),) = database.execute(
            "SELECT coalesce(sum(total_uncompressed_size), 0) FROM parquet_metadata(getvariable('path'))"
        ).fetchall()
        limits.check(size, limits.unpacked(path.stat().st_size), "bytes for a file of this size", file.shown)
        table = database.sql(f"FROM {_PARQUET}")
        columns = enumerate(zip(table.columns, table.types, strict=True), 1)
        leaves = [leaf for number, (name, kind) in columns for leaf in _leaves(name, kind, f"#{number}")]
        limits.check(len(leaves), limits.COLUMNS, "columns", file.shown)
        header, kinds, places = zip(*leaves, strict=True)
        starts = ", ".join(f"coalesce(left({place}::VARCHAR, 100), '')" for place in places)
        sample = database.execute(f"SELECT {starts} FROM {_PARQUET} LIMIT {SAMPLE}").fetchall()

    def fetch(texts: Sequence[int], numbers: Sequence[int]) -> dict[int, Column]:
        casts = {index: duck.REAL for index in numbers if kinds[index] in _NUMERIC}
        whole = {index: duck.WHOLE for index in texts if kinds[index] in ("integer", "bigint")}
        cells = ", ".join(f"{places[i]}{'' if i in casts else '::VARCHAR'} AS c{i}" for i in {*texts, *numbers})
        source = f"(SELECT {cells} FROM {_PARQUET})"
        with file.plain_path() as path, duck.connect(str(path), file.shown) as database:
            try:
                return duck.fetch(database, source, [*texts, *numbers], casts | whole, file.shown)
            except duckdb.InvalidInputException:
                return duck.fetch(database, source, [*texts, *numbers], casts, file.shown)

    return Grid(
        shown=file.shown, header=header, sample=sample, fetch=fetch, place=lambda row: f"{file.shown}, row {row + 1}"
    )


def _leaves(name: str, kind: Any, place: str) -> Iterator[tuple[str, str, str]]:
    """The name, type and SQL of a column, or of each field of a struct as `outer.inner`."""
    if kind.id != "struct":
        yield name, kind.id, place
        return
    for number, (field, inner) in enumerate(kind.children, 1):
        yield from _leaves(f"{name}.{field}", inner, f"struct_extract_at({place}, {number})")


def write(path: Path, header: list[str], texts: list[Labels], numbers: list[Scores]) -> None:
    """Names must be identifiers here, so they are quoted; cells travel as arrays."""
    arrays: dict[str, Any] = {f"c{index}": column.codes for index, column in enumerate(texts)}
    arrays |= {f"c{index}": values for index, values in enumerate(numbers, len(texts))}
    cells = list(arrays)
    quoted = ('"' + name.replace('"', '""').replace("\0", "") + '"' for name in header)
    with duck.connect(str(path.absolute()), str(path)) as database:
        for index, column in enumerate(texts):
            if isinstance(column.names, Numbered):
                arrays[f"n{index}"] = column.names.numbers[column.codes]
                cells[index] = f"if(c{index} < 0, NULL, n{index})"
            elif len(column.names) > LONGEST_LIST:
                arrays[f"c{index}"] = np.array([*column.names, None], object)[column.codes]
                cells[index] = f"c{index}::VARCHAR"
            else:
                duck.set_names(database, f"n{index}", column.names)
                cells[index] = f"getvariable('n{index}')[nullif(c{index}::BIGINT + 1, 0)]"
        database.register("rows", arrays)
        selected = ", ".join(f"{cell} AS {name}" for cell, name in zip(cells, quoted, strict=True))
        database.sql(f"SELECT {selected} FROM rows").write_parquet(
            str(path.absolute()), compression="zstd", use_tmp_file=False
        )
