"""What `watch` is asked, and what it answers."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from gate.errors import GateError
from gate.spec.fields import Alpha, Pairing, Unscored
from gate.verdict import Arm, Outcome

FORMAT = 1

Decision = Literal["continue", "better", "worse", "futile", "not-comparable"]


class TooEarly(GateError):
    """Results that a running evaluation has yet to write."""


class WatchOptions(Struct, frozen=True, kw_only=True):
    baseline: str | None = None
    alpha: Alpha = 0.05
    margin: Annotated[float, Meta(ge=0, le=0.99)] = 0.0
    max_n: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    tasks: Annotated[int, Meta(ge=1)] | None = None
    partial: bool = False
    max_score: Annotated[float, Meta(gt=0, le=1e300)] = 1.0
    metric: str | None = None
    lower_is_better: bool | None = None
    pairing: Pairing | None = None
    cluster: str | None = None
    unscored: Unscored | None = None
    adapter: str | None = None
    map: tuple[str, ...] = ()
    replay: bool = False
    trials: Annotated[int, Meta(ge=1, le=10**6)] = 2000
    follow: bool = False
    timeout: Annotated[float, Meta(gt=0, le=1e9)] | None = None


class Look(Struct, frozen=True, kw_only=True):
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
