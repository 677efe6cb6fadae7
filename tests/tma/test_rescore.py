"""The one re-score, on splits so small that every look is inconclusive."""

import json
import shutil

import pytest
from click.testing import CliRunner

from examples.tma.experiments import TRUTH, model_experiment, predict_all, start_repository
from examples.tma.files import write_truth
from examples.tma.simulator import simulate
from gate.cli import ledger, rescore
from gate.errors import GateError
from gate.git.digests import value_digest
from gate.proofs import models
from tests.repositories import Project

FIRST, SECOND, THIRD = (f"experiments/{name}-g2" for name in "abc")
PROOF = "single-use"


def split(count):
    return simulate(count, seed=count, sigmas_deg=(1,))


def decide(project, gate, source):
    verdict = project.run(gate=gate, preset="tma", source=source, out=f"{source}/gate")
    project.commit()
    return verdict


def carry(project, source, count, retrained=None):
    """The first models on a fresh split."""
    shutil.copytree(project.root / FIRST / "models", project.root / source / "models")
    if retrained:
        name = f"{source}/models/stand-in-{retrained}/manifest.json"
        project.write({name: json.loads((project.root / name).read_text()) | {"weights_digest": "b" * 64}})
    write_truth(project.root / source / TRUTH, split(count))
    predict_all(project.root / source, split(count))
    project.commit()


def order(*arguments):
    return CliRunner().invoke(rescore.command, arguments, catch_exceptions=False).output


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    start_repository(folder)
    model_experiment(folder / FIRST, split(40))
    return folder


@pytest.fixture
def project(folder, trained, monkeypatch):
    monkeypatch.chdir(folder.root)
    return Project(shutil.copytree(trained, folder.root, dirs_exist_ok=True))


@pytest.fixture
def ordered(project):
    assert decide(project, "G2", FIRST).verdict == "inconclusive"
    write_truth(project.root / SECOND / TRUTH, split(50))
    assert f"suregate run G2 --preset tma --source {SECOND}" in order(FIRST, SECOND)
    predict_all(project.root / SECOND, split(50))
    project.commit()
    return project


@pytest.mark.parametrize("control", ["mlp", "shuffled"])
def test_a_new_control_gives_no_third_look(project, refused, control):
    assert decide(project, "G1", FIRST).verdict == "inconclusive"
    carry(project, SECOND, 50)
    assert decide(project, "G1", SECOND).verdict == "fail"
    carry(project, THIRD, 60, control)
    refused(decide(project, "G1", THIRD), PROOF, "had their one re-score")


@pytest.mark.parametrize("release", ["0.1.0", "this"])
@pytest.mark.parametrize(("retrained", "is_rescore"), [(None, True), ("mlp", True), ("time-late", False)])
def test_the_models_that_decide_identify_a_look(project, release, retrained, is_rescore):
    project.run(gate="G1", preset="tma", source=FIRST, out="out")
    if release == "0.1.0":
        record = json.loads((project.root / "out/verdict.json").read_text())
        every = models.read("models/*/manifest.json", project.root / FIRST, project.root)
        record["looks"][0]["models"] = value_digest(sorted(model.identity for model in every))
        project.write({"out/verdict.json": record})
    project.commit()
    carry(project, SECOND, 50, retrained)
    assert decide(project, "G1", SECOND).looks[0].rescore is is_rescore


def test_an_inconclusive_g2_explains_the_rescore(project):
    advice = decide(project, "G2", FIRST).advice
    assert f"suregate rescore {FIRST} NEW" in advice and "more than 40 items" in advice and "watch" not in advice


def test_a_dispatched_rescore_that_stays_open_is_a_fail_everywhere(ordered, step, monkeypatch):
    monkeypatch.chdir(ordered.root)
    done = step({"preset": "tma", "gate": "G2", "source": SECOND, "out": "verdict"}, event=("workflow_dispatch", {}))
    assert done.outputs["verdict"] == "fail" and "Inconclusive twice" in done.summary
    ordered.commit()
    records = json.loads(CliRunner().invoke(ledger.command, ["--format", "json"]).output)["records"]
    assert [(one["look"], one["result"]) for one in records] == [("re-score", "fail"), ("first", "inconclusive")]
    assert "that verdict stands" in ordered.run(gate="G2", preset="tma", source=FIRST).advice
    with pytest.raises(GateError, match="had their one re-score"):
        order(FIRST, THIRD)


def test_rescore_of_must_name_the_first_look(ordered, refused):
    name = f"{SECOND}/decision.json"
    decision = json.loads((ordered.root / name).read_text())

    def run(value):
        ordered.commit({name: decision | {"rescore_of": value}})
        return ordered.run(gate="G2", preset="tma", source=SECOND)

    for right in (FIRST, "a-g2", f"./{FIRST}/", ordered.git("rev-parse", "--short", "HEAD~")):
        assert run(right).looks[0].rescore
    for wrong in (True, "experiments", SECOND, "g2"):
        refused(run(wrong), PROOF, f"Set it to '{FIRST}/gate/verdict.json'")


def test_weights_without_a_stated_digest_are_pinned_and_carried(project, refused):
    weights = "models/stand-in-mlp/weights.bin"
    project.commit({f"{FIRST}/{weights}": b"first"})
    decide(project, "G2", FIRST)
    write_truth(project.root / SECOND / TRUTH, split(50))
    order(FIRST, SECOND)
    predict_all(project.root / SECOND, split(50))
    assert (project.root / SECOND / weights).read_bytes() == b"first"
    project.commit({f"{SECOND}/{weights}": b"second"})
    refused(project.run(gate="G2", preset="tma", source=SECOND), "decision-first", "same weights")


def test_the_command_refuses_what_the_gate_would_and_writes_nothing(project):
    def refuses(words, *more):
        with pytest.raises(GateError, match=words):
            order(FIRST, SECOND, *more)
        assert not (project.root / SECOND / "decision.json").exists()

    refuses("no committed verdict.json")
    decide(project, "G2", FIRST)
    refuses("must hold the fresh split")
    refuses("was spent by", "--truth", f"{FIRST}/{TRUTH}")
    write_truth(project.root / SECOND / TRUTH, split(30))
    refuses("more than 40 scenarios")
    write_truth(project.root / SECOND / TRUTH, split(50))
    project.write({f"{SECOND}/plan.json": "mine"})
    refuses("plan.json holds something else")
    assert (project.root / SECOND / "plan.json").read_text() == "mine"


def test_the_first_lines_name_the_gate_the_source_its_chooser_and_a_replay(project, step, monkeypatch):
    fresh = project.run(gate="G2", preset="tma", out="out")
    assert fresh.origins == (
        f"Gate G2 on {FIRST}, chosen by the gate's `source: experiments/*-g2*/models`.",
        "The first use of this test split, and no replay.",
    )
    project.commit({".github/eval-source": FIRST})
    monkeypatch.chdir(project.root)
    opening = step({"preset": "tma", "gate": "G2"}).summary.partition("|")[0].replace("\\", "").replace("\u200b", "")
    assert f"Gate G2 on {FIRST}, chosen by .github/eval-source" in opening
    assert "A replay of out/verdict.json" in opening
    project.write({"stray.py": ""})
    refusal = project.run(gate="G2", preset="tma", source=FIRST)
    assert refusal.verdict == "not-comparable" and "chosen by --source" in refusal.origins[0]
