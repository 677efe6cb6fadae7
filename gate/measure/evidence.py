"""What a gate asks of its evidence. Each kind of evidence has its implementation."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from gate.items.units import Units
from gate.spec.gate import Check
from gate.spec.policy import CHANGE_LABEL
from gate.stats.estimator import Estimator
from gate.stats.power.chances import tolerance_n
from gate.verdict import Arm, Changes, Curve, Unit


class Terms(Struct, frozen=True, kw_only=True):
    """What the run knows beside the evidence."""

    in_change: bool = False
    label: str = CHANGE_LABEL
    accepted: bool = False
    """Whether the change carries the label."""
    run_noise: float | None = None
    """How much the timings of whole runs differ, where a history shows it."""


class Lost(Struct, frozen=True):
    """Items that the arm lacks or has changed, and which a measurement counts at their worst."""

    refusal: str
    without: "Measurement | None"
    """The measurement on the other items, if there are any."""


class Worse(Struct, frozen=True, kw_only=True):
    """The items with the largest losses, largest first, as each arm has them."""

    before: Units
    after: Units


class Measurement(Struct, frozen=True, kw_only=True):
    """A check's statistic, not yet judged. `reference_n` and `reference_value` are those of the other arm alone."""

    estimator: Estimator
    n: int
    reference_n: int | None = None
    reference_value: float | None = None
    excluded: int = 0
    unscored: int = 0
    """The unscored items of both arms that count against them."""
    own_unscored: int = 0
    """Those of the arm itself."""
    size: float = 1.0
    """What a tolerance on a difference is a share of: the metric's range, or else the reference's value."""
    total: int | None = None
    """The items of the whole run, where the table of arms shows fewer."""
    units: int | None = None
    """The smaller arm's number of clusters, where items come in clusters."""
    unit: Unit = "number"
    strictest: Estimator | None = None
    """A more cautious estimate, as with unscored items at their least favourable. A pass must hold on it too."""
    pooled: Estimator | None = None
    """The estimate that ignores tasks, where the arms have them in different proportions."""
    changes: Changes | None = None
    worse: Worse | None = None
    fault: str | None = None
    """Why these numbers cannot be trusted, which fails the check."""
    obstacle: str | None = None
    """Why they cannot support a pass, though they may show a failure."""
    lost: Lost | None = None
    left_out: int = 0
    """The reference's items that the arm lacks or has changed, where they are not counted at all."""
    apart: bool = False
    """The label has accepted the loss of every item, so the comparison is only shown."""
    scored_only: Callable[[], Estimator] | None = None
    """The estimate without the unscored items, if either arm has any."""
    unranged_mean: bool = False
    attempts: int | None = None
    """For a fixed suite, the attempts at each item. `n` then counts attempts."""
    repeats: float | None = None
    """For a table of items, the attempts behind each of the `n`; 0 where they cannot be run again and paired."""
    run_noise: float = 0.0
    label: str = ""
    """The metric's unit or range, for a sentence."""
    notes: tuple[str, ...] = ()

    @property
    def least_n(self) -> int:
        return self.n if self.reference_n is None else min(self.n, self.reference_n)

    def tolerance_n(self, check: Check, alpha: float) -> float:
        """The items that each arm needs before the check's tolerance applies."""
        return tolerance_n((check.tolerance or 0) / (self.size or math.inf), alpha)

    def margin_n(self, check: Check, alpha: float) -> float:
        """The items that a mean with no range needs, lest a share of them as large as its margin be lost unseen."""
        margin = check.even - check.floor if check.floor is not None else (check.ceiling or 0) - check.even
        if not (self.unranged_mean and check.reference and margin > 0 and self.size):
            return 1
        return math.ceil(-math.log(alpha / 2) * self.size / margin)


class Computed(Struct, frozen=True, kw_only=True):
    """The answer of a check that is computed by code."""

    holds: bool
    detail: str
    value: float | None = None
    threshold: float | None = None
    n: int | None = None


class Evidence(Protocol):
    """Each method raises GateError for what is missing or misnamed, and NotComparable for arms that do not match."""

    def measure(self, check: Check) -> Measurement:
        """The check's statistic on the rows that `where` selects. `interval: none` needs the value alone."""

    def measure_by(self, check: Check, column: str) -> Mapping[str, Measurement]:
        """The same for each value of a column: the tasks of `by`, or the points of a `curve`."""

    def compute(self, check: Check) -> Computed:
        """Run the built-in check that `computed` names."""

    def arms(self, checks: Sequence[Check], alpha: float) -> tuple[Arm, ...]:
        """The rows of the report's table of arms."""

    def curves(self) -> tuple[Curve, ...]:
        """What the HTML report plots."""

    def notes(self) -> tuple[str, ...]:
        """What a reader should know about how the files were read."""

    def inputs(self) -> Mapping[str, tuple[Path, ...]]:
        """Every file that was read, by the arm (or other part, such as `truth`) that it belongs to."""

    def row_mismatch(self) -> str | None:
        """The first difference between the arms' rows, by key; None if all arms have the same rows."""

    def reports(self) -> Mapping[str, bytes]:
        """Files to store beside the verdict, by name."""
