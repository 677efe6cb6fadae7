"""Braintrust: what `Eval()` returns, or the spans that are fetched from an experiment."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from gate.formats.file import ResultFile
from gate.items import ITEM, Run, labels
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.part import Part, Request
from gate.readers.texts import Text, picked


def read(file: ResultFile, request: Request) -> Part:
    """Scores lie in a case's child spans, which may come before it or after."""
    cases: dict[object, tuple[int, dict[str, object], dict[str, object] | None]] = {}
    scores: dict[object, dict[str, list[float]]] = defaultdict(dict)
    unfinished = None
    summary = file.document.get("summary") or {}
    run = summary.get("experiment_id") or summary.get("experimentId")
    for number, span in enumerate(_spans(file)):
        case, run = span.get("root_span_id", number), span.get("experiment_id", run)
        metadata = span.get("metadata") or {}
        for name, value in (dict.fromkeys(metadata.get("scorer_errors") or {}) | (span.get("scores") or {})).items():
            scores[case].setdefault(labels.text(name), []).extend([] if value is None else [value])
        if not span.get("span_parents"):
            item = harness.id_of_input(span.get("input"), span.get("expected"))
            named = harness.asked_columns(request, metadata) | {ITEM: item}
            times = span.get("metrics") or {}
            if times.get("start") and not times.get("end"):
                unfinished = "a case has started and not ended"
            cases[case] = number, named, _costs(times) if span.get("error") is None else None
    if scores.keys() - cases.keys():
        raise file.error("it has scores whose root span is missing. Fetch every page of the experiment.")
    names = sorted({name for own in scores.values() for name in own})
    if not names:
        raise file.error("no case in it has a score. Check its errors, and give the evaluation a scorer.")
    attempts = Attempts(file.shown)
    for case, (_, named, costs) in cases.items():
        means = {name: sum(values) / len(values) for name, values in scores[case].items() if values}
        attempts.add(named, dict.fromkeys(names) | ({} if costs is None else costs | means))
    return Part(
        metrics=harness.measured(file, attempts),
        meanings=known.by_format(known.RATE, *names),
        labels=attempts.labels(),
        rows=np.array([number for number, *_ in cases.values()]),
        run=Run(id=labels.text(run) or None, unfinished=unfinished),
        ids_are_text=True,
    )


def _spans(file: ResultFile) -> Iterator[dict[str, Any]]:
    key = next((key for key in ("results", "events") if key in file.document), None)
    return file.each(key) if key else file.records()


def _costs(times: dict[str, Any]) -> dict[str, object]:
    """A root span's time includes that of the scorers."""
    if not times.get("start") or not times.get("end"):
        return {}
    return {harness.SECONDS: times["end"] - times["start"]}


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    keys = ("input", "expected", "output", "error")
    return {number: Text.of(**{key: span.get(key) for key in keys}) for number, span in picked(_spans(file), records)}
