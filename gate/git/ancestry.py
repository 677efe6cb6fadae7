"""Which of two things was committed first: yes, no, or CannotTell."""

from pathlib import PurePosixPath

from gate.errors import NotComparable
from gate.git.repository import FULL_HISTORY, GIT, CannotTell, Repository


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    """A shallow clone answers "no" for a true ancestor, so there only a "yes" is trusted."""
    from git import Git

    status, _, said = Git(repository.top).execute(
        [*GIT, "merge-base", "--is-ancestor", older, newer],
        env=repository.environment,
        with_extended_output=True,
        with_exceptions=False,
    )
    if status == 0:
        return True
    if status == 1 and not repository.shallow:
        return False
    raise CannotTell(f"cannot tell whether {older[:12]} came before {newer[:12]}. {said} {FULL_HISTORY}")


def training_commit(repository: Repository, model: str, stated: str) -> str:
    commit = repository.commit(stated)
    if commit and commit.startswith(stated.lower()):
        return commit
    after_squash = "After a squash or rebase merge, keep that commit with a tag, or fetch `refs/pull/N/head`."
    raise CannotTell(
        f"cannot tell what came first: this clone lacks {stated[:12]}, the commit that trained {model}. "
        + (FULL_HISTORY if repository.shallow else after_squash)
    )


def require_before(repository: Repository, name: str, model: str, trained: str) -> None:
    """The training commit must hold the file as HEAD has it.

    That shows both that it came first and that it was not edited since, and it stays true after a squash merge.
    """
    blob = repository.files(repository.head, name)[name]
    then = repository.files(trained, name).get(name)
    if then == blob or (then is None and _moved(repository, name, blob, trained)):
        return
    if then:
        raise NotComparable(
            f"{name} was edited after commit {trained[:12]}, which trained {model}: expected the content with id "
            f"{then[:12]}, found {blob[:12]}. Restore it, or train again."
        )
    raise NotComparable(
        f"{name} must be committed before training, but commit {trained[:12]}, which trained {model}, does not hold "
        "it. Train again from a commit that does."
    )


def _moved(repository: Repository, name: str, blob: str, trained: str) -> bool:
    """Whether its folder was renamed. A copy does not count, since the original decided another experiment."""
    filename = PurePosixPath(name).name
    gone = [old for old in repository.differing(trained, repository.head, kinds="D") if old.split("/")[-1] == filename]
    return bool(gone) and blob in repository.files(trained, *gone).values()
