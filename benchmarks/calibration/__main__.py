"""Measure error rates into docs/calibration.md: `python -m benchmarks.calibration [--only TOPIC]`.

A topic is a module of this folder with a `section()` that returns Markdown under a `##` heading.
"""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.pages import with_section

FOLDER = Path(__file__).resolve().parent
PAGE = FOLDER.parents[1] / "docs" / "calibration.md"
FIRST = ("verdicts", "rules", "rates", "means", "quantiles", "designs", "power")


def topics() -> list[str]:
    found = {path.stem for path in FOLDER.glob("[a-z]*.py")} - {"simulation"}
    return [topic for topic in FIRST if topic in found] + sorted(found.difference(FIRST))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=topics(), action="append")
    only = parser.parse_args().only
    for topic in only or topics():
        section = import_module(f"benchmarks.calibration.{topic}").section().strip()
        print(section, end="\n\n", flush=True)
        PAGE.write_text(with_section(PAGE.read_text(), section))
