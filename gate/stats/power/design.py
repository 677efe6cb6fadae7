"""The size of a planned run: `gate.stats.power.chances` turned into the n for a change, or the change for an n."""

from math import ceil, sqrt

from msgspec import Struct

from gate.stats.distributions import NORMAL, critical_z
from gate.stats.power import chances

RESOLUTION = 10_000
"""A detectable change is found to one part in this many."""


class Design(Struct, frozen=True, kw_only=True):
    """One candidate, whose true rate is `p0` plus a change, under a rule on the difference, on the rate, or both."""

    p0: float
    difference: chances.Rule | None = None
    floor: chances.Rule | None = None
    paired: bool = False
    discordance: float | None = None
    """The share of pairs on which the arms differ; None if their outcomes are independent."""

    def changes(self) -> tuple[float, float]:
        """The least and the greatest change that can be."""
        if self.discordance is None:
            return -self.p0, 1 - self.p0
        differ = self.discordance
        return max(-differ, differ - 2 * self.p0), min(differ, 2 * (1 - self.p0) - differ)

    def gaps(self, change: float) -> list[float]:
        """How far the truth lies above each rule's threshold."""
        values = (self.difference, change), (self.floor, self.p0 + change)
        return [round(value - rule.threshold, 12) for rule, value in values if rule]

    def model(self, change: float) -> chances.Model:
        if self.paired and self.difference:
            differ = self._differing(change)
            better, worse = max(differ + change, 0) / 2, max(differ - change, 0) / 2
            return chances.Paired(better=better, worse=worse, rule=self.difference)
        differences, floors = ((rule,) if rule else () for rule in (self.difference, self.floor))
        candidate = chances.Candidate(rate=self._rate(change), differences=differences, floors=floors)
        return chances.Independent(candidates=(candidate,), reference=self.p0 if self.difference else 0)

    def chance(self, change: float, n: int) -> tuple[float, float]:
        """The chance of the right verdict, and the smooth bound above it."""
        found = self.model(change).chance(n)
        if min(self.gaps(change)) > 0:
            return found.passes, found.passes_at_best
        return found.fails, found.fails_at_best

    def required_n(self, change: float, wanted: float) -> int | None:
        """None if it is past what can be enumerated."""
        limit = self.model(change).limit
        if self.normal_n(change, wanted) > 1.5 * limit:
            return None
        return chances.least_n(lambda n: self.chance(change, n), start=1, limit=limit, power=wanted)

    def normal_n(self, change: float, wanted: float, *, continuity: bool = False) -> int:
        """The textbook formula, for the rule that takes longest to pass or is soonest to fail."""
        rate, mean = self._rate(change), self.p0 + change / 2
        variances = []
        if self.difference:
            paired = self._differing(change) - change**2
            true = paired if self.paired else rate * (1 - rate) + self.p0 * (1 - self.p0)
            null = self._differing(change) if self.paired else 2 * mean * (1 - mean)
            variances.append((self.difference, true if self.difference.threshold else null, true, 2))
        if self.floor:
            variances.append((self.floor, self.floor.threshold * (1 - self.floor.threshold), rate * (1 - rate), 1))
        passing, failing = list[float](), list[float]()
        for (rule, null, true, arms), gap in zip(variances, self.gaps(change), strict=True):
            if gap:
                n = ((critical_z(rule.alpha) * sqrt(null) + NORMAL.inv_cdf(wanted) * sqrt(max(true, 0))) / gap) ** 2
                (passing if gap > 0 else failing).append(n + continuity * arms / abs(gap))
        return max(1, ceil(min(failing) if failing else max(passing)))

    def detectable(self, n: int, wanted: float, *, rise: bool) -> float | None:
        """The least change at which n passes often enough, or the greatest at which it fails; None if there is none."""
        lowest, highest = (int(round(end * RESOLUTION, 6)) for end in self.changes())
        enough, short = (highest, lowest) if rise else (lowest, highest)

        def reaches(steps: int) -> bool:
            found = self.model(steps / RESOLUTION).chance(n)
            return (found.passes if rise else found.fails) >= wanted

        if not reaches(enough):
            return None
        while abs(enough - short) > 1:
            middle = (enough + short) // 2
            enough, short = (middle, short) if reaches(middle) else (enough, middle)
        return enough / RESOLUTION

    def _rate(self, change: float) -> float:
        return min(max(self.p0 + change, 0), 1)

    def _differing(self, change: float) -> float:
        rate = self._rate(change)
        return rate * (1 - self.p0) + self.p0 * (1 - rate) if self.discordance is None else self.discordance
