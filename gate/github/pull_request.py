"""The step's two errands to GitHub's API. A refusal is a warning, never a verdict."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from gate.errors import describe
from gate.github.comment import Comment
from gate.github.event import Label, MergeGroup, PullRequest
from gate.github.inputs import Inputs
from gate.github.rest import Api, Refused
from gate.github.runner import annotation
from gate.verdict import Verdict

Log = Callable[[str], None]


def comment(verdict: Verdict, pull: PullRequest, inputs: Inputs, environment: Mapping[str, str], log: Log) -> None:
    fix = (
        "The job needs `pull-requests: write`, which pull requests from forks and Dependabot never get. "
        "The verdict is in the job summary; `comment: false` stops this warning."
    )
    with _warning("could not comment", fix, log), _api(inputs, environment) as api:
        if pull.number is None:
            raise Refused("the event names no pull request")
        gate = [inputs[name] for name in ("comment-key", "working-directory", "config", "preset", "gate")]
        Comment(api, environment, number=pull.number, commit=pull.head.sha, gate=gate).publish(verdict)


def labels(group: MergeGroup, inputs: Inputs, environment: Mapping[str, str], log: Log) -> list[Label]:
    """The queued pull request's labels, which its event lacks. Without them no change to a gate is accepted."""
    fix = "The job needs `pull-requests: read`."
    with _warning("could not read the labels", fix, log), _api(inputs, environment) as api:
        if group.number is None:
            raise Refused("the queue's branch names no pull request")
        url = f"{api.url}/repos/{environment.get('GITHUB_REPOSITORY')}/issues/{group.number}/labels"
        return api.patiently(lambda: list(api.pages(url, list[Label])))
    return []


def _api(inputs: Inputs, environment: Mapping[str, str]) -> Api:
    if not inputs["token"]:
        raise Refused("the input 'token' is empty")
    if not environment.get("GITHUB_API_URL"):
        raise Refused("GITHUB_API_URL is not set")
    return Api(environment["GITHUB_API_URL"], inputs["token"])


@contextmanager
def _warning(title: str, permission: str, log: Log) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        fix = f" {permission}" if error.status in (403, 404) else ""
        log(annotation("warning", "suregate", f"suregate {title}: {error}.{fix}"))
    except Exception as error:
        log(annotation("warning", "suregate", f"suregate {title}: {describe(error)}"))
