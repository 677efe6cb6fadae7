"""Look up arms, metrics and rows in a table of items."""

import math
from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing, unknown
from gate.items import ARM, CONTENT, ITEM, POSITION, TASK, Items, Labels
from gate.items.units import Codes, Units, collapse, distinct, in_key_order
from gate.items.values import Values
from gate.items.veil import hashed, is_sentence, veil
from gate.spec.gate import Label
from gate.wording import shortened

MOST_GRADES = 21
LONGEST_NAME = 1000

Where = tuple[tuple[str, tuple[Label, ...]], ...]


class Scale(Struct, frozen=True, kw_only=True):
    """What kind of number a metric is. Its ends are those of its stated range, and infinite where that is open."""

    low: float
    high: float
    binary: bool
    negative: bool
    timing: bool

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    @property
    def width(self) -> float:
        """The size of the range; 1 where margins are shares of the baseline."""
        return self.high - self.low if self.bounded else 1.0


class Selection(Struct, frozen=True, kw_only=True):
    """The rows that a check reads, and what makes two of them the same item."""

    metric: str
    where: Where = ()
    cluster: str | None = None
    aligned: bool = False
    """Rows with no id are keyed by their place in their task."""


def frozen(where: Mapping[str, Label | tuple[Label, ...]]) -> Where:
    return tuple((column, value if isinstance(value, tuple) else (value,)) for column, value in where.items())


class Table:
    """Without `shows_text`, each name that it gives of an item or a task is a hash where it would be an input."""

    def __init__(self, items: Items, *, shows_text: bool = False) -> None:
        self.items, self.shows_text = items, shows_text
        self.units = cache(self._units)
        self.ordered = cache(lambda arm, selection: in_key_order(self.units(arm, selection)))
        self.scale = cache(self._scale)
        self.values = cache(lambda column: Values(column, self.label(column).names, secret=self.hides(column)))

    @cached_property
    def rows(self) -> dict[str, Codes | slice]:
        """Each arm's rows, by name in order."""
        arm = self.items.labels[ARM]
        codes = arm.codes.astype(np.min_scalar_type(len(arm.names)))  # Narrow codes get a radix sort.
        order = None if (codes[1:] >= codes[:-1]).all() else np.argsort(codes, kind="stable")
        edges = np.searchsorted(codes, np.arange(len(arm.names) + 1, dtype=codes.dtype), sorter=order)
        spans = {name: slice(*edges[code : code + 2]) for code, name in enumerate(arm.names)}
        return {n: at if order is None else order[at] for n, at in sorted(spans.items()) if at.stop > at.start}

    @cached_property
    def tasks(self) -> Labels | None:
        """The task column, unless it names only one."""
        if TASK not in self.items.labels:
            return None
        column = self.shown(TASK)
        named = column.codes if column.codes.min() >= 0 else column.codes[column.codes >= 0]
        if not named.size or named.min() == named.max():
            return None
        if named is column.codes:
            return column
        return Labels(np.where(column.codes < 0, len(column.names), column.codes), [*column.names, "(no task)"])

    def task_name(self, code: int) -> str:
        return self.tasks.names[code] if self.tasks else "all"

    def hides(self, column: str) -> bool:
        return not self.shows_text and self.items.is_text(column)

    def shown(self, column: str) -> Labels:
        """A column, as a verdict may name its values."""
        return veil(self.label(column)) if self.hides(column) else self.label(column)

    def item_name(self, key: int, selection: Selection) -> str:
        """The task, id and cluster behind a key. A cluster that is a sentence, such as a passage, is text too."""
        if key < 0:
            return "(no id)"
        task, item = divmod(key // self.cluster_span(selection), self._item_span)
        name = self.shown(ITEM).names[item] if item < self._id_count else f"#{item - self._id_count}"
        if selection.cluster and selection.cluster not in (TASK, ITEM):
            cluster = self.shown(selection.cluster).names[key % self.cluster_span(selection)]
            name += (
                f" ({selection.cluster} {hashed(cluster) if is_sentence(cluster) and not self.shows_text else cluster})"
            )
        return shortened(f"{self.task_name(task)}/{name}" if self.tasks else name, LONGEST_NAME)

    def identity(self, key: int, selection: Selection) -> tuple[str, str]:
        """The task, where there are several, and the id behind a key, as the files have them. Never for a report."""
        task, item = divmod(key // self.cluster_span(selection), self._item_span)
        tasks = self.label(TASK).names if self.tasks else ()
        return (
            tasks[task] if 0 <= task < len(tasks) else "",
            self.label(ITEM).names[item] if key >= 0 and item < self._id_count else "",
        )

    def cluster_span(self, selection: Selection) -> int:
        """A key divided by this is the item, whatever its cluster."""
        return max(1, len(self.label(selection.cluster).names)) if selection.cluster else 1

    def arm(self, name: str, kind: str = "arm") -> str:
        if name not in self.rows:
            if inner := [arm for arm in self.rows if arm.startswith(f"{name}/")]:
                raise GateError(
                    f"{kind} '{name}' is read as several arms: {listing(inner)}. Name one of them; or, if these"
                    " columns are metrics, choose one with --metric."
                )
            raise GateError(unknown(kind, name, self.rows))
        return name

    def metric(self, name: str | None) -> str:
        if name is not None and name not in self.items.metrics:
            raise GateError(unknown("metric", name, self.items.metrics))
        return name or next(iter(self.items.metrics))

    def label(self, column: str) -> Labels:
        if column not in self.items.labels:
            raise GateError(unknown("column", column, self.items.labels))
        return self.items.labels[column]

    def selected(self, arm: str, where: Where) -> Codes | slice:
        """The arm's rows with the wanted values. Each value of a list needs rows, or the rest would pass for it."""
        rows = every = self.rows[self.arm(arm)]
        for column, wanted in where:
            codes = self.label(column).codes
            matching = {str(value): self.values(column).codes(value) for value in wanted}
            if len(matching) > 1:
                present = np.bincount(codes[every] + np.intp(1), minlength=len(self.label(column).names) + 1)[1:]
                if absent := [value for value, own in matching.items() if not present[own].any()]:
                    raise NotComparable(
                        f"{arm} has no row with {column} {listing(absent, most=5)}. "
                        "Evaluate it there too, or change `where`."
                    )
            kept = np.flatnonzero(np.isin(codes[rows], [code for own in matching.values() for code in own]))
            rows = kept + rows.start if isinstance(rows, slice) else rows[kept]
        return rows

    def has_repeats(self, arm: str, selection: Selection) -> bool:
        return self.attempts_each(arm, selection) > 1

    def attempts_each(self, arm: str, selection: Selection) -> float:
        rows = len(self.label(ARM).codes[self.selected(arm, selection.where)])
        return rows / max(1, len(self.units(arm, selection)))

    def has_scores(self, arm: str, metric: str) -> bool:
        return not np.isnan(self.items.metrics[metric][self.rows[arm]]).all()

    def is_coarse(self, metric: str) -> bool:
        """Whether the metric is a few grades that many items share."""
        values = self.items.metrics[metric]
        grades = len(np.unique(values[np.isfinite(values)]))
        return not self.scale(metric).timing and grades <= min(MOST_GRADES, len(values) / 3)

    def row_keys(self, arm: str, selection: Selection) -> Codes | None:
        """The item of each selected row."""
        rows = self.selected(arm, selection.where)
        return self._keys(rows, self.tasks.codes[rows] if self.tasks else None, selection)

    def _scale(self, metric: str) -> Scale:
        values, meaning = self.items.metrics[metric], self.items.meaning(metric)
        least, most = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
        may_be_rate = meaning.ends == (0, 1) or (meaning.ends == (-math.inf, math.inf) and meaning.kind != "time")
        binary = bool(may_be_rate and least >= 0 and most <= 1 and not ((values > 0) & (values < 1)).any())
        low, high = (0.0, 1.0) if binary else meaning.ends
        return Scale(low=low, high=high, binary=binary, negative=bool(least < 0), timing=meaning.kind == "time")

    def _units(self, arm: str, selection: Selection) -> Units:
        rows = self.selected(arm, selection.where)
        clusters = self.label(selection.cluster).codes[rows] if selection.cluster else None
        if clusters is not None and (clusters < 0).any():
            raise GateError(f"some rows of {arm} have no {selection.cluster}, which names the clusters. Fill it in.")
        tasks = self.tasks.codes[rows] if self.tasks else None
        keys = self._keys(rows, tasks, selection)
        if keys is not None and clusters is not None:
            keys = keys * self.cluster_span(selection) + clusters
        content = self.items.labels[CONTENT].codes[rows] if CONTENT in self.items.labels else None
        values = self.items.metrics[selection.metric][rows]
        units = collapse(Units(values=values, keys=keys, tasks=tasks, clusters=clusters, content=content))
        if units.keys is None or clusters is None:
            return units
        return replace(units, items=units.keys // self.cluster_span(selection))

    @cached_property
    def _id_count(self) -> int:
        return len(self.items.labels[ITEM].names) if ITEM in self.items.labels else 0

    @cached_property
    def _item_span(self) -> int:
        """Ids come first; places in a task, which stand in for them, come after."""
        ids = self.items.labels.get(ITEM)
        if ids and (ids.codes >= 0).all():
            return self._id_count
        positions = self.items.labels.get(POSITION)
        return self._id_count + max(len(self.items.labels[ARM].codes), len(positions.names) if positions else 0)

    def _keys(self, rows: Codes | slice, tasks: Codes | None, selection: Selection) -> Codes | None:
        ids = self.items.labels[ITEM].codes[rows] if ITEM in self.items.labels else None
        start = np.int64(self._item_span) * (0 if tasks is None else tasks)
        if ids is not None and ids.max(initial=-1) >= 0:
            if ids.min() >= 0:
                return start + ids
            return np.where(ids >= 0, start + ids, -1 - np.arange(len(self.items.labels[ARM].codes))[rows])
        if not selection.aligned or not (size := len(self.items.labels[ARM].codes[rows])):
            return None
        start = start + self._id_count
        if POSITION in self.items.labels:
            positions = self.items.labels[POSITION].codes[rows].astype(np.int64)
            if (positions >= 0).all() and distinct(start + positions):
                return start + positions
        return start + _places(np.zeros(size, dtype=np.int64) if tasks is None else tasks)


def _places(tasks: Codes) -> Codes:
    """Each row's number within its task."""
    order = np.argsort(tasks, kind="stable")
    places = np.empty(len(tasks), dtype=np.int64)
    places[order] = np.arange(len(tasks)) - np.searchsorted(tasks[order], tasks[order])
    return places
