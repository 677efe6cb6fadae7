"""Where each baseline came from, and whether the results under test are of the commit under test."""

from collections.abc import Iterator

from msgspec.structs import replace

from gate.errors import listing
from gate.git.workspace import Workspace
from gate.items import ARM
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.results import Results

NAME = "commit"


def prove(subject: Subject, judged: Judged) -> Judged:
    workspace, results, recalled = subject.workspace, subject.loaded.results, subject.loaded.recalled
    assert results
    if recalled:
        judged = replace(judged, origins=(*judged.origins, *recalled.origins)).proved(recalled.proofs)
    judged = replace(judged, origins=(*judged.origins, *_at_refs(workspace, results)))
    arms = [arm for arm in results.items.labels[ARM].names if arm in subject.candidates]
    if not (any(run.commit for arm in arms for run in results.items.runs.get(arm, ())) and workspace.has_history):
        return judged
    from gate.recorded import harness_commit
    from gate.recorded.covered import Covered
    from gate.sources.covers import covers_of

    if recalled:
        covered = recalled.suite.covered(subject.results)
    else:
        covers = covers_of(workspace, subject.policy.covers)
        covered = Covered(workspace.repository, [covers], outputs=list(workspace.names(subject.results)))
    for proof in harness_commit.verify(workspace, results.items, arms, covered):
        if proof.warns and not recalled:
            # Only a history takes results to be of this repository's commits.
            judged = replace(judged, notes=(*judged.notes, proof.detail))
        else:
            judged = judged.proved([proof])
    return judged


def _at_refs(workspace: Workspace, results: Results) -> Iterator[str]:
    for arm, commit in results.commits.items():
        if not (files := results.items.files[arm]):
            continue
        read = [source.shown.partition(":")[2] for source in results.sources if source.path in files]
        said = sorted({run.commit for run in results.items.runs.get(arm, ()) if run.commit})
        harness = f", evaluated at commit {listing(said, most=2)} by its harness's word" if said else ""
        day = workspace.repository.git("log", "-1", "--format=%cs", commit, "--").decode().strip()
        yield f"Baseline {arm}: {listing(read, most=2)} at commit {commit[:12]} of {day}{harness}."
