"""Read a gate file, and refuse one that could not gate what it seems to."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

import msgspec

from gate.errors import unknown
from gate.spec import yaml_text
from gate.spec.gate import Check, Gate, GateFile
from gate.spec.mistakes import Mistake
from gate.verdict import Role

EXCLUSIVE = (("minus", "over"), ("above", "at_least"), ("below", "at_most"), ("by", "curve"))
WITH_COMPUTED = {"name", "computed", "arm", "metric", "where", "min_n", "role", "claim"}


def parse(text: str | bytes, name: str) -> GateFile:
    """A mistake is reported with its line; `name` is for messages."""
    file = yaml_text.convert(text, name, GateFile)
    for place, problem in _mistakes(file):
        raise yaml_text.mistake(text, name, place, problem)
    return file


def render(file: GateFile) -> str:
    return yaml_text.dump(msgspec.json.decode(msgspec.json.encode(file)))


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(GateFile)}


def _mistakes(file: GateFile) -> Iterator[Mistake]:
    if file.results and file.arms:
        yield ("arms",), "`arms` replaces `results`. Keep one of them."
    if not (file.results or file.arms or file.evidence):
        yield (), "no result files are named. Add `results` or `arms`."
    for name, gate in file.gates.items():
        for needed in set(gate.needed) - set(file.gates):
            yield ("gates", name, "needs"), unknown("gate", needed, file.gates)
        if not (gate.checks or gate.compare):
            yield ("gates", name), "the gate is empty. Give it `compare` or `checks`."
        if gate.compare and file.evidence:
            yield ("gates", name, "compare"), "`compare` needs result files. With `evidence`, use `checks`."
        if gate.compare and gate.compare.baseline_ref and file.arms:
            yield (
                ("gates", name, "compare"),
                "`baseline_ref` goes with `results`. In `arms`, use `ref`.",
            )
        for place, problem in _in_gate(gate):
            yield ("gates", name, "checks", *place), problem
    try:
        TopologicalSorter({name: gate.needed for name, gate in file.gates.items()}).prepare()
    except CycleError as error:
        circle = error.args[1]
        yield ("gates", circle[0], "needs"), f"these gates need each other: {' -> '.join(circle)}."


def _in_gate(gate: Gate) -> Iterator[Mistake]:
    names: set[str] = set()
    by_file = any(one.cluster == "file" for one in filter(None, (gate.compare, *gate.checks)))
    for index, check in enumerate(gate.checks):
        if check.name in names:
            yield (index,), f"two checks are named '{check.name}'. Rename one."
        names.add(check.name)
        for problem in _in_check(check):
            yield (index,), problem
        if by_file and not (check.computed or check.cluster == "file"):
            yield (index,), "`cluster: file` lets an arm hold several runs, so every check of the gate needs it."
    if not gate.compare and not any(check.role in (Role.DECIDES, Role.VALIDATES) for check in gate.checks):
        yield (), "no check decides or validates, so nothing could support a pass. Give one the role `decides`."


def _in_check(check: Check) -> Iterator[str]:
    given = set(msgspec.to_builtins(check))
    if check.computed:
        if extra := sorted(given - WITH_COMPUTED):
            yield f"`{extra[0]}` has no effect on a computed check. Remove it."
        return
    yield from (f"`{one}` and `{other}` exclude each other." for one, other in EXCLUSIVE if {one, other} <= given)
    if check.floor is None and check.ceiling is None:
        yield "the check has no threshold. Add `above`, `below`, `at_least` or `at_most`."
    if check.floor is not None and check.ceiling is not None and check.floor >= check.ceiling:
        yield f"no value lies above {check.floor:g} and below {check.ceiling:g}."
    if check.arm and check.arm == check.reference:
        yield f"the check compares '{check.arm}' with itself."
    if check.blocks == "harm" and not check.reference:
        yield "`blocks: harm` needs `minus` or `over`."
    if check.pairing and not check.reference:
        yield "`pairing` needs `minus` or `over`."
