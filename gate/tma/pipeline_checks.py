"""G0: the checks, computed by code, that the generator, the solver and the scoring agree on noise-free truth."""

from collections.abc import Callable

import numpy as np

from gate.errors import GateError, listing
from gate.measure.evidence import Computed
from gate.tma.experiment import Experiment
from gate.tma.geometry import independent_geometry
from gate.tma.points import TOLERANCE_S
from gate.tma.predictions import PER_TIMESTEP, Predictions, batches
from gate.tma.refine import refine
from gate.tma.scoring import ScoredRows, joined, row_errors, scored_rows
from gate.tma.truth import Truth

TOLERANCES = {"relative range": 0.001, "course (deg)": 0.1, "speed (kt)": 0.01}
TIMESTEP_SCENARIOS = 1000
SETTLING_S = 60
RESIDUAL_RAD = 1e-6
SWING_RAD = 0.001
"""The range tolerance, across the line of sight."""
REFINED_AT_ONCE = 256


def final_recovery(experiment: Experiment) -> Computed:
    truth = experiment.truth
    rows = joined([scored_rows(truth, batch) for batch in batches(_only(experiment, "classical"), truth)])
    for at, scenario in enumerate(truth.scenarios):
        drawn = scenario.parameters
        valid = truth.observations(at, np.arange(scenario.samples))[2]
        if drawn.noise_sigma_rad or drawn.dropout_fraction or not valid.all():
            detail = f"{truth.name(at)} has noise or dropouts, and G0 needs a split with neither"
            return Computed(holds=False, detail=detail, n=len(truth))
    return _finding(len(truth), _unconverged(truth, rows) or _astray(truth, rows), _largest(rows))


def timestep_recovery(experiment: Experiment) -> Computed:
    truth = experiment.truth
    n = min(len(truth), TIMESTEP_SCENARIOS)
    parts, predicted = [], np.zeros(len(truth), dtype=np.intp)
    zigs = np.array([scenario.zig_index for scenario in truth.scenarios])
    for batch in batches(_only(experiment, f"classical{PER_TIMESTEP}"), truth, required=n):
        parts.append(scored_rows(truth, batch).select(batch.scenario < n))
        predicted[batch.scenarios] = np.add.reduceat(batch.sample > zigs[batch.scenario], batch.firsts, dtype=np.intp)
    rows = joined(parts)
    settled = rows.select(rows.since_zig >= SETTLING_S - TOLERANCE_S)
    fault = _unconverged(truth, rows) or _astray(truth, settled)
    for at in np.flatnonzero((predicted < truth.samples - zigs - 1)[:n])[:1]:
        fault = fault or f"{truth.name(at)} lacks a row for some sample after the zig"
    if not len(settled):
        return _finding(n, fault or f"no row lies {SETTLING_S} s or more after the zig", "")
    return _finding(n, fault, f"from {SETTLING_S} s after the zig, {_largest(settled)}")


def bearing_residuals(experiment: Experiment) -> Computed:
    truth = experiment.truth
    parts = []
    rms, swing = np.zeros((2, len(truth)))
    for batch in batches(_only(experiment, "classical"), truth):
        for some in np.split(batch.lasts, range(REFINED_AT_ONCE, len(batch.counts), REFINED_AT_ONCE)):
            scenario, sample, converged = batch.scenario[some], batch.sample[some], batch.converged[some]
            refined = refine(truth, scenario, sample, batch.estimate[:, some])
            rms[scenario], swing[scenario] = np.where(converged, refined.rms, np.inf), refined.swing
            errors = row_errors(truth, scenario, sample, refined.estimate, converged)
            parts.append(ScoredRows(scenario, batch.time[some] - truth.zig_time[scenario], converged, errors))
    rows = joined(parts)
    worst = rms.argmax()
    largest = f"the largest RMS bearing residual is {rms[worst]:.2g} rad"
    fault = _unconverged(truth, rows)
    if not fault and rms[worst] > RESIDUAL_RAD:
        fault = f"{largest}, in {truth.name(worst)}"
    if not fault and (astray := _astray(truth, rows)):
        fault = f"once refined, {astray}"
    for at in np.flatnonzero(~(swing <= SWING_RAD))[:1]:
        fault = fault or f"in {truth.name(at)}, x_m and y_m lie {swing[at]:.2g} rad off the fitted bearing"
    return Computed(
        holds=not fault, detail=fault or largest, value=float(rms[worst]), threshold=RESIDUAL_RAD, n=len(truth)
    )


def naive_reproduces(experiment: Experiment) -> Computed:
    fits = [file for file in experiment.files if file.estimator == "naive"]
    groups = [[file for file in fits if file.mode == mode] for mode in ("final", "per_timestep")]
    groups = [group for group in groups if len({file.path.resolve() for file in group}) > 1]
    if not groups:
        raise GateError(
            f"G0 needs two prediction files of naive in one mode, from two fits; found {listing(f.path for f in fits)}."
            " Fit it again, and write the second file beside the first."
        )
    for first, *others in groups:
        expected = experiment.metrics(experiment.score(first))
        for other in others:
            if experiment.metrics(experiment.score(other)) != expected:
                return _finding(
                    len(experiment.truth), f"{first.path.name} and {other.path.name} give different metrics", ""
                )
    names = listing(file.path.name for group in groups for file in group)
    return _finding(len(experiment.truth), None, f"identical metrics from {names}")


CHECKS: dict[str, Callable[[Experiment], Computed]] = {
    "classical-recovers-noise-free-truth": final_recovery,
    "classical-per-timestep-recovers": timestep_recovery,
    "bearing-residuals-at-float32-precision": bearing_residuals,
    "independent-geometry": lambda experiment: independent_geometry(experiment.truth),
    "naive-baseline-reproduces": naive_reproduces,
}


def _only(experiment: Experiment, label: str) -> Predictions:
    files = [file for file in experiment.files if file.label == label]
    if len(files) != 1:
        raise GateError(
            f"{experiment.folder / 'predictions'}: G0 needs one file of {label}; found "
            f"{listing(file.path.name for file in files) or 'none'}. Write one in each mode, final and per_timestep."
        )
    return files[0]


def _finding(n: int, fault: str | None, otherwise: str) -> Computed:
    return Computed(holds=not fault, detail=fault or otherwise, n=n)


def _unconverged(truth: Truth, rows: ScoredRows) -> str | None:
    failed = np.flatnonzero(~rows.converged)
    if not failed.size:
        return None
    return f"{failed.size:,} of {len(rows):,} rows did not converge, the first in {_place(truth, rows, failed[0])}"


def _astray(truth: Truth, rows: ScoredRows) -> str | None:
    for (name, tolerance), errors in zip(TOLERANCES.items(), rows.errors, strict=False):
        if beyond := np.count_nonzero(errors > tolerance):
            return (
                f"{beyond:,} of {len(rows):,} rows have a {name} error above {tolerance:g}; the largest is "
                f"{errors.max():.3g}, in {_place(truth, rows, errors.argmax())}"
            )
    return None


def _largest(rows: ScoredRows) -> str:
    worst = (f"{name} {errors.max():.2g}" for name, errors in zip(TOLERANCES, rows.errors, strict=False))
    return f"the largest errors are {listing(worst)}"


def _place(truth: Truth, rows: ScoredRows, row: np.integer) -> str:
    return f"{truth.name(rows.scenario[row])} at zig{rows.since_zig[row]:+g}s"
