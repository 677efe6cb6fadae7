"""An experiment folder of truth and predictions, scored into a report."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from gate.errors import GateError, listing, unknown
from gate.git.digests import matches
from gate.stats.bootstrap import RESAMPLES, SEED
from gate.tma.coverage import Coverage
from gate.tma.intervals import intervals
from gate.tma.points import GATE_POINTS
from gate.tma.predictions import Predictions, check_digest, open_predictions
from gate.tma.roles import BASELINES
from gate.tma.scoring import ScenarioScores, score
from gate.tma.slices import slices
from gate.tma.summary import comparison_rows, curve_rows, metric_rows
from gate.tma.tables import MetricRow, Report
from gate.tma.truth import Flags, Truth, read_truth

TRUTH_NAMES = ("test.f32pack", "test.ndjson")

Progress = Callable[[int, int], None]


class Settings(Struct, frozen=True, kw_only=True):
    points: tuple[str, ...] = GATE_POINTS
    resamples: int = RESAMPLES
    """0 for no intervals."""
    seed: int = SEED
    extra_slice: str | None = None
    """A slice that gets intervals beside the usual ones."""
    compare_to: str | None = None


class Experiment:
    """Only the predictions' headers are read until a result is asked for."""

    def __init__(
        self, folder: Path, truth: Path | None, settings: Settings, progress: Progress = lambda done, total: None
    ) -> None:
        paths = prediction_paths(folder)
        if not paths:
            raise GateError(f"{folder} holds no predictions/*.ndjson. Write one file for each estimator and mode.")
        self.folder = folder
        self.settings = settings
        self.files = sorted(map(open_predictions, paths), key=_report_order)
        self._progress = progress
        self._done = 0
        self._total = sum(path.stat().st_size for path in paths)
        self._require_baselines()
        self.truth_path = truth or self._find_truth()
        if not self.truth_path.is_file():
            raise GateError(f"{self.truth_path} is not a file. Give --truth the split that the predictions name.")

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(file.label for file in self.files))

    @cached_property
    def truth(self) -> Truth:
        truth = read_truth(self.truth_path)
        for file in self.files:
            check_digest(file, truth)
        return truth

    @cached_property
    def slices(self) -> dict[str, Flags]:
        return slices(self.truth)

    @cached_property
    def scores(self) -> dict[str, ScenarioScores]:
        """By label. A label may have several files, as naive has for G0, if their metrics are identical."""
        found: dict[str, ScenarioScores] = {}
        for file in self.files:
            scores = self.score(file)
            first = found.setdefault(file.label, scores)
            if first is not scores and self.metrics(first) != self.metrics(scores):
                raise GateError(f"{first.file.path} and {file.path} both hold {file.label}, and differ. Keep one.")
        return found

    @cached_property
    def report(self) -> Report:
        settings = self.settings
        if settings.compare_to is not None and settings.compare_to not in self.labels:
            raise GateError(f"--compare-to: {unknown('estimator', settings.compare_to, self.labels)}")
        if settings.extra_slice is not None and settings.extra_slice not in self.slices:
            raise GateError(f"--slice: {unknown('slice', settings.extra_slice, self.slices)}")
        everyone = self.scores.values()
        reference = self.scores.get(settings.compare_to or "")
        pairs = [(scores, reference) for scores in everyone if reference and scores is not reference]
        return Report(
            metrics=tuple(row for scores in everyone for row in self.metrics(scores)),
            curves=tuple(row for scores in everyone for row in curve_rows(scores)),
            comparison=tuple(row for pair in pairs for row in comparison_rows(*pair, self.slices)),
            intervals=intervals(
                self.scores,
                self.slices,
                settings.points,
                extra_slice=settings.extra_slice,
                resamples=settings.resamples,
                seed=settings.seed,
            )
            if settings.resamples
            else None,
        )

    @property
    def coverage(self) -> Coverage:
        return Coverage(self.truth, self.scores, self.slices)

    def score(self, file: Predictions) -> ScenarioScores:
        return score(file, self.truth, self.settings.points, self._advance)

    def metrics(self, scores: ScenarioScores) -> Sequence[MetricRow]:
        return list(metric_rows(scores, self.slices))

    def _advance(self, size: int) -> None:
        self._done += size
        self._progress(self._done, self._total)

    def _require_baselines(self) -> None:
        if missing := [name for name in BASELINES if all(file.estimator != name for file in self.files)]:
            raise GateError(
                f"{self.folder / 'predictions'} holds no predictions of {' or '.join(missing)}, only of "
                f"{listing(self.labels)}. No result is reported without naive and classical beside it: add them."
            )

    def _find_truth(self) -> Path:
        found = [self.folder / name for name in TRUTH_NAMES if (self.folder / name).is_file()]
        if not found:
            raise GateError(f"{self.folder} holds no {' or '.join(TRUTH_NAMES)}. Name the truth file with --truth.")
        if len(found) == 1:
            return found[0]
        named = (path for path in found if matches(path, self.files[0].dataset_digest))
        return next(named, found[0])


def prediction_paths(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / "predictions").glob("*.ndjson") if not path.name.startswith("."))


def _report_order(file: Predictions) -> tuple[int, str]:
    return BASELINES.index(file.estimator) if file.estimator in BASELINES else len(BASELINES), file.label
