"""The log of OpenAI Evals: a line for the run, several events for each sample, and a final report."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gate.formats.file import ResultFile
from gate.items import ITEM, TASK, Run, labels, runs
from gate.items.metric import Metric
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.known import SCORE
from gate.readers.part import SUCCESS, Part, Request
from gate.readers.texts import Text

UNGRADED = "__invalid__"
_USAGE = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens"}


@dataclass
class EvalSample:
    line: int
    """The record of its first event."""
    matches: list[bool] = field(default_factory=list)
    scores: dict[str, object] = field(default_factory=dict)
    tokens: dict[str, int] = field(default_factory=dict)

    def note(self, kind: str, data: dict[str, Any]) -> None:
        if kind == "match":
            self.matches.append(data["correct"])
        elif kind == "metrics":
            numbers = {name: value for name, value in data.items() if isinstance(value, int | float)}
            self.scores |= dict.fromkeys(numbers) if data.get("choice") == UNGRADED else numbers
        elif kind == "sampling" and isinstance(usage := data.get("usage"), dict):
            self.tokens = {name: self.tokens.get(name, 0) + (usage.get(key) or 0) for name, key in _USAGE.items()}


def read(file: ResultFile, request: Request) -> Part:
    spec = file.first_record["spec"]
    samples, finished = _samples(file)
    scorers = {name for sample in samples.values() for name in sample.scores}
    if any(sample.matches for sample in samples.values()):
        scorers.add(SUCCESS)
    if not scorers:
        raise file.error("no sample in this log has a match or a score. A model-graded eval needs choice_scores.")
    names = sorted(scorers, key=lambda name: (name != SUCCESS, name != SCORE, name))
    attempts, lines = Attempts(file.shown), []
    for item, sample in samples.items():
        for match in [{SUCCESS: correct} for correct in sample.matches] or [{}]:
            scored = dict.fromkeys(names) | sample.tokens | sample.scores | match
            attempts.add({TASK: spec.get("base_eval"), ITEM: item}, scored)
            lines.append(sample.line)
    meanings = {name: known.meaning(name) or Metric(name=name) for name in names}
    return Part(
        metrics=harness.measured(file, attempts),
        points=() if names[0] in (SUCCESS, SCORE) else harness.headline_points(meanings, request),
        labels=attempts.labels(),
        rows=np.array(lines),
        run=_run(spec, finished=finished),
    )


def _samples(file: ResultFile) -> tuple[dict[str, EvalSample], bool]:
    """The samples, and whether the run came to its report."""
    samples: dict[str, EvalSample] = {}
    finished = False
    for line, event in enumerate(file.records()):
        if "spec" in event and line:
            raise file.error("it holds several runs. Keep each run in a file of its own.")
        finished |= "final_report" in event
        if event.get("sample_id") is not None:
            samples.setdefault(event["sample_id"], EvalSample(line)).note(event["type"], event.get("data") or {})
    return samples, finished


def _run(spec: dict[str, Any], *, finished: bool) -> Run:
    """A model-graded eval's judge is the last of its models, and a lone model judges itself."""
    task, models = spec.get("base_eval"), spec.get("completion_fns") or []
    settings = {runs.key(runs.VERSION, task): labels.text(spec["eval_name"])}
    kind = ((spec.get("run_config") or {}).get("eval_spec") or {}).get("cls") or ""
    if kind.endswith(":ModelBasedClassify") and len(models) > 1:
        settings[runs.key(runs.JUDGE, task)] = labels.text(models[-1])
    unfinished = None if finished else "the log has no final_report"
    return Run(id=labels.text(spec["run_id"]), settings=settings, unfinished=unfinished)


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    """A sample's first call is that of the model under test."""
    lines: dict[str, int] = {}
    events: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for line, event in enumerate(file.records()):
        if line in records:
            lines[event["sample_id"]] = line
        if event.get("sample_id") in lines:
            events[lines[event["sample_id"]]].setdefault(event["type"], event.get("data") or {})
    return {line: _text(defaultdict(dict, own)) for line, own in events.items()}


def _text(events: Mapping[str, dict[str, Any]]) -> Text:
    prompt = events["sampling"].get("prompt")
    return Text.of(
        input=prompt[-1].get("content") if prompt and isinstance(prompt[-1], dict) else prompt,
        expected=events["match"].get("expected"),
        output=events["sampling"].get("sampled"),
        error=events["error"].get("message"),
    )
