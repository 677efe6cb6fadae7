"""DeepEval's test runs: single turns, then conversations."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from gate.formats.file import ResultFile
from gate.items import ITEM, Run, labels, runs
from gate.items.metric import Better
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.part import SUCCESS, Part, Request
from gate.readers.texts import Text, picked

_COSTS = ("completionTime", "tokenCost", "inputTokenCount", "outputTokenCount")


def read(file: ResultFile, request: Request) -> Part:
    if "testRunLink" in file.document and "testRunData" not in file.document:
        raise file.error("it holds only a link to the run. Set DEEPEVAL_RESULTS_FOLDER, and use the file saved there.")
    attempts = Attempts(file.shown)
    ways: dict[str, set[Better]] = defaultdict(set)
    settings: dict[str, set[str]] = defaultdict(set)
    for case in _cases(file):
        named = harness.asked_columns(request, case.get("metadata") or case.get("additionalMetadata"))
        attempts.add(named | {ITEM: _item(case)}, _scores(case))
        for metric in case.get("metricsData") or []:
            name = labels.text(metric["name"])
            ways[name].update(_way(metric))
            if metric.get("threshold") is not None:
                settings[runs.key(runs.SCORER, name)].add(f"threshold {metric['threshold']:g}")
            if metric.get("evaluationModel"):
                settings[runs.key(runs.JUDGE, name)].add(labels.text(metric["evaluationModel"]))
    meanings = known.by_format(known.RATE, SUCCESS)
    for name, seen in ways.items():
        meanings |= known.by_format(replace(known.RATE, better=seen.pop() if len(seen) == 1 else None), name)
    return Part(
        metrics=harness.measured(file, attempts),
        meanings=meanings,
        labels=attempts.labels(),
        run=Run(settings={name: ", ".join(sorted(values)) for name, values in settings.items()}),
        ids_are_text=True,
    )


def _cases(file: ResultFile) -> Iterator[dict[str, Any]]:
    within = ("testRunData",) if "testRunData" in file.document else ()
    yield from file.each(*within, "testCases")
    yield from file.each(*within, "conversationalTestCases")


def _item(case: dict[str, Any]) -> str:
    """A name is by default a position, and under pytest that of the test, so it comes last."""
    if "input" in case:
        return harness.id_of_input(case["input"], case.get("expectedOutput"))
    said = [turn.get("content") for turn in case.get("turns") or [] if turn.get("role") == "user"]
    return harness.id_of_input(case.get("scenario") or said or case["name"], case.get("expectedOutcome"))


def _scores(case: dict[str, Any]) -> dict[str, object]:
    """DeepEval fails a case whose judge crashed. A metric marked as flaky decides nothing."""
    metrics = case.get("metricsData") or []
    crashed = any(metric.get("error") and not metric.get("flaky") for metric in metrics)
    own = {SUCCESS: None if crashed else case.get("success")}
    costs = dict(zip(harness.COSTS, map(case.get, _COSTS), strict=True))
    return own | costs | {metric["name"]: metric.get("score") for metric in metrics} | own


def _way(metric: dict[str, Any]) -> Iterator[Better]:
    """The side of its threshold on which a metric passes. Names do not say: Bias has changed sides between versions."""
    score, threshold, passed = metric.get("score"), metric.get("threshold"), metric.get("success")
    if score is not None and threshold is not None and passed is not None and score != threshold:
        yield "higher" if (score > threshold) == passed else "lower"


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    return {number: _text(case) for number, case in picked(_cases(file), records)}


def _text(case: dict[str, Any]) -> Text:
    metrics = case.get("metricsData") or []
    turns = [f"{turn.get('role')}: {turn.get('content')}" for turn in case.get("turns") or []]
    return Text.of(
        input=case.get("input") or case.get("scenario"),
        expected=case.get("expectedOutput") or case.get("expectedOutcome"),
        output=case.get("actualOutput") or turns,
        error=[metric["error"] for metric in metrics if metric.get("error")],
        reasons={metric["name"]: metric.get("reason") for metric in metrics}
        | {SUCCESS: [metric.get("reason") or "" for metric in metrics if metric.get("success") is False]},
    )
