"""Tables with a row for each metric of an item, such as `model,id,metric,value`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gate.errors import GateError, listing, unknown
from gate.items import Labels, labels
from gate.readers import known
from gate.readers.part import Request
from gate.readers.question import Point, Proposal
from gate.readers.table.judged import MOST_CHOICES, way


def split(
    kinds: Labels, keys: Sequence[Labels], request: Request, shown: str
) -> tuple[dict[str, NDArray[np.intp]], list[Point]]:
    """The rows of each metric that is asked for, lined up by `keys` with those of the first."""
    codes = {kinds.names[code]: code for code in labels.used(kinds)}
    names, points = _default(list(codes), shown) if request.wants_default else ([], [])
    key = labels.key((column.codes for column in keys), len(kinds.codes))
    found: dict[str, NDArray[np.intp]] = {}
    for name in dict.fromkeys([*names, *request.named_metrics, *(codes if request.every_metric else ())]):
        if name not in codes:
            raise GateError(f"{shown}: {unknown('metric', name, codes)}")
        own = np.flatnonzero(kinds.codes == codes[name])
        other, first = next(iter(found.items()), (name, own))
        if np.array_equal(np.sort(key[own]), np.sort(key[first])):
            own[np.argsort(key[first], kind="stable")] = own[np.argsort(key[own], kind="stable")]
            found[name] = own
        elif name in request.named_metrics:
            raise GateError(f"{shown}: '{other}' and '{name}' are not on the same items. Give each its own file.")
    return found, points


def _default(names: list[str], shown: str) -> tuple[list[str], list[Point]]:
    rivals = [name for name in names if len(names) == 1 or not known.is_companion(name)]
    if not rivals:
        raise GateError(f"{shown}: its rows hold several costs: {listing(names)}. Choose one with --metric.")
    choices = [Proposal(says={"metric": name}, effect=way(name)) for name in rivals[:MOST_CHOICES]]
    point = Point(about="metric", question="Its rows hold several metrics. Which is judged?", choices=choices)
    return rivals[:1], [point] if rivals[1:] else []
