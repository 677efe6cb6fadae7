"""The bootstrap intervals of a report. Columns of one length are resampled together, since they share their draws."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from msgspec import Struct

from gate.stats import bootstrap
from gate.tma.predictions import NAIVE, PER_TIMESTEP
from gate.tma.scoring import METRICS, ScenarioScores, ScoredRows, common
from gate.tma.slices import OVERALL, SIGMA
from gate.tma.summary import percentile
from gate.tma.tables import Intervals, MedianInterval, RatioInterval
from gate.tma.truth import Flags, Floats

ALPHA = 0.05
THREADS = 2


class _Wanted(Struct, frozen=True):
    """The median of one column, or the ratio of two columns' medians."""

    estimator: str
    slice: str
    point: str
    metric: str
    columns: tuple[Floats, ...]


def intervals(
    estimators: Mapping[str, ScenarioScores],
    slices: Mapping[str, Flags],
    points: Sequence[str],
    *,
    extra_slice: str | None,
    resamples: int,
    seed: int,
) -> Intervals:
    """Medians on `overall` and each noise level, and ratios to naive on `overall`; both on `extra_slice` too."""
    wanted = [item for item in _wanted(estimators, slices, points, extra_slice) if len(item.columns[0])]
    resampled = iter(_resampled([column for item in wanted for column in item.columns], resamples, seed))
    medians, ratios = [], []
    for item in wanted:
        found = [np.r_[percentile(column, 0.5), next(resampled)] for column in item.columns]
        values = bootstrap.ratios(*found) if len(found) == 2 else found[0]
        value, (lo, hi) = float(values[0]), map(float, bootstrap.bounds(values[1:], ALPHA))
        row = {"estimator": item.estimator, "slice": item.slice, "point": item.point, "metric": item.metric}
        n = len(item.columns[0])
        if len(found) == 2:
            ratios.append(RatioInterval(**row, reference=NAIVE, n=n, ratio=value, lo=lo, hi=hi))
        else:
            medians.append(MedianInterval(**row, n=n, median=value, lo=lo, hi=hi))
    return Intervals(level=1 - ALPHA, resamples=resamples, seed=str(seed), medians=tuple(medians), ratios=tuple(ratios))


def _wanted(
    estimators: Mapping[str, ScenarioScores],
    slices: Mapping[str, Flags],
    points: Sequence[str],
    extra_slice: str | None,
) -> Iterator[_Wanted]:
    def at(label: str, point: str, name: str) -> ScoredRows:
        return estimators[label].points[point].of(slices[name])

    names = [name for name in slices if name in (OVERALL, extra_slice) or name.startswith(SIGMA)]
    for label in (label for label in estimators if label.endswith(PER_TIMESTEP)):
        for point in points:
            for name in names:
                rows = at(label, point, name)
                for metric, errors in zip(METRICS, rows.errors, strict=False):
                    yield _Wanted(label, name, point, metric, (errors,))
                if name in (OVERALL, extra_slice) and label != NAIVE and NAIVE in estimators:
                    pair = common(rows, at(NAIVE, point, name))
                    yield _Wanted(label, name, point, METRICS[0], tuple(side.errors[0] for side in pair))


def _resampled(columns: Sequence[Floats], resamples: int, seed: int) -> list[Floats]:
    """Each column's resampled medians. A column that occurs twice, as naive's does, is resampled once."""
    keys = [column.tobytes() for column in columns]
    by_length: dict[int, dict[bytes, Floats]] = defaultdict(dict)
    for key, column in zip(keys, columns, strict=True):
        by_length[len(column)][key] = column

    def resample(length: int) -> dict[bytes, Floats]:
        group = by_length[length]
        medians = bootstrap.resampled_quantiles(list(group.values()), 0.5, resamples=resamples, seed=seed)
        return dict(zip(group, medians, strict=True))

    with ThreadPoolExecutor(THREADS) as pool:
        groups = pool.map(resample, sorted(by_length, reverse=True))
        found = {key: medians for group in groups for key, medians in group.items()}
    return [found[key] for key in keys]
