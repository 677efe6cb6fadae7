"""manifest.json: the facts of one run, which would keep verdict.json from being the same bytes each time."""

import platform
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import msgspec

from gate.errors import GateError
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace

FORMAT = 1
FILENAME = "manifest.json"
_LIBRARIES = ("numpy", "scipy", "duckdb")


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format: int
    created: str
    command: tuple[str, ...]
    commit: str | None
    dirty: bool | None
    """None, like `commit`, where there is no repository to ask."""
    versions: dict[str, str]
    inputs: dict[str, str]


def render(workspace: Workspace, command: Sequence[str], inputs: Mapping[str, str], results: Iterable[Path]) -> bytes:
    try:
        commit, dirty = workspace.tree.commit, bool(workspace.dirt(results))
    except CannotTell:
        commit, dirty = None, None
    used = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    manifest = Manifest(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        command=("suregate", *command),
        commit=commit,
        dirty=dirty,
        versions={"suregate": version("suregate"), "python": platform.python_version(), **used},
        inputs=dict(sorted(inputs.items())),
    )
    return msgspec.json.format(msgspec.json.encode(manifest), indent=2) + b"\n"


def require_ours(path: Path) -> None:
    """Models and training runs have a manifest.json too."""
    if path.exists() and b'"suregate":' not in path.read_bytes():
        raise GateError(f"{path} is not suregate's, and would be overwritten. Choose another folder for --out.")
