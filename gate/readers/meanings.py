"""What each metric means: what the user said, else the format, else a listed name. What is left open is asked."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, listing
from gate.items import Labels, Scores, labels
from gate.items.metric import Metric
from gate.readers import known
from gate.readers.part import DEFAULT, SUCCESS, Part, Request
from gate.readers.question import Point, Proposal
from gate.sources.located import Source

ROUNDING = 1e-6
_USUAL_RANGES = ((1, 5), (0, 5), (0, 10), (-1, 1), (0, 100))


class Reading(Struct, dict=True):
    """One metric over all files. `own` is its name in each, which differs only between tasks."""

    name: str
    values: Scores
    parts: Sequence[tuple[Source, Part]]
    own: Sequence[str]
    request: Request
    is_default: bool

    def __post_init__(self) -> None:
        self.asked = self.is_default or self.name in self.request.named_metrics
        self.least = float(np.fmin.reduce(self.values, initial=math.inf))
        self.most = float(np.fmax.reduce(self.values, initial=-math.inf))
        self.aliases = {known.plain(name) for name in (self.name, *self._columns())}
        self.disputed: str | None = None
        """Why a metric that could veto cannot, where two files of one task mean different things by it."""
        self.stated = self._stated()
        self.meaning = self._settled()

    def clipped(self) -> Scores:
        """The values, less any rounding error that took them out of the range."""
        low, high = self.meaning.ends
        return self.values.clip(low, high) if self.least < low or self.most > high else self.values

    def points(self, tasks: Labels | None) -> Iterator[Point]:
        if self.meaning.better is None and any(map(self._goes_by, self.request.undirected)):
            choices = [
                Proposal(says={"lower_is_better": False}, effect="a fall is a regression"),
                Proposal(says={"lower_is_better": True}, effect="a rise is a regression"),
            ]
            question = f"Which way is better for '{self.name}'?"
            yield Point(about="direction", question=question, choices=choices, metric=self.name)
        if not self.asked:
            return
        yield from self._contradiction()
        spread = f"runs from {self.least:g} to {self.most:g}"
        if not self._fits(self.meaning):
            question = f"What is the range of '{self.name}'? It {spread}, outside {span(self.meaning)}."
            yield self._range_point(question + self._unlike_files() + self._unlike_tasks(tasks))
        elif not _has_range(self.meaning) and self.meaning.kind == "quality" and (unlike := self._unlike_tasks(tasks)):
            yield self._range_point(f"Do all tasks share one range of '{self.name}'? It {spread}.{unlike}")

    def _contradiction(self) -> Iterator[Point]:
        """A direction that is given with no metric may be meant for another than the default."""
        stated = self.request.stated
        way = stated[DEFAULT].better if self.is_default and DEFAULT in stated else None
        named = any(name != DEFAULT and said.better and self._goes_by(name) for name, said in stated.items())
        if not way or named or self.request.map.keys() & {SUCCESS, known.SCORE}:
            return
        if (usual := self._of_files().better) in (None, way):
            return
        part = self.parts[0][1]
        meanings = {name: part.meanings.get(name) or known.meaning(name) for name in part.metrics}
        others = [name for name, meaning in meanings.items() if meaning and meaning.better == way]
        choices = [Proposal(says={"metric": name}, effect=f"{way} is better for it") for name in others]
        choices.append(Proposal(says={"metric": self.own[0]}, effect=f"{way} really is better here"))
        question = (
            f"Which metric is {way}-is-better? With none named, '{self.name}' is judged, for which {usual} is better."
        )
        yield Point(about="metric", question=question, choices=choices)

    def _goes_by(self, name: str) -> bool:
        return self.is_default if name == DEFAULT else known.plain(name) in self.aliases

    def _columns(self) -> dict[str, str]:
        """The columns that tables hold it in, each with a file."""
        pairs = zip(self.parts, self.own, strict=True)
        return {part.columns[own]: source.shown for (source, part), own in pairs if own in part.columns}

    def _stated(self) -> Metric:
        stated = Metric(name=self.name)
        for name, said in sorted(self.request.stated.items(), reverse=True):
            if self._goes_by(name):
                stated = _overruled(stated, said)
        return stated

    def _settled(self) -> Metric:
        meaning = _overruled(self._of_files(), self.stated)
        if not self.asked and not self._fits(meaning):
            # Scores on another scale are better in the same way, but a `precision` of 16 is a number of bits.
            low, high = meaning.ends
            doubted = "precision" in self.aliases and not ((self.values >= low) & (self.values <= high)).any()
            better = self.stated.better if doubted else meaning.better
            meaning = replace(meaning, low=None, high=None, better=better)
        if not _has_range(meaning) and meaning.kind == "quality" and self._is_rate():
            return replace(meaning, low=0, high=1)
        least, most = (None if end is None or math.isinf(end) else end for end in (meaning.low, meaning.high))
        return replace(meaning, low=least, high=most)

    def _of_files(self) -> Metric:
        """What the files agree on. One in which nothing was scored shows nothing."""
        said: dict[tuple[Metric, str], tuple[Source, Part]] = {}
        for (source, part), own in zip(self.parts, self.own, strict=True):
            scores = part.metrics.get(own, "")
            scored = not isinstance(scores, str) and not np.isnan(scores).all()
            if scored or (own in part.metrics and math.isinf(self.least)):
                meaning = part.meanings.get(own) or known.meaning(own) or Metric(name=own)
                said.setdefault((replace(meaning, name=own), part.task or ""), (source, part))
        meanings = [meaning for meaning, _ in said]
        if not meanings:
            return Metric(name=self.name)
        if problem := self._conflict(said):
            if self.asked:
                raise GateError(problem)
            vetoing = next((meaning for meaning in meanings if meaning.can_veto), None)
            if vetoing is None or len({task for _, task in said}) == len(said):
                return Metric(name=self.name)
            self.disputed = problem[0].upper() + problem[1:]
            return replace(vetoing, name=self.name, low=None, high=None)
        agreed = next(filter(_has_range, meanings), meanings[0])
        # A file that leaves the direction open raises a question, which no metric that only vetoes does.
        ways = {meaning.better for meaning in meanings if self.asked or meaning.better}
        better = ways.pop() if len(ways) == 1 else None
        return replace(agreed, name=self.name, better=better)

    def _conflict(self, said: dict[tuple[Metric, str], tuple[Source, Part]]) -> str | None:
        if len(columns := self._columns()) > 1:
            found = listing(f"'{column}' in {shown}" for column, shown in columns.items())
            return f"arms are compared on the same column, but these are {found}. Give the columns one name."
        units = {meaning.unit: source.shown for (meaning, _), (source, _) in said.items()}
        if len(units) > 1 and len(set(self.own)) == 1:
            found = listing(f"{unit or 'no unit'} in {shown}" for unit, shown in units.items())
            return f"'{self.name}' is in different units: {found}. Write every file in one unit."
        meanings = [meaning for meaning, _ in said]
        scales = {(meaning.better, meaning.ends, meaning.unit) for meaning in meanings}
        if len(set(self.own)) > 1:
            differ = len(scales) > 1 or not meanings[0].bounded or not self._fits(meanings[0])
            if self._is_rate():
                differ = len({(meaning.better, meaning.kind) for meaning in meanings}) > 1
        else:
            fixed = [meaning for meaning in meanings if meaning.said_by == "format" and meaning.bounded]
            differ = len({task for _, task in said}) > 1 and len(set(meanings)) > 1 and not all(map(self._fits, fixed))
            differ |= len({meaning.better for meaning in meanings} - {None}) > 1 and not self.stated.better
            differ |= len({meaning.ends for meaning in meanings if _has_range(meaning)}) > 1
        if not differ:
            return None
        found = listing(f"'{meaning.name}' in {source.shown}" for (meaning, _), (source, _) in said.items())
        return (
            f"these are not known to be on one scale, so they cannot be averaged or compared: {found}."
            " Gate the files of each scale in a run of their own, or choose a metric that all have with --metric."
        )

    def _fits(self, meaning: Metric) -> bool:
        low, high = meaning.ends
        slack = ROUNDING * (high - low if math.isfinite(high - low) else 1)
        return low - slack <= self.least and self.most <= high + slack

    def _is_rate(self) -> bool:
        return self.least in (0, 1) and self.most in (0, 1) and not ((self.values > 0) & (self.values < 1)).any()

    def _unlike_files(self) -> str:
        low, high = self.meaning.ends
        for (source, part), own in zip(self.parts, self.own, strict=True):
            scores = part.metrics.get(own, "")
            if not isinstance(scores, str) and not ((scores < low) | (scores > high)).any():
                return f" {source.shown} stays inside it: if the files are on different scales, rewrite them instead."
        return ""

    def _unlike_tasks(self, tasks: Labels | None) -> str:
        """A task of right and wrong beside one of grades would count for next to nothing in their mean."""
        if tasks is None or self.most <= 1:
            return ""
        graded = set(labels.used(labels.take(tasks, (self.values > 1) | (self.values < 0))))
        lowest, highest = (set(labels.used(labels.take(tasks, self.values == end))) for end in (0, 1))
        if rates := sorted((lowest & highest) - graded):
            return f" Task '{tasks.names[rates[0]]}' stays in 0..1: if it is on another scale, gate it apart instead."
        return ""

    def _range_point(self, question: str) -> Point:
        fitting = [f"{low}..{high}" for low, high in _USUAL_RANGES if low <= self.least and self.most <= high]
        effect = "every arm and task is on this scale; margins are in its points"
        choices = [Proposal(says={"range": ends}, effect=effect) for ends in fitting]
        lowest = "0" if self.least >= 0 else "-inf"
        choices.append(Proposal(says={"range": f"{lowest}.."}, effect="no top; margins are a share of the baseline"))
        return Point(about="range", question=question, choices=choices, metric=self.name)


def span(meaning: Metric) -> str:
    return "..".join("" if end is None else f"{end:g}" for end in (meaning.low, meaning.high))


def _has_range(meaning: Metric) -> bool:
    return meaning.low is not None or meaning.high is not None


def _overruled(meaning: Metric, stated: Metric) -> Metric:
    """A range is stated whole: `0..` takes the top off a listed 0..1."""
    if stated.better:
        meaning = replace(meaning, better=stated.better, said_by="user")
    if _has_range(stated):
        meaning = replace(meaning, low=stated.low, high=stated.high, said_by="user")
    return replace(meaning, unit=stated.unit or meaning.unit)
