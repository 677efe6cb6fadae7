"""The items in some result files, and the one metric that is watched. The others can only veto."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.items import Items
from gate.items.metric import Metric
from gate.readers.assemble import read
from gate.readers.part import SUCCESS
from gate.results import request_for
from gate.sources.located import Source
from gate.spec.comparison import Comparison
from gate.watch.settings import Watch

PARTIAL = ("progress", "max_reward")


class Watched(Struct, frozen=True, kw_only=True):
    """The metric has both ends of a range, and the comparison is in its unit."""

    items: Items
    metric: Metric
    comparison: Comparison
    graded: bool
    """Whether a score may be other than a success or a failure. The design says so, never the scores so far."""


def load(sources: Sequence[Source], watch: Watch) -> Watched:
    asked, own = watch.comparison, watch.own
    if own.partial and not asked.metric:
        asked = _on_partial_credit(sources, watch)
    items = read(sources, request_for(watch.file, replace(watch.gate, compare=asked)))
    name, scores = next(iter(items.metrics.items()))
    metric = items.meaning(name)
    if own.partial and not asked.range and not metric.bounded:
        metric = replace(metric, low=0, high=1)
    low, high = metric.ends
    if not metric.bounded or ((scores < low) | (scores > high)).any():
        raise GateError(
            f"a sequential test needs the least and the most that {name} can be. "
            "Give both as --range LOW..HIGH, or use `suregate compare`."
        )
    graded = own.partial or (((low, high) != (0, 1) or bool(asked.range)) and not own.max_score)
    if not graded and (between := scores[(scores > low) & (scores < high)]).size:
        raise GateError(f"{name} has a value of {between[0]:g}, which is no success or failure. Add --partial.")
    if own.max_score:
        margin, floor = (share and share * high for share in (asked.noninferiority, asked.min_lower_bound))
        asked = replace(asked, noninferiority=margin, min_lower_bound=floor)
    items = replace(items, meanings={**items.meanings, name: metric})
    return Watched(items=items, metric=metric, comparison=replace(asked, metric=name), graded=graded)


def _on_partial_credit(sources: Sequence[Source], watch: Watch) -> Comparison:
    """More credit is better, unless the user says otherwise."""
    asked = watch.comparison
    metrics = read(sources, replace(request_for(watch.file, watch.gate), every_metric=True, undirected=())).metrics
    credit = [name for name in PARTIAL if name in metrics]
    if not credit and next(iter(metrics)) != SUCCESS:
        return asked
    return replace(asked, metric=(*credit, *PARTIAL)[0], lower_is_better=bool(asked.lower_is_better))
