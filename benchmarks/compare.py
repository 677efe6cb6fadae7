"""Comparing success rates"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT, SUREGATE, Case, verdikt


def episodes(folder: Path, counts: dict[str, int], n: int) -> str:
    """LeRobot files with these successes out of n; returns their glob."""
    folder.mkdir()
    rng = random.Random(n)
    for name, k in counts.items():
        outcomes = rng.sample([True] * k + [False] * (n - k), n)
        rewards = [float(won) for won in outcomes]
        metrics = {"sum_rewards": rewards, "max_rewards": rewards, "successes": outcomes, "video_paths": []}
        overall = {"pc_success": 100 * k / n, "n_episodes": n}
        task = {"task_group": "pusht", "task_id": 0, "metrics": metrics}
        document = {"per_task": [task], "per_group": {"pusht": overall}, "overall": overall}
        (folder / f"{name}.json").write_text(json.dumps(document))
    return f"{folder.name}/*.json"


def suite(path: Path, *, arms: int, tasks: int, n: int, ids: bool) -> str:
    rng = random.Random(tasks)
    rates = [rng.uniform(0.2, 0.95) for _ in range(tasks)]
    with path.open("w") as file:
        file.write(f"arm,task,{'item,' * ids}success\n")
        for arm in ("base", *(f"arm{i}" for i in range(1, arms))):
            for task, rate in enumerate(rates):
                file.writelines(f"{arm},t{task},{f'{i},' * ids}{int(rng.random() < rate)}\n" for i in range(n))
    return path.name


def changed(path: Path, *, n: int, better: int, worse: int) -> str:
    """Two arms on the same items, which differ on `better + worse` of them."""
    pairs = [(0, 1)] * better + [(1, 0)] * worse + [(int(item % 4 > 0),) * 2 for item in range(n - better - worse)]
    rows = (f"{arm},{item},{pair[at]}\n" for at, arm in enumerate(("base", "new")) for item, pair in enumerate(pairs))
    path.write_text("arm,item,success\n" + "".join(rows))
    return path.name


def cases(work: Path) -> Iterator[Case]:
    def beside(name: str, glob: str, speedup: float | None, repeats: int = 5) -> Case:
        arguments = ["compare", glob, "--baseline", "base"]
        return Case(
            name=name, ours=[SUREGATE, *arguments], theirs=[verdikt(), *arguments], speedup=speedup, repeats=repeats
        )

    def alone(name: str, glob: str, megabytes: float | None = None) -> Case:
        return Case(name=name, ours=[SUREGATE, "compare", glob, "--baseline", "base"], megabytes=megabytes, repeats=3)

    four = episodes(work / "four", {"base": 131, "a": 48, "b": 2, "c": 0}, 200)
    yield beside("four arms of 200", four, 8)
    yield beside("an undecided pair, n = 20", episodes(work / "twenty", {"base": 7, "new": 14}, 20), 10)
    yield beside("an undecided pair, n = 150", episodes(work / "some", {"base": 128, "new": 115}, 150), None, 3)
    yield beside("an undecided pair, n = 1,000", episodes(work / "thousand", {"base": 500, "new": 470}, 1000), 12, 3)
    yield beside("a decided pair, n = 1,000", episodes(work / "decided", {"base": 500, "new": 600}, 1000), 12, 3)
    yield alone("n = 1,000,000 per arm", episodes(work / "million", {"base": 500_000, "new": 499_500}, 10**6), 500)
    yield alone(
        "100 arms of 200", episodes(work / "arms", {"base": 120} | {f"a{i}": 100 + i // 2 for i in range(99)}, 200)
    )
    many, few = (suite(work / f"{arms}.csv", arms=arms, tasks=1, n=1000, ids=True) for arms in (300, 30))
    yield Case(
        name="300 paired arms of 1,000",
        ours=[SUREGATE, "compare", many, "--baseline", "base"],
        theirs=[SUREGATE, "compare", few, "--baseline", "base"],
        rival="30 such arms",
        speedup=1 / 10,
    )
    decided = changed(work / "decided.csv", n=100, better=22, worse=3)
    for better, worse in (9, 11), (4, 7), (12, 10):
        undecided = changed(work / "undecided.csv", n=100, better=better, worse=worse)
        yield Case(
            name=f"an undecided paired run of 100: {better} items better, {worse} worse",
            ours=[SUREGATE, "compare", undecided, "--baseline", "base"],
            exits=(2,),
            theirs=[SUREGATE, "compare", decided, "--baseline", "base"],
            rival="a decided one",
            speedup=1 / 2,
        )
    yield alone("5,000 tasks of 20, unpaired", suite(work / "tasks.csv", arms=2, tasks=5000, n=20, ids=False))
    yield alone("5,000 tasks of 20, paired", suite(work / "pairs.csv", arms=2, tasks=5000, n=20, ids=True))
    yield alone("50 arms on 5,000 tasks of 10", suite(work / "all.csv", arms=50, tasks=5000, n=10, ids=False))
    program = f"import gate; print(gate.compare('{four}', baseline='base'))"
    yield Case(name="four arms of 200, by the Python API", ours=[sys.executable, "-c", program])
    tiers = [SUREGATE, "run", "--config", "examples/tiers/gate.yml", "--source", "examples/tiers"]
    yield Case(name="`run`: three tiers on 600 paired items", ours=tiers, cwd=ROOT)
