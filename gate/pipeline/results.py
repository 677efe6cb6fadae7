"""Locate and read result files, in the working tree or at another commit."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing, unknown
from gate.items import ARM, Items, Labels
from gate.paths import confine, shown, top
from gate.pipeline.session import Refused, Session
from gate.readers.assemble import read
from gate.readers.part import Request
from gate.sources.globs import alternatives
from gate.sources.located import Source, locate, matches, split
from gate.sources.snapshot import Snapshot
from gate.spec.gate import GateFile

Files = Mapping[str, tuple[Path, ...]]
"""The files of each arm."""
SourceAt = Callable[[str], Path | None]
"""The source folder that a commit chooses, if it has a say."""


class Wanted(Struct, frozen=True):
    arm: str | None
    glob: str
    ref: str | None = None


class Results(Struct, frozen=True, kw_only=True):
    items: Items
    folder: Path
    request: Request
    wanted: Sequence[Wanted] = ()
    sources: Sequence[Source] = ()
    commits: Mapping[str, str] = {}
    """For each arm that was read at another commit, that commit."""
    was: Path | None = None
    """The source folder of the pull request's base, if the change has another."""
    mixed: bool = False
    """Whether a file that was read at another commit holds several arms."""

    def inputs(self, root: Path) -> dict[str, Path | bytes]:
        past = {path for arm in self.commits for path in self.items.files[arm]}
        return {one.shown if one.path in past else shown(one.path, root): one.path for one in self.sources}


def paths_of(files: Files) -> list[Path]:
    return [path for paths in files.values() for path in paths]


def of_globs(session: Session, patterns: Sequence[str], folder: Path, request: Request, *, confined: bool) -> Results:
    sources = locate(patterns, folder)
    if confined:
        keep_inside((source.path for source in sources), session.workspace.root)
    wanted = [Wanted(*split(pattern, folder)) for pattern in patterns]
    return Results(items=read(sources, request), folder=folder, request=request, wanted=wanted, sources=sources)


def of_gate_file(
    session: Session, file: GateFile, folder: Path, request: Request, *, source_at: SourceAt, confined: bool
) -> Results:
    if not file.arms:
        patterns = [file.results] if isinstance(file.results, str) else file.results
        return of_globs(session, patterns, folder, request, confined=confined)
    wanted = [
        Wanted(arm, given) if isinstance(given, str) else Wanted(arm, given.glob, given.ref)
        for arm, given in file.arms.items()
    ]
    sources = _once(source for one in wanted if not one.ref for source in _matches(one, folder))
    if confined:
        keep_inside((source.path for source in sources), session.workspace.root)
    commits: dict[Path, str] = {}
    for one in wanted:
        if one.ref:
            commit, past = _at_ref(session, one.ref, [one], folder, source_at)
            sources += past
            commits |= {source.path: commit for source in past}
    items = read(sources, request)
    at = {arm: commits[paths[0]] for arm, paths in items.files.items() if paths[0] in commits}
    results = Results(items=items, folder=folder, request=request, wanted=wanted, sources=sources, commits=at)
    return replace(results, mixed=_mixed(items, commits))


def against_ref(
    session: Session, patterns: Sequence[str], request: Request, ref: str, arm: str | None
) -> tuple[Results, str]:
    """The results, and the name of their baseline: the same files at `ref`, or the one `arm` of them."""
    root = session.workspace.root
    now = locate(patterns, root)
    if session.workspace.change:
        keep_inside((source.path for source in now), root)
    commit, past = _at_ref(session, ref, [Wanted(*split(pattern, root)) for pattern in patterns], root)
    name = f"{arm}@{ref}" if arm else ref
    if arm:
        files = read([replace(one, shown=one.shown.removeprefix(f"{ref}:")) for one in past], request).files
        if arm not in files:
            raise GateError(f"--baseline, at {ref}: {unknown('arm', arm, files)} Leave it out if there is only one.")
        past = [source for source in past if source.path in files[arm]]
    sources = [*now, *(replace(source, arm=name) for source in past)]
    items = read(sources, request)
    old = [one for one, paths in items.files.items() if paths[0] in {source.path for source in past}]
    new = [one for one in items.files if one not in old]
    name = name if name in old else f"{name}/{arm}"
    if name not in old or (len(new) > 1 and not arm):
        raise GateError(
            f"--baseline-ref compares one arm with its past, but the results hold {listing(new if new[1:] else old)}. "
            "Merge shards with NAME=GLOB, or name the --baseline to take from that commit."
        )
    mixed = _mixed(items, {source.path for source in past})
    items = _only(items, {name, *([one for one in new if one != arm] or new)})
    return Results(
        items=items, folder=root, request=request, sources=sources, commits={name: commit}, mixed=mixed
    ), name


def at_commit(
    session: Session, commit: str, wanted: Sequence[Wanted], folder: Path
) -> tuple[Snapshot, dict[str, Source]]:
    """The files that the globs match at a commit, by name. They are empty until the snapshot fills them."""
    workspace = session.workspace
    snapshot = Snapshot(workspace.repository, commit, session.scratch())
    found: dict[str, Source] = {}
    globs = [(one, glob) for one in wanted for glob in dict.fromkeys([one.glob, *alternatives(one.glob)])]
    # The folder may have become a link since, or have been one already.
    for inside in filter(None, dict.fromkeys([workspace.spelled(folder), workspace.repository.name(folder)])):
        for one, glob in globs:
            relative = Path(os.path.relpath(folder / glob, folder)).as_posix()
            snapshot.outline(f"{inside}/{relative}")
            (snapshot.top / inside).resolve().mkdir(parents=True, exist_ok=True)
            with suppress(GateError):
                sources = _matches(replace(one, glob=relative), snapshot.top / inside)
                found = {name: source for source in sources if (name := snapshot.name(source.path))} | found
        if found:
            break
    return snapshot, found


def keep_inside(paths: Iterable[Path], root: Path) -> None:
    """A path may name a place outside the repository, but one that seems to be inside must be."""
    inside = (Path(os.path.normpath(root.absolute())), top(root))
    confine((path for path in paths if any(map(Path(os.path.normpath(path)).is_relative_to, inside))), root)


def _at_ref(
    session: Session, ref: str, wanted: Sequence[Wanted], folder: Path, source_at: SourceAt = lambda _: None
) -> tuple[str, list[Source]]:
    """That commit's own source comes first: a change does not choose which old folder it is measured against."""
    try:
        commit = session.workspace.commit(ref)
        for there in dict.fromkeys([source_at(commit) or folder, folder]):
            snapshot, found = at_commit(session, commit, wanted, there)
            if found:
                break
        snapshot.fill(source.path for source in found.values())
    except NotComparable as refusal:
        raise Refused("baseline", refusal) from refusal
    if not found:
        raise Refused(
            "baseline",
            f"no file matches {listing(one.glob for one in wanted)} at {ref} (commit {commit[:12]}), so there is no "
            "baseline. Commit the results there first.",
        )
    return commit, [replace(source, shown=f"{ref}:{source.shown}") for source in found.values()]


def _matches(wanted: Wanted, folder: Path) -> list[Source]:
    return [Source(path, wanted.arm, shown(path, folder)) for path in matches(wanted.glob, folder)]


def _once(sources: Iterable[Source]) -> list[Source]:
    found: dict[str, Source] = {}
    for source in sources:
        if (first := found.setdefault(os.path.realpath(source.path), source)).arm != source.arm:
            raise GateError(f"{source.shown} is matched for both '{first.arm}' and '{source.arm}'. Narrow the globs.")
    return list(found.values())


def _mixed(items: Items, paths: Collection[Path]) -> bool:
    return sum(path in paths for path in paths_of(items.files)) > len(paths)


def _only(items: Items, arms: Collection[str]) -> Items:
    names = [name for name in items.labels[ARM].names if name in arms]
    recoded = np.array([names.index(name) if name in arms else -1 for name in items.labels[ARM].names])
    codes = recoded[items.labels[ARM].codes]
    kept = codes >= 0
    labels = {name: Labels(column.codes[kept], column.names) for name, column in items.labels.items()}
    return replace(
        items,
        metrics={name: values[kept] for name, values in items.metrics.items()},
        labels=labels | {ARM: Labels(codes[kept], names)},
        files={name: items.files[name] for name in names},
    )
