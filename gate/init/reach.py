"""What a suite can decide, found by putting worsened copies of its own results through the gate."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.items import ARM, Items, Scores, labels
from gate.items.lookup import Selection, Table
from gate.items.metric import Metric
from gate.judge.conclusion import Frame, conclude
from gate.judge.gates import judge_gate
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate
from gate.verdict import Outcome, Verdict

MOST_ROWS = 20_000
"""A larger suite is tried once, since each trial takes a while and it will catch any drop that matters."""
FLIPPING = 0.06
"""The share of results that are taken to change by chance, since one run cannot show it."""


class Trials:
    """One arm's scored rows, against themselves."""

    def __init__(self, items: Items, arm: str, metric: Metric, comparison: Comparison, alpha: float) -> None:
        rows = np.arange(len(items.metrics[metric.name]))[Table(items).rows[arm]]
        rows = rows[np.isfinite(items.metrics[metric.name][rows])]
        self.scores = items.metrics[metric.name][rows]
        arms = labels.join([labels.constant(name, len(rows)) for name in ("before", "after")])
        twice = items.keep(np.concatenate([rows, rows]))
        self._items = replace(twice, labels={**twice.labels, ARM: arms}, files={}, runs={}, origins=None)
        alone = replace(comparison, baseline="before", baseline_ref=None, min_lower_bound=None, metric=metric.name)
        self._gate, self._metric, self._alpha = Gate(compare=alone), metric, alpha

    def verdict(self, scores: Scores) -> Verdict:
        items = replace(self._items, metrics={self._metric.name: np.concatenate([self.scores, scores])})
        evidence = ItemEvidence(items)
        return conclude([judge_gate("trial", evidence.resolve(self._gate), evidence, alpha=self._alpha)], Frame())

    def least_blocked(self, noise: float) -> float | None:
        """The least drop of the mean that blocks, as items fall to the worst value and `noise` of them trade places."""
        worst, best = self._metric.ends[:: -1 if self._metric.better == "lower" else 1]
        order = np.random.default_rng(0).permutation(len(self.scores))
        good, bad = order[self.scores[order] != worst], order[self.scores[order] == worst]
        traded = min(round(noise * len(order) / 2), len(good), len(bad))

        def worsened(count: int) -> Scores:
            scores = self.scores.copy()
            scores[good[:count]], scores[bad[:traded]] = worst, best
            return scores

        count = bisect_left(range(len(good) + 1), True, lo=traded, key=lambda k: self.verdict(worsened(k)).blocks)
        return abs(float(np.mean(worsened(count) - self.scores))) if count <= len(good) else None


def described(items: Items, arm: str, metric: Metric, comparison: Comparison, alpha: float) -> Iterator[str]:
    table, trials = Table(items), Trials(items, arm, metric, comparison, alpha)
    if not len(trials.scores):
        yield f"Nothing is scored in {arm}, so what the suite can decide is unknown."
        return
    size = wording.count(len(table.units(arm, Selection(metric=metric.name))), "item")
    same = trials.verdict(trials.scores)
    if same.verdict is Outcome.PASS:
        yield f"With {size}, a run with the same scores passes."
    elif same.blocks:
        yield f"With {size}, even a run with the same scores is blocked. {same.reason}"
        return
    else:
        enough = f" A pass needs about {same.required_n:,} items." if same.required_n else ""
        yield f"With {size}, a harmless change merges with a warning, since a drop cannot be ruled out.{enough}"
    if not metric.bounded or len(trials.scores) > MOST_ROWS:
        return
    binary = table.scale(metric.name).binary
    drop = trials.least_blocked(FLIPPING if binary else 0)
    if drop is None:
        yield "No drop is large enough to block a change: the suite needs more items that it gets right."
    elif binary:
        points = round(100 * drop, 1)
        yield f"If {FLIPPING:.0%} of results flip by chance, a measured drop of {points:g} points or more blocks."
    else:
        yield f"If items fall to the worst score, a measured loss of {drop:.2g} in the mean or more blocks."
