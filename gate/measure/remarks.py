"""What a reviewer should know beside an estimate: changed items, items left out, and how repeats count."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.errors import listing
from gate.items.lookup import Selection, Table
from gate.items.pairing import Match
from gate.items.units import Units, distinct
from gate.measure.arm_row import describe
from gate.measure.changes import with_changes
from gate.measure.evidence import Measurement
from gate.measure.obstacles import edited
from gate.measure.statistic import counted
from gate.spec.gate import Check
from gate.stats import statistics


def added(
    found: Measurement, check: Check, table: Table, selection: Selection, arms: list[Units], matched: Match | None
) -> Measurement:
    """`arms` is the check's arm, then its reference if it has one."""
    paired = bool(matched and matched.paired)
    notes = (
        *_unscored(check, table, arms, paired),
        *_repeats(check, table, selection, arms),
        *(_edits(check, table, selection, matched, at_worst=bool(found.lost)) if matched else ()),
        *(_pairing(found, check, matched) if matched and not (found.lost or found.attempts) else ()),
    )
    left_out = len(matched.left_out) if matched and matched.left_out is not None and not found.lost else 0
    found = replace(found, notes=notes, left_out=left_out)
    return with_changes(found, check, table, selection, matched) if matched and paired else found


def _unscored(check: Check, table: Table, arms: list[Units], paired: bool) -> Iterator[str]:
    each = list(zip((check.arm, check.reference), arms, counted(check, arms, paired), strict=False))
    if check.unscored != "drop" and not table.scale(check.metric).bounded:
        for name, _, kept in each:
            if kept.unscored:
                items = wording.count(kept.unscored, "unscored item")
                yield f"{name} has {items}, counted as the worst possible {check.metric}."
    for name, every, kept in each[:1] if paired else each:
        if len(kept) == len(every):
            continue
        both = "in both {} and {}" if check.unscored is None else "in {} or {}"
        where = both.format(check.arm, check.reference) if paired else f"for {name}'s {check.metric}"
        yield f"Left out, as unscored {where}: {wording.count(len(every) - len(kept), 'item')}."
        if table.tasks and len(lost := np.setdiff1d(every.task_codes(), kept.task_codes())):
            tasks = listing(sorted(map(table.task_name, lost.tolist())), most=5)
            yield f"No item of task {tasks} counts for {name}, so a drop there would not show."


def _repeats(check: Check, table: Table, selection: Selection, arms: list[Units]) -> Iterator[str]:
    if not all(units.items is None or distinct(units.items) for units in arms):
        yield (
            f"Items recur from one {check.cluster} to the next, and n counts each time. The interval allows for "
            "both kinds of noise, so repeating the same items cannot stand in for new ones."
        )
    if (
        statistics.named(check.statistic).quantile
        and not check.fixed_suite
        and table.has_repeats(str(check.arm), selection)
    ):
        yield (
            f"The {check.statistic} {check.metric} is that of each item's average, "
            "since an item's repeats count as one. Single attempts vary more."
        )


def _edits(check: Check, table: Table, selection: Selection, matched: Match, *, at_worst: bool) -> Iterator[str]:
    if matched.added is not None:
        added = edited(table, selection, matched.added, matched.own)
        yield f"Only {check.arm} has {added}, which the comparison leaves out."
    if matched.left_out is not None:
        rest = describe(
            replace(check, arm=check.reference), table.scale(selection.metric), matched.left_out, 0.05, "wilson"
        )
        items = wording.count(len(matched.left_out), "item")
        fate = " Each counts at its worst." if at_worst else ""
        had = f"{rest.successes}/{rest.n}" if rest.successes == 0 else wording.share(rest)
        yield f"On the {items} that {check.arm} lacks or has changed, {check.reference} has {had}.{fate}"


def _pairing(found: Measurement, check: Check, matched: Match) -> Iterator[str]:
    if check.pairing == "assume-aligned" and matched.paired:
        yield "Items with no id were paired by their place in the task, on your word that they are the same scenes."
    if changed := found.estimator.changed_pairs():
        better, worse = changed
        own = int(np.count_nonzero(counted(check, [matched.own, matched.other], True)[0].values == 1))
        other, both = own - better + worse, own - better
        if both * found.n <= own * other and 0 < min(own, other) <= max(own, other) < found.n:
            yield f"Pairing gained nothing: {check.arm} and {check.reference} do not tend to succeed on the same items."
