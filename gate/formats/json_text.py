"""JSON as harnesses write it: with bare NaN, and in files too large to hold."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

import msgspec

from gate import limits
from gate.errors import GateError

CHUNK = 4 * limits.MB
_DECODE = json.JSONDecoder().raw_decode
_VISIBLE = re.compile(r"[^ \t\r\n]|\Z")


def parse(content: bytes, place: str) -> Any:
    """msgspec is the faster, but takes neither NaN nor half a surrogate pair."""
    try:
        return msgspec.json.decode(content)
    except msgspec.DecodeError:
        try:
            return json.loads(content.decode())
        except json.JSONDecodeError as error:
            position = f"line {error.lineno}, column" if b"\n" in content.rstrip() else "column"
            raise broken(place, f"{error.msg}: {position} {error.colno}") from error


def broken(place: str, problem: str) -> GateError:
    return GateError(f"{place}: broken JSON ({problem}). If the run was cut short, run it again.")


def lines(stream: Iterable[bytes], place: str) -> Iterator[Any]:
    for number, line in enumerate(stream, 1):
        if not line.isspace():
            yield parse(line, f"{place}, line {number}")


def start(head: bytes, place: str, *, whole: bool) -> tuple[Any, bool]:
    """The first value, as far as `head` holds it, and whether another follows."""
    if whole:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(head), False
    stream = Stream(None, place, codecs.getincrementaldecoder("utf-8")().decode(head, whole))
    value, complete = stream.outline(0 if whole else 5)
    return parse(head, place) if whole and not complete else value, complete and bool(stream.peek())


def elements(value: Any, path: tuple[str, ...]) -> list[Any]:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, list) else []


class Stream:
    """A window on a JSON text. The standard parser does the work; this only steps between values."""

    def __init__(self, source: IO[bytes] | None, place: str, text: str = "") -> None:
        self.source, self.place, self.text, self.at = source, place, text, 0
        self.decoder = codecs.getincrementaldecoder("utf-8")()

    def each(self, path: tuple[str, ...]) -> Iterator[Any]:
        yield from self._find(path)
        if self.peek():
            raise broken(self.place, "text follows the document")

    def peek(self) -> str:
        while True:
            self.at = next(_VISIBLE.finditer(self.text, self.at)).start()
            if self.at < len(self.text) or not self._extend():
                return self.text[self.at : self.at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODE(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self.text) - 16 or error.msg.startswith("Unterminated")
                if not (cut and self._extend()):
                    raise broken(self.place, error.msg) from error
            else:
                if end < len(self.text) - 16 or not self._extend():
                    self.at = end
                    return value

    def outline(self, depth: int = 5) -> tuple[Any, bool]:
        """A value, and whether the window holds all of it. Of a cut array, only the first element is given."""
        opener = self.peek()
        if opener != "{" or not depth:
            with suppress(GateError):
                return self.value(), True
        found: dict[Any, Any] = {}
        with suppress(GateError):
            for name in self._members() if depth and opener in ("{", "[") else ():
                found[name], complete = self.outline(depth - 1)
                if not complete or opener == "[":
                    break
            else:
                if depth and opener == "{":
                    return found, True
        return {"{": found, "[": list(found.values())}.get(opener), False

    def _find(self, path: tuple[str, ...]) -> Iterator[Any]:
        if self.peek() != ("{" if path else "["):
            self._skip()
            return
        for name in self._members():
            if not path:
                yield self.value()
            elif name == path[0]:
                yield from self._find(path[1:])
            else:
                self._skip()

    def _skip(self) -> None:
        if self.peek() not in ("{", "["):
            self.value()
            return
        for _ in self._members():
            self.value()

    def _members(self) -> Iterator[Any]:
        """Stop before each value of the object or array here, giving its key. The caller takes the value."""
        closer = "}" if self._take("{[") == "{" else "]"
        if self.peek() == closer:
            self.at += 1
            return
        while True:
            name = None
            if closer == "}":
                name = str(self.value())
                self._take(":")
            yield name
            if self._take("," + closer) == closer:
                return

    def _take(self, expected: str) -> str:
        found = self.peek()
        if not found or found not in expected:
            raise broken(self.place, f"expected one of '{expected}', found {found or 'the end of the file'}")
        self.at += 1
        return found

    def _extend(self) -> bool:
        held = len(self.text) - self.at
        more = self.source.read(min(max(CHUNK, held), limits.VALUE_BYTES + 1 - held)) if self.source else b""
        if more:
            limits.check(held + len(more), limits.VALUE_BYTES, "bytes in a JSON value", self.place)
            self.text, self.at = self.text[self.at :] + self.decoder.decode(more), 0
        return bool(more)
