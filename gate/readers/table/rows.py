"""The rows of a table that are items: without totals or repeated headers, and with their labels spelled one way."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gate import limits
from gate.errors import GateError, listing, unknown
from gate.formats import scores
from gate.formats.grid import Column
from gate.items import ARM, DRAW, ITEM, TASK, Labels, Run, labels, runs
from gate.items.metric import Metric
from gate.items.veil import is_prompt
from gate.readers import known
from gate.readers.part import DEFAULT, FILE, Part, Scores
from gate.readers.question import Point
from gate.readers.table import stacked, totals
from gate.readers.table.columns import ERROR, METRIC, NAMES, REPEAT, SEED, SUITE, UNIT, Columns, names_text
from gate.readers.table.identity import Identity
from gate.wording import count

Indexes = NDArray[np.intp]
CELL_BYTES = 60
"""What a text costs beside its characters."""
SPARE_BYTES = 16 * limits.MB


class Rows:
    """`stacked` has the metrics of a table with a row for each, in which the rows of one stand for all.

    `shown` are further columns of scores, which are read but not judged.
    """

    def __init__(
        self, found: Columns, judged: Sequence[int], shown: Sequence[int] = (), *, stacks: bool = False
    ) -> None:
        self.found, self.grid = found, found.grid
        self.notes: list[str] = []
        self.points: list[Point] = []
        identity = Identity(found, judged)
        self.named = identity.roles | dict(zip([ITEM], identity.items, strict=False))
        self.asked = {name: self._asked(name) for name in found.request.columns if name not in self.named}
        self.errors = found.having(ERROR)
        self.errors += [i for i in found.having(None) if found.names[i] in NAMES[ERROR] and i not in judged]
        others = (*self.asked.values(), *self.errors, found.roles.get(METRIC), found.roles.get(UNIT))
        texts = identity.wanted | {index for index in others if index is not None}
        if identity.items and SEED in found.roles:
            texts.add(found.roles[SEED])
        self.cells = self.grid.fetch(sorted(texts), sorted({*judged, *shown} - texts))
        self.texts = {i: labels.rename(c, _tidy) for i in texts if isinstance(c := self.cells[i], Labels)}
        some = self.cells[judged[0]]
        self.size = len(some.codes if isinstance(some, Labels) else some)
        self.kept: Indexes | None = None
        if ARM not in self.named and 0 not in self.cells and self._is_light(0):
            self.cells[0] = self._fetch([0])[0]  # It may label a total.
        if (dropped := self._headers() | self._totals()).any():
            self._keep(np.flatnonzero(~dropped))
        if not self.size:
            raise GateError(f"{self.grid.shown}: it has only totals. Give a row for each item.")
        self.crashed = self._crashed()
        self.stacked: dict[str, tuple[Scores | str, Metric | None]] = {}
        if stacks:
            self._unstack(judged[0], [*identity.wanted, *found.having(REPEAT, SEED)])
        self.points += identity.settle(self._fetch, self.size)
        self.named = identity.roles

    def part(
        self, metrics: Mapping[str, Scores | str], meanings: Mapping[str, Metric], again: Indexes | None = None
    ) -> Part:
        """`again` gives the row behind each score, where one row has several."""
        named, rows = self._labels(), self.kept
        if again is not None:
            named = {name: labels.take(column, again) for name, column in named.items()}
            rows = again if rows is None else rows[again]
        item = self.named.get(ITEM)
        return Part(
            metrics=metrics,
            meanings=meanings,
            labels=named,
            points=self.points,
            preview=self.found.preview(self.texts),
            notes=tuple(self.notes),
            merges="rows",
            rows=rows,
            runs=self._judges(),
            ids_are_text=item is not None and self.found.holds_text(item),
            text_labels=self._text_labels(),
        )

    def _judges(self) -> dict[str, tuple[Run, ...]]:
        """Who graded each arm, where a column says."""
        if runs.JUDGE not in self.found.roles:
            return {}
        index = self.found.roles[runs.JUDGE]
        judges = self._fetch([index])[index]
        arms = self.texts[self.named[ARM]] if ARM in self.named else Labels(np.zeros(self.size, np.int32), [""])
        found = {}
        for code in labels.used(arms):
            used = labels.used(labels.take(judges, arms.codes == code))
            stated = ({runs.key(runs.JUDGE, self.grid.header[index]): judges.names[each]} for each in used)
            found[arms.names[code]] = tuple(Run(settings=settings) for settings in stated) or (Run(),)
        return found

    def _text_labels(self) -> frozenset[str]:
        """An arm may be named by its prompt, which is under test and no item's text."""
        columns = {name: index for name, index in (self.named | self.asked).items() if name not in (ARM, ITEM)}
        found = {name for name, index in columns.items() if index is not None and self._is_text(name, index)}
        return frozenset(found | {TASK} if SUITE in found else found)

    def _is_text(self, label: str, index: int) -> bool:
        if index == self.named.get(ITEM):
            return self.found.holds_text(index)
        return names_text(self.grid.header[index]) or (label == TASK and any(map(is_prompt, self.texts[index].names)))

    def _fetch(self, wanted: Collection[int]) -> Mapping[int, Labels]:
        """Most tables are settled by their names, so the columns that could raise a doubt are read on demand."""
        missing = sorted(set(wanted) - set(self.texts))
        found: dict[int, Column] = {index: hashes for index in missing if (hashes := self._hashes(index))}
        if whole := [index for index in missing if index not in found]:
            found |= self.grid.fetch(whole, [])
        for index, column in found.items():
            if isinstance(column, Labels):
                column = labels.rename(column, _tidy)
                self.texts[index] = column if self.kept is None else labels.take(column, self.kept)
        return self.texts

    def _hashes(self, index: int) -> Labels | None:
        """Of long texts that name no item, it only matters which are equal."""
        may_name = ITEM in self.named and self.texts[self.named[ITEM]].codes.max() < 0
        if not self.grid.stream or may_name or self._is_light(index) or self._width(index) <= CELL_BYTES:
            return None
        cells = (_tidy(labels.text(cell)) for cell in self.grid.stream(index))
        hashes = np.fromiter(map(hash, cells), np.int64)
        ranks = labels.numbered(np.unique(hashes, return_inverse=True)[1])
        return Labels(np.where(hashes == hash(""), -1, ranks.codes), ranks.names)

    def _width(self, index: int) -> float:
        return sum(len(row[index]) for row in self.grid.sample) / len(self.grid.sample)

    def _is_light(self, index: int) -> bool:
        """Whether a column is small enough to hold though nothing needs it, going by its first cells."""
        return self.size * (CELL_BYTES + self._width(index)) <= SPARE_BYTES

    def _unstack(self, index: int, keys: Sequence[int]) -> None:
        kinds, request = self._label(METRIC, self.found.roles[METRIC]), self.found.request
        if len(labels.used(kinds)) < 2 and not set(request.metrics) <= {DEFAULT, *kinds.names}:
            return
        cells = self._fetch(keys)
        parts, self.points = stacked.split(kinds, [cells[key] for key in keys], request, self.grid.shown)
        self.stacked = {name: (self.scores(index, rows), self.in_unit(name, rows)) for name, rows in parts.items()}
        self._keep(next(iter(parts.values())))

    def in_unit(self, name: str, rows: Indexes | None = None) -> Metric | None:
        """A metric's meaning, if a column gives its unit."""
        if UNIT not in self.found.roles:
            return None
        column = self.texts[self.found.roles[UNIT]]
        used = labels.used(column if rows is None else labels.take(column, rows))
        meanings = {known.in_unit(name, column.names[code]) for code in used}
        if len(meanings) > 1:
            raise GateError(
                f"{self.grid.shown}: '{name}' is in different units: {listing(column.names[code] for code in used)}."
                " Write every row in one unit, or give each unit a file and a run of its own."
            )
        return next(iter(meanings), None)

    def _crashed(self) -> NDArray[np.bool_] | None:
        """The rows with text in a column of errors. A call that failed at once is not a fast one."""
        crashed = None
        for index in self.errors:
            column = self.texts[index]
            codes = [code for code in labels.used(column) if scores.is_error_text(column.names[code])]
            if codes:
                own, name = np.isin(column.codes, codes), self.grid.header[index]
                crashed = own if crashed is None else crashed | own
                self.notes.append(
                    f"{self.grid.shown}: text under '{name}' leaves {count(int(own.sum()), 'row')} unscored."
                    f" If their scores hold, give --map ignore={name}."
                )
        return crashed

    def _asked(self, name: str) -> int | None:
        index = self.found.find(name)
        if index is None and name not in (FILE, ARM) and not self.found.request.uneven:
            raise GateError(f"{self.grid.shown}: {unknown('column', name, self.grid.header)}")
        return index

    def placer(self, index: int, rows: Indexes | None = None) -> Callable[[int], str]:
        def place(row: int) -> str:
            for among in (rows, self.kept):
                row = row if among is None else int(among[row])
            return f"{self.grid.place(row)}, column '{self.grid.header[index]}'"

        return place

    def scores(self, index: int, rows: Indexes | None = None) -> Scores | str:
        cells = self.cells[index] if rows is None else _take(self.cells[index], rows)
        if self.crashed is not None:
            crashed = self.crashed if rows is None else self.crashed[rows]
            if isinstance(cells, Labels):
                cells = Labels(np.where(crashed, -1, cells.codes), cells.names)
            else:
                cells = np.where(crashed, np.nan, cells)
        if isinstance(cells, Labels):
            return scores.from_cells(cells, self.placer(index, rows), semicolons=self.grid.semicolons)
        return scores.finite(cells, self.placer(index, rows))

    def is_wordy(self, index: int) -> bool:
        """Whether a column holds words and no score at all, as a `precision` of `fp16` does."""
        cells = self.cells[index]
        if not isinstance(cells, Labels) or self.found.is_numeric(index):
            return False
        values = (scores.number(cells.names[code], mark) for code in labels.used(cells) for mark in ".,")
        return not any(value is not None and value == value for value in values)

    def refuse_sum(self, index: int, columns: Sequence[Scores | str]) -> None:
        totals.refuse_sum(columns, self.texts[self.named[ARM]] if ARM in self.named else None, self.placer(index))

    def _labels(self) -> dict[str, Labels]:
        named = {role: self._label(role, index) for role, index in self.named.items()}
        suite = named.get(SUITE)
        if suite:
            named[TASK] = _within(suite, named[TASK]) if TASK in named else suite
        seed = self.found.roles.get(SEED)
        if seed is not None and self.named.get(ITEM, seed) != seed:
            named[DRAW] = labels.rename(self._fetch([seed])[seed], _whole)
        asked = {name: index for name, index in self.asked.items() if index is not None}
        return named | {name: self.texts[index] for name, index in asked.items()}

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
                    secret = role == TASK and self._is_text(role, index)
                    both = "this cell and an earlier one" if secret else f"'{name}' and '{other}'"
                    raise GateError(
                        f"{self.placer(index)(int((column.codes == code).argmax()))}: {both}"
                        f" differ only in letter case or a full stop. Spell each {role} one way."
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
            if self.found.of[index] in (METRIC, UNIT, ERROR):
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
