"""A dataset's frames, read a few shards at a time."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gate.lerobot import queries
from gate.lerobot.metadata import ACTION, STATE, Feature
from gate.lerobot.queries import Column

EPISODE, TIME = "episode_index", "timestamp"
BATCH_BYTES, BATCH_FILES = 4_000_000, 64
MAX_WIDTH, MAX_VALUES = 4096, 500_000_000
Floats = NDArray[np.floating]
Integers = NDArray[np.int64]
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Frames:
    """`values` holds state, action and timestamp as (dimensions, frames); a null is NaN.

    `finite` marks the sound frames of each declared numeric or other float column. `file` indexes `shards`.
    """

    shards: Sequence[str]
    file: Integers
    episode: Integers
    values: Mapping[str, Floats]
    finite: Mapping[str, NDArray[np.bool_]]

    def usable(self) -> NDArray[np.bool_]:
        marks = np.ones(len(self.episode), dtype=bool)
        for name in self.values:
            marks &= self.finite[name]
        return marks


@dataclass(frozen=True)
class Broken:
    shard: str
    cause: str


def find(root: Path, folder: str = "data") -> list[str]:
    """Parquet files relative to the root, in the order in which LeRobot joins them. Hidden files are no shards."""
    found = []
    for parent, folders, names in os.walk(root / folder, followlinks=True):
        place = Path(parent).relative_to(root)
        folders[:] = [name for name in folders if not name.startswith(".") and len(place.parts) < 5]
        prefix = place.as_posix()
        found += [f"{prefix}/{name}" for name in names if name.endswith(".parquet") and not name.startswith(".")]
    return sorted(found, key=lambda name: name.split("/"))


class ShardReader:
    """Holds every shard to the columns and widths that info.json declares, or else that the first shard has."""

    def __init__(self, root: Path, features: Mapping[str, Feature]) -> None:
        self.root = root
        self.connection = queries.connect()
        self.required = [EPISODE, *(name for name, each in features.items() if each.numeric)]
        self.widths = {name: width for name in (STATE, ACTION) if (width := features.get(name, Feature()).width)}
        self.widths[TIME] = 1
        self.columns: list[str] | None = None

    def read(self, shards: Sequence[str], progress: Progress | None = None) -> Iterator[Frames | Broken]:
        done = 0
        for batch in self._batches(shards):
            yield from self._read_or_split(batch)
            done += len(batch)
            if progress:
                progress(done, len(shards))

    def _batches(self, shards: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        total = 0
        for shard in shards:
            path = self.root / shard
            size = path.stat().st_size if path.is_file() else BATCH_BYTES
            if batch and (total + size > BATCH_BYTES or len(batch) == BATCH_FILES):
                yield batch
                batch, total = [], 0
            batch.append(shard)
            total += size
        if batch:
            yield batch

    def _read_or_split(self, batch: Sequence[str]) -> Iterator[Frames | Broken]:
        try:
            yield self._frames(batch)
            return
        except queries.UNREADABLE as error:
            cause = queries.cause(error, self.root / batch[0])
        if len(batch) == 1:
            yield Broken(batch[0], cause)
            return
        for shard in batch:
            yield from self._read_or_split([shard])

    def _frames(self, batch: Sequence[str]) -> Frames:
        if not (self.root / batch[0]).is_file():
            raise queries.BadShard("it is not a file, or is a link to none")
        table = queries.scan(self.connection, [self.root / shard for shard in batch])
        refer = queries.references(table, self.required + (self.columns or []))
        columns = {name: Column(refer[name], str(kind)) for name, kind in zip(table.columns, table.types, strict=True)}
        if len(batch) > 1 and "file_index" in map(str.lower, columns):
            raise queries.BadShard("a column hides DuckDB's own file_index, so shards are read singly")
        names = self.columns or [name for name in (STATE, ACTION, TIME) if name in columns]
        widths = {name: self.widths.get(name) or columns[name].width(table) for name in names}
        if (widest := max(widths.values(), default=0)) > MAX_WIDTH:
            raise queries.BadShard(f"a state or action has {widest:,} dimensions, and the limit is {MAX_WIDTH:,}")
        others = [name for name, each in columns.items() if each.floating or name in self.required[1:]]
        others = [name for name in others if name not in (*names, EPISODE)]
        selects = [
            "file_index::BIGINT" if len(batch) > 1 else "0",
            f"{columns[EPISODE].item(1)}::BIGINT",
            *(query for name in names for query in columns[name].length_and_items(widths[name])),
            *(columns[name].finite() for name in others),
        ]
        if table.aggregate("count(*)").fetchall()[0][0] * len(selects) > MAX_VALUES:
            raise queries.BadShard(f"it holds more than the limit of {MAX_VALUES:,} values in one shard")
        query = ", ".join(f"{each} AS c{number}" for number, each in enumerate(selects))
        frames = _assemble(batch, list(table.project(query).fetchnumpy().values()), widths, others)
        if len(frames.episode):
            self.columns, self.widths = names, widths
        return frames


def _assemble(batch: Sequence[str], arrays: list[np.ndarray], widths: Mapping[str, int], others: list[str]) -> Frames:
    file, episode = arrays.pop(0), arrays.pop(0)
    if type(episode) is not np.ndarray:
        raise queries.BadShard(f"'{EPISODE}' has nulls")
    values = {}
    for name, width in widths.items():
        lengths = arrays.pop(0)
        if (wrong := lengths[lengths != width]).size:
            raise queries.BadShard(f"a frame's '{name}' has {wrong[0]} values, not {width}")
        values[name] = np.stack([arrays.pop(0) for _ in range(width)])
    finite = {name: np.asarray(np.isfinite(column).all(axis=0)) for name, column in values.items()}
    return Frames(batch, file, episode, values, finite | dict(zip(others, arrays, strict=True)))
