"""1.6e6 against 1.6e5 samples seen, through every output. Unconfounded, the same results pass by a wide margin."""

import json
import re
import shutil

import pytest

from gate.lerobot import training_run

FLAGS = ("results.csv", "--baseline", "smolvla", "--manifests", "runs/*/manifest.json")
RANKING = re.compile(r"beats|posterior|significantly|group letter|\bGroup\b|[/\"]group\b|p_value|\bp = |\+38\.0", re.I)


@pytest.fixture(autouse=True)
def runs(root, tmp_path):
    shutil.copytree(root / "examples/lerobot", tmp_path, dirs_exist_ok=True)
    for run in (tmp_path / "runs").iterdir():
        training_run.store(training_run.describe(run)[0], run / "manifest.json")


@pytest.mark.parametrize("form", ["text", "json", "markdown", "junit"])
def test_compare_ranks_nothing(suregate, form):
    run = suregate("compare", *FLAGS, "--format", form)
    assert run.returncode == 3
    assert "1,600,000" in run.stdout
    assert not RANKING.findall(run.output)


def test_the_report_card_and_tracker_rank_nothing(suregate, tmp_path):
    flags = ("-o", "out/", "--modelcard", "out/card.md", "--wandb-dry-run", "--dataset", "datasets/converted")
    run = suregate("report", *FLAGS, *flags)
    assert run.returncode == 3
    texts = {name: (tmp_path / "out" / name).read_text() for name in ("report.html", "card.md", "verdict.json")}
    assert not RANKING.findall(run.output + "".join(texts.values()))
    assert "DS007" in texts["report.html"]
    verdict = json.loads(texts["verdict.json"])
    assert (verdict["verdict"], verdict["blocks"]) == ("not-comparable", True)
    assert {arm["name"]: arm["samples_seen"] for arm in verdict["arms"]} == {"act": 1.6e6, "smolvla": 1.6e5}


def test_the_action_blocks_and_ranks_nothing(suregate, tmp_path):
    inputs = {"INPUT_RESULTS": FLAGS[0], "INPUT_BASELINE": FLAGS[2], "INPUT_MANIFESTS": FLAGS[4]}
    files = {"GITHUB_OUTPUT": tmp_path / "output", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    run = suregate("action", env=inputs | {name: str(path) for name, path in files.items()})
    assert run.returncode != 0
    assert "not-comparable" in files["GITHUB_OUTPUT"].read_text()
    assert not RANKING.findall(run.output + files["GITHUB_STEP_SUMMARY"].read_text())


@pytest.mark.parametrize("baseline", [(), ("--baseline", "act")])
def test_the_order_of_the_arms_does_not_follow_their_rates(suregate, tmp_path, baseline):
    def judged():
        run = suregate("compare", FLAGS[0], *baseline, *FLAGS[3:], "--format", "json")
        assert not RANKING.findall(run.stdout)
        return run.json["verdict"], [arm["name"] for arm in run.json["arms"]]

    before, results = judged(), tmp_path / "results.csv"
    results.write_text(results.read_text().translate(str.maketrans("01", "10")))
    assert judged() == before
    assert before[0] == "not-comparable"


def test_a_declared_change_is_judged(suregate):
    run = suregate("compare", *FLAGS, "--expect-change", "steps")
    assert run.returncode == 0
    assert RANKING.findall(run.stdout)


def test_a_manifest_for_no_arm_is_an_error(suregate):
    suregate("manifest", "runs/act", "--policy-id", "atc")
    run = suregate("compare", *FLAGS)
    assert run.returncode == 4
    assert "'atc' matches no arm" in run.stderr
