"""`suregate history` and `suregate record`."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest, t

import gate
from gate.recorded import noise
from gate.recorded.lineage import Past
from gate.recorded.store import OnDisk, Store
from gate.recorded.trend_page import sparkline
from tests.reports.conftest import missing  # noqa: F401
from tests.reports.test_browser import CONTRAST, OVERFLOWING, tab, visit  # noqa: F401

HOSTILE = "<img/src=x/onerror=alert(1)>"


@pytest.fixture
def recorded(team, monkeypatch):
    """The level falls from 160 to 120 at the fifth commit, and one item flips each time."""
    monkeypatch.chdir(team.project.root)
    team.commits = []
    for place in range(8):
        results = team.project.results(160 if place < 4 else 120, 199) + f"{HOSTILE},{place % 2}\n"
        team.commits.append(team.push(results + f"new-{place},1\n"))
    return team


def test_levels_moves_and_flips(recorded):
    [series] = gate.history(history="../history").series
    assert [point.commit for point in series.points] == recorded.commits
    level, exact = series.points[0].level, binomtest(161, 201).proportion_ci()
    assert (level.n, level.ci_low, level.ci_high) == pytest.approx((201, *exact))
    [moved] = [point for point in series.points if point.move]
    assert (moved.commit, moved.move.n, moved.move.value) == (recorded.commits[4], 200, pytest.approx(-41 / 200))
    assert series.flaky == (noise.Flaky(item=HOSTILE, flips=7, runs=8),)
    assert len(gate.history(history="../history", last=3).series[0].points) == 3


def test_the_commands(recorded, suregate):
    root = recorded.project.root
    done = suregate("record", "out/*.csv", "--history", "../other", "--suite", "qa", "--tolerance", "0.1", cwd=root)
    assert done.stdout == f"Recorded results (201 rows) for commit {recorded.commits[-1][:12]}, in the suite qa.\n"
    assert suregate("history", "--history", "../other", "--format", "json", cwd=root).json["suite"] == "qa"
    text = suregate("history", "--history", "../history", cwd=root).stdout
    assert "8 recorded commits. 1 step stood out from the noise." in text
    assert f"fell  {recorded.commits[4][:12]}  success of results  -20.5 points" in text
    empty = suregate("history", "--history", "../absent", cwd=root)
    assert (empty.returncode, "suregate record" in empty.stderr) == (4, True)


def test_data_frames_are_recorded_and_compared(team, monkeypatch):
    pandas = pytest.importorskip("pandas")
    monkeypatch.chdir(team.project.root)

    def frame(successes):
        return pandas.DataFrame({"item": range(200), "success": np.arange(200) < successes})

    gate.record(frame(160), history=team.history)
    team.project.branch()
    team.edit()
    assert [gate.compare(frame(k), history=team.history).verdict for k in (160, 120)] == ["pass", "fail"]


def test_a_run_with_nothing_scored_or_nothing_right(team, monkeypatch):
    monkeypatch.chdir(team.project.root)
    team.push(0)
    team.push("item,success\n" + "".join(f"case-{i},{'' if i else 0}\n" for i in range(200)))
    trend = gate.history(history="../history")
    assert " 0.0%" not in str(trend)
    assert "199 unscored" in trend.render("html")
    assert json.loads(trend.render("json"))["series"][0]["points"][0]["level"]["upper_bound"] > 0


def test_the_noise_of_a_timing_between_runs(team):
    team.options |= {"metric": "seconds", "lower_is_better": True}
    for place in range(8):
        team.record(
            "item,seconds\n" + "".join(f"b{i},{(i + 1) * 1.1 ** (place % 2) * 1.00001**place}\n" for i in range(5))
        )
    held = Store(OnDisk(team.history, ""), "default")
    runs = [Past(run, "results", held) for own in held.recordings(held.runs).values() for run in own]
    assert noise.between_runs(runs, "seconds") == pytest.approx(np.log(1.1) / 2**0.5 * t.ppf(0.975, 4) / 1.96, rel=1e-3)
    assert noise.between_runs(runs[:5], "seconds") is None


def test_noise_does_not_fill_a_sparkline():
    assert (sparkline([0, 0.5, 1]), sparkline([0, 0.01], 1.0), sparkline([3])) == ("▁▅█", "▄▅", "▅")


@pytest.mark.parametrize("view", [{}, {"scheme": "dark"}, {"width": 360}], ids=["light", "dark", "phone"])
def test_the_page_is_offline_quiet_legible_and_fits(recorded, tab, visit, view):  # noqa: F811
    address = visit(gate.history(history="../history").render("html"), **view)
    assert (tab.requests, tab.complaints) == ([address], [])
    assert tab.evaluate(CONTRAST)[1] >= 4.5
    assert tab.evaluate(OVERFLOWING) == 0
    assert tab.evaluate("document.querySelectorAll('img, script').length") == 0
    assert HOSTILE in tab.evaluate("document.body.innerText")
    heights = tab.evaluate("[...document.querySelector('polyline').points].map(point => point.y)")
    assert len(heights) == 8
    assert max(heights[:4]) < min(heights[4:])
