"""Errors summed up by slice, by time since the zig, and on the rows that two estimators both answered."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from msgspec import Struct

from gate.stats.bootstrap import rank
from gate.tma.points import FINAL
from gate.tma.scoring import GROSS_RANGE_REL, METRICS, ScenarioScores, ScoredRows, common, curve_times
from gate.tma.tables import ComparisonRow, CurveRow, MetricRow
from gate.tma.truth import Flags, Floats

Figures = dict[str, Any]


def metric_rows(scores: ScenarioScores, slices: Mapping[str, Flags]) -> Iterator[MetricRow]:
    for name, members in slices.items():
        for point, everywhere in scores.points.items():
            rows = everywhere.of(members)
            figures = _figures(rows)
            if point == FINAL:
                figures |= _percentiles("position_window_m", scores.window[members])
            excluded = int(members.sum()) - len(rows)
            yield MetricRow(
                estimator=scores.file.label, slice=name, point=point, n=len(rows), excluded=excluded, **figures
            )


def curve_rows(scores: ScenarioScores) -> Iterator[CurveRow]:
    times = curve_times(scores.curve.since_zig)
    order = np.argsort(times, kind="stable")
    for time, first, count in zip(*np.unique(times[order], return_index=True, return_counts=True), strict=True):
        figures = _only(CurveRow, _figures(scores.curve.select(order[first : first + count])))
        yield CurveRow(estimator=scores.file.label, t_since_zig_s=int(time), n=int(count), **figures)


def comparison_rows(
    scores: ScenarioScores, reference: ScenarioScores, slices: Mapping[str, Flags]
) -> Iterator[ComparisonRow]:
    for name, members in slices.items():
        for point in (point for point in scores.points if point in reference.points):
            scored = [rows.of(members) for rows in (scores.points[point], reference.points[point])]
            answered = [rows.select(np.isfinite(rows.errors.max(axis=0))) for rows in scored]
            ours, theirs = common(*answered)
            figures = _figures(ours) | {f"{key}_ref": value for key, value in _figures(theirs).items()}
            for side, some, rows in zip(("estimator", "reference"), answered, scored, strict=True):
                figures[f"coverage_{side}"] = len(some) / len(rows) if len(rows) else np.inf
            yield ComparisonRow(
                estimator=scores.file.label,
                reference=reference.file.label,
                slice=name,
                point=point,
                n_common=len(ours),
                **_only(ComparisonRow, figures),
            )


def percentile(values: Floats, p: float) -> float:
    position = rank(p, len(values)) - 1
    return float(np.partition(values, position)[position])


def _figures(rows: ScoredRows) -> Figures:
    if not len(rows):
        return {}
    figures: Figures = {
        "gross_error_rate": float(np.mean(rows.errors[0] > GROSS_RANGE_REL)),
        "non_converged_rate": float(np.mean(~rows.converged)),
    }
    for metric, errors in zip(METRICS, rows.errors, strict=False):
        figures |= _percentiles(metric, errors)
    positions = rows.errors[3][np.isfinite(rows.errors[3])]
    if positions.size:
        figures["position_m_mean"] = float(positions.mean())
    return figures


def _percentiles(metric: str, values: Floats) -> Figures:
    return {f"{metric}_median": percentile(values, 0.5), f"{metric}_p90": percentile(values, 0.9)}


def _only(row: type[Struct], figures: Figures) -> Figures:
    return {key: value for key, value in figures.items() if key in row.__struct_fields__}
