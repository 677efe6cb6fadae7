"""LeRobot datasets"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import SUREGATE, Case, verdikt
from benchmarks.robot_data import recording, write

DATASETS = {
    "2,000 frames": (5, 6, "v3.0"),
    "1M frames, v3.0, 10 shards": (2500, 6, "v3.0"),
    "4M frames, v3.0, 40 shards": (10_000, 6, "v3.0"),
    "1M frames, v3.0, 14 joints": (2500, 14, "v3.0"),
    "1M frames, v2.1, 2,500 shards": (2500, 6, "v2.1"),
}
MEGABYTES = 200


def dataset(work: Path, name: str) -> Path:
    episodes, width, version = DATASETS[name]
    return write(
        work / str(list(DATASETS).index(name)), recording(episodes, 400, width), version, episodes_per_shard=250
    )


def lint(name: str, root: Path, *, beside: bool) -> Case:
    episodes, width, _ = DATASETS[name]
    return Case(
        name=f"lint, {name}",
        ours=[SUREGATE, "lint", root, "--fail-on", "warning"],
        exits=(0,),
        theirs=[verdikt(), "lint", root] if beside else None,
        speedup=3 if beside and episodes == 2500 else None,
        megabytes=MEGABYTES if width == 6 else None,
    )


def profile(name: str, root: Path, *, beside: bool) -> Case:
    arguments = ["profile", root, "--experimental"]
    return Case(
        name=f"profile, {name}",
        ours=[SUREGATE, *arguments],
        exits=(0,),
        theirs=[verdikt(), *arguments] if beside else None,
        speedup=3 if beside and DATASETS[name][0] == 2500 else None,
    )


def cases(work: Path) -> Iterator[Case]:
    for number, name in enumerate(DATASETS):
        root = dataset(work, name)
        yield lint(name, root, beside=number < 2)
        if number < 2:
            yield profile(name, root, beside=False)


def remarks() -> str:
    return "Episodes have 400 frames and, unless stated, 6 joints."
