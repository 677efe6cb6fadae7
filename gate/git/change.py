"""The pull request, merge group or push under test."""

from msgspec import Struct


class Change(Struct, frozen=True, kw_only=True):
    """What the event says. Its `base` can be stale, so `gate.git.base` works out the real one."""

    base: str
    """`pull_request.base.sha` or `merge_group.base_sha`."""
    head: str
    """`pull_request.head.sha` or `merge_group.head_sha`."""
    base_branch: str | None = None
    """`pull_request.base.ref`. None in a merge group, whose `base` is exact."""
    merge: str | None = None
    """GitHub's merge commit, `GITHUB_SHA` on `pull_request`."""
    labels: frozenset[str] = frozenset()
    starts_on_base: bool = False
    """Whether the default checkout is without the change, as on `pull_request_target`."""


class Push(Struct, frozen=True):
    """A branch's tip before and after a push, which may bring several commits."""

    before: str
    after: str
