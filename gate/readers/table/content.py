"""A hash of each row's question and answer, so that an item which was edited under its id is not paired."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gate.formats.file import ResultFile
from gate.items import ARM, CONTENT, ITEM, TASK, Labels, labels
from gate.items.keys import count_distinct
from gate.items.veil import veiled
from gate.readers.known import plain
from gate.readers.part import Part
from gate.readers.table.cell_texts import whole_rows


def added(file: ResultFile, part: Part, header: Sequence[str], names: Sequence[str]) -> Part:
    """`names` are those of the columns, a question first. Rows are streamed, since inputs can be larger than memory.

    Where the repeats of an item word it differently, its wording is not what makes it that item.
    """
    own = [next(column for column in header if plain(column) == name) for name in names]
    records = np.arange(part.size) if part.rows is None else part.rows
    cells = ([labels.text(row.get(name)) for name in own] for _, row in whole_rows(file, range(records.max() + 1)))
    hashes = np.fromiter(map(_hashed, cells), np.int64)[records]
    filled, numbered = hashes > 0, labels.numbered(hashes)
    content = Labels(np.where(filled, numbered.codes, -1), numbered.names)
    keys = [part.labels[name].codes[filled] for name in (ARM, TASK, ITEM) if name in part.labels]
    items, worded = (count_distinct(labels.key(each, len(keys[0]))) for each in (keys, [*keys, content.codes[filled]]))
    if not filled.any() or items < worded:
        return part
    return replace(part, labels={**part.labels, CONTENT: content}, content_is_input=True)


def _hashed(cells: list[str]) -> int:
    """0 for a blank, which a crash may leave. pandas writes the answer 7 as 7.0 once any answer is missing."""
    spelled = [cell.strip().replace("\r", "").removesuffix(".0").casefold() for cell in cells]
    return int(veiled("\0".join(spelled))[:15], 16) if all(spelled) else 0
