"""A test split's fingerprint, which survives a rename, a new header, a shuffle and a top-up."""

import hashlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gate.formats.pack import block_offsets
from gate.git import digests
from gate.verdict import Look

SKETCHED = 64
REUSED = 0.25
"""The share of either split's rows that the other may not reach."""
_HEADED = (".csv", ".tsv")
_LINES = (*_HEADED, ".jsonl", ".ndjson", ".txt")


class Split:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.digests = tuple(dict.fromkeys([digests.pin(path), digests.pin(path, lf=True)]))
        sizes = {file: file.stat().st_size for file in digests.members(path)}
        # Two splits may well share a README or a schema.
        least = sum(sizes.values()) / max(1, len(sizes)) / 10
        rows = (row for file, size in sizes.items() if size >= least for row in _rows(file))
        hashes = b"".join(hashlib.sha256(row).digest()[:8] for row in rows)
        self._rows: NDArray[np.uint64] = np.unique(np.frombuffer(hashes, ">u8").astype(np.uint64))

    @property
    def size(self) -> int:
        """The number of different rows."""
        return len(self._rows)

    @property
    def sketch(self) -> str:
        """The smallest row hashes: a sample of the rows that any copy of the split draws alike."""
        return self._rows[:SKETCHED].astype(">u8").tobytes().hex()

    def is_spent_by(self, look: Look) -> bool:
        return self.overlap(look.split, look.rows) >= REUSED

    def overlap(self, recorded: tuple[str, ...], sketch: str) -> float:
        """About what share of a recorded split this one holds, or the reverse if that is more."""
        if set(recorded) & set(self.digests):
            return 1.0
        theirs = np.frombuffer(bytes.fromhex(sketch), ">u8").astype(np.uint64)
        ours = self._rows[self._rows <= theirs.max()] if len(theirs) == SKETCHED else self._rows
        return len(np.intersect1d(ours, theirs)) / max(1, min(len(ours), len(theirs)))


def _rows(file: Path) -> Iterator[bytes]:
    """The lines of a text table or the blocks of an f32pack file. Any other file is one row."""
    suffix = file.suffix.lower()
    if suffix not in (*_LINES, ".f32pack") or digests.pointed(file):
        yield (digests.pointed(file) or digests.file_digest(file)).encode()
        return
    with file.open("rb") as stream:
        if offsets := block_offsets(file):
            stream.seek(offsets[0])
            yield from (stream.read(end - start) for start, end in pairwise(offsets))
            return
        if suffix in _HEADED:
            stream.readline()
        yield from filter(None, map(bytes.strip, stream))
