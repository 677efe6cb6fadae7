"""Checks of the training stack: faults that cost GPU hours without stopping the run."""

from collections.abc import Iterator
from pathlib import Path

from gate.errors import listing
from gate.formats.json_file import BadFile
from gate.lerobot import metadata, normalization, train_config
from gate.lerobot.findings import Finding, LintRule
from gate.lerobot.machine import Machine
from gate.lerobot.metadata import Info, Stats
from gate.lerobot.train_config import TrainConfig

CONFIG = LintRule("DR000", "training config")
CUDA = LintRule("DR001", "torch's CUDA support")
POWER = LintRule("DR002", "mains power")
DECODER = LintRule("DR003", "video decoder")
RENAMING = LintRule("DR004", "renamed features")
QUANTILES = LintRule("DR005", "quantile statistics")


def stack(machine: Machine, config_path: Path | None, meta: Path | None) -> Iterator[Finding]:
    """`meta` is a dataset, its meta/ folder or its info.json."""
    info, stats = _dataset(meta) if meta else (None, None)
    config, reason = None, "no --train-config was given"
    if config_path is None:
        yield CONFIG.skipped(reason)
    else:
        try:
            config = train_config.read(config_path)
            yield CONFIG.passed(f"{config_path} was read")
        except BadFile as error:
            reason = "the config was not read"
            yield CONFIG.error(error.cause, error.fix, str(config_path))
    yield from (_cuda(machine), _power(machine), _decoder(machine))
    if config is None:
        yield from (RENAMING.skipped(reason), QUANTILES.skipped(reason))
    else:
        yield from _renaming(config, info)
        yield _quantiles(config, info or Info(), stats)


def _dataset(path: Path) -> tuple[Info, Stats | None]:
    if path.is_dir():
        path = (path / "meta" if (path / "meta").is_dir() else path) / "info.json"
    files = metadata.stats_files(path.parent)
    return metadata.read_info(path), metadata.read_stats(files[0]) if files else None


def _cuda(machine: Machine) -> Finding:
    fix = "Install a CUDA build of torch in the training environment."
    if machine.torch is None:
        return CUDA.skipped("torch is not installed here (--python names another environment)")
    if machine.torch.failure:
        return CUDA.error(f"torch does not import: {machine.torch.failure}", "Install torch again.")
    if machine.torch.cuda:
        return CUDA.passed(f"torch is built with CUDA {machine.torch.cuda}")
    if machine.nvidia:
        return CUDA.error("there is an NVIDIA GPU, but torch is built without CUDA and would train on the CPU", fix)
    return CUDA.skipped("no NVIDIA GPU is seen")


def _power(machine: Machine) -> Finding:
    if machine.on_battery is None:
        return POWER.skipped("only Windows is asked for its power source")
    if machine.on_battery:
        return POWER.warning("this machine is on battery, which throttles its GPU", "Plug it in.")
    return POWER.passed("this machine is on mains power")


def _decoder(machine: Machine) -> Finding:
    if machine.torchcodec is None:
        return DECODER.skipped("torchcodec is not installed; LeRobot then decodes video with PyAV")
    if machine.torchcodec.failure:
        fix = "Install the FFmpeg and torch versions that it supports, or train with --dataset.video_backend=pyav."
        return DECODER.warning(f"torchcodec does not import: {machine.torchcodec.failure}", fix)
    return DECODER.passed("torchcodec imports")


def _renaming(config: TrainConfig, info: Info | None) -> Iterator[Finding]:
    if not config.rename_map:
        yield RENAMING.passed("the config renames no feature")
        return
    pairs = listing(f"{source} -> {target}" for source, target in config.rename_map.items())
    yield RENAMING.warning(f"the config renames {pairs}", "Pass the same rename_map when you evaluate the policy.")
    if info is None:
        yield RENAMING.skipped("no --dataset-meta shows that the renamed features exist")
    elif absent := [source for source in config.rename_map if source not in info.features]:
        yield RENAMING.error(f"the dataset has no {listing(absent)}", f"Rename one of: {listing(info.features)}.")


def _quantiles(config: TrainConfig, info: Info, stats: Stats | None) -> Finding:
    if not config.modes:
        return QUANTILES.skipped("the config has no policy.normalization_mapping")
    modes = sorted({mode for mode in config.modes.values() if mode.startswith("Q")})
    if not modes:
        return QUANTILES.passed("the config normalises nothing by quantiles")
    if stats is None:
        message = f"the config normalises by {listing(modes)}, and no statistics show that the dataset has quantiles"
        return QUANTILES.warning(message, "Name a meta/ folder that holds them with --dataset-meta.")
    if lacking := normalization.lacking(config, info.features, stats, prefix="Q"):
        return QUANTILES.error(listing(lacking), normalization.FIX)
    if unknown := sorted(set(modes).intersection(normalization.unknown_modes(config))):
        return QUANTILES.skipped(f"the needs of the mode {listing(unknown)} are not known")
    return QUANTILES.passed(f"the statistics hold the quantiles for {listing(modes)}")
