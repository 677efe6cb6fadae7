"""The kinds of evidence that a gate file's `evidence` can name. Without that key, it is result files."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from gate import results
from gate.errors import GateError, unknown
from gate.measure.evidence import Evidence
from gate.measure.item_evidence import ItemEvidence
from gate.results import Results
from gate.session import Session
from gate.sources import folder
from gate.spec.gate import Gate, GateFile
from gate.spec.history import in_force
from gate.spec.options import RUN

if TYPE_CHECKING:
    from gate.recorded.recall import Recalled
    from gate.recorded.suite import Suite

KINDS = {"tma": "gate.tma.kind"}
"""Each module has a `load` like the one here. Its package has a preset.yml, which `--preset` names."""


class Loaded(Struct, frozen=True, kw_only=True):
    """One gate, with the evidence that it is about."""

    gate: Gate
    evidence: Evidence
    source: Path
    inputs: Mapping[str, Path | bytes]
    """What was read, by the name that the manifest gives it."""
    given: Collection[str] = ()
    """The parts of the evidence that the change under test did not produce."""
    is_result: Callable[[Path], bool] = lambda _: False
    """Whether a file that this gate does not read is a result too, and so may be untracked."""
    arm_of: Callable[[str], str] = str
    """What checks call the model with this id."""
    results: Results | None = None
    recalled: "Recalled | None" = None


def load(session: Session, file: GateFile, name: str, suite: "Suite | None" = None) -> Loaded:
    if file.evidence and file.evidence not in KINDS:
        raise GateError(unknown("evidence", file.evidence, KINDS))
    for option in RUN.values():
        if option.only not in (None, file.evidence) and getattr(session.ask.options, option.key):
            raise GateError(f"--{option.dashed} applies only to {str(option.only).upper()} evidence. Leave it out.")
    if not file.evidence:
        return _result_files(session, file, name, suite)
    loaded: Loaded = import_module(KINDS[file.evidence]).load(session, file, name)
    return loaded


def suite_of(session: Session, file: GateFile, name: str, label: str | None = None) -> "Suite | None":
    """A gate's history, if it has one."""
    if not (options := in_force(file.history, session.ask.history)):
        return None
    from gate.recorded.suite import Suite

    return Suite(session, options, file, session.policy(file, name, label))


def preset(name: str) -> bytes:
    if name not in KINDS:
        raise GateError(unknown("preset", name, KINDS))
    return Path(__file__).parent.joinpath(*KINDS[name].split(".")[1:-1], "preset.yml").read_bytes()


def _result_files(session: Session, file: GateFile, name: str, suite: "Suite | None") -> Loaded:
    gate, options, root = file.gates[name], session.ask.options, session.workspace.root
    source = folder.resolve(root, options.source, gate.source, anywhere=options.diagnostic)
    found = results.read_for(session, file, gate, source)
    recalled = None
    if suite:
        from gate.recorded.recall import Recalled, is_wanted

        if is_wanted(gate):
            recalled = Recalled(suite, gate, found)
            gate, found = recalled.gate(), recalled.results()
        elif not session.filed:
            raise GateError("the history gives the baseline, so it excludes --baseline and --baseline-ref. Keep one.")
    if gate.compare and found.baseline:
        gate = replace(gate, compare=replace(gate.compare, baseline=found.baseline))
    interval = gate.compare.interval if gate.compare else "wilson"
    evidence = ItemEvidence(found.items, interval=interval, shows_text=session.shows_text(file))
    return Loaded(
        gate=evidence.resolve(gate),
        evidence=evidence,
        source=source,
        inputs=found.inputs(root),
        given=found.commits,
        results=found,
        recalled=recalled,
    )
