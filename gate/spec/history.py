"""The `history:` section of a gate file."""

from typing import Annotated

from gate.spec.fields import Name, Section, option


class HistoryOptions(Section, frozen=True, kw_only=True):
    """Where the default branch's runs are recorded."""

    folder: Annotated[Name | None, option("Take the baseline from the runs recorded here.", "DIR", name="history")] = (
        None
    )
    branch: Annotated[
        Name | None, option("Take the baseline from the runs recorded on this branch.", "NAME", name="history_branch")
    ] = None
    suite: Annotated[Name | None, option("Tells apart the suites of one history.", "NAME")] = None
    anchor: Annotated[Name | None, option("The commit at which the look back for slow loss starts.", "REF")] = None
