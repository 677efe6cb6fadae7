"""The verdict in a Weights & Biases run: summary fields, a table of arms, and the report as an artifact."""

import re
from collections import Counter
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct

from gate import wording
from gate.errors import GateError
from gate.reports import arm_tables, figures
from gate.reports.escape import cell, plain, visible
from gate.verdict import Arm, Outcome, Verdict

PREFIX = "suregate/"
FIGURES = ("n", "successes", "rate", "value", "ci_low", "ci_high", "ci_level", "one_sided_bound", "unscored", "group")
COLUMNS = ("arm", "metric", *FIGURES)

Value = str | float | None


class Target(Struct, frozen=True):
    entity: str | None
    project: str
    run: str

    @classmethod
    def parse(cls, text: str) -> "Target":
        found = re.fullmatch(r"(?:([^/]+)/)?([^/\\#?%:]+)/([\w.-]+)", text.strip(), re.ASCII)
        if not found:
            raise GateError(
                f"--wandb is '{plain(text)}'. Give the run's path: ENTITY/PROJECT/RUN_ID or PROJECT/RUN_ID."
            )
        return cls(found[1], found[2], found[3])


def summary(verdict: Verdict) -> dict[str, Value]:
    fields: dict[str, Value] = {
        "verdict": verdict.verdict.value,
        "exit_code": verdict.exit_code,
        "blocks": verdict.blocks,
        "reason": visible(verdict.reason),
        "diagnostic": verdict.diagnostic,
        "confounded": verdict.verdict is Outcome.NOT_COMPARABLE,
        "n_arms": len({arm.name for arm in verdict.arms}),
        "baseline": verdict.baseline and visible(verdict.baseline),
        "required_n": verdict.required_n,
    }
    if compared := next((check for check in verdict.checks if check.reference and check.ci_level), None):
        fields |= {"test": compared.method, "alpha_adjusted": round(1 - (compared.ci_level or 0), 12)}
    rows = Counter(arm.name for arm in verdict.arms)
    for arm in arm_tables.shown(verdict):
        name = visible(arm.name if rows[arm.name] == 1 else f"{arm.name}/{figures.measure(arm)}")
        own = _figures(arm) | {"samples_seen": arm.samples_seen}
        fields |= {f"arm/{name}/{key}": value for key, value in own.items()}
        fields[f"posterior/P({name}>{fields['baseline']})"] = arm.beats_baseline
    return {PREFIX + key: value for key, value in sorted(fields.items()) if value is not None}


def table(verdict: Verdict) -> list[list[Value]]:
    """W&B exports tables to spreadsheets."""
    return [
        [cell(visible(arm.name)), cell(visible(figures.measure(arm))), *_figures(arm).values()]
        for arm in arm_tables.shown(verdict)
    ]


def dry_run(verdict: Verdict, files: Mapping[str, Path]) -> str:
    fields = summary(verdict)
    counts = f"{wording.count(len(fields), 'summary field')}, a table of {wording.count(len(verdict.arms), 'row')}"
    lines = [
        *(f"{key} = {f'{value:.6g}' if isinstance(value, float) else value}" for key, value in fields.items()),
        f"Dry run: W&B would get {counts}, and an artifact with {' and '.join(files)}.",
    ]
    return "\n".join(map(plain, lines))


def require_client() -> None:
    if find_spec("wandb") is None:
        raise GateError("--wandb needs the wandb package. Run `pip install wandb`, or try --wandb-dry-run.")


def log(verdict: Verdict, target: Target, files: Mapping[str, Path]) -> None:
    """The run is often a training run, so nothing about this machine or process is added to it."""
    import wandb

    try:
        settings = wandb.Settings(
            console="off",
            silent=True,
            disable_git=True,
            disable_code=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_save_requirements=False,
        )
        with wandb.init(
            entity=target.entity, project=target.project, id=target.run, resume="allow", settings=settings
        ) as run:
            write(run, verdict, files)
    except wandb.Error as error:
        raise GateError(
            f"the report is written, but W&B refused it: {plain(str(error))} Check WANDB_API_KEY and the run's path."
        ) from error


def write(run: Any, verdict: Verdict, files: Mapping[str, Path]) -> None:
    """An earlier verdict's fields go first, or its ranking could stand beside a refusal."""
    import wandb

    fields = summary(verdict)
    for earlier in {key for key in dict(run.summary) if key.startswith(PREFIX)} - set(fields):
        del run.summary[earlier]
    run.summary.update(fields)
    run.log({f"{PREFIX}arms": wandb.Table(columns=list(COLUMNS), data=table(verdict))})
    headline = {key: value for key, value in fields.items() if key.count("/") == 1}
    artifact = wandb.Artifact(f"suregate-report-{run.id}", type="evaluation-report", metadata=headline)
    for name, path in files.items():
        artifact.add_file(str(path), name=name)
    run.log_artifact(artifact)


def _figures(arm: Arm) -> dict[str, Value]:
    """A rate goes out only with n and both bounds. With no success, it goes out as its bounds alone."""
    rate = arm.unit == "rate"
    stated = rate and arm.value != 0 and arm.ci_low is not None and arm.ci_high is not None
    values = (
        *(arm.n, arm.successes, arm.value if stated else None, None if rate else arm.value),
        *(arm.ci_low, arm.ci_high, arm.ci_level, arm.upper_bound, arm.unscored, arm.group and cell(visible(arm.group))),
    )
    return dict(zip(FIGURES, values, strict=True))
