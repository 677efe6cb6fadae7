"""What git says of the repository that gets a gate."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gate.git.repository import Repository
from gate.paths import shown

_NO_CODE = re.compile(
    r"\.git\w*|docs?|(readme|license|licence|notice|changelog|contributing|code_of_conduct|security)(\.(md|rst|txt))?",
    re.IGNORECASE,
)


class Layout:
    """`root` is the top of a repository, or a folder that is yet to be one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._repository = Repository(root) if (root / ".git").exists() else None

    def tracks(self, paths: Iterable[Path]) -> bool:
        return all(shown(path, self.root) in self._tracked for path in paths)

    def code(self, results: Iterable[Path]) -> list[str]:
        """All that the top folder holds, but for results, git's own files and documentation."""
        made = {shown(path, self.root) for path in results}
        # A folder that git does not track, and that holds results, is the evaluation's output.
        tops = _tops(self._tracked - made) | (_tops(self._listed("--others", "--exclude-standard")) - _tops(made))
        return sorted(top for top in tops if not _NO_CODE.fullmatch(top))

    @cached_property
    def default_branch(self) -> str:
        """As the remote names it, or else the usual name if there is such a branch, or else the present branch."""
        if not (repository := self._repository):
            return "main"

        def target(ref: str, prefix: str) -> str:
            return repository.git("symbolic-ref", "--quiet", ref, exits=(0, 1)).decode().strip().removeprefix(prefix)

        usual = (name for name in ("main", "master") if repository.commit(name) or repository.commit(f"origin/{name}"))
        stated = target("refs/remotes/origin/HEAD", "refs/remotes/origin/")
        return stated or next(usual, "") or target("HEAD", "refs/heads/") or "main"

    @cached_property
    def _tracked(self) -> set[str]:
        return self._listed("--cached")

    def _listed(self, *which: str) -> set[str]:
        return set(self._repository.fields("ls-files", "-z", *which)) if self._repository else set()


def _tops(names: Iterable[str]) -> set[str]:
    return {name.partition("/")[0] for name in names}
