"""The two ways in which a run ends without a judgement."""

from collections.abc import Iterable
from typing import Literal

LISTED = 12

Form = Literal["flags", "inputs", "gate file", "keywords"]


class GateError(Exception):
    """Bad usage or bad input: exit 4. The message names the cause and the fix."""

    def address(self, form: Form) -> None:
        """Word the fix for a caller who gives options in this form. Most are the same for all."""


class NotComparable(Exception):
    """The evidence rules out a judgement: exit 3. The message names what was found and the fix."""

    def __init__(self, message: str, *, proof: str = "comparable") -> None:
        super().__init__(message)
        self.proof = proof


def listing(names: Iterable[object], *, most: int = LISTED) -> str:
    """Names joined for a message, cut short when there are many."""
    words = [str(name) for name in names]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a mistyped name: the nearest valid one, then all of them."""
    from difflib import get_close_matches

    choices = sorted(known)
    nearest = get_close_matches(name, choices, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {kind} '{name}'.{hint} Choose from: {listing(choices) or 'none'}."


def describe(error: Exception) -> str:
    """What to tell the user about any exception, in place of a traceback."""
    if isinstance(error, GateError | NotComparable):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
    if isinstance(error, UnicodeEncodeError):
        return f"the name {error.object[-200:]!a} is not UTF-8 text. Rename it."
    if isinstance(error, MemoryError):
        return "out of memory. Use a larger runner, or gate fewer results at once."
    return f"suregate crashed ({type(error).__name__}: {error}). Please report it, with SUREGATE_DEBUG=1 set."
