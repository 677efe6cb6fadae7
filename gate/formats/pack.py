"""The layout of an f32pack file. No length in it is believed until it is known to fit."""

import mmap
import struct
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from gate.errors import GateError

MAGIC = b"TMAPACK\0"
VERSION = 1


class Pack:
    """A JSON header, and blocks that each hold JSON, a count of samples and float32 values."""

    def __init__(self, path: Path, data: bytes | mmap.mmap) -> None:
        self._path, self._data = path, data
        version = self._u32(len(MAGIC), len(data), "the version")
        if version != VERSION:
            raise GateError(f"{path} is f32pack version {version}. Write version {VERSION}, or NDJSON.")
        self.header, at = self._text(len(MAGIC) + 4, len(data), "the header")
        self.offsets = self._offsets(at)
        """Where each block starts, and where the last one ends."""

    def blocks(self) -> Iterator[tuple[str, bytes, int, range]]:
        """Each block's name in messages, its JSON, its count of samples, and the bytes that hold its values."""
        for number, (start, end) in enumerate(pairwise(self.offsets), start=1):
            name = f"block {number}"
            text, at = self._text(start, end, name)
            yield name, text, self._u32(at, end, name), range(at + 4, end)

    def damaged(self, problem: str) -> GateError:
        return GateError(f"{self._path} is cut short or damaged: {problem}. Generate or copy it again.")

    def _offsets(self, at: int) -> tuple[int, ...]:
        size = len(self._data)
        count = self._u32(at, size, "the block count")
        first = at + 4 + 8 * (count + 1)
        if first > size:
            raise self.damaged(f"the offsets of {count:,} blocks do not fit in {size:,} bytes")
        offsets = struct.unpack_from(f"<{count + 1}Q", self._data, at + 4)
        if offsets[-1] != size:
            raise self.damaged(f"it holds {size:,} bytes, and its last offset says {offsets[-1]:,}")
        if offsets[0] != first or any(end <= start for start, end in pairwise(offsets)):
            raise self.damaged("its block offsets do not rise from the end of their table")
        return offsets

    def _text(self, at: int, end: int, name: str) -> tuple[bytes, int]:
        """Padded JSON after its length, and the position that follows it."""
        size = self._u32(at, end, name)
        stop = at + 4 + size
        if size % 4 or stop > end:
            raise self.damaged(f"{name} claims {size:,} bytes of JSON, which is too many or not a multiple of 4")
        return self._data[at + 4 : stop], stop

    def _u32(self, at: int, end: int, name: str) -> int:
        if at + 4 > end:
            raise self.damaged(f"{name} ends early")
        return int.from_bytes(self._data[at : at + 4], "little")


def block_offsets(path: Path) -> tuple[int, ...] | None:
    """`Pack.offsets`, without reading the blocks. None if the file is no f32pack."""
    with path.open("rb") as stream:
        if stream.read(len(MAGIC)) != MAGIC:
            return None
        with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return Pack(path, data).offsets
