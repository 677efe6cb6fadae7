import hashlib

import pytest

from gate.git.ancestry import is_ancestor
from gate.git.repository import CannotTell, Repository

ROWS = '{"q": 1}\n{"q": 2}\n'
DIGEST = hashlib.sha256(ROWS.encode()).hexdigest()
DECISION = {"run/decision.json": {"phase": 1}}
PLAN = {"run/plan.json": {"dataset": {"digests": {"test.ndjson": DIGEST}}}}
PROOF = "decision-first"


@pytest.fixture
def experiment(project):
    gate = project.gate(
        models="models/*/manifest.json", decision="decision.json", plan="plan.json", split="test.ndjson"
    )
    files = {"run/results.csv": project.results(90), "run/test.ndjson": "{}\n" + ROWS, ".github/eval-source": "run"}
    project.commit(gate | files)
    return project


def trained(commit, name="a", **more):
    return {f"run/models/{name}/manifest.json": {"id": name, "git_commit": commit, "git_dirty": False, **more}}


def test_the_decision_came_first(experiment):
    first = experiment.commit(DECISION | PLAN)
    experiment.commit(trained(first) | trained(experiment.commit()[:10], "b"))
    verdict = experiment.run()
    assert verdict.verdict == "pass"
    assert [proof.name for proof in verdict.proofs] == [PROOF, "planned-split"]
    assert experiment.clone("-c", "core.autocrlf=true").run().verdict == "pass"


def test_one_model_was_trained_before_the_decision(experiment, refused):
    early = experiment.commit(PLAN)
    experiment.commit(trained(experiment.commit(DECISION)) | trained(early, "b"))
    refused(experiment.run(), PROOF, "run/decision.json", early[:12], "trained b")


def test_training_on_a_branch_that_lacked_the_decision(experiment, refused):
    experiment.commit(PLAN)
    experiment.branch()
    side = experiment.commit({"model.py": ""})
    experiment.git("checkout", "main")
    experiment.commit(DECISION | trained(side))
    experiment.git("merge", "topic")
    refused(experiment.run(), PROOF, "does not hold")


@pytest.mark.parametrize("name", ["run/decision.json", "run/plan.json"])
def test_an_edit_after_training(experiment, refused, name):
    experiment.commit(trained(experiment.commit(DECISION | PLAN)))
    experiment.write({name: (DECISION | PLAN)[name] | {"threshold": 0.1}})
    refused(experiment.run(), PROOF, name, "edited since it was committed")
    experiment.commit()
    refused(experiment.run(), PROOF, name, "edited after")


def test_an_uncommitted_decision(experiment, refused):
    experiment.commit(trained(experiment.commit(PLAN)))
    refused(experiment.run(), PROOF, "not committed")
    experiment.write(DECISION)
    refused(experiment.run(), PROOF, "not committed")


@pytest.mark.parametrize("stated", ["HEAD", "main", "", None, "--all", "abcdef12"])
def test_a_name_is_no_training_commit(experiment, refused, stated):
    experiment.commit(DECISION | PLAN | trained(stated))
    experiment.git("branch", "abcdef12")
    refused(experiment.run(), PROOF)


def test_a_model_trained_on_a_dirty_tree(experiment, refused):
    experiment.commit(trained(experiment.commit(DECISION | PLAN), git_dirty=True))
    refused(experiment.run(), PROOF, "git_dirty")


def test_a_replaced_commit_does_not_stand_in(experiment, refused):
    early = experiment.commit()
    experiment.git("replace", early, experiment.commit(DECISION | PLAN | trained(early)))
    refused(experiment.run(), PROOF, "does not hold")


def test_a_shallow_clone_cannot_tell_and_never_says_a_false_no(experiment, refused):
    first = experiment.commit(DECISION | PLAN)
    experiment.commit()
    head = experiment.commit(trained(first))
    clone = experiment.clone("--depth=1")
    refused(clone.run(), PROOF, "cannot tell", "fetch-depth: 0")
    clone.git("fetch", "--depth=1", "origin", first)
    assert clone.run().verdict == "pass"
    with pytest.raises(CannotTell, match="fetch-depth: 0"):
        is_ancestor(Repository(clone.root), first, head)
    whole = Repository(experiment.root)
    assert (is_ancestor(whole, first, head), is_ancestor(whole, head, first)) == (True, False)


def test_a_shallow_clone_never_says_a_false_yes(experiment, refused):
    early = experiment.commit()
    experiment.commit(DECISION | PLAN | trained(early))
    refused(experiment.clone("--depth=2").run(), PROOF, "does not hold")


def test_after_a_squash_merge_the_training_commit_must_be_kept(experiment, refused):
    experiment.branch()
    first = experiment.commit(DECISION | PLAN)
    experiment.commit(trained(first) | {"run/results.csv": experiment.results(91)})
    assert experiment.run(experiment.pull_request()).verdict == "pass"
    experiment.squash()
    experiment.git("branch", "-D", "topic")
    refused(experiment.clone().run(), PROOF, "cannot tell", "tag")
    experiment.git("tag", "trained", first)
    assert experiment.clone().run().verdict == "pass"


def test_a_renamed_folder_passes_and_a_copied_decision_does_not(experiment, refused):
    experiment.commit(trained(experiment.commit(DECISION | PLAN)))
    experiment.git("mv", "run", "moved")
    experiment.commit({".github/eval-source": "moved"})
    assert experiment.run().verdict == "pass"
    experiment.commit(DECISION)
    refused(experiment.run(), PROOF, "moved/decision.json")


def test_the_plan_pins_the_content_of_the_split(experiment, refused):
    experiment.commit(trained(experiment.commit(DECISION | PLAN)) | {"run/test.ndjson": '{"other": "header"}\n' + ROWS})
    assert experiment.run().verdict == "pass"
    experiment.commit({"run/test.ndjson": '{}\n{"q": 1}\n'})
    refused(experiment.run(), "planned-split", DIGEST, hashlib.sha256(b'{"q": 1}\n').hexdigest())


@pytest.mark.parametrize(
    ("dataset", "words"),
    [
        ({"fresh_test": {"digest": "0" * 64}, "digests": {"test.ndjson": DIGEST}}, "0" * 64),
        ({"digests": {"validation.ndjson": DIGEST}}, "pins no digest"),
        (None, "pins no digest"),
    ],
)
def test_a_fresh_test_outranks_the_first_split_and_no_pin_is_no_proof(experiment, refused, dataset, words):
    experiment.commit(trained(experiment.commit(DECISION | {"run/plan.json": {"dataset": dataset}})))
    refused(experiment.run(), "planned-split", words)
