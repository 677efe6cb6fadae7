import re
import shutil

import pytest

pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture
def adopt(suregate, act, image, daemon, workspace, commit, copy_project, tmp_path):
    """In a new repository with committed results: `init`, then its workflow on the pull request that adds it."""

    def run(results):
        shutil.copytree(results, workspace / "eval")
        (workspace / "model.py").touch()
        base = commit(workspace)
        assert suregate("init", cwd=workspace).returncode == 0
        pull = {"number": 7, "base": {"sha": base, "ref": "main"}, "head": {"sha": commit(workspace)}}
        action = f"--local-repository=OWNER/suregate@v0={copy_project(tmp_path / 'suregate')}"
        done = act(workspace, action, event={"pull_request": pull}, runner=image, env=daemon)
        print(done.stdout)
        return done.returncode, re.findall(r"verdict=(\S+)", done.stdout)

    return run


def test_an_improvement_passes(adopt, root):
    assert adopt(root / "examples/improvement") == (0, ["pass"])


@pytest.mark.parametrize(
    ("results", "verdict"),
    [("lerobot/pusht-n200", "fail"), ("lm-eval/pr2236-asdiv", "inconclusive"), ("inspect/inspect-ai/eval-set", "fail")],
)
def test_real_harnesses_reach_a_verdict(shared, adopt, results, verdict):
    assert adopt(shared / "corpus" / results) == (int(verdict == "fail"), [verdict])
