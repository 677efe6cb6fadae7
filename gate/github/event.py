"""The event that started the workflow."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from gate.errors import GateError
from gate.git.change import Change, Push

TARGET = "pull_request_target"
CHANGE_EVENTS = ("pull_request", TARGET, "merge_group")


class Label(Struct, frozen=True):
    name: str


class Hosted(Struct, frozen=True):
    """A repository, as GitHub describes it."""

    id: int | None = None
    full_name: str = ""
    private: bool = False
    default_branch: str | None = None


class Tip(Struct, frozen=True):
    sha: str = ""
    ref: str | None = None
    repo: Hosted | None = None


class PullRequest(Struct, frozen=True):
    number: int | None = None
    base: Tip = Tip()
    head: Tip = Tip()
    labels: tuple[Label, ...] = ()

    def change(self, environment: Mapping[str, str]) -> Change:
        name = environment.get("GITHUB_EVENT_NAME")
        return Change(
            base=self.base.sha,
            head=self.head.sha,
            base_branch=self.base.ref,
            merge=environment.get("GITHUB_SHA") if name == "pull_request" else None,
            labels=frozenset(label.name for label in self.labels),
            starts_on_base=name == TARGET,
        )


class MergeGroup(Struct, frozen=True):
    base_sha: str = ""
    head_sha: str = ""
    head_ref: str = ""

    @property
    def number(self) -> int | None:
        """The queued pull request, which only the branch's name gives."""
        found = re.search(r"/pr-(\d+)-[0-9a-f]+$", self.head_ref)
        return int(found[1]) if found else None

    def change(self, labels: Iterable[Label]) -> Change:
        return Change(base=self.base_sha, head=self.head_sha, labels=frozenset(label.name for label in labels))


class WorkflowRun(Struct, frozen=True):
    id: int
    event: str
    head_sha: str
    workflow_id: int = 0
    run_attempt: int = 1
    conclusion: str | None = None
    head_branch: str | None = None
    head_repository: Hosted | None = None


class Event(Struct, frozen=True):
    repository: Hosted = Hosted()
    workflow_run: WorkflowRun | None = None
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None
    before: str | None = None
    after: str | None = None

    @property
    def is_change(self) -> bool:
        return bool(self.pull_request or self.merge_group)

    def default_branch(self, environment: Mapping[str, str]) -> str | None:
        """A schedule runs only there, and its event may not describe the repository."""
        if environment.get("GITHUB_EVENT_NAME") == "schedule":
            return environment.get("GITHUB_REF", "").removeprefix("refs/heads/") or None
        return self.repository.default_branch

    @property
    def push(self) -> Push | None:
        """A new branch or tag has zeros for `before`. A pull request's event has these keys too."""
        if self.is_change or not (self.before and self.before.strip("0") and self.after):
            return None
        return Push(self.before, self.after)


def load(environment: Mapping[str, str]) -> Event:
    """A change whose event is unreadable is an error: judged as a push, it would be judged by its own rules."""
    name, path = environment.get("GITHUB_EVENT_NAME"), environment.get("GITHUB_EVENT_PATH")
    try:
        event = msgspec.json.decode(Path(path).read_bytes(), type=Event) if path else Event()
    except (OSError, msgspec.DecodeError) as error:
        raise GateError(f"cannot read the event in GITHUB_EVENT_PATH ({error}). Run the job again.") from error
    if name in CHANGE_EVENTS and not event.is_change:
        raise GateError(f"the {name} event in GITHUB_EVENT_PATH describes no change. Pass the whole event payload.")
    return event
