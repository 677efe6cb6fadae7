"""Time whole processes, side by side."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEER = "verdikt-eval==0.3.1"
PEER_ENVIRONMENT = Path(os.environ.get("SUREGATE_PEER_VENV", ROOT / "build" / "peer"))
SUREGATE = str(Path(sys.executable).with_name("suregate"))
ENOUGH_SECONDS = 3
"""A command is not run again once its runs have taken this long."""

Command = Sequence[str | Path]


@dataclass(frozen=True, kw_only=True)
class Case:
    """One row of the results. `exits` are the exit codes at which our command has done the job."""

    name: str
    ours: Command
    exits: tuple[int, ...] = (0, 1, 2)
    theirs: Command | None = None
    rival: str = "verdikt-eval"
    speedup: float | None = None
    """The target for their time over ours; 1/3 means at most three times as long."""
    seconds: float | None = None
    """The target for our time, where nothing stands beside it."""
    megabytes: float | None = None
    """The target for our peak memory."""
    repeats: int = 5
    before: Callable[[], object] = lambda: None
    """Undoes what a run did, so that the next has the same work."""
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def verdikt() -> str:
    """The peer's command, installed in an environment of its own."""
    command = PEER_ENVIRONMENT / "bin" / "verdikt"
    if not command.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_ENVIRONMENT], check=True)
        subprocess.run([PEER_ENVIRONMENT / "bin" / "pip", "install", "--quiet", PEER], check=True)
    return str(command)


def measure(case: Case, command: Command, *, exits: Sequence[int], cwd: Path) -> Timing:
    """The median wall time and the peak memory of a command.

    GNU time reports the memory, since a child forked from this process would inherit its peak.
    """
    seconds, megabytes = [], []
    while len(seconds) < case.repeats and sum(seconds) < ENOUGH_SECONDS:
        case.before()
        with tempfile.NamedTemporaryFile("r") as usage:
            start = time.perf_counter()
            done = subprocess.run(
                ["time", "--quiet", "--format=%M", f"--output={usage.name}", *command],
                cwd=case.cwd or cwd,
                env={**os.environ, "PYTHONDONTWRITEBYTECODE": "", **case.env},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            seconds.append(time.perf_counter() - start)
            megabytes.append(int(usage.read()) * 1024 / 1e6)
        if done.returncode not in exits or "Traceback" in done.stderr:
            raise RuntimeError(f"{case.name}: {command[0]} exited {done.returncode}\n{done.stderr[-2000:]}")
    return Timing(statistics.median(seconds), max(megabytes))
