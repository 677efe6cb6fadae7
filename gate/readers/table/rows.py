"""The rows of a table that are items: without totals or repeated headers, and with their labels spelled one way."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gate.errors import GateError, unknown
from gate.formats import scores
from gate.formats.grid import Column
from gate.items import ARM, ITEM, POSITION, TASK, Labels, labels
from gate.readers.part import DEFAULT, FILE, Scores
from gate.readers.table import stacked, totals
from gate.readers.table.columns import METRIC, SUITE, Columns
from gate.readers.table.identity import INPUTS, Identity

Indexes = NDArray[np.intp]


class Rows:
    """`stacked` has the scores of a table with a row for each metric, in which the rows of one stand for all."""

    def __init__(self, found: Columns, measures: Sequence[int]) -> None:
        self.found, self.grid = found, found.grid
        self.notes: list[str] = []
        self.identity = Identity(found)
        self.named = self.identity.roles
        self.asked = {name: self._asked(name) for name in found.request.columns if name not in self.named}
        texts = self.identity.wanted | {i for i in (*self.asked.values(), found.roles.get(METRIC)) if i is not None}
        if ARM not in self.named and 0 not in measures:
            texts.add(0)
        self.cells = self.grid.fetch(sorted(texts), sorted(set(measures) - texts))
        self.texts = {i: labels.rename(c, _tidy) for i in texts if isinstance(c := self.cells[i], Labels)}
        some = self.cells[measures[0]]
        self.size = len(some.codes if isinstance(some, Labels) else some)
        self.kept: Indexes | None = None
        if (dropped := self._headers() | self._totals()).any():
            self._keep(np.flatnonzero(~dropped))
        self.stacked = self._unstack(measures[0]) if METRIC in found.roles else {}
        self.identity.settle(self.texts, self.size)
        self.named = self.identity.roles
        self.notes += self.identity.notes

    def _unstack(self, index: int) -> dict[str, Scores | str]:
        column = self.found.roles[METRIC]
        kinds = self._label(METRIC, column)
        if len(labels.used(kinds)) < 2 and not set(self.found.request.metrics) <= {DEFAULT, *kinds.names}:
            return {}
        keys = [self.texts[each] for each in self.identity.wanted]
        parts = stacked.split(kinds, keys, self.found.request, self.grid.shown)
        found = {name: self.scores(index, rows) for name, rows in parts.items()}
        self._keep(next(iter(parts.values()), np.arange(self.size)))
        return found

    def _asked(self, name: str) -> int | None:
        index = self.found.find(name)
        if index is None and name not in (FILE, ARM) and not self.found.request.uneven:
            raise GateError(f"{self.grid.shown}: {unknown('column', name, self.grid.header)}")
        return index

    @property
    def ids_are_text(self) -> bool:
        return ITEM in self.named and self.found.names[self.named[ITEM]] in ("question", "problem", *INPUTS)

    def in_file(self, rows: Indexes) -> Indexes:
        return rows if self.kept is None else self.kept[rows]

    def placer(self, index: int, rows: Indexes | None = None) -> Callable[[int], str]:
        def place(row: int) -> str:
            for among in (rows, self.kept):
                row = row if among is None else int(among[row])
            return f"{self.grid.place(row)}, column '{self.grid.header[index]}'"

        return place

    def scores(self, index: int, rows: Indexes | None = None) -> Scores | str:
        cells = self.cells[index] if rows is None else _take(self.cells[index], rows)
        if isinstance(cells, Labels):
            return scores.from_cells(cells, self.placer(index, rows), semicolons=self.grid.semicolons)
        return scores.finite(cells, self.placer(index, rows))

    def refuse_sum(self, index: int, columns: Sequence[Scores | str]) -> None:
        totals.refuse_sum(columns, self.texts[self.named[ARM]] if ARM in self.named else None, self.placer(index))

    def labels(self) -> dict[str, Labels]:
        named = {role: self._label(role, index) for role, index in self.named.items()}
        suite = named.get(SUITE)
        if suite:
            named[TASK] = _within(suite, named[TASK]) if TASK in named else suite
        if self.found.is_wide and ITEM not in named:
            numbered = named.pop(POSITION, None)
            named[ITEM] = self._label(ITEM, self.named[POSITION]) if numbered else labels.numbered(np.arange(self.size))
        return named | {name: self.texts[index] for name, index in self.asked.items() if index is not None}

    def _label(self, role: str, index: int) -> Labels:
        column = self.texts[index] if role == ARM else labels.rename(self.texts[index], _whole)
        if role in (ARM, TASK, ITEM, METRIC) and column.codes.min(initial=0) < 0:
            blank = column.codes < 0
            if role == ARM or not (blank.all() or (role == ITEM and not self._blank_within_an_arm(blank))):
                raise GateError(
                    f"{self.placer(index)(int(blank.argmax()))}: the cell is empty, so the row belongs to no {role}."
                    " Fill it in, or remove the row if it is a total or a note."
                )
        if role in (ARM, TASK):
            spellings: dict[str, str] = {}
            for code in labels.used(column):
                name = column.names[code]
                if (other := spellings.setdefault(name.casefold().rstrip("."), name)) != name:
                    raise GateError(
                        f"{self.placer(index)(int((column.codes == code).argmax()))}: '{name}' and"
                        f" '{other}' differ only in letter case or a full stop. Spell each {role} one way."
                    )
        return column

    def _blank_within_an_arm(self, blank: NDArray[np.bool_]) -> bool:
        if ARM not in self.named:
            return True
        arm = self.texts[self.named[ARM]].codes
        return bool(np.isin(arm[~blank], np.unique(arm[blank])).any())

    def _headers(self) -> NDArray[np.bool_]:
        """Files that were joined end to end repeat their header."""
        repeated = np.ones(self.size, bool)
        for index, cells in self.cells.items():
            name = self.grid.header[index]
            if not isinstance(cells, Labels) or isinstance(cells.names, labels.Numbered):
                return ~np.ones(self.size, bool)
            codes = [code for code, cell in enumerate(cells.names) if name in cell and cell.strip(" \ufeff") == name]
            if not codes and name:
                return ~np.ones(self.size, bool)
            repeated &= np.isin(cells.codes, codes or [-1])
        return repeated & (len(self.cells) > 1)

    def _totals(self) -> NDArray[np.bool_]:
        groups = [self.texts[index] for role, index in self.named.items() if role in (ARM, TASK, SUITE)]
        found = np.zeros(self.size, bool)
        for index, column in self.texts.items():
            if index == self.found.roles.get(METRIC):
                continue
            arm = self.texts[self.named[ARM]] if self.named.get(ARM, index) != index else None
            found[totals.rows(column, groups, arm, self.placer(index))] = True
        if found.any():
            first = self.grid.place(int(found.argmax()))
            self.notes.append(f"{first}: a total is not an item. Such rows are left out ({found.sum():,} in all).")
        return found

    def _keep(self, rows: Indexes) -> None:
        self.kept, self.size = rows if self.kept is None else self.kept[rows], len(rows)
        self.cells = {index: _take(column, rows) for index, column in self.cells.items()}
        self.texts = {index: labels.take(column, rows) for index, column in self.texts.items()}


def _take(column: Column, rows: Indexes) -> Column:
    return labels.take(column, rows) if isinstance(column, Labels) else column[rows]


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip()


def _whole(name: str) -> str:
    """A spreadsheet or pandas writes the id 7 as 7.0."""
    return name[:-2] if name.endswith((".0", ",0")) and name[:-2].isdigit() else name


def _within(suite: Labels, task: Labels) -> Labels:
    """Task ids restart in each suite, so the suite is part of the name unless the names are distinct words."""
    _, first, codes = np.unique(labels.key([suite.codes, task.codes], len(task.codes)), True, True)
    pairs = [
        (suite.names[s] if s >= 0 else "", task.names[t])
        for s, t in zip(suite.codes[first], task.codes[first], strict=True)
    ]
    if len({name for _, name in pairs}) == len(pairs) and not any(name.isdigit() for _, name in pairs):
        return task
    names = labels.encode(f"{group}/{name}" for group, name in pairs)
    return Labels(names.codes[codes], names.names)
