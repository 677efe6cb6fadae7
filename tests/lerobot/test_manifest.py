import json

import pytest
from msgspec import structs

from gate.errors import GateError
from gate.lerobot import training_run

CONFIG = {
    "job_name": "job",
    "dataset": {"repo_id": "lab/cube", "episodes": None},
    "policy": {"type": "act", "normalization_mapping": {"VISUAL": "IDENTITY", "ACTION": "MEAN_STD"}},
    "batch_size": 32,
    "steps": 50_000,
}


def save(path, content=CONFIG):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def checkpoint(run, name):
    return save(run / "checkpoints" / name / "pretrained_model/train_config.json")


def test_a_config_alone(tmp_path):
    found, _ = training_run.describe(save(tmp_path / "train_config.json", CONFIG | {"gradient_accumulation_steps": 2}))
    assert (found.run_id, found.policy_id, found.samples_seen) == ("job", "act", 3_200_000)
    assert found.normalization_mode == "ACTION=MEAN_STD,VISUAL=IDENTITY"
    assert (found.torch_version, found.cuda_version, found.gpu_name) == (None, None, None)


def test_an_interrupted_run_counts_the_steps_that_it_took(tmp_path):
    for name in ("002000", "010000"):
        checkpoint(tmp_path, name)
    assert training_run.describe(tmp_path)[0].steps == 10_000
    assert training_run.describe(tmp_path / "checkpoints/002000")[0].steps == 2000
    (tmp_path / "checkpoints/last").symlink_to("002000")
    assert training_run.describe(tmp_path)[0].steps == 2000


@pytest.mark.parametrize("key", ["num_processes", "dp_world_size"])
def test_processes_and_versions_are_those_of_the_run(tmp_path, key):
    checkpoint(tmp_path, "last")
    save(tmp_path / "checkpoints/last/training_state/training_step.json", {"step": 100, key: 8})
    (tmp_path / "wandb/run-20260101_000000-a/files").mkdir(parents=True)
    (tmp_path / "wandb/run-20260101_000000-a/files/requirements.txt").write_text("torch==2.7.1\nlerobot==0.4.0\n")
    found, _ = training_run.describe(tmp_path)
    assert (found.samples_seen, found.lerobot_version, found.torch_version) == (25_600, "0.4.0", "2.7.1")


@pytest.mark.parametrize(("shards", "world_size", "samples"), [(4, 8, 12_800_000), (-1, None, 1_600_000)])
def test_a_checkpoint_without_its_training_state_has_the_processes_of_its_config(tmp_path, shards, world_size, samples):
    """The keys are those of lerobot 0.7.1, whose steps count micro-batches."""
    more = {
        "parallelism": {"dp_replicate": 2, "dp_shard": shards},
        "accelerator": {"gradient_accumulation": {"steps": 4}},
    }
    found, _ = training_run.describe(save(tmp_path / "train_config.json", CONFIG | more))
    assert (found.world_size, found.samples_seen) == (world_size, samples)


def test_a_subset_of_episodes_is_other_data_in_any_order(tmp_path):
    def subset(episodes, **more):
        path = save(tmp_path / "train_config.json", CONFIG | {"dataset": {"episodes": episodes, **more}})
        return training_run.describe(path)[0].dataset_subset

    assert subset(None) != subset([0, 1]) == subset([1, 0]) != subset([0, 2])
    assert subset(None, exclude_episodes=[], subfolder=None) is None
    others = [{}, {"exclude_episodes": [0]}, {"exclude_episodes": [1]}, {"subfolder": "a"}, {"subfolder": "b"}]
    assert len({subset([0, 1], **more) for more in others}) == len(others)


def test_no_run_several_runs_and_another_kind_of_file_are_errors(tmp_path):
    with pytest.raises(GateError, match=r"no train_config\.json"):
        training_run.describe(tmp_path)
    for run in "ab":
        checkpoint(tmp_path / run, "000100")
    with pytest.raises(GateError, match="several training runs"):
        training_run.describe(tmp_path)
    with pytest.raises(GateError, match="policy"):
        training_run.describe(save(tmp_path / "info.json", {"fps": 30}))


def test_writing_again_loses_nothing(tmp_path):
    found, config = training_run.describe(save(tmp_path / "train_config.json"))
    training_run.store(structs.replace(found, world_size=4, wall_clock_h=2.5), tmp_path / "manifest.json")
    training_run.store(structs.replace(found, policy_id="renamed"), tmp_path / "manifest.json")
    stored = training_run.load(tmp_path)
    assert (stored.policy_id, stored.world_size, stored.wall_clock_h) == ("renamed", 4, 2.5)
    with pytest.raises(GateError, match="so it was kept"):
        training_run.store(found, config)
    assert json.loads(config.read_text()) == CONFIG


def test_manifest_then_diff(suregate, tmp_path):
    for run, steps in (("long", 50_000), ("short", 5000)):
        save(tmp_path / run / "train_config.json", CONFIG | {"steps": steps})
        assert suregate("manifest", run).returncode == 0
    run = suregate("diff", "long/manifest.json", "short")
    assert run.returncode == 3
    assert "samples_seen (1,600,000 against 160,000, 10.0x)" in run.stdout
    assert suregate("diff", "long", "short", "--expect-change", "steps").returncode == 0


@pytest.mark.parametrize(
    ("run", "policy", "samples"),
    [("neuro", "smolvla", 160_000), ("rlproject2025", "diffusion", 320_000), ("robopour", "act", 3_200_000)],
)
def test_real_configs(shared, run, policy, samples):
    found, _ = training_run.describe(shared / "corpus/lerobot-config" / run)
    assert (found.policy_id, found.samples_seen, found.seed) == (policy, samples, 1000)
