"""Write two runs of a support bot: `python examples/support/generate.py`. They come from no real model or judge."""

import csv
import random
from itertools import product
from pathlib import Path

HERE = Path(__file__).parent
GOODS = ["a kettle", "a desk lamp", "a rain jacket", "a backpack", "a toaster", "a yoga mat", "a wall clock", "a fan"]
DAYS = range(2, 61, 3)
QUESTIONS = random.Random(0).sample(list(product(DAYS, GOODS)), len(DAYS) * len(GOODS))
LIMIT = 30
"""The shop takes returns for this many days. The pull request's bot tends to say 14."""


def answer(days: int, limit: int) -> str:
    return f"Yes, within {limit} days." if days <= limit else f"No, the limit is {limit} days."


def write(path: Path, forgets: float, speed: float, rng: random.Random) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["item", "input", "output", "reason", "error", "success", "recall", "latency_ms", "cost_usd"])
        for number, (days, good) in enumerate(QUESTIONS, 1):
            item = [f"q{number:03}", f"Can I return {good} after {days} days?"]
            if path.stem == "pr" and number == 12:
                rows.writerow([*item, "", "", "Timed out after 60 s", "", "", "", ""])
                continue
            slips = random.Random(-number).random() < 0.07 or rng.random() < (forgets if 14 < days <= LIMIT else 0.01)
            limit = 14 if slips else LIMIT
            reason = "Matches the policy." if limit == LIMIT else f"The policy allows {LIMIT} days, not {limit}."
            recall = round(min(1, random.Random(number).uniform(0.7, 1.05) + rng.gauss(0, 0.03)), 2)
            costs = round(rng.lognormvariate(0, 0.25) * 800 * speed), round(rng.gauss(0.004, 0.0004), 5)
            rows.writerow([*item, answer(days, limit), reason, "", int(limit == LIMIT), recall, *costs])


if __name__ == "__main__":
    seeded = random.Random(1)
    write(HERE / "main.csv", 0.02, 1.0, seeded)
    write(HERE / "pr.csv", 0.6, 1.6, seeded)
