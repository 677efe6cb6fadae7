"""The chance of each verdict on one candidate, under the checks that `compare` builds."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.judge.checks import LEANS, bounds
from gate.judge.forecast import Asked
from gate.planning.truths import TrueMetric
from gate.stats.multiplicity import tarone_holm
from gate.stats.power import chances
from gate.stats.power.chances import Chance

RESOLUTION = 10_000
"""A change is found to one part in this many of the metric's range, or of the baseline."""
JUST_SHORT = 0.9
"""A search starts at this share of a guess, or lower if that is enough already."""
DRAWN_TASKS = 100_000


class Prospect(Struct, frozen=True, kw_only=True):
    """A size `n` is in items per arm, or in attempts for a fixed suite."""

    asked: Sequence[Asked]
    """The comparison, the floor, or both in that order."""
    truth: TrueMetric
    width: float = 1.0
    veto: Asked | None = None

    @property
    def first(self) -> Asked:
        return self.asked[0]

    @property
    def sign(self) -> int:
        """That of a change for the better."""
        return bounds(self.first.check)[0].sign

    def strict(self) -> "Prospect":
        """With no tolerance, so that only a significant gain passes."""
        return replace(self, asked=[replace(one, check=replace(one.check, tolerance=None)) for one in self.asked])

    def leads(self, change: float) -> list[float]:
        """How far the truth lies on the good side of each check. The tolerance counts unless the change is a loss."""
        leads = [round(bounds(one.check)[0].lead(self.truth.value(one.check, change)), 12) for one in self.asked]
        return [lead + (one.check.tolerance or 0) * (lead >= 0) for one, lead in zip(self.asked, leads, strict=True)]

    def limit(self, change: float) -> int:
        return min(part.passing.limit for part in self.truth.forecasts(self.asked, change, 2)[0])

    def chance(self, change: float, n: int) -> Chance:
        runs = self.truth.forecasts(self.asked, change, n)
        found = Chance(*np.mean([chances.together([part.chance(n) for part in run]) for run in runs], axis=0).tolist())
        if any(n < one.measured.margin_n(one.check, one.alpha) for one in self.asked):
            return found._replace(passes=0.0, passes_at_best=0.0)
        return found

    def deserved(self, change: float, n: int) -> tuple[float, float]:
        """The chance of the right verdict, and the smooth bound above it."""
        found = self.chance(change, n)
        if min(self.leads(change)) > 0:
            return found.passes, found.passes_at_best
        return found.fails, found.fails_at_best

    def stopped(self, change: float, n: int) -> float:
        """The chance that the merge is blocked. With both a floor and a tolerance, that of the likelier cause."""
        required = [one for one in self.asked if one.check.blocks == "open"]
        causes = [1 - replace(self, asked=required).chance(change, n).passes] if required else []
        if self.first.check.blocks == "harm":
            runs = self.truth.forecasts([self.first], change, n)
            causes.append(float(np.mean([run[0].passing.leaning(2 * LEANS).chance(n).fails for run in runs])))
        return max(causes)

    def least_n(self, change: float, power: float, *, step: int = 1, guess: int = 0) -> int | None:
        """In multiples of `step`. None if it is past what can be enumerated."""
        deserved, limit = cache(lambda k: self.deserved(change, k * step)), self.limit(change) // step
        start = max(1, min(limit, int(JUST_SHORT * guess / step)))
        while start > 1 and deserved(start)[1] >= power:
            start = max(1, int(JUST_SHORT * start))
        return chances.least_n(deserved, start=start, limit=limit, power=power)

    def least_change(self, reaches: Callable[[float], bool], *, better: bool) -> float | None:
        """Where `reaches` starts to hold, on the way to the best change or the worst; None if it never does."""
        ends = [int(round(end * RESOLUTION / self.width, 6)) for end in self.truth.changes()]
        short, enough = ends[:: self.sign if better else -self.sign]
        if not reaches(enough * self.width / RESOLUTION):
            return None
        while abs(enough - short) > 1:
            middle = (enough + short) // 2
            enough, short = (middle, short) if reaches(middle * self.width / RESOLUTION) else (enough, middle)
        return enough * self.width / RESOLUTION

    def vetoed(self, change: float, n: int, tasks: int) -> tuple[float, float]:
        """The chance that one changed task of n fails, and its smooth bound. The others raise the bar, by Tarone."""
        assert self.veto
        others = self.truth.least_ps(n, (min(100, math.ceil(DRAWN_TASKS / tasks)), tasks - 1))
        if self.veto.measured.estimator.exact_test() not in (None, "fisher"):
            others = others * 0
        levels = Counter(tarone_holm([1.0] * tasks, [0.0, *row], self.veto.alpha) for row in others.tolist())
        each = [replace(self, asked=[replace(self.veto, alpha=level)]).chance(change, n) for level in levels]
        found = Chance(*np.average(each, axis=0, weights=list(levels.values())).tolist())
        return found.fails, found.fails_at_best
