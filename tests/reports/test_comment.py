"""What a reviewer sees first: whether the change may merge, what moved, and which items broke."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import gate
from gate.reports import html, markdown, text
from gate.verdict import ChangedItem, Changes, Outcome, Role, Task
from tests.reports.samples import arm, check, moved, verdict
from tests.reports.test_browser import CONTRAST, OVERFLOWING, tab, visit  # noqa: F401


def unfolded(comment):
    return re.sub(r"(?s)<details>.*?</details>", "", comment)


def rows(found):
    """The table of metrics, without its small print."""
    lines = re.sub(r"<br><sub>.*?</sub>", "", markdown.render(found)).replace("&nbsp;", " ").splitlines()
    return [line.strip("| ").split(" | ") for line in lines if line.startswith("|")][2 : 2 + len(found.metrics)]


@pytest.fixture
def example(root, monkeypatch):
    monkeypatch.chdir(root)
    return gate.compare("examples/support/*.csv", baseline="main", metric="success", show_text=True)


def test_the_example_s_whole_comment(example, expect):
    expect("support.md", unfolded(markdown.render(example)).rstrip() + "\n")


def test_the_page_has_every_item_and_the_comment_the_first_few(example):
    names = [item.name for item in example.changes[0].listed]
    assert len(names) == example.changes[0].worse > 20
    assert re.findall(r"q\d{3}", unfolded(markdown.render(example))) == names[:5]
    assert re.findall(r'"row">(q\d{3})', html.render(example))[: len(names)] == names


def test_each_metric_says_what_it_counted_for():
    metrics = (
        moved("flat", value=0.0),
        moved("gained", value=0.2),
        moved("undirected", better=None),
        moved("safe", "vetoes", Outcome.INCONCLUSIVE, 0.05),
        moved("cost", value=2.0, unit="ratio", better="lower"),
        moved("main", "decides", Outcome.PASS, 0.2),
        moved("second", "vetoes", Outcome.FAIL),
    )
    assert [row[:3] for row in rows(verdict(metrics=metrics))] == [
        ["❌ veto", "second", "-20.0 points"],
        ["✅ pass", "main", "+20.0 points"],
        ["⚠️ worse", "cost", "2x"],
        ["⚪️ no veto", "safe", "+5.0 points"],
        ["⚪️ in the noise", "flat", "+0.0 points"],
        ["⚪️ better", "gained", "+20.0 points"],
        ["⚪️ lower", "undirected", "-20.0 points"],
    ]


def test_rounding_never_moves_a_bound_to_no_change():
    slower = moved("time", value=1.2345, unit="ratio", ci_low=1.001, ci_high=1.4567)
    assert "1.23x<br><sub>[1.001, 1.46]</sub>" in markdown.render(verdict(metrics=(slower,)))


def test_a_rate_keeps_its_n_and_interval_and_no_success_is_a_bound():
    never = moved("success", candidate=arm("new", 0, 20, upper_bound=0.139))
    shown = markdown.render(verdict(metrics=(never,)))
    assert "90.0%<br><sub>[80.0, 100.0], n = 100</sub> | <= 13.9%<br><sub>one-sided, n = 20</sub>" in shown


@pytest.mark.parametrize(
    "other",
    [
        check("new floor", Outcome.FAIL, arm="new", metric="success"),
        check("look-back", Outcome.FAIL, arm="new", reference="best", metric="success"),
        check("on phones", Outcome.INCONCLUSIVE, arm="new", reference="base", metric="success"),
        check("drop: lift", Outcome.FAIL, -0.3, arm="new", reference="base", role=Role.VETOES, task="lift"),
    ],
    ids=lambda other: other.name,
)
def test_a_check_that_counts_is_never_folded_away_behind_the_metrics(other):
    told = check("new vs base", Outcome.FAIL, -0.2, arm="new", reference="base", metric="success")
    found = verdict(Outcome.FAIL, metrics=(moved("success", "decides", Outcome.FAIL),), checks=(told,))
    assert told.name not in unfolded(markdown.render(found))
    assert other.name in unfolded(markdown.render(replace(found, checks=(told, other))))


def test_a_second_check_of_one_metric_is_not_taken_for_the_first():
    whole = check("new vs base", Outcome.FAIL, -0.2, arm="new", reference="base", metric="success")
    checks = (whole, replace(whole, name="on phones", value=-0.5))
    found = verdict(Outcome.FAIL, metrics=(moved("success", "decides", Outcome.FAIL),), checks=checks)
    assert "on phones" in unfolded(markdown.render(found))


def test_the_items_of_a_metric_that_vetoes_come_before_those_of_one_that_passes():
    def changes(metric):
        item = ChangedItem(name=f"{metric}-item", before=1, after=0, flaky=True)
        return Changes(arm="new", metric=metric, worse=1, better=0, items=(), listed=(item,), passes=True)

    about = {"arm": "new", "reference": "base"}
    checks = (check("a", metric="main", **about), check("b", Outcome.FAIL, metric="safe", role=Role.VETOES, **about))
    found = verdict(Outcome.FAIL, checks=checks, changes=(changes("main"), changes("safe")))
    assert re.findall(r"\w+-item.*", unfolded(markdown.render(found))) == ["safe-item (flaky) | pass | fail |"]
    assert "new on main, 1 worse against 0 better" in text.render(found)
    alike = replace(found, changes=(replace(changes("safe"), metric="main"), changes("safe")))
    assert markdown.render(alike).count("safe-item") == 1


figure = st.none() | st.floats(allow_nan=False, allow_infinity=False)


@given(figure, figure, figure, st.sampled_from(["points", "ratio", "number"]), st.booleans())
def test_any_stored_figures_can_be_shown(value, low, high, unit, relative):
    metric = replace(moved("m", unit=unit, ci_low=low, ci_high=high), value=value)
    item = ChangedItem(name="the-item", before=low, after=high)
    changes = Changes(arm="new", worse=1, better=0, items=(), listed=(item,), relative=relative)
    found = verdict(metrics=(metric, moved("other")), changes=(changes,))
    assert all("the-item" in render(found) for render in (text.render, markdown.render, html.fragment))


def robots(arms=10):
    names = [f"policy{number}" for number in range(arms)]
    tasks = (
        Task(name=f"suite{suite}/{task}", arms=tuple(arm(name, (task + at) % 11, 10) for at, name in enumerate(names)))
        for suite in range(4)
        for task in range(10)
    )
    about = {"role": Role.VETOES, "arm": names[-1], "reference": names[0]}
    checks = tuple(check(task, Outcome.FAIL, -0.5, task=task, **about) for task in ("suite2", "suite3/7"))
    return verdict(Outcome.FAIL, baseline=names[0], arms=tuple(map(arm, names)), tasks=tuple(tasks), checks=checks)


def test_ten_arms_on_forty_tasks_are_a_grid_with_the_failures_first():
    comment = markdown.render(robots()).replace("&nbsp;", " ")
    grid = [line.strip("| ").split(" | ") for line in comment.splitlines() if re.match(r"\| suite\d", line)]
    assert len(grid) == 4 + 40
    assert {len(row) for row in grid} == {11}
    assert grid[2][:3] == ["suite2", "45/100", f"❌ {sum((task + 9) % 11 for task in range(10))}/100"]
    assert grid[4][:3] == ["suite3/7", "7/10", "❌ 5/10"]
    assert "| Suite | policy0 | policy9 | policy1 |" in unfolded(comment)


def test_the_page_has_every_arm_of_a_grid_and_the_comment_says_what_it_lacks():
    assert "Every task (5 of 5)" in html.render(robots(60))
    assert "12 more arms are in the JSON record" in markdown.render(robots(60))


@pytest.mark.parametrize("view", [{}, {"scheme": "dark"}, {"width": 800}, {"width": 360}], ids=str)
def test_metrics_items_and_grids_are_legible_and_fit(example, tab, visit, view):  # noqa: F811
    for found in (example, robots(8)):
        address = visit(html.render(found), **view)
        assert (tab.requests, tab.complaints) == ([address], [])
        assert tab.evaluate(CONTRAST)[1] >= 4.5
        assert tab.evaluate(OVERFLOWING) == 0
