"""Stable-Baselines3: the episodes of a monitor.csv, or of the last checkpoint in an evaluations.npz."""

import io
import re
import zipfile
import zlib

import numpy as np

from gate import limits
from gate.errors import GateError
from gate.formats import delimited, scores
from gate.formats.file import ResultFile
from gate.items import TASK, Labels, Run, labels
from gate.readers import harness, known
from gate.readers.part import SUCCESS, Part, Request, Scores

REWARD, LENGTH = "reward", "episode_length"
_COLUMNS = {"r": REWARD, "is_success": SUCCESS, "l": LENGTH}
_ARRAYS = {"results": REWARD, "successes": SUCCESS, "ep_lengths": LENGTH}
_MEANINGS = known.by_format(harness.HIGHER, REWARD)


def read(file: ResultFile, request: Request) -> Part:
    if file.is_zip:
        return _evaluations(file)
    if request.adapter in (None, "auto"):
        raise file.error(
            "training and evaluation write the same monitor file, and the episodes of training are no evidence of its"
            " last policy. If these are of one finished policy, say so with --adapter sb3 (`adapter: sb3`)."
            " Otherwise use the evaluations.npz of an EvalCallback."
        )
    return _monitor(file)


def _monitor(file: ResultFile) -> Part:
    """`t` is the time since the start, and no metric."""
    grid = delimited.grid(file, lambda name: name if name in ("r", "l", "t") else None)
    if "r" not in grid.header or not grid.sample:
        raise file.error("it has no episodes under a header 'r,l,t'. Check that the evaluation ran to its end.")
    own = [name for name in _COLUMNS if name in grid.header]
    names = own + [name for name in grid.header if name not in (*own, "t", "")]
    cells = grid.fetch([], [grid.header.index(name) for name in names])
    metrics: dict[str, Scores | str] = {}
    for name in names:
        column = cells[grid.header.index(name)]
        if isinstance(column, Labels):
            values = scores.from_cells(column, grid.place, semicolons=grid.semicolons)
        else:
            values = scores.finite(column, grid.place)
        metrics.setdefault(_COLUMNS.get(name, name), values)
    if isinstance(rewards := metrics[REWARD], str):
        raise GateError(rewards)
    environment = re.search(rb'"env_id"+: "+([^"]+)"', file.head[:1000])
    task = environment[1].decode() if environment and environment[1] != b"None" else None
    started = re.search(rb'"t_start"+: ([\d.]+)', file.head[:1000])
    run = Run(id=labels.digest(started[1].decode(), rewards[:100].tolist()) if started else None)
    return Part(metrics=metrics, meanings=_MEANINGS, labels={TASK: labels.constant(task, len(rewards))}, run=run)


def _evaluations(file: ResultFile) -> Part:
    """The best checkpoint was chosen on these same episodes, so only the last is fair."""
    try:
        with np.load(io.BytesIO(file.content()), allow_pickle=False) as arrays:
            size = sum(member.file_size for member in arrays.zip.infolist())
            limits.check(size, limits.VALUE_BYTES, "bytes of arrays", file.shown)
            steps = arrays["timesteps"]
            last = {name: arrays[key][-1] for key, name in _ARRAYS.items() if key in arrays or name == REWARD}
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError) as error:
        raise file.error(f"broken archive ({error}). Copy the file again.") from error
    # An environment may report success for only some episodes, and nothing then says for which.
    episodes = (len(last[REWARD]),)
    metrics = {
        name: scores.finite(values.astype(np.float64), lambda row: f"{file.shown}, episode {row + 1}")
        for name, values in last.items()
        if values.shape == episodes
    }
    note = f"{file.shown}: only the last of its {len(steps):,} evaluations is read, at step {int(steps[-1]):,}."
    return Part(metrics=metrics, meanings=_MEANINGS, notes=(note,))
