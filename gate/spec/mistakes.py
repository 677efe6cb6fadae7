"""Say where a document departs from its type, and what would be right there."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import inspect as types

from gate.errors import unknown
from gate.stats import statistics

Place = tuple[str | int, ...]
Mistake = tuple[Place, str]

PATTERNS = {
    r"\.\.": "a range such as 1..5, or 0.. with an open end",
    "A-Za-z0-9._-": "a name of up to 100 letters, digits, dots, dashes and underscores",
    "rate": statistics.SPELLED,
    "sha256": "a digest as `suregate digest` prints it",
}


def first(kind: Any, document: object) -> Mistake:
    """The place of the first mistake in a document that msgspec refused, and a sentence on it."""
    return next(_mistakes(types.type_info(kind), document, ()), ((), "this is not valid."))


def _choices(kind: types.Type) -> tuple[types.Type, ...]:
    if isinstance(kind, types.Metadata):
        return _choices(kind.type)
    if isinstance(kind, types.UnionType):
        return tuple(one for member in kind.types for one in _choices(member))
    return (kind,)


def _mistakes(expected: types.Type, value: Any, place: Place) -> Iterator[Mistake]:
    for kind in _choices(expected):
        match kind, value:
            case types.StructType(), dict():
                yield from _in_section(kind, value, place)
                return
            case types.DictType(), dict() if len(value) >= (kind.min_length or 0):
                for key, entry in value.items():
                    yield from _mistakes(kind.key_type, key, (*place, key))
                    yield from _mistakes(kind.value_type, entry, (*place, key))
                return
            case types.VarTupleType(), list() | tuple() if len(value) >= (kind.min_length or 0):
                for index, entry in enumerate(value):
                    yield from _mistakes(kind.item_type, entry, (*place, index))
                return
    if not any(_fits(kind, value) for kind in _choices(expected)):
        wanted = dict.fromkeys(_wanted(kind) for kind in _choices(expected) if not isinstance(kind, types.NoneType))
        found = "nothing" if value is None else repr(value)[:60]
        yield place, f"found {found}, but it must be {' or '.join(wanted)}."


def _in_section(kind: types.StructType, section: dict[Any, Any], place: Place) -> Iterator[Mistake]:
    fields = {field.encode_name: field for field in kind.fields}
    for key, entry in section.items():
        if key in fields:
            yield from _mistakes(fields[key].type, entry, (*place, key))
        else:
            yield (*place, key), unknown("key", str(key), fields)
    for name, field in fields.items():
        if field.required and name not in section:
            yield place, f"the key '{name}' is missing."


def _fits(kind: types.Type, value: Any) -> bool:
    match kind:
        case types.IntType() | types.FloatType():
            allowed = (int,) if isinstance(kind, types.IntType) else (int, float)
            return (
                type(value) in allowed
                and (kind.ge is None or value >= kind.ge)
                and (kind.gt is None or value > kind.gt)
                and (kind.le is None or value <= kind.le)
            )
        case types.StrType():
            return (
                type(value) is str
                and (kind.min_length or 0) <= len(value) <= (kind.max_length or len(value))
                and bool(re.search(kind.pattern or "", value))
            )
        case types.LiteralType():
            return value in kind.values
        case types.EnumType():
            return value in list(kind.cls)
        case types.BoolType():
            return type(value) is bool
    return isinstance(kind, types.NoneType) and value is None


def _wanted(kind: types.Type) -> str:
    match kind:
        case types.IntType() | types.FloatType():
            limits = {"at least": kind.ge, "above": kind.gt, "at most": kind.le}
            stated = [f"{word} {limit:g}" for word, limit in limits.items() if limit is not None and abs(limit) < 1e300]
            return f"a {'whole ' * isinstance(kind, types.IntType)}number{', ' * bool(stated)}{' and '.join(stated)}"
        case types.StrType():
            return next((words for clue, words in PATTERNS.items() if clue in (kind.pattern or "")), "text")
        case types.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case types.EnumType():
            return f"one of {', '.join(map(str, kind.cls))}"
        case types.BoolType():
            return "true or false"
        case types.VarTupleType():
            return "a list" + " of one or more entries" * bool(kind.min_length)
    return "a mapping of keys to values"
