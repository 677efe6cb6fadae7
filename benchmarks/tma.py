"""TMA gates"""

import os
import subprocess
import sys
from functools import partial

from benchmarks.harness import ROOT, SUREGATE, Case
from examples.tma.experiments import TRUTH, commit, model_experiment, pipeline_experiment, start_repository
from examples.tma.files import write_truth
from examples.tma.simulator import simulate
from examples.tma.stand_ins import noisy_truth

RIVAL = (sys.executable, ROOT / "benchmarks" / "tma_plain.py")
RIVAL_NAME = "json + scipy.stats.bootstrap"


def g2(work, count, *, dt):
    """A case for a whole G2 with provenance. The solver is a stand-in here, since only the files' size matters."""
    repository = work / f"g2-{count}"
    source = repository / "experiments" / "bench-g2"
    start_repository(repository)
    scenarios = simulate(count, seed=count, sigmas_deg=(1, 2), dropout=0.1, dt=dt)
    model_experiment(source, scenarios, solver=noisy_truth("classical", 1))
    os.sync()  # Or the verdict's fsync would wait for these files too.
    size = sum(path.stat().st_size for path in source.glob("predictions/*"))
    case = partial(
        Case,
        name=f"G2, {count:,} scenarios, 7 estimators, {size / 1e6:,.0f} MB of predictions",
        ours=[SUREGATE, "run", "G2", "--preset", "tma", "--out", work / "out"],
        exits=(0,),
        cwd=repository,
        rival=RIVAL_NAME,
    )
    return source, case


def cases(work):
    start_repository(work / "g0")
    pipeline_experiment(work / "g0" / "experiments" / "bench-g0", simulate(1000, seed=1))
    g0 = [SUREGATE, "run", "G0", "--preset", "tma"]
    yield Case(name="G0, 1,000 scenarios", ours=g0, exits=(0,), cwd=work / "g0")

    source, case = g2(work, 1500, dt=30)
    yield case(theirs=[*RIVAL, source], repeats=3)

    source, case = g2(work, 10_000, dt=10)
    yield case(theirs=[*RIVAL, source], speedup=15, megabytes=1500, repeats=2)
    score = [SUREGATE, "score", source, "--out", work / "out", "--compare-to", "classical:per_timestep"]
    yield Case(name="`score` of the same files, with a comparison", ours=score, exits=(0,), repeats=3)

    first, fresh = "experiments/first", "experiments/fresh"
    start_repository(repository := work / "rescore")
    model_experiment(repository / first, simulate(700, seed=4, sigmas_deg=(0.5, 1, 2, 3)))
    judge = [SUREGATE, "run", "G2", "--preset", "tma", "--source", first, "--out", f"{first}/gate"]
    subprocess.run(judge, cwd=repository, stdout=subprocess.DEVNULL)
    commit(repository, "Record the verdict")
    write_truth(repository / fresh / TRUTH, simulate(1600, seed=5, sigmas_deg=(0.5, 1, 2, 3)))
    rescore = [SUREGATE, "rescore", first, fresh]
    yield Case(name="`rescore`, on a split of 1,600 scenarios", ours=rescore, exits=(0,), repeats=1, cwd=repository)


def remarks():
    return (
        "Our G2 includes git, the digests of every input and all report files. The plain script, "
        "`benchmarks/tma_plain.py`, computes only the same 138 intervals."
    )
