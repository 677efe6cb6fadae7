"""The episodes that a dataset's metadata lists."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from gate.formats.json_file import BadFile
from gate.lerobot import queries, shards
from gate.lerobot.metadata import INFO, RESTORE, Info, read_lines

LINES, TABLES = "meta/episodes.jsonl", "meta/episodes"
V2_PATH = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
V3_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
COLUMNS = ("episode_index", "dataset_from_index", "dataset_to_index", "data/chunk_index", "data/file_index")
PLACEHOLDER = re.compile(r"\{(\w+)(?::(0?\d?d))?\}")


class Episode(Struct, frozen=True, gc=False):
    """`start` is the episode's first row among all shards, which only v3.0 records."""

    index: int
    length: int
    shard: str
    start: int | None = None


class Line(Struct, frozen=True):
    episode_index: int
    length: int


def listed_in(root: Path, info: Info) -> str:
    """The file or folder that lists the episodes. With an unknown version, whichever exists."""
    version = str(info.codebase_version)
    return LINES if version.startswith("v2") or (not version.startswith("v3") and (root / LINES).exists()) else TABLES


def read(root: Path, info: Info) -> list[Episode]:
    place = listed_in(root, info)
    if not (root / place).exists() and info.total_episodes == 0:
        return []
    return list(_from_lines(root, info) if place == LINES else _from_tables(root, info))


def _from_lines(root: Path, info: Info) -> Iterator[Episode]:
    for line in read_lines(root / LINES, Line):
        numbers = {"episode_chunk": line.episode_index // info.chunks_size, "episode_index": line.episode_index}
        yield Episode(line.episode_index, line.length, _fill(info.data_path or V2_PATH, numbers, root))


def _from_tables(root: Path, info: Info) -> Iterator[Episode]:
    names = shards.find(root, TABLES)
    if not names:
        raise BadFile(root / TABLES, "no Parquet file lists the episodes", RESTORE)
    connection = queries.connect()
    paths: dict[tuple[int, int], str] = {}
    for name in names:
        try:
            table = queries.scan(connection, [root / name])
            refer = queries.references(table, COLUMNS)
            rows = table.project(", ".join(f"{refer[column]}::BIGINT" for column in COLUMNS)).fetchall()
            if any(None in row for row in rows):
                raise queries.BadShard("an episode's index, range or shard is null")
        except queries.UNREADABLE as error:
            raise BadFile(root / name, queries.cause(error, root / name), RESTORE) from error
        for index, start, end, chunk, file in rows:
            if (chunk, file) not in paths:
                paths[chunk, file] = _fill(info.data_path or V3_PATH, {"chunk_index": chunk, "file_index": file}, root)
            yield Episode(index, end - start, paths[chunk, file], start)


def _fill(template: str, numbers: dict[str, int], root: Path) -> str:
    """Not `str.format`, which would let the dataset choose attributes and any width."""
    try:
        return PLACEHOLDER.sub(lambda found: format(numbers[found[1]], found[2] or ""), template)
    except KeyError as error:
        cause = f"data_path uses {error}, but this version's paths use {' and '.join(numbers)}"
        raise BadFile(root / INFO, cause, "Correct data_path or codebase_version.") from error
