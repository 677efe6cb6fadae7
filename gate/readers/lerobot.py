"""LeRobot's eval_info.json: `per_task` since version 0.4, `per_episode` before."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, TypedDict

import msgspec
import numpy as np

from gate import limits
from gate.errors import GateError
from gate.formats import scores
from gate.formats.file import ResultFile
from gate.items import ARM, ITEM, POSITION, SUITE, TASK, Labels, Run, labels
from gate.items.metric import Metric
from gate.readers.part import SUCCESS, Part, Request

METRICS = {SUCCESS: "successes", "sum_reward": "sum_rewards", "max_reward": "max_rewards"}
_UNSEEDED = re.compile(r"libero.*|[A-Z][A-Za-z0-9]*")
"""The task groups in which two seeds may be one scene. LIBERO picks its scene by a counter and RoboMME by the worker,
RoboCasa adds the worker's number to the seed, and RoboLab uses one seed of each batch. The last three name a group
after its task, as in `BinFill`."""


class _Episode(TypedDict, total=False):
    seed: Any


class _Task(TypedDict, total=False):
    task_group: Any
    task_id: Any
    metrics: dict[str, msgspec.Raw]


class _Run(TypedDict):
    per_task: list[_Task]


def recognises(file: ResultFile) -> bool:
    document = file.document
    totals = [document, document.get("overall"), document.get("aggregated")]
    aggregate = not file.is_lines and any(isinstance(each, dict) and "pc_success" in each for each in totals)
    return _is_run(document) or aggregate or any(map(_is_run, document.values()))


def _is_run(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in ("per_task", "per_episode"))


def read(file: ResultFile, request: Request) -> Part:
    names = [name for name in METRICS if name == SUCCESS or name in request.metrics or request.every_metric]
    episodes = _Episodes(file, names if set(request.named_metrics) <= set(METRICS) else METRICS)
    if _is_run(file.document):
        shape = "per_task" if file.document.get("per_task") else "per_episode"
        episodes.add(shape, _entries(file, shape, episodes.values), None)
        episodes.runs[""] = _run(file.document)
    else:
        for arm, run in file.whole().items():
            if _is_run(run):
                shape = "per_task" if run.get("per_task") else "per_episode"
                episodes.add(shape, run.get(shape, ()), arm)
                episodes.runs[arm] = _run(run)
    if not episodes.values[SUCCESS]:
        raise file.error(
            "it has no episodes under per_task or per_episode, and totals give no interval."
            " Use the eval_info.json of a lerobot-eval run that finished."
        )
    return episodes.part(request.named_metrics)


def _run(document: dict[str, Any]) -> tuple[Run, ...]:
    """No two evaluations take the same time to the microsecond, so that tells a copy. A rounded time does not."""
    totals = document.get("overall") or document.get("aggregated")
    seconds = totals.get("eval_s") if isinstance(totals, dict) else None
    exact = isinstance(seconds, float) and math.isfinite(seconds) and round(seconds, 5) != seconds
    return (Run(id=labels.digest(seconds) if exact else None),)


def _entries(file: ResultFile, shape: str, metrics: Iterable[str]) -> Iterable[Any]:
    """A task of a million episodes is one JSON value, whose unwanted rewards are best not parsed at all."""
    if shape == "per_task" and not file.small and file.path.stat().st_size <= limits.VALUE_BYTES:
        with suppress(msgspec.DecodeError, GateError):
            tasks = msgspec.json.decode(file.content(), type=_Run)["per_task"]
            kinds: dict[str, Any] = {METRICS[name]: Any for name in metrics} | {"per_episode": list[_Episode]}
            for task in tasks:
                found = task["metrics"]
                task["metrics"] = {
                    key: msgspec.json.decode(found[key], type=kinds[key]) for key in kinds.keys() & found
                }
            return tasks
    return file.each(shape)


class _Episodes:
    def __init__(self, file: ResultFile, metrics: Iterable[str]) -> None:
        self.file = file
        self.values: dict[str, list[Any]] = {name: [] for name in metrics}
        self.blocks: list[tuple[str | None, str | None, Any, Any]] = []
        self.sizes: list[int] = []
        self.seeds: list[Any] = []
        self.runs: dict[str, tuple[Run, ...]] = {}

    def add(self, shape: str, entries: Iterable[Any], arm: str | None) -> None:
        if shape == "per_task":
            for entry in entries:
                self._add_task(entry, arm)
            return
        before = len(self.values[SUCCESS])
        for entry in entries:
            self.seeds.append(entry.get("seed"))
            for name, values in self.values.items():
                values.append(entry.get(name))
        self.blocks.append((arm, None, None, None))
        self.sizes.append(len(self.seeds) - before)

    def _add_task(self, entry: dict[str, Any], arm: str | None) -> None:
        group, number = entry.get("task_group"), entry.get("task_id")
        task = "/".join(labels.text(part) for part in (group, number) if part is not None)
        successes = entry["metrics"]["successes"]
        if not isinstance(successes, list):
            raise self.file.error(f"task {task}: 'successes' is not a list with a value for each episode.")

        def listed(key: str) -> list[Any]:
            found = entry["metrics"].get(key) or [None] * len(successes)
            if len(found) != len(successes):
                raise self.file.error(
                    f"task {task} has {len(successes)} successes but {len(found)} {key}."
                    " Use the file as lerobot-eval wrote it."
                )
            return found

        for name, values in self.values.items():
            values += listed(METRICS[name])
        seeded = entry["metrics"].get("per_episode") and not _UNSEEDED.fullmatch(labels.text(group))
        self.seeds += [each.get("seed") for each in listed("per_episode")] if seeded else [None] * len(successes)
        self.blocks.append((arm, task, group, number))
        self.sizes.append(len(successes))

    def part(self, asked: Collection[str]) -> Part:
        (((_, twice), times),) = Counter(block[:2] for block in self.blocks).most_common(1)
        if times > 1:
            raise self.file.error(f"task {twice} is listed twice, and both runs may hold the same scenes. Keep one.")
        sizes = np.array(self.sizes)
        found = {POSITION: labels.numbered(np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes))}
        for name, values in zip((ARM, TASK, "task_group", "task_id"), zip(*self.blocks, strict=True), strict=True):
            if (column := labels.encode(values)).names:
                found[name] = Labels(column.codes.repeat(sizes), column.names)
        if "task_group" in found:
            found[SUITE] = found["task_group"]
        if (seeds := self.seeds).count(None) < len(seeds):
            whole = all(type(seed) is int and abs(seed) < 2**62 for seed in seeds)
            found[ITEM] = found["seed"] = labels.numbered(np.array(seeds)) if whole else labels.encode(seeds)

        def place(row: int) -> str:
            return f"{self.file.shown}, episode {row + 1}"

        metrics = {name: scores.from_values(values, place) for name, values in self.values.items()}
        metrics[SUCCESS] = scores.outcomes(metrics[SUCCESS], place)
        # A failed episode runs longer and may earn more, so a reward has a direction only for one who asks for it.
        rewards = {
            name: Metric(name=name, better="higher" if name in asked else None, said_by="format")
            for name in METRICS
            if name != SUCCESS
        }
        return Part(metrics=metrics, meanings=rewards, labels=found, runs=self.runs)
