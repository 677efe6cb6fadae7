"""A step's errands to GitHub's API on a pull request. A refusal is a warning, never a verdict."""

from msgspec.structs import replace

from gate.errors import describe
from gate.git.change import Change
from gate.github.comment import Comment
from gate.github.event import MergeGroup, PullRequest
from gate.github.rest import Refused
from gate.github.step import Step
from gate.verdict import Verdict


def comment(step: Step, verdict: Verdict, pull: PullRequest) -> str:
    """Gives the line on this commit's earlier verdicts, if the comment holds any."""
    own = None
    try:
        with step.api() as api:
            if pull.number is None:
                raise Refused("the event names no pull request")
            gate = [step.inputs[name] for name in ("comment-key", "working-directory", "config", "preset", "gate")]
            own = Comment(api, step.environment, number=pull.number, commit=pull.head.sha, gate=gate)
            own.publish(verdict)
    except Refused as refusal:
        fix = (
            " The job needs `pull-requests: write` in its `permissions`, for Dependabot too. A fork's run never gets "
            "it, so a second workflow must comment: see `comment-from`. The verdict is in the job summary, and "
            "`comment: false` stops this warning."
        )
        step.warn(f"suregate could not comment: {refusal}.{fix * (refusal.status in (403, 404))}")
    except Exception as error:
        step.warn(f"suregate could not comment: {describe(error)}")
    return own.earlier if own else ""


def proposed(step: Step, pull: PullRequest) -> Change:
    """A re-run replays its first event, with labels and a base that the pull request may no longer have."""
    try:
        now = _as_it_is(step, pull.number)
    except Refused as refusal:
        if step.attempt == 1 or not pull.labels:
            return pull.change(step.environment)
        _warn_of_labels(step, refusal)
        return replace(pull, labels=()).change(step.environment)
    base = pull.base if now.base.ref == pull.base.ref else now.base
    return replace(pull, labels=now.labels, base=base).change(step.environment)


def queued(step: Step, group: MergeGroup) -> Change:
    """Its event lacks the pull request's labels."""
    try:
        return group.change(_as_it_is(step, group.number).labels)
    except Refused as refusal:
        _warn_of_labels(step, refusal)
        return group.change(())


def _as_it_is(step: Step, number: int | None) -> PullRequest:
    if number is None:
        raise Refused("the event names no pull request")
    with step.api() as api:
        return api.fetch(f"{step.repository_url}/pulls/{number}", PullRequest)


def _warn_of_labels(step: Step, refusal: Refused) -> None:
    fix = " The job needs `pull-requests: read`." * (refusal.status in (403, 404))
    step.warn(f"suregate could not read the labels, so none counts: {refusal}.{fix}")
