"""A check's statistic on some items, with the unscored ones counted by the rule."""

import math
from functools import partial, reduce

import numpy as np
from msgspec.structs import replace

from gate.errors import GateError
from gate.items.keys import count_distinct
from gate.items.lookup import Scale
from gate.items.units import Units, clustered_by_item
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats import methods, statistics
from gate.stats.combinators import Hull, Rescaled
from gate.stats.estimator import Estimator
from gate.stats.sample import Sample
from gate.verdict import Unit

BOTH, REFERENCE = slice(None), slice(1, None)


def counted(check: Check, arms: list[Units], paired: bool) -> list[Units]:
    """The items that count. A pair that is unscored in both arms says nothing about their difference."""
    if not any(units.unscored for units in arms) or check.unscored == "fail":
        return arms
    if paired:
        either_way = np.logical_and if check.unscored == "drop" else np.logical_or
        return [units.take(either_way(arms[0].scored, arms[1].scored)) for units in arms]
    return [units.take(units.scored) for units in arms] if check.unscored == "drop" else arms


def stand_ins(check: Check, scale: Scale, *, higher: bool, favoured: bool) -> tuple[float | None, float | None]:
    """What an unscored item counts as, in the arm and in its reference: its worst, or else the reference's best."""
    worst, best = (scale.low, scale.high)[:: 1 if higher else -1]
    return (None, None) if check.unscored == "drop" else (worst, best if favoured else worst)


def measure(check: Check, scale: Scale, arms: list[Units], *, paired: bool = False) -> Measurement:
    """`arms` is the check's arm, then its reference if it has one."""
    kept = counted(check, arms, paired)
    higher = check.floor is not None
    # Runs that repeat the same items add no items, so the interval must also hold with each item as the cluster.
    ways = [kept, by_item] if (by_item := clustered_by_item(kept)) else [kept]

    def estimate(higher: bool, *, own: slice = BOTH, favoured: bool = False, stratified: bool = True) -> Estimator:
        fills = stand_ins(check, scale, higher=higher, favoured=favoured)
        found = (
            _on_its_scale(
                [units.sample(fill, stratified=stratified) for units, fill in zip(way[own], fills, strict=False)],
                scale,
                check,
                paired=paired,
                higher=higher,
            )
            for way in ways
        )
        chosen = reduce(Hull, found)
        _refuse_past_limit(chosen, kept)
        return chosen

    favoured = check.unscored is None and len(kept) > 1 and kept[1].unscored > 0
    strictest = [estimate(higher, favoured=True)] if favoured else []
    if higher and check.ceiling is not None:
        strictest.append(estimate(False, favoured=favoured))
    size = 1.0
    if check.minus:
        size = scale.width if scale.bounded else _size(estimate(higher, own=REFERENCE).value, kept[1])
    elif not check.over:
        size = scale.width
    return Measurement(
        estimator=estimate(higher),
        n=len(kept[0]),
        reference_n=len(kept[1]) if len(kept) > 1 else None,
        excluded=len(arms[0]) - len(kept[0]),
        unscored=0 if check.unscored == "drop" else sum(units.unscored for units in kept),
        units=min((count_distinct(u.clusters) for way in ways for u in way if u.clusters is not None), default=None),
        unit=_unit(check),
        own_unscored=0 if check.unscored == "drop" else kept[0].unscored,
        size=size,
        unranged_mean=not scale.bounded and not statistics.named(check.statistic).quantile,
        scored_only=partial(_scored_only, check, scale, arms, paired)
        if any(units.unscored for units in kept) and check.unscored != "drop"
        else None,
        strictest=reduce(Hull, strictest) if strictest else None,
        pooled=estimate(higher, stratified=False) if not paired and _other_mix(kept) else None,
    )


def _size(value: float, reference: Units) -> float:
    """A quantile that lies among unscored items is no size."""
    return abs(value if math.isfinite(value) or not reference.scored.any() else float(np.nanmean(reference.values)))


def _scored_only(check: Check, scale: Scale, arms: list[Units], paired: bool) -> Estimator:
    return measure(replace(check, unscored="drop"), scale, arms, paired=paired).estimator


def _on_its_scale(samples: list[Sample], scale: Scale, check: Check, *, paired: bool, higher: bool) -> Estimator:
    """The methods for a range take it as 0..1. A ratio survives that only where the range starts at 0."""
    ratio = check.over is not None and len(samples) > 1
    bounded = scale.bounded and not (ratio and scale.low)
    moved = bounded and (scale.low, scale.high) != (0, 1)
    if moved:
        samples = [Sample((one.values - scale.low) / scale.width, one.strata, one.clusters) for one in samples]
    found = methods.estimator(
        *samples,
        statistic=check.statistic or "mean",
        ratio=ratio,
        paired=paired,
        bounded=bounded,
        higher_is_better=higher,
        bootstrap=check.interval == "bootstrap",
        test=check.test if 0 in (check.floor, check.ceiling) else "fisher",
    )
    return Rescaled(found, scale.width, scale.low if len(samples) == 1 else 0.0) if moved and not ratio else found


def _refuse_past_limit(found: Estimator, arms: list[Units]) -> None:
    if (test := found.exact_test()) in (None, "fisher"):
        return
    from gate.stats.rates.unconditional import LIMIT

    if max(map(len, arms)) > LIMIT:
        raise GateError(f"{test} is limited to {LIMIT:,} items per arm. Use fisher, which differs little at this size.")


def _other_mix(arms: list[Units]) -> bool:
    columns = [units.tasks for units in arms if units.tasks is not None and len(units)]
    if len(columns) < 2:
        return False
    size = int(max(column.max() for column in columns)) + 1
    own, other = (np.bincount(column, minlength=size) for column in columns)
    return not np.array_equal(own * other.sum(), other * own.sum())


def _unit(check: Check) -> Unit:
    if check.over:
        return "ratio"
    return "number" if check.statistic != "rate" else "points" if check.minus else "rate"
