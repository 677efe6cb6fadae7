"""Harbor's jobs: a result.json for each trial, in folders beside the job's own."""

from collections.abc import Collection, Mapping
from typing import Any

from gate.formats.file import ResultFile
from gate.items import ARM, CONTENT, ITEM, TASK, Run, labels
from gate.readers import harness, known
from gate.readers.attempts import Attempts
from gate.readers.part import Part, Request
from gate.readers.texts import Text

REWARD = "reward"
JOB = "result.json"
_USAGE = {"cost": "cost_usd", "input_tokens": "n_input_tokens", "output_tokens": "n_output_tokens"}


def read(file: ResultFile, request: Request) -> Part:
    trial = file.whole()
    if "trial_name" not in trial:
        return _job(file, trial)
    job = harness.beside(file.path.absolute().parent.parent / JOB)
    rewards = (trial.get("verifier_result") or {}).get("rewards") or {}
    names = _reward_names(job, rewards)
    valid = trial.get("reward_valid", True)
    attempts = Attempts(file.shown)
    named = {ARM: _agent(trial), TASK: trial.get("source"), ITEM: trial["task_name"]}
    named[CONTENT] = labels.text(trial["task_checksum"])[:16]
    scored = {name: rewards.get(name) for name in names} | _costs(trial)
    attempts.add(named, scored if rewards and valid else dict.fromkeys(scored))
    return Part(
        metrics=attempts.metrics(),
        meanings=known.by_format(harness.HIGHER, *names),
        labels=attempts.labels(),
        by_folder=True,
        depth=2,
        repeats=True,
        run=Run(
            id=labels.text(trial.get("id")) or None,
            unfinished="the job has no finished_at" if _is_running(job) else None,
        ),
    )


def _job(file: ResultFile, job: dict[str, Any]) -> Part:
    """Beside its trials in a glob, the job's file shows that none of them is missing."""
    found = sum(other.path.parent.parent == file.path.parent for other in file.others)
    if not found or (found < job["n_total_trials"] and not _is_running(harness.beside(file.path.with_name(JOB)))):
        raise file.error(
            f"this Harbor job has {job['n_total_trials']:,} trials, but the files of {found:,} were given."
            " Give them all, as in 'JOB/*/result.json'."
        )
    return Part(metrics={})


def _is_running(job: dict[str, Any]) -> bool:
    return "n_total_trials" in job and not job.get("finished_at")


def _reward_names(job: dict[str, Any], rewards: Collection[str]) -> list[str]:
    """A trial that crashed names no reward, so the job's are taken."""
    evals = (job.get("stats") or {}).get("evals") or {}
    names = {*rewards, *(name for each in evals.values() for name in each.get("reward_stats") or {})}
    return sorted(names, key=lambda name: (name != REWARD, name)) or [REWARD]


def _agent(trial: dict[str, Any]) -> str:
    agent = trial.get("agent_info") or {}
    return "/".join(filter(None, (agent.get("name"), (agent.get("model_info") or {}).get("name"))))


def _costs(trial: dict[str, Any]) -> dict[str, float | None]:
    """A trial of several steps has them for each step."""
    steps = [trial] if trial.get("agent_result") else trial.get("step_results") or [trial]
    each: dict[str, list[float | None]] = {name: [] for name in harness.COSTS}
    for step in steps:
        timing = step.get("agent_execution") or {}
        each[harness.SECONDS].append(harness.seconds(timing.get("started_at"), timing.get("finished_at")))
        for name, key in _USAGE.items():
            each[name].append((step.get("agent_result") or {}).get(key))
    return {name: None if None in values else sum(filter(None, values)) for name, values in each.items()}


def texts(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    error = file.whole().get("exception_info") or {}
    return {0: Text.of(error=error.get("exception_message") or error.get("exception_type"))}
