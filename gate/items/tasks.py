"""Split arms by task, or by item."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from gate.items.lookup import Selection, Table
from gate.items.units import Units

Result = TypeVar("Result")


def by_task(
    table: Table,
    arms: list[Units],
    summary: Callable[[list[Units]], Result],
    *,
    paired: bool,
    name: Callable[[int], str] | None = None,
) -> dict[str, Result]:
    """The summary of each task's items in each arm. Tasks with the same counts of plain successes share one."""
    tasks = [np.zeros(len(units), dtype=np.intp) if units.tasks is None else units.tasks for units in arms]
    size = max(int(column.max(initial=0)) for column in tasks) + 1
    counts = np.array([np.bincount(column, minlength=size) for column in tasks])
    codes = np.flatnonzero(counts.sum(axis=0))
    names = list(map(name or table.task_name, codes.tolist()))

    if all(map(_plain, arms)):
        wins = [units.values == 1 for units in arms]
        outcomes = [(tasks[0], 2 * wins[0] + wins[1])] if paired else zip(tasks, wins, strict=True)
        width = 4 if paired else 2
        cells = [np.bincount(width * task + won, minlength=width * size).reshape(size, -1) for task, won in outcomes]
        summarised = cache(lambda row: summary(_rebuilt(row, paired)))
        return dict(zip(names, map(summarised, map(tuple, np.hstack(cells)[codes].tolist())), strict=True))

    rows = [np.split(np.argsort(column, kind="stable"), np.cumsum(n)) for column, n in zip(tasks, counts, strict=True)]
    return {
        name: summary([replace(units.take(own[code]), tasks=None) for units, own in zip(arms, rows, strict=True)])
        for name, code in zip(names, codes, strict=True)
    }


def by_item(
    table: Table, selection: Selection, arms: list[Units], summary: Callable[[list[Units]], Result]
) -> dict[str, Result]:
    """The summary of the attempts at each item of a fixed suite, which are not paired."""
    keys = np.unique(np.asarray(arms[0].keys))
    apart = [replace(units, tasks=np.searchsorted(keys, np.asarray(units.keys))) for units in arms]
    return by_task(table, apart, summary, paired=False, name=lambda code: table.item_name(int(keys[code]), selection))


def _plain(units: Units) -> bool:
    return units.clusters is None and not units.unscored and bool(((units.values == 0) | (units.values == 1)).all())


def _rebuilt(cells: Sequence[int], paired: bool) -> list[Units]:
    """Items from each arm's counts of 0 and 1, or from those of the pairs 00, 01, 10 and 11."""
    if paired:
        return [Units(values=np.repeat(pattern, cells)) for pattern in ([0.0, 0, 1, 1], [0.0, 1, 0, 1])]
    return [Units(values=np.repeat([0.0, 1], cells[at : at + 2])) for at in range(0, len(cells), 2)]
