"""pandas, Polars and Arrow tables, without importing any of them."""

from collections.abc import Sequence
from typing import Any

from gate.errors import GateError
from gate.formats.grid import SAMPLE, Column, Grid
from gate.items import labels
from gate.readers import registry, table
from gate.readers.part import Part, Request


def read(frame: Any, shown: str, request: Request, *, alone: bool) -> Part:
    if not hasattr(frame, "columns"):
        raise GateError(f"{shown}: expected a pandas, Polars or Arrow table, but got {type(frame).__name__}.")
    if hasattr(frame, "reset_index") and any(frame.index.names):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    names = list(getattr(frame, "column_names", frame.columns))

    def fetch(texts: Sequence[int], numbers: Sequence[int]) -> dict[int, Column]:
        return {index: labels.encode(_values(frame[names[index]])) for index in (*texts, *numbers)}

    with registry.explaining(shown, "table"):
        first = [map(labels.text, _values(frame[name])[:SAMPLE]) for name in names]
        grid = Grid(
            shown=shown,
            header=[str(name) for name in names],
            sample=list(zip(*first, strict=True)),
            fetch=fetch,
            place=lambda row: f"{shown}, row {row + 1}",
        )
        return table.interpret(grid, request, alone=alone)


def _values(column: Any) -> list[Any]:
    if hasattr(column, "notna"):
        column = column.astype(object).where(column.notna(), None)
    return list(column.to_pylist() if hasattr(column, "to_pylist") else column.to_list())
