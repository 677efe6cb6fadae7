"""A history as format 1 stored it. It stands for users' branches: never regenerate it."""

from pathlib import Path

import numpy as np

from gate.items import Run
from gate.items.metric import Metric
from gate.recorded.lineage import Past
from gate.recorded.store import OnDisk, Store

HISTORY = Path(__file__).with_name("history-1")


def test_every_key_is_read():
    held = Store(OnDisk(HISTORY, "history"), "default")
    [[recording]] = held.recordings(held.runs).values()
    past = Past(recording, "model", held)
    assert (recording.covers, recording.anchor) == (("src",), "main")
    assert past.scored.runs == (
        Run(id="run-1", commit=past.commit[:7], settings={"judge": "small"}, machine={"processor": "x86_64"}),
    )
    seconds = Metric(name="seconds", better="lower", low=0, unit="s", kind="time", said_by="user")
    assert recording.meaning("seconds") == seconds
    assert (past.unscored("success"), np.isinf(past.column("seconds")).sum()) == (0.05, 1)


def test_its_hashed_ids_pair_with_new_results(project, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2027-01-01T00:00:00Z")
    project.git("commit", "--allow-empty", "-m", "Start")
    project.branch()
    project.commit()
    rows = (f"sums,What is {i} + {i}?,{int(i < 4)}\n" for i in range(20))
    project.write({"results.csv": "task,item,success\n" + "".join(rows)})
    verdict = project.compare("results.csv", history=str(HISTORY))
    assert (verdict.verdict, verdict.changes[0].worse, verdict.changes[0].better) == ("fail", 12, 0)
