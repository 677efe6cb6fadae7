"""Rows that a harness lists one by one, gathered into columns."""

from collections.abc import Mapping

from gate import limits
from gate.formats import scores
from gate.items import Labels, labels
from gate.readers.part import SUCCESS, Scores


class Attempts:
    """A score or label that a row lacks is unscored or empty there."""

    def __init__(self, shown: str, words: Mapping[str, float] = scores.WORDS) -> None:
        self.shown, self.words, self.size = shown, words, 0
        self._scores: dict[str, list[object]] = {}
        self._labels: dict[str, list[object]] = {}

    def add(self, named: Mapping[str, object], scored: Mapping[str, object]) -> None:
        for row, columns in ((named, self._labels), (scored, self._scores)):
            for name, value in row.items():
                column = columns.setdefault(name, [])
                if len(column) < self.size:
                    self._check()
                    column += [None] * (self.size - len(column))
                column.append(value)
        self.size += 1
        if self.size % 4096 == 1:
            self._check()

    def _check(self) -> None:
        width = len(self._scores) + len(self._labels)
        limits.check(width, limits.COLUMNS, "metrics", self.shown)
        limits.check(width * self.size, limits.CELLS, "scores and labels", self.shown)

    def _padded(self, columns: dict[str, list[object]]) -> dict[str, list[object]]:
        self._check()
        for column in columns.values():
            column += [None] * (self.size - len(column))
        return columns

    def labels(self) -> dict[str, Labels]:
        encoded = {name: labels.encode(column) for name, column in self._padded(self._labels).items()}
        return {name: column for name, column in encoded.items() if column.names}

    def metrics(self) -> dict[str, Scores | str]:
        found = {}
        for name, column in self._padded(self._scores).items():

            def place(row: int, name: str = name) -> str:
                return f"{self.shown}, record {row + 1}, '{name}'"

            values = scores.from_values(column, place, self.words)
            found[labels.text(name)] = scores.outcomes(values, place) if name == SUCCESS else values
        return found
