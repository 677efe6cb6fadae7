"""What the history stores of one run. docs/history.md describes the format.

A run is two kinds of file. A roster lists an arm's items, and is shared by all runs on those items. A recording holds
the scores. Each is named by its own digest, so no writer can replace another's file, and any damage shows.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from gate import limits
from gate.errors import GateError
from gate.items import ARM, ITEM, POSITION, PROCESS, SUITE, TASK, Items, Run, Scores
from gate.items.lookup import Table
from gate.items.metric import Metric
from gate.items.veil import veiled

FORMAT = 1
MOST_ROWS = 1_000_000
MOST_BYTES = 32 * limits.MB
DIGITS = 16
"""Of a digest."""
SIGNIFICANT = 8

Digest = Annotated[str, Meta(pattern=rf"^[0-9a-f]{{{DIGITS}}}\Z")]
Score = float | Literal["inf", "-inf"] | None


class Stored(Struct, frozen=True, kw_only=True, omit_defaults=True):
    format: int


class Roster(Stored, frozen=True, kw_only=True):
    """The labels of an arm's rows; "" where a row has none."""

    rows: Annotated[int, Meta(ge=1, le=MOST_ROWS)]
    labels: dict[str, list[str]]
    hashed: tuple[str, ...] = ()
    """The columns that could hold an item's text, and so hold its `veiled` form."""

    def __post_init__(self) -> None:
        if ARM in self.labels or any(len(column) != self.rows for column in self.labels.values()):
            raise ValueError("its columns do not fit its rows")

    @property
    def tasks(self) -> set[str]:
        return set(self.labels.get(TASK, ()))


class Scored(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One arm's scores, in the order of its roster. None is unscored."""

    roster: Digest
    scores: Annotated[dict[str, list[Score]], Meta(min_length=1)]
    runs: tuple[Run, ...] = ()

    def column(self, metric: str) -> Scores:
        return np.array(self.scores[metric], dtype=np.float64)


class Recording(Stored, frozen=True, kw_only=True):
    commit: str
    recorded: Annotated[datetime, Meta(tz=True)]
    metrics: tuple[Metric, ...]
    arms: Annotated[dict[str, Scored], Meta(min_length=1)]
    covers: tuple[str, ...] = ()
    """From the top of the repository. With `anchor`, it is what the branch itself asked for at this commit."""
    anchor: str | None = None
    other_covers: tuple[tuple[str, ...], ...] = ()
    """Those of further gates. Lists cannot be joined, since one may leave out what another takes in."""
    step: str | None = None
    """A digest of the result paths that a step of the action was given, which tells two steps apart."""

    @property
    def every_covers(self) -> list[tuple[str, ...]]:
        return [self.covers, *self.other_covers]

    def meaning(self, metric: str) -> Metric:
        return next((known for known in self.metrics if known.name == metric), Metric(name=metric))


def to_files(
    items: Items,
    *,
    suite: str,
    commit: str,
    covers: Sequence[str] = (),
    other_covers: Sequence[Sequence[str]] = (),
    anchor: str | None = None,
    step: str | None = None,
    now: datetime | None = None,
) -> dict[str, bytes]:
    """The files that hold a run, by their path in the history. The recording comes last, since it needs the others."""
    files, arms = {}, {}
    for arm, rows in Table(items).rows.items():
        roster, ordered = roster_of(items, np.arange(len(items.labels[ARM].codes))[rows])
        data = _encoded(roster)
        files[roster_path(suite, digest_of(data))] = data
        scores = {name: list(_compact(values[ordered])) for name, values in items.metrics.items()}
        arms[arm] = Scored(roster=digest_of(data), scores=scores, runs=tuple(items.runs.get(arm, ())))
    recording = Recording(
        format=FORMAT,
        commit=commit,
        recorded=now or datetime.now(UTC),
        metrics=tuple(map(items.meaning, items.metrics)),
        arms=arms,
        covers=tuple(covers),
        anchor=anchor,
        step=step,
        other_covers=tuple(map(tuple, other_covers)),
    )
    data = _encoded(recording)
    return files | {f"{suite}/runs/{commit[:2]}/{commit}-{digest_of(data)}.json": data}


def roster_path(suite: str, digest: str) -> str:
    return f"{suite}/items/{digest}.json"


def roster_of(items: Items, rows: np.ndarray) -> tuple[Roster, np.ndarray]:
    """The roster of some rows, and those rows in its order: by label if they have ids, else as the files have them."""
    if len(rows) > MOST_ROWS:
        raise GateError(f"a recorded arm holds at most {MOST_ROWS:,} rows. Record the results as several suites.")
    identified = ITEM in items.labels and items.labels[ITEM].codes[rows].min() >= 0
    plain = {name for name in (SUITE, TASK, POSITION, ITEM, PROCESS) if not items.is_text(name)}
    columns = {}
    for name in sorted(items.labels.keys() - ({ARM, POSITION} if identified else {ARM})):
        codes, names = items.labels[name].codes[rows].tolist(), items.labels[name].names
        spell = str if name in plain else veiled
        spelled = {code: spell(names[code]) for code in set(codes) if code >= 0}
        if name == PROCESS:
            spelled = {code: str(place) for place, code in enumerate(sorted(spelled))}
        if spelled:
            columns[name] = [spelled.get(code, "") for code in codes]
    order = list(range(len(rows)))
    if identified:
        keys = list(zip(columns[ITEM], *columns.values(), strict=True))
        order.sort(key=keys.__getitem__)
    labels = {name: [column[row] for row in order] for name, column in columns.items()}
    hashed = tuple(name for name in labels if name not in plain)
    return Roster(format=FORMAT, rows=len(rows), labels=labels, hashed=hashed), rows[order]


def digest_of(data: bytes) -> str:
    """A file is one line, so that git's conversion of line ends leaves its digest alone."""
    return hashlib.sha256(data.rstrip()).hexdigest()[:DIGITS]


Kind = TypeVar("Kind", bound=Stored)


def decode(kind: type[Kind], data: bytes, digest: str) -> Kind:
    """Raises ValueError, with what is wrong."""
    if digest_of(data) != digest:
        raise ValueError("its content is not what its name says")
    try:
        found = msgspec.json.decode(data, type=Stored).format
        if found == FORMAT:
            return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error
    raise ValueError(f"it is in format {found}, and this suregate reads format {FORMAT}")


def _encoded(stored: Stored) -> bytes:
    data = msgspec.json.encode(stored) + b"\n"
    if len(data) > MOST_BYTES:
        raise GateError(f"a record holds at most {MOST_BYTES // limits.MB} MB. Record the results as several suites.")
    return data


def rounded(values: Scores) -> Scores:
    """Further digits are noise that would double a record's size. Whole numbers are kept as they are."""
    fractional = values != np.trunc(values)
    distinct, which = np.unique(values[fractional], return_inverse=True)
    short = values.copy()
    short[fractional] = np.array([float(f"{value:.{SIGNIFICANT}g}") for value in distinct.tolist()])[which]
    return short


def _compact(values: Scores) -> Iterator[Score]:
    for value in rounded(values).tolist():
        if math.isnan(value):
            yield None
        elif math.isinf(value):
            yield "inf" if value > 0 else "-inf"
        else:
            yield int(value) if value.is_integer() and abs(value) < 2**53 else value
