"""Corrections for a family of tests, and the letters that summarise all pairs."""

from collections.abc import Collection, Sequence
from itertools import combinations
from string import ascii_letters

import numpy as np


def corrected(p_values: Sequence[float], alpha: float, correction: str) -> float:
    """The one level at which each test of the family is judged, and its interval drawn.

    For Holm's method that is the level at which it stops: every p-value that it rejects is below it, and no other.

    >>> corrected([0.001, 0.2, 0.03], 0.05, "holm")
    0.025
    """
    if correction == "none" or not p_values:
        return alpha
    remaining = len(p_values)
    if correction == "holm":
        for p in sorted(p_values)[:-1]:
            if p >= alpha / remaining:
                break
            remaining -= 1
    return alpha / remaining


def tarone_holm(p_values: Sequence[float], least: Sequence[float], alpha: float) -> float:
    """Holm's level, without counting the tests whose `least` possible p-value could not reach it (Tarone, 1990).

    >>> tarone_holm([0.002, 1.0, 0.5], [0.002, 1.0, 0.5], 0.05)
    0.05
    """
    p, floors = np.asarray(p_values, dtype=float), np.asarray(least, dtype=float)
    level = alpha
    while len(p):
        sizes = np.arange(1, len(p) + 1)
        able = np.searchsorted(np.sort(floors), alpha / sizes)
        level = alpha / int(sizes[able <= sizes][0])
        kept = p >= level
        if kept.all():
            break
        p, floors = p[kept], floors[kept]
    return level


def letters(count: int, distinct: Collection[tuple[int, int]]) -> list[str]:
    """Group letters for arms in rank order: two arms share one exactly when their pair (i < j) is not `distinct`.

    >>> letters(3, {(0, 2)})
    ['a', 'ab', 'b']
    """
    alike = [{j for j in range(count) if (min(i, j), max(i, j)) not in distinct} for i in range(count)]
    groups: list[list[int]] = []
    covered: set[tuple[int, int]] = set()
    for i in range(count):
        for j in sorted(alike[i]):
            if j < i or (i, j) in covered:
                continue
            group = alike[i] & alike[j]
            for member in sorted(group):
                if member in group:
                    group &= alike[member]
            groups.append(sorted(group))
            covered.update(combinations(groups[-1], 2), zip(group, group, strict=True))
    names = [ascii_letters[g % 52] + (str(g // 52 + 1) if g >= 52 else "") for g in range(len(groups))]
    return ["".join(name for name, group in zip(names, groups, strict=True) if i in group) for i in range(count)]
