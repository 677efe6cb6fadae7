"""The JSON formats that their keys alone tell apart, so that no reader is imported for another's file.

A sign is some paths, all of which the start of the file must have. A path enters a list by its first element.
"""

import re
from typing import Any

from gate.formats.file import ResultFile

SIGNS = {
    "deepeval": ("testCases conversationalTestCases", "testCases.metricsData", "testRunData.testCases", "testRunLink"),
    "harbor": ("trial_name task_checksum", "n_total_trials stats"),
    "terminal-bench": ("results.trial_name results.is_resolved", "results n_resolved n_unresolved"),
    "tau2": ("info.num_trials tasks",),
    "pydantic-evals": ("cases.assertions cases.task_duration", "cases failures.error_stacktrace"),
    "braintrust": (
        "summary.project_name results",
        "summary.projectName results",
        "root_span_id experiment_id",
        "events.root_span_id events.experiment_id",
    ),
    "openai-evals": ("spec.eval_name spec.run_id",),
    "evalplus": ("date hash eval",),
}
STARTS = {"stable-baselines3": rb'"?#\{.*"t_start"|(?s:PK\x03\x04.{26})timesteps\.npy'}
"""The formats that their first bytes tell apart."""


def claimed(file: ResultFile) -> str | None:
    for name, start in STARTS.items():
        if re.match(start, file.head[:1000]):
            return name
    for name, signs in SIGNS.items():
        if any(all(_has(file.first_record, path) for path in sign.split()) for sign in signs):
            return name
    return None


def _has(value: Any, path: str) -> bool:
    for key in path.split("."):
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, dict) or key not in value:
            return False
        value = value[key]
    return True
