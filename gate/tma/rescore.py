"""The files that order the one re-score of an inconclusive experiment."""

from pathlib import Path
from shutil import copyfile

import msgspec

from gate.errors import GateError
from gate.files import replacing, write_together
from gate.git.digests import pin
from gate.git.workspace import Workspace
from gate.paths import shown
from gate.proofs import ledger, models
from gate.proofs.content import content_digest
from gate.proofs.models import Model
from gate.proofs.splits import Split
from gate.tma.experiment import TRUTH_NAMES
from gate.verdict import Look, Outcome

MODELS = "models/*/manifest.json"


def order(workspace: Workspace, first: Path, new: Path, truth: Path | None) -> Look:
    """Give `new` a plan, a decision and the models of `first`, and return the look that it follows."""
    carried = models.read(MODELS, first, workspace.root)
    book = ledger.read(workspace, workspace.versions(ledger.PATHSPEC))
    entry, look = _open_look(book, carried, shown(first, workspace.root))
    truth = truth or _truth(new)
    _require_fresh(book, Split(truth), look)
    weights = [
        {"model": model.name, "weights_sha256": model.weights or models.bare(pin(model.weights_file))}
        for model in carried
    ]
    documents = {
        new / "plan.json": _json({"dataset": {"fresh_test": {"digest": content_digest(truth)}}}),
        new / "decision.json": _json({"rescore_of": entry.first.name, "model_digests": weights}),
    }
    originals = [model.path for model in carried] + [model.weights_file for model in carried if not model.weights]
    copies = {new / path.relative_to(first): path for path in originals}
    taken = [path for path, data in documents.items() if path.exists() and path.read_bytes() != data]
    taken += [copy for copy, path in copies.items() if copy.exists() and pin(copy) != pin(path)]
    if taken:
        raise GateError(f"{shown(taken[0], workspace.root)} holds something else already. Name a new folder.")
    for copy, path in copies.items():
        with replacing(copy) as scratch:
            copyfile(path, scratch)
    write_together(documents)
    return look


def _open_look(book: ledger.Ledger, carried: list[Model], name: str) -> tuple[ledger.Entry, Look]:
    manifests = models.manifests_digest(carried)
    own = [(entry, look) for entry, look in book.looks() if look.manifests == manifests]
    if not own:
        raise GateError(f"no committed verdict.json judged the models of {name}. Commit the gate's verdict first.")
    entry, look = own[0]
    if later := book.rescored(look):
        raise GateError(f"the models of {name} had their one re-score in {later.first.place}.")
    if look.result is not Outcome.INCONCLUSIVE:
        raise GateError(f"{entry.first.place} is a {look.result.value}. Only an inconclusive verdict gets a re-score.")
    return entry, look


def _truth(folder: Path) -> Path:
    found = [folder / name for name in TRUTH_NAMES if (folder / name).is_file()]
    if len(found) != 1:
        raise GateError(f"{folder} must hold the fresh split as one of {' and '.join(TRUTH_NAMES)}. Or give --truth.")
    return found[0]


def _require_fresh(book: ledger.Ledger, split: Split, first: Look) -> None:
    if spent := book.spending(split):
        raise GateError(f"{split.path} was spent by {spent[-1].first.place}. Generate a split from a new seed.")
    if split.size <= first.n:
        raise GateError(f"a re-score needs more than {first.n:,} scenarios, and {split.path} has too few. Draw more.")


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
