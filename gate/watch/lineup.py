"""Two arms' items, lined up for a sequential test in an order that no sorting of the files can bias."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import NotComparable
from gate.items import POSITION, Items
from gate.items.lookup import Selection, Table
from gate.items.pairing import WAYS_OUT, Match, match
from gate.items.units import Codes, Units, collapse, in_key_order
from gate.measure.statistic import counted, stand_ins
from gate.spec.gate import Check
from gate.stats.distributions import Floats
from gate.stats.sequential.looks import Scores, looks_sorted
from gate.watch.look_record import TooEarly
from gate.watch.settings import Watch
from gate.wording import count

SCORE, ARRIVAL = "score", "arrival"


class Lineup(Struct, frozen=True, kw_only=True):
    """Each task's scores. Where `as_filed` is set, a decision must also hold in that order."""

    tasks: dict[str, Scores]
    as_filed: dict[str, Scores] | None
    matched: Match
    paired: bool
    single: bool
    """Whether each unit is one attempt."""
    unscored: tuple[int, int]
    notes: tuple[str, ...]


def line_up(items: Items, check: Check, watch: Watch) -> Lineup:
    """The check's metric lies in 0..1."""
    scores, names = items.metrics[str(check.metric)], (str(check.arm), str(check.reference))
    table = Table(replace(items, metrics={SCORE: scores, ARRIVAL: _arrival(Table(items))}))
    selection = Selection(metric=SCORE, cluster=check.cluster, aligned=check.pairing == "assume-aligned")
    arms = [table.units(name, selection) for name in names]
    single = not watch.comparison.cluster and sum(map(len, arms)) == len(scores)
    codes = sorted({code for arm in arms for code in _by_task(arm)}, key=table.task_name)
    orders = [np.argsort(table.units(name, replace(selection, metric=ARRIVAL)).values, kind="stable") for name in names]
    arms = [arm.take(order) for arm, order in zip(arms, orders, strict=True)]
    pairs = _pairs(table, selection, names, arms, watch)
    notes = []
    if pairs and (unmatched := min(map(len, arms)) - len(pairs[0])):
        fate = (
            "left out"
            if watch.comparison.pairing == "common-items"
            else "waiting for an earlier item that one arm lacks"
        )
        notes.append(f"{count(unmatched, 'item')} per arm: {fate}.")
    arms = pairs or arms
    matched = Match(own=arms[0], other=arms[1], paired=bool(pairs))
    unscored = arms[0].unscored, arms[1].unscored
    notes += _on_unscored(names, unscored, watch)
    arms = counted(check, arms, bool(pairs))
    tasks = _scores(arms, codes, table, check)
    as_filed = None
    if any(looks_sorted([task[arm] for task in tasks.values()]) for arm in (0, 1)):
        notes.append("The rows are not in a random order, so they were shuffled.")
        if any(len(task.candidate) != len(task.baseline) for task in tasks.values()):
            as_filed = tasks
            notes.append("The arms differ in length, so a decision must hold in the files' own order too.")
        random = np.random.default_rng(0)
        tasks = {name: _shuffled(task, random, paired=bool(pairs)) for name, task in tasks.items()}
    return Lineup(
        tasks=tasks,
        as_filed=as_filed,
        matched=matched,
        paired=bool(pairs),
        single=single,
        unscored=unscored,
        notes=tuple(notes),
    )


def _arrival(table: Table) -> Floats:
    """When each row was run: its episode number, if each file has one of each in a task, else its place."""
    items = table.items
    arrival = np.arange(len(next(iter(items.metrics.values()))), dtype=float)
    if (positions := items.labels.get(POSITION)) and (positions.codes >= 0).all():
        with suppress(ValueError):
            numbers = np.array(list(positions.names), dtype=float)[positions.codes]
            places = (
                positions.codes + (table.tasks.codes + np.int64(1)) * len(positions.names)
                if table.tasks
                else positions.codes
            )
            for name, rows in table.rows.items():
                if np.unique(places[rows], return_counts=True)[1].max() <= len(items.files.get(name, ())):
                    arrival[rows] = numbers[rows]
    return arrival


def _pairs(
    table: Table, selection: Selection, names: tuple[str, str], arms: list[Units], watch: Watch
) -> list[Units] | None:
    """The arms on the items that both have, in one order; None if they are unpaired.

    An arm may lag behind the other. It may not skip items, for those could be its failures.
    """
    own, other = arms
    if own.keys is None or other.keys is None or watch.comparison.pairing == "unpaired":
        return None
    shared = np.intersect1d(own.keys, other.keys, assume_unique=True)
    if not len(shared):
        return None
    common = match(table, *names, selection, "common-items").own.keys
    assert common is not None
    ahead = own if len(own) > len(other) else other
    assert ahead.keys is not None
    kept = np.isin(ahead.keys, common) & np.isin(ahead.keys, shared)
    if watch.comparison.pairing != "common-items" and not kept.all():
        tasks = _by_task(ahead).values()
        for rows in tasks:
            kept[rows] = np.logical_and.accumulate(kept[rows])
        skipped = np.count_nonzero(kept) < min(len(own), len(other))
        if np.isin(shared, common, invert=True).any() or (skipped and not watch.own.follow):
            match(table, *names, selection, None)
        if looks_sorted([ahead.sample(0).values[rows] for rows in tasks]):
            refusal = TooEarly if watch.own.follow else NotComparable
            raise refusal(f"one arm has run only the start of the other's items, which are sorted. {WAYS_OUT}")
    return [arm.take(_find(ahead.keys[kept], arm.keys)) for arm in arms]


def _find(wanted: Codes, keys: Codes | None) -> Codes:
    assert keys is not None
    order = np.argsort(keys)
    return order[np.searchsorted(keys, wanted, sorter=order)]


def _on_unscored(names: tuple[str, str], unscored: tuple[int, int], watch: Watch) -> Iterator[str]:
    for name, items in zip(names, unscored, strict=True):
        if items:
            fate = "left out" if watch.comparison.unscored == "drop" else "counted against it"
            yield f"{name} has {count(items, 'unscored item')}, {fate}."
    if unscored[1] and not watch.comparison.unscored:
        yield f"To be called better, {names[0]} must also win with those of {names[1]} counted as successes."


def _scores(arms: list[Units], codes: list[int], table: Table, check: Check) -> dict[str, Scores]:
    own, other = arms
    higher, scale = check.floor is not None, table.scale(SCORE)
    plain = stand_ins(check, scale, higher=higher, favoured=False)
    hopeful = stand_ins(check, scale, higher=higher, favoured=check.unscored is None)[1]
    filled = [(arm, arm.sample(fill).values) for arm, fill in zip((own, other, other), (*plain, hopeful), strict=True)]
    if not higher:
        filled = [(arm, 1 - values) for arm, values in filled]
    if check.cluster:
        return {"": Scores(*(_cluster_means(values, arm.clusters) for arm, values in filled))}
    rows = [(_by_task(arm), values) for arm, values in filled]
    return {table.task_name(code): Scores(*(values[at.get(code, slice(0))] for at, values in rows)) for code in codes}


def _cluster_means(values: Floats, clusters: Codes | None) -> Floats:
    """In the order in which the clusters begin."""
    assert clusters is not None
    first = np.unique(clusters, return_index=True)[1]
    return in_key_order(collapse(Units(values=values, keys=clusters))).values[np.argsort(first)]


def _by_task(arm: Units) -> dict[int, Codes]:
    if arm.tasks is None:
        return {-1: np.arange(len(arm))}
    order = np.argsort(arm.tasks, kind="stable")
    codes, starts = np.unique(arm.tasks[order], return_index=True)
    return dict(zip(codes.tolist(), np.split(order, starts)[1:], strict=True))


def _shuffled(task: Scores, random: "np.random.Generator", *, paired: bool) -> Scores:
    own = random.permutation(len(task.candidate))
    return task.take(own, own if paired else random.permutation(len(task.baseline)))
