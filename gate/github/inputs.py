"""The action's inputs: the options of `compare` and `run` under their flags' names, and a few of its own."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from gate.errors import GateError, listing, unknown
from gate.spec.ask import Ask, to_compare, to_run
from gate.spec.options import COMPARE, NO_POINT_GATE, RUN, Option, checked

COMPOSITE = "SUREGATE_INPUTS"
"""A composite action gets no INPUT_ variables, so it passes all its inputs in this one, as JSON."""
GATING = ("baseline", "baseline-ref", "history-branch", "history", "min-lower-bound")
ALIASES = {"fail-on-underpowered": "fail-on-inconclusive"}


class Own(NamedTuple):
    help: str
    default: str = ""


OWN = {
    "results": Own("Result files to compare, a glob a line. `NAME=GLOB` names an arm."),
    "working-directory": Own("The folder that the other paths start from, if not the workspace."),
    "out": Own("A folder in which to store `verdict.json` and `manifest.json`."),
    "comment": Own("Whether to comment on the pull request. Default `true`.", "true"),
    "comment-key": Own("Tells apart the comments of one step. Default is the job's matrix.", "${{ toJSON(matrix) }}"),
    "comment-from": Own("On `workflow_run`: only comment, from the verdicts of a fork's run in this folder."),
    "scope-only": Own("Judge nothing, and only set the output `evaluate`. `true` or `false`."),
    "token": Own("The token for GitHub's API. Default is the job's own.", "${{ github.token }}"),
}
COMPARING, RUNNING = ({one.input: one for one in table.values() if one.input} for table in (COMPARE, RUN))
INPUTS = COMPARING | RUNNING
KNOWN = frozenset((*OWN, *ALIASES, *INPUTS))
DIAGNOSTIC = [one.dashed for one in RUN.values() if not one.input]


class Inputs:
    """What the step was given. Only `ask` refuses any of it, so that a refusal can still be commented."""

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
        """Empty for an input that was left out, which the runner does not tell from an empty one."""
        return next(iter(self._values.get(name, ())), "")

    def lines(self, name: str) -> list[str]:
        return [line.strip() for line in self[name].splitlines() if line.strip()]

    @property
    def comment(self) -> bool:
        return self["comment"].lower() != "false"

    def switch(self, name: str) -> bool:
        return self[name].lower() == "true"

    def ask(self) -> Ask:
        self._check_each()
        comparing = [name for name in ("results", *COMPARING) if self[name] and name not in RUNNING]
        running = [name for name in RUNNING if self[name] and name not in COMPARING]
        if comparing and running:
            raise GateError(
                f"the inputs of a comparison ({listing(comparing)}) cannot be mixed with those of a gate file "
                f"({listing(running)}), which states its own rules. Remove one group, or use two steps."
            )
        if not comparing:
            return to_run(self._given(RUNNING))
        if not self["results"]:
            raise GateError(
                f"the input 'results' is missing or empty, so {listing(comparing)} would apply to nothing. "
                "Set results to the result files, a glob a line."
            )
        if not any(self[name] for name in GATING):
            raise GateError(f"nothing is gated. Set one of the inputs {listing(GATING)}.")
        return to_compare(self.lines("results"), self._given(COMPARING))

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
        for name in ("comment", "scope-only"):
            if self[name].lower() not in ("", "true", "false"):
                raise GateError(f"the input '{name}' is '{self[name]}'. Use true or false.")

    def _given(self, options: Mapping[str, Option]) -> dict[str, object]:
        """Each value is checked here, so that a message names the input and not the flag."""
        given: dict[str, object] = {}
        for name, option in options.items():
            try:
                given |= checked(
                    {option.name: option}, {option.name: self.lines(name) if option.repeats else self[name] or None}
                )
            except GateError as error:
                raise GateError(str(error).replace(f"{option.dashed}:", f"{name}:", 1)) from None
        return given
