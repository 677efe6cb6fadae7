"""A report before it has a format. All its text is raw: each format escapes it in its own way."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, structs

from gate.reports.axis import Plot
from gate.wording import shortened

Tone = Literal["pass", "fail", "inconclusive", "not-comparable", "error", "neutral"]
"""What a finding does to the verdict; `neutral` is nothing."""

NAME = 120
SENTENCE = 1500
COMMAND = re.compile(r"`(suregate [a-z -]{1,40})`")
"""The only code that a report sets as code: splitting a sentence on it gives prose and commands by turns."""


class Quote(Struct, frozen=True):
    """Some of an item's text, which goes under one cell of its row. It may have several lines."""

    column: int
    label: str
    text: str

    @property
    def is_main(self) -> bool:
        """Whether its column says what it is, so that a table needs no label for it."""
        return self.label in ("input", "output")

    @property
    def line(self) -> str:
        return " ".join(self.text.split())


class Row(Struct, frozen=True, kw_only=True):
    cells: tuple[str, ...]
    status: str = ""
    tone: Tone = "neutral"
    plot: Plot | None = None
    remarks: tuple[str, ...] = ()
    listing: tuple[str, ...] = ()
    """Lines whose layout matters, such as a diff."""
    small: tuple[str, ...] = ()
    """A second line for each cell, in small print."""
    quotes: tuple[Quote, ...] = ()
    failing: frozenset[int] = frozenset()
    """The cells to mark as failures, by column."""
    shades: Mapping[int, float] = {}
    """How dark to make a cell, from 0 to 1, where a format has colour."""


class Block(Struct, frozen=True, kw_only=True):
    """A table, or a list if it has no columns. The worst rows come first, so any tail can be left out."""

    title: str
    rows: tuple[Row, ...]
    columns: tuple[str, ...] = ()
    caption: str = ""
    omitted: int = 0
    minor: bool = False
    """Nothing in it needs attention, so a format may fold it away."""
    open: int = 10
    """The rows that stay in view, where a format folds the rest of a long table."""
    grid: bool = False
    """Its cells are short, and make sense only side by side."""

    @property
    def more(self) -> str:
        return f"{self.omitted:,} more in the JSON record." if self.omitted else ""


class Page(Struct, frozen=True, kw_only=True):
    title: str
    tone: Tone
    reason: str
    advice: str
    facts: tuple[str, ...]
    sections: tuple[Block, ...]
    command: str
    effect: str = ""
    """What the verdict does to a merge."""


def table(columns: tuple[str, ...], rows: list[Row]) -> tuple[tuple[str, ...], tuple[Row, ...]]:
    """The same table without its empty columns. None may come before one that has small print or a quote."""
    kept = [place for place in range(len(columns)) if place == 0 or any(row.cells[place] for row in rows)]
    return (
        tuple(columns[place] for place in kept),
        tuple(structs.replace(row, cells=tuple(row.cells[place] for place in kept)) for row in rows),
    )


def clip(text: str, most: int = NAME) -> str:
    return shortened(text, most)
