"""What a reader is asked for, and what it gives back."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gate.items import TASK, Labels, Run
from gate.items import Scores as Scores
from gate.items.metric import Metric
from gate.readers.question import JOINED as JOINED
from gate.readers.question import Point, Preview

DEFAULT = ""
SUCCESS = "success"
FILE = "file"


class Request(Struct, frozen=True):
    """adapter: the format, in place of recognition by content.
    map: canonical name to the user's column, as in {"success": "passed"}.
    metrics: the metrics to read. None, or the name "", means the file's first, which then comes first.
    columns: the further label columns to read.
    every_metric: read the files' other metrics too.
    uneven: an arm may lack some of the named metrics and columns, which are then empty.
    stated: what the user said of each metric, by name; "" is the default metric. A field that is None was not said.
    undirected: the metrics ("" too) whose direction must be settled, because no threshold gives it.
    baseline: the baseline's name. If a table has a column of that name, its columns are arms.
    clusters: the columns that name clusters, and so have a role.
    """

    adapter: str | None = None
    map: Mapping[str, str] = {}
    metrics: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    every_metric: bool = False
    uneven: bool = False
    stated: Mapping[str, Metric] = {}
    undirected: tuple[str, ...] = ()
    baseline: str | None = None
    clusters: tuple[str, ...] = ()

    @property
    def named_metrics(self) -> list[str]:
        return [name for name in self.metrics if name != DEFAULT]

    @property
    def wants_default(self) -> bool:
        return not self.metrics or DEFAULT in self.metrics


class Part(Struct, frozen=True, kw_only=True):
    """The rows of one file.

    metrics: the default first; NaN is unscored. Text in place of scores says why that metric cannot be used.
    meanings: what the format says of its metrics. One that is left out means what its name does, if that is listed.
    columns: the column of a table that holds each metric.
    points: what the user must say before the rows can be judged.
    preview: a table's columns, for a message.
    labels: as in `Items`, but `arm` only where the file names its arms. It may hold columns that were not asked for.
    merges: when files with equal arm names are one arm: "tasks" if their tasks differ, "rows" if their items do.
    by_folder: the harness chose the file's name, so only its folder can name an arm.
    depth: with `by_folder`, how far up that folder lies: 2 where each file has a folder of its own.
    repeats: another file of the arm may hold further attempts at the same items.
    run: what the file says of the run that wrote it.
    runs: in place of `run`, the runs behind each arm that the file names; "" if it names none.
    rows: the file's record behind each row, where they are not one and the same.
    content_is_input: as in `Items`.
    ids_are_text: item ids were made from inputs.
    text_labels: the other labels that hold an input or an output.
    """

    metrics: Mapping[str, Scores | str]
    meanings: Mapping[str, Metric] = {}
    columns: Mapping[str, str] = {}
    points: Sequence[Point] = ()
    preview: Sequence[Preview] = ()
    labels: Mapping[str, Labels] = {}
    notes: tuple[str, ...] = ()
    merges: str = "never"
    by_folder: bool = False
    depth: int = 1
    repeats: bool = False
    run: Run = Run()
    runs: Mapping[str, tuple[Run, ...]] = {}
    rows: NDArray[np.integer] | None = None
    content_is_input: bool = False
    ids_are_text: bool = False
    text_labels: frozenset[str] = frozenset()

    @property
    def size(self) -> int:
        return next((len(scores) for scores in self.metrics.values() if not isinstance(scores, str)), 0)

    @property
    def task(self) -> str | None:
        """The task, if the file has just one."""
        names = self.labels[TASK].names if TASK in self.labels else ()
        return names[0] if len(names) == 1 else None
