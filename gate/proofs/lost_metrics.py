"""A metric that could veto must still be there, so that removing the scorer which a change broke does not help it."""

import numpy as np
from msgspec.structs import replace

from gate.errors import listing
from gate.items.lookup import Table
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.verdict import Role

NAME = "metrics"
FEWEST = 5
"""A few scores can all be missing by chance, as when a judge times out, and are too few to have vetoed."""


def prove(subject: Subject, judged: Judged) -> Judged:
    compare, results = subject.loaded.gate.compare, subject.loaded.results
    if not (results and compare and compare.other_metrics == "veto"):
        return judged
    items = results.items
    deciding = [check for check in judged.checks if check.role is Role.DECIDES and check.reference]
    named = {check.metric for check in deciding}
    others = [name for name in items.metrics if items.meaning(name).can_veto or name in items.headlines]
    table, terms = Table(items), subject.terms
    for arm, reference in dict.fromkeys((str(check.arm), str(check.reference)) for check in deciding):
        lost = {name: why for name in others if name not in named and (why := _gap(table, name, arm, reference))}
        if not lost:
            continue
        found = f"{listing(map(repr, lost), most=5)} cannot veto {arm}. {next(iter(lost.values()))}"
        if not terms.accepted:
            way_out = "judge without other metrics by --other-metrics show"
            if terms.in_change:
                way_out = f"have a maintainer accept that with the label `{terms.label}`"
            return judged.refuted(NAME, f"{found} Score both arms on it, or {way_out}.")
        judged = _without(judged, arm, set(lost)).shown(NAME, f"{found} The label `{terms.label}` accepts that.")
    return judged


def _gap(table: Table, metric: str, arm: str, reference: str) -> str | None:
    """Why the arm cannot be held to its reference's scores. A metric that only the arm has is not compared."""
    unreadable = table.items.unreadable.get(metric, {})
    if reference in unreadable and (arm in unreadable or table.has_scores(arm, metric)):
        return unreadable[reference]
    own, theirs = (_scored(table, name, metric) for name in (arm, reference))
    if theirs.sum() < FEWEST:
        return None
    if arm in unreadable:
        return unreadable[arm]
    if not own.any():
        return f"{reference} has scores for it, but {arm} has none."
    ran = _scored(table, arm, table.metric(None)) > 0
    if tasks := sorted(map(table.task_name, np.flatnonzero(ran & (own == 0) & (theirs >= FEWEST)).tolist())):
        return f"{reference} has scores for it on {listing(tasks, most=5)}, but {arm} has none there."
    return None


def _scored(table: Table, arm: str, metric: str) -> np.ndarray:
    """How many of the arm's rows have a score, in each task."""
    rows = table.rows[arm]
    scored = ~np.isnan(table.items.metrics[metric][rows])
    if not table.tasks:
        return np.array([np.count_nonzero(scored)])
    return np.bincount(table.tasks.codes[rows][scored], minlength=len(table.tasks.names))


def _without(judged: Judged, arm: str, metrics: set[str]) -> Judged:
    vetoes = [check for check in judged.checks if check.arm == arm and check.metric in metrics]
    rows = (row for row in judged.metrics if row.candidate.name != arm or row.metric not in metrics)
    return replace(judged.reporting([check for check in vetoes if check.role is Role.VETOES]), metrics=tuple(rows))
