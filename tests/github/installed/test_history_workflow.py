"""The workflow that `init` writes, under act, for a team that evaluates in CI and commits no results."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from gate.cli.init import WORKFLOW
from gate.init.starter import BRANCH

EVALUATE = """
import json, pathlib, uuid
app = json.loads(pathlib.Path("src/app.json").read_text())
rows = [
    {
        "provider": {"id": "app"},
        "prompt": {"label": "answer"},
        "testCase": {"vars": {"q": f"secret {i}"}, "assert": [{"type": "llm-rubric", "provider": app["judge"]}]},
        "response": {"output": "secret"},
        "gradingResult": {"pass": i < app["right"]},
        "success": i < app["right"],
    }
    for i in range(150)
]
pathlib.Path("out").mkdir(exist_ok=True)
document = {"evalId": str(uuid.uuid4()), "results": {"results": rows, "stats": {}}}
pathlib.Path("out/results.json").write_text(json.dumps(document))
print("evaluated", len(rows))
"""
# As in the real actions, a single file is stored without its folder, and comes back into the folder that is named.
ARTIFACTS = {
    "upload-artifact@v7": 'rm -rf "$STORE" && mkdir "$STORE" && cp "$GIVEN" "$STORE"',
    "download-artifact@v8": 'mkdir -p "$GIVEN" && cp "$STORE"/* "$GIVEN"',
}
CACHE = {
    "save": 'mkdir -p "$STORE" && cp "$GIVEN" "$STORE/$KEY"',
    "restore": """for found in "$STORE/$PREFIX"*; do [ -f "$found" ] || continue
        mkdir -p out && cp "$found" "$GIVEN" && echo "key=$found" >>"$GITHUB_OUTPUT"; done""",
}


def app(right, judge="judge-1"):
    return {"src/app.json": {"right": right, "judge": judge}}


@pytest.fixture
def actions(root, tmp_path):
    """The composite form, which finds itself installed, and stand-ins for the artifact actions."""
    manifests = {"OWNER/suregate@v0": (root / "composite/action.yml").read_text()}
    for name, script in ARTIFACTS.items():
        variables = {"STORE": str(tmp_path / "artifact"), "GIVEN": "${{ inputs.path }}"}
        runs = {"using": "composite", "steps": [{"shell": "bash", "run": script, "env": variables}]}
        manifests[f"actions/{name}"] = json.dumps({"name": name, "inputs": {"path": {}}, "runs": runs})
    for name, text in manifests.items():
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "action.yml").write_text(text)
    for name, script in CACHE.items():
        inputs = {"GIVEN": "path", "KEY": "key", "PREFIX": "restore-keys"}
        variables = {key: f"${{{{ inputs.{one} }}}}" for key, one in inputs.items()}
        step = {"id": "it", "shell": "bash", "run": script, "env": variables | {"STORE": str(tmp_path / "kept")}}
        manifest = {
            "name": name,
            "inputs": {one: {} for one in inputs.values()},
            "outputs": {"cache-matched-key": {"value": "${{ steps.it.outputs.key }}"}},
            "runs": {"using": "composite", "steps": [step]},
        }
        (tmp_path / "actions/cache@v5" / name).mkdir(parents=True)
        (tmp_path / "actions/cache@v5" / name / "action.yml").write_text(json.dumps(manifest))
    (tmp_path / "OWNER/suregate@v0/install").write_text(f'echo python={shlex.quote(sys.executable)} >>"$GITHUB_OUTPUT"')
    return [f"--local-repository={name}={tmp_path / name}" for name in (*manifests, "actions/cache@v5")]


@pytest.fixture
def happen(project, act, actions, database, tmp_path):
    project.git("remote", "add", "origin", database.folder)

    def run(name, event, *, labels=(), fork=False):
        project.git("fetch", "origin")
        state, labels = tmp_path / "state.json", [{"name": label} for label in labels]
        given = {"origin": str(database.folder), "pull": event.get("pull_request"), "labels": labels, "read_only": fork}
        state.write_text(json.dumps(given))
        (tmp_path / "artifact/results.json").unlink(missing_ok=True)
        done = act(
            project.root,
            *actions,
            f"--env=SHA_REF={project.git('rev-parse', 'HEAD')}",
            name=name,
            event=event | {"repository": {"default_branch": "main"}},
            beside=(sys.executable, Path(__file__).with_name("beside_github.py"), state),
        )
        print(done.stdout)
        seen = json.loads(state.read_text())
        return SimpleNamespace(
            green=done.returncode == 0,
            verdicts=set(re.findall(r"::set-output:: verdict=(\S+)", done.stdout)),
            evaluated="evaluated 150" in done.stdout,
            comment="".join(comment["body"] for comment in seen["comments"]),
            wrote=any("/git/" in path for _, path in seen["requests"]),
            log=done.stdout,
        )

    return run


def test_a_month_of_pull_requests(project, suregate, happen, database):
    def propose(files, action="opened", **how):
        project.git("checkout", "-B", "topic", "main")
        project.commit(files)
        project.pull_request()
        return then(action, **how)

    def then(action, **how):
        base, head = project.git("rev-parse", "main", "topic").split()
        pull = {"number": 7, "base": {"sha": base, "ref": "main"}, "head": {"sha": head}}
        done = happen("pull_request", {"action": action, "pull_request": pull}, **how)
        assert not done.wrote and "secret" not in done.comment + done.log
        return done

    def merge():
        before, after = project.git("rev-parse", "main"), project.squash()
        done = happen("push", {"ref": "refs/heads/main", "before": before, "after": after})
        assert done.green and done.evaluated and not done.verdicts
        assert any(after in name for name in database.files(BRANCH))
        return after[:12]

    project.commit(app(120) | {"evaluate.py": EVALUATE, ".gitignore": "out\n", "README.md": ""})
    subprocess.run([sys.executable, "evaluate.py"], cwd=project.root, check=True)
    assert suregate("init", cwd=project.root).returncode == 0
    (project.root / "out/results.json").unlink()
    workflow = project.root / WORKFLOW
    workflow.write_text(re.sub("run: echo 'Put your.*", "run: python evaluate.py", workflow.read_text()))

    adding = propose({})
    assert (adding.green, adding.verdicts) == (True, {"inconclusive"}) and "adds the suite" in adding.comment
    first = merge()

    regression = propose(app(100))
    assert (regression.green, regression.verdicts) == (False, {"fail"}) and first in regression.comment

    docs = propose({"README.md": "How to use it."})
    assert (docs.green, docs.verdicts, docs.evaluated) == (True, {"pass"}, False)

    improvement = propose(app(135), "edited")
    assert (improvement.green, improvement.verdicts, improvement.evaluated) == (True, {"pass"}, True)

    judge = propose(app(90, "judge-2"))
    assert (judge.green, judge.verdicts) == (False, {"not-comparable"}) and "judge-2" in judge.comment
    accepted = then("labeled", labels=["gate-change"])
    assert accepted.green and not accepted.evaluated
    strict = merge()

    fork = propose(app(92, "judge-2"), fork=True)
    assert (fork.green, fork.verdicts, fork.comment) == (True, {"pass"}, "")
    assert strict in fork.log and "could not comment" in fork.log
    assert database.git("grep", "secret", BRANCH) is None
