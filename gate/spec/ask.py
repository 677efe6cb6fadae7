"""What a front end asks of the engine. Flags, inputs and keywords all become a gate file here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from gate.errors import GateError
from gate.spec import options
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate, GateFile
from gate.spec.history import HistoryOptions
from gate.spec.options import COMPARE, RUN, Reporting, RunOptions
from gate.spec.policy import Policy

LISTS = ("ignore", "arms")
"""The roles of --map that take several columns."""
GATE = "compare"
"""The name of the gate that flags stand for."""


class Ask(Struct, frozen=True, kw_only=True):
    options: RunOptions
    command: tuple[str, ...] = ()
    file: GateFile | None = None
    """The gate that flags stand for. Without it, `options` say which gate file to read."""
    history: HistoryOptions = HistoryOptions()
    """What `run` was told of the history, beside what its gate file says."""
    frames: object = None
    """Data frames to read in place of the file's `results`."""


def to_compare(results: Sequence[str], given: Mapping[str, object], *, frames: object = None) -> Ask:
    values = options.checked(COMPARE, given)
    return Ask(
        options=RunOptions(source=".", **_keys(Reporting, values)),
        command=(GATE, *options.arguments(COMPARE, values, results)) if frames is None else (),
        file=gate_of(results, values),
        frames=frames,
    )


def gate_of(results: Sequence[str], given: Mapping[str, object]) -> GateFile:
    """The gate file that the options of `compare` stand for."""
    values = options.checked(COMPARE, given)
    proofs, history = _keys(Policy, values), _keys(HistoryOptions, values)
    return GateFile(
        results=tuple(results),
        gates={GATE: Gate(compare=Comparison(**_keys(Comparison, values)))},
        provenance=Policy(**proofs) if proofs else None,
        history=HistoryOptions(**history) if history else None,
        **_keys(GateFile, values),
    )


def _keys(
    section: type[Struct], values: Mapping[str, Any], table: Mapping[str, options.Option] = COMPARE
) -> dict[str, Any]:
    own = [(table[name], value) for name, value in values.items() if table[name].section is section]
    return {option.key: mapping(option, value) if option.takes(dict) else value for option, value in own}


def to_run(given: Mapping[str, object]) -> Ask:
    values = options.checked(RUN, given)
    asked = RunOptions(**_keys(RunOptions, values, RUN))
    if asked.diagnostic and asked.require_review:
        raise GateError("--diagnostic skips the review that --require-review asks for. Keep one.")
    command = ("run", *options.arguments(RUN, values, [asked.gate] if asked.gate else []))
    return Ask(options=asked, command=command, history=HistoryOptions(**_keys(HistoryOptions, values, RUN)))


def to_record(results: Sequence[str], given: Mapping[str, object], *, frames: object = None) -> Ask:
    """Results come with the options of `compare`. Without any, a gate file names them, as for `run`."""
    if not results and frames is None:
        return to_run(given)
    if misplaced := [name for name in ("gate", "config", "source") if given.get(name)]:
        raise GateError(f"--{misplaced[0]} is for a gate file, which names the results itself. Leave out one of them.")
    return to_compare(results, given, frames=frames)


def mapping(option: options.Option, entries: Iterable[str]) -> Any:
    """NAME=VALUE entries, repeated or joined by commas: `success=passed,policy_id=model`."""
    found: dict[str, str] = {}
    for entry in entries:
        for pair in re.split(r",(?=[^,=]*=)", entry):
            name, equals, value = (piece.strip() for piece in pair.partition("="))
            if not name or not equals:
                raise GateError(f"--{option.dashed} '{pair}' is not {option.value}. {option.help}")
            if name in LISTS and name in found:
                found[name] += f"+{value}"
            elif found.setdefault(name, value) != value:
                raise GateError(f"--{option.dashed} gives '{name}' as '{found[name]}' and '{value}'. Keep one.")
    return options.converted(option, found, option.type)
