"""The uncertainty of mean(x) - r mean(y) for any r: 1 gives a difference, and a ratio is the r that makes it zero."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gate.stats import student
from gate.stats.means.component import Component
from gate.stats.means.contributions import Contributions
from gate.stats.means.guard import Cumulants, guarded, skew, unbounded_reach
from gate.stats.question import Question

FEW_ITEMS = 16
"""Below this n the sample's own skew is too weak a warning, so the guard moves out in proportion."""


class Side(NamedTuple):
    """The error in one direction: the wider of the guarded bootstrap and Student's t."""

    cumulants: Cumulants
    se: float
    df: float

    def margin(self, alpha: float) -> float:
        plain = self.se * student.quantile(alpha, self.df) if self.se else 0.0
        return max(self.cumulants.margin(student.quantile(alpha, math.inf)), plain)

    def p_value(self, distance: float) -> float:
        plain = student.p_value(distance / self.se, self.df) if self.se else 0.0
        return max(student.p_value(self.cumulants.deviate(distance), math.inf), plain)


class Contrast:
    """The means of one or two arms, whose units are `aligned` if the arms share them."""

    def __init__(self, arms: Sequence[Contributions], question: Question, *, aligned: bool, clustered: bool) -> None:
        self.x, self.y = arms[0], arms[1] if len(arms) == 2 else None
        self.bounded, self.clustered = question.bounded, clustered
        self.divisible = self.y is not None and self.y.mean > 1e-30 * abs(self.x.mean)
        self.origin = self.x.mean / arms[1].mean if question.ratio and self.divisible else 1.0
        pairs = [(self.x, self.y)] if aligned or not self.y else [(self.x, None), (None, self.y)]
        self.parts = [Component(x, y, self.origin, varying=question.ratio) for x, y in pairs]
        self.df = self._df()
        self.at_bound = self._sides_at_bound(question)

    @property
    def blind(self) -> bool:
        """Whether the data give no scale at all for the error."""
        unscaled = not self.bounded and not any(units.magnitude for units in (self.x, self.y) if units)
        return not self.at_bound and (self.df <= 0 or unscaled)

    def estimate(self, r: float) -> float:
        return self.x.mean - r * self.y.mean if self.y else self.x.mean

    def standard_error(self, r: float) -> float:
        return math.sqrt(sum(part.powers(r)[0] for part in self.parts))

    def side(self, r: float, sign: int) -> Side:
        """The error upwards (sign 1) or downwards (-1): with a guard per part at the bound, or one guard for all."""
        powers = {part: part.powers(r) for part in self.parts}
        if sign in self.at_bound:
            each = [guarded(part.n, own[0], sign * own[1], part.room(r, sign)) for part, own in powers.items()]
            return Side(Cumulants(*map(sum, zip(*each, strict=True))), 0.0, math.inf)
        squares, cubes = map(sum, zip(*powers.values(), strict=True))
        n = self.df + 1
        reach = self._reach(n, squares, skew(n, squares, sign * cubes))
        for part, own in powers.items():
            reach = max(reach, self._reach(part.df + 1, own[0], part.skew(sign)) * n / (part.df + 1))
        if self.bounded:
            reach = min(reach, max(part.room(r, sign) * n / part.n for part in self.parts))
        reach = max(reach, *(part.sameness * self._loss(part, r, sign) * n / part.n for part in self.parts))
        return Side(guarded(n, squares, sign * cubes, reach), math.sqrt(squares), self.df)

    def _sides_at_bound(self, question: Question) -> tuple[int, ...]:
        """The side that a pass rests on always is. On the other, that guard would hide a small, steady regression."""
        if not self.bounded or self.clustered:
            return ()
        if self.y is None or question.ratio or self.df <= 0:
            return -1, 1
        return (1,) if question.worst > 0 else (-1,)

    def _reach(self, n: float, squares: float, towards: float) -> float:
        """Clusters' means are nearer to normal than items are, and their differences nearer still."""
        power = 1.0 if not self.clustered else 0.0 if self.y else 0.75
        return unbounded_reach(n, squares, towards) * math.pow(max(1, FEW_ITEMS / n), power)

    def _loss(self, part: Component, r: float, sign: int) -> float:
        """The guard where the units are alike: one of them lost altogether, or doubled."""
        if self.bounded:
            return part.room(r, sign)
        ours, theirs = self.x.magnitude, self.y.magnitude if self.y else 0.0
        return max((ours or theirs) if part.x else 0.0, abs(r) * (theirs or ours) if part.y else 0.0)

    def _df(self) -> float:
        """Welch's degrees of freedom, at the estimate."""
        dfs = [part.df for part in self.parts]
        variances = [part.powers(self.origin)[0] for part in self.parts]
        if len(dfs) == 1 or min(dfs) <= 0 or not any(variances):
            return min(dfs)
        return 1 / sum((variance / sum(variances)) ** 2 / df for variance, df in zip(variances, dfs, strict=True))
