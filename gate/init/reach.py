"""What a suite can decide, in sentences."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.items import Items
from gate.items.lookup import Table
from gate.items.metric import Metric
from gate.planning.outlook import decidable
from gate.spec.comparison import Comparison
from gate.stats.power.chances import POWER

FLIPPING = 0.06
"""The share of successes and failures that are taken to change between runs, where the results cannot show it."""


def described(items: Items, arm: str, metric: Metric, comparison: Comparison, alpha: float) -> Iterator[str]:
    """By one arm alone, since how the others differ from it is no measure of chance."""
    scores = items.metrics[metric.name][Table(items).rows[arm]]
    low, high = metric.ends
    if not (scores < high if metric.better == "lower" else scores > low).any():
        yield "Every item has the worst score, so nothing can get worse. Check that the evaluation works."
        return
    own = items.keep(np.arange(len(items.metrics[metric.name]))[Table(items).rows[arm]])
    alone = replace(comparison, baseline=arm, baseline_ref=None, min_lower_bound=None, metric=metric.name)
    found = decidable(own, alone, alpha)
    if not found:
        yield "What this suite can decide is not known in advance. Each open verdict will say what would settle it."
        return
    given = f"With {wording.count(found.outlook.items, 'item')}"
    if not found.noise_known and Table(own).scale(metric.name).binary:
        rate = float(np.nanmean(own.metrics[metric.name]))
        flipping = min(FLIPPING, 2 * min(rate, 1 - rate))
        found = decidable(own, alone, alpha, discordance=flipping) or found
        given += f", if {flipping:.0%} of them flip between runs"
    elif not found.noise_known:
        given += ", at worst"
    outlook = found.outlook
    if outlook.least_stopped is None:
        yield f"{given}, no loss is blocked {POWER:.0%} of the time. Add items."
    else:
        loss = _loss(outlook.least_stopped, metric, relative=found.relative)
        yield f"{given}, a loss of {loss} is blocked {POWER:.0%} of the time."
    rest = "is blocked by the margin" if comparison.noninferiority else "mostly merges with a warning"
    yield f"A harmless change passes {outlook.neutral_passes:.0%} of the time, and otherwise {rest}."
    if found.required_n and outlook.neutral_passes < POWER:
        unit = "attempts" if comparison.fixed_suite else "items"
        yield f"It would pass {POWER:.0%} of the time with {found.required_n:,} {unit}. `suregate plan` has more."


def _loss(size: float, metric: Metric, *, relative: bool) -> str:
    if relative:
        return f"{size:.0%}"
    return f"{round(100 * size, 1):g} points" if metric.ends == (0, 1) else f"{size:.2g}"
