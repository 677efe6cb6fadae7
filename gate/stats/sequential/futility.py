"""Giving up on a run whose trend will not bring a decision within the budget.

The conditional power is the chance of a decision at the end, if the trend so far is the truth (Lan and Wittes, 1988).
No boundary counts on this stop. So it adds no false decision, and a run that goes on in spite of it stays valid.
"""

import numpy as np
from numpy.typing import NDArray

from gate.stats.distributions import NORMAL, Floats

START = 0.35
"""The share of the budget before which a trend says too little."""
HOPE_OF_BETTER, HOPE_OF_WORSE = 0.001, 0.01
"""The conditional power below which each is given up. A lost `worse` costs less, since it does not pass either way."""


def hopeless(gains: Floats, max_n: int, final_z: float, hope: float) -> NDArray[np.bool_]:
    """After each pair, for a run in each row. `gains` are the differences less the null.

    >>> int(hopeless(np.zeros((1, 100)), 100, 2.5, 0.001).argmax()) + 1
    35
    """
    n = np.arange(1, gains.shape[1] + 1)
    total, share = np.cumsum(gains, axis=1), n / max_n
    spread = np.sqrt(np.maximum(np.cumsum(gains**2, axis=1) - total**2 / n, 1e-12))
    least_z = np.sqrt(share) * (final_z + NORMAL.inv_cdf(hope) * np.sqrt(1 - share))
    return np.asarray((share >= START) & (total < least_z * spread))
