"""What `watch` is asked: the gate that `compare` builds from the same flags, and how the run is watched."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct

from gate.errors import GateError
from gate.spec import ask, options
from gate.spec.comparison import Comparison
from gate.spec.fields import Section, option
from gate.spec.gate import Gate, GateFile


class Watching(Section, frozen=True, kw_only=True):
    """The options that `compare` does not have."""

    max_n: Annotated[
        Annotated[int, Meta(ge=1, le=10**9)] | None,
        option("The budget of items per arm, fixed before the run. Decides sooner.", "N"),
    ] = None
    futility: Annotated[
        bool, option("With --max-n, give up on a run whose trend brings no decision. On by default.", off="no-futility")
    ] = True
    candidates: Annotated[
        Annotated[int, Meta(ge=1)] | None, option("The number of candidates, if they begin one after another.", "N")
    ] = None
    tasks: Annotated[
        Annotated[int, Meta(ge=1)] | None, option("The number of tasks, if they are run one after another.", "N")
    ] = None
    partial: Annotated[bool, option("Use partial credit in place of success.")] = False
    max_score: Annotated[
        Annotated[float, Meta(gt=0, le=1e99)] | None, option("Scores lie in 0..MAX, and count as shares of it.", "MAX")
    ] = None
    follow: Annotated[bool, option("Keep reading the files as they grow, and exit on a decision.")] = False
    timeout: Annotated[
        Annotated[float, Meta(gt=0, le=1e9)] | None,
        option("Stop following once the files are this long unchanged.", "SECONDS"),
    ] = None
    replay: Annotated[bool, option("Also report where random orderings of the items would have stopped.")] = False
    trials: Annotated[int, Meta(ge=1, le=10**6), option("The orderings to replay.", "N")] = 2000


OWN = options.table(Watching)
SHARED = (
    *("baseline", "noninferiority", "min_lower_bound", "alpha", "metric", "lower_is_better", "range"),
    *("unpaired", "common_items", "assume_aligned", "cluster", "unscored", "max_unscored", "adapter", "map"),
    *("other_metrics", "expect_change"),
)
WATCH = {name: options.COMPARE[name] for name in SHARED} | OWN


class Watch(Struct, frozen=True, kw_only=True):
    file: GateFile
    own: Watching

    @property
    def gate(self) -> Gate:
        return self.file.gates[ask.GATE]

    @property
    def comparison(self) -> Comparison:
        assert self.gate.compare
        return self.gate.compare


def to_watch(results: tuple[str, ...], given: Mapping[str, object]) -> Watch:
    if not str(given.get("noninferiority")).strip("0."):
        given = {**given, "noninferiority": None}  # A margin of 0 is a plain comparison.
    values = options.checked(WATCH, given)
    own = Watching(**{name: value for name, value in values.items() if name in OWN})
    if own.follow and own.replay:
        raise GateError("--replay is for finished results and --follow for growing ones. Keep one.")
    shared = {name: values[name] for name in values.keys() - OWN}
    if own.max_score and "range" in shared:
        raise GateError("--max-score MAX is the range 0..MAX. Keep it or --range.")
    if own.max_score:
        shared["range"] = f"0..{own.max_score!r}"
    watch = Watch(file=ask.gate_of(results, shared), own=own)
    if len(watch.comparison.metrics) > 1:
        raise GateError("watch follows one metric. Keep one --metric.")
    return watch
