"""The items that a verdict lists as worse."""

import random

import pytest

import gate
from gate.measure.changes import LISTED
from gate.reports import html
from gate.verdict import ChangedItem
from tests.recorded.conftest import team  # noqa: F401


@pytest.fixture
def compare(save, tmp_path, monkeypatch):
    """Each arm is a list of rows, under one header."""
    monkeypatch.chdir(tmp_path)

    def compared(header, old, new, **options):
        for name, rows in {"old": old, "new": new}.items():
            save(f"{name}.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return gate.compare("*.csv", baseline="old", **options)

    return compared


def steady(*cells, n=40):
    return [(f"same{i}", *cells) for i in range(n)]


@pytest.mark.parametrize(
    ("options", "sign"),
    [
        ({"range": "1..10", "lower_is_better": False}, 1),
        ({"lower_is_better": False}, 1),
        ({"lower_is_better": True}, -1),
    ],
)
def test_scores_on_any_scale_are_listed_as_a_plain_sort_would(compare, options, sign):
    rng = random.Random(1)
    old, new = ({f"q{i}": rng.uniform(1, 10) for i in range(300)} for _ in range(2))
    (changes,) = compare("item,grade", old.items(), reversed(new.items()), **options).changes
    losses = sorted(((sign * (old[name] - new[name]), name) for name in old), reverse=True)
    expected = [ChangedItem(name=name, before=old[name], after=new[name]) for loss, name in losses if loss > 0]
    assert list(changes.listed) == expected
    assert (changes.n, changes.worse, changes.better) == (300, len(expected), 300 - len(expected))
    assert list(changes.items) == [item.name for item in expected[:100]]


def test_a_timing_is_ranked_by_its_ratio(compare):
    verdict = compare(
        "item,latency_ms", [("big", 1000), ("small", 2), *steady(5)], [("big", 1100), ("small", 6), *steady(5)]
    )
    assert [item.name for item in verdict.changes[0].listed] == ["small", "big"]
    assert "| small | 2 ms | 6 ms | 3x |" in verdict.render("markdown")


def test_an_error_is_no_wrong_answer_and_follows_them(compare):
    old = [("a", 1, "", "x"), ("b", 1, "", "y"), *steady(1, "", "z")]
    new = [("a", 0, "Timeout", ""), ("b", 0, "", "no"), *steady(1, "", "z")]
    verdict = compare("item,success,error,output", old, new, show_text=True)
    assert verdict.changes[0].listed == (
        ChangedItem(name="b", before=1, after=0, output_before="y", output_after="no"),
        ChangedItem(name="a", before=1, unscored_after=1, output_before="x", error="Timeout"),
    )
    assert "2 items got worse, 1 of them with an error" in str(verdict)
    assert compare("item,success,error,output", old, new, unscored="drop").changes[0].items == ("b",)


def test_of_several_attempts_the_worst_new_one_is_shown_beside_the_best_old_one(compare):
    def rows(arm, scores):
        own = [("a", attempt, score, f"{arm} {score}") for attempt, score in enumerate(scores)]
        return own + [row for attempt in range(3) for row in steady(attempt, 1, "fine")]

    verdict = compare("item,repeat,score,output", rows("old", (0.7, 1, 0.7)), rows("new", (0.5, 0, 1)), show_text=True)
    (item,) = verdict.changes[0].listed
    assert (item.before, item.after) == pytest.approx((0.8, 0.5))
    assert (item.output_before, item.output_after) == ("old 1", "new 0")


def test_one_file_may_mix_its_arms_rows(save, tmp_path):
    rows = [f"{arm},q{i},{arm} says {i},{int(arm == 'old' or i != 7)}" for i in range(20) for arm in ("new", "old")]
    save("a.csv", "\n".join(["arm,item,output,success", *rows]))
    (item,) = gate.compare(tmp_path / "a.csv", baseline="old", show_text=True).changes[0].listed
    assert (item.name, item.output_before, item.output_after) == ("q7", "old says 7", "new says 7")


def test_a_table_with_a_column_for_each_arm_gives_neither_its_output(save, tmp_path):
    save("a.csv", "item,input,output,old,new\n" + "".join(f"q{i},ask {i},whose,1,{int(i > 0)}\n" for i in range(20)))
    verdict = gate.compare(tmp_path / "a.csv", baseline="old", lower_is_better=False, show_text=True)
    assert verdict.changes[0].listed == (ChangedItem(name="q0", before=1, after=0, input="ask 0"),)


def test_the_list_has_a_limit_that_the_reports_state(compare):
    n = LISTED + 500
    verdict = compare("item,score", [(f"q{i}", 1) for i in range(n)], [(f"q{i}", i / n) for i in range(n)])
    assert [item.name for item in verdict.changes[0].listed] == [f"q{i}" for i in range(LISTED)]
    assert "These are the first 20; the HTML report has 2,000." in verdict.render("markdown")
    assert ">q1999<" in html.render(verdict)
    assert "The record lists only these first 2,000." in html.render(verdict)


def test_text_is_not_read_unless_asked_for_and_a_failure_to_read_it_changes_no_verdict(save, tmp_path, monkeypatch):
    def results(arm):
        rows = [{"success": arm == "old", "prompt": {}, "vars": {"q": i}} for i in range(20)]
        return save(f"{arm}.json", [row | {"gradingResult": {"componentResults": [{"assertion": 1}]}} for row in rows])

    monkeypatch.chdir(tmp_path)
    files = [results("old"), results("new")]
    quiet, shown = (gate.compare(files, baseline="old", show_text=show) for show in (False, True))
    assert (shown.verdict, shown.checks) == (quiet.verdict, quiet.checks)
    assert ["without their text" in " ".join(one.notes) for one in (quiet, shown)] == [False, True]


@pytest.mark.parametrize("column", ["item", "question"])
def test_the_history_marks_an_item_as_flaky_and_holds_no_output(team, column):  # noqa: F811
    def results(flips, breaks=1):
        rows = [("flips", flips), ("breaks", breaks), *steady(1)]
        return f"{column},output,success\n" + "".join(f"{name},said {name},{score}\n" for name, score in rows)

    for run, score in enumerate((1, 0, 1)):
        team.push(results(score) + f"drift,x,{int(run == 2)}\n")
    verdict = team.judge(results(0, 0) + "drift,x,1\n", show_text=True)
    listed = {item.name: (item.flaky, item.output_before, item.output_after) for item in verdict.changes[0].listed}
    assert listed == {"flips": (True, None, "said flips"), "breaks": (False, None, "said breaks")}


def test_a_baseline_at_another_commit_has_its_output_too(project):
    def results(word, score):
        return "item,output,success\n" + "".join(f"q{i},{word},{score if i == 3 else 1}\n" for i in range(20))

    project.commit({"results.csv": results("then", 1)})
    project.write({"results.csv": results("now", 0)})
    (item,) = project.compare("results.csv", baseline_ref="main", show_text=True).changes[0].listed
    assert (item.name, item.output_before, item.output_after) == ("q3", "then", "now")
