"""A training run's folder, read into a manifest. Nothing in it comes from the machine that reads the folder."""

import hashlib
from pathlib import Path

from msgspec import Struct, structs

from gate.errors import GateError, listing
from gate.files import write_whole
from gate.formats.json_file import read_json
from gate.lerobot import train_config
from gate.lerobot.findings import pretty
from gate.proofs import run_manifest
from gate.proofs.run_manifest import Count, Factor, RunManifest

USUAL_PLACES = ("checkpoints/last/pretrained_model", ".", "pretrained_model")
DESCRIPTIVE = ("lerobot_version", "torch_version", "cuda_version", "gpu_name", "peak_vram_gib", "wall_clock_h")
FILLED_BY_USERS = ("dataset_content_hash", "world_size", "plan_hash", *DESCRIPTIVE)


class Progress(Struct, frozen=True):
    step: Count | None = None
    dp_world_size: Factor | None = None
    num_processes: Factor | None = None


def describe(run: Path, policy_id: str | None = None) -> tuple[RunManifest, Path]:
    """The manifest, and the config that it came from. `steps` is the checkpoint's own step, where that is known."""
    path = _find_config(run)
    config, progress = train_config.read(path), _progress(path)
    name = (run.parent if run.is_file() else run).resolve().name
    repo_id, versions = config.dataset.repo_id, _versions(path)
    manifest = RunManifest(
        run_id=config.job_name or name,
        policy_id=policy_id or config.policy.type or name,
        policy_type=config.policy.type,
        dataset_repo_id=",".join(sorted(repo_id)) if isinstance(repo_id, list) else repo_id,
        dataset_revision=config.dataset.revision,
        dataset_subset=_subset(config.dataset),
        normalization_mode=",".join(f"{kind}={mode}" for kind, mode in sorted(config.modes.items())) or None,
        batch_size=config.batch_size,
        grad_accum=config.gradient_accumulation_steps or 1,
        world_size=progress.dp_world_size or progress.num_processes or config.world_size,
        steps=config.steps if progress.step is None else progress.step,
        seed=config.seed,
        lerobot_version=versions.get("lerobot"),
        torch_version=versions.get("torch"),
    )
    return manifest, path


def store(manifest: RunManifest, out: Path) -> RunManifest:
    """Write the manifest, keeping what a user filled into the same run's earlier one."""
    if out.exists() and out.stat().st_size:
        earlier = read_json(out, RunManifest, fix="It is no run's manifest, so it was kept. Choose another --out.")
        if all(getattr(earlier, key) == getattr(manifest, key) for key in ("run_id", "dataset_repo_id")):
            kept = {key: getattr(earlier, key) for key in FILLED_BY_USERS if getattr(manifest, key) is None}
            manifest = structs.replace(manifest, **kept)
    write_whole(out, pretty(manifest) + "\n")
    return manifest


def load(path: Path) -> RunManifest:
    return run_manifest.read(path / "manifest.json" if path.is_dir() else path)


def _find_config(run: Path) -> Path:
    if run.is_file():
        return run
    for place in USUAL_PLACES:
        if (path := run / place / train_config.NAME).is_file():
            return path
    found = sorted(run.rglob(train_config.NAME))
    if not found:
        raise GateError(
            f"{run}: no {train_config.NAME} at any depth. Name the output folder of a LeRobot training run."
        )
    if len(found) == 1:
        return found[0]
    if len({path.parent.parent.parent for path in found}) > 1 or not all(
        p.parent.parent.name.isdecimal() for p in found
    ):
        names = listing(path.relative_to(run).as_posix() for path in found)
        raise GateError(f"{run} holds several training runs: {names}. Name the one that was evaluated.")
    return max(found, key=lambda path: int(path.parent.parent.name))


def _progress(config: Path) -> Progress:
    """The config holds the planned steps, which an early or interrupted checkpoint has not had."""
    checkpoint = config.parent.resolve().parent
    if config.parent.resolve().name != "pretrained_model":
        return Progress()
    if (state := checkpoint / "training_state" / "training_step.json").is_file():
        return read_json(state, Progress, fix="Restore the checkpoint's training state.")
    numbered = checkpoint.name.isdecimal() and checkpoint.parent.name == "checkpoints"
    return Progress(step=int(checkpoint.name) if numbered else None)


def _subset(data: train_config.Data) -> str | None:
    parts = [f"folder {data.subfolder}"] if data.subfolder else []
    if data.episodes is not None:
        parts.append(_episodes(data.episodes))
    if data.exclude_episodes:
        parts.append(f"without {_episodes(data.exclude_episodes)}")
    if data.eval_split:
        parts.append(f"{data.eval_split:g} held out")
    return ", ".join(parts) or None


def _episodes(indexes: list[int]) -> str:
    return f"{len(indexes)} episodes ({hashlib.sha256(repr(sorted(indexes)).encode()).hexdigest()[:12]})"


def _versions(config: Path) -> dict[str, str]:
    """The run's packages, as Weights & Biases listed them beside its checkpoints."""
    run = next((folder.parent for folder in config.absolute().parents[:3] if folder.name == "checkpoints"), None)
    lists = sorted((run or config.parent).glob("wandb/*run-*/files/requirements.txt"))
    lines = lists[-1].read_text(encoding="utf-8", errors="replace").split() if lists else []
    return dict(line.split("==", 1) for line in lines if "==" in line)
