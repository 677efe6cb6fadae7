"""The recorded runs behind a commit, arm by arm."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property

import numpy as np

from gate.git.repository import Repository
from gate.items import CONTENT, ITEM, TASK, Scores
from gate.items.metric import Metric
from gate.items.runs import unlike
from gate.items.units import Codes
from gate.items.veil import veiled
from gate.recorded.drift import STRETCH
from gate.recorded.recording import Recording, Roster
from gate.recorded.store import Store

RECENT = 100
"""The latest recorded commits are all read, and at most as many older ones."""
ROWS_READ = 20_000_000

Key = tuple[str, ...]


class Past:
    """One arm of one recorded run."""

    def __init__(self, recording: Recording, name: str, store: Store) -> None:
        self.recording, self.name, self.commit = recording, name, recording.commit
        self.scored = recording.arms[name]
        self.roster = store.roster(self.scored.roster)
        self.column = cache(self.scored.column)

    def unscored(self, metric: str) -> float:
        """The share of its rows."""
        return float(np.isnan(self.column(metric)).mean())

    def marks(self, metrics: Sequence[str]) -> set[object]:
        """What a copy of the run shares with it: the harness's ids, or the scores, as when a cache gave them."""
        ids = frozenset(run.id for run in self.scored.runs)
        scores = (self.scored.roster, *(self.column(metric).tobytes() for metric in metrics))
        return {scores, ids} if ids and None not in ids else {scores}


class Lineage:
    def __init__(self, store: Store, repository: Repository, tip: str) -> None:
        self.store, self.repository, self.tip = store, repository, tip

    @cached_property
    def ancestors(self) -> list[str]:
        """The tip first, and no commit before its children."""
        return self.repository.git("rev-list", "--date-order", self.tip, "--").decode().split()

    @cached_property
    def commits(self) -> list[str]:
        """The ancestors that have a run."""
        return [commit for commit in self.ancestors if commit in self.store.runs] if self.store.runs else []

    @cached_property
    def latest(self) -> list[Recording]:
        """The runs of the nearest recorded commit."""
        return self.store.recordings(self.commits[:1])[self.commits[0]] if self.commits else []

    def since(self, anchor: str) -> set[str]:
        """The anchor, and the ancestors of the tip that it does not have."""
        return {anchor, *self.repository.git("rev-list", self.tip, f"^{anchor}", "--").decode().split()}

    def behind(self, commit: str) -> int:
        """The commits that the tip has and this one lacks."""
        return 0 if commit == self.tip else len(self.since(commit)) - 1

    def sampled(self, commits: Sequence[str]) -> list[str]:
        """The latest commits, and older ones in evenly spaced stretches, so that a long history costs no more.

        The stretches are counted from the oldest commit and their spacing only doubles, so they seldom change.
        """
        rows = sum(self.store.roster(arm.roster).rows * len(arm.scores) for arm in self.latest[0].arms.values())
        most = min(RECENT, max(2 * STRETCH, ROWS_READ // rows // 2))
        older, stride = commits[most:][::-1], STRETCH
        while len(older) * STRETCH > most * stride:
            stride *= 2
        return [*commits[:most], *reversed([one for place, one in enumerate(older) if place % stride < STRETCH])]

    def series(self, arms: Mapping[str, str], commits: Sequence[str]) -> dict[str, list[Past]]:
        """Each arm's runs at these commits, the latest first. It is followed back from the name that `arms` gives."""
        found: dict[str, list[Past]] = {arm: [] for arm in arms}
        called = dict(arms)
        for recordings in self.store.recordings(commits).values():
            pairs = matched(called.values(), {name for run in recordings for name in run.arms})
            for arm, name in called.items():
                then = called[arm] = pairs.get(name, name)
                runs = (run for run in recordings if then in run.arms)
                found[arm] += [Past(run, then, self.store) for run in runs]
        return found


def matched(now: Collection[str], then: Collection[str]) -> dict[str, str]:
    """Arms of one name, and the two that are left over if each side has just one."""
    new, gone = [arm for arm in now if arm not in then], [arm for arm in then if arm not in now]
    renamed = {new[0]: gone[0]} if len(new) == len(gone) == 1 else {}
    return {arm: arm for arm in now if arm in then} | renamed


def measured_alike(one: Past, other: Past, metrics: Sequence[str]) -> bool:
    """A task or test that only one of them ran brings settings of its own, which are no difference."""
    for metric in metrics:
        if metric not in one.scored.scores or metric not in other.scored.scores:
            return False
        if other_meaning(one.recording.meaning(metric), other.recording.meaning(metric)):
            return False
    ours, theirs = ([run.settings for run in past.scored.runs] for past in (one, other))
    return ours == theirs or not any(unlike(ours, theirs))


def other_meaning(one: Metric, other: Metric) -> str | None:
    """The first thing on which two statements of a metric disagree. What only one of them says is no disagreement."""
    facts = {
        "unit": (one.unit, other.unit),
        "direction": (one.better, other.better),
        "least value": (one.low, other.low),
        "greatest value": (one.high, other.high),
    }
    return next((name for name, both in facts.items() if None not in both and both[0] != both[1]), None)


def once_each(runs: Sequence[Past], metrics: Sequence[str]) -> Iterator[Past]:
    seen: set[object] = set()
    for run in runs:
        marks = run.marks(metrics)
        if seen.isdisjoint(marks):
            yield run
        seen |= marks


def identified(roster: Roster) -> bool:
    return all(roster.labels.get(ITEM, [""]))


class RunsByItem:
    """Scores of several runs on the items of one roster. Without `by_id`, an item is a row's place in its task."""

    def __init__(self, roster: Roster, *, by_id: bool = True, cluster: str | None = None) -> None:
        self._roster, self.by_id = roster, by_id and identified(roster)
        columns = (TASK, ITEM, cluster) if self.by_id else (TASK, cluster)
        self._columns = [name for name in dict.fromkeys(columns) if name in roster.labels]
        self.keys = list(dict.fromkeys(self._keys(roster)))
        self._places = {key: place for place, key in enumerate(self.keys)}
        self._known: dict[int, tuple[Roster, Codes]] = {}
        self._contents = dict(zip(self._keys(roster), roster.labels.get(CONTENT, ()), strict=False))
        self.label = cache(self._label)

    def places(self, roster: Roster) -> Codes:
        """The item behind each row of a roster; -1 for one that this grid lacks, or has with other content."""
        if id(roster) not in self._known:
            keys = list(self._keys(roster))
            places = np.array([self._places.get(key, -1) for key in keys])
            for row, content in enumerate(roster.labels.get(CONTENT, ()) if self.by_id else ()):
                if content and self._contents.get(keys[row], "") not in ("", content):
                    places[row] = -1
            self._known[id(roster)] = roster, places
        return self._known[id(roster)][1]

    def row(self, roster: Roster, scores: Scores) -> Scores:
        """Each item's mean over its scored attempts; NaN where it has none."""
        places = self.places(roster)
        kept = (places >= 0) & np.isfinite(scores)
        counts = np.bincount(places[kept], minlength=len(self.keys))
        sums = np.bincount(places[kept], scores[kept], minlength=len(self.keys))
        return np.asarray(np.divide(sums, counts, out=np.full(len(self.keys), np.nan), where=counts > 0))

    def rows(self, runs: Sequence[Past], metric: str) -> Scores:
        return np.array([self.row(run.roster, run.column(metric)) for run in runs])

    def same_items(self, roster: Roster) -> bool:
        places = self.places(roster)
        return bool(places.min() >= 0 and np.bincount(places, minlength=len(self.keys)).all())

    def _label(self, column: str) -> list[str]:
        """Each item's label; "" if the roster has no such column."""
        if column not in self._columns:
            return [""] * len(self.keys)
        place = self._columns.index(column)
        return [key[place] for key in self.keys]

    def _as_ours(self, roster: Roster, name: str) -> list[str]:
        """One run may have hashed a column that another has not."""
        column = roster.labels.get(name, [""] * roster.rows)
        if (name in roster.hashed) == (name in self._roster.hashed):
            return column
        if name in self._roster.hashed:
            return [label and veiled(label) for label in column]
        texts = {veiled(label): label for label in self._roster.labels[name]}
        return [texts.get(label, label) for label in column]

    def _keys(self, roster: Roster) -> Iterator[Key]:
        columns = [self._as_ours(roster, name) for name in self._columns]
        keys = zip(*columns, strict=True) if columns else [()] * roster.rows
        if self.by_id:
            yield from keys
            return
        seen: Counter[Key] = Counter()
        for key in keys:
            seen[key] += 1
            yield (*key, str(seen[key]))
