"""Comments on a fork's pull request, from the artifact of its run."""

import json
import shutil

import pytest

from gate.github import relay

FORK = {"id": 2, "full_name": "guest/robot"}
RUN = {"id": 41, "event": "pull_request", "head_sha": "b" * 40, "head_branch": "a&b", "head_repository": FORK}


@pytest.fixture
def artifact(step, root, workspace):
    shutil.copytree(root / "examples/regression", workspace / "eval")
    assert step({"results": "eval/*.json", "baseline": "production", "out": "verdicts"}).code == 1
    return workspace / "verdicts/verdict.json"


@pytest.fixture
def relayed(step, github, workflow_run, artifact):
    github.pull["head"] = {"sha": RUN["head_sha"], "label": "guest:a&b", "repo": FORK}

    def run(name="workflow_run", **changed):
        event = (name, {"workflow_run": RUN | changed})
        return step({"comment-from": "verdicts", "token": github.token}, event=event, env=workflow_run)

    return run


def test_a_failed_gate_gets_its_comment_and_no_status(relayed, github):
    done = relayed(conclusion="failure")
    assert (done.code, done.outputs) == (0, {"exit-code": "0"})
    relayed(run_attempt=2)
    (comment,) = github.comments
    for words in ("suregate: fail", "fork's own code, which did not succeed", "runs/41/attempts/2", "commit: 1 fail"):
        assert words in comment["body"]


@pytest.mark.parametrize(
    "changed",
    [
        {"head_sha": "c" * 40},
        {"head_repository": FORK | {"id": 3}},
        {"head_repository": None},
        {"head_branch": "other"},
        {"event": "push"},
    ],
)
def test_only_the_pull_request_of_that_very_run_is_commented_on(relayed, github, changed):
    assert relayed(**changed).code == 0
    assert github.comments == []


def test_the_artifacts_text_stays_text(relayed, github, artifact):
    text = "@everyone <img src=x> [here](https://example.invalid) -->\n::error::x"
    stored = json.loads(artifact.read_text())
    artifact.write_text(json.dumps(stored | {"reason": text, "advice": text, "notes": [text], "number": 8}))
    assert relayed().commands == []
    body = github.comments[0]["body"]
    assert "everyone" in body and not any(active in body for active in ("@everyone", "<img", "https://example"))


def test_each_artifact_has_a_comment(relayed, github, artifact):
    for name in "ab":
        (artifact.parent / name).mkdir()
        shutil.copy(artifact, artifact.parent / name)
    artifact.unlink()
    relayed()
    assert len(github.comments) == 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "not a whole verdict"),
        ("edited", "edited"),
        ("large", "bytes"),
        ("link", "plain file"),
        ("many", "verdicts"),
        ("absent", "no verdict.json"),
    ],
)
def test_a_bad_artifact_is_refused_before_any_request(relayed, github, artifact, fault, cause):
    text = artifact.read_text()
    texts = {"cut": text[:99], "edited": text.replace('"fail"', '"pass"'), "large": text + " " * relay.MOST_BYTES}
    artifact.write_text(texts.get(fault, text))
    if fault in ("link", "absent"):
        moved = artifact.rename(artifact.parent.with_name("moved.json"))
    if fault == "link":
        artifact.symlink_to(moved)
    for number in range(relay.MOST_VERDICTS * (fault == "many")):
        (artifact.parent / str(number)).mkdir()
        shutil.copy(artifact, artifact.parent / str(number))
    done = relayed()
    assert done.code == 4 and cause in done.log and github.requests == []


def test_a_step_that_only_comments_cannot_stand_in_for_a_gate(relayed):
    assert relayed("push").code == 4


def test_a_refused_comment_is_an_error(relayed, github):
    github.read_only = True
    done = relayed()
    assert done.code == 4 and "pull-requests: write" in done.log
