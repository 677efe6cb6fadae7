"""A suite's metrics over the commits: what `suregate history` shows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

import numpy as np
from msgspec import Struct

from gate.errors import GateError, unknown
from gate.items.metric import Better, Metric
from gate.recorded import noise
from gate.recorded.drift import Measure, ends_of, mean_of, run_noise
from gate.recorded.lineage import Lineage, Past, RunsByItem, measured_alike, once_each
from gate.recorded.noise import Flaky
from gate.stats import student
from gate.stats.sample import Floats
from gate.verdict import Arm, Unit, finite

FORMAT = 1
ALPHA = 0.05
FLAKY_LISTED = 10


class Move(Struct, frozen=True, kw_only=True):
    """A change from the commit before, on the items of both, that is shown at a level divided among all the steps."""

    value: float
    ci_low: float | None
    ci_high: float | None
    ci_level: float
    n: int
    unit: Unit


class CommitLevel(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One commit. `level` is of its scored items, with its runs as repeats."""

    commit: str
    recorded: datetime
    runs: int
    level: Arm
    move: Move | None = None
    remeasured: bool = False
    """The judge, the scorer or the like differs from that of the commit before."""


class Series(Struct, frozen=True, kw_only=True, omit_defaults=True):
    arm: str
    metric: str
    better: Better | None = None
    points: tuple[CommitLevel, ...]
    """Oldest first."""
    flaky: tuple[Flaky, ...] = ()


class Trend(Struct, frozen=True, kw_only=True):
    format: int
    suite: str
    commits: int
    """The recorded commits behind HEAD, of which the series may show only the last."""
    series: tuple[Series, ...]

    def __str__(self) -> str:
        return self.render("text")

    def render(self, format: str) -> str:
        """As `text`, `json` or `html`."""
        from gate.recorded import trend_page
        from gate.reports import record, text

        if format == "text":
            return text.layout(trend_page.page(self))
        if format == "json":
            return record.render(self)
        if format == "html":
            return trend_page.html(self)
        raise GateError(unknown("format", format, ["text", "json", "html"]))


def of(lineage: Lineage, last: int) -> Trend:
    """The arms and metrics are those of the latest recorded commit."""
    arms = {arm: arm for recording in lineage.latest for arm in recording.arms}
    series = [
        _series(arm, runs[0].recording.meaning(metric), [run for run in runs if metric in run.scored.scores])
        for arm, runs in lineage.series(arms, lineage.commits[:last]).items()
        for metric in runs[0].scored.scores
    ]
    return Trend(format=FORMAT, suite=lineage.store.suite, commits=len(lineage.commits), series=tuple(series))


def _series(arm: str, meaning: Metric, runs: Sequence[Past]) -> Series:
    metric = meaning.name
    alike = list(once_each([run for run in runs if measured_alike(runs[0], run, [metric])], [metric]))
    flaky = noise.flaky(alike, metric)[:FLAKY_LISTED] if meaning.kind == "quality" else []
    points = tuple(_points(runs, meaning, alike))
    return Series(arm=arm, metric=metric, better=meaning.better, points=points, flaky=tuple(flaky))


def _points(runs: Sequence[Past], meaning: Metric, alike: Sequence[Past]) -> Iterator[CommitLevel]:
    metric = meaning.name
    commits = [list(own) for _, own in groupby(runs, lambda run: run.commit)][::-1]
    scores = np.concatenate([run.column(metric) for run in runs])
    scores = scores[~np.isnan(scores)]
    rate = meaning.kind == "quality" and bool(np.isin(scores, (0, 1)).all())
    measure = Measure(ends=(0.0, 1.0) if rate else ends_of(*meaning.ends, scores))
    level = ALPHA / max(1, len(commits) - 1)
    least = 0.0
    if meaning.kind == "time":
        # All items of a run share its machine, so a timing's step must also be beyond the usual one.
        usual = run_noise(RunsByItem(alike[0].roster).rows(alike, metric))
        least = np.inf if usual is None else usual * 2**0.5 * student.quantile(level, len(alike) / 2)
    grids: dict[str, RunsByItem] = {}
    before: Sequence[Past] = ()
    for own in commits:
        latest = own[0]
        if latest.scored.roster not in grids:
            grids = {latest.scored.roster: RunsByItem(latest.roster)}
        grid = grids[latest.scored.roster]
        repeats = list(once_each([run for run in own if measured_alike(latest, run, [metric])], [metric]))
        values = mean_of(grid.rows(repeats, metric))
        remeasured = bool(before) and not measured_alike(latest, before[0], [metric])
        move = None
        if before and not remeasured:
            move = _move(values, mean_of(grid.rows(before, metric)), replace(measure, paired=grid.by_id), rate, level)
        yield CommitLevel(
            commit=latest.commit,
            recorded=latest.recording.recorded,
            runs=len(repeats),
            level=_level(latest.name, values, measure, rate),
            move=move if move and abs(move.value) > least else None,
            remeasured=remeasured,
        )
        before = repeats


def _level(name: str, values: Floats, measure: Measure, rate: bool) -> Arm:
    scored = values[~np.isnan(values)]
    found = measure.estimate(scored)
    low, high = found.interval(ALPHA)
    return Arm(
        name=name,
        n=len(scored),
        unscored=len(values) - len(scored),
        value=finite(found.value) if len(scored) else None,
        ci_low=finite(low),
        ci_high=finite(high),
        ci_level=1 - ALPHA,
        unit="rate" if rate else "number",
        upper_bound=finite(found.interval(2 * ALPHA)[1]) if rate and len(scored) and not scored.any() else None,
    )


def _move(now: Floats, then: Floats, measure: Measure, rate: bool, level: float) -> Move | None:
    both = ~np.isnan(now - then)
    if not both.any():
        return None
    found = measure.estimate(now, then)
    p = found.p_value(0.0)
    if p is None or p >= level:
        return None
    low, high = found.interval(level)
    unit: Unit = "points" if rate else "number"
    return Move(
        value=found.value, ci_low=finite(low), ci_high=finite(high), ci_level=1 - level, n=int(both.sum()), unit=unit
    )
