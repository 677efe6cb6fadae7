"""One arm's row in a report."""

from msgspec.structs import replace

from gate.items.lookup import Scale
from gate.items.units import Units
from gate.judge.checks import finite
from gate.measure.statistic import measure
from gate.spec.gate import Check
from gate.spec.options import RateInterval
from gate.stats.rates.counts import Rate
from gate.verdict import Arm


def describe(check: Check, scale: Scale, units: Units, alpha: float, interval: RateInterval) -> Arm:
    """The check's statistic on these items alone. `interval` applies to a plain rate."""
    found = measure(replace(check, minus=None, over=None), scale, [units])
    estimator, method = found.estimator, found.estimator.method
    if isinstance(estimator, Rate) and interval != "clopper-pearson":
        (low, high), method = (
            (estimator.wilson if interval == "wilson" else estimator.jeffreys)(alpha),
            interval.title(),
        )
    else:
        low, high = estimator.interval(alpha)
    none_at_all = found.unit == "rate" and estimator.value == 0
    return Arm(
        name=str(check.arm),
        n=found.n,
        unscored=units.unscored,
        successes=estimator.k if isinstance(estimator, Rate) and found.unit == "rate" else None,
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
