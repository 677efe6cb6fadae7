"""Tables with a row for each metric of an item, such as `model,id,metric,value`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gate.errors import GateError, listing, unknown
from gate.items import Labels, labels
from gate.readers.part import Request


def split(kinds: Labels, keys: Sequence[Labels], request: Request, shown: str) -> dict[str, NDArray[np.intp]]:
    """The rows of each metric that is asked for, lined up by `keys` with those of the first."""
    codes = {kinds.names[code]: code for code in labels.used(kinds)}
    if request.wants_default and len(codes) > 1:
        raise GateError(
            f"{shown}: its rows hold several metrics: {listing(sorted(codes))}. Choose one with --metric, or give"
            " --map metric= to pool them."
        )
    key = labels.key((column.codes for column in keys), len(kinds.codes))
    found: dict[str, NDArray[np.intp]] = {}
    for name in codes if request.wants_default else request.named_metrics:
        if name not in codes:
            raise GateError(f"{shown}: {unknown('metric', name, codes)}")
        own = np.flatnonzero(kinds.codes == codes[name])
        for other, first in list(found.items())[:1]:
            if not np.array_equal(np.sort(key[own]), np.sort(key[first])):
                raise GateError(f"{shown}: '{other}' and '{name}' are not on the same items. Give each its own file.")
            own[np.argsort(key[first], kind="stable")] = own[np.argsort(key[own], kind="stable")]
        found[name] = own
    return found
