"""The manifest of a training run: what a policy was trained on, and for how long. Verdikt's manifests fit it."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from gate.formats.json_file import read_json

Count = Annotated[int, Meta(ge=0, le=10**15)]
Factor = Annotated[int, Meta(ge=1, le=10**15)]


class RunManifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """None means not recorded. `batch_size` is that of one process, and `world_size` counts the processes."""

    schema_version: Literal["1.0"] = "1.0"
    run_id: str
    policy_id: str
    policy_type: str | None = None
    dataset_repo_id: str | None = None
    dataset_revision: str | None = None
    dataset_content_hash: str | None = None
    dataset_subset: str | None = None
    normalization_mode: str | None = None
    batch_size: Factor | None = None
    grad_accum: Factor | None = 1
    world_size: Factor | None = None
    steps: Count | None = None
    seed: int | None = None
    lerobot_version: str | None = None
    torch_version: str | None = None
    cuda_version: str | None = None
    gpu_name: str | None = None
    peak_vram_gib: float | None = None
    wall_clock_h: float | None = None
    plan_hash: str | None = None

    @property
    def samples_seen(self) -> int | None:
        if self.batch_size is None or self.steps is None:
            return None
        return self.batch_size * (self.grad_accum or 1) * (self.world_size or 1) * self.steps


def read(path: Path) -> RunManifest:
    return read_json(path, RunManifest, fix="Write the training run's manifest with `suregate manifest RUN_DIR`.")
