"""The statistics of a v2.1 dataset, from those of its episodes."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np

BATCH = 256


def pooled(episodes: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Pool a batch at a time. A statistic that some episode lacks is left out."""
    total: list[dict[str, Any]] = []
    stream = iter(episodes)
    while batch := list(islice(stream, BATCH)):
        parts = total + batch
        shared = [name for name in parts[0] if all(name in part for part in parts)]
        total = [{name: _pool([part[name] for part in parts]) for name in shared}]
    return total[0] if total else {}


@np.errstate(all="ignore")
def _pool(parts: list[dict[str, Any]]) -> dict[str, Any]:
    keys = set(parts[0]).intersection(*parts)
    columns = {key: np.array([part[key] for part in parts], dtype=float).reshape(len(parts), -1) for key in keys}
    if "count" not in columns:
        raise ValueError("an entry has no count")
    count = columns.pop("count")
    weights = count / count.sum()
    found = {key: (weights * column).sum(axis=0) for key, column in columns.items()}
    found["count"] = count.sum(axis=0)
    if "min" in keys:
        found["min"] = columns["min"].min(axis=0)
    if "max" in keys:
        found["max"] = columns["max"].max(axis=0)
    if {"mean", "std"} <= keys:
        found["std"] = np.sqrt((weights * (columns["std"] ** 2 + (columns["mean"] - found["mean"]) ** 2)).sum(axis=0))
    return {key: value.reshape(np.shape(parts[0][key])).tolist() for key, value in found.items()}
