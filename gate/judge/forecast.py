"""Models of judged checks, which give the chance of each verdict at another n."""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gate.judge.checks import Bound, bounds
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats.distributions import critical_z
from gate.stats.estimator import Estimator
from gate.stats.power import chances
from gate.stats.rates.counts import Rate, RateDifference
from gate.stats.rates.pairs import PairedDifference
from gate.verdict import CheckResult, Role

Modelled = Sequence[tuple["Asked", float]]
"""Checks, each with the share of an arm's items that it reads."""


class Asked(Struct, frozen=True):
    """A judged check, with what it was judged on."""

    check: Check
    result: CheckResult
    found: Measurement | None = None
    alpha: float = 0.05

    @property
    def measured(self) -> Measurement:
        assert self.found
        return self.found


class Forecast(Struct, frozen=True):
    """Models of some checks. A pass must hold on the strictest estimate, and a caution never fails its gate."""

    passing: chances.Model
    failing: chances.Model | None
    share: float = 1.0

    def chance(self, total: int) -> chances.Chance:
        n = max(1, round(total * self.share))
        passing = self.passing.chance(n)
        if self.failing == self.passing:
            return passing
        failing = self.failing.chance(n) if self.failing else chances.Chance(0, 0, 0, 0)
        return passing._replace(fails=failing.fails, fails_at_best=failing.fails_at_best)


def scaled(modelled: Modelled) -> list[Forecast]:
    """A normal approximation of each check."""
    return [_part(_scaled, one, bound, share) for one, share in modelled for bound in bounds(one.check)]


def enumerated(modelled: Modelled) -> list[Forecast]:
    """Exact models where the checks are on plain counts: one for them all, if their dependence is known."""
    apart = [_part(_counted, one, bound, share) for one, share in modelled for bound in bounds(one.check)]
    return _joint(modelled) or apart


def _part(
    model: Callable[[Asked, Estimator, Bound], chances.Model], one: Asked, bound: Bound, share: float
) -> Forecast:
    found = one.measured
    failing = None if one.check.role is Role.CAUTIONS else model(one, found.estimator, bound)
    return Forecast(model(one, found.strictest or found.estimator, bound), failing, share)


def _joint(modelled: Modelled) -> list[Forecast]:
    """One exact model of all the checks, where they are on unpaired rates of one metric with at most one reference."""
    checks = [one.check for one, _ in modelled]
    references = {check.reference for check in checks} - {None}
    if (
        any(not isinstance(one.measured.estimator, Rate | RateDifference) or share != 1 for one, share in modelled)
        or any(check.role is Role.CAUTIONS or check.by or check.curve or check.where for check in checks)
        or len({(check.metric, check.unscored, *(bound.sign for bound in bounds(check))) for check in checks}) > 1
        or len(bounds(checks[0])) > 1
        or len(references) > 1
        or references & {check.arm for check in checks}
    ):
        return []
    parts = [(one.check.arm, _part(_counted, one, bounds(one.check)[0], 1)) for one, _ in modelled]
    return [Forecast(_merged([(arm, p.passing) for arm, p in parts]), _merged([(arm, p.failing) for arm, p in parts]))]


def _merged(models: Sequence[tuple[str | None, chances.Model | None]]) -> chances.Independent:
    candidates: dict[str | None, chances.Candidate] = {}
    reference = 0.0
    for arm, model in models:
        assert isinstance(model, chances.Independent)
        (new,) = model.candidates
        old = candidates.get(arm, chances.Candidate(rate=new.rate))
        candidates[arm] = replace(old, differences=old.differences + new.differences, floors=old.floors + new.floors)
        reference = model.reference if new.differences else reference
    return chances.Independent(candidates=tuple(candidates.values()), reference=reference)


def _counted(one: Asked, found: Estimator, bound: Bound) -> chances.Model:
    """The exact model of a check on plain counts; any other is scaled."""
    rule, mirror = _rule(one, bound), bound.sign < 0
    if isinstance(found, Rate):
        rule = replace(rule, threshold=rule.threshold + mirror)
        return chances.Independent(candidates=(chances.Candidate(rate=abs(mirror - found.value), floors=(rule,)),))
    if isinstance(found, RateDifference):
        counts = found.mirrored() if mirror else found
        candidate = chances.Candidate(rate=counts.k / counts.n, differences=(replace(rule, test=one.check.test),))
        return chances.Independent(candidates=(candidate,), reference=counts.reference_k / counts.reference_n)
    if isinstance(found, PairedDifference):
        pairs = found.mirrored() if mirror else found
        return chances.Paired(better=pairs.better / pairs.n, worse=pairs.worse / pairs.n, rule=rule)
    return _scaled(one, found, bound)


def _scaled(one: Asked, estimator: Estimator, bound: Bound) -> chances.Model:
    found = one.measured
    errors = [_error(estimator, one.alpha, side) for side in (0, 1)][:: bound.sign]
    if tail_share(one.check):
        errors = [min(errors) if math.isinf(error) else error for error in errors]
    # A fresh run has equal arms; this one is worth the harmonic mean of its two.
    n = round(2 / (1 / found.n + 1 / (found.reference_n or found.n)))
    return chances.Scaled(
        value=bound.sign * estimator.value,
        errors=(errors[0], errors[1]),
        n=n,
        rule=_rule(one, bound),
        spread=getattr(estimator, "standard_error", None),
        units=(found.units or found.least_n) / found.least_n,
    )


def _error(estimator: Estimator, alpha: float, side: int) -> float:
    """The standard error that one side of the interval implies, at the highest level at which it has that side."""
    errors = (abs(estimator.interval(level)[side] - estimator.value) / critical_z(level) for level in (alpha, 0.32))
    return next((error for error in errors if math.isfinite(error)), math.inf)


def _rule(one: Asked, bound: Bound) -> chances.Rule:
    threshold, tolerance = bound.sign * bound.threshold, one.check.tolerance or 0
    return chances.Rule(alpha=one.alpha, threshold=threshold, tolerance=tolerance, size=one.measured.size or math.inf)


def tail_share(check: Check) -> float | None:
    """For a quantile, the share of the items beyond it."""
    if check.statistic in (None, "rate", "mean"):
        return None
    level = 0.5 if check.statistic == "median" else float(check.statistic[1:]) / 100
    return min(level, 1 - level)
