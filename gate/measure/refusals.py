"""Checks that these items cannot answer, or that would pass whatever the items say."""

from gate.errors import GateError
from gate.items.lookup import Scale
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats import statistics


def refuse_unfit(check: Check, metric: str, statistic: str, *, binary: bool) -> None:
    """`metric` and `statistic` are the check's own, or their defaults."""
    if statistic == "rate" and not binary:
        raise GateError(f"{metric} holds values other than 0 and 1, so it has no rate. Use the statistic `mean`.")
    if binary and check.metric in (None, "success") and statistics.named(statistic).quantile:
        raise GateError(
            f"{metric} is 0 or 1, so its {statistic} would hide a change in its rate. "
            "Name the metric that you mean with --metric (`metric` in a gate file)."
        )
    if statistics.named(statistic).of_ratios and not check.over:
        raise GateError(
            f"the statistic {statistic} is of one arm's items over another's. Name the baseline with `over`."
        )
    if check.fixed_suite and check.cluster:
        raise GateError(
            "--fixed-suite takes every attempt as independent, and --cluster says that they are not. Keep one."
        )
    if binary and check.interval == "none":
        raise GateError(
            f"check '{check.name}': a gate on the point estimate of a rate passes by luck. Remove `interval: none`."
        )
    if statistic == "rate" and not check.over and (beyond := _beyond_a_rate(check)):
        raise GateError(
            f"check '{check.name}': {beyond[0]:g} is out of range, since {metric} is a rate. "
            "Write 0.02 for 2% or 2 points, or use the statistic `mean` if it is a count."
        )


def refuse_unpaired(check: Check, scale: Scale, *, paired: bool) -> None:
    if statistics.named(check.statistic).of_ratios and (scale.negative or not paired):
        raise GateError(
            f"the statistic {check.statistic} needs the same items in both arms, and no negative value. Use `median`."
        )


def refuse_guess(check: Check, scale: Scale, found: Measurement) -> None:
    """Unscored items can leave a range of estimates, which only an interval shows."""
    if check.interval != "none" or not found.unscored:
        return
    if found.strictest or (check.statistic == "mean" and not scale.bounded):
        raise GateError(
            f"check '{check.name}' judges an estimate alone, but that depends on how the unscored items would have "
            "come out. Score them, add `unscored: drop`, or remove `interval: none`."
        )


def _beyond_a_rate(check: Check) -> list[float]:
    thresholds = [value for value in (check.floor, check.ceiling) if value is not None]
    outside = [value for value in thresholds if not (abs(value) < 1 if check.minus else 0 <= value <= 1)]
    return outside + ([check.tolerance] if check.tolerance and check.tolerance >= 1 else [])
