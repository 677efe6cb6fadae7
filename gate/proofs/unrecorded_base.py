"""A difference from a baseline that is older than the base may be the base's, which no label should be asked for."""

from typing import TypeVar

from msgspec.structs import replace

from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.verdict import CheckResult, Outcome, Proof

NAME = "history"
WAIT = "The base has no usable run, so the difference may be the base's: first run this again once it is recorded."


Found = TypeVar("Found", CheckResult, Proof)


def prove(subject: Subject, judged: Judged) -> Judged:
    return replace(judged, checks=tuple(map(_advised, judged.checks)), proofs=tuple(map(_advised, judged.proofs)))


def _advised(found: Found) -> Found:
    return replace(found, detail=f"{found.detail} {WAIT}") if found.result is Outcome.NOT_COMPARABLE else found
