"""The gate language: what a gate file says, and what `compare` builds from its flags."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from gate.spec.policy import Policy
from gate.verdict import Role

Name = Annotated[str, Meta(min_length=1)]
Statistic = Annotated[str, Meta(pattern=r"^(rate|mean|median|p(0?[1-9]|[1-9][0-9])(\.[0-9]+)?)$")]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
Alpha = Annotated[float, Meta(ge=1e-6, le=0.5)]
Label = str | int | float | bool
Test = Literal["fisher", "barnard", "boschloo"]
Unscored = Literal["fail", "drop"]
Pairing = Literal["paired", "unpaired", "common-items", "assume-aligned"]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A mapping in a gate file. Unknown keys are errors."""


class Check(Section, frozen=True, kw_only=True):
    """A statistic of one arm, or its difference from or ratio to another, against a threshold."""

    name: Name
    arm: Name | None = None
    metric: Name | None = None
    statistic: Statistic | None = None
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
    def floor(self) -> float | None:
        return self.at_least if self.above is None else self.above

    @property
    def ceiling(self) -> float | None:
        return self.at_most if self.below is None else self.below


class Gate(Section, frozen=True, kw_only=True):
    """Checks that are judged together. A gate's `provenance` keys replace those of the file."""

    checks: Annotated[tuple[Check, ...], Meta(min_length=1)]
    needs: Name | tuple[Name, ...] = ()
    source: Name | None = None
    provenance: Policy | None = None

    @property
    def needed(self) -> tuple[str, ...]:
        return (self.needs,) if isinstance(self.needs, str) else self.needs

    @property
    def metrics(self) -> tuple[str, ...]:
        """The metrics that the checks read; "" stands for the files' first."""
        return tuple(dict.fromkeys(check.metric or "" for check in self.checks))

    @property
    def columns(self) -> tuple[str, ...]:
        named = (column for check in self.checks for column in (*check.where, check.by, check.curve, check.cluster))
        return tuple(dict.fromkeys(filter(None, named)))


class ArmSource(Section, frozen=True, kw_only=True):
    """An arm's result files, at another commit if `ref` names one."""

    glob: Name
    ref: Name | None = None


class GateFile(Section, frozen=True, kw_only=True):
    """A suregate gate file."""

    gates: Annotated[dict[Name, Gate], Meta(min_length=1)]
    results: Name | tuple[Name, ...] = ()
    arms: dict[Name, Name | ArmSource] = {}
    adapter: Name | None = None
    map: dict[Name, Name] = {}
    evidence: Name | None = None
    alpha: Alpha = 0.05
    non_pass_exit: Literal[3] | None = None
    provenance: Policy | None = None
