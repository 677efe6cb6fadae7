"""Every version that some files ever had, on any branch."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from gate.git.digests import lfs_object
from gate.git.repository import CannotTell, Repository

# Every commit is compared, even on the side of a merge whose files were dropped. `-c` shows what a merge itself wrote.
_LOG = (
    *("log", "--date-order", "--full-history", "--format=%H", "--encoding=UTF-8"),
    *("--raw", "-z", "-c", "--root", "--no-renames", "--no-abbrev"),
)
_OTHER_BRANCHES = ("--branches", "--remotes", "--tags", "--not", "HEAD")


class Version(Struct, frozen=True):
    commit: str
    name: str
    blob: str
    merged: bool
    """Whether HEAD's own history holds the commit."""

    @property
    def place(self) -> str:
        return f"{self.name} at commit {self.commit[:12]}"


def versions(repository: Repository, pathspecs: Sequence[str]) -> list[Version]:
    """Newest first, and HEAD's history before that of other branches."""
    return [
        version
        for merged, revisions in ((True, ("HEAD",)), (False, _OTHER_BRANCHES))
        for version in _parse(repository.fields(*_LOG, *revisions, "--", *pathspecs), merged)
    ]


def anywhere(filename: str) -> str:
    """Git matches this faster than `**/`. It lets longer names through too, which `contents` leaves out."""
    return f"*{filename}"


def contents(repository: Repository, history: Sequence[Version], filename: str) -> list[tuple[Version, bytes]]:
    named = [version for version in history if version.name.rpartition("/")[2] == filename]
    blobs = repository.blobs(version.blob for version in named) if named else {}
    return [(version, stored(repository, blobs[version.blob], version.place)) for version in named]


def stored(repository: Repository, data: bytes, place: str) -> bytes:
    """A blob's bytes, or those of the Git LFS object that it points to."""
    digest = lfs_object(data)
    if not digest:
        return data
    store = repository.git("rev-parse", "--git-common-dir").decode().strip()
    path = repository.top / store / "lfs" / "objects" / digest[:2] / digest[2:4] / digest
    if not path.is_file():
        raise CannotTell(f"{place} is in Git LFS, and its object is not here. Run `git lfs fetch --all` first.")
    return path.read_bytes()


def _parse(fields: list[str], merged: bool) -> Iterator[Version]:
    commit, remaining = "", iter(fields)
    for field in remaining:
        if field.lstrip().startswith(":"):
            words, name = field.split(), next(remaining)
            mode, blob = words[len(words) // 2 - 1], words[-2]
            if mode.startswith("100"):
                yield Version(commit, name, blob, merged)
        elif field:
            commit = field
