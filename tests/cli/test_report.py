import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from huggingface_hub import ModelCard

from gate.cli import compare, report
from gate.errors import GateError
from gate.reports import modelcard
from tests.reports.samples import STORED, arm, stored, verdict

UNDERPOWERED = ("underpowered/*.json", "--baseline", "production")


@pytest.fixture
def run(tmp_path, root, monkeypatch):
    """The command in this process, in a folder with some examples."""
    for name in ("underpowered", "tiers", "lerobot"):
        shutil.copytree(root / "examples" / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: report.command.main(list(map(str, arguments)), standalone_mode=False)


def test_it_takes_every_flag_of_compare():
    def flags(command):
        return {flag for parameter in command.params for flag in parameter.opts}

    assert flags(compare.command) - {"--print-gate"} <= flags(report.command)


def test_a_stored_verdict_gives_the_same_report_and_exit_code(run, capsys):
    assert run(*UNDERPOWERED, "-o", "out") == 2
    first = capsys.readouterr()
    assert first.out.startswith("INCONCLUSIVE: ")
    assert first.err == f"Wrote {Path('out/report.html')}.\n"
    Path("out/verdict.json").rename("renamed.json")
    assert run("renamed.json") == 2
    assert capsys.readouterr().out == first.out
    assert Path("report.html").read_bytes() == Path("out/report.html").read_bytes()
    assert "n = 37" in Path("report.html").read_text(encoding="utf-8")


def test_the_report_has_every_task_though_the_terminal_does_not(run, capsys):
    assert run("tiers/eval/*.csv", "--baseline", "production", "-o", "new/folder/r.html") == 0
    assert "Every task" not in capsys.readouterr().out
    assert "Every task" in Path("new/folder/r.html").read_text(encoding="utf-8")


def test_the_model_cards_command_reproduces_the_verdict(run, capsys):
    Path("underpowered").rename("it's ##[ $HOME")
    flags = ("--baseline", "production", "--test", "boschloo", "--min-lower-bound", "0.2", "--alpha", "0.06")
    assert run("it's ##? $HOME/*.json", *flags, "--modelcard", "card.md", "--format", "json") == 0
    written = json.loads(capsys.readouterr().out)
    (command,) = re.findall("```sh\n(.*)\n```", Path("card.md").read_text(encoding="utf-8"))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert json.loads(subprocess.check_output(["bash", "-c", f"{command} --format json"], env=env)) == written


def test_the_hubs_own_parser_reads_the_candidates_results(run):
    run(*UNDERPOWERED, "--modelcard", "card.md", "--task", "Push T (sim)", "--task-type", "robotics")
    card = ModelCard(Path("card.md").read_text(encoding="utf-8")).data
    (result,) = card.eval_results
    assert (card.model_name, result.task_type, result.dataset_type) == ("candidate", "robotics", "Push-T-sim")
    assert (result.metric_value, result.metric_name) == (0.7, "candidate success rate: 14/20 = 70.0% [48.1, 85.5]")
    assert result.metric_args["n"] == 20


def test_a_card_publishes_no_zero_rate_and_no_diagnostic_result():
    never = modelcard.render(verdict(arms=(arm("never", 0, 20, upper_bound=0.139),)))
    assert ModelCard(never).data.eval_results[0].metric_value == "<= 13.9%"
    assert "model-index" not in modelcard.render(stored("every-key"))


def test_only_its_own_model_card_is_replaced(run):
    Path("README.md").write_text("# My model\n")
    with pytest.raises(GateError, match=r"README\.md exists, and suregate did not write it"):
        run(*UNDERPOWERED, "--modelcard", "README.md")
    assert Path("README.md").read_text() == "# My model\n"
    assert [run(STORED / f"{name}.json", "--modelcard", "card.md") for name in ("fail", "pass")] == [1, 0]
    assert "## Verdict: pass" in Path("card.md").read_text(encoding="utf-8")


def test_dataset_findings_are_shown_and_leave_the_exit_code_alone(run):
    Path("broken/meta").mkdir(parents=True)
    Path("broken/meta/info.json").write_text("{")
    assert run(STORED / "pass.json", "--dataset", "broken") == 0
    findings = Path("report.html").read_text(encoding="utf-8").partition("<h2>Dataset broken</h2>")[2]
    assert re.search("<b>error</b>.*DS000", findings)


def test_a_dry_run_needs_no_client_and_keeps_json_output_whole(run, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    assert run(STORED / "fail.json", "--wandb", "p/r", "--wandb-dry-run", "--format", "json") == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["verdict"] == "fail"
    assert "suregate/verdict = fail\n" in printed.err
    with pytest.raises(GateError, match="pip install wandb"):
        run(STORED / "fail.json", "--wandb", "p/r")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((STORED / "pass.json", "--alpha", "0.2"), "already judged, so --alpha cannot apply"),
        ((STORED / "pass.json", STORED / "fail.json"), "so another file cannot apply"),
        ((*UNDERPOWERED, "-o", "underpowered/candidate.json"), "but the report is HTML"),
        ((*UNDERPOWERED, "--modelcard", "report.html"), "both name report.html"),
        ((*UNDERPOWERED, "--wandb", "project"), "ENTITY/PROJECT/RUN_ID"),
        ((*UNDERPOWERED, "--min-success", "0.5"), "min-lower-bound"),
        (("nothing/*.json",), "no file matches"),
        (("nothing/verdict.json",), "no file matches"),
    ],
)
def test_bad_usage_writes_nothing(run, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(GateError, match=message):
        run(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
