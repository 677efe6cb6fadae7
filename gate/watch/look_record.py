"""What `watch` answers."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.verdict import Arm, Outcome

FORMAT = 1

Decision = Literal["continue", "better", "worse", "futile", "chosen", "not-comparable"]
VERDICTS = {"better": Outcome.PASS, "worse": Outcome.FAIL, "not-comparable": Outcome.NOT_COMPARABLE}


class TooEarly(GateError):
    """Results that a running evaluation has yet to write."""


class Sighting(Struct, frozen=True, kw_only=True):
    """One look at the results. `value` is the candidate less the baseline, on `n` items of each.

    stop: whether more items would be wasted.
    error_rate: of an exact boundary, the largest chance of a false `better`.
    go_on: of several candidates, those that must each reach `next_n` items. `dropped` need no more.
    chosen: the candidate that was picked. Its `next_n` counts the fresh items that confirm it, as well.
    stop_rate: with --replay, the share of orderings that reach a decision; `median_stop` and `p90_stop` are of those.
    mean_stop: the mean n of all orderings, decided or not. `saving` is the share of `n` that this leaves unused.
    """

    format: int = FORMAT
    decision: Decision
    verdict: Outcome
    exit_code: int
    stop: bool = False
    reason: str
    advice: str = ""
    baseline: str | None = None
    candidate: str | None = None
    n: int = 0
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    alpha: float = 0.05
    margin: float = 0.0
    floor: float | None = None
    max_n: int | None = None
    method: str | None = None
    paired: bool | None = None
    error_rate: float | None = None
    arms: tuple[Arm, ...] = ()
    go_on: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    chosen: str | None = None
    next_n: int | None = None
    trials: int | None = None
    stop_rate: float | None = None
    better_rate: float | None = None
    median_stop: int | None = None
    p90_stop: int | None = None
    mean_stop: float | None = None
    saving: float | None = None
    notes: tuple[str, ...] = ()

    def decided(self, decision: Decision, reason: str) -> "Sighting":
        """The same figures under another decision."""
        return replace(self, decision=decision, reason=reason, **_consequences(decision))


def sighting(decision: Decision, reason: str, **figures: Any) -> Sighting:
    return Sighting(decision=decision, reason=reason, **_consequences(decision), **figures)


def _consequences(decision: Decision) -> dict[str, Any]:
    verdict = VERDICTS.get(decision, Outcome.INCONCLUSIVE)
    return {"verdict": verdict, "exit_code": verdict.exit_code, "stop": decision != "continue"}
