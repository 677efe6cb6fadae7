"""Nothing is uncommitted, but for results and the gate's own output."""

from gate.errors import NotComparable, listing
from gate.judge.judged import Judged
from gate.proofs.subject import Subject

NAME = "clean-tree"


def prove(subject: Subject, judged: Judged) -> Judged:
    workspace = subject.workspace
    untracked = (workspace.repository.top / name for name in workspace.tree.untracked)
    excused = [*subject.results, *subject.consulted.values(), *filter(subject.loaded.is_result, untracked)]
    if dirt := workspace.dirt(excused):
        raise NotComparable(
            f"expected a clean working tree, found uncommitted changes to {listing(dirt, most=5)}. "
            "Commit, restore or ignore them."
        )
    return judged.shown(NAME, "The working tree is clean.")
