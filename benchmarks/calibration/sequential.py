"""Error rates and costs of `watch`."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace
from scipy import stats

from benchmarks.calibration.simulation import ALPHA, percent, seeded, table
from gate import plan
from gate.stats.distributions import Floats
from gate.stats.sequential.betting import SHARES, WEIGHTS
from gate.stats.sequential.boundary import boundary
from gate.stats.sequential.floor import least_counts
from gate.stats.sequential.halving import shortlist
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.margin import one_side
from gate.stats.sequential.stopping import Signal, StoppingRule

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
MARGINS = (
    (True, 0.08, 0.05),
    (True, 0.06, 0.06),
    (True, 0.13, 0.07),
    (True, 0.27, 0.12),
    (False, 0.93, 0.08),
    (False, 0.72, 0.15),
)
"""Whether the arms are paired, their discordance if so and else their rate, and the margin."""
FLOORS = ((0.5, 0.68), (0.75, 0.85), (0.9, 0.96), (0.97, 0.995))
EFFECTS = (2.3, 2.9, 3.5)
"""In standard errors at the end of the budget. Smaller and larger ones lose less to the futility stop."""
CHECKPOINTS = {
    "rising from 20% to 74%, against 55%": ((0.2, 0.35, 0.46, 0.54, 0.6, 0.65, 0.68, 0.71, 0.73, 0.74), 0.55, 200),
    "a peak of 85%, against 72%": ((0.5, 0.64, 0.73, 0.79, 0.83, 0.85, 0.82, 0.78, 0.75, 0.7), 0.72, 250),
    "one at 62%, nine at 45%, against 45%": ((0.45,) * 4 + (0.62,) + (0.45,) * 5, 0.45, 200),
    "all at 60%, against 60%": ((0.6,) * 10, 0.6, 200),
}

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


def budgeted(max_n: int, *, alpha: float = ALPHA, **asked) -> StoppingRule:
    return StoppingRule(alpha=alpha, max_n=max_n, binary=True, **asked)


def signals(rule: StoppingRule, draw: Callable[[], tuple[Floats, Floats]], batches: int, every: int = 1):
    """The shares of runs that end as better, and as worse."""
    runs = (draw() for _ in range(batches))
    found = np.concatenate([rule.stops(Scores(new, old, old), every=every)[1] for new, old in runs])
    return float(np.mean(found == Signal.BETTER)), float(np.mean(found == Signal.WORSE))


def null_errors(rule: StoppingRule, rate: float) -> tuple[float, float]:
    random = seeded("watch", rate)
    return signals(rule, lambda: tuple((random.random((2, RUNS // 20, LENGTH)) < rate).astype(float)), 20)


def _errors(rates: tuple[float, float], alpha: float) -> str:
    return " / ".join(percent(rate, alpha / 2, RUNS, digits=2) for rate in rates)


def _null_rows() -> Iterator[list[object]]:
    for alpha in ALPHAS:
        tests = {"open-ended": StoppingRule(alpha=alpha), f"`--max-n {LENGTH}`": budgeted(LENGTH, alpha=alpha)}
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

    def uneven(*rates: float) -> Callable[[], tuple[Floats, Floats]]:
        return lambda: (successes(np.resize(rates, BUDGET)), successes(np.resize([0.9, 0.8, 0.7, 0.8], BUDGET)))

    betting, unpaired, paired = StoppingRule(alpha=ALPHA), budgeted(BUDGET), budgeted(BUDGET, paired=True)
    margin, floor = budgeted(BUDGET, margin=0.1), budgeted(BUDGET, margin=None, floor=0.7)
    designs = {
        "`--margin 0.1`, 70% against 80%": (replace(betting, margin=0.1), lambda: (successes(0.7), successes(0.8)), 1),
        "`--partial`, a steady 0.1 against 10% successes": (betting, lambda: (np.full(shape, 0.1), successes(0.1)), 1),
        "paired, never agreeing": (betting, opposed, 1),
        "paired, never agreeing, `--max-n`": (paired, opposed, 1),
        "four tasks whose changes cancel": (betting, tasks, 4),
        "four tasks whose changes cancel, `--max-n`": (unpaired, tasks, 4),
        "four tasks that lose 10 points each, `--margin 0.1 --max-n`": (margin, uneven(0.8, 0.7, 0.6, 0.7), 4),
        "four tasks, of which one loses 40 points, the same": (margin, uneven(0.9, 0.4, 0.7, 0.8), 4),
        "the same, paired": (replace(margin, paired=True), uneven(0.9, 0.4, 0.7, 0.8), 4),
        "a floor of 70%, four tasks from 40% to 90%": (replace(floor, max_n=None), uneven(0.9, 0.4, 0.7, 0.8), 4),
        "the same, `--max-n`": (floor, uneven(0.9, 0.4, 0.7, 0.8), 4),
    }
    for name, (rule, draw, every) in designs.items():
        yield [name, _errors(signals(rule, draw, 20, every), ALPHA)]


def pair_chances(own: float, other: float, *, paired: bool) -> Floats:
    """The chance that a pair adds to neither count, the other's, its own, or both; by [own, other]."""
    if paired:
        return np.array([[1 - own - other, other], [own, 0]])
    return np.outer([1 - own, own], [1 - other, other])


def crossing(wins: np.ndarray, chances: Floats, *, every: int = 1) -> tuple[float, float]:
    """The chance that a run reaches wins[n, other count] at some look, and its mean n, summed over every path."""
    running, won, mean, max_n = np.ones((1, 1)), 0.0, 0.0, len(wins) - 1
    for n in range(1, max_n + 1):
        mean += running.sum()
        after = np.zeros((n + 1, n + 1))
        for (own, other), chance in np.ndenumerate(chances):
            after[own : n + own, other : n + other] += chance * running
        if n % every == 0 or n == max_n:
            reached = np.arange(n + 1)[:, None] >= wins[n, : n + 1]
            won += after[reached].sum()
            after[reached] = 0
        running = np.where(after < 1e-30, 0, after)
    return won, mean


def _margin_rows() -> Iterator[list[object]]:
    for paired, rate, margin in MARGINS:
        own = rate / 2 if paired else rate
        design = {"p0": 0.5, "discordance": rate} if paired else {"p0": rate}
        fixed = plan(**design, noninferiority=margin, alpha=ALPHA).required_n
        budget = 323 if (paired, rate, margin) == MARGINS[0] else int(1.15 * fixed)
        side = one_side(ALPHA, budget, -margin, paired)
        equal = pair_chances(own, own, paired=paired)
        (power, mean), (last, _) = crossing(side.wins, equal), crossing(side.wins, equal, every=budget)
        lost = (own - margin / 2, own + margin / 2) if paired else (own - margin, own)
        false = crossing(side.wins, pair_chances(*lost, paired=paired))[0] if min(lost) >= 0 else np.nan
        name = f"paired, {rate:.0%} discordant" if paired else f"unpaired, {rate:.0%}"
        figures = (f"{100 * share:.1f}" for share in (power, last))
        yield [name, margin, fixed, budget, *figures, f"{mean:.0f}", f"{100 * false:.2f}", f"{100 * side.error:.2f}"]


def _floor_rows() -> Iterator[list[object]]:
    for floor, rate in FLOORS:
        fixed = plan(p0=rate, min_lower_bound=floor, alpha=ALPHA).required_n
        budget = int(1.15 * fixed)
        wins = np.tile(np.append(1, least_counts(ALPHA, budget, floor)[0])[:, None], budget + 1)
        (power, mean), (false, _) = (crossing(wins, pair_chances(each, 0, paired=True)) for each in (rate, floor))
        yield [floor, rate, fixed, budget, f"{100 * power:.1f}", f"{mean:.0f}", f"{100 * false:.2f}"]


def outcomes(random: np.random.Generator, new: float, old: float, shape: tuple[int, int], shared: float = 0) -> Scores:
    """In a `shared` part of the pairs, both arms have the same luck."""
    luck, other = random.random((2, *shape))
    baseline = 1.0 * (np.where(random.random(shape) < shared, luck, other) < old)
    return Scores(1.0 * (luck < new), baseline, baseline)


def futility_costs(rule: StoppingRule, rate: float, shared: float, runs: int) -> tuple[list[float], float, float]:
    """The budget that arms on the threshold use, without the stop, with it, and with ten looks; and the power lost.

    The loss of `better`, and of `worse`, is the largest over three effects, each run with and without the stop.
    """
    random, budget = seeded("futility", rule.max_n, rate), rule.max_n
    eager, edge = replace(rule, futility=True), rule.floor or rate - rule.margin
    level = outcomes(random, edge, rate, (runs, budget), shared)
    used = [rule.stops(level)[0], eager.stops(level)[0], eager.stops(level, every=-(-budget // 10))[0]]

    def loss(sign: int, signal: Signal, errors: float) -> float:
        new = edge
        for _ in range(8):
            variance = new * (1 - new)
            if not rule.floor:
                variance += rate * (1 - rate) - 2 * shared * (min(new, rate) - new * rate)
            new = np.clip(edge + sign * errors * np.sqrt(variance / budget), 0, 1)
        apart = outcomes(random, new, rate, (runs, budget), shared)
        return float(np.mean(rule.stops(apart)[1] == signal) - np.mean(eager.stops(apart)[1] == signal))

    better = max(loss(1, Signal.BETTER, errors) for errors in EFFECTS)
    worse = max(loss(-1, Signal.WORSE, errors) for errors in EFFECTS)
    return [float(each.mean()) / budget for each in used], better, worse


def _futility_rows() -> Iterator[list[object]]:
    designs = {
        "unpaired, 35%": (budgeted(100), 0.35, 0),
        "unpaired, 62%": (budgeted(200), 0.62, 0),
        "unpaired, 88%": (budgeted(300), 0.88, 0),
        "unpaired, 45%, a small budget": (budgeted(40), 0.45, 0),
        "paired, 70%, 17% discordant": (budgeted(250, paired=True), 0.7, 0.6),
        "paired, 80%, 8% discordant": (budgeted(500, paired=True), 0.8, 0.75),
        "betting test, 55%": (StoppingRule(alpha=ALPHA, max_n=120), 0.55, 0),
        "`--margin 0.1`, 65% against 75%": (budgeted(300, margin=0.1), 0.75, 0),
        "a floor of 80%, at 80%": (budgeted(150, margin=None, floor=0.8), 0.8, 0),
    }
    for name, (rule, rate, shared) in designs.items():
        used, *losses = futility_costs(rule, rate, shared, RUNS // 2)
        yield [name, rule.max_n, *(f"{100 * share:.1f}" for share in (*used, *losses))]


def choice_costs(rates: Sequence[float], old: float, budget: int, runs: int) -> dict[str, tuple[float, ...]]:
    """By halving and by running all in full: the episodes, the share of passes, of false ones, and the points missed.

    In full, the best candidate passes by Fisher's test at alpha over the number of candidates.
    """
    random, truth = seeded("choice", rates, budget), np.array(rates)
    chosen, spent = np.zeros(runs, int), np.zeros(runs)
    for run in range(runs):
        draws = 1.0 * (random.random((len(rates), 2 * budget)) < truth[:, None])
        found = shortlist({str(arm): scores for arm, scores in enumerate(draws)}, budget)
        chosen[run], spent[run] = int(found.kept[0]), found.n + sum(found.dropped.values())
    fresh = outcomes(random, truth[chosen, None], old, (runs, budget))
    at, found_signals = budgeted(budget, futility=True).stops(fresh)
    counts, base = random.binomial(budget, truth, (runs, len(rates))), random.binomial(budget, old, runs)
    best = counts.max(axis=1)
    fisher = stats.hypergeom.sf(best - 1, 2 * budget, best + base, budget) <= ALPHA / 2 / len(rates)

    def summary(episodes: float, arms: np.ndarray, passed: np.ndarray) -> tuple[float, ...]:
        return episodes, passed.mean(), (passed & (truth[arms] <= old)).mean(), (truth.max() - truth[arms]).mean()

    return {
        "halving": summary((spent + 2 * at).mean(), chosen, found_signals == Signal.BETTER),
        "in full": summary((len(rates) + 1) * budget, counts.argmax(axis=1), fisher),
    }


def _choice_rows() -> Iterator[list[object]]:
    for name, (rates, old, budget) in CHECKPOINTS.items():
        for way, (episodes, *shares) in choice_costs(rates, old, budget, RUNS // 4).items():
            yield [name, way, budget, f"{episodes:,.0f}", *(f"{100 * share:.1f}" for share in shares)]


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


def _grid_summary(whole: str) -> str:
    lines = whole.splitlines()
    others = [line for line in lines if not line.endswith("| ahead |")]
    summary = (
        f"Of {len(lines) - 2} pairs of rates from {min(GRID)} to {max(GRID)}, `--max-n` is ahead of Verdikt in "
        f"{len(lines) - len(others)}."
    )
    return "\n".join([f"{summary} The others:", "", *others]) if others[2:] else summary


def section() -> str:
    margins = ["equal arms", "margin", "fixed n", "budget", "power", "one look", "mean n", "false passes", "worst rate"]
    floors = ["floor", "true rate", "fixed n", "budget", "power", "mean n", "false passes"]
    futility = ["design", "budget", "used, no stop", "used", "used, ten looks", "`better` lost", "`worse` lost"]
    choices = ["ten checkpoints", "method", "budget", "episodes", "passes", "false passes", "points missed"]
    return f"""\
## Sequential tests

How often `watch` calls the candidate better / worse when the arms are equal, in percent of {RUNS:,} runs of {LENGTH}
episodes with a look after each. Each may be half of alpha. The futility stop is off but where it is named: it can only
lower these rates, and so can looking less often.

{table(["test", "alpha", *(f"rate {rate}" for rate in NULL_RATES)], _null_rows(), labels=2)}

The same on the threshold in other designs, over {BUDGET} episodes at alpha {ALPHA}:

{table(["design", "better / worse"], _harder_rows())}

### Margins and floors

`--margin` with `--max-n`, by a sum over every path. The fixed n is what `compare` needs for 80% power, and the budget
is 1.15 times that, or less in the first row. Power is in percent, with a look after each pair, and with one look at the
end. False passes are those of a drop of exactly the margin; the worst rate is their maximum over all success rates.
The boundary's shape was chosen on the first row alone.

{table(margins, _margin_rows())}

The same for `--min-lower-bound`, with false passes at the floor's own rate:

{table(floors, _floor_rows())}

### The futility stop

The percent of the budget that a run on the threshold uses, as equal arms are where there is no margin, and the points
of power that the stop costs. Each loss is the largest at effects of 2.3, 2.9 and 3.5 standard errors, over
{RUNS // 2:,} runs. A lost `worse` ends as `futile`, and does not pass. The stop's constants were chosen on other
rates and budgets.

{table(futility, _futility_rows())}

### Several candidates

Halving and then confirming on fresh items, beside running the ten candidates and the baseline to the budget and testing
the best by Fisher's test at a tenth of alpha. Episodes are the mean over all arms. A pass is false if the chosen arm is
no better than the baseline. Points missed are the best true rate less the chosen arm's. Each row has
{RUNS // 4:,} runs.

{table(choices, _choice_rows(), labels=2)}

### Episodes and power

Each cell is the mean episodes per arm and the power, for independent outcomes, a budget of {BUDGET} and a two-sided
alpha of {ALPHA}, by exact enumeration. The Verdikt column enumerates its rule: 35 constant bets from -0.85 to 0.85. The
best peer's figures are recorded measurements, not computed here. `--max-n` has missed a cell if it takes 5% more
episodes than the last column before the result, or has 0.02 less power.

{_cost_table(list(BEST_PEER), best=True)}

{_grid_summary(_cost_table(list(combinations(GRID, 2)), best=False))}
"""
