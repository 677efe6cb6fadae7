"""A first gate for the results at hand: where its baseline comes from, what its metric means, and what it covers."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, unknown
from gate.git.digests import pin
from gate.init.discovery import lasting_globs
from gate.init.layout import Layout
from gate.items import Items
from gate.items.lookup import Table
from gate.items.metric import Metric
from gate.paths import confine
from gate.results import paths_of
from gate.spec.ask import GATE, gate_of
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate, GateFile
from gate.spec.meaning import Meaning

NAME = "quality"
BRANCH = "suregate-history"
_BASELINE = re.compile(
    r"(?<![a-z])(base(line)?|prod(uction)?|main|master|reference|upstream|control|before|old)(?![a-z])"
)


class Starter(Struct, frozen=True, kw_only=True):
    file: GateFile
    comparison: Comparison
    metric: Metric
    baseline: str
    """What the baseline is, and why."""
    committed: bool
    """Whether git tracks the results under test. If not, the workflow must make them."""


def draft(
    items: Items, layout: Layout, *, globs: Sequence[str], options: Mapping[str, Any], datasets: Sequence[Path]
) -> Starter:
    """`globs` are the user's own, if any, and `options` are those of `compare`."""
    root, paths = layout.root, paths_of(items.files)
    confine([*datasets, *paths], root)
    asked = gate_of(["*"], options)
    wished = asked.gates[GATE].compare
    assert wished
    metrics = [items.meaning(Table(items).metric(name or None)) for name in asked.gates[GATE].metrics]
    # Only a floor lets a direction stay unasked, and a floor says that higher is better.
    metrics = [replace(metric, better=metric.better or "higher") for metric in metrics]
    chosen, baseline = _baseline(
        items, layout, wished, metrics[0], recorded=bool(asked.history and asked.history.branch)
    )
    tested = [path for arm, own in items.files.items() if arm != chosen.get("baseline") for path in own]
    recorded = "history_branch" in chosen
    committed = bool(wished.baseline_ref) or (layout.tracks(tested) and not recorded)
    if committed or recorded:
        chosen["covers"] = layout.covers(committed=committed)
    if datasets:
        chosen["datasets"] = {path.relative_to(root).as_posix(): pin(path) for path in datasets}
    results, arms = _sources(items, root, globs, apart="baseline" in chosen and not wished.baseline_ref)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    file = gate_of(results, chosen | given)
    stated = file.gates[GATE].compare
    assert stated
    comparison = replace(stated, lower_is_better=None, range=None)
    meanings = {metric.name: Meaning(better=metric.better, range=_range(metric)) for metric in metrics}
    file = replace(file, arms=dict(arms), metrics=meanings, gates={NAME: Gate(compare=comparison)})
    return Starter(file=file, comparison=comparison, metric=metrics[0], baseline=baseline, committed=committed)


def _baseline(
    items: Items, layout: Layout, wished: Comparison, metric: Metric, *, recorded: bool
) -> tuple[dict[str, Any], str]:
    """The options that name it, and a phrase for it."""
    arms = list(items.files)
    history = {"history_branch": BRANCH}, "the run that the workflow records for the base, on the default branch"
    if wished.baseline_ref:
        return {}, f"the same files at {wished.baseline_ref}, as asked"
    if wished.baseline is not None:
        if wished.baseline not in arms:
            raise GateError(unknown("baseline", wished.baseline, arms))
        if len(arms) == 1:
            raise GateError(f"the results hold only the baseline, {arms[0]}. Leave out --baseline, or add the others.")
        return {"baseline": wished.baseline}, f"{wished.baseline}, as asked"
    if recorded:
        return history
    if len(arms) > 1 and len(likely := [arm for arm in arms if _BASELINE.search(arm.lower())]) == 1:
        return {"baseline": likely[0]}, f"{likely[0]}, going by its name; --baseline picks another"
    if not layout.tracks(paths_of(items.files)):
        return history[0], f"{history[1]}, since git does not track the results"
    if len(arms) == 1:
        return {"baseline_ref": "base"}, "the same files on the base branch, since git tracks them"
    best = _best(items, metric)
    return {"baseline": best}, f"{best}, which scores best and so is the strictest choice; --baseline picks another"


def _best(items: Items, metric: Metric) -> str:
    def merit(arm: str) -> float:
        values = items.metrics[metric.name][rows[arm]]
        if not (scored := values[np.isfinite(values)]).size:
            raise GateError(f"nothing is scored in {arm}. Run the evaluation again, or name other files.")
        return float(scored.mean()) * (-1 if metric.better == "lower" else 1)

    rows = Table(items).rows
    return max(rows, key=merit)


def _range(metric: Metric) -> str | None:
    ends = ["" if end is None else f"{end:.15g}" for end in (metric.low, metric.high)]
    return "..".join(ends) if any(ends) else None


def _sources(items: Items, root: Path, globs: Sequence[str], *, apart: bool) -> tuple[list[str], dict[str, str]]:
    """The gate file's `results`, or else its `arms`, whose names last when those in the files change."""
    paths = paths_of(items.files)
    together = lasting_globs(paths, root)
    if globs or not apart or len(paths) > len(set(paths)):
        return list(globs or together), {}
    each = {name: lasting_globs(own, root, any_model=False) for name, own in items.files.items()}
    if sorted(glob for own in each.values() for glob in own) != lasting_globs(paths, root, any_model=False):
        return together, {}
    return [], {name: own[0] if len(own) == 1 else f"{{{','.join(own)}}}" for name, own in each.items()}
