"""One arm's rows, with the repeats of each item taken as one."""

import math

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from gate.items.keys import count_distinct, present
from gate.stats.distributions import Floats
from gate.stats.sample import Sample, means

Codes = NDArray[np.integer]
Mask = NDArray[np.bool_]

CONFLICT = -2


class Units(Struct, frozen=True, kw_only=True):
    """An entry per item."""

    values: Floats
    """The mean of the item's scored attempts; NaN if it has none."""
    missing: Floats | None = None
    """The share of its attempts that are unscored; None if every attempt in the arm is scored."""
    keys: Codes | None = None
    tasks: Codes | None = None
    clusters: Codes | None = None
    items: Codes | None = None
    """With clusters, where an item has an entry in each of its clusters: its key whatever the cluster."""
    content: Codes | None = None
    """CONFLICT where the item's attempts carry different hashes."""

    def __len__(self) -> int:
        return len(self.values)

    def take(self, chosen: Mask | Codes | slice) -> "Units":
        columns = structs.asdict(self)
        return Units(**{name: column[chosen] for name, column in columns.items() if column is not None})

    @property
    def scored(self) -> Mask:
        return np.asarray(~np.isnan(self.values))

    @property
    def unscored(self) -> int:
        """The items with any unscored attempt."""
        return 0 if self.missing is None else int(np.count_nonzero(self.missing))

    def task_codes(self) -> Codes:
        return np.array([0]) if self.tasks is None else np.flatnonzero(np.bincount(self.tasks))

    def sample(self, fill: float | None, *, stratified: bool = True) -> Sample:
        """With `fill` for each unscored attempt; None leaves such attempts out, and needs every item scored."""
        values = self.values
        if self.missing is not None and fill is not None:
            if math.isinf(fill):
                values = np.where(self.missing > 0, fill, values)
            else:
                values = np.where(self.missing == 1, fill, values + (fill - values) * self.missing)
        return Sample(values, self.tasks if stratified else None, self.clusters)


def collapse(rows: Units) -> Units:
    """Merge the rows that share a key."""
    absent = np.isnan(rows.values)
    keys, incomplete = rows.keys, bool(absent.any())
    if keys is None or distinct(keys):
        return structs.replace(rows, missing=absent.astype(float) if incomplete else None)
    group, items = _one_of_each(rows, keys)
    size = len(items)
    attempts, lost = np.bincount(group), np.bincount(group[absent], minlength=size)
    finite = np.isfinite(rows.values)
    values = means(rows.values[finite], group[finite], attempts - lost) if finite.any() else np.zeros(size)
    values += np.bincount(group, np.where(finite | absent, 0, rows.values))
    values[lost == attempts] = np.nan
    content = None
    if rows.content is not None:
        content = np.full(size, -1)
        np.maximum.at(content, group, rows.content)
        content[group[(rows.content >= 0) & (rows.content != content[group])]] = CONFLICT
    return structs.replace(items, values=values, missing=lost / attempts if incomplete else None, content=content)


def in_key_order(units: Units) -> Units:
    keys = units.keys
    return units if keys is None or (keys[1:] > keys[:-1]).all() else _one_of_each(units, keys)[1]


def distinct(keys: Codes) -> bool:
    return bool((keys[1:] > keys[:-1]).all()) or count_distinct(keys) == len(keys)


def among(keys: Codes, ordered: Codes) -> Mask:
    """`np.isin` for an ordered second argument, without its call of `np.unique`."""
    return np.asarray(np.searchsorted(ordered, keys, "left") < np.searchsorted(ordered, keys, "right"))


def clustered_by_item(arms: list[Units]) -> list[Units] | None:
    """The arms with each item as a cluster; None unless some item is in several clusters."""
    columns = [units.items for units in arms if units.items is not None]
    if len(columns) < len(arms) or all(map(distinct, columns)):
        return None
    codes = np.split(np.unique(np.concatenate(columns), return_inverse=True)[1], [len(columns[0])])
    return [structs.replace(units, clusters=own) for units, own in zip(arms, codes, strict=False)]


def _one_of_each(rows: Units, keys: Codes) -> tuple[Codes, Units]:
    """Each row's rank among the distinct keys, and a row for each of those, in order."""
    table = present(keys)
    ranks = np.unique(keys, return_inverse=True)[1] if table is None else (np.cumsum(table) - 1)[keys]
    some = np.empty(int(ranks.max()) + 1, dtype=np.intp)
    some[ranks] = np.arange(len(keys))
    return ranks, rows.take(some)
