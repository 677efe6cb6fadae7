"""`compare`: the gate that its options describe, with the proofs that they ask for."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from gate.errors import GateError
from gate.judge.comparison import Comparison
from gate.judge.conclusion import conclude
from gate.judge.judged import Judged
from gate.measure.item_evidence import ItemEvidence
from gate.paths import shown
from gate.pipeline import results
from gate.pipeline.results import Results
from gate.pipeline.session import Found, Session
from gate.readers.assemble import read_frames
from gate.readers.part import Request, parse_map
from gate.sources.located import matches
from gate.spec.options import CompareOptions
from gate.spec.policy import CHANGE_LABEL, Policy
from gate.verdict import Outcome


def run(session: Session, patterns: Sequence[str], frames: object, options: CompareOptions) -> Found:
    root = session.workspace.root
    read, options = _read(session, patterns, frames, options)
    evidence = ItemEvidence(read.items, interval=options.interval)
    comparison = Comparison(evidence, options)
    if options.plan and comparison.pairs_unasked:
        # A plan names one test, and `verify` demands --paired where that is McNemar's.
        comparison = Comparison(evidence, replace(options, unpaired=True))
    judged = comparison.judged()
    manifests = list(dict.fromkeys(path for glob in options.manifests for path in matches(glob, root)))
    plans = [root / options.plan] if options.plan else []
    if session.workspace.change:
        results.keep_inside([*manifests, *plans], root)
    arms = judged.arms
    if session.workspace.change or options.baseline_ref or options.covers:
        judged = _with_history(session, judged, read, options)
    if plans:
        from gate.proofs.plans import verify

        judged = judged.proved([verify(plans[0], options, arms)])
    if manifests or options.expect_change:
        judged = _with_confounds(judged, list(comparison.alone), manifests, options)
    withdrawn = any(proof.result is Outcome.NOT_COMPARABLE for proof in judged.proofs)
    verdict = replace(
        conclude([judged], options),
        baseline=options.baseline,
        alpha=options.alpha,
        tasks=comparison.tasks() if options.by_task and not withdrawn else (),
    )
    return Found(verdict, read.inputs(root) | {shown(path, root): path for path in (*manifests, *plans)})


def _read(
    session: Session, patterns: Sequence[str], frames: object, options: CompareOptions
) -> tuple[Results, CompareOptions]:
    workspace = session.workspace
    columns = (options.cluster,) if options.cluster else ()
    request = Request(options.adapter, parse_map(options.map), (options.metric or "",), columns)
    if frames is not None:
        if options.baseline_ref or options.covers:
            raise GateError("baseline_ref and covers need result files, and these results are data frames.")
        return Results(items=read_frames(frames, request), folder=workspace.root, request=request), options
    if options.baseline_ref:
        read, baseline = results.against_ref(session, patterns, request, options.baseline_ref, options.baseline)
        return read, replace(options, baseline=baseline)
    return results.of_globs(session, patterns, workspace.root, request, confined=bool(workspace.change)), options


def _with_history(session: Session, judged: Judged, read: Results, options: CompareOptions) -> Judged:
    from gate.pipeline import baselines, candidates

    workspace, files = session.workspace, read.items.files
    old = {arm: paths for arm, paths in files.items() if arm == options.baseline}
    new = {arm: paths for arm, paths in files.items() if arm not in old}
    judged = candidates.verify_checkout(workspace, judged, new)
    if options.covers:
        from gate.proofs.prover import Prover, Subject

        subject = Subject(source=workspace.root, inputs=files, candidates=results.paths_of(new))
        judged = judged.proved(Prover(workspace, Policy(covers=options.covers), subject).before())
    judged = candidates.verify_new(workspace, judged, read, new, covered=bool(options.covers))
    return baselines.verify(session, judged, old, read, CHANGE_LABEL)


def _with_confounds(judged: Judged, names: list[str], manifests: list[Path], options: CompareOptions) -> Judged:
    """Confounded arms keep their own figures, in order of name and with nothing that ranks them."""
    from gate.proofs.confounds import verify

    proofs, seen = verify(manifests, arms=names, baseline=options.baseline, expected=options.expect_change)
    arms = [replace(arm, samples_seen=seen.get(arm.name)) for arm in judged.arms]
    proved = judged.proved(proofs)
    if not proved.arms:
        arms = [replace(arm, group=None, beats_baseline=None) for arm in sorted(arms, key=lambda arm: arm.name)]
    return replace(proved, arms=tuple(arms))
