"""The action's inputs: the options of `compare` and `run` under their flags' names, and a few of its own."""

from collections.abc import Mapping

import msgspec

from gate.errors import GateError, listing, unknown
from gate.spec.options import NO_POINT_GATE, CompareOptions, Kind, Options, RunOptions, parse

COMPOSITE = "SUREGATE_INPUTS"
"""A composite action gets no INPUT_ variables, so it passes all its inputs in this one, as JSON."""
DIAGNOSTIC = ("diagnostic", "slice", "point", "speed-point")
RENAMED = {"noninferiority": "noninferiority-margin"}
ALIASES = {"fail-on-underpowered": "fail-on-inconclusive"}
OWN = ("results", "working-directory", "out", "comment", "comment-key", "token")


def _names(options: type[Options]) -> dict[str, str]:
    """Each input's name, with the option that it sets."""
    names = {field.replace("_", "-"): field for field in options.__struct_fields__}
    return {RENAMED.get(name, name): field for name, field in names.items() if name not in DIAGNOSTIC}


COMPARE, RUN = _names(CompareOptions), _names(RunOptions)
KNOWN = frozenset((*OWN, *ALIASES, *COMPARE, *RUN))


class Inputs:
    """What the step was given. Only `options` refuses any of it, so that a refusal can still be commented."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        if COMPOSITE in environment:
            given = msgspec.json.decode(environment[COMPOSITE], type=dict[str, str])
        else:
            given = {key.removeprefix("INPUT_"): text for key, text in environment.items() if key.startswith("INPUT_")}
        self._values: dict[str, list[str]] = {}
        for key, text in given.items():
            name = key.lower().replace("_", "-")
            values = self._values.setdefault(ALIASES.get(name, name), [])
            if text.strip():
                values.append(text.strip())

    def __getitem__(self, name: str) -> str:
        """Empty for an input that was left out: the runner makes no difference."""
        return next(iter(self._values.get(name, ())), "")

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self[name].splitlines() if line.strip()]

    @property
    def comment(self) -> bool:
        return self["comment"].lower() != "false"

    def options(self) -> CompareOptions | RunOptions:
        self._check_each()
        comparing = [name for name in ("results", *COMPARE) if self[name] and name not in RUN]
        running = [name for name in RUN if self[name] and name not in COMPARE]
        if comparing and running:
            raise GateError(
                f"the inputs of a comparison ({listing(comparing)}) cannot be mixed with those of a gate file "
                f"({listing(running)}), which states its own rules. Remove one group, or use two steps."
            )
        if not comparing:
            return self._parse(RunOptions, RUN)
        if not self["results"]:
            raise GateError(
                f"the input 'results' is missing or empty, so {listing(comparing)} would apply to nothing. "
                "Set results to the result files, a glob a line."
            )
        if not (self["baseline"] or self["baseline-ref"] or self["min-lower-bound"]):
            raise GateError("nothing is gated. Set the input baseline, baseline-ref or min-lower-bound.")
        return self._parse(CompareOptions, COMPARE)

    def _check_each(self) -> None:
        for name, values in self._values.items():
            if name in DIAGNOSTIC:
                raise GateError(f"'{name}' is not an input: a diagnostic run gates nothing. Use `suregate run` for it.")
            if name == "min-success":
                raise GateError(f"'min-success' is not an input: {NO_POINT_GATE}")
            if name not in KNOWN:
                variable = f"INPUT_{name.upper().replace('-', '_')}"
                raise GateError(f"{unknown('input', name, KNOWN)} A variable {variable} in `env:` counts as an input.")
            if len(set(values)) > 1:
                raise GateError(f"the input '{name}' has two values, under two spellings. Keep one.")
        if self["comment"].lower() not in ("", "true", "false"):
            raise GateError(f"the input 'comment' is '{self['comment']}'. Use true or false.")

    def _parse(self, kind: type[Kind], names: Mapping[str, str]) -> Kind:
        lists = {field.name for field in msgspec.structs.fields(kind) if field.default == ()}
        given = {field: self.lines(name) if field in lists else self[name] or None for name, field in names.items()}
        try:
            return parse(kind, given)
        except GateError as error:
            flag, colon, problem = str(error).partition(":")
            raise GateError(f"{RENAMED.get(flag, flag)}{colon}{problem}") from None
