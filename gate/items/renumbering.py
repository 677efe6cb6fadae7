"""Many harnesses number their items by place, so removing one gives all later ones other ids."""

from collections import Counter, defaultdict

import numpy as np
from msgspec.structs import replace

from gate.items import ARM, CONTENT, ITEM, TASK, Items, labels
from gate.items.keys import count_distinct


def undone(items: Items) -> Items:
    """With one id for each item in all arms: that of the first arm to have it. An item is then its content."""
    if not (items.content_is_input and ITEM in items.labels and CONTENT in items.labels):
        return items
    arms, ids, contents = (items.labels[name] for name in (ARM, ITEM, CONTENT))
    size = len(arms.codes)
    tasks = items.labels[TASK].codes if TASK in items.labels else np.zeros(size, np.int32)
    known = [tasks, contents.codes]
    if len(arms.names) < 2 or ids.codes.min() < 0:
        return items
    if count_distinct(labels.key([*known, ids.codes], size)) == count_distinct(labels.key(known, size)):
        return items
    rows = list(zip(arms.codes.tolist(), tasks.tolist(), ids.codes.tolist(), strict=True))
    held: dict[tuple[int, int, int], int] = {}
    for row, content in zip(rows, contents.codes.tolist(), strict=True):
        held[row] = max(held.get(row, -1), content)
    if not _has_moved(held):
        return items
    seen: Counter[tuple[int, int, int]] = Counter()
    names: dict[tuple[int, int, int], str] = {}
    taken, renamed = set(), {}
    for (arm, task, item), content in sorted(held.items(), key=lambda entry: entry[0][0]):
        # Items that are alike keep their order.
        seen[arm, task, content] += 1
        same = task, content, seen[arm, task, content] if content >= 0 else item
        if same not in names:
            name = ids.names[item]
            names[same] = f"{name} in {arms.names[arm]}" if (task, name) in taken else name
            taken.add((task, name))
        renamed[arm, task, item] = names[same]
    note = "The arms give the same items different ids, so items are matched by their content."
    matched = labels.encode(map(renamed.__getitem__, rows))
    return replace(items, labels={**items.labels, ITEM: matched}, notes=(*items.notes, note))


def _has_moved(held: dict[tuple[int, int, int], int]) -> bool:
    """Whether an input that no arm has twice goes by several ids. Items may well share an input, and differ."""
    places = defaultdict(list)
    for (arm, task, item), content in held.items():
        if content >= 0:
            places[task, content].append((arm, item))
    return any(len(dict(own)) == len(own) and len({item for _, item in own}) > 1 for own in places.values())
