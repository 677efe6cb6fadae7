"""First choices for a gate file, from the results at hand: the baseline, the thresholds and what to pin."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from gate.errors import GateError, unknown
from gate.git.digests import pin
from gate.init.discovery import lasting_globs
from gate.items import Items
from gate.items.direction import sounds_like_cost
from gate.items.lookup import Scale, Selection
from gate.measure.item_evidence import ItemEvidence
from gate.paths import confine
from gate.sources.located import split
from gate.spec.gate import Check

MARGIN = ALPHA = 0.05
CANDIDATE, BASELINE = "candidate", "baseline"
_BASELINE = re.compile(
    r"(?<![a-z])(base(line)?|prod(uction)?|main|master|reference|upstream|control|before|old)(?![a-z])"
)


class Starter(Struct, frozen=True, kw_only=True):
    """What the gate file's template is filled with."""

    results: Sequence[str]
    arms: dict[str, str | dict[str, str]]
    baseline: str
    why: str
    """How the baseline was chosen."""
    candidates: list[str]
    sizes: dict[str, int | None]
    """The number of items in each arm. Timing tools choose theirs anew in each run."""
    metric: str
    statistic: str
    lower_is_better: bool
    margin: float
    level: float
    """The threshold of the last gate, which a candidate as good as the baseline can be shown to clear."""
    by_task: bool
    same_tasks: bool
    datasets: dict[str, str]


def draft(items: Items, root: Path, *, globs: Sequence[str], baseline: str | None, datasets: Sequence[Path]) -> Starter:
    """`globs` are the user's own, if any."""
    confine([*datasets, *(path for paths in items.files.values() for path in paths)], root)
    evidence = ItemEvidence(items)
    table = evidence.table
    metric = table.metric(None)
    scale = table.scale(metric)
    units = {name: table.units(name, Selection(metric=metric)) for name in table.rows}
    scores = {name: each.values for name, each in units.items()}
    typical = {name: _typical(name, values, scale) for name, values in scores.items()}
    sign = -1 if scale.timing or sounds_like_cost(metric) else 1
    baseline, why = _baseline(baseline, {name: sign * value for name, value in typical.items()})
    margin = MARGIN if scale.bounded else _rounded(MARGIN * (abs(typical[baseline]) or 1))
    statistic = "median" if scale.timing else "rate" if scale.binary else "mean"
    shown = evidence.arm(Check(name=baseline, arm=baseline, metric=metric, statistic=statistic), ALPHA)
    worst = shown.ci_low if sign > 0 else shown.ci_high
    level = _rounded((typical[baseline] if worst is None else worst) - sign * margin)
    results, arms = _sources(items, root, globs)
    alone = len(scores) == 1
    pinned = datasets or (items.files[baseline] if not alone and _apart(items) else ())
    if alone:
        scores, baseline = {CANDIDATE: scores[baseline]}, BASELINE
    return Starter(
        results=results,
        arms=arms,
        baseline=baseline,
        why=why,
        candidates=[name for name in scores if name != baseline],
        sizes={name: None if scale.timing else len(values) for name, values in scores.items()},
        metric=metric,
        statistic=statistic,
        lower_is_better=sign < 0,
        margin=margin,
        level=min(max(level, MARGIN), 1 - MARGIN) if scale.bounded else level,
        by_task=table.tasks is not None,
        same_tasks=len({np.unique(each.tasks).tobytes() for each in units.values() if each.tasks is not None}) < 2,
        datasets={path.relative_to(root).as_posix(): pin(path) for path in pinned},
    )


def _typical(arm: str, values: NDArray[np.float64], scale: Scale) -> float:
    if not (scored := values[np.isfinite(values)]).size:
        raise GateError(f"nothing is scored in {arm}. Run the evaluation again, or name other files.")
    return float(np.median(scored) if scale.timing else scored.mean())


def _baseline(wanted: str | None, merit: dict[str, float]) -> tuple[str, str]:
    if wanted is not None and wanted not in merit:
        raise GateError(unknown("baseline", wanted, merit))
    if len(merit) == 1:
        return next(iter(merit)), "they hold one arm, so it is the same files on the base branch: commit them"
    if wanted is not None:
        return wanted, "as asked"
    if len(likely := [name for name in merit if _BASELINE.search(name.lower())]) == 1:
        return likely[0], "going by its name; --baseline picks another"
    return max(merit, key=merit.__getitem__), "a guess: it scores best, the strictest choice; --baseline picks another"


def _apart(items: Items) -> bool:
    files = [path for paths in items.files.values() for path in paths]
    return len(files) == len(set(files))


def _sources(items: Items, root: Path, globs: Sequence[str]) -> tuple[list[str], dict[str, str | dict[str, str]]]:
    """The gate file's `results`, or else its `arms`, whose names last when those in the files change."""
    together = lasting_globs((path for paths in items.files.values() for path in paths), root)
    if len(items.files) == 1:
        glob = _joined([split(pattern, root)[1] for pattern in globs] or together)
        return [], {CANDIDATE: glob, BASELINE: {"glob": glob, "ref": "base"}}
    each = {name: lasting_globs(paths, root) for name, paths in items.files.items()}
    if globs or not _apart(items) or sorted(glob for own in each.values() for glob in own) != together:
        return list(globs or together), {}
    return [], {name: _joined(own) for name, own in each.items()}


def _joined(globs: Sequence[str]) -> str:
    return globs[0] if len(globs) == 1 else f"{{{','.join(globs)}}}"


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
