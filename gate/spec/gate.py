"""The gate language: what a gate file says, and what `compare` builds from its flags."""

from typing import Annotated, Literal

from msgspec import Meta

from gate.errors import GateError, unknown
from gate.spec.comparison import Comparison
from gate.spec.fields import (
    MAX_UNSCORED,
    Alpha,
    Finite,
    Name,
    Pairing,
    Section,
    Share,
    StatisticName,
    Test,
    Unscored,
    option,
)
from gate.spec.history import HistoryOptions
from gate.spec.meaning import Meaning
from gate.spec.policy import Policy
from gate.verdict import Role

DEFAULT_GATE_FILE = ".github/gate.yml"

Label = str | int | float | bool


class Check(Section, frozen=True, kw_only=True):
    """A statistic of one arm, or its difference from or ratio to another, against a threshold."""

    name: Name
    arm: Name | None = None
    metric: Name | None = None
    statistic: StatisticName | None = None
    minus: Name | None = None
    over: Name | None = None
    above: Finite | None = None
    below: Finite | None = None
    at_least: Finite | None = None
    at_most: Finite | None = None
    tolerance: Annotated[float, Meta(ge=0, le=1e300)] | None = None
    alpha: Alpha | None = None
    where: dict[str, Label | tuple[Label, ...]] = {}
    by: Name | None = None
    curve: Name | None = None
    min_n: Annotated[int, Meta(ge=1)] = 1
    interval: Literal["default", "bootstrap", "none"] = "default"
    pairing: Pairing | None = None
    cluster: Name | None = None
    unscored: Unscored | None = None
    max_unscored: Share = MAX_UNSCORED
    fixed_suite: bool = False
    run_noise: Share | None = None
    blocks: Literal["open", "harm"] = "open"
    """When an inconclusive result blocks the merge: always, or only if it leans to harm."""
    test: Test = "fisher"
    role: Role = Role.DECIDES
    claim: Name | None = None
    beside: tuple[Name, ...] = ()
    same_n_as: tuple[Name, ...] = ()
    computed: Name | None = None

    @property
    def reference(self) -> str | None:
        return self.minus or self.over

    @property
    def even(self) -> float:
        """The value of a comparison of equal arms."""
        return 1.0 if self.over else 0.0

    @property
    def floor(self) -> float | None:
        return self.at_least if self.above is None else self.above

    @property
    def ceiling(self) -> float | None:
        return self.at_most if self.below is None else self.below


class Gate(Section, frozen=True, kw_only=True):
    """A comparison, checks or both, judged together. A gate's `provenance` keys replace those of the file."""

    compare: Comparison | None = None
    checks: tuple[Check, ...] = ()
    needs: Name | tuple[Name, ...] = ()
    source: Name | None = None
    provenance: Policy | None = None

    @property
    def needed(self) -> tuple[str, ...]:
        return (self.needs,) if isinstance(self.needs, str) else self.needs

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that the checks read; "" stands for the files' first."""
        named = (*(self.compare.metrics if self.compare else ()), *(check.metric for check in self.checks))
        return tuple(dict.fromkeys(name or "" for name in named))

    @property
    def columns(self) -> tuple[str, ...]:
        named = (column for check in self.checks for column in (*check.where, check.by, check.curve, check.cluster))
        return tuple(dict.fromkeys(filter(None, (self.compare.cluster if self.compare else None, *named))))


class ArmSource(Section, frozen=True, kw_only=True):
    """An arm's result files, at another commit if `ref` names one."""

    glob: Name
    ref: Name | None = None


class GateFile(Section, frozen=True, kw_only=True):
    """A suregate gate file."""

    results: Name | tuple[Name, ...] = ()
    arms: dict[Name, Name | ArmSource] = {}
    adapter: Annotated[Name | None, option("The files' format, if their content does not show it.", "NAME")] = None
    map: Annotated[
        dict[Name, str | tuple[str, ...]], option("Name a table's columns: success=passed,arm=model.", "NAME=COLUMN")
    ] = {}
    metrics: dict[Name, Meaning] = {}
    evidence: Name | None = None
    alpha: Annotated[Alpha, option("The two-sided error rate.", "LEVEL")] = 0.05
    history: HistoryOptions | None = None
    non_pass_exit: Literal[3] | None = None
    provenance: Policy | None = None
    gates: Annotated[dict[Name, Gate], Meta(min_length=1)]

    @property
    def patterns(self) -> tuple[str, ...]:
        return (self.results,) if isinstance(self.results, str) else self.results


def in_order(file: GateFile, only: str | None = None) -> list[str]:
    """The gates to run, as the file lists them but each after those that it needs."""
    if only is not None and only not in file.gates:
        alike = [name for name in file.gates if name.casefold() == only.casefold()]
        if len(alike) != 1:
            raise GateError(unknown("gate", only, file.gates))
        only = alike[0]
    order: dict[str, None] = {}
    pending = [only] if only else list(reversed(file.gates))
    while pending:
        if waiting := [name for name in file.gates[pending[-1]].needed if name not in order]:
            pending += reversed(waiting)
        else:
            order[pending.pop()] = None
    return list(order)
