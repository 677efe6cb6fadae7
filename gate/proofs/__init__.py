"""The proofs of where evidence came from.

Each is a module with `prove(subject, judged) -> Judged`, listed here in order with what calls for it. A module is
imported only then, which keeps a plain comparison quick.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from gate.errors import NotComparable

if TYPE_CHECKING:
    from gate.items import Run
    from gate.judge.judged import Judged
    from gate.proofs.subject import Subject

Stage = Mapping[str, Callable[["Subject"], object]]

BEFORE: Stage = {
    "origin": lambda subject: subject.session.filed and subject.loaded.source != subject.workspace.root,
    "baseline_origin": lambda subject: (
        subject.loaded.results and (subject.loaded.recalled or subject.loaded.given or subject.workspace.change)
    ),
    "checkout": lambda subject: subject.workspace.change,
    "clean_tree": lambda subject: subject.policy.clean_tree,
    "datasets": lambda subject: subject.policy.datasets,
    "decision": lambda subject: subject.documents,
    "planned_split": lambda subject: subject.policy.plan,
    "freshness": lambda subject: subject.policy.covers,
    "same_rows": lambda subject: subject.policy.same_rows,
    "baseline_edit": lambda subject: subject.workspace.change,
}
"""If one of these refuses the evidence, nothing is measured."""

AFTER: Stage = {
    "new_evidence": lambda subject: subject.loaded.results and (subject.workspace.change or subject.loaded.given),
    "plans": lambda subject: subject.registered_plan,
    "confounds": lambda subject: (
        subject.policy.manifests
        or subject.policy.expect_change
        or any(run.settings or run.machine for run in _runs(subject))
    ),
    "lost_metrics": lambda subject: subject.loaded.results and len(subject.loaded.results.items.metrics) > 1,
    "real_run": lambda subject: any(run.id or run.unfinished or run.omits or run.cached for run in _runs(subject)),
    "look_back": lambda subject: subject.loaded.recalled,
    "unrecorded_base": lambda subject: subject.loaded.recalled and subject.loaded.recalled.stale,
    "single_use": lambda subject: subject.spends_split,
    "reviews": lambda subject: subject.session.filed or subject.policy.require_review or subject.policy.reviewers,
}
"""These need the judged checks."""


def _runs(subject: "Subject") -> list["Run"]:
    results = subject.loaded.results
    return [run for runs in results.items.runs.values() for run in runs] if results else []


def prove(stage: Stage, subject: "Subject", judged: "Judged") -> "Judged":
    """A module may raise NotComparable, which is a refusal under its `NAME`."""
    for name, called_for in stage.items():
        if called_for(subject):
            proof = import_module(f"gate.proofs.{name}")
            try:
                judged = proof.prove(subject, judged)
            except NotComparable as refusal:
                judged = judged.refuted(proof.NAME, str(refusal))
    return judged
