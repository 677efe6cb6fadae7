"""The one function that combines checks and proofs into a verdict."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec

from gate.errors import listing
from gate.judge import advice
from gate.judge.judged import Judged, worst
from gate.judge.settle import Need, settle
from gate.spec.options import Blocking
from gate.verdict import FORMAT, CheckResult, GateEdit, Outcome, Role, Verdict, holds_back, weight

Entry = TypeVar("Entry")

ADVICE = {
    Outcome.FAIL: "Fix the cause, then evaluate again. Repeating the run until it passes only finds a lucky one.",
    Outcome.NOT_COMPARABLE: "Nothing is judged until that is fixed.",
}


class Frame(msgspec.Struct, frozen=True, kw_only=True):
    """What a verdict says beside the findings of its gates."""

    blocking: Blocking = Blocking()
    alpha: float | None = None
    non_pass_exit: int | None = None
    notes: tuple[str, ...] = ()
    evidence: dict[str, str] = {}
    gate_edit: GateEdit | None = None
    command: tuple[str, ...] = ()
    diagnostic: bool = False


def conclude(gates: Sequence[Judged], frame: Frame) -> Verdict:
    """The worst gate decides. Nothing changes a verdict after this."""
    outcome = worst(gate.outcome for gate in gates)
    deciding = next(gate for gate in gates if gate.outcome is outcome)
    need = _need(gates) if outcome is Outcome.INCONCLUSIVE else Need()
    checks = tuple(check for gate in gates for check in gate.checks)
    return Verdict(
        format=FORMAT,
        verdict=outcome,
        exit_code=(frame.non_pass_exit if outcome is not Outcome.PASS else None) or outcome.exit_code,
        blocks=any(blocks(gate, frame.blocking) for gate in gates),
        required_n=need.n,
        reason=" ".join(filter(None, [_reason(deciding, gates), need.why])),
        arms=_once(arm for gate in gates for arm in gate.arms),
        checks=checks,
        origins=_once(origin for gate in gates for origin in gate.origins),
        advice=deciding.advice or _advice(outcome, need, gates),
        metrics=_once(row for gate in gates for row in gate.metrics),
        required_n_method=need.method,
        gates={gate.name: gate.outcome for gate in gates},
        changes=_once(change for gate in gates for change in gate.changes),
        withheld=_once(check.claim for check in checks if check.claim and check.result is not Outcome.PASS),
        proofs=tuple(proof for gate in gates for proof in gate.proofs),
        power=need.curve,
        curves=_once(curve for gate in gates for curve in gate.curves),
        notes=(*frame.notes, *_once(note for gate in gates for note in gate.notes)),
        baseline=next((gate.baseline for gate in gates if gate.baseline is not None), None),
        tasks=next((gate.tasks for gate in gates if gate.tasks), ()),
        looks=tuple(gate.look for gate in gates if gate.look),
        alpha=frame.alpha,
        evidence=frame.evidence,
        gate_edit=frame.gate_edit,
        command=frame.command,
        diagnostic=frame.diagnostic,
    )


def error_verdict(message: str) -> Verdict:
    error = Outcome.ERROR
    return Verdict(
        format=FORMAT,
        verdict=error,
        exit_code=error.exit_code,
        blocks=True,
        required_n=None,
        reason=message,
        arms=(),
        checks=(),
    )


def blocks(gate: Judged, options: Blocking) -> bool:
    outcomes = set(gate.outcomes)
    if Outcome.FAIL in outcomes or (Outcome.NOT_COMPARABLE in outcomes and options.fail_on_not_comparable):
        return True
    if Outcome.INCONCLUSIVE not in outcomes or (Outcome.NOT_COMPARABLE in outcomes and not gate.checks):
        return False
    if options.fail_on_inconclusive is not None:
        return options.fail_on_inconclusive
    if not gate.checks:
        return not gate.only_warns
    return gate.is_held or any(map(holds_back, gate.checks))


def _need(gates: Sequence[Judged]) -> Need:
    """The largest need among the gates whose checks are open. If no n can settle one of them, none settles all."""
    needs = [
        settle(gate.asked, gate.arms)
        for gate in gates
        if any(weight(one.result) is Outcome.INCONCLUSIVE for one in gate.asked) and not gate.is_held
    ]
    return max(needs, key=lambda need: (need.n is None, need.n), default=Need())


def _advice(outcome: Outcome, need: Need, gates: Sequence[Judged]) -> str | None:
    asked = [one for gate in gates for one in gate.asked]
    if need.n:
        return advice.fresh_run(need.n, need.method == "exact", asked)
    return (advice.what_it_can_show(asked) or None) if need.out_of_reach else ADVICE.get(outcome)


def _reason(deciding: Judged, gates: Sequence[Judged]) -> str:
    outcome = deciding.outcome
    prefix = f"{deciding.name}: " if len(gates) > 1 else ""
    if outcome is Outcome.PASS:
        shown = [check for gate in gates for check in gate.checks if check.role in (Role.DECIDES, Role.VALIDATES)]
        if not shown:
            return " ".join(_once(gate.unaffected for gate in gates if gate.unaffected))
        if len(shown) <= 2:
            return " ".join(check.detail for check in shown)
        names = f" of {', '.join(gate.name for gate in gates)}" if len(gates) > 1 else ""
        return f"All {len(shown)} deciding checks{names} are shown to hold."
    causes = sorted((check for check in deciding.checks if weight(check) is outcome), key=_rank)
    proofs = sorted((proof for proof in deciding.proofs if proof.result is outcome), key=lambda proof: proof.warns)
    if proofs and not (causes and proofs[0].warns):
        return prefix + proofs[0].detail.partition("\n")[0]
    if not causes:
        return "Nothing is gated, so the arms are only ranked. Name a --baseline or a --min-lower-bound."
    others = list({check.detail: check.task or check.name for check in causes}.values())[1:]
    state = "failing" if outcome is Outcome.FAIL else "open" if outcome is Outcome.INCONCLUSIVE else "not comparable"
    more = f" Also {state}: {listing(others, most=4)}." if others else ""
    invalid = "The evidence is invalid: " if causes[0].role is Role.VALIDATES and outcome is Outcome.FAIL else ""
    return prefix + invalid + causes[0].detail + more


def _rank(check: CheckResult) -> tuple[bool, bool, float]:
    """Invalid evidence, then what decides, then vetoes; among those the clearest failure, or the most open first."""
    if check.result is Outcome.FAIL:
        order = 1.0 if check.p_value is None else check.p_value
    else:
        order = 4 * check.warns + 2 * (check.tolerance is not None) - (check.p_value or 0)
    return check.role is not Role.VALIDATES, check.task is not None or check.role is Role.VETOES, order


def _once(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    return tuple({msgspec.json.encode(entry): entry for entry in entries}.values())
