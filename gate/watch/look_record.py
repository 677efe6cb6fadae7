"""What `watch` answers."""

from typing import Literal

from msgspec import Struct

from gate.errors import GateError
from gate.verdict import Arm, Outcome

FORMAT = 1

Decision = Literal["continue", "better", "worse", "futile", "not-comparable"]


class TooEarly(GateError):
    """Results that a running evaluation has yet to write."""


class Sighting(Struct, frozen=True, kw_only=True):
    """One look at the results. `value` is the candidate less the baseline, on `n` items of each.

    stop: whether more items would be wasted.
    error_rate: of an exact boundary, the largest chance of calling the candidate better when the arms are equal.
    stop_rate: with --replay, the share of orderings that reach a decision; `median_stop` and `p90_stop` are of those.
    mean_stop: the mean n of all orderings, decided or not.
    """

    format: int = FORMAT
    decision: Decision
    verdict: Outcome
    exit_code: int
    stop: bool = False
    reason: str
    baseline: str | None = None
    candidate: str | None = None
    n: int = 0
    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    alpha: float
    margin: float
    max_n: int | None
    method: str | None = None
    paired: bool | None = None
    error_rate: float | None = None
    arms: tuple[Arm, ...] = ()
    trials: int | None = None
    stop_rate: float | None = None
    better_rate: float | None = None
    median_stop: int | None = None
    p90_stop: int | None = None
    mean_stop: float | None = None
    notes: tuple[str, ...] = ()
