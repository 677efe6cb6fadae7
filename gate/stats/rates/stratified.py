"""The difference of two success rates across tasks."""

import math

import numpy as np

from gate.stats.distributions import tail_root
from gate.stats.estimator import Estimator
from gate.stats.sample import Codes, Floats


class StratifiedDifference(Estimator):
    """The Mantel-Haenszel difference, with Miettinen and Nurminen's (1985) score interval, continuity-corrected.

    Its test at a difference of 0 is the Cochran-Mantel-Haenszel test. Each argument holds a count per stratum.

    >>> round(StratifiedDifference(*np.array([[9, 4], [10, 10], [5, 1], [10, 10]])).p_value(0), 3)
    0.038
    """

    value: float
    method: str

    method = "Cochran-Mantel-Haenszel test, score interval (stratified)"

    def __init__(self, k: Codes, n: Codes, reference_k: Codes, reference_n: Codes) -> None:
        tables, repeats = _distinct(np.array([k, n, reference_k, reference_n]))
        hits, self._n, reference_hits, self._reference_n = tables.astype(np.float64)
        self._rate, self._reference_rate = hits / self._n, reference_hits / self._reference_n
        both = self._n + self._reference_n
        weights = self._n * self._reference_n / both
        whole = float(repeats @ weights)
        self.value = math.fsum(repeats * (hits * self._reference_n - reference_hits * self._n) / both) / whole
        self._correction = 0.5 / whole
        self._factors = repeats * (weights / whole) ** 2 * both / (both - 1)
        spreads = self._variances(self._rate, self._reference_rate, lost=1)
        self._seen_variance = float(repeats * (weights / whole) ** 2 @ spreads)

    def interval(self, alpha: float) -> tuple[float, float]:
        low, high = (round(tail_root(self.p_value, alpha, end, self.value), 14) + 0.0 for end in (-1.0, 1.0))
        return low, high

    def p_value(self, null: float) -> float:
        distance = abs(self.value - null) - self._correction
        if abs(null) > 1 or distance <= 0:
            return float(abs(null) <= 1)
        rate = self._likeliest_rate(null)
        variance = float(self._factors @ self._variances(rate, rate - null, lost=0))
        if null * self.value > 0:
            # The score variance spreads a change over all tasks, and is too small where a few hold all of it.
            variance = max(variance, self._seen_variance)
        return math.erfc(distance / math.sqrt(2 * variance)) if variance > 0 else 0.0

    def _variances(self, rate: Floats, reference: Floats, *, lost: int) -> Floats:
        ours, theirs = np.maximum(self._n - lost, 1), np.maximum(self._reference_n - lost, 1)
        return np.asarray(rate * (1 - rate) / ours + reference * (1 - reference) / theirs)

    def _likeliest_rate(self, difference: float) -> Floats:
        """Each stratum's most likely rate, given the difference: a root of Farrington and Manning's (1990) cubic."""
        ours, theirs, ratio = self._rate, self._reference_rate, self._reference_n / self._n
        a = 1 + ratio
        b = -(a + ours + ratio * theirs + difference * (ratio + 2)) / (3 * a)
        c = (difference**2 + difference * (2 * ours + a) + ours + ratio * theirs) / a
        d = -ours * difference * (1 + difference) / a
        u = np.sqrt(np.maximum(b * b - c / 3, 1e-30))
        cosine = np.clip((b**3 - b * c / 2 + d / 2) / u**3, -1, 1)
        root = 2 * u * np.cos((math.pi + np.arccos(cosine)) / 3) - b
        return np.asarray(np.clip(root, max(0.0, difference), min(1.0, 1 + difference)))


def _distinct(tables: Codes) -> tuple[Codes, Codes]:
    """The distinct columns and their counts, as from `np.unique`, which takes five times as long to sort them."""
    ordered = tables[:, np.lexsort(tables[::-1])]
    firsts = np.flatnonzero(np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)))
    return ordered[:, firsts], np.diff(firsts, append=ordered.shape[1])
