"""Take generated data through G0, G1 and G2 in a new git repository."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from .experiments import TRUTH, commit, model_experiment, pipeline_experiment, predict_all, start_repository
from .files import write_truth
from .simulator import simulate

GATES = {
    "G0": ("is the pipeline right? 200 noise-free scenarios", pipeline_experiment, {"count": 200}),
    "G1": ("have the models learned? 700 scenarios", model_experiment, {"count": 700, "sigmas_deg": (0.5,)}),
    "G2": (
        "are they useful? 1,200 noisier scenarios, with dropouts",
        model_experiment,
        {"count": 1200, "sigmas_deg": (1, 2), "dropout": 0.1},
    ),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m examples.tma", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a new or empty folder (default: a temporary one)")
    parser.add_argument("--rescore", action="store_true", help="show an inconclusive G2 and its re-score instead")
    given = parser.parse_args()
    repository = given.folder or Path(tempfile.mkdtemp(prefix="tma-example-"))
    if repository.exists() and (not repository.is_dir() or any(repository.iterdir())):
        parser.error(f"{repository} is in use. Name a new or empty folder.")
    start_repository(repository)
    print("The data are simulated, and the five models are stand-ins. Naive and classical are real.")
    code = rescore(repository) if given.rescore else all_gates(repository)
    print(f"\nThe experiments, reports and verdicts are in {repository}.")
    return code


def all_gates(repository):
    for seed, (gate, (question, build, split)) in enumerate(GATES.items(), start=1):
        source = f"experiments/example-{gate.lower()}"
        print(f"\n{gate}: {question}")
        build(repository / source, simulate(seed=seed, **split))
        if code := decide(repository, gate, source):
            return code
    return 0


def rescore(repository):
    first, second = "experiments/example-g2", "experiments/example-g2-rescore"
    print("\nG2 on 700 scenarios, too few of them at 1 degree of noise")
    model_experiment(repository / first, simulate(700, seed=4, sigmas_deg=(0.5, 1, 2, 3)))
    decide(repository, "G2", first)

    print("\nThe one re-score: the same models, on 1,600 scenarios from a new seed")
    scenarios = simulate(1600, seed=5, sigmas_deg=(0.5, 1, 2, 3))
    write_truth(repository / second / TRUTH, scenarios)
    if code := suregate(repository, "rescore", first, second):
        return code
    commit(repository, "Order the re-score")
    predict_all(repository / second, scenarios)
    return decide(repository, "G2", second)


def decide(repository, gate, source):
    code = suregate(repository, "run", gate, "--preset", "tma", "--source", source, "--out", f"{source}/gate")
    commit(repository, f"Record the verdict of {gate}")
    return code


def suregate(repository, *arguments):
    print(f"$ suregate {' '.join(arguments)}", flush=True)
    return subprocess.call([sys.executable, "-m", "gate", *arguments], cwd=repository)


if __name__ == "__main__":
    sys.exit(main())
