"""The verdict as JSON, written and read back."""

import re

import msgspec

from gate.errors import GateError
from gate.reports.escape import UNPRINTABLE
from gate.verdict import FORMAT, Outcome, Verdict

# JSON escapes the controls below U+0020 itself. A CI log obeys `##[`, `##vso[` and the like anywhere in a line.
_ACTIVE = re.compile(rf"(?!\n){UNPRINTABLE}|#(?<=##)(?=[a-zA-Z]{{0,8}}\[)")


class _Header(msgspec.Struct):
    format: int


def render(verdict: msgspec.Struct) -> str:
    """The same verdict gives the same bytes. What a terminal or log would obey is written as a `\\u` escape."""
    text = msgspec.json.format(msgspec.json.encode(verdict), indent=2).decode() + "\n"
    if text.isascii() and "##" not in text and "\x7f" not in text:
        return text
    return _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def load(data: bytes, name: str) -> Verdict:
    """A stored verdict.json or diagnostic.json; `name` is for messages."""
    try:
        text = data.decode("utf-8-sig")
        found = msgspec.json.decode(text, type=_Header).format
        if found != FORMAT:
            raise GateError(
                f"{name}: the verdict is in format {found}, and this suregate reads format {FORMAT}. "
                "Use the version that wrote it."
            )
        verdict = msgspec.json.decode(text, type=Verdict)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise GateError(
            f"{name}: not a whole verdict record ({error}). Write it again with `suregate compare --out DIR` "
            "or `suregate run --out DIR`."
        ) from error
    allowed = {0} if verdict.verdict is Outcome.PASS else {verdict.verdict.exit_code, Outcome.NOT_COMPARABLE.exit_code}
    if verdict.exit_code not in allowed:
        raise GateError(f"{name}: the verdict {verdict.verdict} cannot exit {verdict.exit_code}. Was the file edited?")
    return verdict
