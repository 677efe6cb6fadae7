"""The content digest: of a file without its header, which may hold the time at which it was generated."""

from pathlib import Path

from gate.formats.pack import block_offsets
from gate.git import digests
from gate.git.repository import CannotTell


def content_digest(path: Path, *, lf: bool = False) -> str:
    """Of an f32pack file from its first block on; of any other, all after its first line."""
    if not path.is_file() or digests.pointed(path):
        raise CannotTell(f"{path.name}: a content digest needs the file itself, not a folder or a Git LFS pointer.")
    if offsets := block_offsets(path):
        return digests.file_digest(path, start=offsets[0])
    with path.open("rb") as stream:
        return digests.file_digest(path, lf=lf, start=len(stream.readline()))


def content_pin(path: Path, *, lf: bool = False) -> str:
    """As `digests.pin`, of the content alone."""
    return f"content-sha256:{content_digest(path, lf=lf or path in digests.converted(path, [path]))}"
