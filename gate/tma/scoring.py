"""One estimator's errors, kept only for the rows that the reports use."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from gate.errors import GateError
from gate.tma.points import CURVE_STEP_S, FINAL, TOLERANCE_S, seconds_after_zig
from gate.tma.predictions import Batch, Predictions, batches
from gate.tma.truth import Flags, Floats, Indices, Truth

METRICS = ("range_rel", "course_deg", "speed_kt")
KNOT_MPS = 1852 / 3600
GROSS_RANGE_REL = 0.5
EVERY_ROW = slice(None)
_CURVE = "curve"


class ScoredRows(Struct, frozen=True):
    """Scored rows, in the truth's order."""

    scenario: Indices
    since_zig: Floats
    converged: Flags
    errors: Floats
    """Four columns: the METRICS, then the position error in metres."""

    def __len__(self) -> int:
        return len(self.scenario)

    def select(self, chosen: Flags | Indices) -> "ScoredRows":
        rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return ScoredRows(*(column.take(rows, axis=-1) for column in astuple(self)))

    def of(self, scenarios: Flags) -> "ScoredRows":
        """The rows of a slice."""
        return self.select(scenarios[self.scenario])

    def same_rows(self, other: "ScoredRows") -> bool:
        return np.array_equal(self.scenario, other.scenario) and np.array_equal(self.since_zig, other.since_zig)


class ScenarioScores(Struct, frozen=True, kw_only=True):
    """`window`, `counts` and `clocks` have an entry for each scenario."""

    file: Predictions
    points: dict[str, ScoredRows]
    curve: ScoredRows
    window: Floats
    """The mean of the finite position errors."""
    counts: Indices
    clocks: Indices
    """A hash of the timestamps, to compare estimators by."""


def row_errors(truth: Truth, scenario: Indices, sample: Indices, estimate: Floats, converged: Flags) -> Floats:
    """The four errors of each row: +inf where it did not converge or gives no number."""
    target = truth.target(scenario, sample)
    position, (course, speed) = target[1:3], target[3:]
    distance = _distance(position, truth.ownship(scenario, sample)[1:3])
    with np.errstate(all="ignore"):
        for row in np.flatnonzero(~(np.isfinite(distance + course + speed) & (distance > 0)))[:1]:
            raise GateError(
                f"{truth.path}, {truth.name(scenario[row])}: at sample {sample[row]} the tracks are not finite, "
                "or the range is 0. Correct the generator."
            )
        turn = np.fmod(np.abs(estimate[1] - course), 2 * np.pi)
        errors = np.array(
            [
                np.abs(estimate[0] - distance) / distance,
                np.degrees(np.minimum(turn, 2 * np.pi - turn)),
                np.abs(estimate[2] - speed) / KNOT_MPS,
                _distance(estimate[3:], position),
            ]
        )
    errors[np.isnan(errors) | ~converged] = np.inf
    return errors


def scored_rows(truth: Truth, batch: Batch, chosen: Indices | slice = EVERY_ROW) -> ScoredRows:
    scenario, converged = batch.scenario[chosen], batch.converged[chosen]
    errors = row_errors(truth, scenario, batch.sample[chosen], batch.estimate[:, chosen], converged)
    return ScoredRows(scenario, batch.time[chosen] - truth.zig_time[scenario], converged, errors)


def score(file: Predictions, truth: Truth, points: Sequence[str], advance: Callable[[int], None]) -> ScenarioScores:
    """Score `final`, and in per-timestep mode the points and the curve. `advance` is told the bytes just read."""
    parts: dict[str, list[ScoredRows]] = defaultdict(list)
    window = np.full(len(truth), np.inf)
    counts, clocks = np.zeros((2, len(truth)), dtype=np.intp)
    for batch in batches(file, truth):
        marks = _marks(truth, batch, points, timed=file.mode == "per_timestep")
        kept = np.flatnonzero(np.logical_or.reduce(list(marks.values())))
        rows = scored_rows(truth, batch, kept)
        for name, marked in marks.items():
            parts[name].append(rows.select(marked[kept]))
        window[batch.scenarios] = _window_means(truth, batch)
        counts[batch.scenarios] = batch.counts
        spans = zip(batch.firsts.tolist(), batch.lasts.tolist(), strict=True)
        clocks[batch.scenarios] = [hash(batch.time[first : last + 1].tobytes()) for first, last in spans]
        advance(batch.size)
    found = {name: joined(rows) for name, rows in parts.items()}
    return ScenarioScores(file=file, curve=found.pop(_CURVE), points=found, window=window, counts=counts, clocks=clocks)


def curve_times(since_zig: Floats) -> Floats:
    """The nearest curve point to each time."""
    return np.rint(since_zig / CURVE_STEP_S) * CURVE_STEP_S


def joined(parts: Sequence[ScoredRows]) -> ScoredRows:
    rows = ScoredRows(*(np.concatenate(columns, axis=-1) for columns in zip(*map(astuple, parts), strict=True)))
    return rows.select(np.argsort(rows.scenario, kind="stable"))


def common(first: ScoredRows, second: ScoredRows) -> tuple[ScoredRows, ScoredRows]:
    """Both at one point, cut down to the scenarios that they share."""
    return first.select(np.isin(first.scenario, second.scenario)), second.select(
        np.isin(second.scenario, first.scenario)
    )


def _marks(truth: Truth, batch: Batch, points: Sequence[str], *, timed: bool) -> dict[str, Flags]:
    """The rows at each point, and those on the curve."""
    since_zig = batch.time - truth.zig_time[batch.scenario]
    marks = {FINAL: np.zeros(len(since_zig), dtype=bool)}
    marks[FINAL][batch.lasts] = True
    for point in (point for point in points if timed and point != FINAL):
        marks[point] = np.abs(since_zig - seconds_after_zig(point)) <= TOLERANCE_S
    nearest = curve_times(since_zig)
    return marks | {_CURVE: timed & (nearest > 0) & (np.abs(since_zig - nearest) <= TOLERANCE_S)}


def _window_means(truth: Truth, batch: Batch) -> Floats:
    errors = _distance(batch.estimate[3:], truth.target(batch.scenario, batch.sample)[1:3])
    finite = np.isfinite(errors) & batch.converged
    counts = np.add.reduceat(finite, batch.firsts, dtype=np.intp)
    totals = np.add.reduceat(np.where(finite, errors, 0), batch.firsts)
    return np.where(counts > 0, totals / np.maximum(counts, 1), np.inf)


def _distance(first: Floats, second: Floats) -> Floats:
    with np.errstate(all="ignore"):
        east, north = first - second
        return np.asarray(np.sqrt(east**2 + north**2))
