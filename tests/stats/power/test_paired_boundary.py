import numpy as np
import pytest

from gate.stats.power.critical_counts import least_better
from gate.stats.rates.paired_tail import lower_tail


@pytest.mark.parametrize("null", [-0.3, -0.05, 0.0, 0.1])
def test_boundaries_at_other_sizes_never_move_the_one_that_brute_force_finds(null):
    for n in np.random.default_rng(3).permutation([1, 2, 5, 9, 10, 11, 12, 20, 23, 24, 40, 41]).tolist():
        expected = []
        for worse in range(n + 1):
            better = np.arange(n - worse + 1)
            shown = lower_tail(better, np.full(better.size, worse), n, null) < 0.035
            expected.append(int(np.append(shown, True).argmax()))
        assert least_better(np.arange(n + 1), n, null, 0.07).tolist() == expected
