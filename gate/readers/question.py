"""What only the user can say about the results, asked all at once and with a line to paste."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from gate.errors import Form, GateError

Says = dict[str, Any]

JOINED = "+"
"""Between the columns of `--map ignore=` and `--map arms=`."""
LISTS = ("ignore", "arms")
MOST_COLUMNS = 40
_WHERE = {
    "flags": "add to the command",
    "inputs": "add to the step's `with:`",
    "gate file": "add to the gate file",
    "keywords": "add to the call",
}


class Proposal(Struct, frozen=True, kw_only=True):
    says: Says
    """Options by keyword: `metric`, `lower_is_better`, `range`, `cluster` and `map`, whose lists are joined."""
    effect: str


class Point(Struct, frozen=True, kw_only=True):
    about: Literal["metric", "direction", "range", "item"]
    question: str
    choices: Sequence[Proposal]
    """The first is the one proposed, except for a direction."""
    metric: str = ""
    """The metric whose direction or range is open."""


class Preview(Struct, frozen=True):
    """A column, as the question shows it."""

    name: str
    role: str
    values: str


class OpenPoints(GateError):
    """`mapped` is the map that was given, which a pasted map must keep."""

    def __init__(
        self, shown: str, points: Sequence[Point], columns: Sequence[Preview], mapped: Mapping[str, str]
    ) -> None:
        self.shown, self.points, self.columns, self.mapped = shown, points, columns, mapped
        super().__init__(self.message("flags"))

    def address(self, form: Form) -> None:
        self.args = (self.message(form),)

    def message(self, form: Form) -> str:
        lines = self.opening()
        for number, point in enumerate(self.points, 1):
            lines += ["", f"{number}. {point.question}", *self.offered(point, form)]
        return "\n".join([*lines, *self._closing(form)])

    def opening(self) -> list[str]:
        lines = [f"{self.shown} cannot be judged until you say what it means."]
        if self.columns:
            rows = [(each.name, each.role, each.values) for each in self.columns[:MOST_COLUMNS]]
            lines += ["", *_aligned([("column", "read as", "values"), *rows])]
            if self.columns[MOST_COLUMNS:]:
                lines.append(f"  and {len(self.columns) - MOST_COLUMNS:,} more columns")
        return lines

    def offered(self, point: Point, form: Form) -> list[str]:
        """A line for each choice."""
        return _aligned([(_brief(choice.says, form), choice.effect) for choice in point.choices])

    def _closing(self, form: Form) -> list[str]:
        """A direction is never proposed, since the wrong one passes every regression."""
        conditions = []
        if any(point.about != "direction" for point in self.points):
            conditions.append("the first choice fits")
        endings = {0: conditions}
        if any(point.about == "direction" for point in self.points):
            endings = {0: [*conditions, "higher is better"], 1: [*conditions, "lower is better"]}
        lines = []
        for way, parts in endings.items():
            chosen = [point.choices[way if point.about == "direction" else 0] for point in self.points]
            lines += ["", f"If {' and '.join(parts)}, {_WHERE[form]}:"]
            lines += [f"  {line}" for line in self.answer(chosen, form).splitlines()]
        return lines

    def says(self, chosen: Iterable[Proposal]) -> Says:
        """One choice for each point as options, with the map that was given."""
        return _merged([{"map": self.mapped}, *(choice.says for choice in chosen)])

    def answer(self, chosen: Sequence[Proposal], form: Form) -> str:
        """What to paste for one choice at each point."""
        if form == "flags":
            return " ".join(_spelled(_merged(choice.says for choice in chosen), form))
        says = self.says(chosen)
        if not any("map" in choice.says for choice in chosen):
            says.pop("map", None)
        if form != "gate file":
            return (", " if form == "keywords" else "\n").join(_spelled(says, form))
        metrics: dict[str, Says] = {}
        for point, choice in zip(self.points, chosen, strict=True):
            if point.metric:
                metrics.setdefault(point.metric, {}).update(_in_gate_file(choice.says))
        lines = _spelled({key: says[key] for key in says.keys() & {"map"}}, form)
        if metrics:
            lines.append(f"metrics: {_yaml(metrics)}")
        if checked := {key: value for key, value in says.items() if key in ("metric", "cluster")}:
            lines += ["# and under `compare:`, or in each check:", *_spelled(checked, form)]
        return "\n".join(lines)


def _merged(answers: Iterable[Says]) -> Says:
    merged: Says = {}
    mapped: dict[str, str] = {}
    for says in answers:
        merged |= says
        for name, column in says.get("map", {}).items():
            mapped[name] = mapped[name] + JOINED + column if name in LISTS and name in mapped else column
    merged.pop("map", None)
    return merged | {"map": mapped} if mapped else merged


def _brief(says: Says, form: Form) -> str:
    """Beside another choice, the columns that are left over are ignored; only the line to paste lists them."""
    mapped = {name: column for name, column in says.get("map", {}).items() if name != "ignore"}
    rest = {key: value for key, value in says.items() if key != "map"} | ({"map": mapped} if mapped else {})
    text = (" " if form == "flags" else ", ").join(_spelled(rest or says, form))
    return text if len(text) <= 60 else f"{text[:57]}..."


def _spelled(says: Says, form: Form) -> list[str]:
    if form == "keywords":
        return [f"{key}={value!r}" for key, value in says.items()]
    if form == "gate file":
        return [f"{key}: {_yaml(value)}" for key, value in _in_gate_file(says).items()]
    pairs = [f"{name}={column}" for name, column in says.get("map", {}).items()]
    if form == "inputs":
        says = says | {"map": ",".join(pairs)} if pairs else says
        return [f"{key.replace('_', '-')}: {_yaml(value)}" for key, value in says.items()]
    flags = []
    for key, value in says.items():
        if key == "lower_is_better":
            flags.append("--lower-is-better" if value else "--higher-is-better")
        elif key != "map":
            flags.append(f"--{key} {shlex.quote(value)}")
    return flags + [f"--map {shlex.quote(pair)}" for pair in pairs]


def _in_gate_file(says: Says) -> Says:
    says = dict(says)
    if "lower_is_better" in says:
        says["better"] = "lower" if says.pop("lower_is_better") else "higher"
    if "map" in says:
        says["map"] = {name: value.split(JOINED) if name in LISTS else value for name, value in says["map"].items()}
    return says


def _yaml(value: object) -> str:
    import yaml

    if isinstance(value, str) and not value.isprintable():
        return json.dumps(value)
    return yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=2**31)[1:-2]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
