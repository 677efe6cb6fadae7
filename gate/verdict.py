"""The verdict record: what `verdict.json` stores and every report renders."""

import math
from enum import StrEnum
from typing import Literal

from msgspec import Struct

FORMAT = 1

Unit = Literal["rate", "points", "ratio", "number"]
"""How a value reads: a share of successes, a difference of two such shares, a quotient, or the metric's own unit."""

Side = Literal["above", "below", "at least", "at most"]


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    NOT_COMPARABLE = "not-comparable"
    ERROR = "error"

    @property
    def exit_code(self) -> int:
        return list(Outcome).index(self)


WORST_FIRST = (Outcome.ERROR, Outcome.FAIL, Outcome.NOT_COMPARABLE, Outcome.INCONCLUSIVE, Outcome.PASS)


class Role(StrEnum):
    DECIDES = "decides"
    VALIDATES = "validates"
    VETOES = "vetoes"
    CAUTIONS = "cautions"
    REPORTS = "reports"


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A key that does not apply, or whose value is infinite, is None here and left out of the JSON."""


class Arm(Record, frozen=True, kw_only=True):
    """One arm on one metric. `n` counts items, the unscored among them; `successes` is set for a plain rate."""

    name: str
    n: int
    unscored: int
    successes: int | None = None
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    ci_level: float | None = None
    group: str | None = None
    metric: str | None = None
    statistic: str | None = None
    unit: Unit = "number"
    method: str | None = None
    upper_bound: float | None = None
    """For 0/n: the exact one-sided bound, which is printed in place of 0%."""
    beats_baseline: float | None = None
    """The posterior probability that this arm's rate is better than the baseline's, under uniform priors."""
    samples_seen: float | None = None


class CheckResult(Record, frozen=True, kw_only=True):
    """One judged check. With no `ci_level`, it was computed by code or compares estimates, as `method` says."""

    name: str
    gate: str
    role: Role
    result: Outcome
    detail: str
    value: float | None = None
    threshold: float | None = None
    side: Side | None = None
    """The side of `threshold` on which the check holds."""
    ci_low: float | None = None
    ci_high: float | None = None
    ci_level: float | None = None
    n: int | None = None
    method: str | None = None
    p_value: float | None = None
    unit: Unit = "number"
    upper_bound: float | None = None
    """For a rate of 0/n, as in `Arm`."""
    tolerance: float | None = None
    """A second threshold: the check also passes once this value is ruled out."""
    arm: str | None = None
    reference: str | None = None
    task: str | None = None
    """Set on the checks that `by` makes, one for each task."""
    excluded: int | None = None
    beside: tuple[Arm, ...] = ()
    """Other arms' values on the same rows."""
    claim: str | None = None
    metric: str | None = None
    warns: bool = False
    """The check is inconclusive, but does not block the merge."""


def weight(check: CheckResult) -> Outcome:
    """The best verdict that a check leaves its gate, by its role."""
    match check.role, check.result:
        case (Role.REPORTS, _) | (Role.VETOES, Outcome.INCONCLUSIVE):
            return Outcome.PASS
        case Role.CAUTIONS, Outcome.FAIL:
            return Outcome.INCONCLUSIVE
    return check.result


def worse_end(check: CheckResult) -> float | None:
    """The end of the interval that a pass rests on; None if there is no bound there."""
    return check.ci_low if check.side in ("above", "at least") else check.ci_high


def holds_back(check: CheckResult) -> bool:
    """Whether a check is open in a way that blocks the merge."""
    return weight(check) is Outcome.INCONCLUSIVE and not check.warns


class Proof(Record, frozen=True, kw_only=True):
    """One finding on provenance. Any result but `pass` is also the best verdict that the gate can reach."""

    name: str
    result: Outcome
    detail: str
    gate: str | None = None
    warns: bool = False
    """An inconclusive proof that keeps the gate from a pass, but does not block the merge."""


class Look(Record, frozen=True, kw_only=True):
    """One use of a single-use test split: the ledger's entry. `result` is that of the checks, before any review."""

    gate: str
    result: Outcome
    n: int
    split: tuple[str, ...]
    """The split's digests."""
    rules: str
    rows: str = ""
    """A sketch of the split's rows."""
    manifests: str | None = None
    models: str | None = None
    rescore: bool = False


class GateEdit(Record, frozen=True, kw_only=True):
    """A pull request's edit of its own gate file, and what each version of the rules says."""

    path: str
    diff: str
    label: str
    accepted: bool
    base_verdict: Outcome
    base_reason: str
    new_verdict: Outcome
    new_reason: str


class Task(Record, frozen=True, kw_only=True):
    """Every arm's result on one task."""

    name: str
    arms: tuple[Arm, ...]


class ChangedItem(Record, frozen=True, kw_only=True):
    """An item that got worse. Its name is a hash if its id is text that may not be shown."""

    name: str
    before: float | None = None
    after: float | None = None
    """The mean of its scored attempts in each arm; None if it has none."""
    unscored_before: float = 0
    unscored_after: float = 0
    """The share of its attempts that ended in an error, or were not scored."""
    flaky: bool = False
    """The history shows it to go both up and down."""
    place: str | None = None
    """Where the candidate's results have it, if its name is a hash."""
    input: str | None = None
    expected: str | None = None
    output_before: str | None = None
    output_after: str | None = None
    reason: str | None = None
    error: str | None = None
    """These six are text, which only `--show-text` brings here."""


class Changes(Record, frozen=True, kw_only=True):
    """The paired items on which a candidate differs from the baseline. `items` names the first of the `worse`."""

    arm: str
    worse: int
    better: int
    items: tuple[str, ...]
    metric: str | None = None
    reference: str | None = None
    n: int | None = None
    """The pairs in all."""
    errors: int = 0
    """Those of the `worse` that have an unscored attempt in the candidate."""
    passes: bool = False
    """The metric is a rate of success, so 1 is a pass and 0 a failure."""
    relative: bool = False
    """The metric is a timing, so an item's change is a ratio."""
    measured_in: str | None = None
    listed: tuple[ChangedItem, ...] = ()
    """The first of the `worse`, largest change first."""


class MetricChange(Record, frozen=True, kw_only=True):
    """How one metric moved from a baseline to a candidate. `value` and its interval are in `unit`, as in a check."""

    metric: str
    baseline: Arm
    candidate: Arm
    counted: Literal["decides", "vetoes", "shown"]
    result: Outcome | None = None
    """That of its check; None for a metric that is only shown."""
    better: Literal["higher", "lower"] | None = None
    measured_in: str | None = None
    """The metric's own unit, such as `ms`."""
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    ci_level: float | None = None
    unit: Unit = "number"


class Curve(Record, frozen=True, kw_only=True):
    """Lines to plot: `series` maps each line's name to its (x, y) points."""

    title: str
    x_label: str
    y_label: str
    series: dict[str, tuple[tuple[float, float], ...]]


class Verdict(Record, frozen=True, kw_only=True):
    format: int
    verdict: Outcome
    exit_code: int
    blocks: bool
    """Whether the action's step fails."""
    required_n: int | None
    reason: str
    """One sentence on why."""
    arms: tuple[Arm, ...]
    checks: tuple[CheckResult, ...]
    advice: str | None = None
    """What to do next."""
    origins: tuple[str, ...] = ()
    """Where the evidence and its baseline came from."""
    required_n_method: Literal["exact", "approximate"] | None = None
    gates: dict[str, Outcome] = {}
    """The verdict of each gate that was judged, in order."""
    baseline: str | None = None
    alpha: float | None = None
    metrics: tuple[MetricChange, ...] = ()
    tasks: tuple[Task, ...] = ()
    changes: tuple[Changes, ...] = ()
    withheld: tuple[str, ...] = ()
    """Claims that the evidence does not support."""
    proofs: tuple[Proof, ...] = ()
    looks: tuple[Look, ...] = ()
    evidence: dict[str, str] = {}
    """The digest of each gate's evidence."""
    gate_edit: GateEdit | None = None
    power: Curve | None = None
    """The chance of each verdict by n, behind `required_n`."""
    curves: tuple[Curve, ...] = ()
    notes: tuple[str, ...] = ()
    command: tuple[str, ...] = ()
    """Arguments to `suregate` that reproduce this verdict."""
    diagnostic: bool = False


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
