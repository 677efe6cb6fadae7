"""A share of the error of mean(x) - r mean(y) that is independent of the rest."""

from functools import cached_property

import numpy as np

from gate.stats.means.contributions import Contributions
from gate.stats.sample import Floats, largest, total

MOST_PAIRED_SKEW = 0.5
TIE = 1e-9


class Component:
    """Units that are independent of all others: those of one arm, or of two arms that are aligned.

    The sums of powers are kept as polynomials in r around `origin`, so that no later question revisits the data.
    """

    def __init__(self, x: Contributions | None, y: Contributions | None, origin: float, *, varying: bool) -> None:
        self.x, self.y, self.origin = x, y, origin
        arms = [units for units in (x, y) if units]
        self.n, self.df = min(units.n for units in arms), min(units.df for units in arms)
        self._arms = arms
        if x and y:
            u, v = x.errors - origin * y.errors, y.errors
            uu = u * u
            self.squares, self.cubes = [total(uu)], [total(uu * u)]
            if varying:
                vv = v * v
                self.squares += [-2 * total(u * v), total(vv)]
                self.cubes += [-3 * total(uu * v), 3 * total(u * vv), -total(vv * v)]
        else:
            square, cube = arms[0].powers
            self.origin = 0.0
            self.squares, self.cubes = ([square], [cube]) if x else ([0, 0, square], [0, 0, 0, -cube])

    def powers(self, r: float) -> tuple[float, float]:
        t = r - self.origin
        squares, cubes = (sum(c * t**i for i, c in enumerate(terms)) for terms in (self.squares, self.cubes))
        return max(squares, 0.0), cubes

    def room(self, r: float, sign: int) -> float:
        """How far from the mean one unit of a 0..1 score can lie, upwards or downwards."""
        ours = (1 - self.x.lowest if sign > 0 else self.x.highest) if self.x else 0.0
        theirs = (self.y.highest if sign > 0 else 1 - self.y.lowest) if self.y else 0.0
        return ours + r * theirs

    def skew(self, sign: int) -> float:
        """Part of an arm's own skew towards this side, which the other arm's noise can hide from the contrast."""
        own = max(sign * self.x.skew if self.x else 0.0, -sign * self.y.skew if self.y else 0.0)
        return min(own / 2, MOST_PAIRED_SKEW) if self.x and self.y else own / 2

    @cached_property
    def sameness(self) -> float:
        """1 if all units are alike, falling to 0 when half of them are: how little the data say about their spread."""
        columns = [units.residuals for units in self._arms]
        slack = TIE * max(map(largest, columns))
        if len(columns) == 2:
            columns.append(columns[0] - columns[1])
        return max(0.0, *(2 * _share_alike(column, slack) - 1 for column in columns))


def _share_alike(values: Floats, slack: float) -> float:
    """A value that most units have is their median."""
    gaps = np.partition(values, len(values) // 2)
    gaps -= gaps[len(values) // 2]
    return int(np.count_nonzero(np.abs(gaps, out=gaps) <= slack)) / len(values)
