"""The attempts at each item of a fixed suite, where every attempt is evidence."""

import numpy as np

from gate.errors import GateError
from gate.items import DRAW
from gate.items.lookup import Selection, Table
from gate.items.units import Units


class Repeats:
    """One arm's attempts, by item.

    Their order is drawn anew, from a seed. A file that is sorted by outcome would otherwise pair success with success,
    and so hide the noise. Attempts that share a `draw`, as cached or same-seed ones do, count once.
    """

    def __init__(self, table: Table, arm: str, selection: Selection, seed: int) -> None:
        rows, keys = table.selected(arm, selection.where), table.row_keys(arm, selection)
        if keys is None or (keys < 0).any():
            raise GateError(
                f"a fixed suite needs the item of every row, and {arm} lacks some. Name it with --map item=COLUMN."
            )
        values = table.items.metrics[selection.metric][rows]
        draws = table.items.labels[DRAW].codes[rows] if DRAW in table.items.labels else np.full(len(keys), -1)
        order = np.lexsort([draws, values, keys])[np.random.default_rng(seed).permutation(len(keys))]
        order = order[np.argsort(keys[order], kind="stable")]
        fresh = draws[order] < 0
        if not fresh.all():
            fresh[np.unique(np.column_stack([keys[order], draws[order]]), axis=0, return_index=True)[1]] = True
        self._values = values[order[fresh]]
        self._keys, self._starts, self._counts = np.unique(keys[order[fresh]], return_index=True, return_counts=True)

    @property
    def usual(self) -> int:
        """How many attempts most items have."""
        return int(np.sort(self._counts)[len(self._counts) // 2]) if len(self._counts) else 1

    def of(self, items: Units, count: int) -> Units:
        """`count` attempts at each of these items, so that all weigh the same. One that was not made is unscored."""
        assert items.keys is not None
        at = np.searchsorted(self._keys, items.keys)
        place = np.arange(count)
        made = place < self._counts[at, None]
        values = np.where(made, self._values[np.where(made, self._starts[at, None] + place, 0)], np.nan).ravel()
        absent = np.isnan(values)
        return Units(
            values=values,
            missing=absent.astype(float) if absent.any() else None,
            keys=items.keys.repeat(count),
            tasks=None if items.tasks is None else items.tasks.repeat(count),
        )
