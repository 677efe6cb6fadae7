"""The results.json of a terminal-bench run, which has a row for each attempt."""

from collections.abc import Collection, Mapping

from gate.formats.file import ResultFile
from gate.items import CONTENT, ITEM, Run, labels, runs
from gate.readers import harness
from gate.readers.attempts import Attempts
from gate.readers.part import SUCCESS, Part, Request
from gate.readers.texts import Text, picked

_NO_FAILURE = ("unset", "none")


def read(file: ResultFile, request: Request) -> Part:
    attempts = Attempts(file.shown)
    for trial in file.each("results"):
        named = {ITEM: trial["task_id"], CONTENT: trial.get("instruction") and labels.digest(trial["instruction"])}
        scored = {
            SUCCESS: trial.get("is_resolved"),
            harness.SECONDS: harness.seconds(trial.get("agent_started_at"), trial.get("agent_ended_at")),
            "input_tokens": trial.get("total_input_tokens"),
            "output_tokens": trial.get("total_output_tokens"),
        }
        attempts.add(named, {SUCCESS: None} if scored[SUCCESS] is None else scored)
    # The file is written again after each trial, and only its neighbour says how many were planned.
    run = harness.beside(file.path.with_name("run_metadata.json"))
    planned = len(run.get("task_ids") or []) * run.get("n_attempts", 1)
    unfinished = harness.shortfall(attempts.size, planned, "planned trials")
    settings = {}
    if run.get("dataset_version"):
        settings[runs.key(runs.VERSION, run.get("dataset_name"))] = labels.text(run["dataset_version"])
    return Part(
        metrics=harness.measured(file, attempts),
        labels=attempts.labels(),
        run=Run(id=labels.text(file.document.get("id")) or None, settings=settings, unfinished=unfinished),
    )


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    found = {}
    for number, trial in picked(file.each("results"), records):
        failed = [test for test, status in (trial.get("parser_results") or {}).items() if status != "passed"]
        error = None if trial.get("failure_mode") in _NO_FAILURE else trial.get("failure_mode")
        found[number] = Text.of(input=trial.get("instruction"), error=error, reasons={SUCCESS: failed})
    return found
