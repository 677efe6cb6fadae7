"""The sentence that explains a judged check."""

from typing import Literal

from msgspec.structs import replace

from gate import wording
from gate.errors import listing
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.verdict import CheckResult, Role, worse_end

Why = Literal[
    "holds",
    "broken",
    "open",
    "tolerated",
    "too few to tolerate",
    "too few",
    "unscored",
    "stricter",
    "task mix",
    "not finite",
    "fault",
    "obstacle",
    "too few for the margin",
]
Harm = Literal["leans", "leans when scored", "unbounded", "no bound", "cut short"]
HARMS: dict[Harm, str] = {
    "leans": "It leans to harm, so it blocks until a larger run clears it, or a wider --tolerance allows it",
    "leans when scored": "On the items that both arms scored it leans to harm, so it blocks. Score the rest",
    "no bound": "It is past the tolerance, and too few items or clusters bound it, so it blocks. Evaluate more",
    "unbounded": "Unscored items leave the harm unbounded, so it blocks. Score them, or use --range or --unscored drop",
    "cut short": "It has under half the baseline's n, so it blocks: was its run cut short? Evaluate it in full",
}


def explained(
    result: CheckResult,
    why: Why,
    check: Check,
    found: Measurement,
    at: str | None,
    *,
    harm: Harm | None = None,
    all_unscored: float | None = None,
) -> CheckResult:
    """`all_unscored` is the estimate on the scored items, where the others are the whole trouble."""
    text = _sentence(result, why, check, found, at)
    if all_unscored is not None:
        rest = wording.number(all_unscored, result.unit)
        text += f". The unscored items are the whole difference: on the rest it is {rest}"
    if found.obstacle and why != "obstacle":
        text += f". {found.obstacle}"
    return replace(result, detail=f"{text}. {HARMS[harm]}." if harm else f"{text}.")


def _sentence(result: CheckResult, why: Why, check: Check, found: Measurement, at: str | None) -> str:
    subject, scope = _subject(check), _scope(check, at) + _basis(check, found, at)
    match why:
        case "fault":
            text = f"{subject}{scope} cannot be trusted: {str(found.fault).rstrip('.')}"
        case "obstacle":
            text = str(found.obstacle)
        case "too few for the margin":
            least = found.margin_n(check, 1 - (result.ci_level or 0))
            text = (
                f"{subject}{scope} is {wording.estimate(result)}, but a mean with no --range needs {least:,} items per "
                "arm for this margin: fewer could all miss a rare collapse"
            )
        case "too few":
            text = f"{subject}{scope} rests on {wording.count(found.least_n, 'item')}, and needs {check.min_n:,}"
        case "not finite":
            text = f"{subject}{scope} is not finite"
        case "task mix" if found.pooled:
            text = (
                f"{check.arm} and {check.reference} ran the tasks in different proportions: pooled, the comparison is "
                f"{wording.number(found.pooled.value, found.unit)}, but task by task it is {wording.estimate(result)}. "
                "Run each task equally often in both arms"
            )
        case "unscored":
            text = (
                f"{subject}{scope} is {wording.estimate(result)}, but a pass depends on how the unscored items would "
                "have come out. Score them, or state how they count with --unscored (`unscored` in a gate file)"
            )
        case "stricter" if found.strictest:
            text = (
                f"{subject}{scope} is {wording.estimate(result)}, but a pass must also hold on a stricter interval "
                f"({found.strictest.method}), and does not"
            )
        case _ if check.reference and result.threshold == check.even and result.ci_level:
            text = _comparison(result, why, check, found, scope)
        case "open" if check.reference and _significantly_worse(result, check):
            text = (
                f"{check.arm} is significantly worse than {check.reference}{scope}: {_figures(result, check, found)}. "
                f"It is not shown to be within the margin of {wording.number(result.threshold or 0, result.unit)}"
            )
        case _:
            text = _requirement(result, why, check, subject + scope)
    return text


def _significantly_worse(result: CheckResult, check: Check) -> bool:
    if result.side in ("above", "at least"):
        return result.ci_high is not None and result.ci_high < check.even
    return result.ci_low is not None and result.ci_low > check.even


def _figures(result: CheckResult, check: Check, found: Measurement) -> str:
    """-16.5 points [-25.3, -7.4] in success rate, or 1.2x [1.1, 1.3] in mean latency (ms)."""
    return f"{wording.estimate(result)} in {_measured(check)}" + (f" ({found.label})" if found.label else "")


def _measured(check: Check) -> str:
    if check.statistic == "rate":
        return "success rate" if check.metric == "success" else str(check.metric)
    return f"{check.statistic} {check.metric}"


def _subject(check: Check) -> str:
    other = f" {'over' if check.over else 'minus'} {check.reference}'s" if check.reference else ""
    return f"{check.arm}'s {_measured(check)}{other}"


def _scope(check: Check, at: str | None) -> str:
    where = check.where if at is None else {**check.where, str(check.by or check.curve): at}
    chosen = [f"{key} {listing(value) if isinstance(value, tuple) else value}" for key, value in where.items()]
    return f" on {' and '.join(chosen)}" if chosen else ""


def _basis(check: Check, found: Measurement, at: str | None) -> str:
    """The items that a result is about, where a reader would expect others."""
    if found.attempts and at is None and not check.where:
        items, attempts = wording.count(found.n // found.attempts, "item"), wording.count(found.attempts, "attempt")
        return f" on these {items}, {attempts} each"
    if found.left_out > found.n:
        return f" on only the {wording.count(found.n, 'item')} of {found.n + found.left_out:,} that both have"
    return ""


def _requirement(result: CheckResult, why: Why, check: Check, subject: str) -> str:
    bar = wording.number(result.threshold or 0, result.unit)
    if why == "holds" and check.floor is not None and check.ceiling is not None:
        claim = f"between {wording.number(check.floor, result.unit)} and {wording.number(check.ceiling, result.unit)}"
    elif why == "broken" and result.value != result.threshold:
        claim = f"{'below' if result.side in ('above', 'at least') else 'above'} {bar}"
    else:
        leads = {"holds": "", "broken": "not ", "tolerated": "within the tolerance of being "}
        claim = f"{leads.get(why, 'not shown to be ')}{result.side} {bar}"
    return f"{subject} is {claim}: {wording.estimate(result)}, n = {result.n:,}"


def _comparison(result: CheckResult, why: Why, check: Check, found: Measurement, scope: str) -> str:
    figures = _figures(result, check, found) + (
        "" if result.p_value is None else f", {wording.p_value(result.p_value)}"
    )
    other = f"{check.reference}{scope}"
    if why == "holds":
        strict = result.side in ("above", "below")
        return f"{check.arm} is {'significantly better' if strict else 'no worse'} than {other}: {figures}"
    if why == "broken":
        tied = result.value == result.threshold
        small = abs((result.value or 0) - (result.threshold or 0)) < (check.tolerance or 0)
        hint = ". The change is small; if it is acceptable, state a margin with --noninferiority" * small
        return f"{check.arm} is {'no better' if tied else 'significantly worse'} than {other}: {figures}{hint}"
    if why == "tolerated":
        return f"{check.arm} is as good as {other}: {figures}; {_change(result, result.tolerance)} is ruled out"
    undecided = f"{check.arm} cannot be told apart from {other}: {figures}"
    if check.role is Role.VETOES:
        return undecided
    undecided += f"; {_change(result, worse_end(result))} is not ruled out"
    if why == "too few to tolerate":
        least = found.tolerance_n(check, 1 - (result.ci_level or 0))
        return f"{undecided}, and the tolerance applies from {least} items per arm"
    return undecided


def _change(result: CheckResult, reaching: float | None) -> str:
    """A change for the worse, from the threshold to `reaching`."""
    noun = "drop" if result.side in ("above", "at least") else "rise"
    if reaching is None:
        return f"a {noun} of any size"
    size = abs(reaching - (result.threshold or 0))
    return f"a {noun} of {wording.number(size, 'rate' if result.unit == 'ratio' else result.unit).lstrip('+')}"
