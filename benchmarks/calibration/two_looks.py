"""How often a gate passes falsely when an inconclusive first look earns one re-score."""

import numpy as np
from scipy.stats import binom

from benchmarks.calibration.simulation import ALPHA, LOGNORMAL, seeded, table
from gate.stats.methods import Sample, estimator
from gate.stats.rates.counts import Rate

SIZES = ((50, 200), (200, 800))
RUNS = 2000


def rate_look(truth: float, n: int) -> tuple[float, float]:
    """The exact chances of a pass and of an inconclusive result."""
    significant = np.array([Rate(k, n).p_value(truth) < ALPHA for k in range(n + 1)])
    chances = binom.pmf(np.arange(n + 1), n, truth)
    return chances[significant & (np.arange(n + 1) > truth * n)].sum(), chances[~significant].sum()


def median_look(n: int, **options: bool) -> tuple[float, float]:
    random, truth = seeded("two looks", n), LOGNORMAL.truth("median")
    passes = undecided = 0
    for _ in range(RUNS):
        sample = Sample(LOGNORMAL.from_normal(random.normal(size=n)))
        low, high = estimator(sample, statistic="median", higher_is_better=False, **options).interval(ALPHA)
        passes, undecided = passes + (high < truth), undecided + (low < truth <= high)
    return passes / RUNS, undecided / RUNS


def section() -> str:
    looks = {
        "rate above 0.5, exact": lambda n: rate_look(0.5, n),
        "rate above 0.9, exact": lambda n: rate_look(0.9, n),
        "median of lognormal errors": median_look,
        "the same, `interval: bootstrap`": lambda n: median_look(n, bootstrap=True),
    }
    rows = []
    for name, look in looks.items():
        found = {n: look(n) for n in sorted({n for pair in SIZES for n in pair})}
        together = [(found[one][0], found[one][0] + found[one][1] * found[two][0]) for one, two in SIZES]
        rows.append([name, *(f"{100 * first:.1f}, {100 * both:.1f}" for first, both in together)])
    bound = ALPHA / 2 + (1 - ALPHA / 2) * ALPHA / 2
    return f"""## Two looks

With `single_use`, an inconclusive gate gets one re-score on a larger, fresh split, at the same alpha. If each look
passes falsely at most {ALPHA / 2:.1%} of the time, the two together do so at most {bound:.1%} of the time. Each cell
gives the false passes, in percent, of the first look alone and then of both, with the true value on the threshold.
The medians take {RUNS:,} runs a look, for a standard error of about 0.5 on the second figure. The
percentile bootstrap exceeds that bound, since one look at a small n already exceeds its own; in the TMA preset a
pass must hold on both.

{table(["check", *(f"n = {one:,}, then {two:,}" for one, two in SIZES)], rows)}"""
