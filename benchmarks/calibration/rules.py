"""Ranges, vetoes, timings and the best of several, from a table of items to the verdict."""

from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import replace

from benchmarks.calibration.simulation import ALPHA, Random, percent, seeded, table
from benchmarks.calibration.verdicts import labelled
from gate.items import ARM, ITEM, PROCESS, TASK, Items
from gate.items.metric import Metric
from gate.judge.gates import judge_gate
from gate.judge.judged import Judged
from gate.measure.item_evidence import ItemEvidence
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate
from gate.verdict import Outcome

RATE = Metric(name="m", better="higher", low=0, high=1)
TIME = Metric(name="m", better="lower", low=0, kind="time")


def judged(scores: np.ndarray, meaning: Metric, labels: Mapping[str, np.ndarray], **options: object) -> Judged:
    """`scores` is arms by rows, or metrics by arms by rows. Each label is of one arm's rows; arm 0 is the baseline."""
    scores = scores.reshape(-1, *scores.shape[-2:]).astype(float)
    _, arms, size = scores.shape
    columns = {
        ARM: np.repeat(np.arange(arms), size),
        **{name: np.resize(own, arms * size) for name, own in labels.items()},
    }
    items = Items(
        metrics={f"m{index}": values.ravel() for index, values in enumerate(scores)},
        labels={name: labelled(codes) for name, codes in columns.items()},
        meanings={f"m{index}": replace(meaning, name=f"m{index}") for index in range(len(scores))},
    )
    gate = Gate(compare=Comparison(**{"baseline": "0"} | options))
    return judge_gate("compare", gate, ItemEvidence(items), alpha=ALPHA)


def shares(trial: Callable[[Random], Judged], runs: int, *seed: object) -> dict[str, float]:
    random = seeded(*seed)
    found = [trial(random) for _ in range(runs)]
    return {
        "pass": sum(one.outcome is Outcome.PASS for one in found) / runs,
        "fail": sum(one.outcome is Outcome.FAIL for one in found) / runs,
        "blocked": sum(one.outcome is not Outcome.PASS and not one.only_warns for one in found) / runs,
    }


def collapse_row(ranged: bool, runs: int = 1000) -> list[str]:
    """Scores near 90, of which 5% fall to 0: a drop of 4.5 points, or 5% of the baseline."""
    meaning = Metric(name="m", better="higher", low=0, high=100) if ranged else Metric(name="m", better="higher")

    def passes(n: int, lost: float) -> float:
        def trial(random: Random) -> Judged:
            scores = random.uniform(85, 95, n) + random.uniform(-2, 2, (2, n))
            scores[1, random.random(n) < lost] = 0
            return judged(scores, meaning, {ITEM: np.arange(n)}, noninferiority=4.5 if ranged else 0.05)

        return shares(trial, runs if lost else runs // 10, "collapse", ranged, n, lost)["pass"]

    cells = [f"{percent(passes(n, 0.05), ALPHA / 2, runs)} / {100 * passes(n, 0):.0f}" for n in (20, 50, 75, 100)]
    return ["`--range 0..100`" if ranged else "no range", *cells]


def flaky(random: Random, size: tuple[int, ...]) -> np.ndarray:
    """Two arms on the same items, 12% of which are coin flips, so that 6% differ between runs."""
    chances = random.choice([1, 0.5, 0], (*size[:-1], 1, size[-1]), p=[0.74, 0.12, 0.14])
    return random.random((*size[:-1], 2, size[-1])) < chances


def veto_rows(runs: int = 500) -> list[list[str]]:
    def metrics(n: int, fall: float) -> Callable[[Random], Judged]:
        def trial(random: Random) -> Judged:
            scores = flaky(random, (11, n))
            scores[5, 1] &= random.random(n) >= fall / 0.8
            return judged(scores, RATE, {ITEM: np.arange(n)})

        return trial

    def tasks(collapse: bool) -> Callable[[Random], Judged]:
        def trial(random: Random) -> Judged:
            scores = flaky(random, (400,))
            if collapse:
                scores[:, :10], scores[:, 10:400:39] = [[True], [False]], [[False], [True]]
            return judged(scores, RATE, {ITEM: np.arange(400), TASK: np.arange(400) // 10})

        return trial

    designs = {
        "ten other metrics, 150 items; one falls 25 points": (metrics(150, 0), metrics(150, 0.25)),
        "ten other metrics, 1,000 items; one falls 10 points": (metrics(1000, 0), metrics(1000, 0.1)),
        "40 tasks of 10 pairs; one falls from 10/10 to 0/10 while others gain as much": (tasks(False), tasks(True)),
    }
    return [
        [
            name,
            percent(shares(same, runs, name)["fail"], ALPHA, runs),
            f"{100 * shares(worse, runs // 5, name, 1)['fail']:.0f}",
        ]
        for name, (same, worse) in designs.items()
    ]


def process_row(processes: int, noise: float, runs: int = 400) -> list[str]:
    def timed(factor: float, **options: object) -> dict[str, float]:
        def trial(random: Random) -> Judged:
            levels = random.lognormal(0, noise, (2, processes, 1)) * [[[1]], [[factor]]]
            times = levels * random.lognormal(0, 0.03, (2, processes, 50))
            return judged(times.reshape(2, -1), TIME, {PROCESS: np.arange(2 * processes).repeat(50)}, **options)

        return shares(trial, runs if factor < 2 else runs // 4, "processes", processes, noise, factor)

    same, doubled, edge = timed(1), timed(2), timed(1.3, noninferiority=0.3)
    errors = percent(same["fail"], ALPHA, runs), percent(same["blocked"], ALPHA, runs)
    return [
        f"{processes}",
        f"{noise:.0%}",
        *errors,
        percent(edge["pass"], ALPHA / 2, runs),
        f"{100 * doubled['fail']:.0f}",
    ]


def ratio_row(statistic: str, runs: int = 200) -> list[str]:
    """Items differ with a sigma of 0.5, and each timing of one with 0.15."""

    def passes(n: int, factor: float, runs: int) -> float:
        def trial(random: Random) -> Judged:
            times = random.lognormal(0, 0.5, n) * random.lognormal(0, 0.15, (2, n)) * [[1], [factor]]
            return judged(times, TIME, {ITEM: np.arange(n)}, statistic=statistic, noninferiority=0.1)

        return shares(trial, runs, "ratio", statistic, n, factor)["pass"]

    n = next(n for n in np.geomspace(40, 640, 21).round().astype(int).tolist() if passes(n, 1, runs) >= 0.8)
    return [f"`{statistic}`", f"{n}", percent(passes(n, 1.1, 3 * runs), ALPHA / 2, 3 * runs)]


def best_row(runs: int = 400) -> list[str]:
    def trial(rates: list[float]) -> Callable[[Random], Judged]:
        def one(random: Random) -> Judged:
            wins = random.random((10, 200)) < np.array(rates)[:, None]
            return judged(wins, RATE, {}, baseline=None, min_lower_bound=0.7, best=True)

        return one

    level, rising = shares(trial([0.7] * 10), runs, "best"), shares(trial([0.3] * 9 + [0.85]), runs // 4, "best", 1)
    return [percent(level["pass"], ALPHA / 2, runs), f"{100 * rising['pass']:.0f}"]


def section() -> str:
    sizes = ["scores", "n = 20", "50", "75", "100"]
    timings = ["processes an arm", "noise", "same code: fail", "blocked", "on a 30% margin: pass", "doubled: fail"]
    false, true = best_row()
    return f"""\
## Ranges, vetoes and timings

**A rare collapse.** Paired scores near 90, judged with a margin. Each cell gives the passes, in percent, when 5% of the
items fall to 0, which is exactly the margin (1,000 runs), and when none does (100 runs).

{table(sizes, [collapse_row(True), collapse_row(False)])}

**Vetoes.** How often `compare` fails, in percent, with no change (500 runs) and with the harm that the row names (100
runs). 6% of the items differ between two runs.

{table(["design", "no change: fail", "harm: fail"], veto_rows())}

**Benchmark timings.** Each process times 50 rounds, and its level differs from the next one's by the noise. In percent,
of 400 runs; 100 for a doubling. The last row is a machine noisier than the assumed 10%, which one process cannot
reveal.

{table(timings, [process_row(*design) for design in ((1, 0.05), (3, 0.05), (5, 0.05), (10, 0.05), (1, 0.15))])}

**Paired timings.** The pairs at which a neutral change passes a 10% margin four times in five, on a grid with steps of
15%, and the passes at that size when the true ratio is on the margin (600 runs).

{table(["statistic", "pairs", "false passes"], [ratio_row("median-ratio"), ratio_row("median")])}

**The best of ten.** With `--best`, a floor of 70% and 200 items each, ten checkpoints that all sit on the floor pass
{false}% of the time (400 runs). One at 85% among nine poor ones passes {true}% of the time (100 runs).
"""
