"""Store a verdict, with its manifest and its reports."""

from pathlib import Path

from gate import run_facts
from gate.files import write_together
from gate.git import digests
from gate.git.workspace import Workspace
from gate.pipeline.session import Found
from gate.reports import record


def store(found: Found, out: Path, workspace: Workspace) -> None:
    """All the files or none. A diagnostic replaces nothing that stands beside a verdict."""
    verdict = found.verdict
    files: dict[str, str | bytes] = {
        "diagnostic.json" if verdict.diagnostic else "verdict.json": record.render(verdict)
    }
    if not (verdict.diagnostic and (out / "verdict.json").exists()):
        run_facts.require_ours(out / run_facts.FILENAME)
        paths = [given for given in found.inputs.values() if isinstance(given, Path)]
        digests.in_threads(_digest, paths)
        inputs = {name: _digest(given) for name, given in found.inputs.items()}
        files |= {run_facts.FILENAME: run_facts.render(workspace, verdict.command, inputs, paths), **found.reports}
    write_together({out / name: content for name, content in files.items()})


def _digest(given: Path | bytes) -> str:
    if isinstance(given, bytes):
        return digests.bytes_digest(given)
    if given.is_dir():
        return digests.pin(given)
    return f"sha256:{digests.file_digest(given)}" if given.is_file() else "a stream"
