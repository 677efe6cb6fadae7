import numpy as np
import pytest

import gate
from benchmarks.calibration import plans
from gate import GateError, plan
from gate.items import Items, labels
from gate.items.metric import Metric
from gate.planning.outlook import decidable
from gate.spec.comparison import Comparison

OLD = [int(item < 120) for item in range(150)]
NEW = [score ^ (114 <= item < 126) for item, score in enumerate(OLD)]


def table(**arms):
    rows = [f"{arm},q{item},{score}" for arm, scores in arms.items() for item, score in enumerate(scores)]
    return "\n".join(["arm,item,success", *rows])


@pytest.fixture
def pilot(tmp_path):
    def write(text):
        (tmp_path / "pilot.csv").write_text(text)
        return tmp_path / "pilot.csv"

    return write


def test_a_pilot_gives_what_its_figures_would_as_flags(pilot):
    found, flagged = plan(pilot(table(old=OLD, new=NEW)), baseline="old"), plan(p0=0.8, discordance=0.08)
    assert (found.required_n, found.method, found.question.paired) == (flagged.required_n, "exact", True)
    assert found.pilot == plan(p0=0.8, discordance=0.08, budget=150).planned


def test_a_pilot_may_be_asked_about_more_harm_than_it_has_flips(pilot):
    assert plan(pilot(table(old=OLD, new=NEW)), baseline="old", mde=-0.2).verdict == "fail"


def test_one_run_cannot_show_its_noise(pilot):
    found = plan(pilot(table(old=OLD)))
    assert found.required_n == plan(p0=0.8, paired=True).required_n and "One run" in found.notes[0]
    assert plan(pilot(table(old=OLD)), discordance=0.08).required_n == plan(p0=0.8, discordance=0.08).required_n


def test_a_small_pilot_says_that_it_is_rough(pilot):
    assert "only 10 items" in plan(pilot(table(old=OLD[115:125], new=NEW[115:125])), baseline="old").notes[0]


def test_a_floor_alone_needs_no_baseline(pilot):
    assert plan(pilot(table(old=OLD)), min_lower_bound=0.7).required_n == plan(p0=0.8, min_lower_bound=0.7).required_n


def test_the_candidates_of_a_pilot_share_alpha(pilot):
    assert plan(pilot(table(old=OLD, a=NEW, b=NEW)), baseline="old").corrected_alpha == 0.025


@pytest.mark.parametrize(
    ("arms", "options", "message"),
    [
        ({"old": OLD, "new": NEW}, {}, "Name the --baseline"),
        ({"old": OLD, "new": NEW}, {"baseline": "olde"}, "old"),
        ({"old": OLD, "new": NEW}, {"baseline": "old", "arms": 5}, "make 2"),
        ({"old": [1]}, {}, "at least 2 scored items"),
    ],
)
def test_refusals(pilot, arms, options, message):
    with pytest.raises(GateError, match=message):
        plan(pilot(table(**arms)), **options)


@pytest.mark.parametrize("with_results", [False, True])
def test_the_history_gives_the_flips_between_recorded_runs(project, monkeypatch, with_results):
    monkeypatch.chdir(project.root)
    project.commit({".gitignore": "out/\n"})
    for version, scores in enumerate([NEW, OLD]):
        project.commit({"app.py": str(version)})
        project.write({"out/results.csv": table(model=scores)})
        gate.record("out/results.csv", history="../history")
    if with_results:
        project.commit({"app.py": "a change"})
    found = plan("out/results.csv" if with_results else None, history="../history")
    assert (found.required_n, found.pilot.items) == (plan(p0=0.8, discordance=0.08).required_n, 150)
    with pytest.raises(GateError, match="Its suites: default"):
        plan(history="../history", suite="other")


def test_a_pooled_baseline_needs_fewer_items_and_passes_as_often_as_stated(project, monkeypatch):
    """The reference is `compare` on simulated runs, with the five recorded runs as the baseline's repeats."""
    monkeypatch.chdir(project.root)
    project.commit({".gitignore": "out/\n"})
    random, world = np.random.default_rng(0), plans.flaky(0.7, 0.15)
    for scores in world(random, 1000, 5, 0)[0].T:
        project.write({"out/results.csv": table(model=scores.astype(int))})
        gate.record("out/results.csv", history="../history")
    found = plan(history="../history")
    assert found.required_n < 0.8 * plan(p0=0.7, discordance=0.15).required_n

    def passes():
        old, new = world(random, found.required_n, 5, 0)
        return plans.judged(plans.Case("", world, {}), old, new[:, :1].repeat(5, axis=1)).outcome == "pass"

    assert np.mean([passes() for _ in range(150)]) == pytest.approx(found.power, abs=0.1)


def items_of(scores, **columns):
    named = {"arm": ["only"] * len(scores), "item": range(len(scores))} | columns
    return Items(
        metrics={"m": np.array(scores, dtype=float)},
        labels={name: labels.encode(cells) for name, cells in named.items()},
        meanings={"m": Metric(name="m", better="higher", low=0, high=1)},
    )


def test_what_one_run_says_that_a_suite_can_decide():
    worst, best = (decidable(items_of(OLD), Comparison(), 0.05, discordance=given) for given in (None, 0))
    assert (worst.noise_known, best.noise_known, best.required_n) == (False, True, 72)
    assert best.outlook.neutral_passes == pytest.approx(1) and worst.outlook.neutral_passes < 0.2
    assert 0.04 < best.outlook.least_stopped < worst.outlook.least_stopped < 0.15


def test_a_design_with_no_model_says_nothing():
    assert decidable(items_of(OLD, scene=np.arange(150) // 10), Comparison(cluster="scene"), 0.05) is None
