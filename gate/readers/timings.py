"""Rounds of timings. They have no ids, since one round is never the pair of another."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from gate.formats import scores
from gate.formats.file import ResultFile
from gate.items import ARM, PROCESS, Labels, Run, labels
from gate.readers import known
from gate.readers.part import Part

TIME = "time"


def part(file: ResultFile, series: Sequence[tuple[str, Sequence[object]]], role: str | None) -> Part:
    """Each series is a name and its seconds; `role` is the label that the names fill."""
    if not series:
        raise file.error("it has no timings. Check that the benchmarks ran.")
    seen: Counter[str] = Counter()
    names = []
    for name, _ in series:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    encoded = labels.encode(names)
    column = Labels(encoded.codes.repeat([len(times) for _, times in series]), encoded.names)
    seconds = scores.from_values(
        [time for _, times in series for time in times],
        lambda row: f"{file.shown}, '{column.names[column.codes[row]]}'",
    )
    # Named by its timings, a process stays the same when its file is moved or read at another commit.
    # Commands that are arms have one each, so that timing one again leaves the rows of the other as they were.
    marks = [labels.digest(times[:100]) for _, times in series]
    own = labels.encode(marks if role == ARM else [labels.digest(marks)] * len(marks))
    process = labels.take(own, np.arange(len(series)).repeat([len(times) for _, times in series]))
    return Part(
        metrics={TIME: seconds},
        labels={PROCESS: process} | ({role: column} if role else {}),
        # No two runs take the same times, so these tell a copy.
        run=Run(id=labels.digest(marks)),
        runs={name: (Run(id=mark),) for name, mark in zip(names, marks, strict=True) if role == ARM},
        meanings=known.by_format(known.TIME, TIME, unit="s"),
    )
