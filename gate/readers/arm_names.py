"""Which arm each row belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np
from msgspec import Struct

from gate import limits
from gate.errors import GateError, listing
from gate.items import ARM, CONTENT, ITEM, POSITION, SUITE, TASK, Labels, Run, labels
from gate.readers.part import Part, Scores
from gate.sources.located import Source

_EXTENSION = re.compile(r"(\.(json|jsonl|ndjson|csv|tsv|txt|parquet|xml|eval))?(\.gz)?$", re.IGNORECASE)


class Share(Struct):
    """The rows that one file has for one arm. `own` is the file's name for them, and `crowded` says it has others."""

    source: Source
    part: Part
    start: int
    code: int
    own: str | None
    crowded: bool
    arm: str | None = None

    @property
    def rows(self) -> labels.Codes:
        if self.crowded:
            return self.start + np.flatnonzero(self.part.labels[ARM].codes == self.code)
        return np.arange(self.start, self.start + self.part.size)

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.part.runs.get(self.own or "", (self.part.run,))

    def under(self, name: str) -> str:
        return f"{name}/{self.own}" if self.crowded else name


def assign(
    parts: Sequence[tuple[Source, Part]], columns: Mapping[str, Labels], scores: Scores
) -> tuple[Labels, dict[str, list[Share]], list[str]]:
    """The arm column, each arm's shares, and notes. Names come from the user, else the file, else its path."""
    runs = _runs(parts)
    notes = _name_by_content(runs, columns, scores)
    _name_by_path([run for run in runs if run.arm is None], taken={run.arm for run in runs})
    arms: dict[str, list[Share]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.arm or ""):
        arms[labels.text(run.arm)].append(run)
    limits.check(len(arms), limits.ARMS, "arms (NAME=GLOB merges the files of one)", parts[0][0].shown)
    codes = np.empty(len(scores), np.int32)
    recoded: dict[int, labels.Codes] = {}
    for code, (arm, members) in enumerate(arms.items()):
        if clash := _clash(members, columns, scores):
            raise GateError(
                f"arm '{arm}' has two runs of {clash}. Keep one, name them apart with NAME=GLOB, or count each file"
                " as one observation with --cluster file."
            )
        for run in members:
            if not run.crowded:
                codes[run.start : run.start + run.part.size] = code
            else:
                recoded.setdefault(run.start, np.zeros(len(run.part.labels[ARM].names), np.int32))[run.code] = code
    for start, part in {run.start: run.part for run in runs if run.crowded}.items():
        codes[start : start + part.size] = labels.recode(part.labels[ARM].codes, recoded[start])
    return Labels(codes, list(arms)), arms, notes


def _runs(parts: Sequence[tuple[Source, Part]]) -> list[Share]:
    runs, start = [], 0
    for source, part in parts:
        own = part.labels.get(ARM)
        codes = labels.used(own) if own else []
        limits.check(len(codes), limits.ARMS, "arms", source.shown)
        if own and codes and own.codes.min() < 0:
            raise GateError(f"{source.shown}: some rows name their arm and others do not. Name it in every row.")
        for code in codes or [-1]:
            run = Share(source, part, start, code, own.names[code] if own and codes else None, len(codes) > 1)
            run.arm = source.arm and run.under(source.arm)
            runs.append(run)
        start += part.size
    return runs


def _name_by_content(runs: list[Share], columns: Mapping[str, Labels], scores: Scores) -> list[str]:
    """Files that give one name are one arm only if they are shards of one run."""
    groups = defaultdict(list)
    for run in runs:
        if run.arm is None and run.own:
            groups[run.own].append(run)
    given, notes = {run.arm for run in runs}, []
    for own, group in groups.items():
        merges = {run.part.merges for run in group}
        by_rows = merges == {"rows"} and len(group) < len(runs)
        shards = len(group) == 1 or (
            "never" not in merges and not _clash(group, columns, scores, whole_tasks=not by_rows)
        )
        if shards and own not in given:
            for run in group:
                run.arm = own
            if by_rows and len(group) > 1:
                notes.append(
                    f"Arm '{own}' is read from {len(group):,} files: {listing(r.source.shown for r in group)}."
                )
    return notes


def _name_by_path(runs: list[Share], taken: set[str | None]) -> None:
    anchors = [_anchor(run.source.shown, run.part) for run in runs]
    anchors = _without_suites(runs) or anchors
    names = differences(list(dict.fromkeys(anchors)))
    models = defaultdict(set)
    for run, anchor in zip(runs, anchors, strict=True):
        models[anchor].add(run.own)
    for run, anchor in zip(runs, anchors, strict=True):
        name = names[anchor] or (run.own if run.part.by_folder else None) or run.source.path.absolute().parent.name
        if run.part.by_folder and len(names) == 1 and run.own not in taken:
            name = run.own or name
        elif len(models[anchor]) > 1 and run.own:
            name = f"{name}/{run.own}"
        run.arm = run.under(run.source.shown) if name in taken or not name else name


def _anchor(path: str, part: Part) -> str:
    return "/".join(path.split("/")[: -part.depth]) if part.by_folder else path


def _without_suites(runs: list[Share]) -> list[str] | None:
    """LeRobot's paths less a folder that stands for some tasks, as in ARM/SUITE/eval_info.json or SUITE/ARM/."""
    paths = [run.source.shown.split("/") for run in runs]
    if not all(
        path[-1].startswith("eval_info.") and TASK in run.part.labels for run, path in zip(runs, paths, strict=True)
    ):
        return None
    for level in range(-2, -min(map(len, paths), default=0) - 1, -1):
        folders = [path[level] for path in paths]
        anchors = ["/".join([*path[:level], *path[level + 1 :]]) for path in paths]
        homes = defaultdict(set)
        for run, folder in zip(runs, folders, strict=True):
            for task in run.part.labels[TASK].names:
                homes[task].add(folder)
        suites = [list(run.part.labels[SUITE].names) if SUITE in run.part.labels else [] for run in runs]
        # Two folders with other tasks may as well be two policies, unless they recur or are named as their suites.
        shown = len(set(folders)) < len(runs) or suites == [[folder] for folder in folders]
        if shown and len(set(anchors)) < len(runs) and all(len(own) == 1 for own in homes.values()):
            return anchors
    return None


def differences(paths: list[str]) -> dict[str, str]:
    """The part in which each path differs from the others."""
    pieces = [_EXTENSION.sub("", path, count=1).split("/") for path in paths]
    pieces = [parts[:-1] if parts[-1] == "eval_info" and len(parts) > 1 else parts for parts in pieces]
    if not pieces:
        return {}
    shortest = min(map(len, pieces))
    before = min(_shared(pieces), shortest - 1)
    after = min(_shared([parts[::-1] for parts in pieces]), shortest - before - 1)
    names = ["/".join(parts[before : len(parts) - after]) for parts in pieces]
    short = [name if name == "eval_info" else name.removeprefix("eval_") or name for name in names]
    for choice in (short, names):
        if max(Counter(choice).values()) == 1:
            return dict(zip(paths, choice, strict=True))
    return {path: path for path in paths}


def _shared(pieces: list[list[str]]) -> int:
    return len(list(takewhile(lambda level: len(set(level)) == 1, zip(*pieces, strict=False))))


def _clash(
    runs: list[Share], columns: Mapping[str, Labels], scores: Scores, *, whole_tasks: bool = False
) -> str | None:
    """What two of these runs both hold, if anything. Rows without ids clash only when one file copies another."""
    if len(runs) == 1 or all(run.part.repeats for run in runs):
        return None
    each = [run.rows for run in runs]
    rows, owner = np.concatenate(each), np.arange(len(runs)).repeat([len(own) for own in each])
    found = {name: column.codes[rows] for name, column in columns.items() if name != CONTENT}
    ids = next((name for name in (ITEM, POSITION) if name in found and found[name].min() >= 0), None)
    whole_tasks = whole_tasks or (ids is None and any(POSITION in run.part.labels for run in runs))
    kept = [TASK] if whole_tasks else [name for name in found if name == ids or name not in (ITEM, POSITION)]
    keys = labels.key((found[name] for name in kept if name in found), len(rows))
    if ids is None and not whole_tasks:
        return _copy(runs, each, keys, scores)
    order = np.argsort(keys, kind="stable")
    shared = np.flatnonzero((np.diff(keys[order]) == 0) & (np.diff(owner[order]) != 0))
    if not len(shared):
        return None
    first, second = order[shared[0]], order[shared[0] + 1]
    task = found[TASK][first] if TASK in found else -1
    secret = any(TASK in run.part.text_labels for run in runs)
    what = f"task '{columns[TASK].names[task]}'" if task >= 0 and not secret else "the same items"
    return f"{what}: {runs[owner[first]].source.shown} and {runs[owner[second]].source.shown}"


def _copy(runs: list[Share], each: list[labels.Codes], keys: labels.Codes, scores: Scores) -> str | None:
    """Two runs with the same outcomes in the same order, where chance would hardly give that."""
    seen: dict[bytes, Share] = {}
    for run, rows, own in zip(runs, each, np.split(keys, np.cumsum([len(rows) for rows in each])), strict=False):
        values = scores[rows]
        if np.count_nonzero(np.diff(values)) >= 20:
            other = seen.setdefault(own.tobytes() + values.tobytes(), run)
            if other is not run:
                return f"the same rows: {other.source.shown} and {run.source.shown}"
    return None
