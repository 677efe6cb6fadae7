"""What --out stores: verdict.json, its reports, and in manifest.json the facts that differ from run to run."""

import platform
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import msgspec

from gate.errors import GateError
from gate.files import write_together, write_whole
from gate.git import digests
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.paths import is_inside
from gate.reports import record
from gate.rulings import Ruling
from gate.verdict import Outcome, Verdict

FORMAT = 1
FILENAME = "manifest.json"
VERDICT, DIAGNOSTIC, SUPERSEDED, PAGE = "verdict.json", "diagnostic.json", "superseded.json", "report.html"
PATIENCE = 20
"""The seconds for which a run waits for another to finish writing."""
_GENERATOR = b'<meta name="generator" content="suregate report">'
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
    reports: dict[str, str] = {}
    """The digests of the reports that were stored with the verdict, by which the next run knows them."""


class _Listed(msgspec.Struct):
    reports: dict[str, str] = {}


class _Earlier(msgspec.Struct):
    """What tells a verdict of any release from a user's own file."""

    format: int
    verdict: Outcome
    exit_code: int
    looks: list[object] = []


def withdraw(out: Path, *, diagnostic: bool = False) -> None:
    """Before a run begins, so that one that ends in an error, or is killed, leaves no earlier verdict on show."""
    if out.is_dir():
        with _alone(out):
            _withdraw(out, diagnostic=diagnostic)


def store(verdict: Verdict, ruling: Ruling, out: Path, workspace: Workspace) -> None:
    """All the files or none. A diagnostic replaces nothing that stands beside a verdict."""
    name = DIAGNOSTIC if verdict.diagnostic else VERDICT
    files: dict[str, str | bytes] = {name: record.render(verdict)}
    read = {**ruling.rules, **{name: given for ran in ruling.gates for name, given in ran.inputs.items()}}
    paths = [given for given in read.values() if isinstance(given, Path)]
    digests.in_threads(_digest, paths)
    reports = _reports(ruling)
    manifest = _manifest(workspace, verdict.command, {name: _digest(one) for name, one in read.items()}, paths, reports)
    out.mkdir(parents=True, exist_ok=True)
    with _alone(out):
        _withdraw(out, diagnostic=verdict.diagnostic)
        if (out / name).exists() and (out / name).stat().st_size:
            raise _not_ours(out / name)
        if not (verdict.diagnostic and (out / VERDICT).exists()):
            earlier = _earlier_reports(out)
            # Reports that lie among the evidence may be evidence themselves.
            if not any(path.resolve().is_relative_to(out.resolve()) for path in paths):
                for path in earlier:
                    path.unlink()
            files |= {FILENAME: manifest, **reports}
        write_together({out / name: content for name, content in files.items()})
        if not verdict.diagnostic and _may_give_way(out / SUPERSEDED, verdict.looks):
            (out / SUPERSEDED).unlink(missing_ok=True)


def store_error(verdict: Verdict, out: Path) -> None:
    """For the action, whose folder may be all that a later workflow sees of the run."""
    out.mkdir(parents=True, exist_ok=True)
    with _alone(out):
        _withdraw(out, diagnostic=False)
        # Beside an earlier run's manifest, this verdict would seem to be that run's.
        if not ((out / VERDICT).exists() or (out / FILENAME).exists()):
            write_whole(out / VERDICT, record.render(verdict))


def _withdraw(out: Path, *, diagnostic: bool) -> None:
    if _earlier(out / DIAGNOSTIC):
        (out / DIAGNOSTIC).unlink()
    if diagnostic:
        return
    if earlier := _earlier(out / VERDICT):
        if _may_give_way(out / SUPERSEDED, earlier.looks):
            (out / VERDICT).replace(out / SUPERSEDED)
        elif earlier.looks:
            raise _not_ours(out / SUPERSEDED)
        else:
            (out / VERDICT).unlink()
    if (out / PAGE).is_file() and _GENERATOR in (out / PAGE).read_bytes()[:500]:
        (out / PAGE).unlink()


def _may_give_way(path: Path, looks: Sequence[object]) -> bool:
    """A verdict with looks may be the only record that a test split is spent, so only another such replaces it."""
    kept = _earlier(path)
    return bool(looks or not kept.looks) if kept else not path.exists()


def _earlier(path: Path) -> _Earlier | None:
    try:
        return msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=_Earlier) if path.is_file() else None
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _earlier_reports(out: Path) -> list[Path]:
    """Those that are still as suregate wrote them. Models and training runs have a manifest.json too."""
    path = out / FILENAME
    if not path.exists():
        return []
    if b'"suregate":' not in (data := path.read_bytes()):
        raise _not_ours(path)
    try:
        listed = msgspec.json.decode(data, type=_Listed).reports
    except msgspec.DecodeError:
        return []
    inside = {out / name: digest for name, digest in listed.items() if is_inside(out / name, out.resolve())}
    return [report for report, digest in inside.items() if report.is_file() and _digest(report.read_bytes()) == digest]


def _not_ours(path: Path) -> GateError:
    return GateError(f"{path} is not suregate's, and would be overwritten. Choose another folder for --out.")


@contextmanager
def _alone(out: Path) -> Iterator[None]:
    """One run at a time changes the folder. Making a folder is the one lock that every file system has."""
    lock, deadline = out / ".suregate.lock", time.monotonic() + PATIENCE
    while True:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise GateError(f"another run is writing to {out}. If none is, remove {lock}.") from None
            time.sleep(0.01)
    try:
        yield
    finally:
        lock.rmdir()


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
    workspace: Workspace,
    command: Sequence[str],
    inputs: Mapping[str, str],
    results: Iterable[Path],
    reports: Mapping[str, bytes],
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
        reports={name: _digest(data) for name, data in reports.items()},
    )
    return msgspec.json.format(msgspec.json.encode(manifest), indent=2) + b"\n"
