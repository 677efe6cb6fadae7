"""What git says of the repository that gets a gate."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from gate.git.repository import Repository
from gate.paths import shown

_PAPERS = re.compile(
    r"(readme|license|licence|notice|changelog|contributing|code_of_conduct|security)(\.(md|rst|txt))?", re.IGNORECASE
)
_MANUALS = ("doc", "docs")


class Layout:
    """`root` is the top of a repository, or a folder that is yet to be one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._repository = Repository(root) if (root / ".git").exists() else None

    def tracks(self, paths: Iterable[Path]) -> bool:
        return all(shown(path, self.root) in self._tracked for path in paths)

    def covers(self, *, committed: bool) -> list[str]:
        """Everything, so that no later folder is missed, but for the project's papers and its manual.

        committed: the results are older than the gate, so its own files must not make them stale.
        """
        if not self._repository:
            return []
        names = self._tracked | self._listed("--others", "--exclude-standard")
        spared = [name for name in names if _PAPERS.fullmatch(name)]
        spared += [folder for folder in _tops(names).intersection(_MANUALS) if not self._is_read(folder)]
        if committed:
            spared += [".github", ".gitignore"]
        return [".", *(f"!{name}" for name in sorted(spared))]

    def _is_read(self, folder: str) -> bool:
        """Whether code or its settings name the folder as a path, as a system that answers from the manual does."""
        assert self._repository
        path = rf"""(["'=]|\./|file://|: ){folder}(["'/]|$)"""
        prose = (f":!{glob}" for glob in (folder, ".git*", "*.md", "*.rst", "*pyproject.toml", "mkdocs.yml"))
        return bool(self._repository.git("grep", "--untracked", "-I", "-l", "-E", path, "--", *prose, exits=(0, 1)))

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
