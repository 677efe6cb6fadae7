"""Timings from a benchmark harness. Rounds in one process share its luck, so the process is the unit of evidence."""

import math

import numpy as np
from msgspec.structs import replace

from gate.items import PROCESS
from gate.items.keys import count_distinct
from gate.items.lookup import Scale, Table
from gate.items.units import Units
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats.estimator import Estimator

ENOUGH = 5
"""From this many processes in each arm, their own spread is the noise."""
ASSUMED_NOISE = 0.1
"""The standard deviation between processes on a shared runner, as a share of the time."""


def count(table: Table, arm: str) -> int:
    """The processes behind each of an arm's tasks; 0 where the files are not of benchmark timings."""
    if PROCESS not in table.items.labels:
        return 0
    rows = table.rows[arm]
    codes = table.items.labels[PROCESS].codes[rows].astype(np.int64)
    tasks = table.tasks.codes[rows] if table.tasks else np.zeros(len(codes), dtype=np.int64)
    return min(count_distinct(codes[tasks == task]) for task in np.unique(tasks).tolist())


def are_enough(table: Table, check: Check) -> bool:
    return all(count(table, arm) >= ENOUGH for arm in filter(None, (check.arm, check.reference)))


def noise(table: Table, check: Check, measured: float | None) -> float:
    """The relative error that the arms' processes add to a check. `measured` is that of one process, if it is known."""
    arms = list(filter(None, (check.arm, check.reference)))
    timed = PROCESS in table.items.labels and not check.cluster
    each = check.run_noise if check.run_noise is not None else (measured or ASSUMED_NOISE) if timed else 0.0
    if not (each and timed):
        return each * math.sqrt(len(arms))
    each = max(each, *(_spread(table, arm, str(check.metric)) for arm in arms))
    return each * math.sqrt(sum(1 / count(table, arm) for arm in arms))


def widened(found: Measurement, check: Check, scale: Scale, error: float, reference: Units) -> Measurement:
    """`error` is a share of the metric's range, or else of the value."""
    from gate.stats.run_noise import AcrossRuns

    size = scale.width if scale.bounded else abs(float(np.nanmean(reference.values)))

    def across(estimator: Estimator) -> Estimator:
        relative = estimator.value > 0 and not (check.minus or (scale.bounded and not check.over))
        if not (math.isfinite(estimator.value) and (relative or size)):
            return estimator
        return AcrossRuns(estimator, error if relative else error * size, relative=relative)

    strictest = found.strictest and across(found.strictest)
    return replace(found, estimator=across(found.estimator), strictest=strictest, pooled=None, run_noise=error)


def _spread(table: Table, arm: str, metric: str) -> float:
    """The standard deviation of the processes' mean log times, each task taken from its own mean."""
    rows = table.rows[arm]
    values = table.items.metrics[metric][rows]
    timed = np.isfinite(values) & (values > 0)
    logs = np.log(values[timed])
    tasks = table.tasks.codes[rows][timed] if table.tasks else np.zeros(len(logs), dtype=np.intp)
    logs -= (np.bincount(tasks, logs) / np.maximum(np.bincount(tasks), 1))[tasks]
    processes = np.unique(table.items.labels[PROCESS].codes[rows][timed], return_inverse=True)[1]
    means = np.bincount(processes, logs) / np.bincount(processes)
    return float(means.std(ddof=1)) if len(means) > 1 else 0.0
