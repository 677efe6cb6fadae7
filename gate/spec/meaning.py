"""The `metrics:` section of a gate file: what the user says that a metric means."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from gate.errors import GateError
from gate.spec.fields import Name, Section

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,2})?)?\s*"
_RANGE = rf"^{_NUMBER}\.\.{_NUMBER}$"
Range = Annotated[str, Meta(pattern=_RANGE)]


class Meaning(Section, frozen=True, kw_only=True):
    better: Literal["higher", "lower"] | None = None
    range: Range | None = None
    unit: Name | None = None


def ends(spelled: str | None) -> tuple[float | None, float | None]:
    """The ends of a `Range`. None is an open end."""
    found = re.match(_RANGE, spelled or "..")
    assert found
    low, high = (None if end is None else float(end) for end in found.groups())
    if low is not None and high is not None and low >= high:
        raise GateError(f"the range {spelled} holds no values. Write the lower end first, as in 1..5.")
    return low, high
