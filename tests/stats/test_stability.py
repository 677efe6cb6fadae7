"""A stored verdict must replay, so no method may move its bounds unnoticed.

recorded_intervals.txt holds this code's own output, and so shows a change, not correctness. After a deliberate change,
measure the error rates again, and rewrite it with SUREGATE_UPDATE_EXPECTED=1.
"""

import os
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from gate.stats.methods import Sample, estimator
from gate.stats.sequential.boundary import boundary

RECORD = Path(__file__).with_name("recorded_intervals.txt")
DATA = {
    "success": lambda random, n: 1.0 * (random.rand(n) < 0.8),
    "score": lambda random, n: random.beta(2, 0.3, n),
    "partial": lambda random, n: np.where(random.rand(n) < 0.8, 0.9, random.rand(n)),
    "time": lambda random, n: random.lognormal(2, 1, n),
    "reward": lambda random, n: 9 - random.lognormal(0, 1, n),
    "grade": lambda random, n: 3.0 + random.poisson(0.4, n),
}
DESIGNS = ("alone", "apart", "pairs", "tasks", "clusters", "clusters apart", "clusters in pairs", "clusters in tasks")


def study(seed, kind, design):
    """RandomState's stream is frozen, unlike that of NumPy's newer generator."""
    random = np.random.RandomState(seed)
    sizes = random.choice([8, 40, 300], 1 if design in ("alone", "clusters") else 2, p=[0.2, 0.3, 0.5])
    arms = []
    for place, n in enumerate(sizes):
        values = DATA[kind](random, n)
        tasks = random.choice(3, n, p=random.dirichlet([3] * 3)) if "tasks" in design else None
        runs = np.sort(random.randint(9, size=n)) + 9 * place * ("apart" in design)
        values[: n // 2].sort()
        arms.append(Sample(values, tasks, runs if "clusters" in design else None))
    if "pairs" in design:
        first = arms[0]
        values = np.where(random.rand(len(first)) < 0.7, first.values, DATA[kind](random, len(first)))
        arms[1] = Sample(values, None, first.clusters)
    ratio, higher = random.rand(2) < 0.5
    bounded = kind in ("success", "score", "partial")
    return arms, {"ratio": ratio, "higher_is_better": higher, "paired": "pairs" in design, "bounded": bounded}


def intervals():
    for seed, (kind, design, statistic) in enumerate(product(DATA, DESIGNS, ("mean", "mean", "median", "p80"))):
        arms, options = study(seed, kind, design)
        found = estimator(*arms, statistic=statistic, **options)
        yield f"{kind}, {design}, {statistic}", [*found.interval(0.3), *found.interval(0.02)]
    for paired in (False, True):
        wins = boundary(0.05, 200, paired).wins
        yield (
            f"winning leads, {'paired' if paired else 'unpaired'}",
            [wins[n, : n + 1].sum() for n in range(8, 201, 16)],
        )


def test_every_method_gives_its_recorded_bounds():
    found = list(intervals())
    if os.environ.get("SUREGATE_UPDATE_EXPECTED"):
        RECORD.write_text("".join(f"{name}: {' '.join(f'{end:.7g}' for end in ends)}\n" for name, ends in found))
    for (name, ends), line in zip(found, RECORD.read_text().splitlines(), strict=True):
        assert ends == pytest.approx([float(end) for end in line.split(":")[1].split()], rel=1e-5, abs=1e-9), name
