import pytest

from gate.judge.conclusion import Frame, conclude, error_verdict
from gate.judge.judged import Judged
from gate.spec.options import Blocking
from gate.verdict import Arm, CheckResult, Outcome, Proof, Role


def check(result, role="decides", name="c", **keys):
    return CheckResult(name=name, gate="G", role=Role(role), result=Outcome(result), detail=f"{name}.", **keys)


def gate(*checks, proofs=(), name="G", **keys):
    proved = [Proof(name="p", result=Outcome(result), detail=f"proof {result}.\nmore") for result in proofs]
    return Judged(name=name, checks=checks, **keys).proved(proved)


@pytest.mark.parametrize(
    ("role", "on_fail", "on_inconclusive", "on_not_comparable"),
    [
        ("decides", "fail", "inconclusive", "not-comparable"),
        ("validates", "fail", "inconclusive", "not-comparable"),
        ("vetoes", "fail", "pass", "not-comparable"),
        ("cautions", "inconclusive", "inconclusive", "not-comparable"),
        ("reports", "pass", "pass", "pass"),
    ],
)
def test_roles(role, on_fail, on_inconclusive, on_not_comparable):
    results = ("pass", "fail", "inconclusive", "not-comparable")
    verdicts = [conclude([gate(check("pass"), check(result, role, claim="x"))], Frame()) for result in results]
    assert [verdict.verdict for verdict in verdicts] == ["pass", on_fail, on_inconclusive, on_not_comparable]
    assert [verdict.withheld for verdict in verdicts] == [(), ("x",), ("x",), ("x",)]
    assert [verdict.blocks for verdict in verdicts] == [verdict.verdict != "pass" for verdict in verdicts]


def test_the_worst_gate_decides_and_names_itself():
    gates = [
        gate(check(result, name=result), name=result) for result in ("pass", "inconclusive", "not-comparable", "fail")
    ]
    verdicts = [conclude(gates[:count], Frame()) for count in (1, 2, 3, 4)]
    assert [verdict.exit_code for verdict in verdicts] == [0, 2, 3, 1]
    assert [verdict.blocks for verdict in verdicts] == [False, True, True, True]
    assert verdicts[-1].reason == "fail: fail."
    assert [conclude(gates[:count], Frame(non_pass_exit=3)).exit_code for count in (1, 2, 3, 4)] == [0, 3, 3, 3]


def test_no_check_is_no_pass():
    verdict = conclude([gate(proofs=["pass"])], Frame())
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", True)


@pytest.mark.parametrize("result", ["fail", "inconclusive", "not-comparable"])
def test_a_proof_caps_a_pass_and_blocks(result):
    verdict = conclude([gate(check("pass"), proofs=["pass", result])], Frame())
    assert (verdict.verdict, verdict.blocks, verdict.reason) == (result, True, f"proof {result}.")


def test_a_refusal_shows_no_figure_even_of_a_failure():
    refused = gate(check("fail"), proofs=["not-comparable"], arms=(Arm(name="a", n=1, unscored=0),))
    verdict = conclude([refused], Frame())
    assert (verdict.verdict, verdict.checks, verdict.arms) == ("not-comparable", (), ())
    assert not conclude([refused], Frame(blocking=Blocking(fail_on_not_comparable=False))).blocks


@pytest.mark.parametrize(
    ("warns", "option", "blocks"),
    [(True, None, False), (False, None, True), (True, True, True), (False, False, False)],
)
def test_when_inconclusive_blocks(warns, option, blocks):
    assert (
        conclude(
            [gate(check("inconclusive", warns=warns))], Frame(blocking=Blocking(fail_on_inconclusive=option))
        ).blocks
        is blocks
    )


def test_waiving_one_verdict_waives_no_other():
    waived = Frame(blocking=Blocking(fail_on_not_comparable=False))
    assert not conclude([gate(check("not-comparable"))], waived).blocks
    assert conclude([gate(check("not-comparable"), check("inconclusive"))], waived).blocks
    assert conclude(
        [gate(check("fail"))], Frame(blocking=Blocking(fail_on_inconclusive=False, fail_on_not_comparable=False))
    ).blocks


def test_the_reason_leads_with_invalid_evidence():
    verdict = conclude([gate(check("fail", name="drop", p_value=1e-9), check("fail", "validates", "control"))], Frame())
    assert verdict.reason == "The evidence is invalid: control. Also failing: drop."


def test_the_reason_leads_with_the_clearest_failure_of_a_whole_arm():
    task, clear = check("fail", name="c: t", task="t", p_value=0), check("fail", name="clear", p_value=0.001)
    checks = task, check("fail", name="computed"), check("fail", name="slight", p_value=0.6), clear
    assert conclude([gate(*checks)], Frame()).reason == "clear. Also failing: slight, computed, t."


def test_the_reason_leads_with_the_most_open_requirement():
    keys = {"tolerated": {"tolerance": 0.05, "p_value": 1}, "nearly": {"p_value": 0.06}, "open": {"p_value": 0.9}}
    checks = [check("inconclusive", "validates", name, **own) for name, own in keys.items()]
    assert conclude([gate(*checks)], Frame()).reason == "open. Also open: nearly, tolerated."


def test_the_reason_for_a_pass_gives_two_checks_or_counts_more():
    first = gate(check("pass", name="a"), check("pass", "validates", "b"), check("fail", "reports", "aside"))
    assert (conclude([first], Frame()).reason, conclude([first], Frame()).withheld) == ("a. b.", ())
    verdict = conclude([first, gate(check("pass"), name="H")], Frame())
    assert verdict.reason == "All 3 deciding checks of G, H are shown to hold."


def test_an_error_blocks():
    verdict = error_verdict("no file.")
    assert (verdict.verdict, verdict.exit_code, verdict.blocks, verdict.reason) == ("error", 4, True, "no file.")
