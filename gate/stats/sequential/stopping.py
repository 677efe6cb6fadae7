"""One-sided sequential tests make one decision: at one look, or along random orderings of recorded scores."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gate.stats.distributions import Floats
from gate.stats.sequential.betting import Betting
from gate.stats.sequential.boundary import LIMIT, boundary
from gate.stats.sequential.floor import FloorBoundary
from gate.stats.sequential.futility import HOPE_OF_BETTER, HOPE_OF_WORSE, hopeless
from gate.stats.sequential.looks import Indices, Scores, Test, in_rounds
from gate.stats.sequential.margin import LEAST_ALPHA, MarginBoundary

Signs = NDArray[np.int8]

_CELLS = 1 << 20
_LEAST_FLOOR = 1e-9
"""A bet against a floor of 0 would have infinite odds."""


class Signal(IntEnum):
    CONTINUE = 0
    BETTER = 1
    WORSE = 2
    FUTILE = 3


class Claim(NamedTuple):
    """That the mean of scores - others is above `null`. It is given up once its conditional power is below `hope`."""

    test: Test
    scores: Floats
    others: Floats
    null: float
    hope: float | None

    def now(self) -> int:
        sign = self.test.now(self.scores, self.others, self.null)
        return int(self._given_up(np.array([[sign]], np.int8))[0, -1])

    def along(self) -> Signs:
        return self._given_up(self.test.along(self.scores, self.others, self.null))

    def leads(self) -> bool:
        """No test shows a claim that the estimate is against."""
        return bool(np.mean(self.scores - self.others) > self.null)

    def _given_up(self, signs: Signs) -> Signs:
        if self.hope is None or self.test.max_n is None:
            return signs
        gains = np.atleast_2d(self.scores - self.others - self.null)
        lost = hopeless(gains, self.test.max_n, self.test.final_z, self.hope)
        return np.where(lost & (signs == 0), np.int8(-1), signs)


class StoppingRule(Struct, frozen=True, kw_only=True):
    """Whether the candidate is above the baseline less `margin`, above `floor`, or both; None asks no such thing.

    `better` needs all that is asked at one look, and `worse` the opposite of any.

    >>> rule, ones = StoppingRule(alpha=0.05, margin=None, floor=0.8, max_n=30, binary=True), np.ones(30)
    >>> [rule.look(Scores(ones, ones, ones).first(n)).name for n in (21, 22)]
    ['CONTINUE', 'BETTER']
    """

    alpha: float
    margin: float | None = 0.0
    floor: float | None = None
    max_n: int | None = None
    futility: bool = False
    binary: bool = False
    """Whether every score is one success or failure."""
    paired: bool = False

    @property
    def method(self) -> str:
        return self._test(floor=self.margin is None).method

    def error(self) -> float | None:
        """The largest chance of a false `better`, where it is known exactly."""
        none = np.zeros(0)
        errors = [claim.test.error(claim.null) for claim, _ in self._claims(Scores(none, none, none))]
        return max((error for error in errors if error is not None), default=None)

    def look(self, scores: Scores) -> Signal:
        """A boundary takes time to compute, so one that cannot matter is left alone."""
        ups, downs = zip(*self._claims(scores), strict=True)
        up = min(claim.now() for claim in ups)
        down = max(claim.now() if up < 0 or claim.leads() else 0 for claim in downs)
        return Signal(int(_signals(np.array(up), np.array(down))))

    def stops(self, runs: Scores, *, every: int = 1) -> tuple[Indices, Indices]:
        """The n at which the run in each row ends, and its signal there, with a look after `every` pairs and last."""
        ups, downs = zip(*self._claims(runs), strict=True)
        size = runs.candidate.shape[1]
        sizes = np.append(np.arange(every, size, every), size)
        up = np.min([claim.along() for claim in ups], axis=0)[:, sizes - 1]
        down = np.max([claim.along() for claim in downs], axis=0)[:, sizes - 1]
        ended = (up > 0) | (down > 0) | (up + down == -2)
        ended[:, -1] = True
        first, rows = ended.argmax(axis=1), np.arange(len(ended))
        return sizes[first], _signals(up[rows, first], down[rows, first])

    def replay(self, tasks: Sequence[Scores], *, rounds: int, trials: int) -> tuple[Indices, Indices]:
        """`stops` over seeded random orderings. A round takes one item of each task."""
        random = np.random.default_rng(0)

        def draw(size: int, count: int) -> Indices:
            if size > 8 * rounds:
                return np.array([random.choice(size, rounds, replace=False) for _ in range(count)])
            return random.permuted(np.tile(np.arange(size), (count, 1)), axis=1)[:, :rounds]

        def shuffled(task: Scores, count: int) -> Scores:
            own = draw(len(task.candidate), count)
            return task.take(own, own if self.paired else draw(len(task.baseline), count))

        batch = max(_CELLS // (rounds * len(tasks)), 64)
        counts = [min(batch, trials - done) for done in range(0, trials, batch)]
        found = [self.stops(in_rounds([shuffled(task, n) for task in tasks]), every=len(tasks)) for n in counts]
        return np.concatenate([at for at, _ in found]), np.concatenate([signals for _, signals in found])

    def _claims(self, scores: Scores) -> Iterator[tuple[Claim, Claim]]:
        """What `better` needs, each with its opposite."""
        up, down = (HOPE_OF_BETTER, HOPE_OF_WORSE) if self.futility else (None, None)
        own = scores.candidate
        if self.margin is not None:
            test, null = self._test(floor=False), -self.margin
            yield Claim(test, own, scores.hopeful, null, up), Claim(test, scores.baseline, own, -null, down)
        if self.floor is not None:
            test, null = self._test(floor=True), 2 * max(self.floor, _LEAST_FLOOR) - 1
            yield Claim(test, own, 1 - own, null, up), Claim(test, 1 - own, own, -null, down)

    def _test(self, *, floor: bool) -> Test:
        if not self.binary or self.max_n is None or self.max_n > LIMIT:
            return Betting(self.alpha, self.max_n)
        if floor:
            return FloorBoundary(self.alpha, self.max_n)
        if not self.margin:
            return boundary(self.alpha, self.max_n, self.paired)
        if self.alpha < LEAST_ALPHA:
            return Betting(self.alpha, self.max_n)
        return MarginBoundary(self.alpha, self.max_n, paired=self.paired)


def _signals(up: Signs, down: Signs) -> Indices:
    return np.select([down > 0, up > 0, up + down == -2], [Signal.WORSE, Signal.BETTER, Signal.FUTILE])
