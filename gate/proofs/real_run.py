"""Each arm's results must come from a run of its own, which called the model and went on to its end."""

from collections.abc import Iterator

import numpy as np

from gate.errors import listing
from gate.items import ARM, CACHED, DRAW, ITEM, TASK, Items, labels
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.verdict import Outcome, Proof, Role

NAME = "real-run"


def prove(subject: Subject, judged: Judged) -> Judged:
    assert subject.loaded.results
    items = subject.loaded.results.items
    counted = [check for check in judged.checks if check.role in (Role.DECIDES, Role.VETOES)]
    references: dict[str, dict[str, None]] = {}
    for check in counted:
        if check.arm in subject.candidates:
            references.setdefault(check.arm, {}).update({check.reference: None} if check.reference else {})
    proofs = list(_unfinished(subject, items, [name for check in counted for name in (check.arm, check.reference)]))
    for arm in dict.fromkeys(str(check.arm) for check in counted if not check.reference):
        for omitted in dict.fromkeys(run.omits for run in items.runs.get(arm, ()) if run.omits):
            proofs.append(_open(f"The results of {arm} may lack failures, so they meet no floor: {omitted}."))
    if not judged.is_held:
        proofs += [proof for arm, own in references.items() for proof in _copies(subject, items, arm, list(own))]
    cached = [arm for arm, own in references.items() if _is_replayed(items, arm, list(own))]
    if cached := [arm for arm in cached if not any(subject.same_run(arm, other) for other in references[arm])]:
        detail = (
            f"Every reply of {listing(cached)} that is judged came from the harness's cache, so it may predate this "
            "change. Evaluate again without the cache, as with `promptfoo eval --no-cache`."
        )
        # A change to one of several prompts leaves the others cached.
        proofs.append(_open(detail, warns=len(cached) < len(references)))
    return judged.proved(proofs) if proofs else judged


def _open(detail: str, *, warns: bool = False) -> Proof:
    return Proof(name=NAME, result=Outcome.INCONCLUSIVE, detail=detail, warns=warns)


def _unfinished(subject: Subject, items: Items, arms: list[str | None]) -> Iterator[Proof]:
    """The label accepts a baseline's unfinished run, as it does its unscored items."""
    terms = subject.terms
    for arm in dict.fromkeys(filter(None, arms)):
        if not (signs := dict.fromkeys(run.unfinished for run in items.runs.get(arm, ()) if run.unfinished)):
            continue
        found = f"The results of {arm} are not those of a whole run: {listing(signs, most=2)}."
        if arm in subject.candidates or not terms.in_change:
            yield _open(f"{found} Evaluate again, and let it finish.")
        elif terms.accepted:
            yield Proof(name=NAME, result=Outcome.PASS, detail=f"{found} The label `{terms.label}` accepts that.")
        else:
            yield _open(f"{found} Evaluate it again, or have a maintainer add the label `{terms.label}`.")


def _copies(subject: Subject, items: Items, arm: str, references: list[str]) -> Iterator[Proof]:
    """Under `covers`, results that a change cannot affect need not be renewed."""
    own = {run.id for run in items.runs.get(arm, ())}
    for reference in references:
        shared = own & {run.id for run in items.runs.get(reference, ()) if run.id}
        whole = shared == own
        if shared and not (subject.policy.covers and (not whole or _is_kept(subject, arm, reference))):
            yield _open(
                f"{'The' if whole else 'Some'} results of {arm} are a copy of those of {reference}: they have the "
                f"same run id. Evaluate {arm} itself, and check the paths that its results are written to."
            )


def _is_kept(subject: Subject, arm: str, reference: str) -> bool:
    """Whether the results were committed before this change."""
    workspace = subject.workspace
    if subject.same_run(arm, reference):
        return True
    start = workspace.base.fork if workspace.change else workspace.repository.head
    return workspace.holds(start, subject.files[arm])


def _is_replayed(items: Items, arm: str, references: list[str]) -> bool:
    """A new test is never in the cache, and is not compared either. Nor is an error cached."""
    if DRAW not in items.labels:
        return False
    arms, draws = items.labels[ARM], items.labels[DRAW]
    codes = {name: code for code, name in enumerate(arms.names)}
    rows = (arms.codes == codes[arm]) & ~np.isnan(next(iter(items.metrics.values())))
    cached = np.array([*(name.startswith(CACHED) for name in draws.names), False])
    if not cached.any():
        return False
    if references:
        keys = labels.key((items.labels[name].codes for name in (TASK, ITEM) if name in items.labels), len(rows))
        rows &= np.isin(keys, keys[np.isin(arms.codes, [codes[name] for name in references])])
    return bool(rows.any() and cached[draws.codes[rows]].all())
