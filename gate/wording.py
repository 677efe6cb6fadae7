"""How numbers read, so that a verdict's reason and its tables agree."""

import math

from gate.verdict import Arm, CheckResult, Unit

SUFFIX = {"rate": "%", "points": " points", "ratio": "x", "number": ""}


def bare(value: float, unit: Unit = "number") -> str:
    """A value without its unit. A rate that is not 0 or 1 never rounds to either."""
    if not math.isfinite(value):
        return str(value)
    if unit in ("rate", "points"):
        nearest = min(abs(value), abs(1 - abs(value))) * 100
        places = 1 if nearest < 1e-7 else max(1, -math.floor(math.log10(nearest)))
        return f"{value * 100:{'+z' if unit == 'points' else 'z'}.{places}f}"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:z.4g}"


def number(value: float, unit: Unit = "number") -> str:
    """65.5%, +35.0 points, 0.42x or 251.3."""
    return bare(value, unit) + (SUFFIX[unit] if math.isfinite(value) else "")


def span(low: float | None, high: float | None, unit: Unit = "number") -> str:
    """[58.7, 71.7]; a bound that is None is infinite."""
    return f"[{bare(-math.inf if low is None else low, unit)}, {bare(math.inf if high is None else high, unit)}]"


def estimate(found: Arm | CheckResult) -> str:
    """A value with its interval, if it has one. A rate of 0/n is its upper bound, never 0%."""
    if found.upper_bound is not None:
        return f"<= {number(found.upper_bound, 'rate')}"
    value = "not finite" if found.value is None else number(found.value, found.unit)
    return f"{value} {span(found.ci_low, found.ci_high, found.unit)}" if has_interval(found) else value


def has_interval(found: Arm | CheckResult) -> bool:
    """The record drops the sign of an infinity, so it cannot say where the bounds of an infinite value both lie."""
    return found.ci_level is not None and (found.value, found.ci_low, found.ci_high) != (None, None, None)


def share(arm: Arm) -> str:
    """131/200 = 65.5% [58.7, 71.7], 0/20 <= 13.9%, or 0.42 [0.39, 0.45], n = 200."""
    if arm.successes is None:
        return f"{estimate(arm)}, n = {arm.n:,}"
    return f"{arm.successes}/{arm.n} {'= ' if arm.successes else ''}{estimate(arm)}"


def p_value(p: float) -> str:
    """p = 0.056, p = 3.1e-07 or p < 1e-15."""
    return "p < 1e-15" if p < 1e-15 else f"p = {p:.3f}" if p >= 0.001 else f"p = {p:.1e}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    """Both ends of a long text, since paths, test names and answers differ at the end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"
