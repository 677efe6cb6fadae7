"""Every arm was evaluated on the same rows."""

from gate.errors import NotComparable
from gate.judge.judged import Judged
from gate.proofs.subject import Subject

NAME = "same-rows"


def prove(subject: Subject, judged: Judged) -> Judged:
    if mismatch := subject.loaded.evidence.row_mismatch():
        raise NotComparable(f"every arm must have the same rows, but {mismatch.rstrip('.')}. Evaluate them alike.")
    return judged.shown(NAME, "Every arm has the same rows.")
