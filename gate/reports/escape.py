"""Users' text stays text: in a terminal or log, in Markdown, in a shell and in a spreadsheet."""

import re
import shlex
from collections.abc import Iterable

UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"

# GitHub's runner obeys `::command` at the start of a line, where wrapping can put any word, and `##[command]`
# anywhere. Azure Pipelines and TeamCity obey `##vso[` and `##teamcity[`.
_COMMAND = re.compile(r"(?<!\S):(?=:)|##(?=[a-z]{0,8}\[)", re.IGNORECASE)

# GitHub finds mentions, references and emoji after it has resolved escapes, so only a zero-width space stops them.
_MARKUP = r"""
      (?P<harmless> \[[-+\d.e%x]+,\ [-+\d.e%x]+\](?![(\[:]) | <=?\  | (?<=[a-z0-9])_+(?=[a-z0-9])
                  | (?<=[a-z0-9])@(?=\w{1,6}(?![\w.+-])) )
    | (?P<punctuation> [\\`*_~|\[] | &(?=\#?\w+;) | ^> | ^\#(?!\d) | (?<=\ )\#(?=\#*$) | ^[-+=](?=[-=]*(?:\ |$)) )
    | (?P<number> ^\d+[.)](?=\ |$) )
    | (?P<link> @ | \#(?=\d) | \bgh-(?=\d) | www(?=\.) | :(?=//|(?!\d\d:)(?-i:[a-z0-9_+-]+):) )
    | (?P<tag> < )
    | (?P<math> \$ )
"""

_HEX = rb"\x%02x"


def visible(text: str) -> str:
    """One line, with control characters and direction overrides spelled out as `\\x1b` is."""
    if text.isprintable():
        return text
    return re.sub(UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(text: str) -> str:
    """One line that neither a terminal nor a CI log takes for a command."""
    return _COMMAND.sub(lambda found: f"{found[0]} ", visible(text))


def markdown(text: str) -> str:
    """One line that GitHub shows as it is, in a paragraph, list item or table cell."""
    return re.sub(_MARKUP, _defuse, plain(text).strip(), flags=re.VERBOSE | re.IGNORECASE | re.ASCII)


def in_tag(text: str) -> str:
    """The same for a line of raw HTML, in which Markdown's backslashes do not work but entities do."""
    return re.sub(r"[^\w ,.()-]|(?<=gh)-", _entity, plain(text), flags=re.IGNORECASE)


def _entity(found: re.Match[str]) -> str:
    return "<span>$</span>" if found[0] == "$" else f"&#{ord(found[0])};" + "&#8203;" * (found[0] in "@#:-")


def cell(text: str) -> str:
    """Text that a spreadsheet does not evaluate. Not for numbers: it would quote a negative one."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def shell(words: Iterable[str]) -> str:
    """One line from which Bash reads exactly these words, and which `plain` leaves alone."""
    return " ".join(shlex.quote(word) if plain(word) == word else _spelled(word) for word in words)


def _spelled(word: str) -> str:
    data = word.encode(errors="surrogateescape")
    return f"$'{re.sub(rb'[^A-Za-z0-9 ./=_-]', lambda found: _HEX % found[0][0], data).decode()}'"


def _defuse(found: re.Match[str]) -> str:
    text = found[0]
    match found.lastgroup:
        case "punctuation":
            return f"\\{text}"
        case "number":
            return f"{text[:-1]}\\{text[-1]}"
        case "link":
            return f"{text}&#8203;"
        case "tag":
            return "&lt;"
        case "math":
            return "<span>$</span>"
    return text
