from concurrent.futures import ThreadPoolExecutor

import pytest

from gate.github.branch import Branch
from gate.github.rest import Api, Refused

BRANCH = "eval/history#1"
INPUTS = {"results": "out/results.csv", "history-branch": "results", "covers": "src", "comment": "false"}


@pytest.fixture
def add(github, database):
    def run(name, sleep=lambda _: None):
        with Api(github.url, github.token, sleep) as api:
            files = {"suite/items/shared.json": b"[]", f"suite/runs/{name}.json": name.encode()}
            Branch(api, f"{github.url}/repos/acme/robot", BRANCH).add(files, f"Record {name}")

    return run


def test_ten_writers_at_once_lose_no_record(add, database):
    names = [f"run-{number}" for number in range(10)]
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(add, names))
    assert database.files(BRANCH) == ["suite/items/shared.json", *(f"suite/runs/{name}.json" for name in names)]
    assert [database.git("show", f"{BRANCH}:suite/runs/{name}.json") for name in names] == names
    assert database.git("rev-list", "--count", BRANCH) == "10"
    assert database.lost_races


@pytest.mark.parametrize("status", [502, 422])
def test_a_write_that_landed_behind_a_fault_is_not_doubled(add, github, database, status):
    add("first")
    github.fail("PATCH", status, done=True)
    add("second")
    assert database.git("rev-list", "--count", BRANCH) == "2"


def test_a_branch_that_cannot_be_read_is_not_started_anew(add, github, database):
    add("first")
    github.fail("GET", 404)
    add("second")
    assert len(database.files(BRANCH)) == 3


def test_a_protected_branch_is_soon_given_up(add, github, database):
    add("first")
    database.protected = True
    with pytest.raises(Refused, match="rule violations"):
        add("second")
    assert [method for method, _ in github.requests].count("PATCH") == 3


@pytest.fixture
def team(project, step, github, database, workflow_run, monkeypatch):
    """Runs the step at HEAD, with results that git ignores. The default branch is `trunk`."""
    monkeypatch.chdir(project.root)
    project.git("remote", "add", "origin", database.folder)
    project.commit({".gitignore": "out\n", "src/app.py": "", ".github/workflows/eval.yml": "history-branch: results"})
    project.git("branch", "--move", "trunk")

    def run(successes, name="push", inputs=INPUTS, payload=None, **variables):
        project.write({"out/results.csv": project.results(successes or 0, 200)})
        project.write({} if successes else {"out/results.csv": None})
        project.git("fetch", "origin")
        env = {"GITHUB_REF": "refs/heads/trunk", "GITHUB_SHA": project.git("rev-parse", "trunk")} | variables
        event = (name, {"repository": {"default_branch": "trunk"}} | (payload or {}))
        return step({"token": github.token} | inputs, event=event, env=workflow_run | env)

    return run


def proposal(project, files):
    base = project.git("rev-parse", "trunk")
    project.git("checkout", "-B", "topic", base)
    return {"pull_request": {"base": {"sha": base, "ref": "trunk"}, "head": {"sha": project.commit(files)}}}


def runs(database):
    return [name for name in database.files("results") if "/runs/" in name]


@pytest.mark.parametrize("form", ["inputs", "gate file"])
@pytest.mark.parametrize("event", ["push", "schedule", "workflow_dispatch"])
def test_the_default_branch_records_and_a_pull_request_compares(team, project, database, form, event):
    inputs = INPUTS if form == "inputs" else {"comment": "false"}
    rules = {"results": "out/results.csv", "history": {"branch": "results"}, "gates": {"G": {"compare": {}}}}
    commit = project.commit({".github/gate.yml": rules})
    done = team(180, event, inputs)
    assert (done.code, done.outputs) == (0, {"exit-code": "0", "recorded": "true"})
    assert commit[:12] in done.summary
    done = team(100, "pull_request", inputs, proposal(project, {"src/app.py": "2"}))
    assert done.outputs["verdict"] == "fail" and commit[:12] in done.summary
    assert len(runs(database)) == 1 and commit in runs(database)[0]


@pytest.mark.parametrize("case", ["pull request", "target", "queue", "comment", "branch", "tag", "other checkout"])
def test_nothing_else_records(team, project, database, case):
    team(180)
    pull = proposal(project, {"src/app.py": "2"})
    base, head = (pull["pull_request"][side]["sha"] for side in ("base", "head"))
    name, payload, ref = {
        "pull request": ("pull_request", pull, "heads/trunk"),
        "target": ("pull_request_target", pull, "heads/trunk"),
        "queue": ("merge_group", {"merge_group": {"base_sha": base, "head_sha": head}}, "heads/trunk"),
        "comment": ("issue_comment", {}, "heads/trunk"),
        "branch": ("push", {}, "heads/main"),
        "tag": ("push", {}, "tags/trunk"),
        "other checkout": ("workflow_dispatch", {}, "heads/trunk"),
    }[case]
    sha = base if case == "other checkout" else head
    assert team(100, name, payload=payload, GITHUB_REF=f"refs/{ref}", GITHUB_SHA=sha).outputs["verdict"] == "fail"
    assert len(runs(database)) == 1


def test_a_run_that_ends_late_is_not_the_baseline(team, project, database):
    early, late = (project.commit({"src/app.py": text}) for text in "12")
    team(190)
    project.git("checkout", "--detach", early)
    team(100, GITHUB_SHA=early)
    done = team(150, "pull_request", payload=proposal(project, {"src/app.py": "3"}))
    assert len(runs(database)) == 2
    assert done.outputs["verdict"] == "fail" and late[:12] in done.summary


def test_a_failed_write_is_an_error_that_loses_nothing(team, project, github, database):
    team(180)
    before = database.tip("results")
    project.commit({"src/app.py": "2"})
    github.read_only = True
    done = team(181)
    assert (done.code, done.outputs["verdict"]) == (4, "error") and "contents: write" in done.log
    assert database.tip("results") == before and (project.root / "out/results.csv").exists()
    github.read_only = False
    assert team(181).code == 0 and len(runs(database)) == 2


def test_records_never_go_to_the_default_branch(team, github):
    done = team(180, inputs=INPUTS | {"history-branch": "trunk"})
    assert done.code == 4 and "default branch" in done.log and not github.requests


@pytest.mark.parametrize(("edit", "evaluate", "code"), [("README.md", "false", 0), ("src/app.py", "true", 4)])
def test_only_a_change_that_touches_nothing_covered_may_skip(team, project, edit, evaluate, code):
    scope = INPUTS | {"scope-only": "true"}
    assert team(None, inputs=scope).outputs["evaluate"] == "true"
    team(180)
    pull = proposal(project, {edit: "2"})
    assert team(None, "pull_request", scope, pull).outputs == {"exit-code": "0", "evaluate": evaluate}
    assert team(None, "pull_request", payload=pull).code == code


def test_a_scope_that_cannot_be_told_asks_for_the_evaluation(team, project):
    pull = proposal(project, {"README.md": ""})
    done = team(None, "pull_request", INPUTS | {"scope-only": "true", "covers": "scr"}, pull)
    assert done.outputs["evaluate"] == "true" and "scr" in done.commands[0]


def test_a_manual_run_of_the_default_branch_always_evaluates(team, project):
    team(180)
    project.git("branch", "main")
    project.commit({"README.md": ""})
    assert team(None, "workflow_dispatch", INPUTS | {"scope-only": "true"}).outputs["evaluate"] == "true"


@pytest.mark.parametrize("key", ["null", "{}", "nightly"])
def test_a_job_with_no_matrix_needs_no_suite(team, key):
    assert team(180, inputs=INPUTS | {"comment-key": key}).code == 0


def test_the_jobs_of_a_matrix_must_name_their_suites(team, database):
    matrix = INPUTS | {"comment-key": '{\n  "model": "small"\n}'}
    done = team(180, inputs=matrix)
    assert done.code == 4 and "matrix.model" in done.summary.replace("\\", "")
    assert team(180, inputs=matrix | {"suite": "small"}).code == 0
    within = {"comment-key": '{"app": "src"}', "working-directory": "src", "results": "../out/*.csv", "covers": "."}
    assert team(180, inputs=INPUTS | within).code == 0
    assert [name.partition("/")[0] for name in runs(database)] == ["small", "src"]
