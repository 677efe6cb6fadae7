"""A change is held against the best level of its branch as well as against its base."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.items import PROCESS, labels
from gate.items.lookup import Table, frozen
from gate.judge.forecast import Asked
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.recorded.drift import CHANGES, Drift, Measure, ends_of, mean_of
from gate.recorded.lineage import Past, RunsByItem
from gate.recorded.recall import Recalled
from gate.recorded.recording import roster_of
from gate.recorded.suite import Suite
from gate.recorded.trend_page import SPARK, sparkline
from gate.spec.gate import Check
from gate.stats import statistics
from gate.stats.sample import Floats
from gate.verdict import CheckResult, Outcome, Role, Unit, finite

NAME = "look-back"


def prove(subject: Subject, judged: Judged) -> Judged:
    recalled, results = subject.loaded.recalled, subject.loaded.results
    assert recalled and results
    table, checks, notes = Table(results.items), [], []
    compared = [
        (one.check, one.result.result is Outcome.FAIL) for one in judged.asked if _is_with_its_past(one, recalled)
    ]
    for check, failed in compared:
        runs = recalled.looked_back_on(str(check.arm))
        if len(runs) < 2:
            continue
        scores, change, measure = _scores(check, table, runs)
        if not change.size:
            continue
        notes.append(_trend(check, scores, change))
        # A change that fails by itself has not slid there, and no anchor would let it pass.
        if failed or set(runs) <= set(recalled.baselines[str(check.arm)].pool):
            continue
        drift = Drift(scores, change, measure, subject.alpha / len(compared))
        if drift.n and drift.lost:
            checks.append(_veto(check, drift, _facts(check, drift, runs), recalled.suite, judged.name))
        elif drift.n:
            notes.append(f"No slow loss is shown: {_facts(check, drift, runs)}")
    return replace(judged, checks=(*judged.checks, *checks), notes=(*judged.notes, *dict.fromkeys(notes)))


def _is_with_its_past(asked: Asked, recalled: Recalled) -> bool:
    """A comparison that the label or --best has made a mere report has no look back either."""
    check, result = asked.check, asked.result
    decides = bool(asked.found) and result.role is Role.DECIDES and result.result is not Outcome.NOT_COMPARABLE
    whole = not (check.by or check.curve or check.interval == "none")
    return whole and decides and check.reference == recalled.name_of(str(check.arm))


def _scores(check: Check, table: Table, runs: Sequence[Past]) -> tuple[Floats, Floats, Measure]:
    """The runs and the change, on the baseline's items that the check selects and the change has scored."""
    arm, metric, items = str(check.arm), str(check.metric), table.items
    every = np.arange(len(items.metrics[metric]))
    roster, rows = roster_of(items, every[table.rows[arm]])
    selected = np.isin(rows, every[table.selected(arm, frozen(check.where))], kind="table")
    cluster = None if check.cluster == PROCESS else check.cluster
    grid = RunsByItem(runs[-1].roster, cluster=cluster)
    if grid.places(roster).max() < 0:
        grid = RunsByItem(runs[-1].roster, by_id=False, cluster=cluster)
    change = grid.row(roster, np.where(selected, items.metrics[metric][rows], np.nan))
    kept = ~np.isnan(change)
    scores = grid.rows(runs, metric)[:, kept]
    measure = Measure(
        statistic=statistics.named(check.statistic).of_one_arm or str(check.statistic),
        higher=check.floor is not None,
        ends=ends_of(table.scale(metric).low, table.scale(metric).high, scores),
        paired=grid.by_id and check.pairing != "unpaired",
        clusters=labels.encode(grid.label(cluster)).codes[kept] if cluster else None,
        allowed=_margin(check, scores[-1]),
        timing=items.meaning(metric).kind == "time",
    )
    return scores, change[kept], measure


def _margin(check: Check, base: Floats) -> float:
    """The loss that the check's own threshold allows, in the metric's unit."""
    loss = check.even - check.floor if check.floor is not None else (check.ceiling or 0) - check.even
    return max(loss, 0.0) * (abs(float(np.nan_to_num(mean_of(base[:, None])[0]))) if check.over else 1.0)


def _unit(check: Check) -> Unit:
    return "points" if check.statistic == "rate" else "number"


def _facts(check: Check, drift: Drift, runs: Sequence[Past]) -> str:
    low, high = map(finite, drift.estimator.interval(drift.level))
    gap = f"{wording.number(drift.estimator.value, _unit(check))} {wording.span(low, high, _unit(check))}"
    first, last = (runs[drift.best[end]].commit[:12] for end in (0, -1))
    stretch = f"commit {last}" if first == last else f"commits {first} to {last}"
    recent = f", with the last {wording.count(drift.recent, 'recorded run')}," if drift.recent else ""
    return (
        f"{check.arm}{recent} is at {gap} from the branch's best earlier {check.metric}, that of {stretch} "
        f"(n = {drift.n:,}). With no true loss, {CHANGES} changes in a row meet a block for it at most "
        f"{100 * drift.alpha:.2g}% of the time."
    )


def _veto(check: Check, drift: Drift, facts: str, suite: Suite, gate: str) -> CheckResult:
    found = drift.estimator
    low, high = found.interval(drift.level)
    accept = f"set the anchor to {suite.start[:12]} and {suite.by_label}"
    return CheckResult(
        name=f"{check.name}, looking back",
        gate=gate,
        role=Role.VETOES,
        result=Outcome.FAIL,
        detail=f"Small losses have added up: {facts} Win it back; or, to accept it, {accept}.",
        value=finite(found.value),
        threshold=0.0,
        side="at least" if drift.measure.higher else "at most",
        ci_low=finite(low),
        ci_high=finite(high),
        ci_level=1 - drift.level,
        n=drift.n,
        method=found.method,
        p_value=found.p_value(0.0),
        unit=_unit(check),
        arm=check.arm,
    )


def _trend(check: Check, scores: Floats, change: Floats) -> str:
    """Each run is drawn by its distance from the change on the items of both, so that added items make no step."""
    gaps = mean_of((scores[-SPARK:] - change).T)
    gaps = gaps[~np.isnan(gaps)]
    line = sparkline([*gaps.tolist(), 0.0], 4 * float(change.std()) / len(change) ** 0.5)
    runs = wording.count(len(gaps), "recorded run")
    return f"Mean {check.metric} of {check.arm} in the last {runs}, then in this change: {line[:-1]} {line[-1]}"
