"""The running summaries against NumPy on all frames at once."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.robot_data import ACTION, STATE, recording, write
from gate.lerobot import metadata, pooling, shards, survey


@pytest.mark.parametrize("block", [37, 8192])
def test_a_survey_in_blocks_equals_numpy(tmp_path, monkeypatch, block):
    monkeypatch.setattr(survey, "BLOCK", block)
    columns = recording(width=2)
    columns[ACTION] = columns[ACTION].clip(-35, 30)
    found = survey.Survey(30)
    for name in shards.find(write(tmp_path, columns)):
        found.add(*shards.ShardReader(tmp_path, {}).read([name]))
    state, action = columns[STATE].astype(float), columns[ACTION].astype(float)

    assert found.moments[ACTION].mean == pytest.approx(action.mean(axis=0))
    assert found.moments[ACTION].std == pytest.approx(action.std(axis=0))
    assert list(found.limits.at_low + found.limits.at_high) == list(np.isin(action, (-35, 30)).sum(axis=0))
    t = np.flatnonzero((columns["frame_index"] >= 5) & (columns["frame_index"] < 95))
    for position in (False, True):
        expected = [
            np.mean(
                [
                    abs(np.corrcoef(a[t - lag] - position * s[t], s[t + 1] - s[t])[0, 1])
                    for a, s in zip(action.T, state.T, strict=True)
                ]
            )
            for lag in range(-5, 6)
        ]
        assert found.lags.correlations(position=position) == pytest.approx(expected)


@given(st.integers(0, 1000), st.integers(1, 600))
def test_pooled_episodes_equal_the_whole(seed, count):
    rng = np.random.default_rng(seed)
    parts = [
        rng.normal(rng.normal(), 1, (rng.integers(1, 9), 2)) for _ in range(count if seed % 10 == 0 else count % 9 + 1)
    ]
    keys = ("min", "max", "mean", "std")
    pooled = pooling.pooled(
        {"x": {key: getattr(part, key)(axis=0).tolist() for key in keys} | {"count": [len(part)]}} for part in parts
    )
    for key in keys:
        assert pooled["x"][key] == pytest.approx(getattr(np.concatenate(parts), key)(axis=0))


@pytest.mark.parametrize("names", [["a", "b"], {"motors": ["a", "b"]}])
def test_dimensions_are_named_in_both_styles(names):
    info = metadata.Info(features={ACTION: metadata.Feature("float32", [2], names)})
    assert (info.dimension(ACTION, 1), info.dimension(STATE, 1)) == ("action[1] (b)", "observation.state[1]")
