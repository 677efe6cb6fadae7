"""One arm's row in a report."""

from msgspec.structs import replace

from gate.items.lookup import Scale
from gate.items.units import Units
from gate.measure.statistic import measure
from gate.spec.comparison import RateInterval
from gate.spec.gate import Check
from gate.stats import statistics
from gate.verdict import Arm, finite


def describe(check: Check, scale: Scale, units: Units, alpha: float, interval: RateInterval) -> Arm:
    """The check's statistic on these items alone. `interval` applies to a plain rate."""
    check = replace(
        check, minus=None, over=None, statistic=statistics.named(check.statistic).of_one_arm or check.statistic
    )
    found = measure(check, scale, [units])
    estimator = found.estimator
    (low, high), method = estimator.shown(alpha, interval)
    none_at_all = found.unit == "rate" and estimator.value == 0
    return Arm(
        name=str(check.arm),
        n=found.n,
        unscored=units.unscored,
        successes=estimator.successes() if found.unit == "rate" else None,
        value=finite(estimator.value),
        ci_low=finite(low),
        ci_high=finite(high),
        ci_level=1 - alpha,
        metric=check.metric,
        statistic=check.statistic,
        unit=found.unit,
        method=method,
        upper_bound=finite(estimator.interval(2 * alpha)[1]) if none_at_all else None,
    )
