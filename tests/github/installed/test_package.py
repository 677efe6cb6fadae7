import json
import os
import re
import runpy
import subprocess
import sys
import sysconfig
import tomllib
import zipfile

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.xdist_group("package")


@pytest.fixture(scope="module")
def project(copy_project, commit, tmp_path_factory):
    folder = copy_project(tmp_path_factory.mktemp("project"))
    commit(folder)
    return folder


@pytest.fixture(scope="module")
def wheel(project, call, tmp_path_factory):
    """Built from the source distribution, as a release is."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--outdir", folder, project)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package(project, wheel):
    files = {path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_file()}
    expected = {re.sub("^templates/", "gate/templates/", name) for name in files}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in expected if name.startswith("gate/")} - set(archive.namelist()) == set()


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout_it_compares(origin, project, wheel, root, call, tmp_path):
    """The new environment borrows this one's dependencies, but not its editable suregate."""
    python = tmp_path / "venv/bin/python"
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    wanted = wheel if origin == "wheel" else f"git+{project.as_uri()}"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", wanted)
    (next(tmp_path.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert call(python, "-I", "-c", "import gate; print(gate.__file__)").startswith(str(tmp_path))
    arguments = ("compare", root / "examples/improvement/*.json", "--baseline=production", "--format=json")
    assert json.loads(call(python.with_name("suregate"), *arguments, cwd=tmp_path))["verdict"] == "pass"


def test_the_lock_pins_every_dependency_by_hash(root):
    text = (root / "requirements.txt").read_text()
    pins = re.findall(r"^([\w-]+)==(\S+).*\n +--hash=sha256:", text, re.MULTILINE)
    assert len(pins) == text.count("==")
    for line in tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]:
        wanted = Requirement(line)
        versions = [version for name, version in pins if name == wanted.name.lower()]
        assert versions and all(version in wanted.specifier for version in versions), f"run scripts/lock for {line}"


def test_the_installer_takes_every_pin_once(root, tmp_path):
    environment = runpy.run_path(str(root / "composite/environment.py"))
    text = (root / "requirements.txt").read_text()
    (tmp_path / f"{environment['MODULE']}.txt").write_text(text, newline="\r\n")
    pins = environment["Installer"](sys.executable, str(tmp_path)).pins()
    assert "".join(lines for _, lines in pins) == re.sub(r"(?m)^#.*\n", "", text)
    assert {name for names in environment["ON_FIRST_IMPORT"].values() for name in names} <= dict(pins).keys()


def test_a_failed_install_of_the_composite_action_is_an_error_verdict(project, tmp_path):
    files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    settings = {"RUNNER_TEMP": tmp_path, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path}
    done = subprocess.run(
        ["bash", project / "composite/install"], env=os.environ | files | settings, capture_output=True
    )
    assert done.returncode == 4 and done.stdout.startswith(b"::error ")
    assert files["GITHUB_OUTPUT"].read_text() == "verdict=error\nexit-code=4\n"
    assert "could not install" in files["GITHUB_STEP_SUMMARY"].read_text()
