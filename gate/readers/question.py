"""What only the user can say about a table, asked all at once."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from gate.errors import GateError

Form = Literal["flags", "inputs", "gate file", "keywords"]


class Choice(Struct, frozen=True, kw_only=True):
    """One answer. `says` holds options by their keywords, as in {"metric": "f1"} or {"map": {"item": "puzzle"}}."""

    says: dict[str, object]
    effect: str


class Point(Struct, frozen=True, kw_only=True):
    about: Literal["arms", "metric", "direction", "range", "item"]
    question: str
    choices: Sequence[Choice]


class OpenPoints(GateError):
    def __init__(self, shown: str, points: Sequence[Point]) -> None:
        self.shown, self.points = shown, points
        super().__init__(self.message("flags"))

    def message(self, form: Form) -> str:
        return "\n".join([f"{self.shown}:", *(point.question for point in self.points)])
