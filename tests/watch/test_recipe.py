"""The LeRobot recipe of docs/guides/robots.md, with a stand-in that writes what lerobot-eval 0.4.4 writes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STAND_IN = """
import json, pathlib, random, sys

flags = dict(flag[2:].split("=") for flag in sys.argv[1:])
rate, start = 0.3 if flags["policy.path"].startswith("lerobot/") else 0.45, int(flags["seed"])
successes = [random.Random(start + i).random() < rate for i in range(int(flags["eval.n_episodes"]))]
task = {"task_group": flags["env.type"], "task_id": 0, "metrics": {"successes": successes}}
(folder := pathlib.Path(flags["output_dir"])).mkdir(parents=True)
(folder / "eval_info.json").write_text(json.dumps({"per_task": [task]}))
"""


@pytest.mark.skipif(not shutil.which("jq"), reason="the recipe needs jq")
def test_the_rounds_are_paired_and_stop_at_a_decision(tmp_path):
    (tmp_path / "lerobot-eval").write_text(f"#!{sys.executable}{STAND_IN}")
    (tmp_path / "lerobot-eval").chmod(0o755)
    guide = (Path(__file__).parents[2] / "docs/guides/robots.md").read_text()
    recipe = re.search(r"```bash\n(.*?)```", guide, re.DOTALL)[1]
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(["bash", "-c", recipe], cwd=tmp_path, env=os.environ | {"PATH": path}, timeout=120)
    look = json.loads((tmp_path / "look.json").read_text())
    assert (done.returncode, look["decision"], look["paired"]) == (0, "better", True)
    assert 20 < look["n"] == 10 * len(list((tmp_path / "rounds").iterdir())) < 200
