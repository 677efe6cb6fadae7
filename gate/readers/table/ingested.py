"""The table that `suregate ingest` writes. Its columns mean what they say, so nothing in it is guessed."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from gate.errors import GateError
from gate.files import replacing
from gate.formats import scores
from gate.formats.grid import Grid
from gate.items import Items, Labels, Run, labels
from gate.items.metric import Metric
from gate.readers import known
from gate.readers.part import Part, Request, Scores

VERSION_COLUMN = "suregate_format"
VERSION = "2"
MEANINGS = "suregate_meanings "
"""Starts the name of an empty column. The rest of the name is JSON, which so survives any choice of rows."""
LOWER = " (lower is better)"
"""Ends the name of a timing in version 1, which kept no other meaning."""
_QUOTED = re.compile(r"[\s=+\-@'#]")


class IngestedTable(msgspec.Struct, frozen=True, omit_defaults=True):
    metrics: list[Metric]
    ids_are_text: bool
    text_labels: tuple[str, ...] = ()
    runs: dict[str, tuple[Run, ...]] = {}


def check_target(path: Path, inputs: Iterable[Path]) -> None:
    """Only an earlier table of ours is ever replaced, since any other file may be the one copy of some results."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise GateError(f"{path}: the table is written as Parquet or CSV. End the name in .parquet or .csv.")
    if not path.exists():
        return
    if any(path.samefile(other) for other in inputs if other.exists()):
        raise GateError(f"{path} is also one of the files to read. Choose another --out, or narrow the glob.")
    with path.open("rb") as stream:
        ends = stream.read(2**16)
        stream.seek(max(0, path.stat().st_size - 2**20))
        if ends and VERSION_COLUMN.encode() not in ends + stream.read():
            raise GateError(f"{path} exists and was not written by `suregate ingest`. Choose another --out.")


def write(items: Items, path: Path) -> None:
    """Labels, the meanings, the version, then the metrics. The suffix of `path` chooses Parquet or CSV."""
    size = len(next(iter(items.metrics.values())))
    meanings = list(map(items.meaning, items.metrics))
    runs = {arm: said for arm, own in items.runs.items() if (said := tuple(run for run in own if run != Run()))}
    stored = msgspec.json.encode(
        IngestedTable(meanings, items.ids_are_text, tuple(sorted(items.text_labels)), runs)
    ).decode()
    texts = {
        **items.labels,
        MEANINGS + stored: labels.constant(None, size),
        VERSION_COLUMN: labels.constant(VERSION, size),
    }
    numbers = items.metrics
    header = [_quote(name) for name in (*texts, *numbers)]
    if len({name.lower() for name in header}) < len(header):
        raise GateError(f"{path}: two columns would have one name, among {', '.join(header)}. Choose with --metric.")
    quoted = [labels.rename(column, _quote) for column in texts.values()]
    with replacing(path) as scratch:
        save = _write_csv if path.suffix.lower() == ".csv" else _write_parquet
        save(scratch, header, quoted, list(numbers.values()))


def _quote(name: str) -> str:
    """A spreadsheet shows a cell that starts with ' as text. One is taken off again when the table is read."""
    return f"'{name}" if _QUOTED.match(name) else name


def _write_csv(path: Path, header: list[str], texts: list[Labels], numbers: list[Scores]) -> None:
    names = [np.array([*column.names, ""], object) for column in texts]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        for start in range(0, len(numbers[0]), 50_000):
            rows = slice(start, start + 50_000)
            cells = [own[column.codes[rows]] for own, column in zip(names, texts, strict=True)]
            cells += [np.where(np.isnan(values[rows]), "", values[rows].astype(object)) for values in numbers]
            writer.writerows(zip(*cells, strict=True))


def _write_parquet(path: Path, header: list[str], texts: list[Labels], numbers: list[Scores]) -> None:
    from gate.formats import parquet

    parquet.write(path, header, texts, numbers)


def read(grid: Grid, request: Request) -> Part:
    header = [name.removeprefix("'") for name in grid.header]
    divide = header.index(VERSION_COLUMN)
    metrics = {name.removesuffix(LOWER): index for index, name in enumerate(header) if index > divide and name}
    cells = grid.fetch(range(divide + 1), list(metrics.values()))
    texts = {header[index]: column for index in range(divide + 1) if isinstance(column := cells[index], Labels)}
    versions = texts.pop(VERSION_COLUMN)
    kept = [name for name in texts if name.startswith(MEANINGS)]
    expected = VERSION if kept else "1"
    if (
        [versions.names[code] for code in labels.used(versions)] != [expected]
        or versions.codes.min() < 0
        or not metrics
    ):
        raise GateError(
            f"{grid.shown}: not every row is in table format 1 or {VERSION}, those that this suregate reads."
            " Write the table again with `suregate ingest`, or upgrade suregate."
        )
    timings = known.by_format(known.TIME, *(name for name, index in metrics.items() if header[index].endswith(LOWER)))
    stored = IngestedTable(list(timings.values()), ids_are_text=True)
    for name in kept:
        stored = msgspec.json.decode(name.removeprefix(MEANINGS), type=IngestedTable)
        del texts[name]
    return Part(
        metrics={
            name: scores.from_cells(column, grid.place)
            if isinstance(column := cells[index], Labels)
            else scores.finite(column, grid.place)
            for name, index in metrics.items()
        },
        labels={name: labels.rename(column, lambda cell: cell.removeprefix("'")) for name, column in texts.items()},
        meanings={meaning.name: meaning for meaning in stored.metrics},
        ids_are_text=stored.ids_are_text,
        text_labels=frozenset(stored.text_labels),
        runs=stored.runs,
        merges="rows",
    )
