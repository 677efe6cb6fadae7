"""Long files of JSON lines, decoded into the shape of their first records.

A line of any other shape, or one that only the standard parser takes, is read as in a short file. DuckDB would be no
faster at this, and it takes trailing commas, `inf` and a bare `null`, which a short file is refused for.
"""

import io
import math
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count, repeat
from operator import attrgetter, itemgetter
from types import NoneType
from typing import Any

import msgspec
import numpy as np

from gate import limits
from gate.formats import json_text
from gate.formats.file import ResultFile
from gate.formats.grid import Column
from gate.items import Labels, Scores, labels

CHUNK = 2**17
_CELL: Any = str | int | float | bool | list[Any] | None
_UNDECODED = (msgspec.DecodeError, UnicodeDecodeError)
_VERDICTS = {True: "true", False: "false"}
_UNNAMEABLE = re.compile('["\\\\\0-\x1f\ud800-\udfff]')
"""What msgspec takes in no field's name."""


class Shape:
    """A record type with the keys of some rows. `routes` gives the attributes that lead to each column's cell."""

    def __init__(self, rows: Sequence[dict[str, Any]], depth: int) -> None:
        self.routes: dict[str, tuple[str, ...]] = {}
        self.parents: set[tuple[str, ...]] = set()
        self.record = self._record(rows, depth, "", ())

    def _record(self, rows: Sequence[dict[str, Any]], depth: int, prefix: str, route: tuple[str, ...]) -> Any:
        fields: list[tuple[str, Any, None]] = []
        names = {}
        for key in dict.fromkeys(key for row in rows for key in row if not _UNNAMEABLE.search(key)):
            field, kinds = f"f{len(fields)}", []
            values = [row[key] for row in rows if key in row]
            objects = [value for value in values if depth and isinstance(value, dict)]
            if objects:
                self.parents.add((*route, field))
                kinds.append(self._record(objects, depth - 1, f"{prefix}{key}.", (*route, field)))
            if len(objects) < len(values) and prefix + key not in self.routes:
                self.routes[prefix + key] = (*route, field)
                kinds.append(_CELL if depth else Any)
            if kinds:
                fields.append((field, kinds[0] | kinds[-1], None))
                names[field] = key
        return msgspec.defstruct("Record", fields, rename=names, forbid_unknown_fields=True, gc=False)

    def cells(self, records: list[Any], name: str) -> list[Any]:
        if name not in self.routes:
            return [None] * len(records)
        first, *inner = self.routes[name]
        cells = list(map(attrgetter(first), records))
        for field in inner:
            cells = list(map(getattr, cells, repeat(field), repeat(None)))
        if self.routes[name] in self.parents:
            return [None if isinstance(cell, msgspec.Struct) else cell for cell in cells]
        return cells


class _NotNumbers(Exception):
    """A column of scores has text in it."""


class _Numbers:
    def __init__(self) -> None:
        self.batches: list[Scores] = []

    def add(self, cells: list[Any]) -> None:
        layout = struct.Struct(f"{len(cells)}d")
        try:
            packed = layout.pack(*cells)
        except struct.error:
            try:
                packed = layout.pack(*[math.nan if cell is None else cell for cell in cells])
            except struct.error:
                raise _NotNumbers from None
        if np.isinf(scores := np.frombuffer(packed)).any():
            raise _NotNumbers
        self.batches.append(scores)

    def column(self) -> Scores:
        return np.concatenate(self.batches)


class _Names:
    """Text and whole numbers are coded as they are, and spelled once each at the end."""

    def __init__(self) -> None:
        self.codes: dict[Any, int] = defaultdict(count().__next__, {None: -1, "": -1})
        self.batches: list[labels.Codes] = []
        self.kinds: set[type] = set()

    def add(self, cells: list[Any]) -> None:
        kinds = _kinds(cells)
        if bool in kinds and kinds <= {bool, str}:
            cells, kinds = list(map(_VERDICTS.get, cells, cells)), {str}
        elif not kinds <= {int, str}:
            cells, kinds = list(map(labels.text, cells)), {str}
        self.kinds |= kinds
        # Given one key, an itemgetter would return no tuple.
        codes = itemgetter(None, None, *cells)(self.codes)
        self.batches.append(np.frombuffer(struct.pack(f"{len(codes)}i", *codes), np.intc)[2:])

    def column(self) -> Labels:
        codes, values = np.concatenate(self.batches), list(self.codes)[2:]
        if int not in self.kinds:
            return Labels(codes, values)
        if str not in self.kinds:
            return Labels(codes, list(map(str, values)))
        spelled = labels.encode(values)
        return Labels(labels.recode(codes, spelled.codes), spelled.names)


def _kinds(cells: list[Any]) -> set[type]:
    """Joining is the quickest proof that all are text."""
    try:
        "".join(cells)
    except TypeError:
        return set(map(type, cells)) - {NoneType}
    return {str}


def fetch(
    file: ResultFile, shape: Shape, flatten: Callable[[Any], dict[str, Any]], texts: list[str], numbers: list[str]
) -> dict[str, Column]:
    """`flatten` gives the cells of a record that is not of this shape.

    Scores that turn out to hold text are read as names, in one more pass if that shows only after the first batch.
    """
    columns: dict[str, _Names | _Numbers] = {name: _Numbers() for name in numbers}
    columns |= {name: _Names() for name in texts}
    again = []
    for records, odd in _batches(file, shape):
        rows = {at: flatten(record) for at, record in odd.items()}
        for name, column in list(columns.items()):
            cells = shape.cells(records, name)
            for at, row in rows.items():
                cell = row.get(name)
                cells[at] = labels.text(cell) if isinstance(cell, str) else cell
            try:
                column.add(cells)
            except _NotNumbers:
                if column.batches:
                    again.append(name)
                    del columns[name]
                else:
                    columns[name] = _Names()
                    columns[name].add(cells)
    found = {name: column.column() for name, column in columns.items()}
    return found | fetch(file, shape, flatten, again, []) if again else found


def odd_records(file: ResultFile, shape: Shape, among: int | None) -> Iterator[dict[str, Any]]:
    """The records of another shape, in the whole file or in the batches that hold its first `among`."""
    done = 0
    for records, odd in _batches(file, shape):
        yield from odd.values()
        done += len(records)
        if among and done >= among:
            return


def _batches(file: ResultFile, shape: Shape) -> Iterator[tuple[list[Any], dict[int, Any]]]:
    """Some records, with a blank in the place of each odd one; and the odd ones by their place."""
    decoder, blank = msgspec.json.Decoder(shape.record), shape.record()
    done = empty_lines = 0
    for chunk in _chunks(file):
        records, odd, skipped = _at_once(decoder, chunk), {}, 0
        lines = [] if records else io.BytesIO(chunk).readlines()
        remaining = iter(lines)
        while len(records) + skipped < len(lines):
            try:
                records.extend(map(decoder.decode, remaining))
            except _UNDECODED:
                line, number = lines[len(records) + skipped], done + len(records) + 1
                if line.isspace():
                    skipped += 1
                    continue
                value = json_text.parse(line, f"{file.shown}, line {number + empty_lines + skipped}")
                odd[len(records)] = file.as_record(value, number)
                records.append(blank)
        done, empty_lines = done + len(records), empty_lines + skipped
        limits.check(done, limits.ROWS, "rows", file.shown)
        yield records, odd


def _at_once(decoder: msgspec.json.Decoder[Any], chunk: bytes) -> list[Any]:
    """The records, if each line is exactly one; else none.

    msgspec also takes two values on a line, or one over two lines. No value can hold a line break between } and {.
    """
    if not chunk.startswith(b"{"):
        return []
    text = np.frombuffer(chunk, np.uint8)
    breaks = np.flatnonzero(text[:-1] == ord("\n"))
    ends = text[breaks - 1 - (text[breaks - 1] == ord("\r"))]
    if (ends != ord("}")).any() or (text[breaks + 1] != ord("{")).any():
        return []
    try:
        records = decoder.decode_lines(chunk)
    except _UNDECODED:
        return []
    return records if len(records) == len(breaks) + 1 else []


def _chunks(file: ResultFile) -> Iterator[bytes]:
    """Whole lines, few enough for their records to stay in the processor's cache."""
    with file.open() as stream:
        while chunk := stream.read(CHUNK):
            chunk += stream.readline(limits.VALUE_BYTES + 1)
            last = len(chunk) - chunk.rfind(b"\n", 0, -1) - 1
            limits.check(last, limits.VALUE_BYTES, "bytes in a line", file.shown)
            yield chunk
