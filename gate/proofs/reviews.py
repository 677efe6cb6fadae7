"""review.yml: what the panel decided. It can hold back a pass, and never makes one."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from gate.errors import GateError, listing
from gate.git import log
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.paths import confine, shown
from gate.proofs.subject import REVIEW_FILE, Subject
from gate.spec.fields import Name
from gate.verdict import Outcome, Proof

FORMAT = 1
NAME = "review"
DELETED = "whether a rejection was deleted"
SPECIALITIES = ("evaluation-statistics", "reproducibility", "red-team")
Severity = Literal["blocker", "major", "minor"]


class _Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Concern(_Part, frozen=True, kw_only=True):
    severity: Severity
    text: Name
    status: Literal["open", "fixed", "answered"] = "open"
    answer: str | None = None

    @property
    def stands(self) -> bool:
        unanswered = self.status == "answered" and not (self.answer or "").strip()
        return self.severity != "minor" and (self.status == "open" or unanswered)


class Review(_Part, frozen=True, kw_only=True):
    speciality: Name
    round: Annotated[int, msgspec.Meta(ge=1)] = 1
    evidence: Annotated[str, msgspec.Meta(pattern=r"^sha256:[0-9a-f]{64}$")]
    reviewer: str | None = None
    model_written: bool = False
    decision: Literal["approve", "reject", "none"]
    note: str | None = None
    findings: tuple[Concern, ...] = ()


class ReviewFile(_Part, frozen=True, kw_only=True):
    format: Literal[1]
    reviews: tuple[Review, ...] = ()


class Panel(msgspec.Struct, frozen=True):
    """The reviews in the file, and then those that only history holds, newest first."""

    path: Path
    current: tuple[Review, ...]
    past: tuple[tuple[log.Version, Review], ...]

    @property
    def reviews(self) -> list[Review]:
        return [*self.current, *(review for _, review in self.past)]


def parse(data: bytes, name: str) -> tuple[Review, ...]:
    from gate.spec import yaml_text

    return yaml_text.convert(data, name, ReviewFile).reviews


def read(workspace: Workspace, source: Path, evidence: Collection[str], versions: Sequence[log.Version]) -> Panel:
    """History adds what this file ever said, and what any other review file said of this evidence."""
    path = source / REVIEW_FILE
    confine([path], workspace.root)
    current = parse(path.read_bytes(), shown(path, workspace.root)) if path.exists() else ()
    past = []
    versions = [version for version in versions if not version.name.startswith(".github/workflows/")]
    for version, data in log.contents(workspace.repository, versions, REVIEW_FILE) if versions else ():
        ours = version.merged and version.name == workspace.repository.name(path)
        if ours or any(digest.encode() in data for digest in evidence):
            with suppress(GateError):
                past += [(version, old) for old in parse(data, version.place) if ours or old.evidence in evidence]
    return Panel(path, current, tuple(past))


def objections(panel: Panel, evidence: Collection[str]) -> list[str]:
    """New evidence does not lift an objection: that would take no more than a blank line in a results file."""
    places = {review: f" (in {version.place})" for version, review in reversed(panel.past)}
    places |= dict.fromkeys(panel.current, "")
    held: dict[object, str] = {}
    for review in panel.reviews:
        who = f"{review.speciality} (round {review.round})"
        if review.decision == "reject" and not _lifted(review, panel.reviews, evidence):
            held.setdefault(who, f"{who} rejects{places[review]}")
        for finding in review.findings:
            text = " ".join(finding.text.split())
            said = f'{who} has the open {finding.severity} finding "{text[:80]}"{places[review]}'
            held.setdefault((who, finding.severity, text), said if finding.stands else "")
    return [objection for objection in held.values() if objection]


def approving(panel: Panel, evidence: Collection[str]) -> list[Review]:
    """Each speciality's last word on this evidence, if that is an approval."""
    bound = sorted((review for review in panel.current if review.evidence in evidence), key=lambda one: one.round)
    return [review for review in {one.speciality: one for one in bound}.values() if review.decision == "approve"]


def panel_of(subject: Subject) -> Panel:
    versions = subject.versions() if subject.workspace.has_history else []
    return read(subject.workspace, subject.source, {subject.digest, *subject.replayed}, versions)


def prove(subject: Subject, judged: Judged) -> Judged:
    if judged.outcome is Outcome.NOT_COMPARABLE:
        return judged
    workspace, policy, panel = subject.workspace, subject.policy, panel_of(subject)
    required = (policy.reviewers or SPECIALITIES) if policy.require_review else ()
    if not (required or panel.reviews):
        if policy.reviewers and workspace.has_history:
            workspace.whole_history(DELETED)
        return judged
    stands, detail = _verify(workspace, panel, [subject.digest, *subject.replayed], required)
    return judged.proved([Proof(name=NAME, result=Outcome.PASS if stands else Outcome.INCONCLUSIVE, detail=detail)])


def _verify(workspace: Workspace, panel: Panel, evidence: Sequence[str], required: Sequence[str]) -> tuple[bool, str]:
    """Whether the panel lets a pass stand, and why."""
    if held := objections(panel, evidence):
        return False, (
            f"The review holds back a pass: {listing(held, most=5)}. In {REVIEW_FILE}, mark each finding fixed, or "
            "answered with an `answer`; a rejection stands until the same speciality approves in a later round."
        )
    approvals = approving(panel, evidence)
    if missing := [name for name in required if name not in {review.speciality for review in approvals}]:
        return False, (
            f"A review is required, and {shown(panel.path, workspace.root)} has no approval of the evidence "
            f"{evidence[0]} from {listing(missing)}. Add them, or run `suregate review`."
        )
    if required or workspace.has_history:
        workspace.whole_history(DELETED)
    names = [review.speciality + " (model-written)" * review.model_written for review in approvals]
    return True, f"No objection stands. This evidence is approved by: {listing(names) or 'nobody yet'}."


def next_round(reviews: Iterable[Review]) -> int:
    return 1 + max((review.round for review in reviews), default=0)


def _lifted(rejection: Review, reviews: Iterable[Review], evidence: Collection[str]) -> bool:
    return any(
        (later.speciality, later.decision) == (rejection.speciality, "approve")
        and later.round > rejection.round
        and (later.evidence in evidence or rejection.evidence not in evidence)
        for later in reviews
    )
