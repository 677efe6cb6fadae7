"""What goes wrong on a default branch, or is renamed, must neither let a loss through nor hold up other changes."""

import json

import pytest

from gate import engine, recorder
from gate.errors import GateError
from gate.session import Context
from gate.spec.ask import to_compare, to_record, to_run
from tests.recorded.conftest import WORKFLOW
from tests.recorded.test_baseline import arms, table
from tests.recorded.test_harness_files import inspect

LABEL = "gate-change"


def test_a_run_that_was_cut_short_is_no_baseline(team):
    team.push(table("1" * 200))
    team.push(table("1" * 100))
    verdict = team.judge(table("1" * 185 + "0" * 15))
    assert (verdict.verdict, verdict.checks[0].n) == ("fail", 200)
    assert "1 later run" in verdict.origins[0]
    assert not team.judge(table("1" * 200)).blocks


def test_a_suite_that_was_made_smaller_is_the_baseline(team):
    team.push(table("1" * 200))
    team.push(table("1" * 100))
    verdict = team.judge(table("1" * 100))
    assert (verdict.verdict, "(the base)" in verdict.origins[0]) == ("pass", True)


def test_a_run_that_lost_an_arm_does_not_make_it_new(team):
    team.push(arms(small=100, large=180))
    team.push(arms(small=100))
    assert team.judge(arms(small=100, large=150)).verdict == "fail"
    assert not team.judge(arms(small=100, large=180)).blocks


def test_a_run_in_which_everything_failed_is_no_baseline(team):
    team.push(160)
    team.push(0)
    assert team.judge(150).verdict == "fail"
    assert not team.judge(160).blocks
    team.project.git("checkout", "main")
    team.record(160)
    assert (team.judge(150).verdict, team.judge(160).verdict) == ("fail", "pass")


def test_a_branch_that_starts_from_nothing_has_that_for_its_baseline(team):
    team.push(0)
    assert team.judge(50).verdict == "pass"


def test_an_interrupted_run_holds_up_no_change(team):
    def junit(*more):
        cases = "".join(f'<testcase classname="t" name="test_{i}"/>' for i in range(100))
        return f'<testsuites><testsuite name="pytest">{cases}{"".join(more)}</testsuite></testsuites>'

    team.name = "results.xml"
    team.push(junit())
    team.push(junit('<testcase time="0.000"/>'))
    assert not team.judge(junit()).blocks


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [
        ("", "history: ../past", {"history": "../past"}),
        ("", "history: ../history\nsuite: quality", {"suite": "quality"}),
        ("quality", "history: ../history\nsuite: answers", {"suite": "answers"}),
    ],
    ids=["history", "default suite", "suite"],
)
def test_a_new_name_is_no_new_suite(team, refused, before, after, options):
    team.push(160, {WORKFLOW: f"history: ../history\n{before and f'suite: {before}'}"}, suite=before or None)
    refused(team.judge(100, {WORKFLOW: after}, **options), "history", "no run", LABEL)


def test_a_further_entry_of_a_matrix_is_a_new_suite(team):
    step = "history: ../history\nsuite: ${{ matrix.model }}\n"
    team.push(160, {WORKFLOW: f"{step}model: [small]"}, suite="small")
    assert not team.judge(100, {WORKFLOW: f"{step}model: [small, large]"}, suite="large").blocks


def test_the_projects_of_one_repository_have_a_suite_each(team):
    project, options = team.project, {"history": "../../../history", "covers": ["."]}

    def within(name, successes, change=None):
        project.write({f"apps/{name}/out/results.csv": project.results(successes, 200)})
        return Context(root=project.root / "apps" / name, change=change)

    team.edit({"apps/chat/app.py": "", "apps/search/app.py": ""})
    for name, successes in (("chat", 180), ("search", 100)):
        recorder.record(to_record(["out/results.csv"], options), within(name, successes))
    change = team.propose(None, {"apps/chat/app.py": "2"})
    asked = to_compare(["out/results.csv"], options)
    assert engine.run(asked, within("chat", 160, change)).verdict == "fail"
    assert recorder.unaffected(asked, within("search", 100, change))
    added = team.propose(None, {"apps/mail/app.py": "", ".github/workflows/mail.yml": "working-directory: apps/mail"})
    assert not engine.run(asked, within("mail", 100, added)).blocks
    moved = team.propose(
        None, {"apps/chat/app.py": None, "apps/talk/app.py": "", ".github/workflows/t.yml": "apps/talk"}
    )
    assert engine.run(asked, within("talk", 100, moved)).verdict == "not-comparable"


def test_an_anchor_in_the_bases_gate_file_needs_no_second_label(team, refused):
    def rules(**history):
        history["folder"] = "../history"
        return {
            ".github/gate.yml": json.dumps({"results": "out/*", "history": history, "gates": {"G": {"compare": {}}}})
        }

    team.push(160)
    base = team.push(160)
    refused(team.project.run(team.propose(160, rules(anchor=base))), "history", "anchor")
    team.project.git("checkout", "main")
    team.edit(rules(anchor=base))
    change = team.propose(160)
    assert not team.project.run(change).blocks
    moved = engine.run(to_run({"anchor": "main"}), Context(root=team.project.root, change=change))
    refused(moved, "history", "anchor")


def test_an_anchor_must_outlast_a_squash(team):
    team.push(160)
    change = team.propose(160, None, LABEL)
    with pytest.raises(GateError, match="a commit of this change"):
        team.project.compare("out/results.csv", change=change, anchor=change.head, **team.options)


def test_two_steps_are_not_each_others_baseline(team, refused):
    for name, successes in (("quality", 180), ("safety", 100)):
        team.project.write({f"out/{name}/results.csv": team.project.results(successes, 200)})
        asked = to_record([f"out/{name}/results.csv"], team.options)
        recorder.record(asked, Context(root=team.project.root, form="inputs"))
    refused(team.judge(160), "history", "its own `suite`")


def test_a_former_model_keeps_its_name(team):
    for successes in (100, 150):
        team.push(arms(small=successes))
    assert "large is significantly better than small@recorded" in team.judge(arms(large=180)).reason
    team.push(arms(large=180))
    trend = recorder.trend_of(to_run({"history": "../history"}), Context(root=team.project.root), 10)
    assert "success of small" in trend.render("text") and trend.render("text").count("was small") == 2
    assert "Earlier commits evaluated small." in trend.render("html")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("a.csv", table("1" * 200), table("1" * 120)), ("a.json", inspect(), inspect(judge="j2", run="new"))],
    ids=["items", "judge"],
)
def test_what_an_unrecorded_base_may_have_changed_is_worth_waiting_for(team, name, before, after):
    team.name = name
    team.push(before)
    assert "may be the base's" not in team.judge(after).reason
    team.project.git("checkout", "main")
    team.edit()
    verdict = team.judge(after)
    assert (verdict.verdict, "may be the base's" in verdict.reason) == ("not-comparable", True)


def test_a_run_with_no_errors_is_no_outage(team):
    def errors(count):
        return team.project.results(count, 200).replace("success", "wobble")

    check = {"name": "c", "metric": "wobble", "statistic": "rate", "minus": "recorded", "below": 0.05}
    rules = {"results": "out/*", "history": {"folder": "../history"}, "gates": {"G": {"checks": [check]}}}
    for count in (60, 0):
        team.edit({".github/gate.yml": rules, "src/app.py": str(count)})
        team.evaluate(errors(count))
        recorder.record(to_run({}), Context(root=team.project.root))
    assert team.project.run(team.propose(errors(40))).verdict == "fail"
