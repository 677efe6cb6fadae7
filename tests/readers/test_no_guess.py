"""Whatever its columns are called, a table that does not pass cannot be made to."""

import numpy as np
import pandas as pd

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
