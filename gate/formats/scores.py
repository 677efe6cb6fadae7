"""Cells and JSON values as scores. Nothing that is not understood becomes a number."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from gate.items import Labels, Scores
from gate.items.labels import encode, used
from gate.items.veil import is_phrase

_YES = "true t yes y pass passed success succeeded successful ok correct solved resolved wahr vrai ✓ ✔ ✅"
_NO = "false f no n fail failed failure unsuccessful incorrect wrong unsolved unresolved falsch faux ✗ ✘ ❌"
_CRASHED = "error errored crash crashed skip skipped unscored"
_UNSCORED = f"nan na n/a #n/a <na> null none nil \\n - \u2013 \u2014 {_CRASHED}"
WORDS = {
    "": math.nan,
    **dict.fromkeys(_YES.split(), 1.0),
    **dict.fromkeys(_NO.split(), 0.0),
    **dict.fromkeys(_UNSCORED.split(), math.nan),
}
LARGEST = 1e100

_SPELLED = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '\xa0\u202f]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?"


@cache
def _spelling(mark: str) -> re.Pattern[str]:
    return re.compile(_SPELLED.format(mark=mark, group="," if mark == "." else "."), re.ASCII)


def number(cell: str, mark: str = ".", words: Mapping[str, float] = WORDS) -> float | None:
    """The value of a cell whose decimal mark is `mark`, or None."""
    cell = cell.strip().lower()
    if cell in words:
        return words[cell]
    digits = cell.removesuffix("%").rstrip().replace("\u2212", "-")
    if not _spelling(mark).fullmatch(digits):
        return None
    try:
        value = float(digits) if mark == "." else float(re.sub(r"[^-+\de,]", "", digits).replace(",", "."))
    except ValueError:
        value = float(re.sub(r"[^-+\de.]", "", digits))
    return value / 100 if cell.endswith("%") else value


def is_error_text(cell: str) -> bool:
    """Whether a cell of a column of errors reports one. `None`, `false` and a number do not."""
    if cell.lower() in ("[]", "{}", "no error"):
        return False
    return number(cell) is None or cell.lower() in ("true", "yes", "fail", "failed", *_CRASHED.split())


def from_cells(
    cells: Labels, place: Callable[[int], str], words: Mapping[str, float] = WORDS, *, semicolons: bool = False
) -> Scores | str:
    """A column's scores, or why it has none. Each distinct cell is read once."""
    codes = used(cells)
    names = [cells.names[code] for code in codes]
    values = [number(name, ".", words) for name in names]
    problem = "is neither a number nor a known word. Write 1 or 0, true or false, or nothing if it is unscored"
    if semicolons or any("," in name for name in names):
        commas = [number(name, ",", words) for name in names]
        if commas.count(None) < values.count(None):
            values = commas
        elif None not in values and None not in commas and _ambiguous(names):
            values = [None if a != b and a == a else a for a, b in zip(values, commas, strict=True)]
            problem = "may have a decimal mark or a thousands separator. Save the numbers without separators"
    if None in values:
        wrong = [code for code, value in zip(codes, values, strict=True) if value is None]
        row = int(np.isin(cells.codes, wrong).argmax())
        cell = cells.names[cells.codes[row]]
        return f"{place(row)}: {'its text' if is_phrase(cell) else repr(cell)} {problem}."
    table = np.full(len(cells.names) + 1, np.nan)
    table[codes] = values
    return finite(table[cells.codes], place)


def _ambiguous(names: Sequence[str]) -> bool:
    """Whether `1,234`, or `1.234` beside `987`, could be read either way."""
    return any("," in name for name in names) or any(len(name) > 1 and name.isdigit() for name in names)


def from_values(
    values: Sequence[object], place: Callable[[int], str], words: Mapping[str, float] = WORDS
) -> Scores | str:
    if set(map(type, values)) <= {bool, int, float, type(None)}:
        return finite(np.array(values, np.float64), place)
    return from_cells(encode(values), place, words)


def finite(scores: Scores, place: Callable[[int], str]) -> Scores | str:
    if np.fmax.reduce(scores, initial=0) <= LARGEST and np.fmin.reduce(scores, initial=0) >= -LARGEST:
        return scores
    row = int((np.abs(scores) > LARGEST).argmax())
    return f"{place(row)}: {scores[row]:g} cannot be averaged. Write a finite number, or nothing if it is unscored."


def outcomes(scores: Scores | str, place: Callable[[int], str]) -> Scores | str:
    """Successes lie in 0..1, so that a count or a total is never taken for one."""
    if isinstance(scores, str) or not (wrong := (scores < 0) | (scores > 1)).any():
        return scores
    row = int(wrong.argmax())
    return (
        f"{place(row)}: {scores[row]:g} is not a success (1) or a failure (0). Remove the row if it is a total;"
        " for counts, give --map successes=COLUMN,n=COLUMN; for other scores, rename the column."
    )
