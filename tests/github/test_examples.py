import os
import shutil
import subprocess
import sysconfig
from fnmatch import fnmatch
from xml.etree import ElementTree

import pytest
import yaml

from gate.github.inputs import Inputs


@pytest.mark.parametrize("name", ["pull-request", "eval-branch", "rescore"])
def test_the_example_workflows_give_valid_inputs(root, name):
    steps = yaml.safe_load((root / f"examples/workflows/{name}.yml").read_text())["jobs"]["gate"]["steps"]
    (given,) = (step.get("with", {}) for step in steps if step.get("uses") == "OWNER/suregate@v0")
    options = Inputs({f"INPUT_{key.upper()}": value for key, value in given.items()}).ask().options
    assert (options.preset, options.source) == (given.get("preset"), given.get("source"))


@pytest.mark.parametrize(("example", "code"), [("improvement", 0), ("regression", 1)])
def test_the_gitlab_job_gates_and_leaves_its_report(root, workspace, example, code):
    job = yaml.safe_load((root / "examples/gitlab/.gitlab-ci.yml").read_text())["eval-gate"]
    shutil.copytree(root / "examples" / example, workspace / "eval")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    assert subprocess.run(["sh", "-ec", "\n".join(job["script"])], env={"PATH": path}).returncode == code
    report = ElementTree.parse(job["artifacts"]["reports"]["junit"])
    assert bool(report.findall(".//failure")) == bool(code)


def test_the_commenting_workflow_reads_what_the_gates_workflow_uploads(root):
    first, second = (
        yaml.load((root / f"examples/workflows/{name}.yml").read_text(), yaml.BaseLoader)
        for name in ("pull-request", "comment")
    )
    judge, upload = (step["with"] for step in first["jobs"]["gate"]["steps"][-2:])
    download, comment = (step["with"] for step in second["jobs"]["comment"]["steps"])
    assert second["on"]["workflow_run"]["workflows"] == [first["name"]]
    assert judge["out"] == upload["path"] and fnmatch(upload["name"], download["pattern"])
    assert comment == {"comment-from": download["path"]}
