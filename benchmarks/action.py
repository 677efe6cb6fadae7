"""The action"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.compare import episodes
from benchmarks.harness import PEER, ROOT, SUREGATE, Case, verdikt

ENGINE = os.environ.get("SUREGATE_ENGINE", "docker")
IMAGE = "localhost/suregate:benchmark"
RESULTS = "twenty/*.json"
INPUTS = {"INPUT_RESULTS": RESULTS, "INPUT_BASELINE": "base"}


def cases(work: Path) -> Iterator[Case]:
    episodes(work / "twenty", {"base": 7, "new": 14}, 20)
    files = {name: str(work / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    gate = f"compare '{RESULTS}' --baseline base"
    yield Case(
        name="the step, once installed: an undecided pair at n = 20",
        ours=[SUREGATE, "action"],
        theirs=[verdikt(), "compare", RESULTS, "--baseline", "base"],
        exits=(0,),
        env=INPUTS | files,
    )
    install = 'export RUNNER_TEMP=$(mktemp -d "$WORK/XXXXXX") && bash "$ROOT/composite/install"'
    step = f'{install} && "$RUNNER_TEMP"/*/bin/python -I -m gate action'
    cold = INPUTS | files | {"ROOT": str(ROOT), "WORK": str(work), "PYTHON": sys.executable, "PIP_NO_CACHE_DIR": "1"}
    their_install = (
        f'venv=$(mktemp -d "$WORK/XXXXXX") && "$PYTHON" -m venv "$venv" && "$venv/bin/pip" install -q {PEER}'
    )
    yield Case(
        name="composite form: a cold install and the step",
        ours=["bash", "-c", step],
        theirs=["bash", "-c", f'{their_install} && "$venv/bin/verdikt" {gate}'],
        rival="verdikt-eval, installed by pip",
        speedup=10,
        exits=(0,),
        repeats=3,
        env=cold,
    )
    duckdb.sql("SELECT if(i < 20, 'base', 'new') AS arm, i % 3 > 0 AS success FROM range(40) t(i)").write_parquet(
        str(work / "rows.parquet")
    )
    yield Case(
        name="the same on a Parquet file, for which the step installs DuckDB",
        ours=["bash", "-c", step],
        exits=(0,),
        env=cold | {"INPUT_RESULTS": "rows.parquet"},
    )
    if _has_engine():
        build = [ENGINE, "build", "--no-cache", "--network=host", f"--tag={IMAGE}", ROOT]
        yield Case(name="container form: a cold build", ours=build, exits=(0,), seconds=7)
        mounted = [f"--volume={work}:/github/workspace:ro", "--workdir=/github/workspace", "--network=none"]
        run = [ENGINE, "run", "--rm", *mounted, *(f"--env={name}" for name in INPUTS), IMAGE]
        yield Case(name="container form: the step", ours=run, exits=(0,), env=INPUTS)


def remarks() -> str:
    if not _has_engine():
        return "The container form was not measured: it needs Docker, or `scripts/standin`."
    base = next(line.split()[1] for line in (ROOT / "Dockerfile").read_text().splitlines() if line.startswith("FROM"))
    standin = " The base here is the stand-in that `scripts/standin` builds." if ENGINE == "podman" else ""
    return (
        f"The image adds {_megabytes(IMAGE) - _megabytes(base):,.0f} MB to `{base}`, uncompressed.{standin}\n"
        "Cold times include downloading the packages, which depends on the network, but not pulling the base image.\n"
        f"The container's rows give the memory of the `{ENGINE}` command and the processes that it waits for."
    )


def _has_engine() -> bool:
    return bool(shutil.which(ENGINE)) and subprocess.run([ENGINE, "info"], capture_output=True).returncode == 0


def _megabytes(image: str) -> float:
    return int(subprocess.check_output([ENGINE, "image", "inspect", "--format={{.Size}}", image])) / 1e6
