"""The kinds of value that a gate file holds, and how a key is also offered as an option."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from gate.stats import statistics

Name = Annotated[str, Meta(min_length=1)]
StatisticName = Annotated[str, Meta(pattern=statistics.PATTERN)]
Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
Alpha = Annotated[float, Meta(ge=1e-6, le=0.5)]
Share = Annotated[float, Meta(ge=0, le=1)]
Test = Literal["fisher", "barnard", "boschloo"]
Unscored = Literal["fail", "drop"]
Pairing = Literal["paired", "unpaired", "common-items", "assume-aligned"]

TOLERANCE = 0.05
"""Of a metric's range, or else of its baseline."""
MAX_UNSCORED = 0.1


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A mapping in a gate file. Unknown keys are errors."""


def option(help: str, value: str = "", **spelling: object) -> Meta:
    """Make a key a flag, an input of the action, a keyword of the API and a row of docs/options.md.

    `value` is the placeholder in the help. `spelling` holds further fields of `gate.spec.options.Option`.
    """
    return Meta(description=help, extra={"value": value, **spelling})
