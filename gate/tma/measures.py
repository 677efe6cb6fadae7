"""A check's statistic, looked up in a report. Raw predictions and stored reports both come through here."""

import math
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, listing, unknown
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats.bootstrap import ratios
from gate.stats.estimator import Estimator
from gate.stats.methods import Sample, estimator
from gate.tma.coverage import Coverage
from gate.tma.scoring import METRICS
from gate.tma.slices import OVERALL
from gate.tma.tables import CurveRow, MedianInterval, MetricRow, RatioInterval, Report
from gate.verdict import Arm, finite

AGREEMENT = 1e-9

Interval = MedianInterval | RatioInterval


class Estimate(Struct, Estimator, frozen=True):
    """A value from a report, with the one interval that the report holds for it, if any."""

    value: float
    method: str = "nearest rank"
    bounds: tuple[float, float] = (-math.inf, math.inf)
    level: float = 1.0

    def interval(self, alpha: float) -> tuple[float, float]:
        if 1 - alpha > self.level + AGREEMENT:
            raise GateError(f"the TMA intervals have level {self.level:g}, and a check needs {1 - alpha:g}.")
        return self.bounds

    def p_value(self, null: float) -> None:
        return None


class Measures:
    """`label` turns an arm into an estimator's label. `coverage` is None for stored reports, with only counts."""

    def __init__(self, report: Report, origin: str, label: Callable[[str], str], coverage: Coverage | None) -> None:
        self.report = report
        self._origin = origin
        self._label = label
        self._coverage = coverage
        self._metrics = {_place(row): row for row in report.metrics}
        self._intervals: dict[tuple[str | None, ...], Interval] = {}
        if report.intervals:
            self._intervals |= {(*_place(row), row.metric, None): row for row in report.intervals.medians}
            self._intervals |= {(*_place(row), row.metric, row.reference): row for row in report.intervals.ratios}

    def at(self, check: Check, slice_name: str, point: str) -> Measurement:
        """The check on one slice at one point. An arm that only stands beside another may lack its figures."""
        label, aside = self._label(check.arm or ""), check.arm in (*check.beside, *check.same_n_as)
        row = self._metrics.get((label, slice_name, point))
        if row is None and not aside:
            own = [row for row in self.report.metrics if row.estimator == label]
            points, slices = [row.point for row in own if row.slice == slice_name], {row.slice for row in own}
            scored = f"at {listing(points)}" if points else f"on {listing(sorted(slices), most=30)}"
            raise GateError(
                f"{self._origin}: {label} is not scored on {slice_name} at {point}, only {scored}. "
                "Judge a split that has such scenarios, or correct the check."
            )
        row = row or MetricRow(estimator=label, slice=slice_name, point=point, n=0, excluded=0)
        labels = {name: self._label(name) for name in (check.over, *check.same_n_as) if name}
        others = {name: self._metrics.get((other, slice_name, point)) for name, other in labels.items()}
        fault = next(filter(None, self._faults(row, {labels[name]: other for name, other in others.items()})), None)
        found = _estimated(check, row, others.get(check.over or ""), fault)
        whole = self._metrics.get((label, OVERALL, point))
        found = replace(found, excluded=row.excluded, total=whole.n + whole.excluded if whole else None)
        if fault or check.interval == "none":
            return found
        reference = labels.get(check.over or "")
        if found.reference_value == math.inf:
            return replace(found, fault=f"the median of {reference} is not finite, so there is no limit to beat")
        if found.estimator.value == math.inf:
            return replace(found, fault="it is not finite, as when over half the rows did not converge")
        interval = self._intervals.get((*_place(row), check.metric, reference)) if check.statistic == "median" else None
        if interval is None and not aside:
            raise GateError(
                f"{self._origin}: no interval for the {check.statistic} {check.metric} of {label}"
                f"{f' over {reference}' if reference else ''} on {slice_name} at {point}. Score that point with "
                "--bootstrap 2000; intervals cover medians, and ratios of the median range_rel to naive."
            )
        if interval and self._coverage and not reference:
            # The bootstrap of a median passes falsely more often than its level says, and order statistics never do.
            errors = Sample(self._coverage.errors(*_place(row), interval.metric))
            found = replace(found, strictest=estimator(errors, statistic="median", higher_is_better=False))
        return self._with_interval(found, interval)

    def curve(self, check: Check) -> dict[str, Measurement]:
        """The check at each point of the curve."""
        if check.interval != "none":
            raise GateError(f"check '{check.name}': curves have no intervals. Add `interval: none`.")
        labels = self._label(check.arm or ""), self._label(check.over or check.arm or "")
        ours, theirs = (
            {row.t_since_zig_s: row for row in self.report.curves if row.estimator == one} for one in labels
        )
        lone, times = sorted(ours.keys() ^ theirs.keys()), sorted(ours.keys() & theirs.keys())
        if lone and self._coverage is None:
            raise GateError(
                f"{self._origin}: curves.csv has a row at {lone[0]} s for only one of {' and '.join(labels)}. "
                "If it was cut short, write it again."
            )
        same = (
            self._coverage.same_rows(*labels, None)
            if self._coverage
            else all(ours[at].n == theirs[at].n for at in times)
        )
        fault = None if same else f"{' and '.join(labels)} were not scored on the same rows along the curve"
        return {str(time): _estimated(check, ours[time], theirs[time], fault) for time in times}

    def arm(self, name: str, slice_name: str, point: str) -> Arm | None:
        """An arm's median range error, with its interval where the report has one."""
        row = self._metrics.get((self._label(name), slice_name, point))
        if row is None or not row.n:
            return None
        found = Measurement(estimator=Estimate(row.range_rel_median), n=row.n)
        estimate = self._with_interval(found, self._intervals.get((*_place(row), METRICS[0], None))).estimator
        assert isinstance(estimate, Estimate)
        return Arm(
            name=name,
            n=row.n,
            unscored=round(row.n * min(1, row.non_converged_rate)),
            value=finite(estimate.value),
            ci_low=finite(estimate.bounds[0]),
            ci_high=finite(estimate.bounds[1]),
            ci_level=estimate.level if estimate.level < 1 else None,
            metric=f"{METRICS[0]} at {point}",
            statistic="median",
        )

    def _faults(self, row: MetricRow, others: Mapping[str, MetricRow | None]) -> Iterator[str | None]:
        for label, other in others.items():
            if other is None:
                yield f"{label} has no median on {row.slice} at {row.point} to compare with"
            elif (row.n, row.excluded) != (other.n, other.excluded):
                yield (
                    f"{row.estimator} has n = {row.n:,} with {row.excluded:,} excluded, "
                    f"and {label} n = {other.n:,} with {other.excluded:,}"
                )
            elif self._coverage and not self._coverage.same_rows(row.estimator, label, row.point):
                yield f"{row.estimator} and {label} were not scored on the same rows at {row.point}"
        if not row.n:
            yield f"no scenario has a row at {row.point}"
        elif self._coverage:
            yield self._coverage.skipped(row.estimator, row.point)

    def _with_interval(self, found: Measurement, interval: Interval | None) -> Measurement:
        if interval is None or self.report.intervals is None:
            return found
        value, paired = found.estimator.value, isinstance(interval, RatioInterval)
        centre = interval.ratio if isinstance(interval, RatioInterval) else interval.median
        if interval.n != found.n or not math.isclose(centre, value, rel_tol=AGREEMENT):
            fault = (
                f"its interval was computed from other rows, which give {centre:.10g} with n = {interval.n:,} "
                f"where the metrics give {value:.10g} with n = {found.n:,}"
            )
            return replace(found, fault=fault)
        method = f"{'paired ' * paired}percentile bootstrap, {self.report.intervals.resamples:,} resamples"
        return replace(
            found, estimator=Estimate(value, method, (interval.lo, interval.hi), self.report.intervals.level)
        )


def _place(row: MetricRow | Interval) -> tuple[str, str, str]:
    return row.estimator, row.slice, row.point


def _estimated(
    check: Check, row: MetricRow | CurveRow, other: MetricRow | CurveRow | None, fault: str | None
) -> Measurement:
    value = _value(check, row)
    alone = Measurement(estimator=Estimate(value), n=row.n, fault=fault)
    if not check.over:
        return alone
    if other is None:
        return replace(alone, estimator=Estimate(math.inf), unit="ratio")
    theirs = _value(check, other)
    ratio = 1.0 if check.interval == "none" and value == theirs == 0 else float(ratios(value, theirs))
    return replace(alone, estimator=Estimate(ratio), reference_n=other.n, reference_value=theirs, unit="ratio")


def _value(check: Check, row: MetricRow | CurveRow) -> float:
    column = f"{check.metric}_{check.statistic}"
    known = [name for name in row.__struct_fields__ if name.startswith((*METRICS, "position"))]
    if column not in known:
        raise GateError(f"check '{check.name}': {unknown('metric and statistic', column, known)}")
    return float(getattr(row, column))
