"""What a check is measured on: the items that its arms share, a fixed suite's attempts, and any lost items."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import NotComparable
from gate.items.edits import at_their_worst, reconcile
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
    with_lost: Match | None = None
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
    found, selection = Basis(units=arms, matched=matched), selection_of(check)
    if check.where and len(arms[0]) == 1 and not check.cluster and table.has_repeats(str(check.arm), selection):
        # A question about one item is about that very item, so its attempts are the evidence. They are no pairs.
        found = _attempts(table, check, arms, matched and replace(matched, paired=False))
    elif check.fixed_suite:
        found = _attempts(table, check, arms, matched)
    if not (matched and found.matched and _counts_lost(check, matched, terms)):
        return found
    scale, refusal = table.scale(selection.metric), obstacles.lost_items(check, table, selection, matched, terms)
    if check.cluster and not matched.paired:
        raise NotComparable(f"{refusal}.")
    worst = scale.low if check.floor is not None else scale.high
    return replace(found, with_lost=at_their_worst(found.matched, worst), refusal=refusal)


def _counts_lost(check: Check, matched: Match, terms: Terms) -> bool:
    if matched.left_out is None or terms.accepted or check.role is Role.REPORTS:
        return False
    if check.pairing == "unpaired":
        return not np.isin(matched.left_out.task_codes(), matched.own.task_codes()).all()
    return terms.in_change or check.pairing != "common-items"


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
