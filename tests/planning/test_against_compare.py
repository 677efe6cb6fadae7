"""The reference is the judge of `compare` itself: on every table for rates, and on simulated runs for the rest."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import plans
from gate import plan
from gate.verdict import Outcome


def states(rule, tables):
    """For each pair of arms, whether it passes and whether it blocks."""
    found = [plans.judged(plans.Case("", None, rule), old[:, None], new[:, None]) for old, new in tables]
    return np.array(
        [(one.outcome is Outcome.PASS, one.outcome is not Outcome.PASS and not one.only_warns) for one in found]
    )


@pytest.mark.parametrize("rule", [{"tolerance": 0.3}, {"tolerance": 0.1}, {"noninferiority": 0.35}])
def test_unpaired_chances_are_a_sum_over_every_table(rule):
    n, rule = 12, rule | {"unpaired": True}
    cells = [(old, new) for old in range(n + 1) for new in range(n + 1)]
    passes, blocks = states(rule, [(1.0 * (np.arange(n) < old), 1.0 * (np.arange(n) < new)) for old, new in cells]).T
    neutral, harmed = (stats.binom.pmf(cells, n, [0.8, rate]).prod(axis=1) for rate in (0.8, 0.5))
    seen = plan(p0=0.8, budget=n, harm=0.3, **rule).planned
    assert (seen.neutral_passes, seen.harm_stopped) == pytest.approx((neutral @ passes, harmed @ blocks), abs=1e-5)


@pytest.mark.parametrize("rule", [{"tolerance": 0.25}, {"noninferiority": 0.3}])
def test_paired_chances_are_a_sum_over_every_table(rule):
    n, item = 16, np.arange(16)
    cells = [(better, worse, n - better - worse) for better in range(n + 1) for worse in range(n + 1 - better)]
    passes, blocks = states(rule, [(1.0 * (item >= better), 1.0 * (item < n - worse)) for better, worse, _ in cells]).T
    neutral, harmed = (stats.multinomial.pmf(cells, n, shares) for shares in ([0.1, 0.1, 0.8], [0.06, 0.38, 0.56]))
    seen = plan(p0=0.8, discordance=0.2, budget=n, harm=0.32, **rule).planned
    assert (seen.neutral_passes, seen.harm_stopped) == pytest.approx((neutral @ passes, harmed @ blocks), abs=1e-5)


@pytest.mark.parametrize("case", [plans.CASES[index] for index in (4, 6, 8, 9, 12)], ids=lambda case: case.name)
def test_other_designs_agree_with_simulation(case):
    found = plans.planned(case)
    stated = found.planned.neutral_passes, found.planned.harm_stopped
    assert plans.passed_and_stopped(case, found, 100) == pytest.approx(stated, abs=0.15)


def test_a_veto_agrees_with_simulation():
    case = plans.VETOES[1]
    assert plans.vetoed(case, plans.planned(case), 60) == pytest.approx(0.8, abs=0.15)
