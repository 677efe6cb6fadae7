"""What a step tells GitHub's runner: outputs, the job summary and annotations."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gate.reports import escape
from gate.verdict import Outcome, Verdict

ANNOTATION_LIMIT = 4000
LINKED = 10
"""The most earlier runs that a summary or comment links to."""


def outputs(verdict: Verdict) -> str:
    return f"verdict={verdict.verdict}\nexit-code={verdict.exit_code}\nrequired-n={verdict.required_n or ''}\n"


def append(environment: Mapping[str, str], variable: str, text: str) -> None:
    """Add to the file that the runner names in `variable`."""
    if path := environment.get(variable):
        with Path(path).open("ab") as file:
            file.write(text.encode())


def attempt_link(environment: Mapping[str, str], text: str, run: int, attempt: int) -> str:
    repository = "/".join(environment.get(f"GITHUB_{name}", "") for name in ("SERVER_URL", "REPOSITORY"))
    return f"[{text}]({repository}/actions/runs/{run}/attempts/{attempt})"


def earlier_attempts(environment: Mapping[str, str], attempt: int) -> str:
    """Where no comment has kept their verdicts, a re-run still shows."""
    run = int(environment.get("GITHUB_RUN_ID") or 0)
    links = [attempt_link(environment, str(one), run, one) for one in range(1, attempt)[-LINKED:]]
    return f"**This is attempt {attempt} on this commit** (earlier: {', '.join(links)})" if links else ""


def annotation(level: str, title: str, message: str) -> str:
    """A workflow command. `title` is ours; `message` may hold users' text."""
    lines = (escape.plain(line).replace("%", "%25") for line in message[:ANNOTATION_LIMIT].split("\n"))
    return f"::{level} title={title}::{'%0A'.join(lines)}"


def annotations(verdict: Verdict) -> list[str]:
    if verdict.verdict is Outcome.PASS:
        return []
    message = "\n".join(filter(None, (verdict.reason, verdict.advice)))
    return [annotation("error" if verdict.blocks else "warning", f"suregate {verdict.verdict}", message)]


@contextmanager
def handed_over(out: Path | None, workspace: Path) -> Iterator[None]:
    """Give what the container's root writes in `out` to the workspace's owner, whose next checkout must delete it."""
    if out is None or os.name != "posix" or os.geteuid() != 0:
        yield
        return
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    before = _files(out)
    try:
        yield
    finally:
        owner = workspace.stat()
        for path in [*filter(Path.exists, made), *(path for path, _ in _files(out) - before)]:
            os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def _files(folder: Path) -> set[tuple[Path, int]]:
    return {(path, path.lstat().st_ino) for path in folder.glob("*")}
