"""What --out stores: verdict.json, its reports, and in manifest.json the facts that differ from run to run."""

import platform
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import msgspec

from gate.errors import GateError
from gate.files import write_together
from gate.git import digests
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.reports import record
from gate.rulings import Ruling
from gate.verdict import Verdict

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


def store(verdict: Verdict, ruling: Ruling, out: Path, workspace: Workspace) -> None:
    """All the files or none. A diagnostic replaces nothing that stands beside a verdict."""
    files: dict[str, str | bytes] = {
        "diagnostic.json" if verdict.diagnostic else "verdict.json": record.render(verdict)
    }
    if not (verdict.diagnostic and (out / "verdict.json").exists()):
        _require_ours(out / FILENAME)
        read = {**ruling.rules, **{name: given for ran in ruling.gates for name, given in ran.inputs.items()}}
        paths = [given for given in read.values() if isinstance(given, Path)]
        digests.in_threads(_digest, paths)
        inputs = {name: _digest(given) for name, given in read.items()}
        files |= {FILENAME: _manifest(workspace, verdict.command, inputs, paths), **_reports(ruling)}
    write_together({out / name: content for name, content in files.items()})


def _digest(given: Path | bytes) -> str:
    if isinstance(given, bytes):
        return digests.bytes_digest(given)
    if given.is_dir():
        return digests.pin(given)
    return f"sha256:{digests.file_digest(given)}" if given.is_file() else "a stream"


def _reports(ruling: Ruling) -> dict[str, bytes]:
    """Where several gates have reports, each gets a folder."""
    having = {re.sub(r"[^\w-]", "_", ran.judged.name): ran.reports for ran in ruling.gates if ran.reports}
    return {f"{gate}/" * (len(having) > 1) + name: data for gate, own in having.items() for name, data in own.items()}


def _manifest(
    workspace: Workspace, command: Sequence[str], inputs: Mapping[str, str], results: Iterable[Path]
) -> bytes:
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


def _require_ours(path: Path) -> None:
    """Models and training runs have a manifest.json too."""
    if path.exists() and b'"suregate":' not in path.read_bytes():
        raise GateError(f"{path} is not suregate's, and would be overwritten. Choose another folder for --out.")
