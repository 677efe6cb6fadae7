"""Comment on a fork's pull request from a second workflow, which has the token that the fork's run lacks.

The fork's run made the artifact. It supplies only the verdicts to show, and never says where they go.
"""

from pathlib import Path

from gate import limits
from gate.errors import GateError
from gate.github.comment import Comment
from gate.github.event import PullRequest, WorkflowRun
from gate.github.rest import Api, Refused
from gate.github.step import Step
from gate.output import VERDICT
from gate.paths import shown
from gate.reports import record
from gate.verdict import Verdict

MOST_VERDICTS = 20
MOST_BYTES = 16 * limits.MB


def relay(step: Step, run: WorkflowRun | None, folder: Path) -> str:
    """Gives a sentence on what was done."""
    if not (run and step.environment.get("GITHUB_EVENT_NAME") == "workflow_run"):
        raise GateError("`comment-from` comments for another workflow's run. Trigger this one with `workflow_run`.")
    if run.event != "pull_request":
        return "The run was not of a pull request, so there is nothing to comment on."
    verdicts = _verdicts(folder)
    if not verdicts:
        raise GateError(f"there is no {VERDICT} in {folder}. Give the gate's step `out`, and upload that folder.")
    environment = {**step.environment, "GITHUB_RUN_ID": str(run.id), "GITHUB_RUN_ATTEMPT": str(run.run_attempt)}
    ended = "succeeded" if run.conclusion == "success" else "did not succeed"
    source = f"As reported by a run of the fork's own code, which {ended}. Only the required check decides."
    try:
        with step.api() as api:
            numbers = _pull_requests(api, step.repository_url, run)
            if len(numbers) != 1:
                return f"{len(numbers)} open pull requests are at commit {run.head_sha[:12]}, so none got a comment."
            for name, verdict in verdicts.items():
                gate = [str(run.workflow_id), name]
                Comment(api, environment, number=numbers[0], commit=run.head_sha, gate=gate).publish(verdict, source)
    except Refused as refusal:
        fix = " The job needs `pull-requests: write`." * (refusal.status in (403, 404))
        raise GateError(f"suregate could not comment: {refusal}.{fix}") from None
    return f"Commented on pull request {numbers[0]}."


def _verdicts(folder: Path) -> dict[str, Verdict]:
    """By their place. Several artifacts are downloaded into a folder each."""
    paths = sorted([*folder.glob(VERDICT), *folder.glob(f"*/{VERDICT}")])
    limits.check(len(paths), MOST_VERDICTS, "verdicts", str(folder))
    found = {}
    for path in paths:
        name = shown(path, folder)
        if path.resolve() != folder.resolve() / name or not path.is_file():
            raise GateError(f"{name} in the artifact is not a plain file. Upload the `out` folder as it is.")
        limits.check(path.stat().st_size, MOST_BYTES, "bytes", name)
        found[name] = record.load(path.read_bytes(), name)
    return found


def _pull_requests(api: Api, url: str, run: WorkflowRun) -> list[int]:
    """The event lists none for a fork. A pull request that has moved on gets its comment from a later run."""
    fork = run.head_repository
    if not fork:
        return []
    head = f"{fork.full_name.partition('/')[0]}:{run.head_branch}"
    pulls = api.patiently(lambda: list(api.pages(f"{url}/pulls", list[PullRequest], head=head, state="open")))
    of_the_fork = (pull for pull in pulls if pull.head.repo and pull.head.repo.id == fork.id)
    return [pull.number for pull in of_the_fork if pull.number and pull.head.sha == run.head_sha]
