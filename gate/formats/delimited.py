"""CSV and its relatives, as programs and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from gate import limits
from gate.formats import scores
from gate.formats.file import ResultFile
from gate.formats.grid import SAMPLE, Column, Grid, gather

SEPARATORS = ",;\t|"
PREAMBLE = 30
Role = Callable[[str], str | None]


@dataclass(frozen=True)
class Dialect:
    """`lines` is the number of lines above the first row."""

    separator: str
    header: list[str]
    lines: int


def grid(file: ResultFile, role: Role) -> Grid:
    """`role` knows the names of some columns, which tell the header from a title above it."""
    csv.field_size_limit(limits.CSV_LINE_BYTES)
    layout = layout_of(file, role)
    limits.check(len(layout.header), limits.COLUMNS, "columns", file.shown)
    sample = [row for _, row in islice(rows_of(file, layout), SAMPLE)]

    def fetch(texts: Sequence[int], numbers: Sequence[int]) -> dict[int, Column]:
        if not file.small and len(layout.header) > 1:
            from gate.formats import duck, large_csv

            with suppress(duck.Unreadable):
                return large_csv.fetch(file, layout.separator, layout.lines, len(layout.header), texts, numbers)
        return gather((row for _, row in rows_of(file, layout)), [*texts, *numbers], file.shown)

    def place(row: int) -> str:
        return f"{file.shown}, row {next(islice(rows_of(file, layout), row, None), (row,))[0]}"

    semicolons = layout.separator == ";"
    return Grid(shown=file.shown, header=layout.header, sample=sample, fetch=fetch, place=place, semicolons=semicolons)


def layout_of(file: ResultFile, role: Role) -> Dialect:
    """The separator that splits most rows alike; then the header, which may stand under a title."""
    start = file.head[: 2**18].decode(errors="ignore")
    if "\0" in start:
        raise UnicodeDecodeError("utf-8", b"", 0, 0, "NUL")
    if written_by_r := _row_named(start):
        return written_by_r
    layouts = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
        rows = [([cell.strip() for cell in row], reader.line_num) for row in islice(reader, SAMPLE)]
        widths = Counter(len(row) for row, _ in rows if any(row))
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        for number, (row, lines) in enumerate(rows[:PREAMBLE]):
            if any(row) and not re.match(r"sep=|#\s.*", row[0]):
                rank = _likeness(row, rows[min(number + 1, len(rows) - 1)][0], width, role)
                layouts.append(((*rank, -number, widths[width], width), Dialect(separator, row, lines)))
    if not layouts:
        raise file.error("no header row was found. Start the table with the names of its columns.")
    return max(layouts, key=lambda ranked: ranked[0])[1]


def _row_named(start: str) -> Dialect | None:
    """R's write.table starts each row with a name that the header has no cell for, and separates by spaces.

    Between commas the names must be quoted numbers, since a decimal comma also gives each row one cell more.
    """
    quoted = re.match(r'"[^"]*"(?:([ ,;\t|])"[^"]*")*\r?\n"[^"]*"([ ,;\t|])', start)
    separator = quoted[2] if quoted else "\t"
    rows = csv.reader(io.StringIO(start, newline=""), delimiter=separator)
    header, *below = [row for row in islice(rows, SAMPLE) if row] or [[]]
    names = {row[0] for row in below}
    named = len(names) == len(below) and (all(map(str.isdigit, names)) or (quoted and separator != ","))
    if below and named and all(len(row) == len(header) + 1 and row[-1] for row in below[:-1] or below):
        return Dialect(separator, ["", *header], 1) if quoted or len(header) > 1 else None
    return Dialect(" ", header, 1) if re.match(r'"[^"]*"( "[^"]*")+\r?\n', start) and separator == " " else None


def _likeness(row: list[str], below: list[str], width: int, role: Role) -> tuple[bool, bool, bool]:
    """How much a row looks like the header: it has names that we know, and fills the table's width."""
    names = [cell for cell in row if cell]
    known = set(filter(None, map(role, names)))
    named = len(names) + (len(row) == 2 and not row[0])  # pandas gives its index no name.
    fills = len(row) >= width > 1 and named >= 2 and named * 2 > width
    heading = _is_wordy(below, role) and sum(map(bool, below)) > len(names)
    return (
        len(known) >= 2 and len(row) >= width and _is_wordy(row, role),
        fills and not heading,
        bool(known) and width == 1,
    )


def _is_wordy(row: list[str], role: Role) -> bool:
    return all(role(cell) or scores.number(cell) is scores.number(cell, ",") is None for cell in row if cell)


def rows_of(file: ResultFile, layout: Dialect) -> Iterator[tuple[int, list[str]]]:
    """The rows under the header that hold anything, each with its line."""
    width = len(layout.header)
    for line, row in _records(file, layout):
        if len(row) != width or row[0] < "!":
            blank = not "".join(row).strip() and not (width == 1 and row == [""])
            if blank or (len(row) < width and (row[0].startswith("#") or row == ["```"])):
                continue
            if "".join(row[width:]).strip():
                raise file.error(
                    f"row {line} has {len(row)} cells under {width} column names."
                    f" Quote the cells that hold '{layout.separator}'."
                )
            row += [""] * (width - len(row))
        yield line, row


def _records(file: ResultFile, layout: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Strict about quotes, since a stray one would swallow the rows after it; but spaces may follow a closing one."""
    padding = re.compile(rf'" +(?=[{layout.separator}\r\n]|$)')

    def lines(text: io.TextIOWrapper) -> Iterator[str]:
        while line := text.readline(limits.CSV_LINE_BYTES + 1):
            if len(line) > limits.CSV_LINE_BYTES:
                limits.check(len(line), limits.CSV_LINE_BYTES, "characters in a line", file.shown)
            yield padding.sub('"', line) if '" ' in line else line

    with file.open() as stream, io.TextIOWrapper(stream, encoding="utf-8", newline="") as text:
        below = islice(lines(text), layout.lines, None)
        reader = csv.reader(below, delimiter=layout.separator, skipinitialspace=True, strict=True)
        line = layout.lines
        try:
            for row in reader:
                yield line + 1, row
                line = layout.lines + reader.line_num
        except csv.Error as error:
            raise file.error(f'row {line + 1} has a stray quote ({error}). Write a " in a cell as "".') from error
