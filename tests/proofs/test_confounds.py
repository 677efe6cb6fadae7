import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import GateError
from gate.proofs import confounds
from gate.proofs.run_manifest import RunManifest

RUN = {"run_id": "r", "dataset_repo_id": "lab/cube", "normalization_mode": "A=X,B=Y", "batch_size": 32, "steps": 50_000}


def result(first, second, *expected):
    pair = (RunManifest(policy_id="p", **RUN | each) for each in (first, second))
    return confounds.judge(*pair, confounds.declared(expected)).result


@pytest.fixture
def saved(tmp_path):
    def save(arm, name=None, **changes):
        path = tmp_path / f"{name or arm}.manifest"
        path.write_text(json.dumps(RUN | {"policy_id": arm} | changes))
        return path

    return save


@pytest.mark.parametrize(
    ("change", "expected", "comparable"),
    [
        ({"seed": 1, "policy_type": "act", "lerobot_version": "0.4"}, [], True),
        ({"steps": 25_001}, [], True),
        ({"steps": 25_000}, [], False),
        ({"steps": 0}, [], False),
        ({"steps": None}, [], False),
        ({"steps": 25_000, "grad_accum": 2}, [], True),
        ({"world_size": 2}, [], False),
        ({"world_size": 1, "grad_accum": None}, [], True),
        ({"dataset_repo_id": "lab/ball"}, [], False),
        ({"dataset_repo_id": None}, [], False),
        ({"dataset_revision": "v2"}, [], False),
        ({"dataset_subset": "9 episodes"}, [], False),
        ({"normalization_mode": "A=X,B=Z"}, [], False),
        ({"normalization_mode": "b=y, a=x"}, [], True),
        ({"steps": 5000}, ["steps"], True),
        ({"steps": 5000}, ["Samples-Seen"], True),
        ({"steps": 5000}, ["batch_size"], False),
        ({"steps": 5000, "batch_size": 8}, ["steps"], False),
        ({"steps": 5000, "batch_size": 8}, ["steps,batch_size"], True),
        ({"dataset_repo_id": "lab/ball", "dataset_revision": "v2"}, ["dataset_repo_id"], True),
        ({"dataset_repo_id": "lab/ball", "steps": 5000}, ["dataset_repo_id"], False),
    ],
)
def test_the_rule_in_both_directions(change, expected, comparable):
    assert (
        result({}, change, *expected) == result(change, {}, *expected) == ("pass" if comparable else "not-comparable")
    )


@given(*[st.integers(1, 40)] * 4)
def test_the_gap_is_in_the_product(batch, steps, other_batch, other_steps):
    low, high = sorted((batch * steps, other_batch * other_steps))
    found = result({"batch_size": batch, "steps": steps}, {"batch_size": other_batch, "steps": other_steps})
    assert (found == "pass") == (high < 2 * low)


def test_two_candidates_can_be_confounded_with_each_other_alone(saved):
    paths = [saved("base"), saved("a", steps=30_000), saved("b", steps=80_000)]
    proofs, seen = confounds.verify(paths, arms=["a", "b", "base"], baseline="base", expected=[])
    assert [proof.result for proof in proofs] == ["pass", "pass", "not-comparable"]
    assert seen == {"base": 1.6e6, "a": 0.96e6, "b": 2.56e6}


def test_an_arm_without_a_manifest_is_not_comparable(saved):
    [proof], _ = confounds.verify([saved("a")], arms=["a", "b"], baseline="a", expected=[])
    assert (proof.result, proof.detail[:17]) == ("not-comparable", "No manifest for b")


def test_mistakes_are_errors(saved):
    for paths, expected, words in (
        ([saved("c")], [], "'c' matches no arm"),
        ([saved("a"), saved("a", "again")], [], "both have the policy_id"),
        ([saved("a")], ["setps"], "Did you mean 'steps'"),
        ([], ["steps"], "Name them with --manifests"),
        ([saved("a", "typo", dataset_repo="x")], [], "unknown field `dataset_repo`"),
        ([saved("a", "newer", schema_version="2.0")], [], "schema_version"),
        ([saved("a", "negative", steps=-1)], [], "steps"),
    ):
        with pytest.raises(GateError, match=words):
            confounds.verify(paths, arms=["a", "b"], baseline="a", expected=expected)


def test_every_field_that_verdikt_writes_is_read(saved):
    nulls = "dataset_revision dataset_content_hash lerobot_version torch_version"
    nulls += " gpu_name peak_vram_gib wall_clock_h plan_hash"
    theirs = dict.fromkeys(nulls.split()) | {"schema_version": "1.0", "grad_accum": 1, "cuda_version": "Linux-6"}
    [proof], _ = confounds.verify([saved("a", **theirs), saved("b")], arms=["a", "b"], baseline=None, expected=[])
    assert proof.result == "pass"
