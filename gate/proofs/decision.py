"""The decision came first: it was committed before the models were trained, and not edited since."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from gate.errors import GateError, NotComparable, listing
from gate.formats.json_file import read_json
from gate.git import ancestry
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.paths import confine, shown
from gate.proofs.models import Model, bare
from gate.proofs.subject import Subject

NAME = "decision-first"


class _Weights(Struct):
    model: str
    weights_sha256: str


class Decision(Struct):
    rescore_of: Any = None
    model_digests: tuple[_Weights, ...] = ()


def read(path: Path | None) -> Decision:
    """A decision may be any file. Only JSON can order a re-score."""
    if path and path.suffix == ".json" and path.is_file():
        return read_json(path, Decision, fix="Correct the decision.")
    return Decision()


def prove(subject: Subject, judged: Judged) -> Judged:
    if not subject.models:
        raise GateError("`decision` and `plan` need the models' training commits. Add `provenance: models`.")
    return judged.shown(NAME, _verify(subject.workspace, subject.documents, subject.models, subject.decision))


def _verify(workspace: Workspace, files: Sequence[Path], models: Sequence[Model], decision: Decision) -> str:
    confine(files, workspace.root)
    names = [_committed(workspace, file) for file in files]
    if dirty := [model.name for model in models if model.stated.git_dirty]:
        raise NotComparable(
            f"{listing(dirty)}: trained on a dirty tree (`git_dirty`), so no commit describes the code. "
            "Commit, then train again."
        )
    if decision.rescore_of:
        _same_weights(models, decision)
        return f"{listing(names)}: committed, for a re-score of the same weights."
    for stated, model in {_stated_commit(model): model for model in models}.items():
        trained = ancestry.training_commit(workspace.repository, model.name, stated)
        for name in names:
            ancestry.require_before(workspace.repository, name, model.name, trained)
    return f"{listing(names)}: committed before every model was trained, and not edited since."


def _committed(workspace: Workspace, file: Path) -> str:
    repository = workspace.repository
    name = repository.name(file) or ""
    if name in workspace.tree.changed:
        raise NotComparable(f"{name} was edited since it was committed. Restore it with `git restore`.")
    if name not in repository.files(repository.head, name):
        raise NotComparable(f"{shown(file, workspace.root)} is not committed. Commit it, then train the models.")
    return name


def _stated_commit(model: Model) -> str:
    """A branch name, or HEAD, would move to fit."""
    stated = model.stated.git_commit or ""
    if not re.fullmatch(r"[0-9a-fA-F]{7,64}", stated):
        raise NotComparable(
            f"the manifest of {model.name} must give its training commit's id as `git_commit`, and gives "
            f"{repr(stated) if stated else 'none'}. Record `git rev-parse HEAD` when training starts."
        )
    return stated


def _same_weights(models: Sequence[Model], decision: Decision) -> None:
    expected = {entry.model: entry.weights_sha256 for entry in decision.model_digests}
    for model in models:
        if model.name not in expected:
            raise NotComparable(f"the re-score's `model_digests` leave out {model.name}. List every model.")
        if not model.has_weights(expected[model.name]):
            raise NotComparable(
                f"a re-score must use the same weights: expected {bare(expected[model.name])} for {model.name}, "
                f"found {model.weights or 'no such file beside its manifest'}. Restore the scored model."
            )
