"""What is asked of a history beside a verdict: whether a change needs evaluating, a run's record, and the trend."""

from collections.abc import Mapping
from functools import partial

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate import kinds, results, rulings, wording
from gate.errors import GateError, NotComparable, listing
from gate.git.workspace import Workspace
from gate.items import ARM, Items
from gate.judge.judged import Judged
from gate.recorded import harness_commit, recording, store, trend
from gate.recorded.lineage import Lineage
from gate.recorded.store import Store
from gate.recorded.suite import Suite, store_of
from gate.recorded.trend import Trend
from gate.rulings import Ran, Ruling
from gate.session import Context, Session, opened
from gate.sources import folder
from gate.sources.covers import untracked_code
from gate.spec.ask import Ask
from gate.spec.gate import DEFAULT_GATE_FILE, GateFile, in_order
from gate.spec.history import HistoryOptions, in_force
from gate.verdict import Outcome

NO_HISTORY = "no history is named. Give --history or --history-branch, or put `history:` in the gate file."


class Addition(Struct, frozen=True, kw_only=True):
    """The files that record a run, by their path in the history. A path that is already there has these very bytes."""

    files: Mapping[str, bytes]
    commit: str
    suite: str
    history: HistoryOptions
    summary: str


def unaffected(ask: Ask, context: Context) -> str | None:
    """Why the change under test needs no evaluation; None if it needs one, or if that cannot be told.

    The engine asks the same question, so it passes such a change with no results.
    """
    with opened(ask, context) as session:
        try:
            verdict = rulings.decide(session, partial(_unaffected, session)).verdict(ask)
        except NotComparable:
            return None
    return verdict.reason if verdict.verdict is Outcome.PASS else None


def _unaffected(session: Session, file: GateFile, label: str | None) -> Ruling:
    suites = {name: kinds.suite_of(session, file, name, label) for name in in_order(file, session.ask.options.gate)}
    gates = (Judged(name=name, unaffected=suite.unaffected() if suite else None) for name, suite in suites.items())
    return Ruling(gates=tuple(map(Ran, gates)), file=file)


def history_of(ask: Ask, context: Context) -> HistoryOptions | None:
    """The history that the flags and the checkout's gate file name, if any."""
    with opened(ask, Context(root=context.root, form=context.form)) as session:
        return in_force(rulings.current(session).history, ask.history)


def addition(ask: Ask, context: Context) -> Addition:
    """The results of the current commit as a record, whatever their score. Nothing is written."""
    if context.change:
        raise GateError(
            "a pull request never records, or it could choose its own baseline. Record on the default branch."
        )
    with opened(ask, context) as session:
        try:
            return _addition(session, rulings.current(session), by_action=context.form == "inputs")
        except NotComparable as refusal:
            raise GateError(f"nothing was recorded: {refusal}") from refusal


def record(ask: Ask, context: Context) -> Addition:
    """Add the run to a history in a folder."""
    found = addition(ask, context)
    if not found.history.folder:
        raise GateError(
            f"only the action writes to the branch {found.history.branch}. To record by hand, check that branch out "
            "in a folder (`git worktree add`), name it with --history, and push it."
        )
    store.add(context.root / found.history.folder, found.files)
    return found


def trend_of(ask: Ask, context: Context, last: int) -> Trend:
    if last < 1:
        raise GateError(f"last is {last}. Give a number of commits from 1 up.")
    named = ask.history.folder or ask.history.branch
    if not (named or ask.options.config or (context.root / DEFAULT_GATE_FILE).exists()):
        raise GateError(NO_HISTORY)
    options = in_force(None, ask.history) if named and not ask.options.config else history_of(ask, context)
    if not options:
        raise GateError(NO_HISTORY)
    workspace = Workspace(context.root)
    try:
        workspace.whole_history("which runs came before this commit")
        held = store_of(workspace, options)
        if not (options.suite or held.runs) and len(suites := held.suites()) == 1:
            held = Store(held.shelf, suites[0])
        lineage = Lineage(held, workspace.repository, workspace.repository.head)
        if lineage.commits:
            return trend.of(lineage, last)
    except NotComparable as refusal:
        raise GateError(str(refusal)) from refusal
    raise GateError(
        f"no run of the suite {held.suite} is recorded in {held.shelf.shown} for this commit or before it. Its suites: "
        f"{listing(held.suites()) or 'none'}. Choose one with --suite, or add a run with `suregate record`."
    )


def _addition(session: Session, file: GateFile, *, by_action: bool) -> Addition:
    names = in_order(file, session.ask.options.gate)
    suites = [suite for name in names if (suite := kinds.suite_of(session, file, name))]
    if not suites:
        raise GateError(NO_HISTORY)
    workspace, suite = session.workspace, suites[0]
    commit, items = workspace.repository.head, _read(session, file, names)
    doubts = dict.fromkeys(doubt for each in suites for doubt in _verify(each, items))
    covers, *others = dict.fromkeys(tuple(each.covers) for each in suites)
    given = msgspec.json.encode([file.patterns, file.arms, [file.gates[name].source for name in names]])
    files = recording.to_files(
        items,
        suite=suite.name,
        commit=commit,
        covers=covers,
        other_covers=others,
        anchor=suite.options.anchor,
        step=recording.digest_of(given) if by_action else None,
    )
    rows = np.bincount(items.labels[ARM].codes).tolist()
    arms = listing(
        f"{arm} ({wording.count(n, 'row')})" for arm, n in zip(items.labels[ARM].names, rows, strict=False) if n
    )
    summary = f"Recorded {arms} for commit {commit[:12]}, in the suite {suite.name}."
    summary = " ".join([summary, *doubts])
    return Addition(files=files, commit=commit, suite=suite.name, history=suite.options, summary=summary)


def _read(session: Session, file: GateFile, names: list[str]) -> Items:
    """Every metric is kept, so that a later gate can ask for another. Arms at other commits are not this commit's."""
    gates, root = [file.gates[name] for name in names], session.workspace.root
    sources = {folder.resolve(root, session.ask.options.source, gate.source) for gate in gates}
    if len(sources) > 1:
        raise GateError("these gates read different sources. Record each gate by itself, with a --suite of its own.")
    requests = [results.request_for(file, gate) for gate in gates]
    request = replace(
        requests[0],
        metrics=tuple(dict.fromkeys(metric for one in requests for metric in one.metrics)),
        columns=tuple(dict.fromkeys(column for one in requests for column in one.columns)),
        uneven=any(one.uneven for one in requests),
        clusters=tuple(dict.fromkeys(column for one in requests for column in one.clusters)),
        stated={metric: meaning for one in requests for metric, meaning in one.stated.items()},
        undirected=(),
        every_metric=True,
    )
    return results.of_this_commit(session, file, sources.pop(), request).items


def _verify(suite: Suite, items: Items) -> list[str]:
    """The results must be those of the commit that they are recorded for. Gives what could not be checked."""
    workspace = suite.workspace
    covered = suite.covered(results.paths_of(items.files), as_base=False)
    covered.require_matches(suite.covers)
    strays = untracked_code(workspace, suite.covers)
    edited = [name for name in covered.among(workspace.tree.changed | strays) if not workspace.is_output(name)]
    if edited:
        raise NotComparable(
            f"the results are not of commit {workspace.repository.head[:12]}, since {listing(edited, most=3)} differs "
            "from it. Commit or ignore that first, or name the evaluated code with `covers`."
        )
    if suite.options.anchor:
        workspace.commit(suite.options.anchor)
    doubts = [proof.detail for proof in harness_commit.verify(workspace, items, items.files, covered) if proof.warns]
    if doubts:
        workspace.whole_history("whether the commit that the harness names is an earlier one")
    return doubts
