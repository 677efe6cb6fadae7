"""Scored reports, read back from their files."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from gate.errors import GateError, listing
from gate.formats.json_file import read_json
from gate.reports.escape import cell
from gate.stats.bootstrap import RESAMPLES
from gate.tma.intervals import ALPHA
from gate.tma.predictions import NAIVE, PER_TIMESTEP
from gate.tma.report_files import BOOTSTRAP_JSON, CURVES_CSV, FORMAT, METRICS_CSV
from gate.tma.slices import OVERALL
from gate.tma.tables import CurveRow, Intervals, MetricRow, Report

Row = TypeVar("Row", bound=Struct)

FILES = (METRICS_CSV, CURVES_CSV, BOOTSTRAP_JSON)
SIZE_LIMIT = 64 << 20
FIX = "Write the reports again with `suregate score`."
_LATER_COLUMNS = ("position_m_mean", "position_window_m_median", "position_window_m_p90")


def read_report(folder: Path) -> Report:
    for path in (folder / name for name in FILES):
        if not path.is_file():
            raise GateError(f"{path} is missing. {FIX}")
        if path.stat().st_size > SIZE_LIMIT:
            raise GateError(f"{path} is over {SIZE_LIMIT >> 20} MiB, the limit for a scored report. {FIX}")
    metrics = _table(folder / METRICS_CSV, MetricRow)
    curves = _table(folder / CURVES_CSV, CurveRow)
    intervals = _intervals(folder / BOOTSTRAP_JSON)
    _refuse_repeats(folder / METRICS_CSV, ((row.estimator, row.slice, row.point) for row in metrics))
    _refuse_repeats(folder / CURVES_CSV, ((row.estimator, row.t_since_zig_s) for row in curves))
    _refuse_repeats(folder / BOOTSTRAP_JSON, (msgspec.structs.astuple(row)[:4] for row in intervals.medians))
    _refuse_repeats(folder / BOOTSTRAP_JSON, (msgspec.structs.astuple(row)[:5] for row in intervals.ratios))
    return Report(metrics=metrics, curves=curves, intervals=intervals)


def _table(path: Path, record: type[Row]) -> tuple[Row, ...]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True)
        try:
            lines = ([text.strip() for text in line] for line in reader if any(map(str.strip, line)))
            columns = [name.lower() for name in next(lines, [])]
            needed = (name for name in record.__struct_fields__ if name not in _LATER_COLUMNS)
            if missing := [name for name in needed if columns.count(name) != 1]:
                raise ValueError(f"the comma-separated header must name {listing(missing, most=4)} once")
            return tuple(_row(record, columns, line) for line in lines)
        except (csv.Error, ValueError) as error:
            raise GateError(f"{path}, line {reader.line_num}: {error}. {FIX}") from error


def _row(record: type[Row], columns: list[str], line: list[str]) -> Row:
    if len(line) != len(columns):
        raise ValueError(f"{len(line)} cells under {len(columns)} columns, as in a file that was cut short")
    cells = {
        name: text[1:] if cell(text[1:]) == text else text for name, text in zip(columns, line, strict=True) if text
    }
    try:
        return msgspec.convert(cells, record, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(error) from error


def _intervals(path: Path) -> Intervals:
    stored = read_json(path, dict[str, Any], fix=FIX)
    if stored.get("format", FORMAT) != FORMAT:
        raise GateError(f"{path} has format {stored['format']}, and this version reads {FORMAT}. Upgrade suregate.")
    try:
        intervals = msgspec.convert(_current_shape(stored) if "point" in stored else stored, Intervals)
    except msgspec.ValidationError as error:
        raise GateError(f"{path}: {error}. {FIX}") from error
    rows: Iterable[Any] = (*intervals.medians, *intervals.ratios)
    for row in rows:
        if row.lo > row.hi:
            raise GateError(f"{path}: an interval of {row.estimator} runs from {row.lo} down to {row.hi}. {FIX}")
    return intervals


def _current_shape(stored: dict[str, Any]) -> dict[str, Any]:
    """Some G1 runs hold only each model's ratio to naive, under the model's id."""
    models = {name: entry for name, entry in stored.items() if isinstance(entry, dict)}
    shared = {"reference": NAIVE, "slice": OVERALL, "point": stored["point"], "metric": "range_rel"}
    ratios = [entry | shared | {"estimator": name + PER_TIMESTEP} for name, entry in models.items()]
    first = next(iter(models.values()), {})
    return {"level": 1 - ALPHA, "resamples": first.get("resamples", RESAMPLES), "seed": "", "ratios": ratios}


def _refuse_repeats(path: Path, keys: Iterable[tuple[object, ...]]) -> None:
    for key, count in Counter(keys).most_common(1):
        if count > 1:
            raise GateError(f"{path} holds {count} rows for {listing(key)}. {FIX}")
