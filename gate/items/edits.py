"""Two arms whose test sets differ: what they share, what the candidate added, and what it lacks or changed."""

import numpy as np
from msgspec import structs

from gate.items.lookup import Selection, Table
from gate.items.pairing import Match, match, other_content, shared_items
from gate.items.units import Mask, Units
from gate.spec.fields import Pairing


def reconcile(table: Table, arm: str, reference: str, selection: Selection, pairing: Pairing | None) -> Match:
    """The items that both arms have. With none, the match is of the whole arms, and is marked as `apart`."""
    own, other = table.units(arm, selection), table.units(reference, selection)
    if not len(own) or not len(other):
        return Match(own=own, other=other, paired=False)
    by_id = own.keys is not None and other.keys is not None and pairing != "unpaired"
    if by_id and not np.array_equal(own.keys, other.keys):  # type: ignore[arg-type]
        own, other = table.ordered(arm, selection), table.ordered(reference, selection)
    masks = _by_id(own, other, table.cluster_span(selection)) if by_id else None
    if masks is None:
        if np.array_equal(own.task_codes(), other.task_codes()) or pairing in ("paired", "assume-aligned"):
            return match(table, arm, reference, selection, pairing)
        assert own.tasks is not None and other.tasks is not None
        shared = np.isin(own.tasks, other.tasks)
        return _split(own, other, shared, np.isin(other.tasks, own.tasks), ~shared, by_id=False)
    return _split(own, other, *masks, by_id=True)


def _by_id(own: Units, other: Units, span: int) -> tuple[Mask, Mask, Mask] | None:
    """Each arm's unchanged items, and the candidate's new ones; None if no id is in both."""
    assert own.keys is not None and other.keys is not None
    shared, shared_other = shared_items(own.keys, other.keys, span)
    if not shared.any():
        return None
    differs, differs_other = other_content(own, other, span)
    return shared & ~differs, shared_other & ~differs_other, ~shared


def _split(own: Units, other: Units, kept: Mask, kept_other: Mask, added: Mask, *, by_id: bool) -> Match:
    left_out = None if kept_other.all() else other.take(~kept_other)
    new = own.take(added) if added.any() else None
    if not kept.any():
        return Match(own=own, other=other, paired=False, left_out=left_out, added=new, apart=True)
    if left_out is not None or not kept.all():
        own, other = own.take(kept), other.take(kept_other)
    # The same items in other clusters, such as other training runs, are not pairs.
    paired = by_id and np.array_equal(own.keys, other.keys)  # type: ignore[arg-type]
    return Match(own=own, other=other, paired=paired, left_out=left_out, added=new)


def at_worst(lost: Units, worst: float) -> Units:
    """What stands in for lost items in the arm that lacks them."""
    return structs.replace(lost, values=np.full(len(lost), worst), missing=None)


def joined(first: Units, second: Units) -> Units:
    if first.missing is not None or second.missing is not None:
        first, second = (
            structs.replace(units, missing=np.zeros(len(units))) if units.missing is None else units
            for units in (first, second)
        )
    pairs = zip(first.__struct_fields__, structs.astuple(first), structs.astuple(second), strict=True)
    return Units(**{name: np.concatenate([a, b]) for name, a, b in pairs if a is not None and b is not None})
