"""Each command, small and large"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import SUREGATE, Case
from examples.tma.experiments import commit, start_repository

METRICS = 20


def answers(path: Path, items: int, *, attempts: int = 1, metrics: int = 0) -> None:
    """JSON lines of items that are mostly always or never solved, with further scores in 0..1."""
    chances = np.random.default_rng(items).beta(0.4, 0.2, items).repeat(attempts)
    random = np.random.default_rng(list(path.name.encode()))
    solved = (random.random(len(chances)) < chances).tolist()
    scores = random.beta(5, 2, (len(chances), metrics)).round(4).tolist()
    with path.open("w") as file:
        for row, (success, own) in enumerate(zip(solved, scores, strict=True)):
            record = {"item": f"case-{row // attempts}", "attempt": row % attempts, "success": success}
            file.write(json.dumps(record | {f"grade{number}": score for number, score in enumerate(own)}) + "\n")


def cases(work: Path) -> Iterator[Case]:
    for items in 200, 50_000:
        start_repository(folder := work / str(items))
        (folder / ".gitignore").write_text("*\n!.gitignore\n")
        commit(folder, "Ignore the results")
        for arm in "base", "new":
            answers(folder / f"{arm}.jsonl", items)
            answers(folder / f"{arm}.attempts", items // 5, attempts=5)
            answers(folder / f"{arm}.grades", items // 5, metrics=METRICS)
        yield from _in(folder, items)


def _in(folder: Path, items: int) -> Iterator[Case]:
    def case(name: str, *command: str, count: int = items, **more: object) -> Case:
        return Case(name=f"{name}, {count:,} items", ours=command, cwd=folder, repeats=3, **more)

    def both(suffix: str) -> tuple[str, ...]:
        return f"base=base.{suffix}", f"new=new.{suffix}", "--baseline=base"

    def removing(name: str) -> partial[None]:
        return partial(shutil.rmtree, folder / name, ignore_errors=True)

    files = {name: str(folder / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    inputs = files | {"INPUT_RESULTS": "*.jsonl", "INPUT_BASELINE": "base", "INPUT_OUT": "out"}
    api = sys.executable, "-c"
    grades = [f"--metric=grade{number}" for number in range(METRICS)]
    yield case("`compare`", SUREGATE, "compare", *both("jsonl"))
    yield case("the action, with `out`", SUREGATE, "action", env=inputs)
    yield case("`gate.compare`", *api, "import gate; print(gate.compare('*.jsonl', baseline='base'))", exits=(0,))
    fixed = "compare", *both("attempts"), "--fixed-suite"
    yield case("`compare --fixed-suite`, 5 attempts", SUREGATE, *fixed, count=items // 5)
    many = "compare", *both("grades"), *grades, "--higher-is-better"
    yield case(f"`compare` on {METRICS} metrics", SUREGATE, *many, count=items // 5)
    yield case("`ingest`", SUREGATE, "ingest", "*.jsonl", exits=(0,))
    yield case("`init`", SUREGATE, "init", "*.jsonl", "--baseline=base", exits=(0,), before=removing(".github"))
    removing(".github")()
    record = "import gate; gate.record('base.jsonl', history='runs')"
    yield case("`gate.record`", *api, record, exits=(0,), before=removing("runs"))
    yield case("`record`", SUREGATE, "record", "base.jsonl", "--history=runs", exits=(0,), before=removing("runs"))
    subprocess.run(["git", "switch", "--quiet", "--create", "change"], cwd=folder, check=True)
    (folder / ".gitignore").write_text("*\n")
    commit(folder, "Make a change")
    yield case("`compare --history`", SUREGATE, "compare", "new.jsonl", "--history=runs")
    yield case("`history`", SUREGATE, "history", "--history=runs", exits=(0,))
