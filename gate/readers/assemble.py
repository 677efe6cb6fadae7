"""Result files, or data frames, to one table of items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gate import limits
from gate.errors import GateError, listing, unknown
from gate.items import (
    ARM,
    CONTENT,
    DRAW,
    ITEM,
    POSITION,
    PROCESS,
    SUITE,
    TASK,
    Items,
    Labels,
    Origins,
    labels,
    renumbering,
)
from gate.items.veil import veil
from gate.readers import arm_names, registry
from gate.readers.meanings import Reading
from gate.readers.part import FILE, Part, Request, Scores
from gate.readers.question import OpenPoints
from gate.sources.located import Source

__all__ = ["Request", "read", "read_frames"]

ROLES = (TASK, ITEM, CONTENT, POSITION, DRAW, PROCESS)
Parts = Sequence[tuple[Source, Part]]


def read(sources: Sequence[Source], request: Request) -> Items:
    """The rows of all files. Their order does not matter."""
    parts, kinds, rows = [], set(), 0
    for source in sorted(sources, key=lambda source: (source.shown, source.arm or "")):
        kind, part = registry.read_file(source, request, sources)
        if part.metrics:
            kinds.add(kind)
            parts.append((source, part))
        limits.check(rows := rows + part.size, limits.ROWS, "rows", source.shown)
    if not parts:
        raise GateError("no result files were given. Name a file or a glob, such as 'eval/*.json'.")
    if set(request.map) - {"total"} and kinds <= set(registry.MODULES) - {"table"}:
        raise GateError(f"--map names the columns of a table, but these are {listing(kinds)} files. Use --metric.")
    return _assemble(_files_as_tasks(parts) if request.map.get(TASK) == FILE else parts, request)


def _files_as_tasks(parts: Parts) -> Parts:
    """A file's task is the part of its path that differs from those of its arm's other files."""
    paths = defaultdict(list)
    for source, _ in parts:
        paths[source.arm].append(source.shown)
    tasks = {path: name for own in paths.values() for path, name in arm_names.differences(own).items()}
    return [
        (source, replace(part, labels={TASK: labels.constant(tasks[source.shown], part.size), **part.labels}))
        for source, part in parts
    ]


def read_frames(frames: object, request: Request) -> Items:
    """A pandas, Polars or Arrow table, or a mapping from arm names to such tables."""
    from gate.readers.table import frames as reader

    named = frames.items() if isinstance(frames, Mapping) else [(None, frames)]
    sources = [(Source(Path(), arm and str(arm), str(arm or "results")), frame) for arm, frame in named]
    if not sources:
        raise GateError("no data frames were given.")
    parts = [(source, reader.read(frame, source.shown, request, alone=not source.arm)) for source, frame in sources]
    items = _assemble(parts, request)
    return replace(items, files={}, origins=None)


def _assemble(parts: Parts, request: Request) -> Items:
    columns = {name: _column(parts, name) for name in ROLES if any(name in part.labels for _, part in parts)}
    columns = {name: column for name, column in columns.items() if column.names}
    if TASK in columns and len(columns[TASK].names) == 1:
        columns[TASK] = Labels(np.zeros_like(columns[TASK].codes), columns[TASK].names)
    if TASK in columns and all(SUITE in part.labels for _, part in parts):
        columns[SUITE] = _column(parts, SUITE)
    for name in request.columns:
        if name != ARM and name not in columns:
            columns[name] = _column(parts, name)
    text_labels = _text_labels(parts, request)
    tasks = veil(columns[TASK]) if TASK in text_labels & columns.keys() else columns.get(TASK)
    readings, notes = _settled(parts, request, tasks)
    metrics = {each.name: each.clipped() for each in readings}
    naming = {name: own for name, own in columns.items() if name not in (DRAW, PROCESS) or name in request.columns}
    arm, shares, merged = arm_names.assign(parts, naming, next(iter(metrics.values())))
    files = {name: tuple(share.source.path for share in own) for name, own in shares.items()}
    _refuse_gaps(parts, files, request)
    unreadable = {name: found for name in metrics if (found := _unreadable(name, shares))}
    unreadable |= {each.name: dict.fromkeys(shares, each.disputed) for each in readings if each.disputed}
    notes += [f"'{name}' is not read. {problem}" for name, found in unreadable.items() for problem in found.values()]
    notes += [note for _, part in parts for note in part.notes] + merged
    notes = list(dict.fromkeys(notes))
    starts = list(accumulate((part.size for _, part in parts[:-1]), initial=0))
    items = Items(
        metrics=metrics,
        labels={ARM: arm, **columns},
        meanings={each.name: each.meaning for each in readings},
        headlines=frozenset(_displaced(parts, request)),
        unreadable=unreadable,
        files=files,
        runs={name: tuple(run for share in own for run in share.runs) for name, own in shares.items()},
        origins=Origins([source.path for source, _ in parts], starts, [part.rows for _, part in parts]),
        content_is_input=all(part.content_is_input for _, part in parts),
        ids_are_text=any(part.ids_are_text for _, part in parts),
        text_labels=text_labels,
        notes=(*notes[:20], *([f"{len(notes) - 20:,} more notes on the files are left out."] if notes[20:] else [])),
    )
    return renumbering.undone(items)


def _unreadable(name: str, shares: Mapping[str, Sequence[arm_names.Share]]) -> dict[str, str]:
    held = ((arm, share.part.metrics.get(name)) for arm, own in shares.items() for share in own)
    return {arm: problem for arm, problem in held if isinstance(problem, str)}


def _text_labels(parts: Parts, request: Request) -> frozenset[str]:
    """A column that is asked for by the name of an input holds inputs, whichever harness wrote it."""
    found = frozenset(name for _, part in parts for name in part.text_labels)
    if not request.columns:
        return found
    from gate.readers.table.columns import names_text

    return found.union(filter(names_text, request.columns))


def _column(parts: Parts, name: str) -> Labels:
    return labels.join(
        [
            part.labels.get(name) or labels.constant(source.shown if name == FILE else None, part.size)
            for source, part in parts
        ]
    )


def _refuse_gaps(parts: Parts, files: Mapping[str, Sequence[Path]], request: Request) -> None:
    """Even where arms may differ, one of them must have each metric and column, and in all of its files."""
    asked = [("metric", name) for name in request.named_metrics]
    asked += [("column", name) for name in request.columns if name not in (ARM, FILE)]
    for kind, name in asked:
        known = [(source, part, part.metrics if kind == "metric" else [*part.labels, FILE]) for source, part in parts]
        having = {source.path for source, _, names in known if name in names}
        needed = {path for paths in files.values() if having.intersection(paths) for path in paths}
        for source, part, names in known:
            excused = request.uneven and having and source.path not in needed
            if name not in names and not excused and not (name in ROLES and having):
                raise GateError(
                    f"{source.shown}: {unknown(kind, name, {*names, *(each.name for each in part.preview)})}"
                )


def _settled(parts: Parts, request: Request, tasks: Labels | None) -> tuple[list[Reading], list[str]]:
    """The metrics, unless anything about them or the items is open. The answer may mend what else is wrong."""
    source, part = next(((source, part) for source, part in parts if part.points), parts[0])
    try:
        readings, notes = _metrics(parts, request)
    except GateError:
        if not part.points:
            raise
        readings, notes = [], []
    if any(point.about == "metric" and "metric" not in point.choices[0].says for point in part.points):
        readings = []  # They are of a column that the proposed answer does not judge.
    points = [*part.points, *(point for each in readings for point in each.points(tasks))]
    if points:
        points.sort(key=lambda point: point.about == "item")
        raise OpenPoints(source.shown, points, part.preview, request.map)
    return readings, notes


def _metrics(parts: Parts, request: Request) -> tuple[list[Reading], list[str]]:
    """Each metric to read, with the name that it has in each part."""
    chosen: dict[str, list[str]] = {}
    notes = []
    if request.wants_default:
        firsts = _defaults(parts)
        chosen[firsts[0] if len(set(firsts)) == 1 else "score"] = firsts
        if len(set(firsts)) > 1:
            notes.append(f"Each task is scored by its own first metric: {listing(sorted(set(firsts)))}.")
    for name in request.named_metrics:
        chosen[name] = [name] * len(parts)
    readings: list[Reading] = []
    for name, own in chosen.items():
        columns = [_scores(source, part, each) for (source, part), each in zip(parts, own, strict=True)]
        readings.append(Reading(name, _joined(columns), parts, own, request, request.wants_default and not readings))
    return [*readings, *(_others(parts, request, chosen) if request.every_metric else ())], notes


def _others(parts: Parts, request: Request, chosen: Mapping[str, Sequence[str]]) -> Iterator[Reading]:
    """A metric that some file lacks, or cannot give, is unscored there. It is kept if a verdict may rest on it."""
    displaced, firsts = _displaced(parts, request), next(iter(chosen.values()))
    for name in dict.fromkeys(name for _, part in parts for name in part.metrics if name not in chosen):
        held = [part.metrics.get(name, "") for _, part in parts]
        if all(default == name or name not in part.metrics for (_, part), default in zip(parts, firsts, strict=True)):
            continue
        columns = [
            np.full(part.size, np.nan) if isinstance(scores, str) else scores
            for (_, part), scores in zip(parts, held, strict=True)
        ]
        reading = Reading(name, _joined(columns), parts, [name] * len(parts), request, False)
        if reading.meaning.can_veto or name in displaced or not any(isinstance(scores, str) for scores in held):
            yield reading


def _joined(columns: Sequence[Scores]) -> Scores:
    return columns[0] if len(columns) == 1 else np.concatenate(columns)


def _defaults(parts: Parts) -> list[str]:
    """Each file's first metric. Files of one task that differ in it take the one that all of them have."""
    apart = all(part.merges == "tasks" and part.task for _, part in parts)
    by_task = defaultdict(list)
    for source, part in parts:
        by_task[part.task if apart else None].append((source, part))
    chosen = {}
    for task, own in by_task.items():
        firsts = {next(iter(part.metrics)): source.shown for source, part in own}
        common = [name for name in firsts if all(name in part.metrics for _, part in own)]
        if len(common) != 1:
            (one, shown), (other, other_shown), *_ = firsts.items()
            raise GateError(
                f"{shown} is scored by '{one}' but {other_shown} by '{other}'."
                " Choose a metric that both have with --metric."
            )
        chosen[task] = common[0]
    return [chosen[part.task if apart else None] for _, part in parts]


def _displaced(parts: Parts, request: Request) -> set[str]:
    """The first metrics that do not decide, since another file lacks them."""
    if not request.wants_default:
        return set()
    firsts = (next(iter(part.metrics)) for _, part in parts)
    return {first for first, default in zip(firsts, _defaults(parts), strict=True) if first != default}


def _scores(source: Source, part: Part, name: str) -> Scores:
    scores = part.metrics[name] if name in part.metrics else np.full(part.size, np.nan)
    if isinstance(scores, str):
        raise GateError(scores)
    if not len(scores):
        raise GateError(f"{source.shown}: it has no items. Check that the evaluation ran to its end.")
    return scores
