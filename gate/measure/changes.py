"""The paired items on which a candidate differs from its baseline."""

import numpy as np
from msgspec.structs import replace

from gate.items.lookup import Selection, Table
from gate.items.pairing import Match
from gate.measure.evidence import Measurement, Worse
from gate.measure.statistic import counted, stand_ins
from gate.spec.gate import Check
from gate.stats.sample import Floats
from gate.verdict import Changes

NAMED = 100
LISTED = 2000
"""The items that a gate lists one by one, over all its comparisons."""


def with_changes(found: Measurement, check: Check, table: Table, selection: Selection, matched: Match) -> Measurement:
    """An unscored attempt counts as it does in the check, so an error can make an item worse."""
    own, other = counted(check, [matched.own, matched.other], True)
    if own.keys is None or check.where:
        return found
    scale, higher = table.scale(selection.metric), check.floor is not None
    fill, _ = stand_ins(check, scale, higher=higher, favoured=False)
    # Timings differ by orders of magnitude from item to item, so a change is a ratio.
    relative = scale.timing and not scale.negative
    loss = _loss(own.sample(fill).values, other.sample(fill).values, higher=higher, relative=relative)
    worse = np.flatnonzero(loss > 0)
    crashed = np.zeros(len(worse), bool) if own.missing is None else own.missing[worse] > 0
    first = worse[_largest(loss[worse], crashed)]
    changes = Changes(
        arm=str(check.arm),
        reference=check.reference,
        metric=check.metric,
        n=len(own),
        worse=len(worse),
        better=int(np.count_nonzero(loss < 0)),
        errors=int(np.count_nonzero(crashed)),
        passes=scale.binary and higher,
        relative=relative,
        measured_in=table.items.meaning(selection.metric).unit,
        items=tuple(table.item_name(key, selection) for key in own.keys[first[:NAMED]].tolist()),
    )
    return replace(found, changes=changes, worse=Worse(after=own.take(first), before=other.take(first)))


def _loss(after: Floats, before: Floats, *, higher: bool, relative: bool) -> Floats:
    """Positive where an item got worse. One that is infinite in both arms is NaN, and neither better nor worse."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        rise = np.log(after / before) if relative else after - before
    return -rise if higher else rise


def _largest(loss: Floats, crashed: np.ndarray) -> np.ndarray:
    """The places of the largest losses. Among equal ones, a wrong answer says more than an error, and comes first."""
    kept = np.arange(len(loss))
    if len(loss) > LISTED:
        kept = np.flatnonzero(loss >= np.partition(loss, -LISTED)[-LISTED])
    return kept[np.lexsort((crashed[kept], -loss[kept]))[:LISTED]]
