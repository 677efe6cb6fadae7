"""The commit that a harness says it evaluated, against the commit that its results are taken to be of."""

import re
from collections.abc import Iterable, Iterator

from gate.errors import NotComparable, listing
from gate.git.workspace import Workspace
from gate.items import Items
from gate.recorded.covered import Covered

PROOF = "commit"
_ID = re.compile(r"(?:.*-g)?([0-9a-f]{7,64})(?:-dirty)?")
"""A commit's id, alone or as `git describe` gives it."""


def stated(items: Items, arms: Iterable[str]) -> list[str]:
    return sorted({run.commit for arm in arms for run in items.runs.get(arm, ()) if run.commit})


def verify(workspace: Workspace, items: Items, arms: Iterable[str], covered: Covered, *, strict: bool) -> Iterator[str]:
    """Sentences on what each harness says. Unless `strict`, the results may be of another repository.

    Committed results are older than the commit that holds them, and `covers` has its own proof for those.
    """
    repository, change = workspace.repository, workspace.change
    head = repository.head
    for arm in arms:
        for said in stated(items, [arm]):
            named = _ID.fullmatch(said.lower())
            commit = repository.commit(named[1] if named else f"refs/tags/{said}")
            found = f"{arm} was evaluated at commit {said[:40]}, says its harness"
            if commit in (head, change.head if change else head):
                yield f"{found}: the commit under test."
            elif workspace.tracked(items.files.get(arm, ()), head):
                yield f"{found}, and was then committed."
            elif commit and not (changed := covered.changed(commit, head)):
                yield f"{found}, which has the same evaluated code."
            elif commit or strict:
                why = f"{listing(changed, most=3)} changed since" if commit else "this clone has no such commit"
                raise NotComparable(
                    f"expected the results of commit {head[:12]}, but {found}, and {why}. Evaluate this commit, with "
                    "the harness started inside this repository.",
                    proof=PROOF,
                )
            else:
                yield f"{found}. This clone has no such commit, so that was not checked."
