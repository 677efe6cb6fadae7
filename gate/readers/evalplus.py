"""EvalPlus's eval_results.json, in both of its layouts."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from gate.formats.file import ResultFile
from gate.items import ITEM, Run, labels, runs
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.part import SUCCESS, Part, Request
from gate.readers.texts import Text, picked

BASE = "base"
PASSED = {"pass": True, "success": True, "fail": False, "failed": False, "timeout": False, "timed out": False}


def read(file: ResultFile, request: Request) -> Part:
    document, attempts, extra = file.whole(), Attempts(file.shown), False
    for item, answer in _answers(document):
        base, plus = PASSED[answer["base_status"]], answer.get("plus_status")
        extra |= plus is not None
        attempts.add({ITEM: item}, {SUCCESS: base and (plus is None or PASSED[plus]), BASE: base})
    settings = {
        runs.key(runs.VERSION, "the data set"): labels.text(document["hash"]),
        runs.key(runs.SCORER, "each problem"): "base and extra tests" if extra else "base tests",
    }
    return Part(
        metrics=harness.measured(file, attempts),
        meanings=known.by_format(known.RATE, SUCCESS, BASE),
        labels=attempts.labels(),
        run=Run(settings=settings),
    )


def _answers(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The older layout has, for each problem, a list of outcomes for each set of tests."""
    for item, answers in document["eval"].items():
        if isinstance(answers, list):
            yield from ((item, answer) for answer in answers)
            continue
        for base, plus in zip(answers[BASE], answers.get("plus") or [[None]] * len(answers[BASE]), strict=True):
            yield item, {"base_status": base[0], "plus_status": plus[0]}


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    found = {}
    for number, (_, answer) in picked(_answers(file.whole()), records):
        failed = answer.get("base_fail_tests") or answer.get("plus_fail_tests")
        found[number] = Text.of(output=answer.get("solution"), reasons={"": failed and f"fails on {failed}"})
    return found
