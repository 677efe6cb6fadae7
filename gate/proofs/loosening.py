"""A change that passes its base's rules may not loosen them for the next one."""

from contextlib import suppress

from msgspec.structs import replace

from gate.errors import GateError
from gate.judge.judged import Judged
from gate.proofs.subject import baselines_of
from gate.sources.gate_edit import Rules
from gate.spec.gate import Gate, GateFile
from gate.spec.gate_file import parse
from gate.verdict import Outcome, Proof

NAME = "gate-edit"


def hold(judged: Judged, old: Rules, new: Rules, label: str, error: GateError | None) -> Judged:
    """For an edit that no label has accepted. Which way a setting cuts is not worked out: only additions are safe.

    error: what the new rules end in. Once merged, they would end in it for every change.
    """
    fault = f"alters or removes rules in {old.name}, by which later changes will be judged. "
    fault += f"Undo that, or have a maintainer add the label `{label}`"
    with suppress(GateError):
        if _keeps(parse(old.text or b"", old.name), parse(new.text or b"", new.name)):
            if not error:
                return judged
            fault = f"adds rules to {old.name} that cannot be judged ({str(error).rstrip('.')}). Correct them"
    detail = f"This change {fault}."
    return judged.proved([Proof(name=NAME, result=Outcome.INCONCLUSIVE, detail=detail)])


def _keeps(old: GateFile, new: GateFile) -> bool:
    gates_kept = all(name in new.gates and _keeps_gate(gate, new.gates[name]) for name, gate in old.gates.items())
    return gates_kept and replace(new, gates=old.gates) == old and _parts(new, old) == _parts(old, old)


def _keeps_gate(old: Gate, new: Gate) -> bool:
    return replace(new, checks=old.checks) == old and all(check in new.checks for check in old.checks)


def _parts(file: GateFile, old: GateFile) -> object:
    """What an addition could change for the `old` gates too.

    An arm that becomes a baseline is no longer held to `covers`, and one that ceases to be may be edited. Any gate's
    label accepts an edit of the whole file.
    """
    gates = file.gates.values()
    references = {None, *(check.reference for gate in gates for check in gate.checks)}
    guarded = [baselines_of(own) for own in (gates, *([file.gates[name]] for name in old.gates))]
    labels = {None, *(gate.provenance.change_label for gate in gates if gate.provenance)}
    return references | set(guarded[0]), guarded, labels
