"""The composite action installs its large libraries when a step first needs them."""

import ast
import os
import subprocess

import duckdb
import pytest

pytestmark = pytest.mark.xdist_group("installed")
NOT_INSTALLED = ("__future__", "_typeshed", "huggingface_hub", "wandb")


def test_a_library_is_installed_on_first_use_or_else_the_step_is_an_error(root, wheels, tmp_path):
    outputs, empty = tmp_path / "outputs", tmp_path / "empty"
    empty.mkdir()
    env = {
        "PATH": os.environ["PATH"],
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
    }
    subprocess.run(["bash", root / "composite/install"], env=env, check=True)
    python = outputs.read_text().strip().removeprefix("python=")
    rows = duckdb.sql("SELECT if(i < 200, 'old', 'new') AS arm, i % 2 = 0 OR i >= 200 AS success FROM range(400) t(i)")
    rows.write_csv(str(tmp_path / "rows.csv"))
    rows.write_parquet(str(tmp_path / "rows.parquet"))

    def step(results, index):
        outputs.write_text("")
        given = {"INPUT_RESULTS": results, "INPUT_BASELINE": "old", "INPUT_OUT": "out", "PIP_FIND_LINKS": str(index)}
        done = subprocess.run([python, "-I", "-m", "gate", "action"], cwd=tmp_path, env=env | given)
        return done.returncode, outputs.read_text().split("\n")[0]

    assert step("rows.csv", empty) == (0, "verdict=pass")
    assert step("rows.parquet", empty) == (4, "verdict=error")
    assert "could not install duckdb" in (tmp_path / "summary").read_text()
    assert not (tmp_path / "out/verdict.json").exists()
    assert step("rows.parquet", wheels) == (0, "verdict=pass")
    assert step("rows.parquet", empty) == (0, "verdict=pass")

    subprocess.run(
        [python, "-I", "-c", "import git, jinja2, requests, yaml"], env=env | {"PIP_FIND_LINKS": ""}, check=True
    )
    nodes = (node for path in root.glob("gate/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    imports = {ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)}
    libraries = sorted(line for line in imports if line.split()[1].split(".")[0] not in (*NOT_INSTALLED, "gate"))
    subprocess.run([python, "-I", "-c", "\n".join(libraries)], env=env, check=True)
