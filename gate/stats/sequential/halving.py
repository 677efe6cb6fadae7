"""Choosing one of several candidates by successive halving (Karnin, Koren and Somekh, 2013).

Each stage spends about the same number of items, and drops the worse half of the candidates. The choice rests on each
candidate's first items alone, so later items never change it. It proves nothing: fresh items must confirm it.
"""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

from gate.stats.distributions import Floats

STAGE_SHARE = 0.7
"""The items of one stage, over all its candidates, as a share of the budget that confirms the choice."""
LEAST_STEP = 5


class Stage(NamedTuple):
    """How many candidates run, and the items that each has at the end."""

    arms: int
    n: int


class Shortlist(NamedTuple):
    """`kept` must each reach `n` items; one alone is the choice. `dropped` has the items at which the others left."""

    kept: tuple[str, ...]
    n: int
    dropped: dict[str, int]


def stages(candidates: int, budget: int, tasks: int = 1) -> list[Stage]:
    """Every stage takes the same number of items from each task.

    >>> [tuple(stage) for stage in stages(10, 200)]
    [(10, 14), (5, 42), (3, 89), (2, 159)]
    """
    found, n = [], 0
    while candidates > 1:
        n += ceil(max(STAGE_SHARE * budget / candidates, LEAST_STEP) / tasks) * tasks
        found.append(Stage(candidates, n))
        candidates = ceil(candidates / 2)
    return found


def shortlist(scores: Mapping[str, Floats], budget: int, tasks: int = 1) -> Shortlist:
    """Scores are in the order of the run, higher being better. Of candidates that tie, the last by name goes on."""
    kept, dropped, n = sorted(scores), dict[str, int](), 0
    for arms, n in stages(len(scores), budget, tasks):
        if any(len(scores[name]) < n for name in kept):
            break
        ranked = [name for _, name in sorted((scores[name][:n].sum(), name) for name in kept)]
        dropped |= dict.fromkeys(sorted(ranked[: arms // 2]), n)
        kept = sorted(ranked[arms // 2 :])
    return Shortlist(tuple(kept), n, dropped)
