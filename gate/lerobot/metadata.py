"""A dataset's meta/ folder: info.json and the stored statistics, in each format version."""

import json
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import msgspec
from msgspec import Meta, Struct

from gate.formats.json_file import BadFile, read_json

STATE, ACTION = "observation.state", "action"
INFO, STATS, EPISODE_STATS = "meta/info.json", "meta/stats.json", "meta/episodes_stats.jsonl"
RESTORE = "Restore the file, or convert the dataset again."

T = TypeVar("T")
Stats = dict[str, dict[str, Any]]
"""Feature, then statistic, then a number or nested lists of numbers."""


class Feature(Struct, frozen=True):
    dtype: str = ""
    shape: list[Annotated[int, Meta(ge=0)] | None] | None = None
    names: Any = None

    @property
    def width(self) -> int | None:
        return prod(size or 0 for size in self.shape) or None if self.shape else None

    @property
    def numeric(self) -> bool:
        return self.dtype.startswith(("float", "int", "uint", "bool"))

    @property
    def visual(self) -> bool:
        return self.dtype in ("image", "video")


class Info(Struct, frozen=True):
    """`fps` and `codebase_version` take any value, since rules judge them."""

    codebase_version: Any = None
    fps: Any = None
    total_episodes: int | None = None
    total_frames: int | None = None
    chunks_size: Annotated[int, Meta(gt=0)] = 1000
    data_path: str | None = None
    features: dict[str, Feature] = {}

    @property
    def rate(self) -> float | None:
        """`fps`, if it is a usable number."""
        return float(self.fps) if type(self.fps) in (int, float) and 0 < self.fps < 1e9 else None

    def dimension(self, feature: str, index: int) -> str:
        """`action[2] (elbow_flex.pos)`. Older datasets keep the names under a key such as `motors`."""
        names = self.features.get(feature, Feature()).names
        if isinstance(names, dict) and len(names) == 1:
            [names] = names.values()
        named = isinstance(names, list) and len(names) == self.features[feature].width and index < len(names)
        return f"{feature}[{index}] ({names[index]})" if named else f"{feature}[{index}]"


class EpisodeStats(Struct, frozen=True):
    stats: Stats


class EpisodeNumber(Struct, frozen=True, gc=False):
    episode_index: int | None = None


def read_info(path: Path) -> Info:
    return read_json(path, Info, fix=RESTORE)


def stats_files(meta: Path) -> list[Path]:
    """The files of statistics that exist. For v2.1, LeRobot reads the first and other trainers the second."""
    return [path for name in (EPISODE_STATS, STATS) if (path := meta / Path(name).name).exists()]


def read_stats(path: Path) -> Stats:
    """Statistics of the whole dataset. Those of single episodes are pooled, as LeRobot pools them."""
    if path.suffix == ".json":
        return read_json(path, Stats, fix=RESTORE)
    from gate.lerobot.pooling import pooled

    try:
        return pooled(line.stats for line in read_lines(path, EpisodeStats))
    except (ValueError, TypeError, OverflowError) as error:
        raise BadFile(path, f"the episodes' statistics cannot be pooled ({error})", RESTORE) from error


def episodes_with_stats(root: Path) -> set[int | None]:
    return {line.episode_index for line in read_lines(root / EPISODE_STATS, EpisodeNumber)}


def read_lines(path: Path, record: type[T]) -> Iterator[T]:
    decoder = msgspec.json.Decoder(record, strict=False)
    try:
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _parse(line, decoder, path, number)
    except OSError as error:
        raise BadFile(path, str(error.strerror), RESTORE) from error


def _parse(line: bytes, decoder: "msgspec.json.Decoder[T]", path: Path, number: int) -> T:
    """Only the slower standard parser reads the NaN that Python writes."""
    try:
        try:
            return decoder.decode(line)
        except msgspec.DecodeError:
            return cast(T, msgspec.convert(json.loads(line), decoder.type, strict=False))
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise BadFile(path, f"line {number}: {error}", RESTORE) from error
