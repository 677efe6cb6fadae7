"""The commit that a change is measured against."""

from msgspec import Struct

from gate.errors import NotComparable
from gate.git.change import Change
from gate.git.repository import FULL_HISTORY, CannotTell, Repository

DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
REMAKE = "Push to the pull request, and GitHub will merge it anew."


class Base(Struct, frozen=True):
    commit: str
    """The tip of the branch that the change goes into. Its rules decide."""
    fork: str
    """Where the change left that branch. What differs from here is the change's own edit."""


class StaleMerge(NotComparable):
    """GitHub's merge commit is not of this change and its base."""


def find(repository: Repository, change: Change) -> Base:
    head, tip = repository.head, _newest(repository, change)
    parents = repository.parents(head)
    merged = parents[1:] == [change.head] or (len(parents) == 2 and change.merge == head != change.head)
    if merged and parents[1] != change.head:
        raise StaleMerge(
            f"the checkout is GitHub's merge of commit {parents[1][:12]}, and the pull request is at "
            f"{change.head[:12]}. {REMAKE}"
        )
    if not tip:
        missing = f"the base commit {change.base[:12]} is not in this clone. {FULL_HISTORY}"
        raise CannotTell(missing if change.base else "the event names no base commit. Pass the whole event payload.")
    if merged and _is_the_base(repository, change, parents[0], tip):
        return Base(parents[0], parents[0])
    return Base(tip, repository.fork_point(tip, head) or tip)


def _is_the_base(repository: Repository, change: Change, parent: str, tip: str) -> bool:
    """Whether the merge's first parent lies on the base branch, at or after the event's `base.sha`.

    GitHub remakes the merge as that branch moves, while `base.sha` stays behind. It keeps the old merge when the pull
    request is given another base.
    """
    if parent == tip:
        return True
    if repository.holds(tip, parent):
        stated = repository.commit(change.base)
        return not (stated and stated != parent and repository.holds(stated, parent))
    if repository.holds(change.head, parent):
        return False
    branch = change.base_branch or "the base branch"
    if repository.shallow or not _fetched(repository, change):
        raise CannotTell(f"this clone cannot tell whether commit {parent[:12]} is on {branch}. {FULL_HISTORY}")
    raise StaleMerge(
        f"the checkout is GitHub's merge with commit {parent[:12]}, which is not on {branch}, as happens when a pull "
        f"request's base is changed. {REMAKE}"
    )


def left_out(repository: Repository, change: Change) -> bool:
    """Whether the checkout is shown to be without the change. It may be of another repository altogether."""
    head = repository.head
    if change.head in (head, *repository.parents(head)):
        return False
    own = repository.commit(change.head)
    return repository.fork_point(own, head) != own if own else change.starts_on_base


def default_tip(repository: Repository, name: str | None) -> str | None:
    """The tip of the default branch. `name` is the event's word for it."""
    return _tip(repository, name) if name else next(filter(None, map(repository.commit, DEFAULT_BRANCHES)), None)


def outside_a_change(repository: Repository, branch: str | None, *, edited: bool, before: str | None) -> str:
    """Where HEAD left the default branch, whose tip is `branch`.

    On that branch: the tip `before` a push, else HEAD if there are edits, else its parent if it has one.
    """
    head = repository.head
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
    stated, fetched = repository.commit(change.base), _fetched(repository, change)
    return stated if stated and fetched and repository.holds(stated, fetched) else fetched or stated


def _fetched(repository: Repository, change: Change) -> str | None:
    return _tip(repository, change.base_branch) if change.base_branch else None


def _tip(repository: Repository, branch: str) -> str | None:
    return repository.commit(f"refs/remotes/origin/{branch}") or repository.commit(f"refs/heads/{branch}")
