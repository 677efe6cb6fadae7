"""How much of a dataset's actions the state leaves open, and whether that is noise or a choice between actions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct

from gate.errors import GateError
from gate.lerobot import metadata, modes, neighbours, shards
from gate.lerobot.metadata import ACTION, INFO, STATE
from gate.lerobot.shards import Floats, Integers, Progress
from gate.lerobot.summaries import CONSTANT

FEWEST_ANCHORS, MOST_DIMENSIONS = 30, 40
AMR_GAP, SHARE_GAP, FOUND = 0.20, 0.05, 0.10
VELOCITY_WEIGHT = 0.5
EMBEDDINGS = ("state", "state + velocity")


class ProfileSettings(Struct, frozen=True, kw_only=True):
    k: int = 24
    block_radius: int = 15
    sample: int = 600
    permutations: int = 99


class Embedding(Struct, frozen=True, kw_only=True):
    """One embedding. `amr` and `mad` are the shares of the actions' variance and absolute deviation left open."""

    embedding: str
    dimension: float
    anchors: int = 0
    amr: float = 0.0
    mad: float = 0.0
    multimodal: float = 0.0
    unusable: str | None = None


class Profile(Struct, frozen=True):
    frames: int
    readings: tuple[Embedding, ...]

    @property
    def refusal(self) -> str | None:
        """Why the readings support no claim on the dataset."""
        if unusable := [f"{each.embedding} {each.unusable}" for each in self.readings if each.unusable]:
            return f"fewer than two embeddings can be used: {'; '.join(unusable)}"
        if np.ptp([each.amr for each in self.readings]) > AMR_GAP:
            values = ", ".join(f"{each.amr:.1%} for {each.embedding}" for each in self.readings)
            return f"the embeddings disagree on the variance left open ({values})"
        low, *_, high = sorted(each.multimodal for each in self.readings)
        if (high - low > SHARE_GAP and high > 2 * low) or low <= FOUND < high:
            values = ", ".join(f"{each.multimodal:.1%} for {each.embedding}" for each in self.readings)
            return f"the embeddings disagree on competing actions ({values})"
        return None

    @property
    def multimodal(self) -> bool:
        return self.refusal is None and self.readings[0].multimodal > FOUND


def load(root: Path, progress: Progress | None = None) -> tuple[Floats, Floats, Integers]:
    """State, action and episode of every frame."""
    reader, parts = shards.ShardReader(root, metadata.read_info(root / INFO).features), []
    advice = "Run `suregate lint` on the dataset."
    for frames in reader.read(shards.find(root), progress):
        if isinstance(frames, shards.Broken):
            raise GateError(f"{root / frames.shard}: {frames.cause}. {advice}")
        for name in (STATE, ACTION):
            if name not in frames.values:
                raise GateError(
                    f"{root / frames.shards[0]}: no column '{name}'. `profile` needs a state and an action."
                )
            if not (finite := frames.finite[name]).all():
                raise GateError(f"{root / frames.shards[frames.file[finite.argmin()]]}: {name} is not finite. {advice}")
        if len(frames.episode):
            parts.append((frames.values[STATE], frames.values[ACTION], frames.episode))
    if not parts:
        raise GateError(f"{root}: no frames under data/. {advice}")
    state, action, episode = (np.concatenate(column, axis=-1) for column in zip(*parts, strict=True))
    return state.T, action.T, episode


def profile(
    state: Floats, action: Floats, episode: Integers, settings: ProfileSettings, progress: Progress | None = None
) -> Profile:
    """Arrays have a row for each frame, in recorded order. The same input gives the same profile."""
    rng = np.random.default_rng(0)
    starts = np.concatenate([[True], episode[1:] != episode[:-1]])
    clock = np.arange(len(episode)) + np.cumsum(starts) * (settings.block_radius + 1)
    anchors = rng.choice(len(episode), size=min(settings.sample, len(episode)), replace=False)
    action = _standardised(action)

    def report(done: int, share: float) -> None:
        if progress:
            progress(round(100 * (done + share)), 100 * len(EMBEDDINGS))

    readings = []
    for number, (name, points) in enumerate(zip(EMBEDDINGS, _embeddings(state, starts), strict=True)):
        covariance = (points.T @ points).astype(float)
        dimension = float(np.trace(covariance) ** 2 / (covariance**2).sum()) if points.size else 0.0
        if not (points.size and action.size):
            unusable = f"has nothing to go on, since the {'action' if points.size else 'state'} is constant"
        elif dimension > MOST_DIMENSIONS:
            unusable = f"has over {MOST_DIMENSIONS} effective dimensions, where no frame is near another"
        else:
            rows = neighbours.nearest(
                points, clock, anchors, k=settings.k, radius=settings.block_radius, progress=partial(report, number)
            )
            if len(rows) >= FEWEST_ANCHORS:
                slope = np.linalg.lstsq(covariance, points.T @ action, rcond=1e-5)[0]
                near = action[rows] - points[rows] @ slope
                share = modes.competing(near, points[rows], permutations=settings.permutations, rng=rng).mean()
                readings.append(_reading(name, dimension, near, action, float(share)))
                continue
            unusable = (
                f"has under {FEWEST_ANCHORS} anchors with {settings.k} separate visits (lower --k, or record more)"
            )
        readings.append(Embedding(embedding=name, dimension=dimension, unusable=unusable))
    return Profile(len(episode), tuple(readings))


def _reading(name: str, dimension: float, near: Floats, action: Floats, multimodal: float) -> Embedding:
    """Sampling noise can put a neighbourhood's spread above the dataset's, but no share exceeds the whole."""
    thinned = action[:: max(1, len(action) // 50_000)]
    amr = near.var(axis=1, ddof=1).mean()
    mad = _deviation(near) / max(_deviation(thinned[None]), 1e-12)
    return Embedding(
        embedding=name,
        dimension=dimension,
        anchors=len(near),
        amr=min(1.0, float(amr)),
        mad=min(1.0, mad),
        multimodal=multimodal,
    )


def _deviation(groups: Floats) -> float:
    return float(np.abs(groups - np.median(groups, axis=1, keepdims=True)).mean())


def _embeddings(state: Floats, starts: np.ndarray) -> Iterator[Floats]:
    """Unscaled, a frame's velocity is so small beside its position that both embeddings would be the same one."""
    position = _standardised(state)
    yield position
    velocity = np.diff(position, axis=0, prepend=position[:1])
    velocity[starts] = 0
    yield np.hstack([position, VELOCITY_WEIGHT * _standardised(velocity)])


def _standardised(values: Floats) -> Floats:
    """The dimensions that vary, with mean 0 and variance 1."""
    columns = []
    for column in values.T:
        wide = column.astype(float)
        mean, std = wide.mean(), wide.std()
        if std > CONSTANT * abs(mean):
            columns.append(((wide - mean) / std).astype(np.float32))
    return np.array(columns, dtype=np.float32).reshape(len(columns), len(values)).T
