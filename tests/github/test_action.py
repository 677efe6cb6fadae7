import json
import os
import shutil

import pytest

from gate.github.event import MergeGroup

COMPARING = {"results": "eval/*.json", "baseline": "production"}
GATE = "results: eval/*.json\ngates: {G1: {checks: [{name: floor, arm: candidate, statistic: rate, above: %s}]}}\n"


@pytest.fixture
def example(root, workspace):
    return lambda name: shutil.copytree(root / "examples" / name, workspace / "eval", dirs_exist_ok=True)


@pytest.fixture
def on_pull_request(step, github, workflow_run):
    def run(inputs, attempt=1):
        pull = {"number": 7, "base": {"sha": "a" * 40, "ref": "main"}, "head": {"sha": "b" * 40}}
        github.pull = pull
        env = workflow_run | {"GITHUB_RUN_ATTEMPT": str(attempt)}
        done = step({"token": github.token} | inputs, event=("pull_request", {"pull_request": pull}), env=env)
        assert github.token not in done.log + done.summary
        return done

    return run


@pytest.mark.parametrize(
    ("name", "inputs", "code", "outputs", "level"),
    [
        ("improvement", {}, 0, ["pass", "0", ""], None),
        ("regression", {}, 1, ["fail", "1", ""], "error"),
        ("regression", {"fail-on-inconclusive": "false", "fail-on-not-comparable": "false"}, 1, ["fail", "1"], "error"),
        ("underpowered", {}, 0, ["inconclusive", "2", "37"], "warning"),
        ("underpowered", {"fail-on-underpowered": "true"}, 2, ["inconclusive", "2", "37"], "error"),
        ("underpowered", {"noninferiority-margin": "0.001"}, 2, ["inconclusive", "2"], "error"),
        ("improvement", {"min-lower-bound": "0.99"}, 1, ["fail", "1", ""], "error"),
    ],
)
def test_the_step_ends_as_the_verdict_says(step, example, name, inputs, code, outputs, level):
    example(name)
    done = step(COMPARING | inputs)
    assert done.code == code
    assert list(done.outputs) == ["verdict", "exit-code", "required-n"]
    assert list(done.outputs.values())[: len(outputs)] == outputs
    assert outputs[0] in done.summary.splitlines()[0]
    assert [line.split("::")[1] for line in done.commands] == (
        [f"{level} title=suregate {outputs[0]}"] if level else []
    )


@pytest.mark.parametrize(
    ("inputs", "content", "cause"),
    [
        (COMPARING | {"results": "eval/*.json\nmissing/*.json"}, None, "no file matches"),
        (COMPARING, "", "empty"),
        (COMPARING, '{"per_task": [', "candidate.json"),
        (COMPARING | {"results": "eval/production.json"}, None, "production"),
        (COMPARING | {"baseline": "prod"}, None, "Did you mean 'production'"),
        (COMPARING | {"baselin": "production"}, None, "Did you mean 'baseline'"),
        (COMPARING | {"min-lower-bound": "60"}, None, "60"),
        (COMPARING | {"out": "eval/production.json"}, None, "production.json"),
        (COMPARING | {"working-directory": "robot"}, None, "'robot' is not a folder"),
        ({}, None, "gate.yml"),
    ],
)
def test_bad_input_is_never_a_green_step(step, example, inputs, content, cause):
    folder = example("improvement")
    if content is not None:
        (folder / "candidate.json").write_text(content)
    done = step(inputs | {"fail-on-inconclusive": "false", "fail-on-not-comparable": "false"})
    assert (done.code, done.outputs) == (4, {"verdict": "error", "exit-code": "4", "required-n": ""})
    assert cause in done.summary
    assert len(done.commands) == 1 and done.commands[0].startswith("::error ") and cause in done.commands[0]


@pytest.mark.parametrize("payload", [{}, {"pull_request": "7"}, []])
def test_an_unreadable_pull_request_is_not_judged_as_a_push(step, example, payload):
    example("improvement")
    done = step(COMPARING, event=("pull_request", payload))
    assert done.code == 4 and "GITHUB_EVENT_PATH" in done.log


def test_names_cannot_command_the_runner(step, workspace):
    name = "new%0A\n::warning::x\r##[error]y\x1b[2J"
    rows = [{"arm": arm, "success": won} for arm, won in ((name, False), ("production", True)) for _ in range(30)]
    (workspace / "results.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = step({"results": "results.jsonl", "baseline": "production"})
    assert done.outputs["verdict"] == "fail"
    assert len(done.commands) == 1 and "new%250A" in done.commands[0]
    assert "##[" not in done.log and "\x1b" not in done.log and "\r" not in done.log


def test_out_stores_the_verdict_for_the_workspaces_owner(step, example, workspace):
    example("regression")
    if os.geteuid() == 0:
        os.chown(workspace, 1001, 1001)
    assert step(COMPARING | {"out": "gate/out"}).code == 1
    assert json.loads((workspace / "gate/out/verdict.json").read_text())["verdict"] == "fail"
    made = [workspace / "gate", *workspace.glob("gate/**/*")]
    assert {path.stat().st_uid for path in made} == {workspace.stat().st_uid}


def test_paths_start_from_the_working_directory(step, example):
    folder = example("regression")
    assert step(COMPARING | {"results": "*.json", "working-directory": "eval", "out": "out"}).code == 1
    assert (folder / "out/verdict.json").exists()


def test_a_change_cannot_link_the_working_directory_to_another_project(step, example, workspace, commit):
    (example("improvement") / "gate.yml").write_text(GATE.replace("eval/", "./") % 0.01)
    (workspace / ".gitignore").write_text("*.json")
    base = commit(workspace)
    (workspace / "strict").symlink_to(".")
    event = ("pull_request", {"pull_request": {"base": {"sha": base}, "head": {"sha": commit(workspace)}}})
    inputs = {"config": "gate.yml", "comment": "false"}
    assert step(inputs | {"working-directory": "eval"}, event=event).code == 0
    done = step(inputs | {"working-directory": "strict/eval"}, event=event)
    assert done.code == 4 and "the link strict" in done.summary


def test_the_comment_says_what_the_summary_says(on_pull_request, example, github):
    example("regression")
    done = on_pull_request(COMPARING)
    assert done.summary in github.comments[0]["body"]


def test_an_error_replaces_a_green_comment(on_pull_request, example, github):
    example("improvement")
    on_pull_request(COMPARING)
    on_pull_request(COMPARING | {"alhpa": "0.1"})
    assert len(github.comments) == 1
    assert "Did you mean 'alpha'" in github.comments[0]["body"]


def test_matrix_jobs_have_a_comment_each(on_pull_request, example, github):
    example("improvement")
    for suite in ("spatial", "goal", "spatial"):
        on_pull_request(COMPARING | {"comment-key": json.dumps({"suite": suite})})
    assert len(github.comments) == 2


@pytest.mark.parametrize(("name", "code"), [("improvement", 0), ("regression", 1)])
@pytest.mark.parametrize("status", [403, 422])
def test_a_refused_comment_is_only_a_warning(on_pull_request, example, github, name, code, status):
    example(name)
    github.fail("POST", status, message=f"Not with {github.token}\n::error::")
    done = on_pull_request(COMPARING)
    assert (done.code, done.outputs["exit-code"]) == (code, str(code))
    assert done.commands[-1].startswith("::warning ") and f"GitHub answered {status}" in done.commands[-1]
    assert ("pull-requests: write" in done.commands[-1]) == (status == 403)


def test_nothing_is_written_unless_a_comment_is_due(step, on_pull_request, example, github, workflow_run):
    example("improvement")
    assert on_pull_request(COMPARING | {"comment": "False"}).commands == []
    assert step(COMPARING | {"token": github.token}, env=workflow_run).commands == []
    assert "'token' is empty" in on_pull_request(COMPARING | {"token": ""}).commands[0]
    assert github.requests == [("GET", "/api/v3/repos/acme/robot/pulls/7")]


@pytest.mark.parametrize("kind", ["pull_request", "merge_group"])
def test_a_weakened_gate_decides_only_with_the_label(step, example, workspace, commit, github, workflow_run, kind):
    (workspace / ".github").mkdir()
    (workspace / ".github/gate.yml").write_text(GATE % 0.99)
    base = commit(workspace)
    (workspace / ".github/gate.yml").write_text(GATE % 0.01)
    example("improvement")
    head = commit(workspace)

    def verdict():
        payloads = {
            "pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": head}, "labels": github.labels},
            "merge_group": {"base_sha": base, "head_sha": head, "head_ref": f"gh-readonly-queue/main/pr-7-{base}"},
        }
        return step({"token": github.token}, event=(kind, {kind: payloads[kind]}), env=workflow_run).outputs["verdict"]

    assert verdict() == "fail"
    github.labels.append({"name": "gate-change"})
    assert verdict() == "pass"
    if kind == "merge_group":
        github.fail("GET", 403)
        assert verdict() == "fail"


@pytest.fixture
def weakened(step, example, workspace, commit, github, workflow_run):
    """A pull request that passes only by its own rules, and whose event has the label."""
    (workspace / ".github").mkdir()
    (workspace / ".github/gate.yml").write_text(GATE % 0.99)
    base = commit(workspace)
    (workspace / ".github/gate.yml").write_text(GATE % 0.01)
    example("improvement")
    github.pull = {"number": 7, "base": {"sha": base, "ref": "trunk"}, "head": {"sha": commit(workspace)}}
    event = ("pull_request", {"pull_request": github.pull | {"labels": [{"name": "gate-change"}]}})
    inputs = {"token": github.token, "comment": "false"}
    return lambda attempt: step(inputs, event=event, env=workflow_run | {"GITHUB_RUN_ATTEMPT": str(attempt)})


def test_a_label_that_was_removed_no_longer_counts(weakened, github):
    assert weakened(2).outputs["verdict"] == "fail"
    github.labels.append({"name": "gate-change"})
    assert weakened(3).outputs["verdict"] == "pass"


def test_without_the_api_only_a_first_attempt_believes_its_event(weakened, github):
    github.fail("GET", 403, times=2)
    assert weakened(1).outputs["verdict"] == "pass"
    done = weakened(2)
    assert done.outputs["verdict"] == "fail" and "pull-requests: read" in done.commands[0]


def test_a_rerun_goes_by_the_base_that_the_pull_request_has_now(weakened, github):
    github.labels.append({"name": "gate-change"})
    github.pull["base"] = {"sha": "c" * 40, "ref": "release"}
    done = weakened(2)
    assert done.code == 3 and "cccccccccccc" in done.summary


def test_the_runners_merge_commit_outranks_a_stale_event(step, example, workspace, commit, call):
    example("improvement")
    (workspace / ".github").mkdir()
    (workspace / ".github/gate.yml").write_text(GATE % 0.01)
    stale = commit(workspace)
    (workspace / ".github/gate.yml").write_text(GATE % 0.99)
    base = commit(workspace)
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit-tree", "-m", "Change")
    topic = call(*git, "-p", stale, f"{stale}^{{tree}}").strip()
    merge = call(*git, "-p", base, "-p", topic, f"{base}^{{tree}}").strip()
    call("git", "checkout", "--detach", merge)
    event = ("pull_request", {"pull_request": {"base": {"sha": stale, "ref": "main"}, "head": {"sha": topic}}})
    assert step({"comment": "false"}, event=event, env={"GITHUB_SHA": merge}).outputs["verdict"] == "fail"


def test_the_event_names_the_default_branch(step, workspace, commit, call):
    for successes, branch in ((50, "develop"), (190, "topic"), (100, "later")):
        (workspace / "results.csv").write_text("success\n" + "1\n" * successes + "0\n" * (200 - successes))
        commit(workspace)
        call("git", "checkout", "-b", branch)

    def verdict(name):
        event = ("push", {"repository": {"default_branch": name}})
        return step({"results": "results.csv", "baseline-ref": "base"}, event=event).outputs["verdict"]

    assert [verdict(name) for name in ("main", "develop", "unfetched")] == ["pass", "fail", "not-comparable"]


def test_the_summary_shows_earlier_verdicts_on_the_commit(on_pull_request, example):
    example("regression")
    assert "arlier" not in on_pull_request(COMPARING).summary
    example("improvement")
    assert "Earlier verdicts on this commit: 1 fail" in on_pull_request(COMPARING, attempt=2).summary
    silent = on_pull_request(COMPARING | {"comment": "false"}, attempt=3).summary
    assert "attempt 3 on this commit" in silent and "runs/50/attempts/2" in silent


@pytest.mark.parametrize("fault", [{"baselin": "production"}, {"results": "none/*.json"}])
def test_out_never_keeps_an_earlier_pass(step, example, workspace, fault):
    example("improvement")
    assert step(COMPARING | {"out": "out"}).code == 0
    assert step(COMPARING | {"out": "out"} | fault).code == 4
    assert not (workspace / "out/verdict.json").exists()
    step(COMPARING | {"out": "fresh"} | fault)
    assert json.loads((workspace / "fresh/verdict.json").read_text())["verdict"] == "error"


@pytest.mark.parametrize(
    ("repository", "inputs", "shown"),
    [
        ({}, {}, False),
        ({"private": False}, {}, False),
        ({"private": True}, {}, True),
        ({"private": True}, {"show-text": "false"}, False),
        ({"private": False}, {"show-text": "true"}, True),
    ],
)
def test_item_text_shows_unasked_only_in_a_private_repository(step, workspace, repository, inputs, shown):
    rows = (f"{arm},{row},secret {row},{won}" for arm, won in (("old", 1), ("new", 0)) for row in range(30))
    (workspace / "results.csv").write_text("\n".join(["arm,item,input,success", *rows]))
    done = step({"results": "results.csv", "baseline": "old"} | inputs, event=("push", {"repository": repository}))
    assert ("secret" in done.summary + done.log) == shown


def test_a_push_is_measured_against_the_tip_before_all_its_commits(step, workspace, commit):
    def evaluated(successes):
        (workspace / "results.csv").write_text("success\n" + "1\n" * successes + "0\n" * (200 - successes))
        return commit(workspace)

    def pushed(before, after):
        inputs = {"results": "results.csv", "baseline-ref": "base"}
        return step(inputs, event=("push", {"before": before, "after": after}))

    before, _, after = map(evaluated, (190, 50, 100))
    assert pushed(before, after).outputs["verdict"] == "fail"
    assert pushed("0" * 40, after).outputs["verdict"] == "pass"
    assert pushed("a" * 40, "b" * 40).outputs["verdict"] == "pass", "the checkout is not of the pushed commit"
    forced = pushed("a" * 40, after)
    assert forced.outputs["verdict"] == "not-comparable" and "forced push" in forced.summary


def test_pull_request_target_does_not_pass_on_the_results_of_the_base(step, example, workspace, commit):
    example("improvement")
    pull = {"base": {"sha": commit(workspace), "ref": "main"}, "head": {"sha": "b" * 40}}
    done = step(COMPARING | {"comment": "false"}, event=("pull_request_target", {"pull_request": pull}))
    assert (done.code, done.outputs["verdict"]) == (3, "not-comparable")
    assert "checks out the base" in done.summary


def test_the_queued_pull_request_is_not_taken_from_the_base_branchs_name():
    assert MergeGroup(head_ref=f"refs/heads/gh-readonly-queue/pr-3-abc/pr-12-{'a' * 40}").number == 12


def test_the_command_reads_the_runners_variables(suregate, root, tmp_path):
    inputs = {"INPUT_RESULTS": "examples/regression/*.json", "INPUT_BASELINE": "production"}
    done = suregate("action", cwd=root, env=inputs | {"GITHUB_OUTPUT": str(tmp_path / "output")})
    assert done.returncode == 1
    assert (tmp_path / "output").read_text() == "verdict=fail\nexit-code=1\nrequired-n=\n"
