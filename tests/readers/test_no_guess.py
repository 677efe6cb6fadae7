"""Whatever its columns are called, a table that does not pass cannot be made to."""

import numpy as np
import pandas as pd
import pytest

import gate
from gate.errors import GateError

RULES = [{"baseline": "old"}, {"baseline": "old", "noninferiority": 0.1}, {"min_lower_bound": 0.7}]


def table(seed):
    """Two arms on few or many items, with or without repeats, under listed names."""
    rng = np.random.default_rng(seed)
    items, repeats = rng.choice([8, 40, 150]), rng.choice([1, 12])
    skill = rng.random(items).repeat(repeats)
    new = skill < rng.choice([0.5, 0.65, 0.95])
    metric, item = rng.choice(["correct", "success", "score"]), rng.choice(["item", "id", "seed", "prompt"])
    ids = np.tile(np.arange(items).repeat(repeats), 2)
    frame = pd.DataFrame({"model": np.repeat(["old", "new"], len(skill)), item: ids})
    if rng.random() < 0.5:
        frame[item] = "q" + frame[item].astype(str)
    if repeats > 1 and rng.random() < 0.5:
        frame["repeat"] = np.tile(np.arange(repeats), 2 * items)
    if rng.random() < 0.5:
        frame["latency_ms"] = np.repeat([300.5, 100.5], len(skill)) + rng.random(len(frame))
    frame[metric] = np.concatenate([skill < 0.95, new]).astype(int)
    return frame, str(metric), str(item), rng


def verdict(frame, **options):
    try:
        return gate.compare(frame, **options).verdict
    except GateError:
        return "error"


def test_an_unknown_name_or_a_further_column_never_makes_a_pass():
    tried = 0
    for seed in range(40):
        frame, metric, item, rng = table(seed)
        for rule in RULES:
            if verdict(frame, **rule) in ("pass", "error"):
                continue
            tried += 1
            changed = [frame.rename(columns={name: "zork"}) for name in (metric, item, "model")]
            numbers = [np.ones(len(frame)), np.arange(len(frame)), 0.9 + rng.random(len(frame)) / 10]
            changed += [frame.assign(**{name: column}) for column in numbers for name in ("zork", "f1", "cost")]
            for each in changed:
                assert verdict(each, **rule) != "pass", (seed, rule, list(each.columns))
    assert tried > 50


@pytest.mark.parametrize(("low", "high"), [(0, 100), (1, 5), (-1, 1)])
def test_rescaling_a_metric_with_its_range_changes_no_verdict(low, high):
    verdicts = set()
    for seed in range(12):
        rng = np.random.default_rng(seed)
        size = rng.choice([15, 60, 300])
        old = rng.beta(6, 2, size)
        new = (old + rng.normal(rng.choice([-0.15, -0.04, 0.02]), 0.1, size)).clip(0, 1)
        frame = pd.DataFrame({"arm": np.repeat(["old", "new"], size), "item": np.tile(np.arange(size), 2)})
        for rule in ({}, {"noninferiority": 0.05}, {"min_lower_bound": 0.68}):
            found = set()
            for least, width in ((0, 1), (low, high - low)):
                scaled = {name: value * width + least * (name == "min_lower_bound") for name, value in rule.items()}
                grades = frame.assign(grade=least + width * np.concatenate([old, new]))
                ends = f"{least}..{least + width}"
                found.add(verdict(grades, baseline="old", range=ends, lower_is_better=False, **scaled))
            assert len(found) == 1, (seed, rule)
            verdicts |= found
    assert verdicts == {"pass", "fail", "inconclusive"}
