"""Inspect AI logs, as JSON or as `.eval` archives."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, product
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace

from gate import limits
from gate.formats.file import ResultFile
from gate.items import ARM, CACHED, CONTENT, DRAW, ITEM, TASK, Run, labels, runs
from gate.items.veil import is_sentence
from gate.readers import known
from gate.readers.attempts import Attempts
from gate.readers.part import Part, Request, Scores

if TYPE_CHECKING:
    from gate.formats.eval_archive import Archive

HEADERS = ("header.json", "_journal/start.json")
WORDS = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
WORDS |= {"": math.nan, "nan": math.nan}
LETTERS = ("C", "P", "I", "N")
"""Only these say which way is better. A scorer of numbers or of yes and no may as well count what is bad."""
SPENT = (
    known.by_format(known.COST, "tokens")
    | known.by_format(known.COST, "cost", unit="USD")
    | known.by_format(known.TIME, "time", unit="s")
)
_OWN_COLUMNS = {ARM, TASK, ITEM, CONTENT, "epoch", "file"}


def recognises(file: ResultFile) -> bool:
    if file.is_zip:
        from gate.formats.eval_archive import opened

        with opened(file) as archive:
            return any(name in archive.members for name in HEADERS)
    spec = file.document.get("eval")
    return isinstance(spec, dict) and {"task", "model"} <= spec.keys()


def read(file: ResultFile, request: Request) -> Part:
    if not file.is_zip:
        return _part(file, file.document, file.each("samples"), request)
    from gate.formats.eval_archive import opened

    with opened(file) as archive:
        return _part(file, _header(archive), samples_in(archive, request), request)


def _header(archive: "Archive") -> dict[str, Any]:
    return dict(archive.load(HEADERS[0] if HEADERS[0] in archive.members else HEADERS[1]))


def member_of(sample: dict[str, Any]) -> str:
    return f"samples/{sample['id']}_epoch_{sample['epoch']}.json"


def samples_in(archive: "Archive", request: Request) -> Iterator[dict[str, Any]]:
    """A sample's summary stands in for its transcript, unless the summary has shortened the input."""
    brief = not _header(archive).get("invalidated") and set(request.columns) <= _OWN_COLUMNS
    names = dict.fromkeys(name for name in archive.members if name.startswith("samples/") and name.endswith(".json"))
    listed = archive.members.get("summaries.json")
    summaries = archive.load("summaries.json") if listed and listed.file_size < limits.VALUE_BYTES // 4 else []
    for name, summary in {member_of(summary): summary for summary in summaries}.items():
        if name not in names or (brief and not _shortened(summary)):
            names.pop(name, None)
            yield summary
    yield from map(archive.load, names)


def _shortened(summary: dict[str, Any]) -> bool:
    texts = _texts(summary.get("input")) + _texts(summary.get("target"))
    return any(re.search(r"(truncated\)|\.\.\.|^\([A-Z][a-z_]+\))$", str(text)) for text in texts)


def _texts(value: Any) -> list[Any]:
    """What an input says, without the random ids of its messages."""
    if isinstance(value, list):
        return [text for each in value for text in _texts(each)]
    if isinstance(value, dict):
        return _texts(next((value[key] for key in ("content", "text", value.get("type")) if key in value), None))
    return [value]


def _part(file: ResultFile, header: dict[str, Any], samples: Iterable[dict[str, Any]], request: Request) -> Part:
    spec, attempts, costs, seen = header["eval"], Attempts(file.shown, WORDS), Attempts(file.shown), set()
    letters: dict[str, set[str]] = defaultdict(set)
    generation, replayed = _generation(header), False
    for sample in samples:
        named = {name: (sample.get("metadata") or {}).get(name) for name in request.columns}
        named |= {ITEM: sample["id"], CONTENT: labels.digest(_texts(sample.get("input")), _texts(sample.get("target")))}
        named["epoch"] = sample.get("epoch", 1)
        seen.add((str(sample["id"]), named["epoch"]))
        values = {} if sample.get("invalidation") else dict(_values(sample))
        for name, value in values.items():
            if isinstance(value, str) and len(value) == 1 and value.isupper():
                letters[name].add(value)
        # A reply from the cache is recorded as no usage.
        cached = bool(generation.get("cache")) and spec["model"] not in sample.get("model_usage", [spec["model"]])
        replayed |= cached
        if draw := _draw(generation, named["epoch"], cached=cached):
            named[DRAW] = draw
        attempts.add(named, values)
        costs.add({}, _spent(sample, spec["model"]) if values and not cached else {})
    if not attempts.size:
        raise file.error("this Inspect log has no samples, only totals. Run the task again without --no-log-samples.")
    logged = attempts.size
    for item, epoch in _planned(file, spec):
        if (str(item), epoch) not in seen:
            attempts.add({ITEM: item, "epoch": epoch}, {})
            costs.add({}, {})
    metrics = attempts.metrics()
    if not metrics:
        raise file.error("no sample in this Inspect log has a score. Give the task a scorer, or run `inspect score`.")
    metrics = _in_declared_order(metrics, header, attempts.size)
    spent = {name: values for name, values in costs.metrics().items() if name not in metrics}
    lettered = [name for name, own in letters.items() if own.issubset(LETTERS)]
    constants = {ARM: spec["model"], TASK: spec["task"]}
    return Part(
        metrics=metrics | spent,
        labels=attempts.labels() | {name: labels.constant(value, attempts.size) for name, value in constants.items()},
        meanings=known.by_format(known.RATE, *map(labels.text, lettered)) | {name: SPENT[name] for name in spent},
        notes=_notes(file, header, attempts.size - logged),
        merges="tasks",
        content_is_input=True,
        ids_are_text=any(is_sentence(item) for item, _ in seen),
        run=replace(_run(spec), unfinished=_shortfall(header, attempts.size), cached=replayed),
        by_folder=bool(re.match(r"\d{4}-\d\d-\d\dT\d\d", file.path.name)),
    )


def _planned(file: ResultFile, spec: dict[str, Any]) -> Iterable[tuple[Any, int]]:
    """A run that was drained or stopped early has the status `success` too."""
    planned = (spec.get("dataset") or {}).get("sample_ids") or []
    epochs = (spec.get("config") or {}).get("epochs") or 1
    limits.check(len(planned) * epochs, limits.COUNTED_ROWS, "planned samples", file.shown)
    return product(planned, range(1, epochs + 1) if planned else ())


def _shortfall(header: dict[str, Any], size: int) -> str | None:
    """For a log that does not list the samples that it planned."""
    spec, status = header["eval"], header.get("status", "success")
    if (spec.get("dataset") or {}).get("sample_ids"):
        return None
    if size < (total := (header.get("results") or {}).get("total_samples") or 0):
        return f"the log of {spec['task']} holds {size:,} of {total:,} samples"
    return None if status == "success" or total else f"the log of {spec['task']} has the status '{status}'"


def _generation(header: dict[str, Any]) -> dict[str, Any]:
    """The options of the model's calls, wherever they were given."""
    plan = header.get("plan") or {}
    places = [header["eval"].get("model_generate_config"), plan.get("config")]
    places += [step.get("params") for step in plan.get("steps") or [] if str(step.get("solver")).endswith("generate")]
    return {key: value for place in places for key, value in (place or {}).items() if value is not None}


def _draw(generation: dict[str, Any], epoch: object, *, cached: bool) -> str | None:
    """Inspect gives every epoch the same seed, but its own entry in the cache unless `per_epoch` is off."""
    cache = generation.get("cache")
    once = "seed" in generation or (isinstance(cache, dict) and cache.get("per_epoch") is False)
    if once:
        return CACHED if cached else f"seed {generation.get('seed')}"
    return f"{CACHED} {epoch}" if cached else None


def _spent(sample: dict[str, Any], model: str) -> dict[str, object]:
    """The tokens and cost are those of the model under test. The time leaves out waiting, as for a rate limit."""
    usage = (sample.get("model_usage") or {}).get(model) or {}
    time = sample.get("working_time") or sample.get("total_time")
    spent = {"tokens": usage.get("total_tokens"), "cost": usage.get("total_cost"), "time": time}
    return {name: value for name, value in spent.items() if value is not None}


def _run(spec: dict[str, Any]) -> Run:
    task, settings = spec["task"], {}
    if "task_version" in spec:
        settings[runs.key(runs.VERSION, task)] = labels.text(spec["task_version"])
    grader = (spec.get("model_roles") or {}).get("grader")
    for scorer in spec.get("scorers") or []:
        name, options = scorer["name"], {k: v for k, v in (scorer.get("options") or {}).items() if v is not None}
        if judge := options.pop("model", None) or grader or ("model_graded" in name and runs.DEFAULT_JUDGE):
            _state(settings, runs.key(runs.JUDGE, task, name), _models(judge))
        _state(settings, runs.key(runs.SCORER, task, name), runs.fingerprint(options))
    commit = (spec.get("revision") or {}).get("commit")
    own = labels.text(spec.get("eval_id") or spec.get("task_id"))
    return Run(
        # Another program that writes these logs may make its ids from the task's name.
        id=f"{own} {labels.text(spec.get('created'))}".rstrip() if own else None,
        commit=labels.text(commit) or None,
        settings=settings,
    )


def _state(settings: dict[str, str], key: str, value: str) -> None:
    """A task may use one scorer several times. Inspect numbers the metrics of the later ones, too."""
    settings[next(free for n in count() if (free := f"{key}{n or ''}") not in settings)] = value


def _models(judge: Any) -> str:
    """Only their names: an address or a limit on connections may differ between two honest runs."""
    if isinstance(judge, list):
        return ", ".join(sorted(map(_models, judge)))
    return labels.text(judge.get("model") or judge.get("name") if isinstance(judge, dict) else judge)


def _in_declared_order(metrics: dict[str, Scores | str], header: dict[str, Any], size: int) -> dict[str, Scores | str]:
    """The headline, else the first scorer, stays first even if it scored nothing: no other takes its place."""
    ordered: dict[str, Scores | str] = {}
    for score in (header.get("results") or {}).get("scores") or []:
        scorer = score.get("scorer") or score["name"]
        own = {name: values for name, values in metrics.items() if f"{name}.".startswith(f"{scorer}.")}
        ordered |= own or ({scorer: np.full(size, np.nan)} if len(header["results"]["scores"]) > 1 else {})
    ordered |= metrics
    headline = (header.get("results") or {}).get("headline") or header["eval"].get("headline_metric") or {}
    scorer, score = headline.get("scorer"), headline.get("score")
    names = [f"{scorer}.{score}", scorer, *(name for name in ordered if name.startswith(f"{scorer}."))]
    first = next((name for name in names if name in ordered), None)
    return {first: ordered[first]} | ordered if first else ordered


def _values(sample: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """A scorer that gives a dictionary has a metric for each key."""
    scores = sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})
    for scorer, score in scores.items():
        value = (score or {}).get("value")
        if isinstance(value, dict):
            yield from ((f"{scorer}.{key}", each) for key, each in value.items())
        elif value is not None and value == value:
            yield scorer, value


def _notes(file: ResultFile, header: dict[str, Any], missed: int) -> tuple[str, ...]:
    notes = []
    if (status := header.get("status", "started")) != "success":
        notes.append(f"{file.shown}: the run's status is '{status}'. Samples that it did not reach are unscored.")
    elif missed > 0:
        notes.append(f"{file.shown}: the run ended early. The samples that it did not reach are unscored ({missed:,}).")
    reducers = (header["eval"].get("config") or {}).get("epochs_reducer") or ["mean"]
    if reducers[0] != "mean":
        notes.append(f"{file.shown}: a sample's epochs are averaged here, where Inspect took their {reducers[0]}.")
    return tuple(notes)
