"""Whole comparisons and a whole gate, from a table of items to the verdict."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import special

from benchmarks.calibration.simulation import ALPHA, Random, percent, seeded, table
from gate.items import ARM, ITEM, TASK, Items, Labels
from gate.items.metric import Metric
from gate.judge.gates import judge_gate
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.fields import TOLERANCE
from gate.spec.gate import Check, Gate
from gate.stats.sample import Floats
from gate.verdict import Outcome

RUNS = 1000


class Study(NamedTuple):
    """Each attempt's ability is standard normal: a share of its variance each from its task, item and training run."""

    name: str
    metric: str
    n: int
    tasks: int = 1
    paired: bool = False
    repeats: int = 1
    runs: int = 0
    candidates: int = 1
    unscored: float = 0.0
    statistic: str | None = None

    def abilities(self, random: Random, task: np.ndarray, run: np.ndarray) -> Floats:
        arms = self.candidates + 1
        difficulty = special.ndtri((np.arange(self.tasks) + 0.5) / self.tasks)
        of_tasks, of_items, of_runs = 0.3 * (self.tasks > 1), 0.5 * self.paired, 0.1 * bool(self.runs)
        shared = (of_tasks**0.5 * difficulty / (difficulty.std() or 1))[task]
        shared = shared + of_items**0.5 * np.tile(random.normal(size=self.n), self.repeats)
        own = of_runs**0.5 * random.normal(size=(arms, self.runs or 1))[:, run]
        return shared + own + (1 - of_tasks - of_items - of_runs) ** 0.5 * random.normal(size=(arms, len(task)))

    def items(self, random: Random, drop: float) -> Items:
        """The first candidate is worse by `drop`: absolute for scores, and relative for times."""
        item = np.tile(np.arange(self.n), self.repeats)
        task, run = item % self.tasks, item % (self.runs or 1)
        abilities = self.abilities(random, task, run)
        drops = drop * (np.arange(len(abilities)) == 1)[:, None]
        values = {
            "success": lambda: 1.0 * (special.ndtr(abilities) > 0.3 + drops),
            "score": lambda: special.ndtr(abilities) * (1 - 2 * drops),
            "time": lambda: np.exp(abilities / 4) * (1 + drops),
        }[self.metric]()
        values[random.random(values.shape) < self.unscored] = np.nan
        arm = np.repeat(np.arange(len(values)), len(item))
        columns = {ARM: arm, TASK: np.tile(task, len(values)), ITEM: np.tile(item, len(values))}
        columns["run"] = np.tile(run, len(values)) + arm * self.runs
        used = {ARM: True, TASK: self.tasks > 1, ITEM: self.paired, "run": self.runs > 0}
        labels = {name: labelled(codes) for name, codes in columns.items() if used[name]}
        meanings = {
            "time": Metric(name="time", better="lower", low=0, kind="time"),
            "score": Metric(name="score", low=0, high=1),
        }
        return Items(
            metrics={self.metric: values.ravel()},
            labels=labels,
            meanings=meanings,
        )

    def verdicts(self, drop: float, runs: int) -> Counter[Outcome]:
        random = seeded(self.name, drop)
        options = Comparison(baseline="0", cluster="run" if self.runs else None, statistic=self.statistic)
        evidence = (ItemEvidence(self.items(random, drop)) for _ in range(runs))
        return Counter(judge_gate("compare", Gate(compare=options), each, alpha=ALPHA).outcome for each in evidence)


STUDIES = (
    Study("rates, 100 items", "success", 100),
    Study("rates, 2,000 items", "success", 2000),
    Study("rates, 3 candidates, 500 items", "success", 500, candidates=3),
    Study("rates, 1,000 pairs", "success", 1000, paired=True),
    Study("rates, 300 pairs of 5 repeats", "success", 300, paired=True, repeats=5),
    Study("rates, 1,000 pairs, 2% unscored", "success", 1000, paired=True, unscored=0.02),
    Study("rates, 50 tasks of 100", "success", 5000, tasks=50),
    Study("rates, 10 tasks of 500 pairs", "success", 5000, tasks=10, paired=True),
    Study("rates, 5 training runs of 100", "success", 500, runs=5),
    Study("scores, 300 pairs", "score", 300, paired=True),
    Study("scores, 10 tasks of 100", "score", 1000, tasks=10),
    Study("mean times, 10 tasks of 100", "time", 1000, tasks=10),
    Study("median times, 1,000 pairs", "time", 1000, paired=True, statistic="median"),
)


def labelled(codes: np.ndarray) -> Labels:
    return Labels(codes, [str(code) for code in range(codes.max() + 1)])


def comparison_row(study: Study) -> list[str]:
    runs = RUNS // 2 if study.tasks > 1 else RUNS
    same, worse = study.verdicts(0, runs), study.verdicts(TOLERANCE, runs)
    shares = [f"{100 * count / runs:.0f}" for count in (same[Outcome.PASS], worse[Outcome.FAIL])]
    errors = percent(same[Outcome.FAIL] / runs, ALPHA, runs), percent(worse[Outcome.PASS] / runs, ALPHA / 2, runs)
    return [study.name, f"{runs:,}", errors[0], shares[0], errors[1], shares[1]]


def gate_row(name: str, on_threshold: set[int]) -> list[str]:
    """Four checks on 400 pairs. Those not on their threshold hold by a wide margin."""
    slack = [index not in on_threshold for index in range(4)]
    p90, mean = math.exp(0.5 * special.ndtri(0.9)), math.exp(0.5**2 / 2)
    gate = Gate(
        checks=(
            Check(name="floor", arm="1", metric="success", above=0.8 - 0.15 * slack[0]),
            Check(name="no drop", arm="1", metric="success", minus="0", above=-0.05 - 0.15 * slack[1]),
            Check(name="tail", arm="1", metric="time", statistic="p90", below=p90 * (1 + slack[2])),
            Check(name="cost", arm="1", metric="time", statistic="mean", below=mean * (1 + slack[3])),
        )
    )
    labels = {ARM: labelled(np.repeat([0, 1], 400)), ITEM: labelled(np.tile(np.arange(400), 2))}
    random, found = seeded(name), Counter[Outcome]()
    for _ in range(RUNS):
        skill, speed = 0.7 * random.normal(size=(2, 1, 400)) + 0.51**0.5 * random.normal(size=(2, 2, 400))
        successes = 1.0 * (special.ndtr(skill) < [[0.85], [0.8]])
        metrics = {"success": successes.ravel(), "time": np.exp(0.5 * speed).ravel()}
        evidence = ItemEvidence(Items(metrics=metrics, labels=labels))
        found[judge_gate("gate", evidence.resolve(gate), evidence, alpha=ALPHA).outcome] += 1
    most_passes, most_fails = (ALPHA / 2 if on_threshold else 1), len(on_threshold) * ALPHA / 2
    passes, fails = found[Outcome.PASS] / RUNS, found[Outcome.FAIL] / RUNS
    nominal = [f"{100 * most_passes:g}" if on_threshold else "", f"{100 * most_fails:g}"]
    return [name, percent(passes, most_passes, RUNS), nominal[0], percent(fails, most_fails, RUNS), nominal[1]]


def section() -> str:
    header = ["design", "runs", "no change: fail", "no change: pass", "drop: pass", "drop: fail"]
    gates = {
        "none": set(),
        "the floor": {0},
        "the drop": {1},
        "the p90": {2},
        "the mean": {3},
        "all four": {0, 1, 2, 3},
    }
    rows = [gate_row(name, indices) for name, indices in gates.items()]
    return f"""\
## Whole verdicts

`compare` with its defaults, task vetoes included, in percent. With no true change it should fail at most 5% of the
time. With a true drop of exactly the tolerance ({TOLERANCE}) it should pass at most 2.5% of the time. The other two
columns are its power, and the rest of the runs are inconclusive.

{table(header, map(comparison_row, STUDIES))}

A gate of four checks on 400 pairs: a floor on a rate, a margin on its drop, and ceilings on a p90 and a mean. A pass
needs every check, so more checks add no false passes. Any check can fail it, so each one on its threshold adds up to
2.5% of fails. {RUNS:,} runs a row.

{table(["checks whose true value is on the threshold", "pass", "at most", "fail", "at most"], rows)}
"""
