"""Count whole-number keys. On millions of sparse ones, the hash table of `np.unique` is many times slower."""

import numpy as np
from numpy.typing import NDArray

DENSE = 4


def count_distinct(keys: NDArray[np.integer]) -> int:
    if (table := present(keys)) is not None:
        return int(np.count_nonzero(table))
    ordered = np.sort(keys)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(keys))


def present(keys: NDArray[np.integer]) -> NDArray[np.bool_] | None:
    """Which numbers from 0 up are keys; None where there are none, or they are too sparse for such a table."""
    if not len(keys) or keys.min() < 0 or keys.max() > DENSE * len(keys):
        return None
    table = np.zeros(int(keys.max()) + 1, dtype=bool)
    table[keys] = True
    return table
