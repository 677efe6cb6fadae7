"""The zip container of an Inspect log. Python's zipfile cannot unpack Zstandard members before 3.14."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from gate import limits
from gate.formats import json_text
from gate.formats.file import ResultFile

ZSTANDARD = 93


class Archive:
    """`members` holds the last entry of each name, since a sample that was redone is written again."""

    def __init__(self, file: ResultFile, raw: IO[bytes]) -> None:
        self.file, self.raw, self.zip = file, raw, zipfile.ZipFile(raw)
        self.members = {member.filename: member for member in self.zip.infolist()}
        self.left = limits.unpacked(file.path.stat().st_size)

    def load(self, name: str) -> Any:
        member, place = self.members[name], f"{self.file.shown}, {name}"
        limits.check(member.file_size, limits.VALUE_BYTES, "bytes in a member", place)
        self.left -= member.file_size
        if self.left < 0:
            raise self.file.error(
                f"it expands past the limit of {limits.EXPANSION} times its size. Convert it to JSON."
            )
        if member.compress_type == ZSTANDARD:
            content = self._zstandard(member)
        elif member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not member.flag_bits & 1:
            with self.zip.open(member) as stream:
                content = stream.read(member.file_size + 1)
        else:
            raise zipfile.BadZipFile(f"{name} is encrypted, or packed with neither deflate nor Zstandard")
        return json_text.parse(content, place)

    def _zstandard(self, member: zipfile.ZipInfo) -> bytes:
        import zstandard

        self.raw.seek(member.header_offset + 26)
        self.raw.seek(sum(struct.unpack("<HH", self.raw.read(4))), 1)
        packed = self.raw.read(min(member.compress_size, member.file_size + member.file_size // 8 + 1024))
        try:
            with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream:
                content = stream.read(member.file_size + 1)
        except zstandard.ZstdError as error:
            raise zipfile.BadZipFile(f"{member.filename}: {error}") from error
        if len(content) != member.file_size or zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile(f"{member.filename} does not match its checksum")
        return content


@contextmanager
def opened(file: ResultFile) -> Iterator[Archive]:
    try:
        with file.plain_path() as path, path.open("rb") as raw:
            yield Archive(file, raw)
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, OSError) as error:
        raise file.error(f"broken zip archive ({error}). Copy it again, once the run has ended.") from error
