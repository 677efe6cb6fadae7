"""A git repository, read without running anything that it or its configuration names."""

import io
import os
import posixpath
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from gate.errors import NotComparable
from gate.paths import top

FULL_HISTORY = "Check out with `fetch-depth: 0`, or run `git fetch --unshallow`."
WHOLE_CLONE = "Use a whole clone, with no `filter` or `sparse-checkout`."
LINK = "120000"
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_SETTINGS = (
    *("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "core.untrackedCache=false", "core.bare=false"),
    *("log.showSignature=false", "log.follow=false", "color.ui=false", "advice.graftFileDeprecated=false"),
)
GIT = ("git", "--no-pager", *(word for setting in _SETTINGS for word in ("-c", setting)))


class CannotTell(NotComparable):
    """Git does not have, or will not give, what a proof needs."""


class Repository:
    """Paths in git's answers are `names`: relative to `top`, with forward slashes."""

    def __init__(self, folder: Path) -> None:
        self.top = folder
        self.files, self.parents = cache(self._files), cache(self._parents)
        inherited = {key: value for key, value in os.environ.items() if key in _KEPT or not key.startswith("GIT_")}
        # Naming GIT_DIR skips the ownership test, which a container action always fails. That test guards against
        # programs named in the configuration, and none of those runs here: a partial clone may not even fetch.
        self.environment = inherited | {
            "GIT_DIR": str(folder / ".git"),
            "GIT_WORK_TREE": str(folder),
            "GIT_ALLOW_PROTOCOL": "none",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_GRAFT_FILE": os.devnull,
            "GIT_OPTIONAL_LOCKS": "0",
            "LC_ALL": "C",
            "SUREGATE_EMPTY": "",
        }

    @classmethod
    def holding(cls, path: Path) -> "Repository":
        folder = top(path)
        if not (folder / ".git").exists():
            raise CannotTell(
                "this is not a git repository. Run in a clone; actions/checkout makes one only if the runner has git."
            )
        return cls(folder)

    def git(self, *arguments: str, given: bytes = b"", exits: Container[int] = (0,)) -> bytes:
        import subprocess

        try:
            done = subprocess.run(
                [*GIT, *arguments], input=given, capture_output=True, cwd=self.top, env=self.environment
            )
        except FileNotFoundError as error:
            raise CannotTell("the git program is missing. Install git.") from error
        if done.returncode not in exits:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotTell(f"git cannot read the repository ({said}). {WHOLE_CLONE}")
        return done.stdout

    def fields(self, *arguments: str, exits: tuple[int, ...] = (0,)) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.git(*arguments, exits=exits)).split("\0")[:-1]

    def name(self, path: Path) -> str | None:
        """The name of the file that a path leads to; None outside the repository."""
        real = Path(os.path.realpath(path))
        return real.relative_to(self.top).as_posix() if real.is_relative_to(self.top) else None

    def commit(self, revision: str) -> str | None:
        """The full id of a commit; None if this clone does not have it."""
        if "\n" in revision:
            return None
        found = self.git("cat-file", "--batch-check=%(objectname)", given=os.fsencode(f"{revision}^{{commit}}\n"))
        return None if b" " in found else found.decode().strip()

    @cached_property
    def head(self) -> str:
        if commit := self.commit("HEAD"):
            return commit
        if self.unborn:
            raise CannotTell("the repository has no commit yet. Commit first.")
        raise CannotTell(f"git cannot read the commit that is checked out. {WHOLE_CLONE}")

    @cached_property
    def unborn(self) -> bool:
        return not self.git("rev-parse", "--quiet", "--verify", "HEAD", exits=(0, 1))

    @cached_property
    def shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() != b"false"

    def _parents(self, commit: str) -> list[str]:
        """From the commit's own text, which lists them even where a shallow clone hides them."""
        header = self.git("cat-file", "commit", commit).partition(b"\n\n")[0]
        return [line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")]

    def fork_point(self, one: str, other: str) -> str | None:
        return self.git("merge-base", one, other, exits=(0, 1)).decode().strip() or None

    def holds(self, newer: str, older: str) -> bool:
        """Whether this clone shows `older` to be `newer` or an ancestor of it."""
        return bool(self.commit(newer) and self.commit(older)) and self.fork_point(newer, older) == older

    def _files(self, commit: str, *names: str) -> dict[str, str]:
        """The blob of each file at a commit, in or under `names`."""
        listed = self.fields("ls-tree", "-r", "-z", commit, "--", *map(literal, names))
        entries = [entry.split("\t", 1) for entry in listed]
        return {name: facts.split()[2] for facts, name in entries if " blob " in facts}

    def folder_links(self, commit: str, folder: str) -> dict[str, str]:
        """The links to folders that lie in `folder` or on the way to it, each with the name that it gives."""
        listed = self.fields("ls-tree", "-r", "-z", commit, "--", literal(folder.partition("/")[0]))
        entries = (entry.split("\t", 1) for entry in listed if entry.startswith(LINK) and "\n" not in entry)
        links = {name: facts.split()[2] for facts, name in entries if _nested(name, folder)}
        trees = self._batch([f"{commit}:{name}/" for name in links], kind=b"tree")
        folders = [name for name, tree in zip(links, trees, strict=True) if tree is not None]
        texts = self.blobs(links[name] for name in folders)
        return {name: posixpath.normpath(f"/{name}/../{os.fsdecode(texts[links[name]])}")[1:] for name in folders}

    def submodule(self, commit: str, name: str) -> str | None:
        """The commit that a submodule of this name stood at."""
        entries = (entry.split() for entry in self.fields("ls-tree", "-z", commit, "--", literal(name)))
        return next((facts[2] for facts in entries if facts[1] == "commit"), None)

    def differing(self, old: str, new: str, *pathspecs: str, kinds: str = "ADMT") -> list[str]:
        """The files that were added, deleted, modified or changed in type between two commits."""
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", f"--diff-filter={kinds}")
        return self.fields("diff-tree", *options, old, new, "--", *pathspecs)

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = sorted(set(ids))
        found = dict(zip(wanted, self._batch(wanted), strict=True))
        if absent := [blob for blob, data in found.items() if data is None]:
            raise CannotTell(f"the clone lacks the file with id {absent[0][:12]}. {WHOLE_CLONE}")
        return {blob: data or b"" for blob, data in found.items()}

    def read(self, commit: str, name: str) -> bytes | None:
        """A file as it was at a commit, through any links; None if there was none."""
        return self.read_all(commit, [name]).get(name)

    def read_all(self, commit: str, names: Sequence[str]) -> dict[str, bytes]:
        found = dict(zip(names, self._batch([f"{commit}:{name}" for name in names]), strict=True))
        absent = [name for name, data in found.items() if data is None]
        if absent and (unreadable := self.files(commit, *absent)):
            raise CannotTell(
                f"{min(unreadable)} at commit {commit[:12]} is a link out of the repository, or was left out of this "
                f"clone. {WHOLE_CLONE}"
            )
        return {name: data for name, data in found.items() if data is not None}

    def _batch(self, requests: Sequence[str], kind: bytes = b"blob") -> Iterator[bytes | None]:
        if broken := [request for request in requests if "\n" in request]:
            raise CannotTell(f"the name {broken[0]!r} holds a line break. Rename the file.")
        given = os.fsencode("".join(f"{request}\n" for request in requests))
        stream = io.BytesIO(self.git("cat-file", "--batch", "--follow-symlinks", given=given))
        for _ in requests:
            found, size = stream.readline().split()[-2:]
            data = stream.read(int(size) + 1)[:-1] if size.isdigit() else None
            yield data if found == kind else None


def _nested(one: str, other: str) -> bool:
    return PurePosixPath(one).is_relative_to(other) or PurePosixPath(other).is_relative_to(one)


def literal(name: str) -> str:
    return f":(literal){name}"
