"""The folder in which a gate runs. Git is asked each thing once, and only if a proof needs it."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from gate.git import base, log, tree
from gate.git.change import Change, Push
from gate.git.repository import FULL_HISTORY, CannotTell, Repository
from gate.paths import top

OUTPUTS = (
    *("verdict", "superseded", "diagnostic", "manifest", "report", "summary", "junit"),
    *("metrics", "curves", "comparison", "bootstrap"),
)


class Workspace:
    """Each property raises CannotTell, with the fix, where git has no answer."""

    def __init__(
        self,
        root: Path,
        *,
        out: Path | None = None,
        change: Change | None = None,
        push: Push | None = None,
        default_branch: str | None = None,
    ) -> None:
        self.root, self.out, self.change, self.push, self.default_branch = root, out, change, push, default_branch
        self._versions: dict[tuple[str, ...], list[log.Version]] = {}

    @cached_property
    def repository(self) -> Repository:
        return Repository.holding(self.root)

    @cached_property
    def tree(self) -> tree.Tree:
        return tree.read(self.repository)

    @cached_property
    def base(self) -> base.Base:
        if not self.change:
            raise CannotTell("there is no pull request, so there is no base.")
        return base.find(self.repository, self.change)

    def start(self) -> None:
        """Read the tree now, so that it describes what ran and not what was there at the end."""
        with suppress(CannotTell):
            _ = self.tree

    @cached_property
    def has_history(self) -> bool:
        """False only where there is none. One that git cannot read raises, so that no proof is dropped."""
        if (top(self.root) / ".git").exists():
            return not self.repository.unborn and bool(self.repository.head)
        real = self.root.resolve()
        if self.change and any((folder / ".github/workflows").is_dir() for folder in (real, *real.parents)):
            raise CannotTell(
                "this checkout is no git repository, so what the change edits cannot be seen. Install git before "
                "actions/checkout, which otherwise downloads only the files."
            )
        return False

    @cached_property
    def default_tip(self) -> str | None:
        return base.default_tip(self.repository, self.default_branch)

    def labelled(self, label: str) -> bool:
        """GitHub's labels ignore letter case."""
        return bool(self.change and label.casefold() in map(str.casefold, self.change.labels))

    def commit(self, ref: str) -> str:
        """The commit that `--baseline-ref` or an arm's `ref` names."""
        if ref == "base":
            if self.change:
                return self.base.commit
            before = self.push.before if self.push and self.push.after == self.repository.head else None
            edited = not all(map(self.is_output, self.tree.changed))
            return base.outside_a_change(self.repository, self.default_tip, edited=edited, before=before)
        if commit := self.repository.commit(ref) or self.repository.commit(f"refs/remotes/origin/{ref}"):
            return commit
        raise CannotTell(f"this clone has no commit '{ref}'. Check the name. {FULL_HISTORY}")

    def versions(self, *pathspecs: str) -> list[log.Version]:
        if pathspecs not in self._versions:
            self._versions[pathspecs] = log.versions(self.repository, pathspecs)
        return self._versions[pathspecs]

    def whole_history(self, why: str) -> None:
        if self.repository.shallow:
            raise CannotTell(f"a shallow clone cannot tell {why}. {FULL_HISTORY}")

    def names(self, paths: Iterable[Path]) -> set[str]:
        return {name for path in paths if (name := self.repository.name(path))}

    def spelled(self, path: Path) -> str | None:
        """A path's name in the repository with no link followed, since a change may have added the link."""
        place = Path(os.path.normpath(self.root.resolve() / os.path.relpath(path, self.root)))
        return place.relative_to(self.repository.top).as_posix() if place.is_relative_to(self.repository.top) else None

    def tracked(self, paths: Iterable[Path], commit: str) -> set[str]:
        return self.names(paths) & self.repository.files(commit).keys()

    def changed_since(self, commit: str) -> set[str]:
        return {*self.repository.differing(commit, self.tree.commit), *self.tree.changed}

    def held_by(self, commit: str, paths: Iterable[Path]) -> list[Path]:
        """The committed files whose content that commit already holds, under any name."""
        now, then = self.repository.files(self.tree.commit), set(self.repository.files(commit).values())
        names = {path: self.repository.name(path) or "" for path in paths}
        return [path for path, name in names.items() if name not in self.tree.changed and now.get(name) in then]

    def holds(self, commit: str, paths: Collection[Path]) -> bool:
        return set(self.held_by(commit, paths)) == set(paths)

    def dirt(self, results: Iterable[Path]) -> list[str]:
        """What is uncommitted, but for untracked results and the gate's own output."""
        excused = self.names(results)
        strays = {name for name in self.tree.untracked - excused if excused.isdisjoint(map(str, _folders(name)))}
        suspects = self.tree.changed | strays
        return sorted(name for name in suspects if not self.is_output(name))

    def is_output(self, name: str) -> bool:
        """An output folder that holds the project too, such as `.`, excuses only the files that the gate writes."""
        if not self._out_name:
            return False
        path, folder = PurePosixPath(name), PurePosixPath(self._out_name)
        if path.parent == folder and path.stem in OUTPUTS and path.suffix in (".json", ".csv", ".md", ".html", ".xml"):
            return True
        return self._out_name != "." and path.is_relative_to(folder) and name in self.tree.untracked

    @cached_property
    def _out_name(self) -> str | None:
        return self.repository.name(self.root / self.out) if self.out else None


def _folders(name: str) -> Iterable[PurePosixPath]:
    return PurePosixPath(name).parents[:-1]
