"""The `history:` section of a gate file."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from gate.errors import GateError
from gate.spec.fields import Name, Section, option

RECORDED = "recorded"
"""What a check calls its own arm's recorded baseline. That of any arm is `ARM@recorded`."""
DEFAULT_SUITE = "default"

SuiteName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$(?!\n)", max_length=100)]


class HistoryOptions(Section, frozen=True, kw_only=True):
    """Where the default branch's runs are recorded."""

    folder: Annotated[
        Name | None, option("The folder of recorded runs, which give the baseline.", "DIR", name="history")
    ] = None
    branch: Annotated[
        Name | None, option("The branch of recorded runs, which give the baseline.", "NAME", name="history_branch")
    ] = None
    suite: Annotated[SuiteName | None, option("Tells apart the suites of one history.", "NAME")] = None
    anchor: Annotated[Name | None, option("The commit at which the look back for slow loss starts.", "REF")] = None


def in_force(of_file: HistoryOptions | None, given: HistoryOptions) -> HistoryOptions | None:
    """A gate file's section, with each flag in place of its key. None if there is no history."""
    of_file = of_file or HistoryOptions()
    place = given if given.folder or given.branch else of_file
    found = replace(place, suite=given.suite or of_file.suite, anchor=given.anchor or of_file.anchor)
    if found.folder and found.branch:
        raise GateError("--history and --history-branch exclude each other. Keep one.")
    if found.folder or found.branch:
        return found
    if found.suite or found.anchor:
        raise GateError("--suite and --anchor need a history. Name it with --history or --history-branch.")
    return None


def baseline_of(arm: str) -> str:
    return f"{arm}@{RECORDED}"
