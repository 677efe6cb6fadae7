"""The real Dockerfile, run as GitHub's runner runs it: as root, on a workspace that another user owns."""

import ast
import json
import os
import shutil
import subprocess

import pytest
import yaml

pytestmark = pytest.mark.xdist_group("installed")
RUNNER = 1001
NOT_IN_THE_IMAGE = ("__future__", "_typeshed", "huggingface_hub", "wandb")
GATE = "results: eval/*.json\ngates: {G1: {checks: [{name: floor, arm: candidate, statistic: rate, above: %s}]}}\n"


@pytest.fixture
def run_step(engine, image, root, tmp_path, workspace, workflow_run, github):
    def run(inputs, pull=None, pushed=None):
        github.pull = pull
        for name in ("home", "workflow", "file_commands"):
            (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / "workflow/event.json").write_text(
            json.dumps({"pull_request": pull, "repository": {"default_branch": "main"}})
        )
        for name in ("output", "summary"):
            (tmp_path / "file_commands" / name).write_text("")
        for path in tmp_path.rglob("*") if os.geteuid() == 0 else ():
            if "origin.git" not in path.parts:
                os.chown(path, RUNNER, RUNNER)
        declared = dict.fromkeys(yaml.safe_load((root / "action.yml").read_text())["inputs"], "")
        variables = {
            **{f"INPUT_{name.upper()}": value for name, value in (declared | {"token": github.token} | inputs).items()},
            **workflow_run,
            "HOME": "/github/home",
            "GITHUB_WORKSPACE": "/github/workspace",
            "GITHUB_EVENT_NAME": "pull_request" if pull else "push",
            **({"GITHUB_REF": "refs/heads/main", "GITHUB_SHA": pushed} if pushed else {}),
            "GITHUB_EVENT_PATH": "/github/workflow/event.json",
            "GITHUB_OUTPUT": "/github/file_commands/output",
            "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
        }
        arguments = ["--rm", "--network=host", "--workdir=/github/workspace"]
        arguments += [f"--env={name}={value}" for name, value in variables.items()]
        arguments += [f"--volume={folder}:/github/{folder.name}" for folder in tmp_path.iterdir()]
        done = subprocess.run([engine, "run", *arguments, image], capture_output=True, text=True, timeout=300)
        assert done.stderr == ""
        outputs, summary = ((tmp_path / "file_commands" / name).read_text() for name in ("output", "summary"))
        assert pushed or summary.partition("\n**Earlier")[0] in github.comments[0]["body"]
        return done.returncode, outputs.split("\n")[0], summary

    return run


def test_a_gate_file_is_read_from_the_base_of_a_foreign_repository(run_step, root, workspace, commit, github):
    (workspace / "gate.yml").write_text(GATE % 0.99)
    base = commit(workspace)
    shutil.copytree(root / "examples/improvement", workspace / "eval")
    (workspace / "gate.yml").write_text(GATE % 0.01)
    for module in ("json.py", "gate.py", "sitecustomize.py"):
        (workspace / module).write_text("raise SystemExit('imported from the workspace')")
    pull = {"number": 7, "base": {"sha": base}, "head": {"sha": commit(workspace)}}
    inputs = {"config": "gate.yml", "out": "verdict"}
    assert run_step(inputs, pull)[:2] == (1, "verdict=fail")
    github.labels.append({"name": "gate-change"})
    assert run_step(inputs, pull)[:2] == (0, "verdict=pass")
    assert json.loads((workspace / "verdict/verdict.json").read_text())["verdict"] == "pass"
    assert {path.stat().st_uid for path in workspace.rglob("*")} == {workspace.stat().st_uid}


def test_hyphenated_inputs_reach_the_gate(run_step, workspace):
    rows = (f"{arm},{(row * 7) % 10 / 10 + gain}" for arm, gain in (("old", 0), ("new", 0.1)) for row in range(300))
    (workspace / "results.csv").write_text("\n".join(["arm,score", *rows]))
    pull = {"number": 7, "base": {"sha": "a" * 40}, "head": {"sha": "b" * 40}}
    inputs = {"results": "results.csv", "baseline": "old"}
    assert run_step(inputs, pull)[:2] == (0, "verdict=pass")
    assert run_step(inputs | {"min-lower-bound": "0.9"}, pull)[:2] == (1, "verdict=fail")
    code, verdict, summary = run_step(inputs | {"min-lower-bond": "0.9"}, pull)
    assert (code, verdict) == (4, "verdict=error") and "Did you mean 'min-lower-bound'" in summary


def test_the_image_reads_a_repository_that_keeps_its_refs_in_reftable(engine, image, call):
    script = (
        "git init -q --ref-format=reftable /r && cd /r"
        " && git -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m first"
        " && python -I -m gate ledger"
    )
    call(engine, "run", "--rm", "--network=none", "--entrypoint=sh", image, "-c", script)


def test_a_push_is_recorded_from_a_foreign_repository(run_step, workspace, commit, database):
    pushed = commit(workspace)
    (workspace / "results.csv").write_text("success\n1\n0\n")
    assert run_step({"results": "results.csv", "history-branch": "results"}, pushed=pushed)[:2] == (0, "exit-code=0")
    assert any(pushed in name for name in database.files("results"))


def test_every_import_works_in_the_image(engine, image, root, call):
    """The image is trimmed, and most libraries are imported only on the path that needs them."""
    nodes = (node for path in root.glob("gate/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    needed = sorted(line for line in imports if line.split()[1].split(".")[0] not in NOT_IN_THE_IMAGE)
    assert "import duckdb" in needed
    call(engine, "run", "--rm", "--entrypoint=python", image, "-I", "-c", "\n".join(needed))
