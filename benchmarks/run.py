"""Run the benchmarks: `python -m benchmarks.run [--only TOPIC]`. A topic rewrites its part of docs/performance.md."""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.harness import ENOUGH_SECONDS, ROOT, Case, measure
from benchmarks.pages import with_section

TOPICS = (
    "compare",
    "commands",
    "readers",
    "tma",
    "provenance",
    "history",
    "sequential",
    "reports",
    "lerobot",
    "action",
)
BY_NAME = ("texts", "slow")
"""These take about as long as all the others together, and so run only with `--only`."""
PAGE = ROOT / "docs" / "performance.md"
HEADER = "| case | suregate | peak memory | beside | their time | ratio | target |\n|---|--:|--:|---|--:|--:|---|"


def row(case: Case, work: Path) -> str:
    ours = measure(case, case.ours, exits=case.exits, cwd=work)
    cells = [case.name, f"{ours.seconds:.2f} s", f"{ours.megabytes:,.0f} MB", "", "", ""]
    targets = []
    if case.theirs:
        theirs = measure(case, case.theirs, exits=range(4), cwd=work)
        ratio = theirs.seconds / ours.seconds
        cells[3:] = case.rival, f"{theirs.seconds:.2f} s", f"{ratio:.2f}x" if ratio < 2 else f"{ratio:.1f}x"
        if case.speedup:
            targets.append((f"{case.speedup:.2g}x", ratio >= case.speedup))
    if case.seconds:
        targets.append((f"{case.seconds:g} s", ours.seconds <= case.seconds))
    if case.megabytes:
        targets.append((f"{case.megabytes:,.0f} MB", ours.megabytes <= case.megabytes))
    cells.append(", ".join(f"{target} {'met' if met else '**missed**'}" for target, met in targets))
    return f"| {' | '.join(cells)} |"


def section(topic: str) -> str:
    module = import_module(f"benchmarks.{topic}")
    lines = [f"## {module.__doc__.strip()}", "", HEADER]
    with tempfile.TemporaryDirectory() as work:
        for case in module.cases(Path(work)):
            lines.append(row(case, Path(work)))
            print(lines[-1], flush=True)
        if hasattr(module, "remarks"):
            lines += ["", module.remarks()]
            print(lines[-1], flush=True)
    return "\n".join(lines)


def introduction() -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.split(":")[1].strip() for line in described if "model name" in line), platform.machine())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        "# Performance\n\n"
        "`python -m benchmarks.run` writes this page, and `--only TOPIC` one section; it needs Linux and GNU time.\n"
        f"The topics {' and '.join(f'`{topic}`' for topic in BY_NAME)} are measured only by name.\n"
        "Each time is the wall time of a whole process on generated data: the median of up to five runs, or of as\n"
        f"many as start within {ENOUGH_SECONDS} seconds. The ratio is their time over ours,\n"
        "so a target of 0.33x means at most three times as long.\n"
        "`verdikt-eval` is version 0.3.1, in an environment of its own.\n\n"
        f"Hardware: {os.cpu_count()} cores of {processor}, {memory:.0f} GiB, Python {platform.python_version()}."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=(*TOPICS, *BY_NAME), action="append")
    only, failed = parser.parse_args().only, []
    # As an install does, or the first run of each command would compile it.
    compileall.compile_dir(ROOT / "gate", quiet=1)
    for topic in only or TOPICS:
        start = time.perf_counter()
        try:
            measured = section(topic)
        except (RuntimeError, subprocess.CalledProcessError):
            traceback.print_exc()
            failed.append(topic)
            continue
        page = PAGE.read_text()
        if not only:
            page = introduction() + page[page.index("\n\n## ") :]
        PAGE.write_text(with_section(page, measured))
        print(f"{topic}: {time.perf_counter() - start:.0f} s", flush=True)
    if failed:
        print(f"Not measured, and left as they were: {', '.join(failed)}.", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
