"""A result file's bytes, unpacked if need be."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from gate import limits
from gate.errors import GateError
from gate.formats import json_text
from gate.sources.located import Source

WHOLE = 4 * limits.MB
BOM = b"\xef\xbb\xbf"


class ResultFile:
    """`head` is the start of the content, and all of it if `small`. `others` are all the sources of this read."""

    def __init__(self, source: Source, others: Sequence[Source] = ()) -> None:
        self.path, self.arm, self.shown, self.others = source.path, source.arm, source.shown, others
        self.alone = len(others) <= 1 and not source.arm
        if not self.path.is_file():
            raise self.error("this is not a regular file. Save the results to a file, or mend the link.")
        with self.path.open("rb") as raw:
            self.packed = raw.read(2) == b"\x1f\x8b"
        self.is_utf16 = False
        with self.open() as stream:
            self.head = stream.read(2**16)
            if len(self.head) == 2**16:
                self.head += stream.read(WHOLE - 2**16)
        self.small = len(self.head) < WHOLE
        visible = re.search(rb"\S", self.head)
        self.opener = visible[0] if visible else b""
        self.is_zip = self.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        self.kept: dict[str, Any] = {}

    def error(self, problem: str) -> GateError:
        return GateError(f"{self.shown}: {problem}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as raw:
            stream = io.BufferedReader(_Unpacked(raw, self), 2**16) if self.packed else raw
            if stream.peek(3).startswith(BOM):
                stream.read(3)
            elif stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                self.is_utf16 = True
                content = stream.read(limits.VALUE_BYTES + 1)
                limits.check(len(content), limits.VALUE_BYTES, "bytes of UTF-16", self.shown)
                yield io.BytesIO(content.decode("utf-16").encode())
                return
            yield stream

    @contextmanager
    def plain_path(self) -> Iterator[Path]:
        """The content at a path that has nothing in it that DuckDB would take for a glob."""
        path = self.path.resolve()
        if not self.packed and not self.is_utf16 and not re.search(r"[*?[\\]", path.as_posix()):
            yield path
            return
        import shutil
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            with self.open() as stream, Path(folder, "table").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield Path(folder, "table")

    def lines(self) -> Iterator[bytes]:
        with self.open() as stream:
            while line := stream.readline(limits.VALUE_BYTES + 1):
                limits.check(len(line), limits.VALUE_BYTES, "bytes in a line", self.shown)
                yield line

    @cached_property
    def _start(self) -> tuple[Any, bool]:
        if self.opener not in (b"{", b"["):
            return None, False
        return json_text.start(self.head, self.shown, whole=self.small)

    @property
    def document(self) -> dict[str, Any]:
        """The JSON object of the file, or of its first line; else empty. Of a large file, only what `head` holds."""
        return self._start[0] if isinstance(self._start[0], dict) else {}

    @property
    def first_record(self) -> dict[str, Any]:
        """The first object of a JSON array or of JSON lines; else empty."""
        value = self._start[0]
        first = value[0] if isinstance(value, list) and value else value
        return first if isinstance(first, dict) else {}

    @property
    def is_json(self) -> bool:
        return self._start[0] is not None

    @property
    def is_lines(self) -> bool:
        """Whether more JSON values follow the first."""
        return self._start[1]

    def each(self, *path: str) -> Iterator[Any]:
        """The elements of the JSON array under these keys, one in memory at a time."""
        if self.is_lines:
            raise self.error("several JSON documents follow one another. Keep each run in a file of its own.")
        if self.small:
            yield from json_text.elements(self._start[0], path)
            return
        with self.open() as stream:
            yield from json_text.Stream(stream, self.shown).each(path)

    def whole(self) -> dict[str, Any]:
        """All of `document`."""
        if self.small and not self.is_lines:
            return self.document
        return dict(json_text.parse(self.content(), self.shown))

    def content(self) -> bytes:
        with self.open() as stream:
            content = stream.read(limits.VALUE_BYTES + 1)
        limits.check(len(content), limits.VALUE_BYTES, "bytes in a JSON value", self.shown)
        return content

    def records(self) -> Iterator[dict[str, Any]]:
        """The objects of a JSON array or of JSON lines."""
        if self.opener == b"[":
            values = self.each()
        elif self.small and not self.is_lines:
            values = iter([self.document])
        else:
            values = json_text.lines(self.lines(), self.shown)
        for number, value in enumerate(values, 1):
            yield self.as_record(value, number)

    def as_record(self, value: Any, number: int) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.error(f"record {number} is not a JSON object. Write one object for each item.")
        return value


class _Unpacked(io.RawIOBase):
    def __init__(self, raw: IO[bytes], file: ResultFile) -> None:
        import gzip

        self.stream, self.raw, self.file = gzip.GzipFile(fileobj=raw), raw, file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        import zlib

        try:
            size = self.stream.readinto(buffer)
        except (OSError, EOFError, zlib.error) as error:
            raise self.file.error(f"broken gzip data ({error}). Copy or compress the file again.") from error
        if self.stream.tell() > limits.unpacked(self.raw.tell()):
            raise self.file.error(f"it expands past the limit of {limits.EXPANSION} times its size. Unpack it first.")
        return size
