"""A pydantic-evals report. The cases that crashed are in a list of their own."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Any

from gate.formats.file import ResultFile
from gate.items import CONTENT, ITEM, Run, labels, runs
from gate.items.metric import Metric
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.part import Part, Request
from gate.readers.texts import Text, picked

ASSERTIONS = "assertions"
_UNNAMED = re.compile(r"Case \d+")


def read(file: ResultFile, request: Request) -> Part:
    attempts, unnamed, evaluated = Attempts(file.shown), False, 0
    names: dict[str, set[str]] = {ASSERTIONS: set(), "scores": set(), "metrics": set()}
    evaluators: Counter[tuple[str, str]] = Counter()
    for case in _cases(file):
        item = case.get("source_case_name") or case["name"]
        if _UNNAMED.fullmatch(item):
            item, unnamed = harness.id_of_input(case.get("inputs"), case.get("expected_output")), True
        named = {ITEM: item, CONTENT: labels.digest(case.get("inputs"), case.get("expected_output"))}
        attempts.add(harness.asked_columns(request, case.get("metadata")) | named, _scores(case))
        for kind, seen in names.items():
            seen.update(map(labels.text, case.get(kind) or {}))
        if ASSERTIONS in case and not case.get("evaluator_failures"):
            evaluated += 1
            evaluators.update({_evaluator(result) for result in _results(case).values()})
    if not names[ASSERTIONS] and not names["scores"]:
        raise file.error("no case in this report has an assertion or a score. Check its failures, and its evaluators.")
    metrics = harness.measured(file, attempts)
    scorers = {name: known.meaning(name) or Metric(name=name) for name in sorted(names["scores"])}
    counters = {name: known.meaning(name) or Metric(name=name, kind="cost") for name in names["metrics"]}
    first = ASSERTIONS if names[ASSERTIONS] else next(iter(scorers))
    if not names[ASSERTIONS]:
        del metrics[ASSERTIONS]
    # An evaluator that only some cases have belongs to those cases, and adding one changes no measurement.
    settings = {key: options for (key, options), cases in evaluators.items() if cases == evaluated}
    return Part(
        metrics={first: metrics[first]} | metrics,
        meanings=counters | scorers | known.by_format(known.RATE, ASSERTIONS, *names[ASSERTIONS]),
        points=() if names[ASSERTIONS] else harness.headline_points(scorers, request),
        labels=attempts.labels(),
        run=Run(id=labels.text(file.document.get("span_id")) or None, settings=settings),
        ids_are_text=unnamed,
    )


def _cases(file: ResultFile) -> Iterator[dict[str, Any]]:
    return chain(file.each("cases"), file.each("failures"))


def _results(case: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {**(case.get("scores") or {}), **(case.get(ASSERTIONS) or {})}


def _evaluator(result: dict[str, Any]) -> tuple[str, str]:
    arguments = (result.get("source") or {}).get("arguments")
    return runs.key(runs.SCORER, result["name"]), runs.fingerprint([arguments, result.get("evaluator_version")])


def _scores(case: dict[str, Any]) -> dict[str, object]:
    """An evaluator that crashed may have been an assertion, so the share that hold is then unknown."""
    held = [result["value"] for result in (case.get(ASSERTIONS) or {}).values()]
    share = sum(held) / len(held) if held and not case.get("evaluator_failures") else None
    costs = {harness.SECONDS: case.get("task_duration"), **(case.get("metrics") or {})}
    return costs | {name: result["value"] for name, result in _results(case).items()} | {ASSERTIONS: share}


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    return {number: _text(case) for number, case in picked(_cases(file), records)}


def _text(case: dict[str, Any]) -> Text:
    broken = {name: each.get("reason") for name, each in (case.get(ASSERTIONS) or {}).items() if not each["value"]}
    return Text.of(
        input=case.get("inputs"),
        expected=case.get("expected_output"),
        output=case.get("output"),
        error=case.get("error_message") or [each["error_message"] for each in case.get("evaluator_failures") or []],
        reasons={name: result.get("reason") for name, result in _results(case).items()}
        | {ASSERTIONS: [f"{name}: {reason or 'false'}" for name, reason in broken.items()]},
    )
