"""An arm's recorded baseline: which runs make it up, and their rows beside the arm's own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate import wording
from gate.items import ARM, DRAW, PROCESS, Items, Labels, labels
from gate.items.veil import veiled
from gate.recorded.covered import Covered
from gate.recorded.lineage import Past, RunsByItem, identified, measured_alike, once_each
from gate.recorded.recording import Roster, rounded

MOST_POOLED = 10
"""Five runs give most of the gain."""


class Baseline(Struct, frozen=True, kw_only=True):
    pool: Sequence[Past]
    """Runs of the same code, items and settings, the latest first."""
    alike: Sequence[Past]
    """Every run that was read and was measured as these were, the latest first. A copy is listed once."""
    passed_over: int
    """Later runs that went wrong."""

    @property
    def latest(self) -> Past:
        return self.pool[0]

    def origin(self, behind: int) -> str:
        """`behind` counts the commits from here to the base."""
        age = ago(self.latest.recording.recorded)
        place = f"{wording.count(behind, 'commit')} behind the base" if behind else "the base"
        commit = f"commit {self.latest.commit[:12]} ({place})"
        if len(self.pool) == 1:
            return f"the run of {commit}, recorded {age}"
        return f"{len(self.pool)} pooled runs of the code of {commit}, the latest recorded {age}"


def ago(then: datetime) -> str:
    days = (datetime.now(UTC) - then).days
    return f"{wording.count(days, 'day')} ago" if days > 0 else "less than a day ago"


def choose(
    runs: Sequence[Past], metrics: Sequence[str], covered: Covered, max_unscored: float, *, quantiles: bool
) -> Baseline | None:
    """The latest run within the budget of unscored items, with its repeats. No score has a say."""

    def usable(run: Past) -> bool:
        return all(run.unscored(metric) <= max_unscored for metric in metrics if metric in run.scored.scores)

    fit = list(filter(usable, runs))
    if not fit:
        return None
    latest = fit[0]
    held = [metric for metric in metrics if metric in latest.scored.scores]
    alike = list(once_each([run for run in fit if measured_alike(latest, run, held)], held))
    return Baseline(pool=_pool(alike, covered, quantiles), alike=alike, passed_over=runs.index(latest))


def _pool(alike: Sequence[Past], covered: Covered, quantiles: bool) -> list[Past]:
    latest, pool = alike[0], [alike[0]]
    is_repeat = _repeats(latest.roster, quantiles)
    if not is_repeat:
        return pool
    for run in alike[1:]:
        if len(pool) == MOST_POOLED or covered.changed(run.commit, latest.commit):
            break
        if is_repeat(run.roster):
            pool.append(run)
    return pool


def _repeats(roster: Roster, quantiles: bool) -> Callable[[Roster], bool] | None:
    """The test for a run of the same items; None where runs cannot be pooled.

    Without ids, another run's rows would count as new items, though they may be the same scenes again. A benchmark's
    rounds are the exception, since its unit is the process. With ids, each item's runs are averaged, and a quantile
    of averages is not that of a single run.
    """
    columns = roster.labels.keys() - {DRAW}
    if identified(roster) and not quantiles:
        return lambda other: (
            other is roster or (other.labels.keys() - {DRAW} == columns and RunsByItem(roster).same_items(other))
        )
    if PROCESS in roster.labels and not identified(roster):
        return lambda other: PROCESS in other.labels and other.tasks == roster.tasks
    return None


def beside(items: Items, pools: Mapping[str, Sequence[Past]]) -> Items:
    """The items with one more arm for each pool, in which the runs are repeats.

    Their own scores are rounded as a record's are, or an unchanged score would differ from its past.
    """
    runs = [(arm, run) for arm, pool in pools.items() for run in pool]
    columns = {ARM: labels.join([items.labels[ARM], *(labels.constant(arm, run.roster.rows) for arm, run in runs)])}
    drawn = {DRAW for _, run in runs if DRAW in run.roster.labels}
    for name in sorted(items.labels.keys() - {ARM} | drawn):
        own = items.labels.get(name) or labels.constant(None, len(items.labels[ARM].codes))
        columns[name] = labels.join(
            [own, *(_processes(runs) if name == PROCESS else _recorded_labels(name, own, runs))]
        )
    metrics = {}
    for name, values in items.metrics.items():
        past = (run.column(name) if name in run.scored.scores else [np.nan] * run.roster.rows for _, run in runs)
        metrics[name] = np.concatenate([rounded(values), *past])
    return replace(
        items,
        metrics=metrics,
        labels=columns,
        files={**items.files, **dict.fromkeys(pools, ())},
        runs={
            **items.runs,
            **{arm: tuple(one for run in pool for one in run.scored.runs) for arm, pool in pools.items()},
        },
    )


def unveiling(own: Labels) -> dict[str, str]:
    """The text behind each hash, as far as the results under test hold it."""
    return {veiled(name): name for name in own.names}


def _processes(runs: Sequence[tuple[str, Past]]) -> Iterator[Labels]:
    """No two runs share a process."""
    for place, (arm, run) in enumerate(runs):
        column = run.roster.labels.get(PROCESS, [""] * run.roster.rows)
        yield labels.encode(f"{arm} {place} {process}" for process in column)


def _recorded_labels(name: str, own: Labels, runs: Sequence[tuple[str, Past]]) -> list[Labels]:
    rosters = {id(run.roster): run.roster for _, run in runs}
    texts = unveiling(own) if any(name in roster.hashed for roster in rosters.values()) else {}
    encoded = {}
    for key, roster in rosters.items():
        column = roster.labels.get(name, [""] * roster.rows)
        encoded[key] = labels.encode([texts.get(one, one) for one in column] if name in roster.hashed else column)
    return [encoded[id(run.roster)] for _, run in runs]
