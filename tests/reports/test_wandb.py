"""W&B's real client, offline. Its records are read back from the file that `wandb sync` would send."""

import json
import os
import struct
import subprocess
import sys
from importlib.util import find_spec

import pytest

from gate.reports import wandb
from tests.reports.samples import STORED, arm, stored, verdict

TWO_VERDICTS = """
import wandb
from msgspec.structs import replace
from gate.reports.wandb import write
from gate.verdict import Outcome
from tests.reports.samples import stored
with wandb.init(project="p", id="r") as run:
    run.summary["loss"] = 0.5
    write(run, stored("inconclusive"), {})
    write(run, replace(stored("inconclusive"), verdict=Outcome.NOT_COMPARABLE, required_n=None), {})
    print(*dict(run.summary))
"""


@pytest.fixture
def offline(tmp_path, missing):
    if find_spec("wandb") is None:
        missing("the wandb extra is not installed")
    folders = ("WANDB_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "HOME")
    return {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"} | dict.fromkeys(folders, str(tmp_path))


def records(path):
    """A LevelDB log of one block: 7 bytes of header, then a checksum, a length and a kind before each record."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, place = path.read_bytes(), 7
    assert len(data) < 32768
    while place < len(data):
        (length,) = struct.unpack_from("<H", data, place + 4)
        yield Record.FromString(data[place + 7 : place + 7 + length])
        place += 7 + length


def test_a_run_gets_the_fields_the_table_and_the_report(suregate, tmp_path, offline):
    arguments = (STORED / "inconclusive.json", "--wandb", "team/robots/run7", "--modelcard", "card.md")
    assert suregate("report", *arguments, env=offline).returncode == 2
    (folder,) = tmp_path.glob("wandb/offline-run-*")
    sent = list(records(folder / "run-run7.wandb"))
    (run,) = [record.run for record in sent if record.HasField("run")]
    assert (run.entity, run.project, run.run_id) == ("team", "robots", "run7")
    fields = {item.key: json.loads(item.value_json) for record in sent for item in record.summary.update if item.key}
    assert wandb.summary(stored("inconclusive")).items() <= fields.items()
    (report,) = [record.artifact for record in sent if record.artifact.type == "evaluation-report"]
    assert report.name == "suregate-report-run7"
    assert sorted(entry.path for entry in report.manifest.contents) == ["MODEL_CARD.md", "report.html"]
    table = json.loads(next(folder.glob("files/media/table/suregate/*")).read_text())
    assert table == {"columns": list(wandb.COLUMNS), "data": wandb.table(stored("inconclusive"))}


def test_a_later_verdict_leaves_nothing_of_an_earlier_one(root, offline):
    command = [sys.executable, "-c", TWO_VERDICTS]
    keys = subprocess.run(
        command, cwd=root, env=os.environ | offline, capture_output=True, text=True, check=True, timeout=120
    ).stdout
    assert {"loss", "suregate/verdict"} <= set(keys.split())
    assert not [word for word in ("posterior", "group", "required_n") if word in keys]


def test_the_dry_run(expect):
    expect("every-key.wandb.txt", wandb.dry_run(stored("every-key"), {"report.html": None}) + "\n")


def test_a_rate_goes_with_n_and_both_bounds_or_not_at_all():
    fields = wandb.summary(verdict(arms=(arm("whole"), arm("bare", ci_high=None))))
    assert {f"suregate/arm/whole/{key}" for key in ("rate", "n", "ci_low", "ci_high")} <= set(fields)
    assert "suregate/arm/bare/rate" not in fields


def test_no_success_goes_out_as_a_bound_and_never_as_a_rate_of_zero():
    none = verdict(arms=(arm("none", successes=0, value=0.0, ci_low=0.0, upper_bound=0.139),))
    fields = wandb.summary(none)
    assert "suregate/arm/none/rate" not in fields
    assert (fields["suregate/arm/none/successes"], fields["suregate/arm/none/one_sided_bound"]) == (0, 0.139)
    assert wandb.table(none)[0][wandb.COLUMNS.index("rate")] is None


def test_an_arm_on_several_metrics_keeps_each():
    fields = wandb.summary(stored("pass"))
    assert fields["suregate/arm/candidate/success rate/successes"] == 518
    assert fields["suregate/arm/candidate/median latency_ms/value"] == 109
