"""The table of options. The flags, the action's inputs, the API's keywords and docs/options.md all come from it.

A row is a key of a gate file, or of `RunOptions`, that is marked with `gate.spec.fields.option`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from gate.errors import GateError, unknown
from gate.spec import mistakes
from gate.spec.comparison import Comparison
from gate.spec.fields import Section, option
from gate.spec.gate import GateFile
from gate.spec.history import HistoryOptions
from gate.spec.policy import Policy

NO_POINT_GATE = (
    "a gate on a point estimate passes by luck: 8/10 meets a bar of 80% though the true rate could be 45%. "
    "Use --min-lower-bound, which gates on the interval."
)
NO_WALD = (
    "the Wald interval is not offered: it covers too seldom, and has no width at 0/n and n/n. "
    "Use wilson, jeffreys or clopper-pearson."
)
SWITCHES = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}

Kind = TypeVar("Kind", bound=Struct)


class Blocking(Section, frozen=True, kw_only=True):
    """Which verdicts fail the action's step."""

    fail_on_inconclusive: Annotated[
        bool | None,
        option("Fail the step on every inconclusive verdict, or on none, in place of the rule.", flag=False),
    ] = None
    fail_on_not_comparable: Annotated[bool, option("Fail the step if the arms are not comparable.", flag=False)] = True


class Reporting(Blocking, frozen=True, kw_only=True):
    """What `compare` and `run` both take, and no gate file says."""

    show_text: Annotated[
        bool | None,
        option(
            "Show the inputs, outputs and judges' reasons of items that got worse. Never for a single-use split.",
            off="no-show-text",
        ),
    ] = None


class RunOptions(Reporting, frozen=True, kw_only=True):
    gate: Annotated[str | None, option("The gate to run, if not all of them in order.", flag=False)] = None
    config: Annotated[str | None, option("The gate file, if not .github/gate.yml.", "FILE")] = None
    preset: Annotated[str | None, option("A packaged gate file: tma.", "NAME")] = None
    source: Annotated[str | None, option("The folder that holds the evidence.", "DIR")] = None
    truth: Annotated[str | None, option("TMA: the truth file, if it is not in the source.", "FILE", only="tma")] = None
    require_review: Annotated[bool, option("Hold back a pass until every speciality has reviewed.")] = False
    diagnostic: Annotated[
        bool, option("Skip provenance, and store diagnostic.json in place of verdict.json.", input=None)
    ] = False
    slice: Annotated[
        str | None, option("TMA, with --diagnostic: the slice to judge.", "NAME", only="tma", input=None)
    ] = None
    point: Annotated[
        str | None, option("TMA, with --diagnostic: the point for range and course.", "NAME", only="tma", input=None)
    ] = None
    speed_point: Annotated[
        str | None, option("TMA, with --diagnostic: the point for speed.", "NAME", only="tma", input=None)
    ] = None


class Option(NamedTuple):
    name: str
    """The API's keyword. With hyphens, it is the flag."""
    section: type[Struct]
    key: str
    type: Any
    default: Any
    help: str = ""
    value: str = ""
    input: str | None = None
    """The action's name for it; None if the action does not take it."""
    flag: bool = True
    off: str | None = None
    """The flag that sets a switch to false."""
    only: str | None = None
    """The kind of evidence that it applies to."""

    @property
    def dashed(self) -> str:
        return self.name.replace("_", "-")

    def takes(self, kind: object) -> bool:
        """Whether its values can be of this type, such as `bool` or `tuple`."""
        return any(kind in (one, get_origin(one)) for one in _alternatives(self.type))

    @property
    def repeats(self) -> bool:
        """A mapping is given as NAME=VALUE entries."""
        return self.takes(tuple) or self.takes(dict)

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(word for one in _alternatives(self.type) if get_origin(one) is Literal for word in get_args(one))


def _alternatives(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in (None, Literal, tuple, dict):
        yield annotation
    else:
        for member in get_args(annotation):
            yield from _alternatives(member)


def table(*sections: type[Struct]) -> dict[str, Option]:
    rows = {}
    for section in sections:
        for field in msgspec.structs.fields(section):
            for mark in getattr(field.type, "__metadata__", ()):
                if isinstance(mark, Meta) and mark.extra is not None:
                    name = mark.extra.get("name", field.name)
                    default = None if field.default is msgspec.NODEFAULT else field.default
                    spelling = {"input": name.replace("_", "-"), **mark.extra, "name": name, "help": mark.description}
                    rows[name] = Option(section=section, key=field.name, type=field.type, default=default, **spelling)
    return rows


COMPARE = table(Comparison, GateFile, HistoryOptions, Policy, Reporting)
RUN = table(RunOptions, HistoryOptions)


def checked(options: Mapping[str, Option], given: Mapping[str, object]) -> dict[str, Any]:
    """The options that depart from their defaults, from values or their spelling as text."""
    values = {name: value for name, value in given.items() if value is not None and value not in ((), [])}
    if "min_success" in values:
        raise GateError(NO_POINT_GATE)
    if str(values.get("interval")).lower() == "wald":
        raise GateError(NO_WALD)
    for name in sorted(values.keys() - options.keys()):
        raise GateError(f"{name.replace('_', '-')}: {unknown('key', name, options)}")
    read = {name: _read(one, values[name]) for name, one in options.items() if name in values}
    return {name: value for name, value in read.items() if value != options[name].default}


def parse(kind: type[Kind], given: Mapping[str, object]) -> Kind:
    """A struct from its fields' values, whether or not they are marked as options."""
    fields = msgspec.structs.fields(kind)
    return kind(**checked({one.name: Option(one.name, kind, one.name, one.type, one.default) for one in fields}, given))


def converted(option: Option, value: object, kind: Any) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise GateError(f"{option.dashed}: {mistakes.first(kind, value)[1]}") from None


def _read(option: Option, value: object) -> Any:
    if isinstance(value, Mapping):
        value = [f"{name}={entry}" for name, entry in value.items()]
    elif isinstance(value, str):
        value = _from_text(option, value)
    return converted(option, value, tuple[str, ...] if option.takes(dict) else option.type)


def _from_text(option: Option, text: str) -> object:
    """What cannot be read is left as it is, to be refused by its type."""
    if option.repeats:
        return (text,)
    if option.takes(bool):
        return SWITCHES.get(text.strip().lower(), text)
    for number in filter(option.takes, (int, float)):
        with suppress(ValueError):
            return number(text)
    return text.strip().lower() if option.choices or option.key == "statistic" else text


def arguments(options: Mapping[str, Option], values: Mapping[str, Any], places: Sequence[str]) -> list[str]:
    """The command-line arguments that give these values."""
    flags = [word for name, value in values.items() if options[name].flag for word in _words(options[name], value)]
    return [*flags, "--", *places] if any(place.startswith("-") for place in places) else [*places, *flags]


def _words(option: Option, value: Any) -> Iterable[str]:
    if option.takes(bool):
        flag = option.dashed if value else option.off
        return [f"--{flag}"] if flag else []
    return [word for one in (value if option.repeats else [value]) for word in (f"--{option.dashed}", str(one))]
