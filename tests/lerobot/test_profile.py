import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.robot_data import ACTION, STATE, demonstrations, recording, write
from gate.errors import GateError
from gate.lerobot import modes, neighbours
from gate.lerobot.profile import ProfileSettings, load, profile
from gate.lerobot.profile_text import as_text


def shares(*frames):
    return [reading.multimodal for reading in profile(*frames, ProfileSettings()).readings]


@pytest.mark.parametrize("width", [1, 6])
@pytest.mark.parametrize("noise", ["Gaussian", "t(8)", "t(5)", "t(3)", "exponential", "autocorrelated"])
def test_one_mode_raises_few_false_alarms(noise, width):
    assert 0 < max(shares(*demonstrations(noise, width=width))) <= 0.07


@pytest.mark.parametrize("width", [1, 6])
@pytest.mark.parametrize("noise", ["Gaussian", "t(3)"])
def test_two_modes_are_found(noise, width):
    found = profile(*demonstrations(noise, gap=10, width=width), ProfileSettings())
    assert min(reading.multimodal for reading in found.readings) > 0.4
    assert "Competing actions found" in as_text(found, ProfileSettings())


def test_an_action_that_jumps_with_the_state_is_no_choice():
    state, action, episode = demonstrations("Gaussian")
    assert max(shares(state, action + 3 * (np.sin(6 * state) > 0), episode)) <= 0.07


def test_modes_that_velocity_explains_are_refused():
    state, action, episode = demonstrations("Gaussian")
    found = profile(state, 0.1 * action + np.sign(np.diff(state, axis=0, prepend=0)), episode, ProfileSettings())
    assert "the embeddings disagree" in found.refusal
    assert not found.multimodal


def test_the_variance_left_open_is_that_of_the_noise():
    state, _, episode = demonstrations("Gaussian")
    noise = np.random.default_rng(1).normal(size=state.shape)
    for signal, expected in ((state / state.std(axis=0), 0.5), (0, 1)):
        for reading in profile(state, signal + noise, episode, ProfileSettings()).readings:
            assert expected - 0.04 < reading.amr <= min(1, expected + 0.04)
            assert reading.mad <= 1


def test_units_do_not_matter():
    state, action, episode = demonstrations("Gaussian", gap=6)
    assert shares(state * [1, 1024], action * [64, 1], episode) == shares(state, action, episode)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda s, a, e: (s[:200], a[:200], e[:200]), "under 30 anchors"),
        (lambda s, a, e: (s[:1], a[:1], e[:1]), "constant"),
        (lambda s, a, e: (s * 0, a, e), "the state is constant"),
        (lambda s, a, e: (s, a * 0, e), "the action is constant"),
        (lambda s, a, e: (np.random.default_rng(0).normal(size=(len(s), 50)), a, e), "over 40 effective dimensions"),
    ],
)
def test_data_that_cannot_answer_is_refused(change, words):
    text = as_text(profile(*change(*demonstrations("Gaussian")), ProfileSettings()), ProfileSettings())
    assert text.startswith("[provisional] INSUFFICIENT EVIDENCE")
    assert words in text


@given(st.integers(0, 10**6), st.sampled_from([0, 3, 15]))
def test_neighbours_are_separate_visits_and_with_no_radius_are_the_nearest(seed, radius):
    rng = np.random.default_rng(seed)
    points, anchors = rng.normal(size=(701, 3)).cumsum(axis=0).astype("float32") / 10, np.arange(0, 700, 50)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "MERGED", 1)
        rows = neighbours.nearest(points, np.arange(701), anchors, k=10, radius=radius, progress=lambda share: None)
    assert np.diff(np.sort(np.column_stack([anchors, rows]))).min() > radius
    if radius == 0:
        distances = ((points[anchors, None] - points) ** 2).sum(axis=2)
        assert np.take_along_axis(distances, rows, axis=1) == pytest.approx(np.sort(distances)[:, 1:11], abs=1e-4)


@given(st.integers(0, 10**6))
def test_the_split_equals_brute_force(seed):
    values = np.random.default_rng(seed).standard_t(3, 24)
    ordered = np.sort(values)
    best = max(1 - (ordered[:n].var() * n + ordered[n:].var() * (24 - n)) / (24 * values.var()) for n in range(5, 20))
    assert modes.split(values)[0] == pytest.approx(best)


@pytest.mark.parametrize("law", [stats.norm(), stats.t(3), stats.expon()])
def test_the_null_keeps_a_single_mode_as_it_is(law):
    assert stats.kstest(modes.unimodal(law.rvs(20_000, random_state=0)), law.cdf).statistic < 0.03


def test_the_null_fills_the_gap_between_two_modes():
    rng = np.random.default_rng(0)
    assert (np.abs(modes.unimodal(rng.choice([-1, 1], 20_000) + rng.normal(0, 0.1, 20_000))) < 0.5).mean() > 0.2


def test_bad_frames_are_an_error_that_names_the_shard(tmp_path):
    columns = recording()
    columns[ACTION][400] = np.nan
    with pytest.raises(GateError, match=r"file-001\.parquet: action is not finite"):
        load(write(tmp_path / "nan", columns))
    del columns[STATE]
    with pytest.raises(GateError, match=r"no column 'observation\.state'"):
        load(write(tmp_path / "blind", columns))


def test_the_command_needs_the_flag_and_a_refusal_exits_0(suregate, tmp_path):
    root = write(tmp_path, recording(episodes=2))
    assert suregate("profile", root).returncode == 4
    run = suregate("profile", root, "--experimental")
    assert run.returncode == 0
    assert "INSUFFICIENT EVIDENCE" in run.stdout
    assert all(line.startswith("[provisional] ") for line in run.stdout.splitlines())


def test_the_real_dataset_is_profiled(shared):
    found = profile(*load(shared / "corpus/lerobot-dataset/record-test"), ProfileSettings())
    assert (found.frames, [reading.anchors for reading in found.readings]) == (1492, [600, 600])
    assert not found.multimodal
