"""A check's items, lined up for a sequential test in an order that no sorting of the files can bias."""

from collections.abc import Iterator, Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import NotComparable
from gate.items import labels
from gate.items.lookup import Selection, Table
from gate.items.pairing import WAYS_OUT, Match, match
from gate.items.units import Codes, Units, collapse, in_key_order
from gate.measure.statistic import counted, stand_ins
from gate.spec.gate import Check
from gate.stats.distributions import Floats
from gate.stats.sequential.looks import Scores, in_rounds, looks_sorted
from gate.watch.look_record import TooEarly
from gate.watch.unfinished import ARRIVAL
from gate.wording import count


class Lineup(Struct, frozen=True, kw_only=True):
    """Each task's scores. Where `as_filed` is set, a decision must also hold in that order.

    An arm with no reference stands beside itself.
    """

    tasks: dict[str, Scores]
    as_filed: dict[str, Scores] | None
    arms: list[Units]
    matched: Match | None
    single: bool
    """Whether each unit is one attempt."""
    unscored: tuple[int, ...]
    notes: tuple[str, ...]

    @property
    def paired(self) -> bool:
        return self.matched is None or self.matched.paired


def in_run_order(table: Table, check: Check, arm: str) -> Units:
    selection = _selection(check)
    arrival = table.units(arm, replace(selection, metric=ARRIVAL)).values
    return table.units(arm, selection).take(np.argsort(arrival, kind="stable"))


def line_up(table: Table, check: Check, arms: list[Units], *, follow: bool, floor: bool) -> Lineup:
    """`arms` are the check's arm and any reference, in the order of the run.

    A `floor` counts all the unscored items of the arm, so a pair that is unscored in both arms then stays.
    """
    names = [name for name in (check.arm, check.reference) if name]
    single = not check.cluster and not any(table.has_repeats(name, _selection(check)) for name in names)
    pairs = _pairs(table, check, arms, follow=follow) if check.reference else None
    notes = []
    if pairs and (unmatched := min(map(len, arms)) - len(pairs[0])):
        fate = "left out" if check.pairing == "common-items" else "waiting for an earlier item that one arm lacks"
        notes.append(f"{count(unmatched, 'item')} per arm: {fate}.")
    arms = pairs or arms
    matched = Match(own=arms[0], other=arms[1], paired=bool(pairs)) if check.reference else None
    unscored = tuple(arm.unscored for arm in arms)
    notes += _on_unscored(names, unscored, check)
    tasks = task_scores(table, check, counted(check, arms, bool(pairs) and not (floor and check.unscored is None)))
    as_filed = None
    if any(looks_sorted([task[arm] for task in tasks.values()]) for arm in range(len(arms))):
        notes.append("The rows are not in a random order, so they were shuffled.")
        if any(len(task.candidate) != len(task.baseline) for task in tasks.values()):
            as_filed = tasks
            notes.append("The arms differ in length, so a decision must hold in the files' own order too.")
        random = np.random.default_rng(0)
        tasks = {name: _shuffled(task, random, paired=bool(pairs) or not matched) for name, task in tasks.items()}
    return Lineup(
        tasks=tasks, as_filed=as_filed, arms=arms, matched=matched, single=single, unscored=unscored, notes=tuple(notes)
    )


def _selection(check: Check) -> Selection:
    return Selection(metric=str(check.metric), cluster=check.cluster, aligned=check.pairing == "assume-aligned")


def _pairs(table: Table, check: Check, arms: list[Units], *, follow: bool) -> list[Units] | None:
    """The arms on the items that both have, in one order; None if they are unpaired.

    An arm may lag behind the other. It may not skip items, for those could be its failures.
    """
    (own, other), names, selection = arms, (str(check.arm), str(check.reference)), _selection(check)
    if own.keys is None or other.keys is None or check.pairing == "unpaired":
        return None
    shared = np.intersect1d(own.keys, other.keys, assume_unique=True)
    if not len(shared):
        return None
    common = match(table, *names, selection, "common-items").own.keys
    assert common is not None
    ahead = own if len(own) > len(other) else other
    assert ahead.keys is not None
    kept = np.isin(ahead.keys, common) & np.isin(ahead.keys, shared)
    if check.pairing != "common-items" and not kept.all():
        tasks = _by_task(ahead).values()
        for rows in tasks:
            kept[rows] = np.logical_and.accumulate(kept[rows])
        skipped = np.count_nonzero(kept) < min(len(own), len(other))
        if np.isin(shared, common, invert=True).any() or (skipped and not follow):
            match(table, *names, selection, None)
        if looks_sorted([ahead.sample(0).values[rows] for rows in tasks]):
            refusal = TooEarly if follow else NotComparable
            raise refusal(f"one arm has run only the start of the other's items, which are sorted. {WAYS_OUT}")
    return [arm.take(_find(ahead.keys[kept], arm.keys)) for arm in arms]


def _find(wanted: Codes, keys: Codes | None) -> Codes:
    assert keys is not None
    order = np.argsort(keys)
    return order[np.searchsorted(keys, wanted, sorter=order)]


def _on_unscored(names: list[str], unscored: tuple[int, ...], check: Check) -> Iterator[str]:
    for name, items in zip(names, unscored, strict=True):
        if items:
            fate = "left out" if check.unscored == "drop" else "counted against it"
            yield f"{name} has {count(items, 'unscored item')}, {fate}."
    if any(unscored[1:]) and not check.unscored:
        yield f"To be called better, {names[0]} must also win with those of {names[1]} counted as successes."


def task_scores(table: Table, check: Check, arms: list[Units]) -> dict[str, Scores]:
    """Every task that any arm has begun, with scores in 0..1 of which higher is better. Clusters make one task."""
    own, other = arms[0], arms[-1]
    higher, scale = check.floor is not None, table.scale(str(check.metric))
    plain = stand_ins(check, scale, higher=higher, favoured=False)
    hopeful = stand_ins(check, scale, higher=higher, favoured=check.unscored is None)[1]
    filled = [
        (arm, (arm.sample(fill).values - scale.low) / scale.width)
        for arm, fill in zip((own, other, other), (*plain, hopeful), strict=True)
    ]
    if not higher:
        filled = [(arm, 1 - values) for arm, values in filled]
    if check.cluster:
        return {"": Scores(*(_cluster_means(values, arm.clusters) for arm, values in filled))}
    codes = sorted(labels.used(table.tasks), key=table.task_name) if table.tasks else [-1]
    rows = [(_by_task(arm), values) for arm, values in filled]
    return {table.task_name(code): Scores(*(values[at.get(code, slice(0))] for at, values in rows)) for code in codes}


def round_numbers(arm: Units) -> Codes:
    """Each item's place in its task, or that of its cluster among the clusters."""
    if arm.clusters is not None:
        _, first, cluster = np.unique(arm.clusters, return_index=True, return_inverse=True)
        return np.argsort(np.argsort(first))[cluster]
    places = np.zeros(len(arm), np.intp)
    for rows in _by_task(arm).values():
        places[rows] = np.arange(len(rows))
    return places


def first_rounds(tasks: Mapping[str, Scores], rounds: int) -> Scores:
    return in_rounds([task.first(rounds) for task in tasks.values()])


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
