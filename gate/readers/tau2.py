"""tau2-bench's results, which have a simulation for each trial of each task."""

from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Any

from gate.formats.file import ResultFile
from gate.items import CONTENT, ITEM, TASK, Run, labels, runs
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.part import Part, Request
from gate.readers.texts import Text, picked

REWARD = "reward"
NEVER_RAN = "infrastructure_error"


def read(file: ResultFile, request: Request) -> Part:
    info, attempts = file.document["info"], Attempts(file.shown)
    domain = (info.get("environment_info") or {}).get("domain_name")
    tasks = {str(task["id"]): _content(task) for task in file.each("tasks")}
    for simulation in _simulations(file):
        item = str(simulation["task_id"])
        attempts.add({TASK: domain, ITEM: item, CONTENT: tasks.get(item)}, _scores(simulation))
    settings = {
        runs.key(runs.JUDGE, domain, "simulated user"): (info.get("user_info") or {}).get("llm"),
        runs.key(runs.SCORER, domain, "max_steps"): info.get("max_steps"),
    }
    stamp = file.document.get("timestamp")
    return Part(
        metrics=harness.measured(file, attempts),
        meanings=known.by_format(known.RATE, REWARD),
        labels=attempts.labels(),
        run=Run(
            id=f"{domain} {stamp}" if stamp else None,
            settings={key: labels.text(value) for key, value in settings.items() if value},
            unfinished=harness.shortfall(attempts.size, len(tasks) * info["num_trials"], "simulations"),
        ),
    )


def _simulations(file: ResultFile) -> Iterator[dict[str, Any]]:
    """A run that is saved as a folder has only an index here."""
    whole = file.each("simulations")
    first = next(whole, None)
    return chain([first], whole) if first else file.each("simulation_index")


def _content(task: dict[str, Any]) -> str:
    return labels.digest(_filled(task.get("user_scenario")), _filled(task.get("evaluation_criteria")))


def _filled(value: Any) -> Any:
    """Without the empty fields, to which each version of tau2 adds."""
    if isinstance(value, dict):
        return {key: _filled(each) for key, each in value.items() if each is not None}
    return list(map(_filled, value)) if isinstance(value, list) else value


def _scores(simulation: dict[str, Any]) -> dict[str, object]:
    if simulation.get("termination_reason") == NEVER_RAN:
        return {REWARD: None}
    return {
        REWARD: (simulation.get("reward_info") or simulation).get(REWARD),
        harness.SECONDS: simulation.get("duration"),
        "cost": simulation.get("agent_cost"),
    }


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    found = {}
    for number, simulation in picked(_simulations(file), records):
        messages = [message for message in simulation.get("messages") or [] if message.get("content")]
        ending = simulation.get("termination_reason")
        found[number] = Text.of(
            input=next((each["content"] for each in messages if each.get("role") == "user"), None),
            output=next((each["content"] for each in reversed(messages) if each.get("role") == "assistant"), None),
            error=None if ending in ("user_stop", "agent_stop") else ending,
            reasons={REWARD: (simulation.get("reward_info") or {}).get("reward_breakdown")},
        )
    return found
