"""Write the example results: `python examples/generate.py`. They are generated, and come from no real model."""

import csv
import json
import random
from pathlib import Path

HERE = Path(__file__).parent
COUNTS = {
    "improvement": {"production": (120, 200), "candidate": (152, 200)},
    "regression": {"production": (164, 200), "candidate": (131, 200)},
    "underpowered": {"production": (7, 20), "candidate": (14, 20)},
}


def write_episodes(path: Path, successes: int, n: int, rng: random.Random) -> None:
    """In the shape of LeRobot's eval_info.json."""
    outcomes = rng.sample([True] * successes + [False] * (n - successes), n)
    episodes = ",\n".join(json.dumps({"episode_ix": i, "success": won}) for i, won in enumerate(outcomes))
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'{{"note": "generated example data", "per_episode": [\n{episodes}\n]}}\n')


def write_answers(folder: Path, rng: random.Random) -> None:
    """Two arms of a question-answering model on the same 600 questions, with latency by device."""
    questions = [(f"q{i:03}", rng.choice(["billing", "returns", "setup"]), rng.random()) for i in range(600)]
    folder.mkdir(parents=True, exist_ok=True)
    for arm, skill, speed in (("production", 0.80, 160), ("candidate", 0.85, 140)):
        with (folder / f"{arm}.csv").open("w", newline="") as file:
            rows = csv.writer(file, lineterminator="\n")
            rows.writerow(["task", "item", "device", "success", "latency_ms"])
            for index, (item, task, hardness) in enumerate(questions):
                phone = index % 2 == 0
                latency = round(rng.lognormvariate(0, 0.3) * speed * (1 if phone else 0.6))
                right = hardness + rng.gauss(0, 0.08) < skill
                rows.writerow([task, item, "phone" if phone else "laptop", int(right), latency])


def write_suite(folder: Path, rng: random.Random) -> None:
    """50 cases, each tried 6 times. `harmless` is as good as `main`; `harmful` breaks five cases that it solves."""
    chances = [1.0] * 38 + [0.5] * 5 + [0.0] * 7
    folder.mkdir(exist_ok=True)
    for arm, broken in (("main", 0), ("harmless", 0), ("harmful", 5)):
        with (folder / f"{arm}.csv").open("w", newline="") as file:
            rows = csv.writer(file, lineterminator="\n")
            rows.writerow(["case_id", "attempt", "success"])
            for case, chance in enumerate(chances):
                rows.writerows(
                    [f"c{case:02}", attempt, int(case >= broken and rng.random() < chance)] for attempt in range(6)
                )


if __name__ == "__main__":
    seeded = random.Random(1)
    for example, arms in COUNTS.items():
        for name, counts in arms.items():
            write_episodes(HERE / example / f"{name}.json", *counts, seeded)
    write_answers(HERE / "tiers" / "eval", seeded)
    write_suite(HERE / "suite", random.Random(2))
