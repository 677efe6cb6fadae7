"""Small generated inputs on which a gate easily goes wrong, through the command."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from gate.cli.main import suregate as commands

CASES = Path(__file__).parent / "cases"
ROWS = list(csv.DictReader((CASES / "cases.tsv").read_text().splitlines(), delimiter="\t"))
EXITS = {"pass": 0, "fail": 1, "inconclusive": 2, "not-comparable": 3, "error": 4}
SAYS = {
    "twenty-down": "p = 0.056",
    "missing-in-braces": "twenty/nothing.json",
    "unknown-baseline": "base, cand",
    "alpha-out-of-range": "at most 0.5",
    "task-collapse": "task t0",
    "pairing-unproven": "--assume-aligned",
    "all-unscored": "no scored item",
    "drop-not-significant": "a drop of 18.1 points is not ruled out",
}
FIELDS = {
    "floor-straddled": {"blocks": True},
    "margin-identical": {"blocks": True},
    "twenty-down": {"required_n": 37, "required_n_method": "exact", "blocks": True},
    "twenty-up": {"required_n": 37, "blocks": False},
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_case(row, suregate):
    done = suregate("compare", *row["arguments"].split(), "--format", "json", cwd=CASES)
    assert done.returncode in [EXITS[verdict] for verdict in row["verdicts"].split()], row["why"]
    if done.returncode == EXITS["error"]:
        assert SAYS.get(row["name"], "error: ") in done.stderr
        return
    verdict, fields = done.json, FIELDS.get(row["name"], {})
    assert EXITS[verdict["verdict"]] == verdict["exit_code"] == done.returncode
    assert SAYS.get(row["name"], ".") in verdict["reason"]
    assert {key: verdict[key] for key in fields} == fields


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_the_printed_gate_gives_the_same_answer(row, tmp_path, monkeypatch):
    def answer(*arguments):
        done = CliRunner().invoke(commands, [*arguments, "--format", "json"], standalone_mode=False)
        record = json.loads(done.stdout)
        return [record[key] for key in ("verdict", "reason", "checks", "required_n", "blocks")]

    monkeypatch.chdir(CASES)
    flags = ["compare", *row["arguments"].split()]
    printed = CliRunner().invoke(commands, [*flags, "--print-gate"], standalone_mode=False)
    if printed.exception:
        assert answer(*flags)[:2] == ["error", str(printed.exception)]
        return
    (tmp_path / "gate.yml").write_text(printed.stdout)
    assert answer("run", "--config", str(tmp_path / "gate.yml")) == answer(*flags)
