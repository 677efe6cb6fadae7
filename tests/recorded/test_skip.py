"""A change that touches nothing covered needs no results, and every other one does."""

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
    assert "touches README.md, and nothing in src, prompts/*.txt" in verdict.reason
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
