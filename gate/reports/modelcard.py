"""The verdict as a Hugging Face model card."""

import re

import yaml
from msgspec.structs import replace

from gate.reports import arm_tables, figures, markdown
from gate.reports.escape import markdown as escaped
from gate.reports.escape import shell, visible
from gate.reports.outline import outline
from gate.verdict import Arm, Verdict

MARK = "<!-- Written by suregate report, which replaces this file on its next run. -->"


def render(verdict: Verdict, *, task: str = "unknown", task_type: str = "other") -> str:
    """`task` names what was evaluated, and `task_type` is the Hub's kind of task, such as `robotics`."""
    # A card is made to be published, so it lists no item, whatever text the verdict holds.
    page = outline(replace(verdict, changes=()), most=markdown.ROWS)
    command = ["### Reproduce", markdown.fenced([shell(("suregate", *verdict.command))], "sh")]
    blocks = [
        _front_matter(verdict, visible(task), visible(task_type)),
        MARK,
        "# Evaluation" if task == "unknown" else f"# Evaluation on {escaped(task)}",
        f"## Verdict: {page.title.lower()}",
        *markdown.opening(page),
        *markdown.tables(page),
        *(command if verdict.command else ()),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _front_matter(verdict: Verdict, task: str, task_type: str) -> str:
    """The candidates' own results. A diagnostic run proves nothing, so it publishes none."""
    metrics: dict[str, list[dict[str, object]]] = {}
    for arm in arm_tables.shown(verdict):
        if arm.name != verdict.baseline and figures.showable(arm):
            metrics.setdefault(visible(arm.name), []).append(_metric(arm))
    if verdict.diagnostic or not metrics:
        return ""
    identifier = re.sub(r"[^\w.-]+", "-", task, flags=re.ASCII).strip("-") or "unknown"
    index = [
        {
            "name": name,
            "results": [{"task": {"type": task_type}, "dataset": {"name": task, "type": identifier}, "metrics": own}],
        }
        for name, own in metrics.items()
    ]
    return f"---\n{yaml.safe_dump({'model-index': index}, sort_keys=False, allow_unicode=True, width=1 << 30)}---"


def _metric(arm: Arm) -> dict[str, object]:
    """Readers may show only `name` and `value`, and merge models, so the name has the arm, n and the interval."""
    measure = visible(figures.measure(arm)) or "value"
    low, high = figures.bounds(arm) or (None, None)
    known = {"n": arm.n, "successes": arm.successes, "ci_low": low, "ci_high": high, "ci_level": arm.ci_level}
    return {
        "type": measure.replace(" ", "_"),
        "name": f"{visible(arm.name)} {measure}: {figures.whole(arm)}",
        "value": figures.value(arm) if arm.unit == "rate" and arm.value == 0 else arm.value,
        "args": {key: value for key, value in known.items() if value is not None},
    }
