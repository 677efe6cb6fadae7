"""A change that touches nothing covered needs no results, and every other one does."""

import os
import time

import pytest

from gate import recorder
from gate.errors import GateError
from gate.git.change import Change, Push
from gate.session import Context
from gate.spec.ask import to_compare, to_run
from tests.recorded.conftest import WORKFLOW

DOCS = {"README.md": "More words."}


@pytest.fixture
def team(team):
    team.options["covers"] = ["src", "prompts/*.txt"]
    team.push(160, {"prompts/a.txt": "Be brief.", "shared/b.txt": "Be kind.", "data/test.csv": "x"})
    return team


def skipped(team, change, *, push=None, **options):
    asked = to_compare(["out/results.csv"], team.options | options)
    return recorder.unaffected(asked, Context(root=team.project.root, change=change, push=push))


def test_a_change_to_the_docs_passes_with_no_results(team):
    change = team.propose(None, DOCS)
    verdict = team.project.compare("out/results.csv", change=change, **team.options)
    assert (verdict.verdict, verdict.blocks, verdict.checks) == ("pass", False, ())
    assert "touches README.md, and not the gate's rules, its data or anything in src, prompts/*.txt" in verdict.reason
    assert skipped(team, change) == verdict.reason


@pytest.mark.parametrize(
    "files",
    [
        {"src/new/deep.py": ""},
        {"prompts/b.txt": ""},
        {"src/app.py": None, "src/other.py": "x", "docs/app.py": ""},
        {WORKFLOW: "covers: docs"},
        {".github/actions/evaluate/action.yml": ""},
        {".github/gate.yml": ""},
        {".github/eval-source": "x"},
        {".gitlab-ci.yml": ""},
    ],
    ids=lambda files: next(iter(files)),
)
def test_missing_results_are_an_error_where_something_covered_changed(team, files):
    change = team.propose(None, DOCS | files)
    assert skipped(team, change) is None
    with pytest.raises(GateError, match="no file matches"):
        team.project.compare("out/results.csv", change=change, **team.options)


def test_an_earlier_commit_of_the_change_counts(team):
    team.project.branch()
    team.edit()
    team.edit(DOCS)
    assert skipped(team, None) is None
    assert skipped(team, team.project.pull_request()) is None


def test_what_the_base_covered_stays_covered(team):
    assert skipped(team, team.propose(None), covers=["prompts"]) is None


def test_a_change_cannot_be_the_first_to_narrow_covers(team):
    team.push(160, covers=[])
    assert skipped(team, team.propose(None), covers=["prompts"]) is None


@pytest.mark.parametrize(
    ("covers", "name", "skips"),
    [
        ([".", "!shared"], "shared/b.txt", True),
        ([".", "!shared"], "later/tool.py", False),
        (["!shared", "!absent"], "shared/new.txt", True),
        (["!shared"], "src/app.py", False),
        ([".", "!shared", "shared/*.txt"], "shared/b.txt", False),
        ([".", "!shared", "shared/*.txt"], "shared/b.md", True),
        ([".", "!.github"], WORKFLOW, False),
    ],
)
def test_exclusions(team, covers, name, skips):
    team.options["covers"] = covers
    team.push(160)
    assert bool(skipped(team, team.propose(None, {name: "edited"}))) == skips


def test_a_change_cannot_exclude_what_it_edits(team):
    team.push(160, covers=[".", "!shared"])
    assert skipped(team, team.propose(None), covers=[".", "!shared", "!src"]) is None
    assert skipped(team, team.propose(None, {"shared/b.txt": ""}), covers=["."]) is None


def test_an_exclusion_does_not_hide_where_a_covered_link_leads(team):
    team.options["covers"] = [".", "!shared"]
    (team.project.root / "prompts/b.txt").symlink_to("../shared/b.txt")
    team.push(160)
    assert skipped(team, team.propose(None, {"shared/b.txt": "Be rude."})) is None


def test_exclusions_may_not_leave_out_everything(team):
    with pytest.raises(GateError, match="leaves out every file"):
        skipped(team, team.propose(None), covers=["src", "!*.py"])


def test_one_gates_exclusion_is_not_recorded_as_anothers(team):
    def rules(**covers):
        gates = {name: {"compare": {}, "provenance": {"covers": own}} for name, own in covers.items()}
        return {".github/gate.yml": {"results": "out/*.csv", "history": {"folder": "../history"}, "gates": gates}}

    team.edit(rules(A=["shared"], B=[".", "!shared"]))
    recorder.record(to_run({}), Context(root=team.project.root))
    assert skipped(team, team.propose(None, {"shared/b.txt": ""}), covers=["src"]) is None


def test_what_an_evaluation_leaves_lying_about_is_no_code(team):
    team.options["covers"] = [".", "!README.md"]
    team.edit()
    team.project.write({"eval.log": ""})
    team.record(160)
    change = team.propose(160)
    team.project.write({"later.log": ""})
    os.utime(team.project.root / "out/results.csv", (time.time() + 5,) * 2)
    os.utime(team.project.root / "later.log", (time.time() + 9,) * 2)
    assert team.project.compare("out/results.csv", change=change, **team.options).verdict == "pass"
    (team.project.root / "later.log").unlink()
    change = team.propose(None, DOCS)
    team.project.write({"package-lock.json": ""})
    assert skipped(team, change)


def test_pinned_data_is_covered(team):
    change = team.propose(None, {"data/test.csv": "y"})
    assert skipped(team, change)
    assert skipped(team, change, datasets={"data": "sha256:" + "0" * 64}) is None


def test_edited_results_are_judged(team):
    assert skipped(team, team.propose(160, {".gitignore": "", "out/results.csv": "edited"})) is None


def test_what_a_covered_link_leads_to_is_covered(team):
    (team.project.root / "prompts/b.txt").symlink_to("../shared/b.txt")
    team.push(160)
    assert skipped(team, team.propose(None, {"shared/b.txt": "Be rude."})) is None
    assert skipped(team, team.propose(None, {"shared/c.txt": ""}))


def test_a_submodule_counts_whatever_its_name(team):
    team.project.branch()
    team.project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    team.project.git("commit", "-m", "Add a submodule")
    assert skipped(team, team.project.pull_request()) is None


def test_a_mistyped_path_excuses_nothing(team):
    with pytest.raises(GateError, match="scr, which matches no file"):
        skipped(team, team.propose(None, DOCS), covers=["scr"])


def test_a_checkout_without_the_change_shows_no_diff(team):
    change = team.propose(None)
    team.project.git("checkout", "main")
    assert skipped(team, Change(base=change.base, head=change.head, base_branch="main", starts_on_base=True)) is None


def test_the_default_branch_always_evaluates(team):
    before = team.project.git("rev-parse", "HEAD")
    after = team.edit(DOCS)
    assert skipped(team, None) is None
    assert skipped(team, None, push=Push(before, after)) is None


def test_uncommitted_work_counts(team):
    team.project.branch()
    team.edit(DOCS)
    assert skipped(team, None)
    team.project.write({"src/draft.py": ""})
    assert skipped(team, None) is None


def test_results_that_are_there_and_fail_still_fail(team):
    verdict = team.judge(100, DOCS)
    assert verdict.verdict == "fail"
    assert "Is a path missing there?" in verdict.notes[0]
    assert team.judge(157, DOCS).verdict == "pass"


def test_the_bases_gate_file_decides(team):
    def rules(*covers):
        gate = {"results": "out/*.csv", "history": {"folder": "../history"}, "provenance": {"covers": covers}}
        return {".github/gate.yml": gate | {"gates": {"G": {"compare": {}}}}}

    team.push(160, rules("src", "shared"))
    for files, labels, skips in (
        (DOCS, [], True),
        ({"shared/b.txt": ""}, [], False),
        ({"shared/b.txt": ""} | rules("src"), ["gate-change"], False),
    ):
        change = team.propose(None, files, *labels)
        assert bool(recorder.unaffected(to_run({}), Context(root=team.project.root, change=change))) == skips


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_the_command_reports_and_stores_such_a_pass(team, suregate, form):
    team.project.branch()
    team.edit(DOCS)
    flags = ("--history", "../history", "--covers", "src", "--out", "stored", "--format", form)
    done = suregate("compare", "absent.csv", *flags, cwd=team.project.root)
    assert (done.returncode, "needs no evaluation" in done.stdout) == (0, True)
    assert (team.project.root / "stored/verdict.json").exists()
