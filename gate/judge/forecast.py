"""Models of judged checks, which give the chance of each verdict at another n."""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct

from gate.judge.checks import Bound, bounds
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats import statistics
from gate.stats.distributions import critical_z
from gate.stats.estimator import Estimator
from gate.stats.power import chances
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

    passing: chances.OutcomeModel
    failing: chances.OutcomeModel | None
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
    return _joint(modelled, apart) or apart


def _part(
    model: Callable[[Asked, Estimator, Bound], chances.OutcomeModel], one: Asked, bound: Bound, share: float
) -> Forecast:
    found = one.measured
    failing = None if one.check.role is Role.CAUTIONS else model(one, found.estimator, bound)
    return Forecast(model(one, found.strictest or found.estimator, bound), failing, share)


def _joint(modelled: Modelled, apart: Sequence[Forecast]) -> list[Forecast]:
    """One exact model of all the checks, where they are on unpaired rates of one metric with at most one reference."""
    checks = [one.check for one, _ in modelled]
    references = {check.reference for check in checks} - {None}
    if (
        any(share != 1 for _, share in modelled)
        or any(check.role is Role.CAUTIONS or check.by or check.curve or check.where for check in checks)
        or len({(check.metric, check.unscored, *(bound.sign for bound in bounds(check))) for check in checks}) > 1
        or len(bounds(checks[0])) > 1
        or len(references) > 1
        or references & {check.arm for check in checks}
    ):
        return []
    arms = [check.arm for check in checks]
    passing = chances.joined(arms, [part.passing for part in apart])
    failing = chances.joined(arms, [part.failing for part in apart])
    return [Forecast(passing, failing)] if passing and failing else []


def _counted(one: Asked, found: Estimator, bound: Bound) -> chances.OutcomeModel:
    """The exact model of a check on plain counts; any other is scaled."""
    return found.forecast(_rule(one, bound), mirror=bound.sign < 0) or _scaled(one, found, bound)


def _scaled(one: Asked, estimator: Estimator, bound: Bound) -> chances.OutcomeModel:
    found = one.measured
    errors = [_error(estimator, one.alpha, side) for side in (0, 1)][:: bound.sign]
    if statistics.named(one.check.statistic).tail:
        errors = [min(errors) if math.isinf(error) else error for error in errors]
    # A fresh run has equal arms; this one is worth the harmonic mean of its two.
    n = round(2 / (1 / found.n + 1 / (found.reference_n or found.n)))
    return chances.Scaled(
        value=bound.sign * estimator.value,
        errors=(errors[0], errors[1]),
        n=n,
        rule=_rule(one, bound),
        spread=estimator.standard_error(),
    )


def _error(estimator: Estimator, alpha: float, side: int) -> float:
    """The standard error that one side of the interval implies, at the highest level at which it has that side."""
    errors = (abs(estimator.interval(level)[side] - estimator.value) / critical_z(level) for level in (alpha, 0.32))
    return next((error for error in errors if math.isfinite(error)), math.inf)


def _rule(one: Asked, bound: Bound) -> chances.Rule:
    threshold, tolerance = bound.sign * bound.threshold, one.check.tolerance or 0
    return chances.Rule(
        alpha=one.alpha,
        threshold=threshold,
        tolerance=tolerance,
        size=one.measured.size or math.inf,
        test=one.check.test,
    )
