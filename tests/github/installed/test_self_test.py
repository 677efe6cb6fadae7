import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.xdist_group("installed")
EXAMPLES = ("improvement", "regression", "underpowered")
WINDOWS_PYTHON = """#!/bin/bash
"$REAL_PYTHON" "$@" || exit
if [[ $3 == venv ]]; then
  cd "${@: -1}" && mkdir Scripts && ln -s "$(realpath bin/python)" Scripts/python.exe && rm -r bin
fi
"""


@pytest.fixture
def self_test(act, copy_project, commit, tmp_path):
    def run(job, *arguments, **options):
        project = copy_project(tmp_path / "project", ".github", *(f"examples/{name}" for name in EXAMPLES))
        pull = {"number": 7, "base": {"sha": commit(project), "ref": "main"}, "head": {"sha": commit(project)}}
        chosen = ("--workflows=.github/workflows/self-test.yml", f"--job={job}")
        done = act(project, *chosen, *arguments, event={"pull_request": pull}, **options)
        assert done.returncode == 0, done.stdout
        assert all(f"{name}: as expected" in done.stdout for name in EXAMPLES), done.stdout

    return run


def test_the_composite_action(self_test, wheels):
    self_test("composite", "--matrix=os:ubuntu-latest", "--env=PIP_NO_INDEX=1", f"--env=PIP_FIND_LINKS={wheels}")


def test_the_installer_finds_the_interpreter_of_a_windows_environment(root, tmp_path, wheels, call):
    """The layout is imitated. pip takes the path as it is, where bash would add the `.exe`."""
    (tmp_path / "python3").write_text(WINDOWS_PYTHON)
    (tmp_path / "python3").chmod(0o755)
    env = {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "REAL_PYTHON": sys.executable,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
    }
    subprocess.run(["bash", root / "composite/install"], env=env, check=True)
    python = (tmp_path / "output").read_text().strip().removeprefix("python=")
    assert python.endswith("Scripts/python.exe")
    call(python, "-I", "-m", "gate", "--version")


def test_the_container_action(self_test, image, daemon):
    self_test("container", runner=image, env=daemon)
