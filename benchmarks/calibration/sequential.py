"""Error rates and costs of `watch`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from benchmarks.calibration.simulation import ALPHA, percent, seeded, table
from gate.stats.distributions import Floats
from gate.stats.sequential.betting import SHARES, WEIGHTS, Betting
from gate.stats.sequential.boundary import boundary
from gate.stats.sequential.looks import Scores, Signal, Test, stops

BUDGET = 200
RUNS, LENGTH = 20_000, 600
NULL_RATES, ALPHAS = (0.05, 0.2, 0.5, 0.9), (0.05, 0.01)
GRID = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)
BEST_PEER = {
    (0.24, 0.655): (26.4, 1.0),
    (0.01, 0.24): (35.8, 1.0),
    (0.35, 0.70): (37.8, 1.0),
    (0.50, 0.65): (125.3, 0.80),
    (0.90, 0.98): (112.7, 0.90),
}
"""The fewest mean episodes measured in any other tool at this budget, with its power."""

Rule = Callable[[int], tuple[np.ndarray, np.ndarray]]
"""After n pairs, by the two arms' counts: where the run is won, and where it ends."""


def enumerated(rule: Rule, rates: Sequence[tuple[float, float]], max_n: int, *, paired: bool) -> tuple[Floats, Floats]:
    """The mean n and the chance of a win, summed over every path. A paired rule counts the pairs won and lost."""
    old, new = np.array(rates).T[:, :, None, None]
    running, mean, won = np.ones((len(rates), 1, 1)), np.zeros(len(rates)), np.zeros(len(rates))
    for n in range(1, max_n + 1):
        mean += running.sum(axis=(1, 2))
        after, both = np.zeros((len(rates), n + 1, n + 1)), slice(0, n) if paired else slice(1, n + 1)
        after[:, :-1, :-1] += running * ((1 - new) * (1 - old))
        after[:, 1:, :-1] += running * (new * (1 - old))
        after[:, :-1, 1:] += running * ((1 - new) * old)
        after[:, both, both] += running * (new * old)
        wins, ends = rule(n)
        won += after[:, wins].sum(axis=1)
        running = np.where(ends | (after < 1e-30), 0, after)
    return mean, won


def exact_rule(alpha: float, max_n: int, *, paired: bool) -> Rule:
    found = boundary(alpha, max_n, paired)

    def rule(n: int) -> tuple[np.ndarray, np.ndarray]:
        own, other = np.ogrid[: n + 1, : n + 1]
        lead, total = own - other, np.minimum(own + other, n * (2 - paired))
        wins = found.wins[n, total]
        return lead >= wins, (abs(lead) >= wins) | (abs(lead) < found.hopes[n, total])

    return rule


def betting_rule(bets: Floats, goal: float, weights: Floats | None = None) -> Rule:
    won, lost = np.ogrid[: BUDGET + 1, : BUDGET + 1]
    reached = np.average([(1 + bet) ** won * (1 - bet) ** lost for bet in bets], axis=0, weights=weights) >= goal
    wins = reached & (won > lost)
    return lambda n: (wins[: n + 1, : n + 1], (wins | wins.T)[: n + 1, : n + 1])


def signals(test: Test, draw: Callable[[], tuple[Floats, Floats]], batches: int, margin: float = 0, every: int = 1):
    """The shares of runs that end as better, and as worse."""
    runs = (draw() for _ in range(batches))
    found = np.concatenate([stops(test, Scores(new, old, old), margin, every=every)[1] for new, old in runs])
    return float(np.mean(found == Signal.BETTER)), float(np.mean(found == Signal.WORSE))


def null_errors(test: Test, rate: float) -> tuple[float, float]:
    random = seeded("watch", rate)
    return signals(test, lambda: tuple((random.random((2, RUNS // 20, LENGTH)) < rate).astype(float)), 20)


def _errors(rates: tuple[float, float], alpha: float) -> str:
    return " / ".join(percent(rate, alpha / 2, RUNS, digits=2) for rate in rates)


def _null_rows() -> Iterator[list[object]]:
    for alpha in ALPHAS:
        tests = {"open-ended": Betting(alpha), f"`--max-n {LENGTH}`": boundary(alpha, LENGTH, False)}
        for name, test in tests.items():
            yield [name, alpha, *(_errors(null_errors(test, rate), alpha) for rate in NULL_RATES)]


def _harder_rows() -> Iterator[list[str]]:
    random, shape = seeded("watch designs"), (RUNS // 20, BUDGET)

    def successes(rate: float | Floats) -> Floats:
        return (random.random(shape) < rate).astype(float)

    def opposed() -> tuple[Floats, Floats]:
        return (new := successes(0.5)), 1 - new

    def tasks() -> tuple[Floats, Floats]:
        return successes(np.resize([0.6, 0.4, 0.7, 0.3], BUDGET)), successes(np.resize([0.5, 0.5, 0.5, 0.5], BUDGET))

    betting, unpaired, paired = Betting(ALPHA), boundary(ALPHA, BUDGET, False), boundary(ALPHA, BUDGET, True)
    designs = {
        "`--margin 0.1`, 70% against 80%": (betting, lambda: (successes(0.7), successes(0.8)), 0.1, 1),
        "`--partial`, a steady 0.1 against 10% successes": (
            betting,
            lambda: (np.full(shape, 0.1), successes(0.1)),
            0,
            1,
        ),
        "paired, never agreeing": (betting, opposed, 0, 1),
        "paired, never agreeing, `--max-n`": (paired, opposed, 0, 1),
        "four tasks whose changes cancel": (betting, tasks, 0, 4),
        "four tasks whose changes cancel, `--max-n`": (unpaired, tasks, 0, 4),
    }
    for name, (test, draw, margin, every) in designs.items():
        yield [name, _errors(signals(test, draw, 20, margin, every), ALPHA)]


def _costs(rates: Sequence[tuple[float, float]]) -> Iterator[tuple[tuple[float, float], ...]]:
    """For each pair of rates, the mean n and power of: the boundary, the paired one, the betting test, Verdikt's."""
    rules = (
        (exact_rule(ALPHA, BUDGET, paired=False), False),
        (exact_rule(ALPHA, BUDGET, paired=True), True),
        (betting_rule(SHARES, 2 / ALPHA, WEIGHTS), True),
        (betting_rule(np.linspace(-0.85, 0.85, 35), 1 / ALPHA), True),
    )
    columns = [zip(*enumerated(rule, rates, BUDGET, paired=paired), strict=True) for rule, paired in rules]
    return zip(*columns, strict=True)


def standing(ours: tuple[float, float], theirs: tuple[float, float]) -> str:
    if ours[0] > theirs[0] * 1.05 or ours[1] < theirs[1] - 0.02:
        return "**missed**"
    behind = [name for name, worse in (("n", ours[0] > theirs[0]), ("power", ours[1] < theirs[1] - 0.005)) if worse]
    return f"close, behind in {' and '.join(behind)}" if behind else "ahead"


def _cost_table(rates: Sequence[tuple[float, float]], *, best: bool) -> str:
    rows = []
    for pair, costs in zip(rates, _costs(rates), strict=True):
        shown = (*costs, BEST_PEER[pair]) if best else costs
        rows.append(
            [f"{pair[0]}, {pair[1]}", *(f"{n:.1f}, {power:.3f}" for n, power in shown), standing(shown[0], shown[-1])]
        )
    header = ["rates", "`--max-n`", "`--max-n`, paired", "open-ended", "Verdikt", *["best peer"] * best, "result"]
    return table(header, rows)


def section() -> str:
    return f"""\
## Sequential tests

How often `watch` calls the candidate better / worse when the arms are equal, in percent of {RUNS:,} runs of {LENGTH}
episodes with a look after each. Each may be half of alpha.

{table(["test", "alpha", *(f"rate {rate}" for rate in NULL_RATES)], _null_rows(), labels=2)}

The same on the threshold in other designs, over {BUDGET} episodes at alpha {ALPHA}:

{table(["design", "better / worse"], _harder_rows())}

### Episodes and power

Each cell is the mean episodes per arm and the power, for independent outcomes, a budget of {BUDGET} and a two-sided
alpha of {ALPHA}, by exact enumeration. The Verdikt column enumerates its rule: 35 constant bets from -0.85 to 0.85. The
best peer's figures are recorded measurements, not computed here. `--max-n` has missed a cell if it takes 5% more
episodes than the last column before the result, or has 0.02 less power.

{_cost_table(list(BEST_PEER), best=True)}

The whole grid, beside Verdikt:

{_cost_table(list(combinations(GRID, 2)), best=False)}
"""
