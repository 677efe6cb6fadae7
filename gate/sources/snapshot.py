"""Result files as they were at another commit, in a scratch folder."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gate.git import log
from gate.git.repository import Repository
from gate.sources.globs import WILDCARD, fits


class Snapshot:
    """Files are first laid out empty, for a glob to choose from. Only the chosen ones are then read from git."""

    def __init__(self, repository: Repository, commit: str, scratch: Path) -> None:
        self.repository, self.commit, self.top = repository, commit, scratch
        self._links: set[str] = set()

    def outline(self, glob: str) -> None:
        """Lay out at least the files that a glob, relative to the repository, matches."""
        glob = posixpath.normpath(glob)
        if glob.startswith(("../", "/")):
            return
        wild = WILDCARD.search(glob)
        folder = glob[: wild.start()].rpartition("/")[0] if wild else glob
        pattern = posixpath.basename(glob)
        for name in self.repository.files(self.commit, *self._linked(folder or ".")):
            if fits(posixpath.basename(name), pattern) and _plain(name) and name not in self._links:
                (self.top / name).parent.mkdir(parents=True, exist_ok=True)
                (self.top / name).touch()

    def _linked(self, folder: str) -> list[str]:
        """Lay out the links that a glob in this folder may follow, and give every folder that it may then reach."""
        reached = [folder]
        for place in reached:
            for name, target in self.repository.folder_links(self.commit, place).items():
                reached += {target or "."} - {*reached}
                if _plain(name) and name not in self._links:
                    self._links.add(name)
                    (self.top / name).parent.mkdir(parents=True, exist_ok=True)
                    with suppress(OSError):  # Windows may allow no links, and then the checkout has none either.
                        (self.top / name).symlink_to(self.top / target, target_is_directory=True)
        return reached

    def name(self, path: Path) -> str | None:
        return path.resolve().relative_to(self.top).as_posix() if path.resolve().is_relative_to(self.top) else None

    def fill(self, paths: Iterable[Path]) -> None:
        names = {name: path for path in paths if (name := self.name(path))}
        for name, data in self.repository.read_all(self.commit, list(names)).items():
            names[name].write_bytes(log.stored(self.repository, data, f"{name} at commit {self.commit[:12]}"))


def _plain(name: str) -> bool:
    return not {"..", ""} & set(name.split("/"))
