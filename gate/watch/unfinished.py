"""What the files show of a run that is still going: its order, rows that have not been run, and tasks to come."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gate.items import ARM, POSITION, TASK, Items, labels
from gate.items.keys import count_distinct
from gate.items.lookup import Table
from gate.stats.sequential.looks import looks_sorted
from gate.wording import count

ARRIVAL = "(arrival)"
WHOLE_FILES = (".json", ".parquet", ".gz", ".xml", ".eval")


def is_whole(path: Path) -> bool:
    """Whether a file is written at once, at the end of a run, rather than a line at a time."""
    return path.suffix.lower() in WHOLE_FILES


def with_arrival(items: Items) -> Items:
    """Adds when each row was run: its episode number, if each file has one of each in a task, else its place.

    Files that grow side by side share their episode numbers. Whole files that do so are rounds, one after another.
    """
    table, arrival = Table(items), np.arange(len(items.labels[ARM].codes), dtype=float)
    if (positions := items.labels.get(POSITION)) and (positions.codes >= 0).all():
        with suppress(ValueError):
            numbers = np.array(list(positions.names), dtype=float)[positions.codes]
            places = positions.codes
            if table.tasks:
                places = places + (table.tasks.codes + np.int64(1)) * len(positions.names)
            for name, rows in table.rows.items():
                growing = sum(not is_whole(path) for path in items.files[name])
                if np.unique(places[rows], return_counts=True)[1].max() <= max(growing, 1):
                    arrival[rows] = numbers[rows]
    return replace(items, metrics={**items.metrics, ARRIVAL: arrival})


def without_rows_to_come(items: Items, metric: str) -> Items:
    """In a table, the unscored rows after an arm's last score in a task have not been run.

    Stopping short of them is a look like any other, so it cannot flatter an arm. That does not hold of a table that is
    sorted by outcome, which has all its unscored rows last.
    """
    scores, table = items.metrics[metric], Table(items)
    if not np.isnan(scores).any():
        return items
    arrival, kept, notes = items.metrics[ARRIVAL], np.ones(len(scores), bool), []
    for name, span in table.rows.items():
        if any(map(is_whole, items.files[name])):
            continue
        rows = np.arange(len(scores))[span]
        tasks = table.tasks.codes[rows] if table.tasks else np.zeros(len(rows), np.intp)
        scored, last = ~np.isnan(scores[rows]), np.full(tasks.max() + 1, -np.inf)
        np.maximum.at(last, tasks[scored], arrival[rows[scored]])
        to_come = rows[arrival[rows] > last[tasks]]
        in_order = np.lexsort((arrival[rows[scored]], tasks[scored]))
        by_task = np.split(scores[rows[scored]][in_order], np.flatnonzero(np.diff(tasks[scored][in_order])) + 1)
        if len(to_come) and not looks_sorted(by_task):
            kept[to_come] = False
            notes.append(f"{name} has {count(len(to_come), 'row')} after its last score, taken as not yet run.")
    return replace(items.keep(kept), notes=(*items.notes, *notes))


def task_names(items: Items) -> list[str]:
    tasks = items.labels.get(TASK)
    return [tasks.names[code] for code in labels.used(tasks)] if tasks else []


def more_tasks_may_follow(items: Items) -> bool:
    """None follow once an arm has come back to a task, and so runs them in turn; or has several in its one whole file.

    Whole files that all hold one task are a benchmark of one task.
    """
    begun, files = task_names(items), items.files.values()
    if len(begun) <= 1:
        return bool(begun) and not all(is_whole(path) for paths in files for path in paths)
    if any(len(paths) == 1 and is_whole(paths[0]) for paths in files):
        return False
    by_arm = (items.labels[TASK].codes[rows] for rows in Table(items).rows.values())
    return all(np.count_nonzero(np.diff(own)) < count_distinct(own) for own in by_arm)
