"""Rows of a table that sum up other rows."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gate.errors import GateError
from gate.items import Labels, labels
from gate.readers.part import Scores

FEWEST_TERMS = 4
_HINTS = ("total", "all", "gesamt", "sum", "mean", "average", "avg", "median", "std", "rate")
_SURE = re.compile(r"((grand|sub)[ -]?)?totals?( ?\(.*\))?|overall|gesamt|summe", re.IGNORECASE)
_MAYBE = re.compile(
    r"((sub)?totals? \S+|\S+ total|sum|summary|all|mean|average|avg|median|std|((success|pass)[ _])?rate)( ?\(.*\))?",
    re.IGNORECASE,
)


def rows(column: Labels, groups: Sequence[Labels], arm: Labels | None, place: Callable[[int], str]) -> NDArray[np.intp]:
    """The rows that this column calls totals. A word that many rows of one arm and task have is a name like any other.

    `mean` or `sum` could also name an item: among numbered items it is a total, and at an arm's foot it is refused.
    """
    names = () if isinstance(column.names, labels.Numbered) else column.names
    texts = (" ".join(names[start : start + 10_000]).lower() for start in range(0, len(names), 10_000))
    words = [name[:60].strip(":* ") for name in names] if any(hint in text for text in texts for hint in _HINTS) else []
    sure = [code for code, word in enumerate(words) if _SURE.fullmatch(word)]
    unsure = [code for code, word in enumerate(words) if _MAYBE.fullmatch(word)]
    if not sure and not unsure:
        return np.empty(0, np.intp)
    if 0 < sum(map(str.isdigit, words)) >= len(words) - len(sure) - len(unsure) - 1:
        sure, unsure = sure + unsure, []
    marked = np.flatnonzero(np.isin(column.codes, sure + unsure))
    keys = labels.key((each.codes[marked] for each in (column, *groups)), len(marked))
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    marked = marked[~np.isin(column.codes[marked], column.codes[marked[first[counts > 1]]])]
    arms = arm.codes if arm else np.zeros(len(column.codes), np.int32)
    others = np.delete(np.arange(len(arms)), marked)
    last = np.full(arms.max() + 2, -1)
    np.maximum.at(last, arms[others], others)
    doubtful = np.isin(column.codes[marked], unsure)
    for row in marked[doubtful & (marked > last[arms[marked]]) & (last[arms[marked]] >= 0)][:1]:
        raise GateError(
            f"{place(int(row))}: '{column.names[column.codes[row]]}' may be a total of the rows above it."
            " Remove the row if it is one; otherwise rename it."
        )
    return marked[~doubtful]


def refuse_sum(columns: Sequence[Scores | str], arm: Labels | None, place: Callable[[int], str]) -> None:
    """Whatever its label, a last row that is the sum of its arm's other rows in every column is no item."""
    if not any(not isinstance(column, str) and (column[-1:] > 1).any() for column in columns):
        return
    terms = 0
    for column in columns:
        if isinstance(column, str) or np.isnan(column[-1]):
            return
        above = column[:-1][arm.codes[:-1] == arm.codes[-1]] if arm else column[:-1]
        if (above < 0).any() or abs(np.nansum(above) - column[-1]) > 1e-9 * column[-1]:
            return
        terms += int(np.count_nonzero(above > 0))
    if terms >= FEWEST_TERMS and terms > len(columns):
        raise GateError(
            f"{place(len(column) - 1)}: this row is the sum of those above it. Remove it if it is a total;"
            " otherwise move it up."
        )
