"""The size of a fresh run that would settle an open gate."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gate.judge import forecast
from gate.judge.forecast import Asked, Forecast
from gate.stats import statistics
from gate.stats.power import chances
from gate.verdict import Arm, Curve, Outcome, Role, worse_end

MOST_PAIRS = 500
"""Enumerating more takes seconds, for a figure that the noise of the observed values makes a guide anyway."""
MOST_ASKED = 100_000
"""Past this, and past ten times the present n, a required n is no advice."""
CURVE_STEPS = (0.15, 0.3, 0.5, 0.75, 1, 1.3, 1.6, 2)
ON_THE_THRESHOLD = "The estimate sits on the threshold, so no sample size is likely to settle it."


class Need(Struct, frozen=True, kw_only=True):
    """`n` per arm, or why no n would do."""

    n: int | None = None
    method: Literal["exact", "approximate"] | None = None
    curve: Curve | None = None
    why: str | None = None
    out_of_reach: bool = False


def settle(asked: Sequence[Asked], arms: Sequence[Arm]) -> Need:
    need = _need(asked, arms)
    now = max((one.found.least_n for one in asked if one.found), default=0)
    if need.n and need.n > max(MOST_ASKED, 10 * now):
        return Need(why=ON_THE_THRESHOLD, out_of_reach=True)
    return replace(need, out_of_reach=need.why == ON_THE_THRESHOLD)


def _need(asked: Sequence[Asked], arms: Sequence[Arm]) -> Need:
    weighed = [one for one in asked if one.check.role not in (Role.REPORTS, Role.VETOES)]
    if any(one.result.result is Outcome.FAIL for one in weighed):
        return Need(why="More data cannot lift a caution that has failed.")
    open_ = [one for one in weighed if one.result.result is Outcome.INCONCLUSIVE]
    if any(one.found and (one.found.obstacle or _is_unbounded(one)) for one in open_):
        return Need()
    if any(one.found and one.found.run_noise for one in open_):
        return Need(
            why="More rounds cannot shrink the noise between runs: time each arm in 5 or more processes, in turn."
        )
    if not all(one.found and one.found.least_n and one.result.value is not None for one in open_):
        return Need(why="Without a finite estimate, the n that would settle it is unknown.")
    now = min(round(one.measured.least_n / _share(one, arms)) for one in open_)
    start = max(now + 1, *(math.ceil(_least_items(one) / _share(one, arms)) for one in open_))
    modelled = [(one, _share(one, arms)) for one in weighed if one.found and one.result.ci_level]
    if not modelled:
        return Need(n=start, method="approximate")

    rough = forecast.scaled(modelled)
    need = _search(rough, start, chances.MOST, "approximate")
    if need is None:
        return Need(why=_hopeless(open_))
    parts = forecast.enumerated(modelled)
    # Several paired checks have no exact answer, since their dependence is unknown, and enumerating each is slow.
    paired = sum(isinstance(part.passing, chances.Paired) for part in parts)
    if parts == rough or paired > 1 or (paired and (need.n or 0) > MOST_PAIRS):
        return need
    limit = min(part.passing.limit for part in parts)
    exact = len(parts) == 1 and parts[0].share == 1
    counted = _search(parts, start, limit, "exact" if exact else "approximate")
    return counted or _search(rough, max(start, limit), chances.MOST, "approximate") or Need(why=_hopeless(open_))


def _search(parts: Sequence[Forecast], start: int, limit: int, method: Literal["exact", "approximate"]) -> Need | None:
    @cache
    def chance(n: int) -> chances.Chance:
        return chances.together([part.chance(n) for part in parts])

    n = chances.least_n(lambda size: (max(chance(size)[:2]), max(chance(size)[2:])), start=start, limit=limit)
    if n is None:
        return None
    sizes = sorted({max(1, min(limit, round(n * step))) for step in CURVE_STEPS})
    series = {
        verdict: tuple((float(size), round(chance(size)[index], 4)) for size in sizes)
        for index, verdict in enumerate(("pass", "fail"))
    }
    title = "Chance of each verdict in a fresh run, if the observed values are the true ones"
    return Need(n=n, method=method, curve=Curve(title=title, x_label="items per arm", y_label="chance", series=series))


def _is_unbounded(one: Asked) -> bool:
    """By its own unscored items, which the check's sentence then names."""
    return one.check.blocks == "harm" and worse_end(one.result) is None and bool(one.measured.own_unscored)


def _least_items(one: Asked) -> float:
    """`min_n`, or the n at which a quantile first has both bounds."""
    tail = statistics.named(one.check.statistic).tail if one.check.interval != "none" else None
    return max(
        one.check.min_n,
        one.measured.margin_n(one.check, one.alpha),
        chances.tolerance_n(tail, one.alpha) if tail else 1,
    )


def _share(one: Asked, arms: Sequence[Arm]) -> float:
    found = one.measured
    if not (one.check.where or one.check.by or one.check.curve):
        return 1.0
    return found.n / max(
        [found.total or found.n + found.excluded, *(arm.n for arm in arms if arm.name == one.check.arm)]
    )


def _hopeless(open_: Sequence[Asked]) -> str:
    if any(one.measured.unscored for one in open_):
        return "More items cannot help while this share is unscored: score them, or use --unscored drop."
    for found in (one.measured.estimator for one in open_):
        if why := found.unbounded_since():
            return f"There is no interval from which to estimate the n that would settle it: {why}."
    if any(one.result.ci_low is None or one.result.ci_high is None for one in open_):
        return "There are too few independent items to estimate the n that would settle it."
    return ON_THE_THRESHOLD
