"""An experiment folder as the evidence of a gate."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from math import isfinite
from pathlib import Path

from msgspec.structs import replace

from gate.errors import GateError, listing, unknown
from gate.kinds import Loaded
from gate.measure.evidence import Computed, Measurement
from gate.paths import shown
from gate.results import paths_of
from gate.session import Session
from gate.sources import folder
from gate.spec.gate import Check, GateFile
from gate.spec.options import RunOptions
from gate.tma import layout, report_files, stored
from gate.tma.diagnostics import adjust, settings
from gate.tma.experiment import Experiment, prediction_paths
from gate.tma.measures import Measures
from gate.tma.pipeline_checks import CHECKS
from gate.tma.points import FINAL, parse_point
from gate.tma.predictions import PER_TIMESTEP
from gate.tma.roles import ROLES, Cast
from gate.tma.slices import OVERALL
from gate.verdict import Arm, Curve

CURVE = "t_since_zig_s"
PLOTTED_N = 200
PLOTS = {
    "range_rel_median": ("Median range error", "share of the true range"),
    "course_deg_median": ("Median course error", "degrees"),
    "speed_kt_median": ("Median speed error", "knots"),
}


def load(session: Session, file: GateFile, name: str) -> Loaded:
    gate, options, root = file.gates[name], session.ask.options, session.workspace.root
    source = folder.resolve(root, options.source, gate.source, anywhere=options.diagnostic)
    if source != root and layout.is_models_folder(source):
        source = folder.resolve(root, shown(source.parent, root), anywhere=options.diagnostic)
    session.keep_inside(prediction_paths(source))
    evidence = open_evidence(source, name, replace(options, truth=options.truth and str(root / options.truth)))
    paths = paths_of(evidence.inputs())
    session.keep_inside(paths)
    return Loaded(
        gate=adjust(gate, options),
        evidence=evidence,
        source=source,
        inputs={shown(path, root): path for path in paths},
        given=("truth", "models"),
        arm_of=Cast(source).arm,
        is_result=partial(layout.is_result, source.resolve()),
    )


def open_evidence(source: Path, gate: str, options: RunOptions) -> "TmaEvidence":
    """Raw predictions wherever there are some; scored reports only for a diagnostic."""
    if prediction_paths(source) or not (source / report_files.METRICS_CSV).exists():
        return TmaEvidence(
            source, Experiment(source, Path(options.truth) if options.truth else None, settings(options))
        )
    if not options.diagnostic:
        raise GateError(
            f"{source} holds scored reports but no predictions/*.ndjson, and reports alone prove nothing. "
            f"Add the predictions and the truth to decide {gate}, or read the reports with --diagnostic."
        )
    return TmaEvidence(source, None)


class TmaEvidence:
    """Without an `experiment`, the folder's stored reports are read."""

    def __init__(self, source: Path, experiment: Experiment | None) -> None:
        self._source = source
        self._experiment = experiment
        self._cast = Cast(source)
        self._models: dict[str, str] = {}
        self._measured = False

    def measure(self, check: Check) -> Measurement:
        slices, points = _selection(check)
        if len(slices) * len(points) != 1:
            raise GateError(f"check '{check.name}': name one slice and one point, or add `curve: point`.")
        return self._measures.at(check, slices[0], points[0])

    def measure_by(self, check: Check, column: str) -> Mapping[str, Measurement]:
        slices, points = _selection(check)
        if column == CURVE:
            if slices != [OVERALL] or "point" in check.where or check.same_n_as:
                raise GateError(f"check '{check.name}': a curve takes no point or same_n_as, and no slice but overall.")
            return self._measures.curve(check)
        if column not in ("slice", "point"):
            raise GateError(f"check '{check.name}': {unknown('column', column, ('slice', 'point', CURVE))}")
        values = points if column == "point" else slices
        found = {value: self.measure(replace(check, where=check.where | {column: value})) for value in values}
        # A point with too few rows is skipped, so its fault must show at the others.
        fault = next((measurement.fault for measurement in found.values() if measurement.fault), None)
        return {value: replace(measurement, fault=fault) for value, measurement in found.items()}

    def compute(self, check: Check) -> Computed:
        if check.computed not in CHECKS:
            raise GateError(f"check '{check.name}': {unknown('computed check', check.computed or '', CHECKS)}")
        if self._experiment is None:
            raise GateError(f"{self._source}: {check.name} needs the truth and predictions/*.ndjson, not reports.")
        return CHECKS[check.computed](self._experiment)

    def arms(self, checks: Sequence[Check], alpha: float) -> tuple[Arm, ...]:
        """Each arm's median range error, where the first ratio takes it."""
        names = (name for check in checks for name in (check.arm, check.over, *check.beside) if name)
        first = next((check for check in checks if check.over and not check.curve and not check.by), None)
        if first is None:
            return ()
        [slice_name], [point] = _selection(first)
        found = (self._measures.arm(name, slice_name, point) for name in dict.fromkeys(names))
        return tuple(arm for arm in found if arm)

    def curves(self) -> tuple[Curve, ...]:
        rows = [row for row in self._measures.report.curves if row.n >= PLOTTED_N] if self._measured else []
        plots = []
        for column, (title, unit) in PLOTS.items() if rows else ():
            series: dict[str, list[tuple[float, float]]] = {}
            for row in (row for row in rows if isfinite(getattr(row, column))):
                line = series.setdefault(row.estimator.removesuffix(PER_TIMESTEP), [])
                line.append((row.t_since_zig_s, getattr(row, column)))
            lines = {name: tuple(line) for name, line in series.items()}
            plots.append(Curve(title=title, x_label="seconds after the zig", y_label=unit, series=lines))
        return tuple(plots)

    def notes(self) -> tuple[str, ...]:
        notes = [] if self._experiment else ["Read from scored reports, which nothing ties to predictions or truth."]
        if self._models:
            notes.append(f"Models: {listing(f'{role} is {model}' for role, model in self._models.items())}.")
        return tuple(notes)

    def inputs(self) -> Mapping[str, tuple[Path, ...]]:
        if self._experiment is None:
            return {"models": self._cast.paths, "reports": tuple(self._source / name for name in stored.FILES)}
        found = {"truth": (self._experiment.truth_path,), "models": self._cast.paths}
        for file in self._experiment.files:
            arm = self._cast.arm(file.estimator)
            found[arm] = (*found.get(arm, ()), file.path)
        return found

    def row_mismatch(self) -> str | None:
        return self._experiment.coverage.mismatch() if self._experiment else None

    def reports(self) -> Mapping[str, bytes]:
        return report_files.render(self._measures.report) if self._experiment and self._measured else {}

    @cached_property
    def _measures(self) -> Measures:
        experiment = self._experiment
        report = experiment.report if experiment else stored.read_report(self._source)
        self._measured = True
        return Measures(report, str(self._source), self._label, experiment.coverage if experiment else None)

    def _label(self, arm: str) -> str:
        """An arm is a role or an estimator, in per-timestep mode."""
        if arm in ROLES and arm not in self._models:
            self._models[arm] = self._cast.model(arm)
        label = self._models.get(arm, arm) + PER_TIMESTEP
        known = dict.fromkeys(row.estimator for row in self._measures.report.metrics)
        if label not in known:
            raise GateError(f"{self._source} has no results of {label}, only of {listing(known)}. Add its predictions.")
        return label


def _selection(check: Check) -> tuple[list[str], list[str]]:
    """The slices and points that a check names."""
    for key in check.where.keys() - {"slice", "point"}:
        raise GateError(f"check '{check.name}': {unknown('column', key, ('slice', 'point'))}")
    for key in (key for key in ("minus", "cluster", "pairing", "unscored") if getattr(check, key)):
        raise GateError(f"check '{check.name}': TMA evidence does not take `{key}`. Remove it; `over` compares arms.")
    named = check.where.get("slice", OVERALL), check.where.get("point", FINAL)
    slices, points = ([str(item) for item in (value if isinstance(value, tuple) else (value,))] for value in named)
    return slices, [parse_point(point) for point in points]
