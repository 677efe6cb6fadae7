"""A change may not weaken its own baseline."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from gate.errors import GateError, NotComparable, listing
from gate.git.repository import CannotTell
from gate.items import ARM, DRAW, Items
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.readers.assemble import read
from gate.readers.part import FILE, Request
from gate.results import Files, Results, paths_of
from gate.sources import commits

NAME = "baseline"


def prove(subject: Subject, judged: Judged) -> Judged:
    """Without result files to read, any change to a baseline's file is an edit."""
    workspace, results, label = subject.workspace, subject.loaded.results, subject.policy.label
    files = {arm: paths for arm, paths in subject.baselines.items() if not results or arm not in results.commits}
    if not files or not workspace.has_history:
        return judged
    try:
        fork = workspace.base.fork
    except CannotTell as refusal:
        if workspace.tracked(paths_of(files), workspace.repository.head):
            raise NotComparable(f"a change may not edit its tracked baseline, but {refusal}") from refusal
        return judged
    changed = workspace.changed_since(fork)
    edited = [arm for arm, paths in files.items() if workspace.tracked(paths, fork) & changed]
    if results:
        edited = _edited_rows(subject, results, files, changed, edited)
    if not edited:
        return judged
    if workspace.labelled(label):
        return judged.shown(NAME, f"The label `{label}` accepts this change's edit of the baseline {listing(edited)}.")
    raise NotComparable(
        f"this change edits its own baseline: {listing(edited)} is not as commit {fork[:12]} has it. "
        f"Restore it, or have a maintainer add the label `{label}`."
    )


def _former_source(subject: Subject) -> Path | None:
    """The base's source folder, if the change has another. A fresh split brings its own baseline."""
    if subject.session.ask.options.source or subject.policy.single_use:
        return None
    was = commits.source_at(subject.workspace, subject.workspace.base.fork, subject.loaded.gate.source)
    return None if was == subject.source else was


def _edited_rows(
    subject: Subject, results: Results, files: Files, changed: Collection[str], by_file: list[str]
) -> list[str]:
    """A file may hold other arms too, and shards come and go, so the base's results are read and compared."""
    workspace, was = subject.workspace, _former_source(subject)
    own = workspace.names(paths_of(files))
    wanted = [one for one in results.wanted if not one.ref]
    snapshot, past = commits.at_commit(
        workspace, subject.session.scratch, workspace.base.fork, wanted, was or results.folder
    )
    if not past or (own <= past.keys() and past.keys().isdisjoint(changed)):
        return by_file
    gone = [name for name in past if was or not (workspace.repository.top / name).exists()]
    try:
        snapshot.fill(one.path for one in past.values())
        then = read(list(past.values()), results.request)
    except (GateError, NotComparable):
        # The rows cannot be read, as when Git LFS has not fetched them, so the files must tell.
        return list(files) if gone or (own & past.keys() and own - past.keys()) else by_file

    def same(arm: str, old: str) -> bool:
        return _content(results.items, arm, results.request) == _content(then, old, results.request)

    def edited(arm: str) -> bool:
        if arm in then.files:
            return not same(arm, arm)
        # Arms may be named by how their paths differ, so a file that is gone may have been this one's.
        moved = gone and workspace.tracked(files[arm], workspace.repository.head)
        return arm in by_file or (bool(moved) and not any(same(arm, old) for old in then.files))

    return list(filter(edited, files))


def _content(items: Items, arm: str, request: Request) -> object:
    """What can bear on a verdict. Time, cost and the machine differ in every run, so they count only if judged."""
    judged = {name or next(iter(items.metrics)) for name in request.metrics}
    costs = {name for name in items.metrics if items.meaning(name).kind != "quality"}
    stated = [run.settings for run in items.runs.get(arm, ())]
    stated += [run.machine for run in items.runs.get(arm, ()) if judged & costs]
    metrics = [name for name in items.metrics if name in judged or name not in costs]
    return {pair for settings in stated for pair in settings.items()}, _rows(items, arm, metrics).tobytes()


def _rows(items: Items, arm: str, metrics: Sequence[str]) -> np.ndarray:
    """An arm's scores and labels, in an order that does not depend on the files'."""
    rows = items.labels[ARM].codes == list(items.labels[ARM].names).index(arm)
    columns = [np.nan_to_num(items.metrics[name][rows], nan=np.pi).view(np.int64) for name in metrics]
    for name in sorted(items.labels.keys() - {ARM, DRAW, FILE}):
        codes, inverse = np.unique(items.labels[name].codes[rows], return_inverse=True)
        if codes[-1] >= 0:
            names = items.labels[name].names
            columns.append(np.array([hash(names[code]) if code >= 0 else 0 for code in codes.tolist()])[inverse])
    table = np.array(columns)
    return table[:, np.lexsort(table)]
