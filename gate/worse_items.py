"""List the items that got worse, once a gate is judged. This is the only way by which their text enters a verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.items import ITEM
from gate.items.lookup import Table
from gate.items.units import Units
from gate.items.veil import veiled
from gate.judge.judged import Judged
from gate.kinds import Loaded
from gate.measure.basis import selection_of
from gate.measure.changes import LISTED
from gate.measure.evidence import Worse
from gate.measure.item_evidence import ItemEvidence
from gate.results import Results
from gate.spec.gate import Check
from gate.verdict import ChangedItem, finite

if TYPE_CHECKING:
    from gate.readers.texts import Text

FEWEST = 20
"""The items that each comparison may list, however many comparisons share the limit."""

Origin = tuple[Path, int]


class WorseItem(Struct, frozen=True):
    """An item, and the record of the attempt that stands for it in each arm, where that is at hand."""

    item: ChangedItem
    before: Origin | None
    after: Origin | None


def listed(judged: Judged, loaded: Loaded) -> Judged:
    if not (isinstance(loaded.evidence, ItemEvidence) and loaded.results):
        return judged
    table = loaded.evidence.table
    wanted = [changes for changes in judged.changes if changes.worse]
    found = {one.found.changes: (one.check, one.found.worse) for one in judged.asked if one.found and one.found.worse}
    most = max(FEWEST, LISTED // max(len(wanted), 1))
    entries = {one: _flaky_last(_entries(*found[one], most, table, loaded)) for one in wanted if one in found}
    texts, notes = _fetched([entry for own in entries.values() for entry in own] * table.shows_text, loaded.results)
    changes = tuple(
        replace(one, listed=tuple(_with_text(entry, texts, str(one.metric)) for entry in entries.get(one, ())))
        for one in judged.changes
    )
    return replace(judged, changes=changes, notes=(*judged.notes, *notes))


def _entries(check: Check, worse: Worse, most: int, table: Table, loaded: Loaded) -> Iterator[WorseItem]:
    assert worse.after.keys is not None and loaded.results
    selection, keys = selection_of(check), worse.after.keys[:most].tolist()
    hidden = table.hides(ITEM)
    after = _origins(table, check, str(check.arm), keys, worst=True) if hidden or table.shows_text else {}
    before = _origins(table, check, str(check.reference), keys, worst=False) if table.shows_text else {}
    shown = {source.path: source.shown for source in loaded.results.sources}
    flaky = _flaky(loaded, check, table)
    for at, key in enumerate(keys):
        origin = after.get(key)
        item = ChangedItem(
            name=table.item_name(key, selection),
            before=finite(worse.before.values[at]),
            after=finite(worse.after.values[at]),
            unscored_before=_unscored(worse.before, at),
            unscored_after=_unscored(worse.after, at),
            flaky=bool(flaky) and _among(flaky, *table.identity(key, selection)),
            place=f"{shown[origin[0]]}, record {origin[1] + 1:,}" if hidden and origin else None,
        )
        yield WorseItem(item, before.get(key), origin)


def _flaky_last(entries: Iterable[WorseItem]) -> list[WorseItem]:
    """Of the items that changed alike, those that often do are the least news."""
    runs = groupby(entries, lambda entry: (entry.item.before, entry.item.after))
    return [entry for _, alike in runs for entry in sorted(alike, key=lambda entry: entry.item.flaky)]


def _unscored(units: Units, at: int) -> float:
    return 0 if units.missing is None else float(units.missing[at])


def _origins(table: Table, check: Check, arm: str, keys: list[int], *, worst: bool) -> dict[int, Origin]:
    """Of an item's attempts, the worst or the best. An unscored one is the worst. A recorded arm has no files."""
    items, own = table.items, table.row_keys(arm, selection_of(check))
    if own is None or items.origins is None or not items.files.get(arm):
        return {}
    places, span = np.flatnonzero(np.isin(own, keys)), table.rows[arm]
    rows = places + span.start if isinstance(span, slice) else span[places]
    merit = items.metrics[str(check.metric)][rows] * (1 if check.floor is not None else -1)
    merit = np.where(np.isnan(merit), -np.inf, merit)
    last_wins = np.argsort(merit if worst else -merit, kind="stable")[::-1]
    chosen = dict(zip(own[places[last_wins]].tolist(), rows[last_wins].tolist(), strict=True))
    return {key: items.origins.of(row) for key, row in chosen.items()}


def _flaky(loaded: Loaded, check: Check, table: Table) -> set[tuple[str, str]]:
    """The task and id of each item that the arm's recorded runs show to go both up and down."""
    baseline = loaded.recalled.baselines.get(str(check.arm)) if loaded.recalled else None
    metric = str(check.metric)
    if not baseline or metric not in baseline.latest.scored.scores or table.items.meaning(metric).kind != "quality":
        return set()
    from gate.recorded import noise

    runs = [run for run in baseline.alike[: noise.RUNS] if metric in run.scored.scores]
    return {(one.task if table.tasks else "", one.item) for one in noise.flaky(runs, metric)}


def _among(flaky: set[tuple[str, str]], task: str, item: str) -> bool:
    """The history holds the hash of a label that is text."""
    return any((one, other) in flaky for one in (task, veiled(task)) for other in (item, veiled(item)))


def _fetched(entries: list[WorseItem], results: Results) -> tuple[dict[Origin, "Text"], list[str]]:
    """Each file is read once. Text that cannot be read is left out, and never changes a verdict."""
    records = defaultdict(set)
    for path, record in filter(None, (origin for entry in entries for origin in (entry.before, entry.after))):
        records[path].add(record)
    if not records:
        return {}, []
    from gate.readers.texts import fetch

    found: dict[Origin, Text] = {}
    notes = []
    for source in results.sources:
        if wanted := records.pop(source.path, None):
            try:
                texts = fetch(source, wanted, results.request, results.sources)
            except GateError as error:
                notes.append(f"Some items are listed without their text. {error}")
            else:
                found |= {(source.path, record): text for record, text in texts.items()}
    return found, notes


def _with_text(entry: WorseItem, texts: Mapping[Origin, "Text"], metric: str) -> ChangedItem:
    item = entry.item
    before, after = (texts.get(origin) if origin else None for origin in (entry.before, entry.after))
    if either := after or before:
        other = before or either
        item = replace(item, input=either.input or other.input or None, expected=either.expected or None)
    if entry.before == entry.after:
        # In a table with a column for each arm, nothing says whose output a row holds.
        return item
    if before:
        item = replace(item, output_before=before.output or None)
    if after and item.unscored_after:
        return replace(item, output_after=after.output or None, error=after.error or None)
    if after:
        return replace(item, output_after=after.output or None, reason=after.reason(metric) or None)
    return item
