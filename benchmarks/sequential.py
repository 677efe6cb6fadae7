"""Planning and sequential tests"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import SUREGATE, Case, verdikt


def _runs(folder: Path, n: int, *rates: float) -> list[Path]:
    folder.mkdir()
    random, paths = np.random.default_rng(n), [folder / f"{name}.json" for name in "ab"]
    for path, rate in zip(paths, rates, strict=True):
        successes = (random.permutation(n) < rate * n).tolist()
        metrics = {"successes": successes, "max_rewards": random.random(n).tolist(), "sum_rewards": [1.0] * n}
        task = {"task_group": "pusht", "task_id": 0, "metrics": metrics}
        path.write_text(json.dumps({"per_task": [task], "per_group": {}, "overall": {"n_episodes": n}}))
    return paths


def cases(work: Path) -> Iterator[Case]:
    def beside(name: str, *arguments: str | Path, speedup: float | None = None, repeats: int = 3) -> Case:
        ours, theirs = [SUREGATE, *arguments], [verdikt(), *arguments]
        return Case(name=name, ours=ours, theirs=theirs, speedup=speedup, repeats=repeats)

    yield beside("`plan`, 35% against 70%", "plan", "--p0=0.35", "--mde=0.35", speedup=8)
    yield beside("`plan`, 35% against 50%", "plan", "--p0=0.35", "--mde=0.15", speedup=8)
    yield beside("`plan`, 60% against 70%", "plan", "--p0=0.6", "--mde=0.1", speedup=8)
    yield beside("`plan --budget 200`", "plan", "--p0=0.35", "--budget=200", speedup=8)
    barnard = "plan", "--p0=0.35", "--mde=0.35", "--test=barnard"
    yield beside("`plan --test barnard`, 35% against 70%", *barnard, speedup=50, repeats=1)
    yield Case(name="`plan`, 90% against 92%", ours=[SUREGATE, "plan", "--p0=0.9", "--mde=0.02"])
    yield Case(name="the same with Barnard's test", ours=[SUREGATE, "plan", "--p0=0.9", "--mde=0.02", "--test=barnard"])

    level, apart = _runs(work / "level", 200, 0.01, 0), _runs(work / "apart", 200, 0.01, 0.655)
    long, large = _runs(work / "long", 1000, 0.5, 0.5), _runs(work / "large", 100_000, 0.5, 0.5)
    yield beside("`watch`, 200 episodes", "watch", *apart)
    yield beside("`watch`, 100,000 episodes", "watch", *large)
    yield beside("`watch --replay` that stops early, 200 episodes", "watch", *apart, "--replay")
    yield beside("`watch --replay` that never stops, 200 episodes", "watch", *level, "--replay", speedup=20)
    yield beside("`watch --replay` of equal arms, 1,000 episodes", "watch", *long, "--replay", speedup=20, repeats=1)
    for budget in 200, 2000:
        yield Case(name=f"`watch --max-n {budget}`", ours=[SUREGATE, "watch", *level, f"--max-n={budget}"], repeats=3)
    for budget in 323, 2000:
        margin = [SUREGATE, "watch", *long, "--baseline=a", "--margin=0.05", f"--max-n={budget}"]
        yield Case(name=f"`watch --margin 0.05 --max-n {budget}`", ours=margin, repeats=3)
