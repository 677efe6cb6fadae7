"""The text in a few rows of a table. Rows are streamed, since a whole column of outputs can be larger than memory."""

from collections.abc import Collection, Iterator, Mapping

from gate.formats import delimited, records, scores
from gate.formats.file import ResultFile
from gate.formats.records import Row
from gate.items import labels
from gate.readers.known import SCORE, plain
from gate.readers.part import SUCCESS, Request
from gate.readers.table import columns, grid_of, json_rows, judged, wide
from gate.readers.table.columns import ERROR, IGNORED, INPUT, METRIC, OUTPUT, SUCCESSES, Columns
from gate.readers.texts import Text, picked

EXPECTED = (*columns.ANSWERS, "reference", "target")
REASONS = ("reason", "explanation", "reasoning")


def texts(file: ResultFile, wanted: Collection[int], request: Request) -> Mapping[int, Text]:
    found = Columns(grid_of(file), request, alone=file.alone)
    parts: dict[str, list[str]] = {INPUT: [], "expected": [], OUTPUT: [], "reason": [], ERROR: []}
    reasons = {}
    for index, name in enumerate(found.grid.header):
        if part := _part(found, index):
            parts[part].append(name)
        elif found.names[index].rpartition("_")[2] in REASONS:
            reasons[found.names[index].rpartition("_")[0]] = name
    metrics = {*found.grid.header, *found.names, *request.metrics}
    reasons = {metric: reasons[plain(metric)] for metric in metrics if plain(metric) in reasons}
    kind = found.grid.header[found.roles[METRIC]] if METRIC in found.roles else None
    own = [] if kind or SUCCESSES in found.roles or wide.chosen(found) else _judged(found)
    return {
        number: _text(row, parts, reasons, [labels.text(row.get(kind))] if kind else own)
        for number, row in whole_rows(file, wanted)
    }


def _judged(found: Columns) -> list[str]:
    """The names that the judged metrics may have. A plain `reason` is theirs, and no other metric's."""
    if not found.request.wants_default:
        return found.request.named_metrics
    index, _ = judged.default(found)
    return [*found.request.named_metrics, SUCCESS if index == found.roles.get(SUCCESS) else found.names[index] or SCORE]


def _part(found: Columns, index: int) -> str | None:
    """A column of inputs counts as input even where it also names the item."""
    mapped = next((plain(name) for name, column in found.mapped.items() if column == index), "")
    name = mapped if columns.names_text(mapped) else found.names[index]
    if found.of[index] in (IGNORED, None) or not columns.names_text(name):
        return None
    if name in EXPECTED:
        return "expected"
    return "reason" if name in REASONS else columns.role(name)


def _text(row: Row, parts: Mapping[str, list[str]], reasons: Mapping[str, str], own: list[str]) -> Text:
    """`own` has the metrics that the row's plain reason is about."""
    cells = {
        part: {name: row[name] for name in names if labels.text(row.get(name)).strip()} for part, names in parts.items()
    }
    return Text.of(
        input=cells[INPUT],
        expected=cells["expected"],
        output=cells[OUTPUT],
        error={name: cell for name, cell in cells[ERROR].items() if scores.is_error_text(labels.text(cell))},
        reasons=dict.fromkeys(own, cells["reason"]) | {metric: row.get(name) for metric, name in reasons.items()},
    )


def whole_rows(file: ResultFile, wanted: Collection[int]) -> Iterator[tuple[int, Row]]:
    if file.head.startswith(b"PAR1"):
        return _of_parquet(file, wanted)
    if file.is_json:
        every = json_rows.layout(file) or file.records
        return ((number, records.flat(row)) for number, row in picked(every(), wanted))
    layout = delimited.layout_of(file, columns.role)
    rows = picked(delimited.rows_of(file, layout), wanted)
    return ((number, dict(zip(layout.header, cells, strict=False))) for number, (_, cells) in rows)


def _of_parquet(file: ResultFile, wanted: Collection[int]) -> Iterator[tuple[int, Row]]:
    """One thread holds one row group."""
    from gate.formats import duck

    with file.plain_path() as path, duck.connect(str(path), file.shown) as database:
        database.execute("SET threads = 1")
        table = "read_parquet(getvariable('path'), hive_partitioning = false, file_row_number = true)"
        chosen = f"< {len(wanted)}" if wanted == range(len(wanted)) else f"IN ({', '.join(map(str, wanted))})"
        database.execute(f"FROM {table} WHERE file_row_number {chosen}")
        names = [name for name, *_ in database.description]
        while cells := database.fetchone():
            row = records.flat(dict(zip(names, cells, strict=True)))
            yield row["file_row_number"], row
