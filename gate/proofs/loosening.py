"""A change that passes its base's rules may not loosen them for the next one."""

from msgspec.structs import replace

from gate.errors import GateError
from gate.judge.judged import Judged
from gate.sources.gate_edit import Rules
from gate.spec.gate import Gate, GateFile
from gate.spec.gate_file import parse
from gate.verdict import Outcome, Proof

NAME = "gate-edit"


def hold(judged: Judged, old: Rules, new: Rules, label: str) -> Judged:
    """For an edit that no label has accepted. Which way a setting cuts is not worked out: only additions are safe."""
    try:
        if _keeps(parse(old.text or b"", old.name), parse(new.text or b"", new.name)):
            return judged
    except GateError:
        pass
    detail = (
        f"This change alters or removes rules in {old.name}, by which later changes will be judged. "
        f"Undo that, or have a maintainer add the label `{label}`."
    )
    return judged.proved([Proof(name=NAME, result=Outcome.INCONCLUSIVE, detail=detail)])


def _keeps(old: GateFile, new: GateFile) -> bool:
    gates_kept = all(name in new.gates and _keeps_gate(gate, new.gates[name]) for name, gate in old.gates.items())
    # An arm that becomes a baseline is no longer held to `covers`.
    return gates_kept and replace(new, gates=old.gates) == old and _references(new) <= _references(old)


def _keeps_gate(old: Gate, new: Gate) -> bool:
    return replace(new, checks=old.checks) == old and all(check in new.checks for check in old.checks)


def _references(file: GateFile) -> set[str | None]:
    gates = file.gates.values()
    compared = {gate.compare.baseline for gate in gates if gate.compare}
    return {None, *compared, *(check.reference for gate in gates for check in gate.checks)}
