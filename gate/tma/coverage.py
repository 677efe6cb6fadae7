"""What raw predictions show and a report cannot: which rows each estimator predicted, and each one's error."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from gate.tma.points import FINAL, TOLERANCE_S, seconds_after_zig
from gate.tma.predictions import NAIVE
from gate.tma.scoring import METRICS, ScenarioScores
from gate.tma.truth import Flags, Floats, Truth


class Coverage(Struct, frozen=True):
    truth: Truth
    scores: Mapping[str, ScenarioScores]
    slices: Mapping[str, Flags]

    def errors(self, label: str, slice_name: str, point: str, metric: str) -> Floats:
        return np.asarray(self.scores[label].points[point].of(self.slices[slice_name]).errors[METRICS.index(metric)])

    def same_rows(self, first: str, second: str, point: str | None) -> bool:
        """Whether two estimators were scored on the same scenarios and times: at a point, or along the curve."""
        ours, theirs = self.scores[first], self.scores[second]
        return ours.points[point].same_rows(theirs.points[point]) if point else ours.curve.same_rows(theirs.curve)

    def skipped(self, label: str, point: str) -> str | None:
        """Scenarios that last until the point, but have no row there. All estimators could drop the same hard ones."""
        if point == FINAL or not seconds_after_zig(point):
            return None
        truth = self.truth
        time = truth.zig_time + seconds_after_zig(point)
        sample = np.rint(time / truth.dt)
        lacking = (sample < truth.samples) & (np.abs(sample * truth.dt - time) <= TOLERANCE_S)
        lacking[self.scores[label].points[point].scenario] = False
        if not lacking.any():
            return None
        return (
            f"{label} has no row at {point} in {lacking.sum():,} of the scenarios that last that long, such as "
            f"{truth.name(lacking.argmax())}. Keep such a row, with converged false"
        )

    def mismatch(self) -> str | None:
        """The first estimator whose timestamps are not naive's. One in final mode is held to naive's last row."""
        naive = self.scores.get(NAIVE) or self.scores["naive"]
        for label, scores in self.scores.items():
            timed = scores.file.mode == "per_timestep"
            if timed:
                differs = (scores.counts != naive.counts) | (scores.clocks != naive.clocks)
            else:
                differs = scores.points[FINAL].since_zig != naive.points[FINAL].since_zig
            if differs.any():
                at = differs.argmax()
                ours, theirs = scores.counts[at], naive.counts[at]
                counted = f"{ours} rows where naive has {theirs}"
                how = counted if timed and ours != theirs else "other timestamps than naive"
                return f"{label} has {how} in {self.truth.name(at)} ({differs.sum():,} of {len(differs):,} differ)"
        return None
