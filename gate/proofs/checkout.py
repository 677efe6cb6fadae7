"""The checkout is of this very change, and git can read it."""

from contextlib import suppress

from gate.errors import NotComparable, listing
from gate.git import base
from gate.git.repository import CannotTell
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.results import paths_of

NAME = "checkout"


def prove(subject: Subject, judged: Judged) -> Judged:
    """A job may check out the base and download the change's results, but the base's own say nothing of the change."""
    workspace, change = subject.workspace, subject.workspace.change
    if not (change and workspace.has_history):
        return judged
    # A stale merge is refused here. A base that is only missing is refused by the proofs that need it.
    with suppress(CannotTell):
        _ = workspace.base
    if not (subject.candidates and base.left_out(workspace.repository, change)):
        return judged
    head = workspace.repository.head
    if held := workspace.held_by(head, paths_of(subject.candidates)):
        raise NotComparable(
            f"expected the results of this change's commit {change.head[:12]}, found "
            f"{listing(sorted(workspace.names(held)), most=5)} of commit {head[:12]}, which does not hold it. "
            "Run on `pull_request` with the default checkout: `pull_request_target` checks out the base."
        )
    return judged
