"""The options of `compare` and `run`: one definition behind the flags, the action's inputs and the Python API."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from gate.errors import GateError
from gate.spec import mistakes
from gate.spec.gate import Alpha, Finite, Statistic, Test, Unscored

Correction = Literal["bonferroni", "holm", "none"]
RateInterval = Literal["wilson", "jeffreys", "clopper-pearson"]

NO_POINT_GATE = (
    "a gate on a point estimate passes by luck: 8/10 meets a bar of 80% though the true rate could be 45%. "
    "Use --min-lower-bound, which gates on the interval."
)
NO_WALD = (
    "the Wald interval is not offered: it covers too seldom, and has no width at 0/n and n/n. "
    "Use wilson, jeffreys or clopper-pearson."
)


class Options(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    fail_on_inconclusive: bool | None = None
    """True blocks on every inconclusive verdict and False on none; None blocks where a requirement is open."""
    fail_on_not_comparable: bool = True


class CompareOptions(Options, frozen=True, kw_only=True):
    baseline: str | None = None
    baseline_ref: str | None = None
    covers: tuple[str, ...] = ()
    tolerance: Annotated[float, Meta(ge=0, le=100)] = 0.05
    noninferiority: Annotated[float, Meta(gt=0, le=100)] | None = None
    min_lower_bound: Finite | None = None
    alpha: Alpha = 0.05
    test: Test = "fisher"
    correction: Correction = "bonferroni"
    interval: RateInterval = "wilson"
    metric: str | None = None
    statistic: Statistic | None = None
    lower_is_better: bool | None = None
    paired: bool = False
    unpaired: bool = False
    assume_aligned: bool = False
    common_items: bool = False
    cluster: str | None = None
    unscored: Unscored | None = None
    by_task: bool = False
    adapter: str | None = None
    map: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    expect_change: tuple[str, ...] = ()
    plan: str | None = None


class RunOptions(Options, frozen=True, kw_only=True):
    gate: str | None = None
    config: str | None = None
    preset: str | None = None
    source: str | None = None
    truth: str | None = None
    require_review: bool = False
    diagnostic: bool = False
    slice: str | None = None
    point: str | None = None
    speed_point: str | None = None


Kind = TypeVar("Kind", bound=Struct)


def parse(kind: type[Kind], given: Mapping[str, object]) -> Kind:
    """Options by field name, from values or their spelling as text. None stands for the default."""
    values = {name: value for name, value in given.items() if value is not None}
    if "min_success" in values:
        raise GateError(NO_POINT_GATE)
    if str(values.get("interval")).lower() == "wald":
        raise GateError(NO_WALD)
    values = mistakes.as_typed(kind, values)
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError:
        path, problem = mistakes.first(kind, values)
        raise GateError(f"{str(path[0]).replace('_', '-')}: {problem}") from None


def arguments(options: Options, results: Sequence[str] = ()) -> list[str]:
    """The command-line arguments that give these options."""
    given = msgspec.to_builtins(options)
    places = [*results, *([given.pop("gate")] if "gate" in given else [])]
    flags = []
    for name, value in given.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            if name not in Options.__struct_fields__:
                flags.append(flag if value else "--higher-is-better")
        else:
            flags += [part for one in (value if isinstance(value, tuple) else [value]) for part in (flag, str(one))]
    return [*flags, "--", *places] if any(place.startswith("-") for place in places) else [*places, *flags]
