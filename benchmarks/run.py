"""Run the benchmarks: `python -m benchmarks.run [--only TOPIC]`. A full run rewrites docs/performance.md."""

import argparse
import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import ROOT, Case, measure

TOPICS = ("compare", "readers", "texts", "tma", "provenance", "history", "sequential", "reports", "lerobot", "action")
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
        "`python -m benchmarks.run` writes this page; it needs Linux and GNU time. Each time is the wall time of a\n"
        "whole process on generated data, the median of up to five runs. The ratio is their time over ours.\n"
        "`verdikt-eval` is version 0.3.1, in an environment of its own.\n\n"
        f"Hardware: {os.cpu_count()} cores of {processor}, {memory:.0f} GiB, Python {platform.python_version()}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TOPICS, action="append")
    only = parser.parse_args().only
    sections = [section(topic) for topic in only or TOPICS]
    if not only:
        PAGE.write_text("\n\n".join([introduction(), *sections]) + "\n")
