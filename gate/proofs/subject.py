"""What one gate is about to judge, and the facts about it that several proofs share."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gate.errors import GateError
from gate.git import digests, log
from gate.git.repository import literal
from gate.git.workspace import Workspace
from gate.kinds import Loaded
from gate.measure.evidence import Terms
from gate.paths import confine, shown
from gate.results import paths_of
from gate.session import Session
from gate.sources.located import matches
from gate.spec.gate import Gate, GateFile
from gate.spec.policy import Policy
from gate.verdict import Role

if TYPE_CHECKING:
    from gate.proofs.decision import Decision
    from gate.proofs.models import Model

TRUTH = "truth"
REVIEW_FILE = "review.yml"


class Subject:
    session: Session
    workspace: Workspace
    loaded: Loaded
    policy: Policy

    def __init__(self, session: Session, file: GateFile, name: str, loaded: Loaded, policy: Policy) -> None:
        self.session, self.workspace, self.loaded, self.policy = session, session.workspace, loaded, policy
        self.source, self.files = loaded.source, loaded.evidence.inputs()
        self.results = paths_of(self.files)
        self.baselines = {arm: self.files[arm] for arm in baselines_of([loaded.gate]) if arm in self.files}
        settled = {*self.baselines, *baselines_of(file.gates.values()), *loaded.given}
        self.candidates = {part: paths for part, paths in self.files.items() if part not in settled}
        stated, self.alpha = file.gates[name], file.alpha
        self.rules = [stated.checks, file.alpha, *([stated.compare] if stated.compare else [])]
        self.replayed: tuple[str, ...] = ()
        """The digests that earlier verdicts gave to this same evidence."""

    @cached_property
    def digest(self) -> str:
        """What binds a review to the evidence. File names and line ends are no part of it."""
        found = digests.in_threads(lambda path: digests.file_digest(path, lf=True), self.results)
        of = dict(zip(self.results, found, strict=True))
        return digests.value_digest({part: sorted(of[path] for path in paths) for part, paths in self.files.items()})

    @property
    def documents(self) -> list[Path]:
        return [self.source / name for name in (self.policy.decision, self.policy.plan) if name]

    @property
    def registered_plan(self) -> Path | None:
        compare = self.loaded.gate.compare
        return self.source / compare.plan if compare and compare.plan else None

    @cached_property
    def manifests(self) -> list[Path]:
        return list(dict.fromkeys(path for glob in self.policy.manifests or () for path in matches(glob, self.source)))

    @cached_property
    def models(self) -> "list[Model]":
        if not self.policy.models:
            return []
        from gate.proofs import models

        return models.read(self.policy.models, self.source, self.workspace.root)

    @cached_property
    def decision(self) -> "Decision":
        from gate.proofs import decision

        confine(self.documents, self.workspace.root)
        return decision.read(self.source / self.policy.decision if self.policy.decision else None)

    @property
    def spends_split(self) -> bool:
        return bool(self.policy.single_use or (self.policy.decision and self.decision.rescore_of))

    @cached_property
    def consulted(self) -> dict[str, Path]:
        """What the proofs read, beside the results."""
        policy, root = self.policy, self.workspace.root
        named = [*self.documents, *(root / name for name in policy.datasets or ())]
        named += [self.source / name for name in (self.session.filed and REVIEW_FILE, policy.split) if name]
        confine(named, root)
        runs = [*self.manifests, *filter(None, [self.registered_plan])]
        self.session.keep_inside(runs)
        paths = (*named, *runs, *(model.path for model in self.models))
        return {shown(path, root): path for path in paths if path.exists()}

    @cached_property
    def split(self) -> Path:
        policy, root = self.policy, self.workspace.root
        if not policy.split and TRUTH in self.files:
            return self.files[TRUTH][0]
        named = [self.source / policy.split] if policy.split else [root / one for one in policy.datasets or ()]
        if len(named) != 1:
            raise GateError("`single_use` and `plan` need to know the test data. Name it with `provenance: split`.")
        confine(named, root)
        if not named[0].exists():
            raise GateError(f"the test split {named[0]} is not here. Fetch it before the gate runs.")
        confine(filter(Path.is_symlink, digests.members(named[0])), root)
        return named[0]

    def versions(self) -> list[log.Version]:
        """One walk of the log serves every proof. A gate that names no review looks only where its own would be."""
        from gate.proofs import freshness, ledger

        workspace, policy = self.workspace, self.policy
        pathspecs = [literal(str(workspace.repository.name(self.source / REVIEW_FILE)))]
        if self.spends_split or policy.reviewers or policy.require_review:
            pathspecs = [ledger.PATHSPEC, log.anywhere(REVIEW_FILE)]
        if policy.covers:
            pathspecs += freshness.pathspecs(workspace, paths_of(self.candidates))
        return workspace.versions(*pathspecs)

    @property
    def terms(self) -> Terms:
        label, recalled = self.policy.label, self.loaded.recalled
        return Terms(
            in_change=bool(self.workspace.change),
            label=label,
            accepted=self.workspace.labelled(label),
            run_noise=recalled.run_noise if recalled else None,
        )

    def same_run(self, arm: str, reference: str) -> bool:
        """Whether an arm is the very run that its reference is, and `covers` has shown it to be up to date."""
        results = self.loaded.results
        if not (results and self.policy.covers and arm in self.candidates and reference in results.commits):
            return False
        same_files = results.digests(arm) == results.digests(reference) and not results.mixed
        return same_files and self.workspace.holds(results.commits[reference], self.files[arm])


def baselines_of(gates: Iterable[Gate]) -> list[str]:
    """The arms that others are compared with, unless they are under test themselves."""
    gates = list(gates)
    checks = [check for gate in gates for check in gate.checks]
    deciding = [check for check in checks if check.role is Role.DECIDES]
    references = {check.reference for check in checks if check.reference}
    # A control or a claim may be measured against an arm that a floor decides on.
    yardsticks = {check.reference for check in checks if check.role not in (Role.VALIDATES, Role.REPORTS)}
    tested = {check.arm for check in deciding if check.reference or check.arm not in yardsticks}
    named = {gate.compare.baseline for gate in gates if gate.compare and gate.compare.baseline is not None}
    return sorted(named | (references - tested))
