"""What a check is measured on: the items that its arms share, a fixed suite's attempts, and any lost items."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, NotComparable
from gate.items.edits import at_worst, joined, reconcile
from gate.items.lookup import Selection, Table, frozen
from gate.items.pairing import Match
from gate.items.units import Units
from gate.measure import obstacles
from gate.measure.evidence import Terms
from gate.spec.gate import Check
from gate.verdict import Role


class Basis(Struct, frozen=True, kw_only=True):
    units: list[Units]
    """The arm's units of evidence, then the reference's."""
    matched: Match | None = None
    attempts: int | None = None
    """In a fixed suite, the units are this many attempts at each item."""
    with_lost: list[Units] | None = None
    """The same with the lost items at their worst, so that deleting what a change broke never helps it."""
    refusal: str = ""
    """What to say if those alone hold the check back."""


def selection_of(check: Check) -> Selection:
    aligned = check.pairing == "assume-aligned"
    return Selection(metric=str(check.metric), where=frozen(check.where), cluster=check.cluster, aligned=aligned)


def arms_of(check: Check) -> list[str]:
    return list(filter(None, (check.arm, check.reference)))


def shared(table: Table, check: Check, terms: Terms) -> tuple[list[Units], Match | None]:
    """The arm's items, then the reference's: those that both have."""
    selection = selection_of(check)
    if check.reference is None:
        return [table.units(check.arm, selection)], None
    matched = reconcile(table, str(check.arm), check.reference, selection, check.pairing)
    if matched.apart and not terms.accepted:
        raise NotComparable(f"{obstacles.lost_items(check, table, selection, matched, terms)}.")
    return [matched.own, matched.other], matched


def basis(table: Table, check: Check, terms: Terms, arms: list[Units], matched: Match | None) -> Basis:
    """`arms` and `matched` are those of `shared`."""
    found = Basis(units=arms, matched=matched)
    if _is_one_item(table, check, arms[0], str(check.arm)):
        found = _attempts(table, check, arms, matched and replace(matched, paired=False))
    elif check.fixed_suite:
        found = _attempts(table, check, arms, matched)
    if not (matched and found.matched and _counts_lost(check, matched, terms)):
        return found
    refusal = obstacles.lost_items(check, table, selection_of(check), matched, terms)
    if check.cluster and not matched.paired:
        raise NotComparable(f"{refusal}.")
    own, other, lost = found.matched.own, found.matched.other, found.matched.left_out
    assert lost is not None
    whole = other if _ignores_ids(check, matched) else joined(other, lost)
    return replace(found, with_lost=[joined(own, _stand_ins(table, check, lost)), whole], refusal=refusal)


def with_lost_of(compared: Check, table: Table, floor: Check, terms: Terms, found: Basis) -> Basis:
    """A check of one arm, with the items that the arm lacks beside its baseline in `compared`."""
    beside = replace(floor, minus=compared.reference, pairing=compared.pairing)
    try:
        matched = reconcile(table, str(floor.arm), str(compared.reference), selection_of(beside), beside.pairing)
    except (GateError, NotComparable):
        return found  # The comparison itself says what is wrong.
    if matched.left_out is None or matched.apart or floor.cluster or not _counts_lost(beside, matched, terms):
        return found
    lost = matched.left_out.take(np.arange(len(matched.left_out)).repeat(found.attempts or 1))
    refusal = obstacles.lost_items(beside, table, selection_of(beside), matched, terms)
    return replace(found, with_lost=[joined(found.units[0], _stand_ins(table, floor, lost))], refusal=refusal)


def wholly_lost(table: Table, check: Check, terms: Terms, arms: list[Units]) -> Basis | None:
    """For rows of which the arm has none. None if they do not count."""
    none, lost = arms
    matched = Match(own=none, other=none, paired=False, left_out=lost)
    if not _counts_lost(replace(check, pairing=None) if check.pairing == "unpaired" else check, matched, terms):
        return None
    refusal = obstacles.lost_items(check, table, selection_of(check), matched, terms)
    one_item = _is_one_item(table, check, lost, str(check.reference))
    if one_item or check.fixed_suite:
        from gate.items.repeats import Repeats

        repeats = Repeats(table, str(check.reference), selection_of(check), 1)
        lost = repeats.of(lost, repeats.usual)
    paired = lost.keys is not None and not one_item and check.pairing != "unpaired"
    return Basis(units=[_stand_ins(table, check, lost), lost], matched=replace(matched, paired=paired), refusal=refusal)


def _is_one_item(table: Table, check: Check, items: Units, arm: str) -> bool:
    """A question about one item is about that very item, so its attempts are the evidence. They are no pairs."""
    return bool(check.where) and len(items) == 1 and not check.cluster and table.has_repeats(arm, selection_of(check))


def _stand_ins(table: Table, check: Check, lost: Units) -> Units:
    scale = table.scale(str(check.metric))
    return at_worst(lost, scale.low if check.floor is not None else scale.high)


def _counts_lost(check: Check, matched: Match, terms: Terms) -> bool:
    if matched.left_out is None or terms.accepted or check.role is Role.REPORTS:
        return False
    if _ignores_ids(check, matched):
        # Other seeds are no loss, but a mere selection of the baseline's items is.
        return terms.in_change and len(matched.own) + len(matched.left_out) == len(matched.other)
    return terms.in_change or check.pairing != "common-items"


def _ignores_ids(check: Check, matched: Match) -> bool:
    """Whether the match is of the whole arms, though they differ in some items."""
    lost = matched.left_out
    return (
        check.pairing == "unpaired"
        and lost is not None
        and bool(np.isin(lost.task_codes(), matched.own.task_codes()).all())
    )


def _attempts(table: Table, check: Check, arms: list[Units], matched: Match | None) -> Basis:
    from gate.items.repeats import Repeats

    repeats = [Repeats(table, arm, selection_of(check), seed) for seed, arm in enumerate(arms_of(check))]
    count = min(one.usual for one in repeats)
    units = [one.of(items, count) for one, items in zip(repeats, arms, strict=True)]
    if matched is None:
        return Basis(units=units, attempts=count)
    if not (matched.apart or np.array_equal(np.asarray(arms[0].keys), np.asarray(arms[1].keys))):
        raise NotComparable(
            f"a fixed suite needs the same items in {check.arm} and {check.reference}. Run both on them."
        )
    lost = None if matched.left_out is None else repeats[1].of(matched.left_out, count)
    return Basis(units=units, matched=replace(matched, own=units[0], other=units[1], left_out=lost), attempts=count)
