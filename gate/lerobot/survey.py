"""One pass over a dataset's frames, keeping what the rules ask about."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from gate.lerobot.metadata import ACTION, STATE
from gate.lerobot.shards import TIME, Broken, Floats, Frames, Integers
from gate.lerobot.summaries import MAX_LAG, Lags, Limits, Moments, Steps

BLOCK = 8192  # Fits the cache, and stays under the length at which BLAS starts threads.


class Tally(Struct, gc=False):
    """Where an episode's frames were found. `start` counts rows from the first shard."""

    start: int
    count: int
    shard: str


class Place(Struct, frozen=True):
    shard: str
    episode: int


class Survey:
    def __init__(self, fps: float | None) -> None:
        self.frames = self.left_out = 0
        self.broken: list[Broken] = []
        self.episodes: dict[int, Tally] = {}
        self.scattered: Place | None = None
        self.non_finite: dict[str, tuple[int, Place]] = {}
        self.moments: dict[str, Moments] = {}
        self.limits: Limits | None = None
        self.lags: Lags | None = None
        self.steps = Steps(fps)
        self.backward: Place | None = None

    def add(self, frames: Frames | Broken) -> None:
        if isinstance(frames, Broken):
            self.broken.append(frames)
            return
        if not len(frames.episode):
            return
        starts = np.concatenate([[True], frames.episode[1:] != frames.episode[:-1]])
        self._count(frames, np.flatnonzero(starts))
        for name, finite in frames.finite.items():
            if not finite.all():
                count, first = self.non_finite.get(name, (0, _place(frames, int(finite.argmin()))))
                self.non_finite[name] = count + int((~finite).sum()), first
        usable, values = frames.usable(), frames.values
        run, rows = np.cumsum(starts | ~usable), np.flatnonzero(usable)
        if len(rows) < len(usable):
            self.left_out += len(usable) - len(rows)
            run, values = run[rows], {name: column[:, rows] for name, column in values.items()}
        if TIME in values:
            steps, within = np.diff(values[TIME][0].astype(float)), run[1:] == run[:-1]
            self.steps.add(steps[within])
            if self.steps.backward and not self.backward:
                self.backward = _place(frames, int(rows[((steps <= 0) & within).argmax() + 1]))
        for start in range(0, len(run), BLOCK):
            part = slice(start, start + BLOCK + 2 * MAX_LAG)
            self._summarise(
                {key: values[key][:, part].astype(float) for key in (STATE, ACTION) if key in values}, run[part]
            )

    def _count(self, frames: Frames, starts: Integers) -> None:
        sizes = np.diff(starts, append=len(frames.episode))
        columns = (each.tolist() for each in (starts, sizes, frames.episode[starts], frames.file[starts]))
        for start, size, episode, file in zip(*columns, strict=True):
            rows = self.episodes.setdefault(episode, Tally(self.frames + start, 0, frames.shards[file]))
            if not self.scattered and rows.start + rows.count != self.frames + start:
                self.scattered = Place(frames.shards[file], episode)
            rows.count += size
        self.frames += len(frames.episode)

    def _summarise(self, values: Mapping[str, Floats], run: Integers) -> None:
        """`values` runs on into the next block, for the lags."""
        for name, block in values.items():
            self.moments.setdefault(name, Moments(len(block))).add(block[:, :BLOCK])
        if ACTION in values:
            self.limits = self.limits or Limits(len(values[ACTION]))
            self.limits.add(values[ACTION][:, :BLOCK])
        if len(values) == 2:
            self.lags = self.lags or Lags(min(map(len, values.values())))
            self.lags.add(values[STATE], values[ACTION], run)


def _place(frames: Frames, row: int) -> Place:
    return Place(frames.shards[frames.file[row]], int(frames.episode[row]))
