"""Write three rounds of a choice among checkpoints. The results are generated, and come from no real model."""

from pathlib import Path

import numpy as np

RATES = {"production": 0.5, "step-10k": 0.3, "step-20k": 0.55, "step-30k": 0.85, "step-40k": 0.75}
ROUNDS = (
    (list(RATES), range(18)),
    (["step-30k", "step-40k"], range(18, 53)),
    (["production", "step-30k"], range(53, 103)),
)

if __name__ == "__main__":
    random = np.random.default_rng(3)
    for number, (arms, seeds) in enumerate(ROUNDS, start=1):
        rows = (f"{arm},{seed},{int(random.random() < RATES[arm])}\n" for arm in arms for seed in seeds)
        Path(__file__).with_name(f"round-{number}.csv").write_text("arm,seed,success\n" + "".join(rows))
