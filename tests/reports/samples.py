"""Verdict records written out for layout tests. Their figures are made up."""

from pathlib import Path

from msgspec.structs import replace

from gate.reports import record
from gate.verdict import (
    Arm,
    ChangedItem,
    Changes,
    CheckResult,
    Curve,
    GateEdit,
    MetricChange,
    Outcome,
    Proof,
    Role,
    Task,
    Verdict,
)

STORED = Path(__file__).parent / "stored"

HOSTILE = (
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "</details></table></svg></title>",
    "**bold** _it_ ~~gone~~ `code`",
    "[link](https://example.invalid) ![i](x)",
    "a|b\\|c",
    "@octocat #12 :tada: www.example.invalid",
    "::error::stop",
    "x ##[error]stop",
    "\x1b[31mred\x9b0m\x07",
    "=1+1",
    "one\n::warning::two\r# three",
    "``` $x$ &amp; {{ 7 * 7 }}",
    "\u202eevil\x00",
    "--- 'q' $(id)",
)


def stored(name):
    return record.load((STORED / f"{name}.json").read_bytes(), name)


def arm(name, successes=70, n=100, **more):
    rate = successes / n
    figures = {"value": rate, "ci_low": max(rate - 0.1, 0), "ci_high": min(rate + 0.1, 1), "ci_level": 0.95}
    about = {"unscored": 0, "metric": "success", "statistic": "rate", "unit": "rate", "method": "Wilson"}
    return Arm(name=name, n=n, successes=successes, **figures | about | more)


def check(name, result=Outcome.PASS, value=0.2, **more):
    figures = {"value": value, "ci_low": value - 0.1, "ci_high": value + 0.1, "ci_level": 0.95, "n": 100}
    about = {"gate": "G1", "role": Role.DECIDES, "detail": f"{name} was judged.", "method": "Fisher"}
    rule = {"threshold": 0.0, "side": "above", "unit": "points"}
    return CheckResult(name=name, result=result, **figures | about | rule | more)


def moved(metric, counted="shown", result=None, value=-0.2, *, to="new", **more):
    figures = {"value": value, "ci_low": value - 0.1, "ci_high": value + 0.1, "ci_level": 0.95, "unit": "points"}
    arms = {"baseline": arm("base", 90, metric=metric), "candidate": arm(to, metric=metric)}
    return MetricChange(metric=metric, counted=counted, result=result, **arms | figures | {"better": "higher"} | more)


def verdict(outcome=Outcome.PASS, **more):
    needed = {"format": 1, "exit_code": outcome.exit_code, "blocks": outcome is not Outcome.PASS, "required_n": None}
    return Verdict(verdict=outcome, **needed | {"reason": "That is why.", "arms": (), "checks": ()} | more)


def named(text):
    """A verdict with this text in every place that users' text can reach."""
    one = arm(text, metric=text, method=text, group=text)
    judged = check(text, Outcome.FAIL, -0.3, gate=text, detail=f"{text} x", method=text, arm=text, reference=text)
    curve = Curve(title=text, x_label=text, y_label=text, series={text: ((0, 1), (1, 2))})
    outcomes = {"base_verdict": Outcome.FAIL, "new_verdict": Outcome.PASS, "base_reason": text, "new_reason": text}
    said = dict.fromkeys(("place", "expected", "output_before", "output_after", "reason", "error"), text)
    item = ChangedItem(name=text, before=1, after=0, input=f"Q: {text}", **said)
    listed = Changes(arm=text, worse=2, better=0, items=(text,), metric=text, measured_in=text, listed=(item,))
    others = [replace(listed, metric=f"{n} {text}", listed=(replace(item, before=n),)) for n in (2, 3, 4)]
    return verdict(
        Outcome.FAIL,
        metrics=(moved(text, to=text, measured_in=text, unit="number"), moved("other", to=text)),
        reason=text,
        advice=text,
        baseline="base",
        gates={text: Outcome.FAIL, "G2": Outcome.PASS},
        arms=(one, replace(one, name="base")),
        checks=(replace(judged, beside=(one,), claim=text), replace(judged, task=text, role=Role.VETOES)),
        tasks=tuple(
            Task(name=f"{suite}{text.replace('/', '')}/{text.replace('/', '')}", arms=(one,)) for suite in "aab"
        ),
        changes=(
            Changes(arm=text, worse=2, better=0, items=(text,)),
            listed,
            *others,
        ),
        withheld=(text,),
        proofs=(Proof(name=text, result=Outcome.FAIL, detail=f"{text}\n+{text}\n{text}", gate=text),),
        gate_edit=GateEdit(path=text, diff=f"-{text}\n{text}", label=text, accepted=False, **outcomes),
        power=curve,
        curves=(curve,),
        notes=(text,),
        command=("compare", text),
    )


def large(arms=50, tasks=5000, padding=""):
    """The last arm fails, and on its last task most of all."""
    names = [f"{padding}arm{place}" for place in range(arms)]
    rows = tuple(arm(name) for name in names)
    checks = [check(f"{name} vs arm0", arm=name, reference=names[0]) for name in names[1:]]
    checks[-1] = check(f"{names[-1]} vs arm0", Outcome.FAIL, -0.3, arm=names[-1], reference=names[0])
    for place in range(tasks):
        about = {"role": Role.VETOES, "task": f"{padding}t{place}", "arm": names[-1], "reference": names[0]}
        checks.append(check(f"drop: {padding}t{place}", Outcome.FAIL, -0.2 - 0.6 * place / tasks, **about))
    items = tuple(f"{padding}item{place}" for place in range(200))
    return verdict(
        Outcome.FAIL,
        baseline=names[0],
        arms=rows,
        checks=tuple(checks),
        tasks=tuple(Task(name=f"{padding}t{place}", arms=rows) for place in range(tasks)),
        changes=tuple(Changes(arm=name, worse=900, better=3, items=items) for name in names[1:]),
        notes=tuple(f"{padding}note {place}" for place in range(500)),
    )
