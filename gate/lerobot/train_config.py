"""The parts of LeRobot's train_config.json that decide what a run learns from."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from gate.formats.json_file import read_json
from gate.proofs.run_manifest import Count, Factor

NAME = "train_config.json"


class Data(Struct, frozen=True):
    repo_id: str | list[str] | None = None
    revision: str | None = None
    subfolder: str | None = None
    episodes: list[int] | None = None
    exclude_episodes: list[int] | None = None
    eval_split: float | None = None
    use_imagenet_stats: bool = False


class PolicyConfig(Struct, frozen=True):
    type: str | None = None
    normalization_mapping: dict[str, str] | None = None


class Parallelism(Struct, frozen=True):
    """A checkpoint holds the degrees that its run had. In a config that has not run, `dp_shard` may be -1."""

    dp_replicate: Annotated[int, Meta(ge=1, le=10**6)] = 1
    dp_shard: Annotated[int, Meta(ge=-1, le=10**6)] = 1


class TrainConfig(Struct, frozen=True):
    """LeRobot's `accelerator.gradient_accumulation` adds no samples, since its `steps` count micro-batches."""

    policy: PolicyConfig
    dataset: Data = Data()
    job_name: str | None = None
    seed: int | None = None
    batch_size: Factor | None = None
    gradient_accumulation_steps: Factor | None = None
    steps: Count | None = None
    rename_map: dict[str, str] | None = None
    parallelism: Parallelism | None = None

    @property
    def world_size(self) -> int | None:
        degrees = self.parallelism
        return degrees.dp_replicate * degrees.dp_shard if degrees and degrees.dp_shard > 0 else None

    @property
    def modes(self) -> dict[str, str]:
        """The normalisation mode of each kind of feature."""
        return {kind.upper(): mode.upper() for kind, mode in (self.policy.normalization_mapping or {}).items()}


def read(path: Path) -> TrainConfig:
    return read_json(path, TrainConfig, fix=f"Name the {NAME} that LeRobot saved with a checkpoint.")
