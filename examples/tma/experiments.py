"""Experiment folders, built in the order that the gates demand."""

import os
import subprocess
from functools import partial

from gate.git.digests import file_digest
from gate.proofs.content import content_digest

from . import stand_ins
from .estimators import classical, fit_naive, naive
from .files import write_json, write_predictions, write_truth
from .simulator import simulate

TRUTH = "test.f32pack"


def git(repository, *arguments):
    """Git, without the user's identity, hooks or signing key, and deaf to any repository that the shell is in."""
    identity = ("-c", "user.name=TMA example", "-c", "user.email=tma@example.invalid")
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.check_output(["git", *identity, *arguments], cwd=repository, env=env, text=True).strip()


def start_repository(repository):
    """Truth and predictions stay out of git: the plan and the verdict hold their digests."""
    repository.mkdir(parents=True, exist_ok=True)
    git(repository, "init", "--quiet", "--initial-branch=main")
    (repository / ".gitignore").write_text(f"{TRUTH}\npredictions/\n")


def commit(folder, message):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")


def trained_naive():
    return fit_naive(simulate(300, seed=0))


def pipeline_experiment(folder, scenarios):
    """For G0: the solver in both modes, and naive from two separate fits."""
    write_truth(folder / TRUTH, scenarios)
    predict = partial(write_predictions, scenarios=scenarios, digest=file_digest(folder / TRUTH))
    for mode in ("final", "per_timestep"):
        predict(folder / "predictions" / f"classical-{mode}.ndjson", "classical", classical, mode=mode)
    for name in ("naive-1", "naive-2"):
        fit = trained_naive()
        write_json(folder / "models" / name / "fit.json", fit)
        predict(folder / "predictions" / f"{name}.ndjson", "naive", partial(naive, **fit), mode="final")
    commit(folder, f"Fit naive for {folder.name}")


def model_experiment(folder, scenarios, *, solver=classical):
    """For G1 and G2: commit the plan and the decision, then train, then predict."""
    write_truth(folder / TRUTH, scenarios)
    write_json(folder / "plan.json", {"dataset": {"digests": {TRUTH: content_digest(folder / TRUTH)}}})
    write_json(folder / "decision.json", {"carried": list(stand_ins.MODELS)})
    trained_at = commit(folder, f"Plan {folder.name}")

    for model in stand_ins.MODELS:
        manifest = {"id": model, "git_commit": trained_at, "git_dirty": False, "config": stand_ins.config(model)}
        write_json(folder / "models" / model / "manifest.json", manifest)
    commit(folder, f"Record the models of {folder.name}")
    predict_all(folder, scenarios, solver=solver)


def predict_all(folder, scenarios, *, solver=classical):
    """The predictions of naive, classical and each model on the folder's truth."""
    fit = trained_naive()
    estimators = {"naive": partial(naive, **fit), "classical": solver}
    estimators |= {model: stand_ins.estimator(model, fit) for model in stand_ins.MODELS}
    digest = file_digest(folder / TRUTH)
    for name, estimate in estimators.items():
        write_predictions(folder / "predictions" / f"{name}.ndjson", name, estimate, scenarios, digest=digest)
