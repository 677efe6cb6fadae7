"""The gates of a gate file, each on its own evidence."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, NotComparable, unknown
from gate.git import digests
from gate.judge.conclusion import conclude
from gate.judge.judged import Judged, judge
from gate.measure.evidence import Evidence
from gate.measure.item_evidence import ItemEvidence
from gate.paths import shown
from gate.pipeline import baselines, candidates, results
from gate.pipeline.results import paths_of
from gate.pipeline.session import Found, Session, refused
from gate.proofs.prover import Prover, Subject
from gate.readers.part import Request
from gate.sources.folder import resolve
from gate.spec.gate import Check, Gate, GateFile
from gate.spec.gate_file import in_order
from gate.spec.options import RunOptions
from gate.spec.policy import CHANGE_LABEL, Policy, merged
from gate.verdict import Outcome, Role

TMA_OPTIONS = ("truth", "slice", "point", "speed_point")


class Ran(Struct, frozen=True):
    """One gate. It has a `prover` unless it was refused or is a diagnostic."""

    judged: Judged
    prover: Prover | None = None
    inputs: Mapping[str, Path | bytes] = {}
    reports: Mapping[str, bytes] = {}


def run_all(session: Session, file: GateFile, options: RunOptions, label: str | None) -> tuple[Found, list[Ran]]:
    ran: dict[str, Ran] = {}
    skipped = []
    for name in in_order(file, options.gate):
        needs = file.gates[name].needed
        if unmet := [one for one in needs if one not in ran or ran[one].judged.outcome is not Outcome.PASS]:
            skipped.append(f"{name} was not judged, since it needs {' and '.join(unmet)} to pass.")
            continue
        try:
            ran[name] = _run(session, file, name, options, label)
        except NotComparable as refusal:
            ran[name] = Ran(refused(name, refusal))
    verdict = conclude([one.judged for one in ran.values()], options, non_pass_exit=file.non_pass_exit)
    provers = {name: one.prover for name, one in ran.items() if one.prover}
    verdict = replace(
        verdict,
        alpha=file.alpha,
        notes=(*skipped, *verdict.notes),
        looks=tuple(prover.look for prover in provers.values() if prover.look),
        evidence={name: prover.evidence for name, prover in provers.items()},
    )
    inputs = {name: given for one in ran.values() for name, given in one.inputs.items()}
    return Found(verdict, inputs, _reports(ran)), list(ran.values())


def _run(session: Session, file: GateFile, name: str, options: RunOptions, label: str | None) -> Ran:
    workspace, root = session.workspace, session.workspace.root
    source = _source(root, file, name, options)
    gate, evidence, read = _evidence(session, file, name, source, options)
    files = evidence.inputs()
    inputs = read.inputs(root) if read else {shown(path, root): path for path in paths_of(files)}
    if options.diagnostic:
        return Ran(judge(name, gate, evidence, alpha=file.alpha), None, inputs, evidence.reports())

    imposed = Policy(require_review=options.require_review or None, change_label=label)
    policy = merged(file.provenance, gate.provenance, imposed)
    if read and workspace.change and not (options.source or policy.single_use):
        # A fresh split brings its own baseline. Any other new source must keep the old one.
        was = workspace.source_at(workspace.base.fork, gate.source)
        read = replace(read, was=None if was == source else was)
    old = {arm: files[arm] for arm in _baselines(gate.checks) if arm in files}
    every_check = [check for one in file.gates.values() for check in one.checks]
    settled = {*old, *_baselines(every_check), *(read.commits if read else ("truth", "models"))}
    new = {part: paths for part, paths in files.items() if part not in settled}
    subject = Subject(
        source=source,
        inputs=files,
        candidates=paths_of(new),
        row_mismatch=evidence.row_mismatch,
        is_result=partial(_is_result, file, source.resolve()),
        rules=[file.gates[name].checks, file.alpha],
        named=bool(options.source),
    )
    prover = Prover(workspace, policy, subject)
    with digests.prefetched(paths_of(files)):
        before = candidates.verify_checkout(workspace, Judged(name=name), new).proved(prover.before())
        before = baselines.verify(session, before, old, read, policy.change_label or CHANGE_LABEL)
        inputs |= {shown(path, root): path for path in prover.files}
        if before.outcome is Outcome.NOT_COMPARABLE:
            return Ran(before, None, inputs)
        judged = judge(name, gate, evidence, alpha=file.alpha).proved(before.proofs)
    judged = replace(judged, notes=(*judged.notes, *before.notes))
    if read:
        judged = candidates.verify_new(workspace, judged, read, new, covered=bool(policy.covers))
    judged = prover.after(judged)
    return Ran(judged, prover, inputs, evidence.reports()) if judged.checks else Ran(judged, None, inputs)


def _source(root: Path, file: GateFile, name: str, options: RunOptions) -> Path:
    source = resolve(root, options.source, file.gates[name].source, anywhere=options.diagnostic)
    if file.evidence == "tma" and source != root:
        from gate.tma.layout import is_models_folder

        if is_models_folder(source):
            return resolve(root, shown(source.parent, root), anywhere=options.diagnostic)
    return source


def _is_result(file: GateFile, source: Path, path: Path) -> bool:
    if file.evidence != "tma":
        return False
    from gate.tma.layout import is_result

    return is_result(source, path)


def _baselines(checks: Sequence[Check]) -> list[str]:
    """The arms that others are compared with, unless they are under test themselves."""
    deciding = [check for check in checks if check.role is Role.DECIDES]
    references = {check.reference for check in checks if check.reference}
    # A control or a claim may be measured against an arm that a floor decides on.
    yardsticks = {check.reference for check in checks if check.role not in (Role.VALIDATES, Role.REPORTS)}
    return sorted(references - {check.arm for check in deciding if check.reference or check.arm not in yardsticks})


def _evidence(
    session: Session, file: GateFile, name: str, source: Path, options: RunOptions
) -> tuple[Gate, Evidence, results.Results | None]:
    gate, root = file.gates[name], session.workspace.root
    if file.evidence == "tma":
        from gate.tma import kind as tma
        from gate.tma.experiment import prediction_paths

        results.keep_inside(() if options.diagnostic else prediction_paths(source), root)
        loaded = tma.load(source, name, replace(options, truth=options.truth and str(root / options.truth)))
        results.keep_inside(() if options.diagnostic else paths_of(loaded.inputs()), root)
        return tma.adjust(gate, options), loaded, None
    if file.evidence:
        raise GateError(unknown("evidence", file.evidence, ["tma"]))
    for option in (option for option in TMA_OPTIONS if getattr(options, option)):
        raise GateError(f"--{option.replace('_', '-')} applies only to TMA evidence. Leave it out.")
    request = Request(file.adapter, file.map, gate.metrics, gate.columns, uneven=True)

    def source_at(commit: str) -> Path | None:
        return None if options.source else session.workspace.source_at(commit, gate.source)

    read = results.of_gate_file(session, file, source, request, source_at=source_at, confined=not options.diagnostic)
    evidence = ItemEvidence(read.items)
    return evidence.resolve(gate), evidence, read


def _reports(ran: Mapping[str, Ran]) -> dict[str, bytes]:
    """Where several gates have reports, each gets a folder."""
    having = {re.sub(r"[^\w-]", "_", name): one.reports for name, one in ran.items() if one.reports}
    return {f"{gate}/" * (len(having) > 1) + name: data for gate, own in having.items() for name, data in own.items()}
