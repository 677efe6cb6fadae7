"""Whether two arms are paired, unpaired or not comparable. The design decides, never the result."""

import numpy as np
from msgspec import Struct

from gate import wording
from gate.errors import GateError, NotComparable, listing
from gate.items.lookup import Selection, Table
from gate.items.units import CONFLICT, Codes, Mask, Units, among
from gate.spec.fields import Pairing

WAYS_OUT = (
    "Evaluate both on the same items, or choose --common-items (the shared ones only) or --unpaired "
    "(`pairing` in a gate file)."
)


class Match(Struct, frozen=True, kw_only=True):
    """The items to compare, in the same order if they are paired."""

    own: Units
    other: Units
    paired: bool
    left_out: Units | None = None
    """The reference's items that the arm does not have, or has changed."""
    added: Units | None = None
    apart: bool = False
    """Nothing is left that both arms have, so `own` and `other` are the whole arms."""


def match(table: Table, arm: str, reference: str, selection: Selection, pairing: Pairing | None) -> Match:
    own, other = table.units(arm, selection), table.units(reference, selection)
    if not len(own) or not len(other):
        return Match(own=own, other=other, paired=False)
    if pairing != "common-items":
        _same_tasks(table, {arm: own, reference: other})
    if own.keys is None or other.keys is None:
        if pairing in ("paired", "assume-aligned"):
            raise GateError(_no_ids(arm if own.keys is None else reference, pairing))
        return _on_shared_tasks(own, other)
    if not np.array_equal(own.keys, other.keys):
        own, other = table.ordered(arm, selection), table.ordered(reference, selection)
    return _by_id(table, {arm: own, reference: other}, selection, pairing)


def _by_id(table: Table, arms: dict[str, Units], selection: Selection, pairing: Pairing | None) -> Match:
    """The arms have the same keys in the same order, or are each in key order."""
    (arm, own), (reference, other) = arms.items()
    assert own.keys is not None and other.keys is not None
    span = table.cluster_span(selection)
    shared, shared_other = shared_items(own.keys, other.keys, span)
    if pairing == "unpaired":
        left_out = other.take(~shared_other) if shared.any() and not shared_other.all() else None
        return Match(own=own, other=other, paired=False, left_out=left_out)
    if not shared.any():
        if pairing:
            raise NotComparable(f"{arm} and {reference} share no item, so none can be paired. Compare them unpaired.")
        return Match(own=own, other=other, paired=False)
    differs, differs_other = other_content(own, other, span)
    if pairing == "common-items":
        shared, shared_other = shared & ~differs, shared_other & ~differs_other
        if not shared.any():
            raise NotComparable(
                f"every item that {arm} and {reference} share has other content in each. Use --unpaired."
            )
        left_out = None if shared_other.all() else other.take(~shared_other)
        return _aligned(own.take(shared), other.take(shared_other), left_out)

    def named(keys: Codes) -> str:
        return listing([table.item_name(int(key), selection) for key in keys[:3]])

    if not (shared.all() and shared_other.all()):
        extra = {arm: own.keys[~shared], reference: other.keys[~shared_other]}
        alone = [f"{len(keys):,} only in {name} (such as {named(keys)})" for name, keys in extra.items() if len(keys)]
        raise NotComparable(
            f"{arm} and {reference} ran different items: {np.count_nonzero(shared):,} shared, {' and '.join(alone)}. "
            + WAYS_OUT
        )
    if differs.any():
        changed = wording.count(int(np.count_nonzero(differs)), "item id")
        raise NotComparable(
            f"in {arm} and {reference}, {changed} (such as {named(own.keys[differs])}) stood for different content. "
            + WAYS_OUT
        )
    return _aligned(own, other, None)


def _aligned(own: Units, other: Units, left_out: Units | None) -> Match:
    """The same items in other clusters, such as other training runs, are not pairs."""
    assert own.keys is not None and other.keys is not None
    return Match(own=own, other=other, paired=np.array_equal(own.keys, other.keys), left_out=left_out)


def shared_items(own: Codes, other: Codes, span: int) -> tuple[Mask, Mask]:
    if np.array_equal(own, other):
        return np.ones(len(own), dtype=bool), np.ones(len(own), dtype=bool)
    return among(own // span, other // span), among(other // span, own // span)


def other_content(own: Units, other: Units, span: int) -> tuple[Mask, Mask]:
    """The items of each arm whose id has two hashes, within an arm or between the two."""
    assert own.keys is not None and other.keys is not None
    if own.content is None or other.content is None:
        return np.zeros(len(own), dtype=bool), np.zeros(len(other), dtype=bool)
    ids, other_ids = own.keys // span, other.keys // span
    same = np.array_equal(ids, other_ids)
    at = slice(None) if same else np.minimum(np.searchsorted(other_ids, ids), len(other) - 1)
    theirs = np.where(other_ids[at] == ids, other.content[at], -1)
    clash = (
        (own.content == CONFLICT)
        | (theirs == CONFLICT)
        | ((own.content != theirs) & (np.minimum(own.content, theirs) >= 0))
    )
    return clash, among(other_ids, np.sort(ids[clash]))


def _same_tasks(table: Table, arms: dict[str, Units]) -> None:
    own, other = map(Units.task_codes, arms.values())
    if np.array_equal(own, other):
        return
    extra = dict(zip(arms, (np.setdiff1d(own, other), np.setdiff1d(other, own)), strict=True))
    alone = [
        f"only {name} ran {listing(sorted(map(table.task_name, codes.tolist())), most=5)}"
        for name, codes in extra.items()
        if len(codes)
    ]
    raise NotComparable(
        f"{' and '.join(arms)} ran different tasks: {', and '.join(alone)}. "
        "Run the same tasks in both, or compare the shared ones with --common-items (`pairing` in a gate file)."
    )


def _on_shared_tasks(own: Units, other: Units) -> Match:
    if own.tasks is None or other.tasks is None or np.array_equal(own.task_codes(), other.task_codes()):
        return Match(own=own, other=other, paired=False)
    shared, shared_other = np.isin(own.tasks, other.tasks), np.isin(other.tasks, own.tasks)
    if not shared.any():
        raise NotComparable("the arms share no task. Run the same tasks in both.")
    left_out = None if shared_other.all() else other.take(~shared_other)
    return Match(own=own.take(shared), other=other.take(shared_other), paired=False, left_out=left_out)


def _no_ids(arm: str, pairing: Pairing) -> str:
    if pairing == "assume-aligned":
        return f"{arm} has no item ids and the other arm has, so their rows cannot be lined up. Compare them unpaired."
    return (
        f"{arm} has no item ids or seeds, so nothing shows that the arms saw the same items. Record the seeds, "
        "or state with --assume-aligned that episode i of a task is the same scene in every arm."
    )
