"""The commit that a harness says it evaluated, against the commit that its results are taken to be of."""

import re
from collections.abc import Iterable, Iterator

from gate.errors import NotComparable, listing
from gate.git.workspace import Workspace
from gate.items import Items
from gate.recorded.covered import Covered
from gate.verdict import Outcome, Proof

PROOF = "commit"
_ID = re.compile(r"(?:.*-g)?([0-9a-f]{7,64})(?:-dirty)?")
"""A commit's id, alone or as `git describe` gives it."""


def verify(workspace: Workspace, items: Items, arms: Iterable[str], covered: Covered) -> Iterator[Proof]:
    """What each harness says. A commit that the clone lacks is inconclusive: it may be of the harness's own repository.

    Committed results are older than the commit that holds them, and `covers` has its own proof for those.
    """
    repository, change = workspace.repository, workspace.change
    head = repository.head
    for arm in arms:
        for said in sorted({run.commit for run in items.runs.get(arm, ()) if run.commit}):
            named = _ID.fullmatch(said.lower())
            commit = repository.commit(named[1] if named else f"refs/tags/{said}")
            found, result = f"{arm} was evaluated at commit {said[:40]}, says its harness", Outcome.PASS
            if commit in (head, change.head if change else head):
                detail = f"{found}: the commit under test."
            elif workspace.tracked(items.files.get(arm, ()), head):
                detail = f"{found}, and was then committed."
            elif not commit:
                detail, result = (
                    f"{found}. This clone has no such commit, so that was not checked.",
                    Outcome.INCONCLUSIVE,
                )
            elif changed := covered.changed(commit, head):
                raise NotComparable(
                    f"expected the results of commit {head[:12]}, but {found}, and {listing(changed, most=3)} changed "
                    "since. Run the evaluation again.",
                    proof=PROOF,
                )
            else:
                detail = f"{found}, which has the same evaluated code."
            yield Proof(name=PROOF, result=result, detail=detail, warns=result is not Outcome.PASS)
