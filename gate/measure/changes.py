"""The paired items on which a candidate differs from its baseline."""

import numpy as np

from gate.items.lookup import Selection, Table
from gate.items.pairing import Match
from gate.measure.statistic import counted
from gate.spec.gate import Check
from gate.verdict import Changes

ITEMS_LISTED = 100


def changed_items(check: Check, table: Table, selection: Selection, matched: Match) -> Changes | None:
    own, other = counted(check, [matched.own, matched.other], True)
    if own.keys is None or check.where or not table.scale(check.metric).bounded:
        return None
    higher = check.floor is not None
    fill = None if check.unscored == "drop" else float(not higher)
    gain = np.subtract(*(units.sample(fill).values for units in ((own, other) if higher else (other, own))))
    worse = np.flatnonzero(gain < 0)
    first = worse[np.argsort(gain[worse], kind="stable")[:ITEMS_LISTED]]
    names = tuple(table.item_name(key, selection) for key in own.keys[first].tolist())
    return Changes(
        arm=str(check.arm), metric=check.metric, worse=len(worse), better=int(np.count_nonzero(gain > 0)), items=names
    )
