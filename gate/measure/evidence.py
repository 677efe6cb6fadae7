"""What a gate asks of its evidence. Each kind of evidence has its implementation."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from gate.spec.gate import Check
from gate.stats.estimator import Estimator
from gate.stats.power.chances import tolerance_n
from gate.verdict import Arm, Changes, Curve, Unit


class Measurement(Struct, frozen=True, kw_only=True):
    """A check's statistic, not yet judged. `reference_n` and `reference_value` are those of the other arm alone."""

    estimator: Estimator
    n: int
    reference_n: int | None = None
    reference_value: float | None = None
    excluded: int = 0
    unscored: int = 0
    """The unscored items of both arms that count against them."""
    size: float = 1.0
    """What a tolerance is a share of: the reference's value, for a difference in an unbounded metric."""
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
    fault: str | None = None
    """Why these numbers cannot be trusted, which fails the check."""
    notes: tuple[str, ...] = ()

    @property
    def least_n(self) -> int:
        return self.n if self.reference_n is None else min(self.n, self.reference_n)

    def tolerance_n(self, check: Check, alpha: float) -> float:
        """The independent units that each arm needs before the check's tolerance applies."""
        return tolerance_n((check.tolerance or 0) / (self.size or math.inf), alpha)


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
