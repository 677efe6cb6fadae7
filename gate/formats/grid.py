"""A header and cells, however they were stored."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from gate import limits
from gate.items import Labels, Scores, labels

SAMPLE = 200
Column = Labels | Scores


@dataclass(frozen=True, kw_only=True)
class Grid:
    """sample: the first rows, as text.
    fetch: given the indexes of label columns and of score columns, their cells; scores may come as numbers.
    place: where a row is, for a message.
    stream: one column's cells, none of which is kept; None where the table is in memory anyway.
    """

    shown: str
    header: Sequence[str]
    sample: Sequence[Sequence[str]]
    fetch: Callable[[Sequence[int], Sequence[int]], dict[int, Column]]
    place: Callable[[int], str]
    semicolons: bool = False
    stream: Callable[[int], Iterable[object]] | None = None


def gather(rows: Iterable[Sequence[object]], wanted: Sequence[int], shown: str) -> dict[int, Column]:
    """Some columns of rows that are read once, a batch at a time."""
    batches: dict[int, list[Labels]] = {index: [] for index in wanted}
    remaining, count = iter(rows), 0
    while batch := list(islice(remaining, 20_000)):
        limits.check(count := count + len(batch), limits.ROWS, "rows", shown)
        for index, column in batches.items():
            column.append(labels.encode([row[index] for row in batch]))
    return {index: labels.join(column or [labels.encode([])]) for index, column in batches.items()}
