"""Cases that take minutes to measure"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import lerobot, tma
from benchmarks.harness import Case


def cases(work: Path) -> Iterator[Case]:
    small, million, _, wide, old = lerobot.DATASETS
    for name in small, million:
        yield lerobot.profile(name, lerobot.dataset(work, name), beside=True)
    for name in wide, old:
        yield lerobot.lint(name, lerobot.dataset(work, name), beside=True)
    _, case = tma.g2(work, 100_000, dt=10)
    yield case(megabytes=4000)


def remarks() -> str:
    return "Only `--only slow` measures these. On v2.1, `verdikt-eval` runs fewer rules."
