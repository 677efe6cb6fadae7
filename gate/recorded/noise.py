"""What repeated runs show of an evaluation's own noise."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from gate.items import ITEM, TASK
from gate.items.units import Codes
from gate.recorded.drift import run_noise
from gate.recorded.lineage import Past, RunsByItem
from gate.stats import student
from gate.stats.sample import Floats

RUNS = 20
"""How many of the latest runs are used."""


class Flaky(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An item whose score went both up and down. Its id is a hash if it was made from an input."""

    task: str = ""
    item: str
    flips: int
    runs: int


def flaky(runs: Sequence[Past], metric: str) -> list[Flaky]:
    """The items of the first run that flip most, first. One that broke once, or was mended once, is not flaky."""
    grid = RunsByItem(runs[0].roster)
    if not grid.by_id:
        return []
    scores = grid.rows(runs, metric)
    ups, downs = _flips(scores)
    flips, seen = ups + downs, np.count_nonzero(~np.isnan(scores), axis=0)
    found = np.flatnonzero((ups > 0) & (downs > 0))
    return [
        Flaky(task=grid.label(TASK)[at], item=grid.label(ITEM)[at], flips=int(flips[at]), runs=int(seen[at]))
        for at in found[np.argsort(-flips[found], kind="stable")].tolist()
    ]


def _flips(scores: Floats) -> tuple[Codes, Codes]:
    """A flip is a step of more than half the span of all scores. An unscored run is passed over."""
    ups, downs, last = np.zeros(scores.shape[1], int), np.zeros(scores.shape[1], int), scores[0]
    half = (np.fmax.reduce(scores, axis=None) - np.fmin.reduce(scores, axis=None)) / 2
    for row in scores[1:]:
        ups += row - last > half
        downs += last - row > half
        last = np.where(np.isnan(row), last, row)
    return ups, downs


def between_runs(runs: Sequence[Past], metric: str) -> float | None:
    """For a timing: the standard deviation of the logarithm of a run's level. None with too few runs.

    Its users take it as known, so it is raised by as much as Student's t exceeds the normal quantile.
    """
    scores = RunsByItem(runs[0].roster).rows(runs[:RUNS], metric)
    found = run_noise(np.log(np.where(scores > 0, scores, np.nan)))
    return found and found * student.quantile(0.05, len(scores) / 2) / student.quantile(0.05, math.inf)
