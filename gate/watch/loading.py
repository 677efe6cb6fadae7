"""The items in some result files, with their scores and the thresholds on a scale of 0 to 1."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.items import Items
from gate.readers.assemble import read
from gate.readers.part import SUCCESS
from gate.results import request_for
from gate.sources.located import Source
from gate.spec.comparison import Comparison
from gate.watch.settings import Watch

PARTIAL = ("progress", "max_reward")


class Loaded(Struct, frozen=True, kw_only=True):
    """A score s stands for `low` + s `span`."""

    items: Items
    metric: str
    comparison: Comparison
    graded: bool
    """Whether a score may be other than a success or a failure. The design says so, never the scores so far."""
    low: float = 0.0
    span: float = 1.0


def load(sources: Sequence[Source], watch: Watch) -> Loaded:
    items, metric = _read(sources, watch)
    raw, top = items.metrics[metric], watch.own.max_score or 1
    scores = raw / top
    if (outside := raw[(scores < 0) | (scores > 1)]).size:
        raise GateError(
            f"{metric} has a value of {outside[0]:g}, outside 0..{top:g}. A sequential test needs "
            "bounded scores: give --partial and the highest possible one as --max-score, or use `suregate compare`."
        )
    if not watch.own.partial and (between := raw[(scores > 0) & (scores < 1)]).size:
        raise GateError(f"{metric} has a value of {between[0]:g}, which is no success or failure. Add --partial.")
    return Loaded(
        items=replace(items, metrics={metric: scores}, meanings={}),
        metric=metric,
        comparison=replace(watch.comparison, metric=metric),
        graded=watch.own.partial,
    )


def _read(sources: Sequence[Source], watch: Watch) -> tuple[Items, str]:
    unnamed = watch.own.partial and watch.comparison.metric is None
    request = replace(request_for(watch.file, watch.gate), every_metric=unnamed)
    items = read(sources, request)
    first = next(iter(items.metrics))
    metric = next((name for name in PARTIAL if name in items.metrics), first) if unnamed else first
    if unnamed and metric == SUCCESS:
        return read(sources, replace(request, metrics=PARTIAL[:1], every_metric=False)), PARTIAL[0]
    return items, metric
