"""Building and joining dictionary-encoded columns."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from operator import eq
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gate.items import Labels

Codes = NDArray[np.integer[Any]]
_PLAIN = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-/:"


class Numbered(Sequence[str]):
    """Names that are whole numbers, spelled out only when someone asks."""

    def __init__(self, numbers: Codes) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist())

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        return Numbered(self.numbers[index]) if isinstance(index, slice) else str(self.numbers[index])


def text(value: object) -> str:
    """A JSON or data frame value as the cell of a CSV file would hold it."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (dict, list)):
        return json.dumps(value, sort_keys=True, default=str)
    return "" if value is None or value != value else str(value)


def digest(*values: object) -> str:
    from hashlib import blake2b

    return blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=8).hexdigest()


def encode(values: Iterable[object]) -> Labels:
    """A column from its values. None and "" are no label."""
    seen = defaultdict(count().__next__, {"": -1})
    codes = np.fromiter(map(seen.__getitem__, map(text, values)), np.int32)
    return Labels(codes, list(seen)[1:])


def constant(name: object, size: int) -> Labels:
    one = encode([name])
    return Labels(one.codes.repeat(size), one.names)


def numbered(numbers: Codes) -> Labels:
    low, high = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, -1)
    if low >= 0 and high < 2 * len(numbers):
        return Labels(numbers.astype(np.int32, copy=False), Numbered(np.arange(high + 1)))
    names, codes = np.unique(numbers, return_inverse=True)
    return Labels(codes.astype(np.int32), Numbered(names))


def recode(codes: Codes, new: Codes) -> Codes:
    """`new[codes]`, in which -1 stays."""
    if np.array_equal(new, np.arange(len(new))):
        return codes
    return np.concatenate([new, [-1]], dtype=np.int32)[codes]


def rename(labels: Labels, spell: Callable[[str], str]) -> Labels:
    """Respell each name. Those that become equal are one label. Numbers and plain ids are as they should be."""
    names = labels.names
    if isinstance(names, Numbered) or _are_plain(names) or all(map(eq, names, map(spell, names))):
        return labels
    new = encode(map(spell, labels.names))
    return Labels(recode(labels.codes, new.codes), new.names)


def _are_plain(names: Sequence[str]) -> bool:
    """Whether all are like `q-17` or `HumanEval/3`. That is far quicker to see than to respell each."""
    joined = " ".join(["", *names]).encode(errors="replace")
    return len(joined.translate(None, _PLAIN)) == len(names) and b" -" not in joined


def take(labels: Labels, rows: NDArray[Any]) -> Labels:
    return Labels(labels.codes[rows], labels.names)


def used(labels: Labels) -> list[int]:
    """The codes that some row has."""
    seen = np.zeros(len(labels.names) + 1, bool)
    seen[labels.codes] = True
    return list(np.flatnonzero(seen[:-1]).tolist())


def join(columns: Sequence[Labels]) -> Labels:
    """Columns end to end, with one code for each name."""
    if len(columns) == 1:
        return columns[0]
    numbers = [column.names.numbers for column in columns if isinstance(column.names, Numbered)]
    if numbers and all(isinstance(column.names, Numbered) or not column.names for column in columns):
        names = numbered(np.concatenate(numbers))
    else:
        names = encode(name for column in columns for name in column.names)
    starts = np.cumsum([0, *(len(column.names) for column in columns)], dtype=np.int32)
    codes = np.concatenate([column.codes for column in columns])
    shifted = codes + starts[:-1].repeat([len(column.codes) for column in columns])
    shifted[codes < 0] = -1
    return Labels(recode(shifted, names.codes), names.names)


def key(columns: Iterable[Codes], size: int) -> NDArray[np.int64]:
    """One number for each distinct combination of codes."""
    keys = np.zeros(size, np.int64)
    for codes in columns:
        if keys.max(initial=0) >= 2**31:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= int(codes.max(initial=0)) + 2
        keys += codes
        keys += 1
    return keys
