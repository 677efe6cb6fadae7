import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gate.cli.options import flags
from gate.errors import GateError
from gate.files import write_together
from gate.paths import top
from gate.reports.escape import plain
from gate.spec.gate import DEFAULT_GATE_FILE, GateFile
from gate.spec.options import COMPARE

if TYPE_CHECKING:
    from gate.readers.question import OpenPoints, Proposal

GATE_FILE = Path(DEFAULT_GATE_FILE)
WORKFLOW = Path(".github/workflows/suregate.yml")
ACTION = "OWNER/suregate@v0"
FLAGS = (
    *("baseline", "baseline_ref", "history_branch", "covers", "metric", "lower_is_better", "range", "map", "adapter"),
    *("cluster", "unpaired", "assume_aligned", "tolerance", "noninferiority", "min_lower_bound", "fixed_suite"),
)


@click.command("init")
@click.argument("results", nargs=-1)
@flags(COMPARE, *FLAGS)
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="Test data to pin.",
)
@click.option("--action", metavar="USES", default=ACTION, show_default=True, help="The action that the workflow uses.")
def command(results: tuple[str, ...], datasets: tuple[Path, ...], action: str, **options: Any) -> int:
    """Write a gate file and its workflow.

    It looks for result files unless RESULTS names them, asks what they leave open, and overwrites nothing.

    \b
    Example:
      suregate init "eval/*.json"
    """
    from gate.init import scaffold
    from gate.init.layout import Layout

    layout = Layout(Path.cwd())
    if top(layout.root) != layout.root:
        raise GateError(f"GitHub reads workflows only at the top of a repository. Run this in {top(layout.root)}.")
    texts = {}
    if not os.path.lexists(GATE_FILE):
        plan = scaffold.first_gate(layout, _say, _answer, results=results, options=options, datasets=datasets)
        texts[GATE_FILE] = scaffold.gate_file(plan.file)
    if not os.path.lexists(WORKFLOW):
        file = plan.file if texts else _existing()
        committed = plan.committed if texts else not file.history
        texts[WORKFLOW] = scaffold.workflow_for(file, layout, action, committed=committed)
    write_together(texts)
    for path in (GATE_FILE, WORKFLOW):
        _say(f"Wrote {path}." if path in texts else f"Left {path} as it is: it exists.")
    if WORKFLOW in texts and file.history and file.history.branch:
        _say(f"It records each push to {layout.default_branch}, which must be the default branch.")
    if texts:
        fill = "put your evaluation command into the workflow, " if WORKFLOW in texts and not committed else ""
        if WORKFLOW in texts and action == ACTION:
            fill += "replace OWNER in the workflow with the account that hosts suregate, "
        _say(f"Next: {fill}commit, and make the job `gate` a required check.")
    return 0


def _existing() -> GateFile:
    from gate.spec.gate_file import parse

    return parse(GATE_FILE.read_bytes(), str(GATE_FILE))


def _answer(question: "OpenPoints") -> "list[Proposal]":
    """On a terminal. No choice is a default, so that pressing Enter settles nothing."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise question
    for line in question.opening():
        _say(line)
    chosen = []
    for point in question.points:
        _say("")
        _say(point.question)
        for number, line in enumerate(question.offered(point, "flags"), 1):
            _say(f"  {number}){line}")
        chosen.append(point.choices[click.prompt("Choice", type=click.IntRange(1, len(point.choices))) - 1])
    return chosen


def _say(line: str) -> None:
    click.echo(plain(line))
