"""The --out folder holds the last run's verdict, or none."""

import json
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from click.testing import CliRunner

import gate
from gate import output
from gate.cli.main import suregate as command
from gate.errors import GateError
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.rulings import Ran, Ruling

COMPARE = ("compare", "*.csv", "--baseline", "old", "--out", "out")


def cli(*arguments):
    return CliRunner().invoke(command, arguments, standalone_mode=False)


@pytest.fixture
def out(folder, monkeypatch):
    """A folder that holds a pass."""
    monkeypatch.chdir(folder.root)
    folder.write({"old.csv": folder.results(50), "new.csv": folder.results(90)})
    assert gate.compare("*.csv", baseline="old", out="out")
    return folder.root / "out"


@pytest.mark.parametrize(
    "arguments",
    [
        ("compare", "none/*.csv", "--out", "out"),
        ("compare", "--baselin", "old", "*.csv", "--out=out"),
        ("compare", "--out", "out"),
        (*COMPARE, "--format", "pdf"),
        (*COMPARE, "--baseline", "new"),
        (*COMPARE, "--noninferiority"),
        (*COMPARE, "--alpha", "high"),
        ("run", "--out", "out"),
        ("run", "--out", "out", "--conifg", "gate.yml"),
        ("report", "none/*.csv", "-o", "out"),
    ],
)
def test_a_command_that_ends_in_an_error_leaves_no_verdict(out, arguments):
    assert cli(*arguments).exception
    assert not (out / "verdict.json").exists()


@pytest.mark.parametrize("arguments", [(*COMPARE, "--help"), (*COMPARE, "--print-gate")])
def test_a_command_that_judges_nothing_leaves_the_folder(out, arguments):
    assert not cli(*arguments).exception
    assert (out / "verdict.json").exists()


@pytest.mark.parametrize(
    "call",
    [
        lambda: gate.compare("none/*.csv", out="out"),
        lambda: gate.compare("*.csv", baselin="old", out="out"),
        lambda: gate.compare({"new": []}, out="out"),
        lambda: gate.run(out="out", conifg="gate.yml"),
    ],
)
def test_a_call_that_raises_leaves_no_verdict(out, call):
    with pytest.raises(GateError):
        call()
    assert not (out / "verdict.json").exists()


def test_the_page_and_the_diagnostic_of_an_earlier_run_go_but_a_users_files_stay(out, folder):
    folder.write(folder.gate(arms={"candidate": "new.csv"}))
    cli("report", "out/verdict.json", "-o", "out")
    gate.run(out="out", diagnostic=True)
    folder.write({"out/summary.md": "Mine"})
    assert {path.stem for path in out.iterdir()} == {"verdict", "diagnostic", "manifest", "report", "summary"}
    gate.run(out="out")
    assert {path.stem for path in out.iterdir()} == {"verdict", "manifest", "summary"}
    folder.write({"out/report.html": "<p>Mine", "out/diagnostic.json": {"mine": True}})
    gate.run(out="out")
    assert (out / "report.html").read_text() == "<p>Mine" and (out / "diagnostic.json").exists()


def test_a_users_own_verdict_file_is_refused_and_kept(out):
    (out / "verdict.json").write_text('{"verdict": "guilty"}')
    with pytest.raises(GateError, match="not suregate's"):
        gate.compare("*.csv", baseline="old", out="out")
    assert (out / "verdict.json").read_text() == '{"verdict": "guilty"}'


def test_an_error_does_not_lose_the_record_of_a_spent_split(project):
    project.commit(project.gate(single_use=True, split="results.csv") | {"results.csv": project.results(90)})
    project.run(out="out")
    record = (project.root / "out/verdict.json").read_bytes()
    for _ in range(2):
        with pytest.raises(GateError):
            gate.run(config=project.root / "missing.yml", out=project.root / "out")
    assert (project.root / "out/superseded.json").read_bytes() == record
    project.run(out="out")
    assert {path.stem for path in (project.root / "out").iterdir()} == {"verdict", "manifest"}


@pytest.fixture
def store(out, folder):

    verdict = gate.compare("*.csv", baseline="old")

    def run(name, reports, inputs=()):
        ran = Ran(Judged(name="G"), inputs={str(path): path for path in inputs}, reports=reports)
        named = msgspec.structs.replace(verdict, command=(name,))
        output.store(named, Ruling(gates=(ran,)), out, Workspace(folder.root))

    return run


def test_the_reports_of_an_earlier_run_go_unless_they_were_edited(out, store):
    store("first", {"metrics.csv": b"1", "curves.csv": b"1", "comparison.csv": b"1"})
    (out / "curves.csv").write_text("Mine")
    store("second", {"metrics.csv": b"2"})
    assert {path.stem for path in out.iterdir()} == {"verdict", "manifest", "metrics", "curves"}


def test_reports_stay_in_a_folder_that_holds_the_evidence(out, store):
    store("first", {"metrics.csv": b"1"})
    store("second", {}, [out / "metrics.csv"])
    assert (out / "metrics.csv").exists()


def test_an_edited_manifest_deletes_nothing_outside_the_folder(out, store):
    manifest = json.loads((out / "manifest.json").read_text())
    (out / "manifest.json").write_text(
        json.dumps(manifest | {"reports": {"../old.csv": manifest["inputs"]["old.csv"]}})
    )
    store("second", {})
    assert out.with_name("old.csv").exists()


def test_runs_that_end_together_leave_the_files_of_one(out, store):
    for _ in range(10):
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda name: store(name, {f"{name}.csv": b""}), "abcdef"))
        (name,) = json.loads((out / "verdict.json").read_text())["command"]
        assert json.loads((out / "manifest.json").read_text())["command"] == ["suregate", name]
        assert {path.stem for path in out.iterdir()} == {"verdict", "manifest", name}
