"""The chance of each verdict in a fresh run of n per arm, if the given values were the true ones.

Higher is better throughout. `Independent` and `Paired` enumerate every outcome of the tests that would decide.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.stats.distributions import NORMAL, Beta, Counts, Floats, binomial_pmf, critical_z, likely_counts
from gate.stats.power.critical_counts import least_ahead, least_better, least_successes

POWER = 0.8
MOST = 10**9
EXACT_VARIANCE = 25_000
"""Enumeration stops where a count's variance passes this: n = 100,000 at a rate of one half."""
SUMMED_SDS = 5.5


class Chance(NamedTuple):
    """`passes` and `fails` are exact. Those with `_at_best` allow one more item's luck, which smooths the sawtooth."""

    passes: float
    fails: float
    passes_at_best: float
    fails_at_best: float


class OutcomeModel(Protocol):
    @property
    def limit(self) -> int:
        """The largest n that `chance` answers quickly."""

    def chance(self, n: int) -> Chance: ...

    def leaning(self, level: float) -> "OutcomeModel":
        """The model in which a difference that leans to harm at this two-sided level counts as failing."""


class Rule(Struct, frozen=True, kw_only=True):
    """Pass when the interval is above `threshold`, or above threshold - `tolerance`; fail when it is below."""

    alpha: float
    threshold: float = 0.0
    tolerance: float = 0.0
    size: float = 1.0
    """What the tolerance is a share of."""
    test: str = "fisher"
    leans: float = 0.0
    """If given, an estimate past the tolerance fails as soon as the test rejects at this level."""

    def failing(self, at: Callable[[float], Counts], even: Counts, n: int) -> Counts:
        """The greatest counts that fail, from those that the test rejects `at` a level and those of no difference."""
        if not self.leans:
            return at(self.alpha)
        past = even - math.floor(n * self.tolerance + 1e-9) - 1
        return np.asarray(np.maximum(at(self.alpha), np.minimum(at(self.leans), past)))

    def passing(self, n: int) -> float:
        """The value that an interval from n items must rule out."""
        return self.threshold - (self.tolerance if n >= tolerance_n(self.tolerance / self.size, self.alpha) else 0)


def tolerance_n(tolerance: float, alpha: float) -> float:
    """The least n at which two perfect runs rule out a drop of `tolerance`, and below which no result may claim to.

    >>> tolerance_n(0.05, 0.05)
    72
    """
    if not 0 < tolerance < 1:
        return 1 if tolerance else math.inf
    return math.floor(math.log(alpha / 2) / math.log1p(-tolerance)) + 1


class Candidate(Struct, frozen=True, kw_only=True):
    """An arm's true rate, with its rules on the difference from the reference and on the rate itself."""

    rate: float
    differences: tuple[Rule, ...] = ()
    floors: tuple[Rule, ...] = ()


class Independent(Struct, frozen=True, kw_only=True):
    """Unpaired candidates that share one reference arm. All must pass, and any can fail."""

    candidates: tuple[Candidate, ...]
    reference: float = 0.0

    @property
    def limit(self) -> int:
        rules = [rule for candidate in self.candidates for rule in candidate.differences]
        if any(rule.test != "fisher" for rule in rules):
            from gate.stats.rates.unconditional import LIMIT

            return int(LIMIT)
        return _limit(self.reference, *(candidate.rate for candidate in self.candidates))

    def chance(self, n: int) -> Chance:
        reference, weights = _outcomes(n, self.reference)

        @cache
        def difference(rule: Rule) -> tuple[Counts, Counts]:
            def rejected(alpha: float) -> Counts:
                return n - _least(n - reference[::-1], n, -rule.threshold, replace(rule, alpha=alpha))[::-1]

            return _least(reference, n, rule.passing(n), rule), rule.failing(rejected, reference, n)

        passes, survives = np.ones((2, reference.size)), np.ones((2, reference.size))
        for candidate in self.candidates:
            edges = [difference(rule) for rule in candidate.differences]
            edges += [_floor(rule, n, reference.size) for rule in candidate.floors]
            counts, chances = _outcomes(n, candidate.rate)
            table = np.append(np.cumsum(chances[::-1])[::-1], 0)
            first = _both_edges(*(np.max(side, axis=0) for side in zip(*edges, strict=True)))
            tails = table[np.clip(first - counts[0], 0, counts.size)]
            passes, survives = passes * tails[:2], survives * tails[2:]
        return _summed(passes @ weights, survives @ weights)

    def leaning(self, level: float) -> "Independent":
        def lean(one: Candidate) -> Candidate:
            return replace(one, differences=tuple(replace(rule, leans=level) for rule in one.differences))

        return replace(self, candidates=tuple(map(lean, self.candidates)))


class Paired(Struct, frozen=True, kw_only=True):
    """One candidate on the reference's items: `better` and `worse` are the rates of the two discordant pairs."""

    better: float
    worse: float
    rule: Rule

    @property
    def limit(self) -> int:
        return _limit(self.better, self.worse, variance=EXACT_VARIANCE / 10)

    def chance(self, n: int) -> Chance:
        worse, weights = _outcomes(n, self.worse)
        rest = n - worse
        share = min(1.0, self.better / (1 - self.worse)) if self.worse < 1 else 0.0
        passing = least_better(worse, n, self.rule.passing(n), self.rule.alpha)

        better = likely_counts(n, self.better, self.better, reach=SUMMED_SDS)

        def rejected(alpha: float) -> Counts:
            """The test is symmetric, so the same boundary says how many worse pairs fail each count of better ones."""
            needed = least_better(better, n, -self.rule.threshold, alpha)
            fails = (needed <= worse[:, None]) | (better > rest[:, None])
            failing = better[0] - 1 + np.where(fails.all(axis=1), better.size, fails.argmin(axis=1))
            return np.where(failing < better[0], -1, np.minimum(failing, rest))

        first = _both_edges(passing, self.rule.failing(rejected, worse, n))
        inside = np.clip(first, 0, rest + 1)
        tails = Beta(inside, rest - inside + 1).cdf(np.full(first.shape, share)) * (inside <= rest)
        return _summed(tails[:2] @ weights, tails[2:] @ weights)

    def leaning(self, level: float) -> "Paired":
        return replace(self, rule=replace(self.rule, leans=level))


class Scaled(Struct, frozen=True, kw_only=True):
    """A normal approximation, from the standard errors that an interval of n items shows on each side."""

    value: float
    errors: tuple[float, float]
    n: int
    rule: Rule
    spread: float | None = None
    """The estimate's own standard error, if known. What the interval adds for a small sample shrinks faster."""

    @property
    def limit(self) -> int:
        return MOST

    def chance(self, n: int) -> Chance:
        shrink = math.sqrt(self.n / n)

        def beyond(gap: float, error: float, alpha: float = self.rule.alpha) -> float:
            if math.isinf(error):
                return 0.0
            spread = error if self.spread is None else self.spread
            margin = critical_z(alpha) * (spread * shrink + (error - spread) * shrink**1.5)
            return NORMAL.cdf((gap - margin) / max(spread * shrink, 1e-300))

        fails = beyond(self.rule.threshold - self.value, self.errors[1])
        clears = beyond(self.value - self.rule.passing(n), self.errors[0])
        if self.rule.leans:
            past = beyond(self.rule.threshold - self.rule.tolerance - self.value, self.errors[1], 1.0)
            fails = max(fails, min(past, beyond(self.rule.threshold - self.value, self.errors[1], self.rule.leans)))
        passes = max(0.0, clears - fails)
        return Chance(passes, fails, passes, fails)

    def leaning(self, level: float) -> "Scaled":
        return replace(self, rule=replace(self.rule, leans=level))


def joined(arms: Sequence[object], models: Sequence[OutcomeModel | None]) -> Independent | None:
    """One model of checks on these arms, which share a reference; None unless all are on unpaired rates."""
    candidates: dict[object, Candidate] = {}
    reference = 0.0
    for arm, model in zip(arms, models, strict=True):
        if not isinstance(model, Independent):
            return None
        (new,) = model.candidates
        old = candidates.get(arm, Candidate(rate=new.rate))
        candidates[arm] = replace(old, differences=old.differences + new.differences, floors=old.floors + new.floors)
        reference = model.reference if new.differences else reference
    return Independent(candidates=tuple(candidates.values()), reference=reference)


def together(chances: Sequence[Chance]) -> Chance:
    """The chances of checks that are taken to be independent."""
    passes, fails, passes_at_best, fails_at_best = np.array(chances).T
    return _summed(np.prod([passes, passes_at_best], axis=1), np.prod([1 - fails, 1 - fails_at_best], axis=1))


def least_n(
    chance: Callable[[int], tuple[float, float]], *, start: int, limit: int, power: float = POWER, run: int = 3
) -> int | None:
    """The least n from `start` to `limit` at which `run` sizes in a row reach `power`.

    `chance(n)` gives the chance and a smooth bound above it. The bound is searched first, then the sawtooth under it.
    """
    chance = cache(chance)
    n: int | None = start
    while n is not None and n + run - 1 <= limit:
        short = next((size for size in reversed(range(n, n + run)) if chance(size)[0] < power), None)
        if short is None:
            return n
        hopeful = short if chance(short)[1] >= power else _first_hope(lambda m: chance(m)[1], short, limit, power)
        n = hopeful and max(hopeful, short + 1)
    return None


def _first_hope(hope: Callable[[int], float], low: int, limit: int, power: float) -> int | None:
    """Steps shrink as the target nears, since the chance of a pass can rise past it and fall again."""
    high = low
    while hope(high) < power:
        if high >= limit:
            return None
        gap = power - hope(high)
        low, high = high, min(limit, math.ceil(high * (2 if gap > 0.35 else 1.1 + gap)))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if hope(middle) >= power else (middle, high)
    return high


def _least(reference: Counts, n: int, null: float, rule: Rule) -> Counts:
    if null or rule.test == "fisher":
        return least_ahead(reference, n, null, rule.alpha)
    from gate.stats.rates.unconditional import least_significant

    return np.asarray(least_significant(n, n, rule.alpha, rule.test)[reference])


def _floor(rule: Rule, n: int, size: int) -> tuple[Counts, Counts]:
    failing = n - least_successes(n, 1 - rule.threshold, rule.alpha)
    return np.full(size, least_successes(n, rule.passing(n), rule.alpha)), np.full(size, failing)


def _both_edges(passing: Counts, failing: Counts) -> Counts:
    """The least count that passes, the same with luck, the least that does not fail, and the same with bad luck."""
    first = np.maximum(passing, failing + 1)
    return np.array([first, first - 1, failing + 1, failing + 2])


def _summed(passes: Floats, survives: Floats) -> Chance:
    (exact, best), (fails, worst) = np.clip(passes, 0, 1).tolist(), np.clip(1 - survives, 0, 1).tolist()
    return Chance(exact, fails, best, worst)


def _outcomes(n: int, rate: float) -> tuple[Counts, Floats]:
    counts = likely_counts(n, rate, rate, reach=SUMMED_SDS)
    return counts, binomial_pmf(counts, n, rate)


def _limit(*rates: float, variance: float = EXACT_VARIANCE) -> int:
    return int(variance / max(variance / MOST, *(rate * (1 - rate) for rate in rates)))
