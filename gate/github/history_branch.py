"""On the default branch, a step that is given a history branch records its results there."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from gate import recorder
from gate.errors import GateError
from gate.git.repository import CannotTell, Repository
from gate.github.step import Step
from gate.session import Context
from gate.spec.ask import Ask

RECORDING_EVENTS = ("push", "schedule", "workflow_dispatch")
"""`issue_comment` and `workflow_run` run on the default branch too, but often on a pull request's code."""


def require_suite(step: Step, ask: Ask, context: Context) -> None:
    """The jobs of a matrix would pool their runs, and be each other's baseline. `comment-key` holds the matrix."""
    if ask.history.suite or not re.match(r'\{\s*"', step.inputs["comment-key"]):
        return
    history = None
    # A broken gate file is for the judging to report.
    with suppress(GateError):
        history = recorder.history_of(ask, context)
    if history and not history.suite and not _names_the_folder(step):
        raise GateError(
            "the jobs of this matrix would share one suite in the history, and be each other's baseline. Give each "
            "its own with the input `suite`, as in `suite: ${{ matrix.model }}`, or one name if they are repeats."
        )


def _names_the_folder(step: Step) -> bool:
    """Each working folder has a suite of its own."""
    folder = PurePosixPath(step.inputs["working-directory"]).name
    return bool(folder and re.search(rf'["/]{re.escape(folder)}/?"', step.inputs["comment-key"]))


def due(step: Step, ask: Ask, context: Context) -> str | None:
    """The branch to record on, if this run is one of the default branch."""
    environment, default = step.environment, context.default_branch
    if context.change or environment.get("GITHUB_EVENT_NAME") not in RECORDING_EVENTS:
        return None
    if not default or environment.get("GITHUB_REF") != f"refs/heads/{default}":
        return None
    history = recorder.history_of(ask, context)
    if not (history and history.branch):
        return None
    if history.branch == default:
        raise GateError(f"the history branch is {default}, the default branch. Name one of its own: suregate-history.")
    try:
        repository = Repository.holding(context.root)
        tips = (environment.get("GITHUB_SHA", ""), f"refs/remotes/origin/{default}")
        return history.branch if any(repository.holds(tip, repository.head) for tip in tips) else None
    except CannotTell as refusal:
        raise GateError(f"nothing was recorded: {refusal}") from refusal


def record(step: Step, ask: Ask, context: Context, branch: str) -> str:
    """Gives a sentence on what was recorded."""
    from gate.github.branch import Branch
    from gate.github.rest import Refused

    addition = recorder.addition(ask, context)
    try:
        with step.api() as api:
            Branch(api, step.repository_url, branch).add(
                addition.files, f"Record {addition.suite} at {addition.commit}"
            )
    except Refused as refusal:
        fix = "Run this job again"
        if refusal.status in (403, 404, 409, 422):
            fix = f"Give the job `contents: write`, let its token push to {branch}, and run it again"
        raise GateError(
            f"the run could not be recorded on the branch {branch}: {refusal}. Earlier records and the result files "
            f"are untouched. {fix}."
        ) from None
    return f"{addition.summary} It is on the branch {branch}."
