"""A history of 2,000 runs"""

import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import SUREGATE, Case
from gate.items import Items, Run, labels
from gate.recorded.recording import to_files

RUNS = 2000
ITEMS = 1000
BRANCH = "eval-history"

Draw = Callable[[np.random.Generator], dict[str, np.ndarray]]
CHANCES = np.resize([1.0] * 67 + [0.5] * 16 + [0.0] * 17, ITEMS)
KINDS: dict[str, Draw] = {
    "pass or fail": lambda random: {"success": (random.random(ITEMS) < CHANCES).astype(float)},
    "the same with a time in whole milliseconds": lambda random: {
        "success": (random.random(ITEMS) < CHANCES).astype(float),
        "latency_ms": random.lognormal(7, 0.5, ITEMS).round(),
    },
    "a score with many digits": lambda random: {"score": random.random(ITEMS)},
}
_sizes: dict[str, float] = {}


def git(folder: Path, *arguments: str, given: bytes = b"") -> str:
    return subprocess.run(["git", *arguments], cwd=folder, input=given, check=True, capture_output=True).stdout.decode()


def commit_text(branch: str, number: int, files: dict[str, bytes]) -> bytes:
    """One commit, as `git fast-import` reads it."""
    header = f"commit refs/heads/{branch}\ncommitter test <test@example.invalid> {1_700_000_000 + number} +0000\n"
    added = (b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(data), data) for name, data in files.items())
    return header.encode() + b"data 6\nChange\n" + b"".join(added)


def repository(folder: Path, runs: int, draw: Draw, *, judged: bool = False) -> Path:
    """A commit on main for each run, and each run as a commit of the history's branch. HEAD is one commit further."""
    folder.mkdir()
    git(folder, "init", "-b", "main")
    code = (commit_text("main", number, {"app.py": b"%d" % number}) for number in range(runs + 1))
    git(folder, "fast-import", given=b"".join(code))
    git(folder, "reset", "--hard")
    random, stream = np.random.default_rng(runs), []
    columns = {
        "arm": labels.constant("new", ITEMS),
        "item": labels.encode(f"case-{item}" for item in range(ITEMS)),
        "content": labels.encode(map(labels.digest, range(ITEMS))),
    }
    settings = {f"judge of {labels.digest(item)}": "some-model" for item in range(ITEMS * judged)}
    for number, commit in enumerate(git(folder, "rev-list", "--reverse", "main^").split()):
        items = Items(metrics=draw(random), labels=columns, runs={"new": (Run(settings=settings),)})
        files = to_files(items, suite="default", commit=commit)
        stream.append(commit_text(BRANCH, number, files))
    git(folder, "fast-import", given=b"".join(stream))
    git(folder, "repack", "-adf")
    return folder


def kilobytes_a_run(folder: Path, runs: int) -> float:
    """All that a clone of the branch holds in its pack and index, the list of items included."""
    clone = folder.with_name(f"{folder.name}.git")
    git(folder, "clone", "--bare", "--single-branch", "--branch", BRANCH, folder.as_uri(), str(clone))
    return sum(path.stat().st_size for path in (clone / "objects" / "pack").iterdir()) / runs / 1000


def cases(work: Path) -> Iterator[Case]:
    draw = KINDS["pass or fail"]
    long = repository(work / "long", RUNS, draw)
    _sizes["pass or fail"] = kilobytes_a_run(long, RUNS)
    for place, (name, other) in enumerate(list(KINDS.items())[1:]):
        _sizes[name] = kilobytes_a_run(repository(work / f"short-{place}", RUNS // 10, other), RUNS // 10)
    judged = repository(work / "judged", RUNS // 10, draw, judged=True)
    _sizes["pass or fail with a judge named for each item"] = kilobytes_a_run(judged, RUNS // 10)
    for seed, arm in enumerate(("old", "new")):
        scores = draw(np.random.default_rng(seed))["success"]
        rows = (f"case-{item},{labels.digest(item)},{score:.0f}\n" for item, score in enumerate(scores))
        (long / f"{arm}.csv").write_text("item,doc_hash,success\n" + "".join(rows))
    git(long, "worktree", "add", str(work / "folder"), BRANCH)
    two_files = [SUREGATE, "compare", "old.csv", "new.csv", "--baseline", "old"]
    for name, flags in (("a branch", ["--history-branch", BRANCH]), ("a folder", ["--history", "../folder"])):
        ours = [SUREGATE, "compare", "new.csv", *flags]
        yield Case(
            name=f"1,000 items against {name}", ours=ours, theirs=two_files, rival="two files", speedup=0.5, cwd=long
        )
    page = [SUREGATE, "history", "--history-branch", BRANCH, "--format", "html"]
    yield Case(name="`history` as HTML, the last 200 commits", ours=page, cwd=long, repeats=3)


def remarks() -> str:
    sizes = "; ".join(f"{size:.1f} KB for {name}" for name, size in _sizes.items())
    return f"A run of 1,000 items adds to a packed clone: {sizes}. The target is under 10 KB."
