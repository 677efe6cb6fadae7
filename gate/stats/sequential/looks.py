"""Two one-sided sequential tests make one decision: at one look, or along random orderings of recorded scores."""

from collections.abc import Sequence
from enum import IntEnum
from math import log
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gate.stats.distributions import Floats, log_choose

Indices = NDArray[np.intp]

_CELLS = 1 << 20


class Test(Protocol):
    """Whether the mean of scores - others is above a null: 1 shown, 0 open, -1 out of reach within the budget."""

    @property
    def method(self) -> str: ...

    def now(self, scores: Floats, others: Floats, null: float) -> int:
        """After all the pairs."""

    def along(self, scores: Floats, others: Floats, null: float) -> NDArray[np.int8]:
        """After each pair, for a run in each row."""


class Signal(IntEnum):
    CONTINUE = 0
    BETTER = 1
    WORSE = 2
    FUTILE = 3


class Scores(NamedTuple):
    """Scores in 0..1, higher being better. `hopeful` is the baseline with its unscored items counted in its favour."""

    candidate: Floats
    baseline: Floats
    hopeful: Floats

    @property
    def pairs(self) -> int:
        return min(len(self.candidate), len(self.baseline))

    def first(self, count: int) -> "Scores":
        return self.take(slice(count), slice(count))

    def take(self, own: Indices | slice, other: Indices | slice) -> "Scores":
        return Scores(self.candidate[own], self.baseline[other], self.hopeful[other])


def look(test: Test, scores: Scores, margin: float) -> Signal:
    up, down = test.now(scores.candidate, scores.hopeful, -margin), test.now(scores.baseline, scores.candidate, margin)
    return Signal(int(_signals(np.array(up), np.array(down))))


def stops(test: Test, runs: Scores, margin: float, *, every: int = 1) -> tuple[Indices, Indices]:
    """The n at which the run in each row ends, and its signal there, with a look after `every` pairs."""
    up, down = test.along(runs.candidate, runs.hopeful, -margin), test.along(runs.baseline, runs.candidate, margin)
    up, down = up[:, every - 1 :: every], down[:, every - 1 :: every]
    ended = (up > 0) | (down > 0) | (up + down == -2)
    ended[:, -1] = True
    first, rows = ended.argmax(axis=1), np.arange(len(ended))
    return (first + 1) * every, _signals(up[rows, first], down[rows, first])


def replay(
    test: Test, tasks: Sequence[Scores], margin: float, *, rounds: int, paired: bool, trials: int
) -> tuple[Indices, Indices]:
    """`stops` over seeded random orderings. A round takes one item of each task."""
    random = np.random.default_rng(0)

    def draw(size: int, count: int) -> Indices:
        if size > 8 * rounds:
            return np.array([random.choice(size, rounds, replace=False) for _ in range(count)])
        return random.permuted(np.tile(np.arange(size), (count, 1)), axis=1)[:, :rounds]

    def shuffled(task: Scores, count: int) -> Scores:
        own = draw(len(task.candidate), count)
        return task.take(own, own if paired else draw(len(task.baseline), count))

    batch = max(_CELLS // (rounds * len(tasks)), 64)
    counts = [min(batch, trials - done) for done in range(0, trials, batch)]
    found = [stops(test, in_rounds([shuffled(task, n) for task in tasks]), margin, every=len(tasks)) for n in counts]
    return np.concatenate([at for at, _ in found]), np.concatenate([signals for _, signals in found])


def in_rounds(tasks: Sequence[Scores]) -> Scores:
    """Tasks of one length, taken in turn."""
    if len(tasks) == 1:
        return tasks[0]
    return Scores(*(np.stack(arm, axis=-1).reshape(*arm[0].shape[:-1], -1) for arm in zip(*tasks, strict=True)))


def looks_sorted(tasks: Sequence[Floats]) -> bool:
    """Whether high and low scores come in too few runs for chance. Random orders do so under 1 time in 1,000.

    The evidence is a prior of 1 / (r (r - 1)) on r runs, over Wald and Wolfowitz's exact chance of r.
    """
    evidence = 0.0
    for scores in tasks:
        high = scores > scores.sum() / max(len(scores), 1)
        k, n, runs = int(high.sum()), len(high), 1 + int((high[1:] != high[:-1]).sum())
        if runs > 1:
            splits = (runs // 2, runs - runs // 2), (runs - runs // 2, runs // 2)
            ways = [log_choose(k - 1, a - 1) + log_choose(n - k - 1, b - 1) for a, b in splits if a <= k and b <= n - k]
            evidence += log_choose(n, k) - np.logaddexp.reduce(ways) - log(runs * (runs - 1))
    return bool(evidence > log(1000))


def _signals(up: NDArray[np.int8], down: NDArray[np.int8]) -> Indices:
    return np.select([down > 0, up > 0, up + down == -2], [Signal.WORSE, Signal.BETTER, Signal.FUTILE])
