"""The one columnar table that every reader produces."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from gate.items.metric import Metric

ARM = "arm"
TASK = "task"
ITEM = "item"
CONTENT = "content"
POSITION = "position"
DRAW = "draw"
"""Attempts at an item that share this label are one attempt: they had one seed, or came from a cache."""
CACHED = "cached"
"""Starts the draw of a reply that came from a cache and was not made in this run."""
PROCESS = "process"
"""The run of a benchmark harness that a timing is from."""
SUITE = "suite"

Scores = NDArray[np.float64]


class Labels(Struct, frozen=True):
    """A dictionary-encoded column: row i holds `names[codes[i]]`, or nothing where its code is -1.

    Equal labels have equal codes in every arm. `names` may be lazy and may hold names that no row uses.
    """

    codes: NDArray[np.integer]
    names: Sequence[str]


class Run(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a result file says of the run that wrote it."""

    id: str | None = None
    """The harness's own id of the run."""
    commit: str | None = None
    settings: Mapping[str, str] = {}
    """How it was measured: the judge, the scorer, the task's version. `gate.items.runs` makes the keys."""
    machine: Mapping[str, str] = {}
    unfinished: str | None = None
    """What shows that it stopped early, where the items that it missed cannot be listed."""
    omits: str | None = None
    """Which failures the format leaves out, and what to use instead. No floor can rest on such a file."""
    cached: bool = False
    """Whether some replies came from a cache. The label `draw` says which."""


class Origins(Struct, frozen=True):
    """Where each row came from. Files lie end to end, so most need no entry for each row."""

    paths: Sequence[Path]
    starts: Sequence[int]
    """The first row of each file."""
    rows: Sequence[NDArray[np.integer] | None]
    """For each file whose records are not simply its rows, the record behind each row."""
    kept: NDArray[np.intp] | None = None

    def of(self, row: int) -> tuple[Path, int]:
        """A row's file, and its record there, counted from 0."""
        if self.kept is not None:
            row = int(self.kept[row])
        file = bisect_right(self.starts, row) - 1
        row -= self.starts[file]
        records = self.rows[file]
        return self.paths[file], row if records is None else int(records[row])

    def keep(self, rows: NDArray[np.intp]) -> "Origins":
        return replace(self, kept=rows if self.kept is None else self.kept[rows])


class Items(Struct, frozen=True, kw_only=True):
    """The rows of all arms, one row per attempt at an item, in file order.

    metrics: float64 columns, in which NaN means unscored. The first is the default metric.
    labels: `arm` always. `task`, `item` (an id or seed that names the same item in any arm), `content` (a hash of the
        item) and `position` (an episode number, which proves nothing about the scene) where the files have them.
        So too `suite`, `draw` and `process`.
        Also each column that was asked for, under the name by which it was asked for.
    meanings: what is known of each metric.
    headlines: the metrics that some file is scored by, where the files differ in that.
    unreadable: for each further metric, the arms whose files hold it in a cell that is no score, and where that is.
    files: the files behind each arm.
    runs: what each of those files says of its run.
    origins: where each row came from; None for data frames.
    content_is_input: `content` covers all that an item asks, and so names it where its id is only its place.
    ids_are_text: item ids were made from inputs, and are as secret as those.
    text_labels: the other labels that hold an input or an output, as the task does after `--map task=question`.
    notes: what the reader of a report should know about how the files were read.
    """

    metrics: Mapping[str, NDArray[np.float64]]
    labels: Mapping[str, Labels]
    meanings: Mapping[str, Metric] = {}
    headlines: frozenset[str] = frozenset()
    unreadable: Mapping[str, Mapping[str, str]] = {}
    files: Mapping[str, tuple[Path, ...]] = {}
    runs: Mapping[str, tuple[Run, ...]] = {}
    origins: Origins | None = None
    content_is_input: bool = False
    ids_are_text: bool = False
    text_labels: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    def is_text(self, label: str) -> bool:
        return self.ids_are_text if label == ITEM else label in self.text_labels

    def meaning(self, metric: str) -> Metric:
        return self.meanings.get(metric) or Metric(name=metric)

    def keep(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Items":
        """Only these rows, given as a mask or by number. An arm that is left with none is gone."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
        labels = {name: Labels(column.codes[rows], column.names) for name, column in self.labels.items()}
        left = np.bincount(labels[ARM].codes, minlength=len(labels[ARM].names)) > 0
        arms = list(compress(labels[ARM].names, left))
        return replace(
            self,
            metrics={name: values[rows] for name, values in self.metrics.items()},
            labels=labels | {ARM: Labels((np.cumsum(left, dtype=np.int32) - 1)[labels[ARM].codes], arms)},
            files={arm: self.files[arm] for arm in arms if arm in self.files},
            runs={arm: self.runs[arm] for arm in arms if arm in self.runs},
            origins=self.origins and self.origins.keep(rows),
        )
