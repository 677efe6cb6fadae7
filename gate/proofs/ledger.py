"""The ledger: every verdict.json that was ever committed and that used a single-use test split."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from gate.git import log
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.verdict import FORMAT, CheckResult, Look, Outcome

if TYPE_CHECKING:
    from gate.proofs.splits import Split

FILENAME = "verdict.json"
PATHSPEC = log.anywhere(FILENAME)


class _Stored(msgspec.Struct):
    format: int
    looks: tuple[Look, ...]
    checks: tuple[CheckResult, ...]
    evidence: dict[str, str] = {}


class Entry(msgspec.Struct, frozen=True):
    """One committed verdict. Each of `versions` holds these same bytes; the first commit of them is last."""

    versions: tuple[log.Version, ...]
    looks: tuple[Look, ...]
    checks: tuple[CheckResult, ...]
    evidence: dict[str, str]

    @property
    def first(self) -> log.Version:
        return ([version for version in self.versions if version.merged] or self.versions)[-1]


class Ledger(msgspec.Struct, frozen=True):
    entries: tuple[Entry, ...]
    """Newest first."""
    unreadable: tuple[tuple[log.Version, bytes], ...]
    """Records that were damaged, or written in another format."""

    def looks(self) -> list[tuple[Entry, Look]]:
        """Newest first. A committed replay is no new look."""
        first: dict[tuple[Look, bool], Entry] = {}
        for entry in reversed(self.entries):
            for look in entry.looks:
                first.setdefault((look, entry.first.merged), entry)
        return [(entry, look) for (look, _), entry in reversed(first.items())]

    def rescored(self, look: Look) -> Entry | None:
        """The verdict that gave a look's models their re-score."""
        for entry, other in self.looks():
            same = look.models and (other.models == look.models or other.manifests == look.manifests)
            if same and other.rescore and other.gate == look.gate:
                return entry
        return None

    def spending(self, split: "Split") -> list[Entry]:
        """The verdicts that used this split, or much of it."""
        self._require_readable(split.digests)
        return [entry for entry in self.entries if any(split.is_spent_by(look) for look in entry.looks)]

    def _require_readable(self, digests: Sequence[str]) -> None:
        """An unreadable record stops only the split that it names, since history cannot be repaired."""
        for version, data in self.unreadable:
            if any(digest.encode() in data for digest in digests):
                raise CannotTell(
                    f"{version.place} names this split, but is not a verdict in format {FORMAT}. "
                    "Use the suregate that wrote it, or a fresh split."
                )


def outcome(look: Look) -> Outcome:
    """Inconclusive twice is a fail."""
    if look.rescore and look.result is Outcome.INCONCLUSIVE:
        return Outcome.FAIL
    return look.result


def read(workspace: Workspace, versions: Sequence[log.Version]) -> Ledger:
    workspace.whole_history("which test splits are spent")
    holders: dict[bytes, list[log.Version]] = {}
    for version, data in log.contents(workspace.repository, versions, FILENAME):
        if b'"looks"' in data:
            holders.setdefault(data, []).append(version)
    entries, unreadable = [], []
    for data, held in holders.items():
        if stored := _decode(data):
            entries.append(Entry(tuple(held), stored.looks, stored.checks, stored.evidence))
        else:
            unreadable.append((held[-1], data))
    order = {version: position for position, version in enumerate(versions)}
    return Ledger(tuple(sorted(entries, key=lambda entry: order[entry.first])), tuple(unreadable))


def _decode(data: bytes) -> _Stored | None:
    try:
        stored = msgspec.json.decode(data.decode("utf-8-sig"), type=_Stored)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    sound = all(look.split and re.fullmatch(r"([0-9a-f]{16})*", look.rows) for look in stored.looks)
    return stored if stored.format == FORMAT and sound else None
