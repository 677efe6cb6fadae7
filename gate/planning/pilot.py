"""Read what a plan starts from: pilot results, or the runs in a history."""

from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gate import kinds, results
from gate.errors import Form, GateError, NotComparable, listing
from gate.items import ARM, Items, labels
from gate.planning import suites
from gate.planning.inquiry import Inquiry
from gate.planning.suites import Described, Pairs
from gate.recorded import baseline, noise
from gate.recorded.baseline import Baseline
from gate.recorded.lineage import Past, RunsByItem
from gate.recorded.suite import Suite
from gate.session import Context, opened
from gate.spec.ask import GATE, Ask
from gate.spec.gate import GateFile


def described(ask: Ask, asked: Inquiry, form: Form) -> Described:
    """No proof runs, since nothing is decided."""
    assert ask.file
    with opened(ask, Context(root=Path.cwd(), form=form)) as session:
        try:
            suite = kinds.suite_of(session, ask.file, GATE)
            if suite and not ask.file.results and ask.frames is None:
                return _recorded(suite, ask.file, asked)
            loaded = kinds.load(session, ask.file, GATE, suite)
            assert loaded.results and loaded.gate.compare
            items, asked = loaded.results.items, replace(asked, baseline=loaded.gate.compare.baseline)
            if not (loaded.recalled and loaded.recalled.baselines):
                return suites.from_items(items, asked)
            past = _past(next(iter(loaded.recalled.baselines.values())), _metric(items, asked), asked)
            return suites.from_items(items, asked, references=loaded.recalled.references, past=past)
        except NotComparable as refusal:
            raise GateError(f"nothing can be planned from this: {refusal}") from refusal


def _recorded(suite: Suite, file: GateFile, asked: Inquiry) -> Described:
    """The plan is for a change that is yet to be made on this commit."""
    suite.workspace.whole_history("which runs came before this commit")
    suite.start = suite.workspace.repository.head
    lineage = suite.lineage
    if not lineage.commits:
        raise GateError(
            f"no run of the suite {suite.name} is recorded in {lineage.store.shelf.shown} for this commit or before "
            f"it. Its suites: {listing(lineage.store.suites()) or 'none'}. Choose one with --suite, or give results."
        )
    arms = list(dict.fromkeys(arm for run in lineage.latest for arm in run.arms))
    if asked.baseline not in arms and (asked.baseline or len(arms) > 1):
        raise GateError(f"the history holds {listing(arms)}. Name the arm to plan for with --baseline.")
    arm = asked.baseline or arms[0]
    runs = lineage.series({arm: arm}, suite.consulted)[arm]
    metric = asked.metrics[0] or next(iter(runs[0].scored.scores))
    if metric not in runs[0].scored.scores:
        raise GateError(f"the history has no metric {metric}. Choose from: {listing(runs[0].scored.scores)}.")
    chosen = baseline.choose(runs, [metric], suite.covered(), asked.max_unscored, quantiles=False)
    if not chosen:
        raise GateError(f"every recorded run of {arm} has too many unscored items to be a baseline. Record another.")
    items = _items(chosen.latest, metric, file, asked)
    asked = replace(asked, baseline=chosen.latest.name, arms=asked.arms or len(arms) + 1)
    return suites.from_items(items, asked, past=_past(chosen, metric, asked))


def _metric(items: Items, asked: Inquiry) -> str:
    return asked.metrics[0] or next(iter(items.metrics))


def _items(run: Past, metric: str, file: GateFile, asked: Inquiry) -> Items:
    meaning = run.recording.meaning(metric)
    for stated in results.request_for(file, file.gates[GATE]).stated.values() if asked.range else ():
        meaning = replace(meaning, low=stated.low, high=stated.high)
    if not (asked.better or meaning.better):
        raise GateError(f"which way is better for {metric}? Give --lower-is-better or --higher-is-better.")
    columns = {name: labels.encode(column) for name, column in run.roster.labels.items()}
    columns[ARM] = labels.constant(run.name, run.roster.rows)
    return Items(metrics={metric: run.column(metric)}, labels=columns, meanings={metric: meaning})


def _past(chosen: Baseline, metric: str, asked: Inquiry) -> Pairs | None:
    """Each recent run beside as many runs before it as the baseline now pools. None with only one run."""
    if len(chosen.alike) < 2:
        return None
    scores = RunsByItem(chosen.latest.roster).rows(chosen.alike[: noise.RUNS], metric)
    pooled = 1 if asked.fixed_suite else min(len(chosen.pool), len(scores) - 1)
    before = [scores[run + 1 : run + 1 + pooled].mean(axis=0) for run in range(len(scores) - pooled)]
    return scores[: len(before)].ravel(), np.ravel(before)
