"""The samples files of lm-evaluation-harness, which has a row for each document and filter."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from gate.errors import GateError
from gate.formats.file import ResultFile
from gate.items import ARM, CONTENT, ITEM, SUITE, TASK, Run, labels, runs
from gate.items.metric import Metric
from gate.readers import known
from gate.readers.attempts import Attempts
from gate.readers.part import Part, Request, Scores
from gate.sources.located import Source

PERPLEXITY = "perplexity"
"""Its rows hold log-likelihoods, which rise as it falls. They are negated, so that lower is better for both."""
_TIME = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"
_NAME = re.compile(rf"samples_(?P<task>.+?)(?:_(?P<time>{_TIME}))?\.jsonl?(?:\.gz)?")
_NOT_METRICS = frozenset(
    (
        "doc_id",
        "doc",
        "target",
        "arguments",
        "resps",
        "filtered_resps",
        "doc_hash",
        "prompt_hash",
        "target_hash",
        "filter",
    )
)


def recognises(file: ResultFile) -> bool:
    return {"doc_id", "filtered_resps"} <= file.first_record.keys() or _is_aggregate(file.document)


def _is_aggregate(document: dict[str, Any]) -> bool:
    results = document.get("results")
    if not isinstance(results, dict):
        return False
    return "versions" in document or any(
        "," in key for task in results.values() if isinstance(task, dict) for key in task
    )


def read(file: ResultFile, request: Request) -> Part:
    if _is_aggregate(file.document):
        return _aggregate(file)
    named = _harness_name(file)
    run = _run(file.path.parent, named["time"]) if named and named["time"] else {}
    task = named["task"] if named else None
    filters = _filters(file, request)
    order = sorted(filters, key=precedence)
    first = filters[order[0]]
    found = first.labels()
    metrics: dict[str, Scores | str] = {}
    for name in order:
        for metric, values in sorted(filters[name].metrics().items(), key=lambda pair: pair[0] == PERPLEXITY):
            aligned = values if name == order[0] else _aligned(values, filters[name], first)
            if metric == PERPLEXITY and not isinstance(aligned, str):
                aligned = -aligned
            metrics[metric if name == "none" else f"{metric},{name}"] = aligned
            if metric in request.metrics or f"{metric},{name}" in request.metrics:
                metrics.setdefault(metric, aligned)
                metrics[f"{metric},{name}"] = aligned
    if not metrics:
        raise file.error(
            "no metric has a number for each document; a corpus-level score such as BLEU gives no interval."
        )
    for name, value in ((TASK, task), (SUITE, _group(run, task)), (ARM, run.get("model_name"))):
        if value:
            found[name] = labels.constant(value, first.size)
    directions = _of_task(run, "higher_is_better", task) | {PERPLEXITY: False}
    return Part(
        metrics=metrics,
        labels=found,
        meanings={name: _meaning(name.partition(",")[0], directions) for name in metrics},
        merges="tasks" if task else "never",
        content_is_input=True,
        by_folder=bool(named),
        run=Run(
            id=labels.digest(task, named["time"], run.get("model_name")) if named and named["time"] else None,
            commit=labels.text(run.get("git_hash")) or None,
            settings=dict(_settings(run, task)),
            unfinished=_shortfall(file, run, task, first.size),
        ),
    )


def _settings(run: dict[str, Any], task: str | None) -> Iterator[tuple[str, str]]:
    """The template, the number of examples and the arguments of generation are what is under test."""
    config = _of_task(run, "configs", task)
    if (version := (run.get("versions") or {}).get(task)) is not None:
        yield runs.key(runs.VERSION, task), labels.text(version).removesuffix(".0")
    if config:
        yield runs.key(runs.SCORER, task), runs.fingerprint(config.get("process_results"))
    for metric in config.get("metric_list") or []:
        options = {key: value for key, value in metric.items() if key not in ("aggregation", "higher_is_better")}
        if labels.text(metric.get("metric")).isidentifier():
            yield runs.key(runs.SCORER, task, metric["metric"]), runs.fingerprint(options)
    for steps in config.get("filter_list") or []:
        yield runs.key(runs.SCORER, task, "filter", steps.get("name")), runs.fingerprint(steps.get("filter"))


def _meaning(metric: str, higher_is_better: dict[str, Any]) -> Metric:
    meaning = known.meaning(metric) or Metric(name=metric)
    if not isinstance(higher := higher_is_better.get(metric), bool):
        return meaning
    return replace(meaning, better="higher" if higher else "lower", said_by="format")


def _harness_name(file: ResultFile) -> re.Match[str] | None:
    """Without its timestamp, `samples_x` may be a user's name for an arm. It is a task if other files bear that out."""
    named = _NAME.fullmatch(file.path.name)
    others = (other for other in file.others if other.path != file.path)
    kin = (other.path.name == file.path.name or (file.arm and other.arm == file.arm) for other in others)
    return named if named and (named["time"] or any(kin)) else None


def precedence(name: str) -> tuple[bool, bool, str]:
    """The first filter in this order gives the rows, and the default metric."""
    return name != "none", not name.startswith("strict"), name


def filtered(file: ResultFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """Before November 2024 rows did not name their filter, so a document's second row is `filter2`."""
    seen: Counter[object] = Counter()
    for row in file.records():
        name = row.get("filter")
        if name is None:
            seen[row["doc_id"]] += 1
            name = "none" if seen[row["doc_id"]] == 1 else f"filter{min(seen[row['doc_id']], 100)}"
        yield str(name), row


def _filters(file: ResultFile, request: Request) -> dict[str, Attempts]:
    filters: dict[str, Attempts] = defaultdict(lambda: Attempts(file.shown))
    for name, row in filtered(file):
        listed = row.get("metrics")
        if isinstance(listed, list):
            scored = {metric: row.get(metric) for metric in listed if not isinstance(row.get(metric), list | dict)}
        else:
            scored = {k: v for k, v in row.items() if k not in _NOT_METRICS and isinstance(v, int | float | None)}
        named = {ITEM: row["doc_id"], CONTENT: (row.get("doc_hash") or "")[:16]}
        for column in request.columns:
            if column not in (ARM, TASK, ITEM, CONTENT):
                named[column] = (row.get("doc") or {}).get(column)
        filters[name].add(named, scored)
        if len(filters) > 100:
            raise file.error("it has more than the limit of 100 filters. Use the file as lm-eval wrote it.")
    return filters


def _aligned(values: Scores | str, own: Attempts, first: Attempts) -> Scores | str:
    """One filter's scores in the row order of the first filter."""
    if isinstance(values, str):
        return values
    items = labels.join([first.labels()[ITEM], own.labels()[ITEM]])
    if len(set(items.codes[first.size :].tolist())) < own.size:
        return f"{own.shown}: a document appears twice under one filter. Keep each run in a file of its own."
    by_item: Scores = np.full(len(items.names) + 1, np.nan)
    by_item[items.codes[first.size :]] = values
    return by_item.take(items.codes[: first.size])


def _aggregate(file: ResultFile) -> Part:
    """Beside its own samples in a glob, the totals add nothing."""
    time = re.search(_TIME, file.path.name)
    beside = (other.path for other in file.others if other.path.parent == file.path.parent)
    if time and any(path.name.startswith("samples_") and time[0] in path.name for path in beside):
        return Part(metrics={})
    raise file.error(
        "this lm-eval file has only totals. Use the samples_<task>_<time>.jsonl files of the run,"
        " which lm-eval writes when given --log_samples."
    )


def _run(folder: Path, time: str) -> dict[str, Any]:
    """The aggregate that has the timestamp of the samples."""
    for path in sorted(folder.glob(f"*_{time}.json*")):
        if not path.name.startswith("samples_"):
            with suppress(GateError, OSError, ValueError, RecursionError):
                return _document(path, path.stat().st_mtime_ns)
    return {}


@lru_cache(maxsize=1)
def _document(path: Path, changed: int) -> dict[str, Any]:
    return ResultFile(Source(path, None, path.name)).document


def _of_task(run: dict[str, Any], key: str, task: str | None) -> dict[str, Any]:
    return (run.get(key) or {}).get(task) or {}


def _group(run: dict[str, Any], task: str | None) -> str | None:
    """The group that lists a task. One that is in none is a suite of its own."""
    groups = run.get("group_subtasks") or {}
    return min((group for group, tasks in groups.items() if task in tasks), default=task)


def _shortfall(file: ResultFile, run: dict[str, Any], task: str | None, size: int) -> str | None:
    """The task's hash covers every row that was written, and so vouches for a file whatever the count says."""
    expected = _of_task(run, "n-samples", task).get("effective")
    if not isinstance(expected, int) or size >= expected:
        return None
    from hashlib import sha256

    hashed = sha256()
    for row in file.records():
        hashed.update("".join(labels.text(row.get(f"{part}_hash")) for part in ("doc", "prompt", "target")).encode())
    if hashed.hexdigest() == (run.get("task_hashes") or {}).get(task):
        return None
    return f"the samples of {task} hold {size:,} of the {expected:,} documents that were evaluated"
