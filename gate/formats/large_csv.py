"""Large CSV files, through DuckDB. At anything irregular it gives up, and the slower reader takes it or explains."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import duckdb
import numpy as np

from gate import limits
from gate.formats import duck
from gate.formats.file import ResultFile
from gate.formats.grid import Column
from gate.items import Labels, labels

PROBES = 256
_WHOLE = re.compile(r"0|[1-9][0-9]{0,14}")
_REAL = re.compile(r"[-0-9.][-+0-9.eE]*|nan|NaN|")
_PLAIN = "({0} >= '.' AND {0} < ':' OR {0} >= '-.' AND {0} < '-:') AND NOT contains({0}, '_') OR {0} IN ('nan', 'NaN')"
"""DuckDB also casts `1_000`, `+-1` and `-nan`. A column with any such cell is read as in a small file."""
_UNSIGNED = "strlen({0}) = 1 OR ({0} >= '.' AND {0} < ':' AND NOT contains({0}, '_'))"
"""Most cells pass this shorter test, which spares them the whole one."""
REAL = f"if({_UNSIGNED}, {{0}}::DOUBLE, if(({_PLAIN}) IS FALSE, error('not a plain number'), {duck.REAL}))"


def fetch(
    file: ResultFile, separator: str, skip: int, width: int, texts: Sequence[int], numbers: Sequence[int]
) -> dict[int, Column]:
    def scan(types: dict[int, str]) -> str:
        columns = ", ".join(f"c{index}: '{types.get(index, 'VARCHAR')}'" for index in range(width))
        return (
            "read_csv(getvariable('path'), auto_detect = false, header = false, hive_partitioning = false,"
            " compression = 'none', quote = '\"', escape = '\"', delim = getvariable('separator'),"
            f" buffer_size = {4 * limits.MB}, skip = {skip}, columns = {{{columns}}})"
        )

    with file.plain_path() as path, duck.connect(str(path), file.shown) as database:
        database.execute("SET VARIABLE separator = ?", [separator])
        rows = _probe(path, separator, width, file.shown)
        seen = {index: sorted({row[index] for row in rows}) for index in (*texts, *numbers)}
        if any(cell.lstrip(" ").startswith('"') for cells in seen.values() for cell in cells):
            raise duck.Unreadable(file.shown)
        casts = {i: duck.WHOLE for i in texts if len(seen[i]) > 100 and all(map(_WHOLE.fullmatch, seen[i]))}
        casts |= {i: REAL for i in numbers if separator != ";" and all(map(_REAL.fullmatch, seen[i]))}
        words = {index: [cell for cell in cells if cell] for index, cells in seen.items() if index not in casts}
        if all(0 < len(cells) < len(rows) / 4 for cells in words.values()):
            with suppress(duckdb.ConversionException, duckdb.InvalidInputException, duck.Unreadable):
                types = {index: f"e{index}" for index in words}
                return _regular(database, scan(types), casts, words, file.shown)
        everything = ", ".join(f"c{index}" for index in range(width))
        source = f"{scan({})} WHERE c0 >= '!' OR trim(concat({everything}), ' \t') <> ''"
        with suppress(duckdb.ConversionException, duckdb.InvalidInputException):
            return duck.fetch(database, source, list(seen), casts, file.shown)
        return duck.fetch(database, source, list(seen), {}, file.shown)


def _probe(path: Path, separator: str, width: int, shown: str) -> list[list[str]]:
    """Rows from all over the file, from which to guess what each column holds."""
    size, lines = path.stat().st_size, []
    with path.open("rb") as stream:
        for probe in range(1, PROBES + 1):
            stream.seek(max(size * probe // PROBES - 2048, 0))
            lines += stream.read(2048).decode(errors="replace").splitlines()[1:-1]
    limits.check(size * len(lines) // (2048 * PROBES), limits.ROWS, "rows", shown)
    return [row for line in lines for row in csv.reader([line], delimiter=separator) if len(row) == width]


def _regular(
    database: duckdb.DuckDBPyConnection, scan: str, casts: dict[int, str], words: dict[int, list[str]], shown: str
) -> dict[int, Column]:
    """One typed scan, which raises if a cell is not as guessed or a label is blank."""
    for index, cells in words.items():
        duck.enum(database, index, cells)
    selected = [f"enum_code(c{index})::INTEGER AS c{index}" for index in words]
    selected += [f"{cast.format(f'c{index}')} AS c{index}" for index, cast in casts.items()]
    arrays = database.execute(f"SELECT {', '.join(selected)} FROM {scan}").fetchnumpy()
    found: dict[int, Column] = {}
    labelled = bool(words) or duck.WHOLE in casts.values()
    for index in (*words, *casts):
        array = arrays.pop(f"c{index}")
        if np.ma.is_masked(array) or (not labelled and np.isnan(array).any()):
            raise duck.Unreadable(shown)
        if index in words:
            found[index] = Labels(np.asarray(array), words[index])
        elif casts[index] == REAL:
            found[index] = np.asarray(array)
        else:
            found[index] = labels.numbered(np.asarray(array))
    return found
