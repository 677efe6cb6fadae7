"""The commit that a change is measured against."""

from msgspec import Struct

from gate.git.change import Change
from gate.git.repository import FULL_HISTORY, CannotTell, Repository

DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class Base(Struct, frozen=True):
    commit: str
    """The tip of the branch that the change goes into. Its rules decide."""
    fork: str
    """Where the change left that branch. What differs from here is the change's own edit."""


def find(repository: Repository, change: Change) -> Base:
    parents = repository.parents(repository.head)
    if parents[1:] == [change.head] or (len(parents) == 2 and change.merge == repository.head != change.head):
        # GitHub remakes this merge as the branch moves, while the event's `base.sha` stays behind.
        wanted, commit = parents[0], repository.commit(parents[0])
    else:
        wanted, commit = change.base, _newest(repository, change)
    if not commit:
        missing = f"the base commit {wanted[:12]} is not in this clone. {FULL_HISTORY}"
        raise CannotTell(missing if wanted else "the event names no base commit. Pass the whole event payload.")
    return Base(commit, repository.fork_point(commit, repository.head) or commit)


def left_out(repository: Repository, change: Change) -> bool:
    """Whether the checkout is shown to be without the change. It may be of another repository altogether."""
    head = repository.head
    if change.head in (head, *repository.parents(head)):
        return False
    own = repository.commit(change.head)
    return repository.fork_point(own, head) != own if own else change.starts_on_base


def outside_a_change(repository: Repository, *, edited: bool, before: str | None) -> str:
    """Where HEAD left the default branch.

    On that branch: the tip `before` a push, else HEAD if there are edits, else its parent if it has one.
    """
    head = repository.head
    branch = next(filter(None, map(repository.commit, DEFAULT_BRANCHES)), None)
    fork = branch and repository.fork_point(branch, head)
    if before and fork == head:
        if commit := repository.commit(before):
            return commit
        fix = FULL_HISTORY if repository.shallow else "A forced push drops it: run the workflow by hand instead."
        raise CannotTell(f"the commit before this push, {before[:12]}, is not in this clone. {fix}")
    commit = repository.commit(f"{head}^") if fork == head and not edited and repository.parents(head) else fork
    if not commit:
        fix = FULL_HISTORY if repository.shallow else "Run `git remote set-head origin BRANCH`, or name another ref."
        raise CannotTell(f"outside a pull request, `base` needs the default branch and its history. {fix}")
    return commit


def _newest(repository: Repository, change: Change) -> str | None:
    stated = repository.commit(change.base)
    fetched = repository.commit(f"refs/remotes/origin/{change.base_branch}") if change.base_branch else None
    behind = stated and fetched and repository.fork_point(stated, fetched) == fetched
    return stated if behind else fetched or stated
