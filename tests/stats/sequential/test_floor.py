from itertools import product

import numpy as np
import pytest

from benchmarks.calibration.sequential import budgeted
from gate.stats.sequential.floor import FloorBoundary
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.stopping import Signal

RUNS = np.array(list(product([0.0, 1.0], repeat=14)))


@pytest.mark.parametrize("floor", [0.3, 0.5, 0.7])
def test_the_error_is_that_of_counting_every_run(floor):
    rule = budgeted(14, margin=None, floor=floor)
    signals, successes = rule.stops(Scores(RUNS, RUNS, RUNS))[1], RUNS.sum(axis=1)

    def chance(signal, rate):
        return (rate**successes * (1 - rate) ** (14 - successes))[signals == signal].sum()

    assert chance(Signal.BETTER, floor - 0.05) < chance(Signal.BETTER, floor) == pytest.approx(rule.error())
    assert 0 < rule.error() <= 0.025
    assert 0 < chance(Signal.WORSE, floor) <= 0.025


def test_the_floor_is_out_of_reach_exactly_when_no_way_on_clears_it():
    signs = FloorBoundary(0.2, 14).along(RUNS, 1 - RUNS, 0.2)
    for n in range(1, 15):
        by_start = signs.reshape(2**n, -1, 14)
        assert np.array_equal(by_start[:, 0, n - 1] == -1, ~(by_start[:, :, n - 1 :] == 1).any(axis=(1, 2)))


def test_a_floor_and_a_baseline_must_both_be_beaten():
    half, none = np.arange(100.0) % 2, np.zeros(100)
    signals = [budgeted(100, floor=floor).look(Scores(half, none, none)) for floor in (0.2, 0.5, 0.8)]
    assert signals == [Signal.BETTER, Signal.FUTILE, Signal.WORSE]
    assert budgeted(100, floor=0.2).look(Scores(half, half, half)) is Signal.FUTILE
