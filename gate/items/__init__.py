"""The one columnar table that every reader produces."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gate.items.metric import Metric

ARM = "arm"
TASK = "task"
ITEM = "item"
CONTENT = "content"
POSITION = "position"


class Labels(Struct, frozen=True):
    """A dictionary-encoded column: row i holds `names[codes[i]]`, or nothing where its code is -1.

    Equal labels have equal codes in every arm. `names` may be lazy and may hold names that no row uses.
    """

    codes: NDArray[np.integer]
    names: Sequence[str]


class Items(Struct, frozen=True, kw_only=True):
    """The rows of all arms, one row per attempt at an item, in file order.

    metrics: float64 columns, in which NaN means unscored. The first is the default metric.
    labels: `arm` always. `task`, `item` (an id or seed that names the same item in any arm), `content` (a hash of the
        item) and `position` (an episode number, which proves nothing about the scene) where the files have them.
        Also each column that was asked for, under the name by which it was asked for.
    meanings: what is known of each metric.
    files: the files behind each arm.
    notes: what the reader of a report should know about how the files were read.
    """

    metrics: Mapping[str, NDArray[np.float64]]
    labels: Mapping[str, Labels]
    meanings: Mapping[str, Metric] = {}
    files: Mapping[str, tuple[Path, ...]] = {}
    notes: tuple[str, ...] = ()

    def meaning(self, metric: str) -> Metric:
        return self.meanings.get(metric) or Metric(name=metric)
