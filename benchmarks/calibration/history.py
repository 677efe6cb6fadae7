"""How much a branch loses before the look back stops it, how often it blocks for nothing, and what pooling saves."""

import numpy as np
from scipy import special

from benchmarks.calibration.simulation import ALPHA, Random, percent, seeded, table
from gate.recorded.drift import CHANGES, Drift, Measure
from gate.stats.methods import Sample, estimator
from gate.stats.sample import Floats

HISTORIES = 200
TRIALS = 4000
SIZES = (500, 150)
FLIPS = 0.08
STEP = 0.005
GAIN = 0.10
MARGIN = 0.05


class Suite:
    """Items that always pass or always fail, and coin tosses: enough of those for `flips` to differ between runs."""

    def __init__(self, n: int, random: Random, *, flips: float = FLIPS, shock: float = 0.0) -> None:
        self.random, self.shock = random, shock
        tosses = round(2 * flips * n)
        self.chances = np.array([0.5] * tosses + [1.0] * round(0.75 * n - tosses / 2), dtype=float)
        self.chances = np.concatenate([self.chances, np.zeros(n - len(self.chances))])

    def run(self, chances: Floats) -> Floats:
        """A shock makes a share of all items fail in this run alone."""
        spared = 1 - abs(self.random.normal(0, self.shock)) if self.shock else 1
        return (self.random.random(len(chances)) < chances * spared).astype(float)

    def moved(self, *, down: float = 0.0, up: float = 0.0) -> Floats:
        """The chances after a change that breaks a share of all items and mends another, in expectation."""
        chances, n = self.chances.copy(), len(self.chances)
        for share, was in ((down, 1.0), (up, 0.0)):
            fit = np.flatnonzero(self.chances == was)
            count = min(int(share * n + self.random.random()), len(fit))
            chances[self.random.choice(fit, count, replace=False)] = 1 - was
        return chances


def stream(suite: Suite, *, earlier: int, down: float = 0.0, up: float = 0.0, gain: float = 0.0) -> tuple[float, int]:
    """The loss from the best level after 50 changes, and how many were blocked. Each merge is evaluated afresh."""
    runs = [suite.run(suite.chances) for _ in range(earlier)]
    if gain:
        suite.chances = suite.moved(up=gain)
        runs.append(suite.run(suite.chances))
    start, blocked = suite.chances.mean(), 0
    for _ in range(CHANGES):
        changed = suite.moved(down=down, up=up)
        if Drift(np.array(runs), suite.run(changed), Measure(), ALPHA).lost:
            blocked += 1
        else:
            suite.chances = changed
            runs.append(suite.run(changed))
    return start - suite.chances.mean(), blocked


def losses(n: int, histories: int = HISTORIES, **scenario: float) -> Floats:
    random = seeded("falling", n, scenario)
    return np.array([stream(Suite(n, random), down=STEP, **scenario)[0] for _ in range(histories)])


def false_blocks(n: int, histories: int = HISTORIES, *, earlier: int, shuffle: float = 0, shock: float = 0) -> float:
    random = seeded("steady", n, earlier, shuffle, shock)
    suites = (Suite(n, random, shock=shock) for _ in range(histories))
    return float(np.mean([stream(suite, earlier=earlier, down=shuffle, up=shuffle)[1] > 0 for suite in suites]))


def false_blocks_on_timings(n: int, histories: int = HISTORIES) -> float:
    """Unchanged code, on machines whose speeds differ by 5%."""
    random, blocked = seeded("machines", n), 0
    measure = Measure(higher=False, ends=(0, np.inf), timing=True)
    for _ in range(histories):
        logs = random.normal(0, 0.5, n) + random.normal(0, 0.05, (2 * CHANGES + 1, 1))
        runs, changes = np.split(np.exp(logs + random.normal(0, 0.02, logs.shape)), [CHANGES + 1])
        blocked += any(Drift(runs[: at + 1], change, measure, ALPHA).lost for at, change in enumerate(changes))
    return blocked / histories


def pass_rate(n: int, pooled: int, *, flips: float, drop: float = 0.0, trials: int) -> float:
    """How often a drop of `MARGIN` is ruled out. Each trial draws its items afresh, and a drop breaks steady ones."""
    random, passes = seeded("pooling", n, pooled, flips, drop), 0
    steady = 0.75 - flips
    for _ in range(trials):
        kinds = random.random(n)
        chances = np.where(kinds < steady, 1.0, np.where(kinds < steady + 2 * flips, 0.5, 0.0))
        baseline = random.binomial(pooled, chances) / pooled
        change = (random.random(n) < np.where(kinds < drop, 0.0, chances)).astype(float)
        found = estimator(Sample(change), Sample(baseline), statistic="rate", paired=True)
        passes += found.value > -MARGIN and found.p_value(-MARGIN) < ALPHA
    return passes / trials


def needed(pooled: int, flips: float) -> int:
    """The items at which 80% of neutral changes pass, from a straight line through the probits of five sizes."""
    rough = (2.8 / MARGIN) ** 2 * flips * (1 + 1 / pooled) / 2
    sizes = np.round(rough * np.array([0.9, 1.05, 1.2, 1.35, 1.5])).astype(int)
    rates = [pass_rate(int(n), pooled, flips=flips, trials=TRIALS // 2) for n in sizes]
    slope, start = np.polyfit(np.sqrt(sizes), special.ndtri(rates), 1)
    return round(((special.ndtri(0.8) - start) / slope) ** 2)


def _pooling_row(flips: float) -> list[str]:
    one, five = needed(1, flips), needed(5, flips)
    false = (pass_rate(n, 5, flips=flips, drop=MARGIN, trials=TRIALS) for n in (150, five))
    return [
        f"{flips:.0%}",
        str(one),
        str(five),
        f"{1 - five / one:.0%}",
        *(percent(x, ALPHA / 2, TRIALS) for x in false),
    ]


def section() -> str:
    falling = {
        "from the first recorded run": {"earlier": 1},
        "after 10 steady runs": {"earlier": 10},
        "straight after a 10-point gain": {"earlier": 10, "gain": GAIN},
    }
    steady = {
        "nothing changes, from the first run": {"earlier": 1},
        "nothing changes, after 10 runs": {"earlier": 10},
        "nothing changes, after 100 runs": {"earlier": 100},
        "each change breaks 0.2% of the items and mends as many": {"earlier": 10, "shuffle": 0.002},
        "each change breaks 2% of the items and mends as many": {"earlier": 10, "shuffle": 0.02},
        "each run fails a share of all items, 2% on average": {"earlier": 10, "shock": 0.025},
    }
    lost = [
        [name, *("{:.1f} ({:.1f})".format(*100 * np.quantile(losses(n, **how), [0.5, 0.9])) for n in SIZES)]
        for name, how in falling.items()
    ]
    blocked = [
        [name, *(percent(false_blocks(n, **how), ALPHA, HISTORIES) for n in SIZES)] for name, how in steady.items()
    ]
    timings = (percent(false_blocks_on_timings(n), ALPHA, HISTORIES) for n in SIZES)
    blocked.append(["a timing, with 5% between machines", *timings])
    sizes = [f"{n} items" for n in SIZES]
    pooling = ["flips", "one run", "five runs", "saved", "false passes, 150 items", "at the size for five"]
    return f"""## History

A suite scores 75%, and {FLIPS:.0%} of its items differ between two runs. {CHANGES} changes are proposed, and
each that the look back does not block is merged and evaluated afresh. No other rule blocks here.
Each cell is of {HISTORIES} such histories.

Each change loses half a point, so 25 points go if none is stopped. The cells give the points lost: the median, and in
brackets the 90th percentile.

{table(["the loss begins", *sizes], lost)}

With no true loss, this percentage of the histories meets a block. It should be at most {ALPHA:.0%}.

{table(["history", *sizes], blocked)}

The items with which 80% of neutral changes rule out a 5-point drop, against one run and against five pooled runs. The
false passes, in percent of {TRIALS:,} trials, are those of a true 5-point drop against five runs.

{table(pooling, map(_pooling_row, (FLIPS, 0.17)))}"""
