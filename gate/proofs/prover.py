"""The proofs that a gate's policy demands: some before its checks are judged, and some after."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from gate.errors import GateError, NotComparable, listing
from gate.git import digests, log
from gate.git.repository import literal
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.paths import confine
from gate.proofs import datasets, decision, freshness, ledger, models, reviews, single_use
from gate.proofs.splits import Split
from gate.spec.policy import CHANGE_LABEL, Policy
from gate.verdict import Look, Outcome, Proof

TRUTH = "truth"


def prove(name: str, attempt: Callable[[], str]) -> Proof:
    """`attempt` says what it has shown, or raises NotComparable."""
    try:
        return Proof(name=name, result=Outcome.PASS, detail=attempt())
    except NotComparable as refusal:
        return refused(name, refusal)


def refused(name: str, refusal: NotComparable) -> Proof:
    return Proof(name=name, result=Outcome.NOT_COMPARABLE, detail=str(refusal))


class Subject(Struct, frozen=True, kw_only=True):
    """What one gate is about to judge."""

    source: Path
    inputs: Mapping[str, tuple[Path, ...]]
    candidates: Sequence[Path]
    """The results under test, without those of the baselines."""
    row_mismatch: Callable[[], str | None] = lambda: None
    is_result: Callable[[Path], bool] = lambda _: False
    """Whether a file that this gate does not read is a result too, and so may be untracked."""
    rules: object = None
    named: bool = False
    """Whether the user named the source, so that .github/eval-source has no say."""


class Prover:
    def __init__(self, workspace: Workspace, policy: Policy, subject: Subject) -> None:
        self.workspace, self.policy, self.subject = workspace, policy, subject
        self.look: Look | None = None
        self._results = [path for paths in subject.inputs.values() for path in paths]
        self._replayed: tuple[str, ...] = ()

    def before(self) -> Iterator[Proof]:
        workspace, policy = self.workspace, self.policy
        root, label = workspace.root, policy.change_label or CHANGE_LABEL
        if policy.clean_tree:
            yield prove("clean-tree", self._clean_tree)
        if pins := policy.datasets:
            yield prove("datasets", lambda: datasets.verify_pins(pins, root, label))
        if policy.decision or policy.plan:
            yield prove("decision-first", self._decision_first)
        if policy.plan and (plan := self.subject.source / policy.plan).is_file():
            yield prove("planned-split", lambda: datasets.verify_planned(plan, self._split, root))
        if covers := policy.covers:
            results = self.subject.candidates
            yield prove("covers", lambda: freshness.verify(workspace, covers, results, self._results, self._history))
        if policy.same_rows:
            yield prove("same-rows", self._same_rows)

    def after(self, judged: Judged) -> Judged:
        if judged.outcome is not Outcome.NOT_COMPARABLE and (self.policy.single_use or self._decision.rescore_of):
            judged = judged.proved([self._single_use(judged)])
        if judged.outcome is not Outcome.NOT_COMPARABLE:
            judged = judged.proved(self._review())
        if judged.outcome is Outcome.NOT_COMPARABLE:
            self.look = None
        return judged

    @cached_property
    def evidence(self) -> str:
        """The digest that binds a review. File names and line ends are no part of it."""
        found = digests.in_threads(lambda path: digests.file_digest(path, lf=True), self._results)
        of = dict(zip(self._results, found, strict=True))
        return digests.value_digest({part: sorted(of[p] for p in paths) for part, paths in self.subject.inputs.items()})

    @cached_property
    def panel(self) -> reviews.Panel:
        versions = self._history() if self.workspace.has_history else []
        return reviews.read(self.workspace, self.subject.source, {self.evidence, *self._replayed}, versions)

    @property
    def specialities(self) -> Sequence[str]:
        return self.policy.reviewers or reviews.SPECIALITIES

    @cached_property
    def models(self) -> list[models.Model]:
        pattern = self.policy.models
        return models.read(pattern, self.subject.source, self.workspace.root) if pattern else []

    @property
    def documents(self) -> list[Path]:
        return [self.subject.source / name for name in (self.policy.decision, self.policy.plan) if name]

    @property
    def files(self) -> list[Path]:
        """What the proofs read, beside the results."""
        source, policy = self.subject.source, self.policy
        data = [self.workspace.root / name for name in policy.datasets or ()]
        named = [*self.documents, source / reviews.FILENAME, *data, *([source / policy.split] if policy.split else [])]
        confine(named, self.workspace.root)
        return [path for path in (*named, *(model.path for model in self.models)) if path.exists()]

    @cached_property
    def _decision(self) -> decision.Decision:
        confine(self.documents, self.workspace.root)
        return decision.read(self.subject.source / self.policy.decision if self.policy.decision else None)

    @cached_property
    def _split(self) -> Path:
        policy, root = self.policy, self.workspace.root
        if not policy.split and TRUTH in self.subject.inputs:
            return self.subject.inputs[TRUTH][0]
        named = [self.subject.source / policy.split] if policy.split else [root / one for one in policy.datasets or ()]
        if len(named) != 1:
            raise GateError("`single_use` and `plan` need to know the test data. Name it with `provenance: split`.")
        confine(named, root)
        if not named[0].exists():
            raise GateError(f"the test split {named[0]} is not here. Fetch it before the gate runs.")
        confine(filter(Path.is_symlink, digests.members(named[0])), root)
        return named[0]

    def _history(self) -> list[log.Version]:
        """One walk serves every proof. A gate that names no review looks only where its own file would be."""
        workspace, policy = self.workspace, self.policy
        own = workspace.repository.name(self.subject.source / reviews.FILENAME)
        pathspecs = [literal(str(own))]
        if policy.single_use or policy.reviewers or policy.require_review or self._decision.rescore_of:
            pathspecs = [ledger.PATHSPEC, log.anywhere(reviews.FILENAME)]
        if policy.covers:
            pathspecs += freshness.pathspecs(workspace, self.subject.candidates)
        return workspace.versions(*pathspecs)

    def _clean_tree(self) -> str:
        untracked = (self.workspace.repository.top / name for name in self.workspace.tree.untracked)
        if dirt := self.workspace.dirt([*self._results, *self.files, *filter(self.subject.is_result, untracked)]):
            raise NotComparable(
                f"expected a clean working tree, found uncommitted changes to {listing(dirt, most=5)}. "
                "Commit, restore or ignore them."
            )
        return "The working tree is clean."

    def _decision_first(self) -> str:
        if not self.models:
            raise GateError("`decision` and `plan` need the models' training commits. Add `provenance: models`.")
        return decision.verify(self.workspace, self.documents, self.models, self._decision)

    def _same_rows(self) -> str:
        if mismatch := self.subject.row_mismatch():
            raise NotComparable(f"every arm must have the same rows, but {mismatch.rstrip('.')}. Evaluate them alike.")
        return "Every arm has the same rows."

    def _single_use(self, judged: Judged) -> Proof:
        try:
            book = ledger.read(self.workspace, self._history())
            split = Split(self._split)
            look = single_use.look(judged, split, self.subject.rules, self.models, bool(self._decision.rescore_of))
            pointed = not self.subject.named and self.workspace.repointed
            use = single_use.verify(self.workspace, book, split, look, judged.checks, pointed=pointed)
        except NotComparable as refusal:
            return refused("single-use", refusal)
        self.look, self._replayed = use.look, use.evidence
        return Proof(name="single-use", result=use.result, detail=use.detail)

    def _review(self) -> list[Proof]:
        required = self.specialities if self.policy.require_review else ()
        try:
            if not (required or self.panel.reviews):
                if self.policy.reviewers and self.workspace.has_history:
                    self.workspace.whole_history(reviews.DELETED)
                return []
            stands, detail = reviews.verify(self.workspace, self.panel, [self.evidence, *self._replayed], required)
        except NotComparable as refusal:
            return [refused("review", refusal)]
        return [Proof(name="review", result=Outcome.PASS if stands else Outcome.INCONCLUSIVE, detail=detail)]
