"""Prediction files, read as a stream of batches so that memory does not grow with the file."""

import math
import struct
from collections.abc import Iterator
from itertools import starmap
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import astuple

from gate.errors import GateError, listing
from gate.git.digests import file_digest, matches
from gate.tma import ndjson
from gate.tma.truth import Flags, Floats, Indices, Truth

Mode = Literal["final", "per_timestep"]

PER_TIMESTEP = ":per_timestep"
NAIVE = f"naive{PER_TIMESTEP}"
BATCH_ROWS = 1 << 14
_ABSENT = -math.inf
"""JSON cannot hold this number, so it tells a missing key from a null."""


class _Header(Struct):
    record: Literal["header"]
    estimator: Annotated[str, Meta(min_length=1, max_length=200)]
    mode: Mode
    dataset_digest: Annotated[str, Meta(max_length=200)]


class _Row(Struct, gc=False):
    timestamp_s: float
    converged: bool
    range_m: float | None = _ABSENT
    course_rad: float | None = _ABSENT
    speed_mps: float | None = _ABSENT
    x_m: float | None = _ABSENT
    y_m: float | None = _ABSENT


class _Line(Struct, gc=False):
    record: Literal["prediction"]
    estimator: str
    mode: Mode
    scenario_index: int
    rows: Annotated[list[_Row], Meta(min_length=1)]


_COLUMNS = _Row.__struct_fields__
_PACK = struct.Struct(f"{len(_COLUMNS)}d").pack
_LINE = msgspec.json.Decoder(_Line)


class Predictions(Struct, frozen=True):
    """A file of which only the header has been read."""

    path: Path
    estimator: str
    mode: Mode
    dataset_digest: str

    @property
    def label(self) -> str:
        return self.estimator + PER_TIMESTEP * (self.mode == "per_timestep")


class Batch(Struct, frozen=True, kw_only=True):
    """The rows of some whole scenarios. `scenarios` and `counts` have an entry a scenario, the rest one a row."""

    scenarios: Indices
    counts: Indices
    scenario: Indices
    sample: Indices
    time: Floats
    converged: Flags
    estimate: Floats
    """Five columns: range, course, speed, x and y."""
    size: int
    """The bytes that it took in the file."""

    @property
    def firsts(self) -> Indices:
        return np.cumsum(self.counts) - self.counts

    @property
    def lasts(self) -> Indices:
        return np.cumsum(self.counts) - 1


def open_predictions(path: Path) -> Predictions:
    header = ndjson.header(path, ndjson.lines(path), _Header)
    if header.estimator.endswith(PER_TIMESTEP):
        raise GateError(f"{path}: the estimator is '{header.estimator}'. Leave out '{PER_TIMESTEP}': `mode` says that.")
    return Predictions(path, header.estimator, header.mode, header.dataset_digest.lower().removeprefix("sha256:"))


def check_digest(file: Predictions, truth: Truth) -> None:
    if not matches(truth.path, file.dataset_digest):
        raise GateError(
            f"{file.path} was made from another truth file: its dataset_digest is {file.dataset_digest}, and "
            f"{truth.path} has SHA-256 {file_digest(truth.path)}. Predict again, or name the right file with --truth."
        )


def batches(file: Predictions, truth: Truth, *, required: int | None = None) -> Iterator[Batch]:
    """Every row of the file. It must hold each scenario once, or each of the first `required`."""
    lines = ndjson.lines(file.path)
    next(lines)
    seen = bytearray(len(truth))
    scenarios: list[int] = []
    packed: list[bytes] = []
    rows = size = 0
    for number, text in lines:
        line = ndjson.decode(_LINE, text, file.path, f"line {number}")
        scenarios.append(_admit(file, truth, number, line, seen))
        packed.append(_packed(line.rows))
        rows += len(line.rows)
        size += len(text)
        if rows >= BATCH_ROWS:
            yield _batch(file, truth, scenarios, packed, size)
            scenarios, packed, rows, size = [], [], 0, 0
    if scenarios:
        yield _batch(file, truth, scenarios, packed, size)
    if missing := [truth.scenarios[position].index for position, found in enumerate(seen[:required]) if not found]:
        raise GateError(
            f"{file.path} lacks {len(missing):,} of the scenarios in {truth.path}: {listing(missing, most=5)}. "
            "If it was cut short, write it again; a scenario with no estimate keeps its rows, with converged false."
        )


def _admit(file: Predictions, truth: Truth, number: int, line: _Line, seen: bytearray) -> int:
    """The position of the line's scenario, which is marked as seen."""
    position = truth.positions.get(line.scenario_index)
    if line.estimator != file.estimator or line.mode != file.mode:
        problem = f"'{line.estimator}' ({line.mode}) is not the header's estimator. Write one file for each"
    elif position is None:
        problem = f"scenario {line.scenario_index} is not in {truth.path}. Copy scenario_index from its metadata.index"
    elif seen[position]:
        problem = f"scenario {line.scenario_index} is repeated. Predict each scenario once"
    else:
        seen[position] = True
        return position
    raise GateError(f"{file.path}, line {number}: {problem}.")


def _packed(rows: list[_Row]) -> bytes:
    try:
        return b"".join(starmap(_PACK, map(astuple, rows)))
    except struct.error:  # A null, which numpy reads as NaN.
        return np.array(list(map(astuple, rows)), dtype=np.float64).tobytes()


def _batch(file: Predictions, truth: Truth, positions: list[int], packed: list[bytes], size: int) -> Batch:
    columns = np.frombuffer(b"".join(packed)).reshape(-1, len(_COLUMNS)).T.copy()
    scenarios = np.array(positions, dtype=np.intp)
    counts = np.array([len(rows) for rows in packed], dtype=np.intp) // (8 * len(_COLUMNS))
    scenario = scenarios.repeat(counts)
    time, converged, estimate = columns[0], columns[1] != 0, columns[2:]
    with np.errstate(over="ignore"):
        sample = np.floor(time / truth.dt[scenario] + 0.5)

    def refuse(wrong: Flags, problem: str) -> None:
        if wrong.any():
            row = wrong.argmax()
            raise GateError(f"{file.path}, {truth.name(scenario[row])}: the row at {time[row]:g} s {problem}.")

    refuse((sample < 0) | (sample >= truth.samples[scenario]), "lies outside the scenario. Give timestamp_s in seconds")
    repeated = np.r_[False, (sample[1:] <= sample[:-1]) & (scenario[1:] == scenario[:-1])]
    refuse(repeated, "is not a sample later than the one before. Write one row a sample, in order of time")
    for name, column in zip(_COLUMNS[2:], estimate, strict=True):
        refuse((column == _ABSENT) & converged, f"converged, but has no {name}. Add it")
    return Batch(
        scenarios=scenarios,
        counts=counts,
        scenario=scenario,
        sample=sample.astype(np.intp),
        time=time,
        converged=converged,
        estimate=estimate,
        size=size,
    )
