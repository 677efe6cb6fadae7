"""A gate's result files, located and read: in the working tree, at another commit, or as data frames."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, listing, unknown
from gate.git.digests import file_digest
from gate.items import ARM, Items
from gate.items.metric import Metric
from gate.paths import shown
from gate.readers.assemble import read, read_frames
from gate.readers.part import DEFAULT, JOINED, Request
from gate.session import Session
from gate.sources import commits
from gate.sources.commits import Wanted
from gate.sources.located import Source, locate, split
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate, GateFile
from gate.spec.meaning import Meaning, ends

Files = Mapping[str, tuple[Path, ...]]
"""The files of each arm."""


class Results(Struct, frozen=True, kw_only=True):
    items: Items
    folder: Path
    request: Request
    wanted: Sequence[Wanted] = ()
    sources: Sequence[Source] = ()
    commits: Mapping[str, str] = {}
    """For each arm that was read at another commit, that commit."""
    baseline: str | None = None
    """The name of the baseline, where its source gives it one."""
    mixed: bool = False
    """Whether a file that was read at another commit holds several arms."""

    def inputs(self, root: Path) -> dict[str, Path | bytes]:
        past = {path for arm in self.commits for path in self.items.files[arm]}
        return {one.shown if one.path in past else shown(one.path, root): one.path for one in self.sources}

    def digests(self, arm: str) -> list[str]:
        return sorted(file_digest(path, lf=True) for path in self.items.files[arm])


def paths_of(files: Files) -> list[Path]:
    return [path for paths in files.values() for path in paths]


def request_for(file: GateFile, gate: Gate) -> Request:
    """A comparison needs its metric of every arm; a check, only of those that it names."""
    compare, stated = gate.compare, dict(file.metrics)
    compared = tuple(name or DEFAULT for name in compare.metrics) if compare else ()
    if compare and len(compared) == 1:
        known = stated.get(compared[0], Meaning())
        stated[compared[0]] = replace(known, better=compare.better or known.better, range=compare.range or known.range)
    elif compare and compare.range:
        raise GateError(
            "--range applies to one metric. Give each its own under `metrics:` in a gate file (see --print-gate)."
        )
    clusters = (one.cluster for one in filter(None, (compare, *gate.checks)))
    return Request(
        adapter=file.adapter,
        map={role: named if isinstance(named, str) else JOINED.join(named) for role, named in file.map.items()},
        metrics=gate.metrics,
        columns=gate.columns,
        every_metric=bool(compare and compare.other_metrics != "hide" and not _is_floor_alone(file, compare)),
        uneven=bool(gate.checks),
        stated={name: _metric(name, meaning) for name, meaning in stated.items() if meaning != Meaning()},
        undirected=compared if compare and compare.min_lower_bound is None and not compare.better else (),
        baseline=compare.baseline if compare else next(filter(None, (check.reference for check in gate.checks)), None),
        clusters=tuple(dict.fromkeys(filter(None, clusters))),
    )


def _is_floor_alone(file: GateFile, compare: Comparison) -> bool:
    return not (compare.baseline or compare.baseline_ref or file.history or compare.min_lower_bound is None)


def _metric(name: str, meaning: Meaning) -> Metric:
    low, high = ends(meaning.range)
    return Metric(name=name, better=meaning.better, low=low, high=high, unit=meaning.unit, said_by="user")


def read_for(session: Session, file: GateFile, gate: Gate, folder: Path) -> Results:
    ref = gate.compare.baseline_ref if gate.compare else None
    return _read(session, file, gate, folder, request_for(file, gate), ref)


def of_this_commit(session: Session, file: GateFile, folder: Path, request: Request) -> Results:
    """The arms that are not read at another commit."""
    here = {arm: given for arm, given in file.arms.items() if isinstance(given, str) or not given.ref}
    return _read(session, replace(file, arms=here), Gate(), folder, request, None)


def _read(session: Session, file: GateFile, gate: Gate, folder: Path, request: Request, ref: str | None) -> Results:
    if session.ask.frames is not None:
        if ref or (file.provenance and file.provenance.covers):
            raise GateError("baseline_ref and covers need result files, and these results are data frames.")
        return Results(items=read_frames(session.ask.frames, request), folder=folder, request=request)
    if file.arms:
        return _of_arms(session, file, gate, folder, request)
    sources = locate(file.patterns, folder)
    session.keep_inside(source.path for source in sources)
    wanted = [Wanted(*split(pattern, folder)) for pattern in file.patterns]
    if ref:
        return _against_ref(session, gate, sources, _at_ref(session, gate, ref, wanted, folder), folder, request)
    return Results(items=read(sources, request), folder=folder, request=request, wanted=wanted, sources=sources)


def _at_ref(session: Session, gate: Gate, ref: str, wanted: Sequence[Wanted], folder: Path) -> tuple[str, list[Source]]:
    """That commit's own source comes first: a change does not choose which old folder it is measured against."""

    def folders(commit: str) -> list[Path]:
        own = None if session.ask.options.source else commits.source_at(session.workspace, commit, gate.source)
        return [own or folder, folder]

    return commits.at_ref(session.workspace, session.scratch, ref, wanted, folders)


def _of_arms(session: Session, file: GateFile, gate: Gate, folder: Path, request: Request) -> Results:
    wanted = [
        Wanted(arm, given) if isinstance(given, str) else Wanted(arm, given.glob, given.ref)
        for arm, given in file.arms.items()
    ]
    sources = _once(source for one in wanted if not one.ref for source in one.sources(folder))
    session.keep_inside(source.path for source in sources)
    of_path: dict[Path, str] = {}
    for one in wanted:
        if one.ref:
            commit, past = _at_ref(session, gate, one.ref, [one], folder)
            sources += past
            of_path |= {source.path: commit for source in past}
    items = read(sources, request)
    at = {arm: of_path[paths[0]] for arm, paths in items.files.items() if paths[0] in of_path}
    results = Results(items=items, folder=folder, request=request, wanted=wanted, sources=sources, commits=at)
    return replace(results, mixed=_mixed(items, of_path))


def _against_ref(
    session: Session, gate: Gate, now: list[Source], then: tuple[str, list[Source]], folder: Path, request: Request
) -> Results:
    """The baseline is the same files at another commit, or the one arm of them that `baseline` names."""
    assert gate.compare
    ref, arm, (commit, past) = str(gate.compare.baseline_ref), gate.compare.baseline, then
    name = f"{arm}@{ref}" if arm else ref
    if arm:
        files = read([replace(one, shown=one.shown.removeprefix(f"{ref}:")) for one in past], request).files
        if arm not in files:
            raise GateError(f"--baseline, at {ref}: {unknown('arm', arm, files)} Leave it out if there is only one.")
        past = [source for source in past if source.path in files[arm]]
    sources = [*now, *(replace(source, arm=name) for source in past)]
    items, past_paths = read(sources, request), {source.path for source in past}
    old = [one for one, paths in items.files.items() if paths[0] in past_paths]
    new = [one for one in items.files if one not in old]
    name = name if name in old else f"{name}/{arm}"
    if name not in old or (len(new) > 1 and not arm):
        raise GateError(
            f"--baseline-ref compares one arm with its past, but the results hold {listing(new if new[1:] else old)}. "
            "Merge shards with NAME=GLOB, or name the --baseline to take from that commit."
        )
    kept, arms = {name, *([one for one in new if one != arm] or new)}, items.labels[ARM]
    return Results(
        items=items.keep(np.array([one in kept for one in arms.names])[arms.codes]),
        folder=folder,
        request=request,
        sources=sources,
        commits={name: commit},
        baseline=name,
        mixed=_mixed(items, past_paths),
    )


def _once(sources: Iterable[Source]) -> list[Source]:
    found: dict[str, Source] = {}
    for source in sources:
        if (first := found.setdefault(os.path.realpath(source.path), source)).arm != source.arm:
            raise GateError(f"{source.shown} is matched for both '{first.arm}' and '{source.arm}'. Narrow the globs.")
    return list(found.values())


def _mixed(items: Items, paths: Collection[Path]) -> bool:
    return sum(path in paths for path in paths_of(items.files)) > len(paths)
