"""Find a value of `where` among a column's labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from gate.errors import GateError, listing, unknown
from gate.spec.gate import Label


class Values:
    """Letter case and padding never matter, and 2 is 2.0. Versions 3.1 and 3.10 are one number but two values."""

    def __init__(self, column: str, names: Sequence[str], *, secret: bool = False) -> None:
        self._column, self._names, self._secret = column, names, secret
        self._codes: dict[str, list[int]] = defaultdict(list)
        self._spellings: dict[Decimal | None, list[str]] = defaultdict(list)
        for code, name in enumerate(names):
            self._codes[spelling(name)].append(code)
        for text in self._codes:
            self._spellings[_number(text)].append(text)

    def codes(self, value: Label) -> list[int]:
        text = spelling(str(value))
        number = _number(text)
        if text in self._codes and (isinstance(value, str) or number is None):
            return self._codes[text]
        alike = [] if number is None else self._spellings[number]
        if not alike and self._secret:
            raise GateError(
                f"no row has the {self._column} '{value}'. With --show-text, this lists those that do occur."
            )
        if not alike:
            raise GateError(unknown(self._column, str(value), self._names))
        if len(alike) > 1:
            raise GateError(f"{self._column} {value} could be any of {listing(alike)}. Put the one you mean in quotes.")
        return self._codes[alike[0]]


def spelling(name: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", name.strip().casefold())


def _number(text: str) -> Decimal | None:
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return None
