"""Recorded runs that went wrong. As a baseline, such a run would excuse any change, or hold up every one."""

from collections.abc import Callable, Sequence
from itertools import dropwhile

from gate.recorded.lineage import Past, RunsByItem, measured_alike
from gate.recorded.recording import Roster

NEIGHBOURS = 10
"""The earlier runs that show what a run should have been."""


def without(runs: Sequence[Past], metrics: Sequence[str], own: Callable[[], Roster], budget: float) -> list[Past]:
    """The runs, the latest first, from the first that is whole. `own` gives the items of the change under test."""

    def is_cut_short(place: int) -> bool:
        """It lacks items that an earlier run and the change both have, which would then be compared with nothing."""
        run, earlier = runs[place], runs[place + 1 : place + 1 + NEIGHBOURS]
        fuller = [one for one in earlier if run.roster.rows < (1 - budget) * one.roster.rows]
        if not (alike := [one for one in fuller if measured_alike(run, one, metrics)]):
            return False
        grid = RunsByItem(own())
        then, now = (set(grid.places(one.roster).tolist()) - {-1} for one in (alike[0], run))
        return len(then - now) > budget * len(then)

    runs = [run for run in runs if not any(one.unfinished for one in run.scored.runs)] or runs
    runs = _without_outages(runs, metrics)
    return [runs[place] for place in dropwhile(is_cut_short, range(len(runs)))]


def _without_outages(runs: Sequence[Past], metrics: Sequence[str]) -> list[Past]:
    """A suite may start from nothing, so a run of failures is an outage only if its items have done better."""
    failed = {run for run in runs if _all_failed(run, metrics)}
    kept = []
    for place, run in enumerate(runs):
        known = (one for at, one in enumerate(runs) if at > place or one.commit == run.commit)
        alike = (one for one in known if one not in failed and measured_alike(run, one, metrics))
        if not (run in failed and any(one.scored.roster == run.scored.roster for one in alike)):
            kept.append(run)
    return kept


def _all_failed(run: Past, metrics: Sequence[str]) -> bool:
    """Whether no item is above the worst value, as when a key has expired."""

    def at_worst(metric: str) -> bool:
        meaning = run.recording.meaning(metric)
        if not meaning.better:
            return False
        low, high = meaning.ends
        return not (run.column(metric) < high if meaning.better == "lower" else run.column(metric) > low).any()

    return all(metric in run.scored.scores and at_worst(metric) for metric in metrics)
