"""Stand-ins for labels that hold an item's text, which may be secret."""

from collections.abc import Sequence
from typing import overload

from gate.items import Labels

DIGITS = 16
SHOWN = 12


def veiled(text: str) -> str:
    """The hash that the history stores in place of a text."""
    from hashlib import sha256

    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:DIGITS]


def hashed(text: str) -> str:
    """What a report shows in place of a text."""
    return f"hash-{veiled(text)[:SHOWN]}"


def is_phrase(cell: str) -> bool:
    """Whether a cell is too long or wordy to be a name or a number, so that a message must not quote it."""
    return len(cell) > 24 or " " in cell.strip()


def is_sentence(name: str) -> bool:
    """Whether an id reads as an input: three words or more, or a long run of a script that has no spaces."""
    return name.strip().count(" ") >= 2 or sum(letter >= "\u0e00" for letter in name) >= 8


def is_prompt(task: str) -> bool:
    """Whether a task's name reads as an input. A short instruction, such as `open the top drawer`, is only a name."""
    return "?" in task or len(task.split(maxsplit=8)) >= 8


def veil(column: Labels) -> Labels:
    return Labels(column.codes, Veiled(column.names))


class Veiled(Sequence[str]):
    """Names as a report shows them without `--show-text`. Each is hashed only when someone asks."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def __len__(self) -> int:
        return len(self._names)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        if isinstance(index, slice):
            return Veiled(self._names[index])
        return hashed(self._names[index])
