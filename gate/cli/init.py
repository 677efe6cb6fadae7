import os
from pathlib import Path
from typing import Any

import click

from gate.errors import GateError
from gate.files import write_whole
from gate.reports.escape import plain

GATE_FILE = Path(".github/gate.yml")
WORKFLOW = Path(".github/workflows/suregate.yml")
ACTION = "OWNER/suregate@v0"


@click.command("init")
@click.argument("results", nargs=-1)
@click.option("--baseline", metavar="ARM", help="The arm to compare with. Default: by its name, else the best.")
@click.option("--metric", metavar="NAME", help="The metric to gate. Default: the files' first.")
@click.option("--map", "columns", multiple=True, metavar="FIELD=COLUMN", help="Which column of a table holds what.")
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    help="Test data to pin. Default: the baseline's result files.",
)
@click.option("--action", metavar="USES", default=ACTION, show_default=True, help="The action that the workflow uses.")
def command(action: str, **wishes: Any) -> int:
    """Write a three-tier gate file and its workflow.

    It looks for result files unless RESULTS names them, and overwrites nothing.

    \b
    Example:
      suregate init "eval/*.json" --baseline production
    """
    from gate.init import scaffold

    root = Path.cwd()
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    if top != root:
        raise GateError(f"GitHub reads workflows only at the top of a repository. Run this in {top}.")
    texts = {
        GATE_FILE: None if os.path.lexists(GATE_FILE) else scaffold.gate_file(root, _say, **wishes),
        WORKFLOW: None if os.path.lexists(WORKFLOW) else scaffold.workflow(action),
    }
    for path, text in texts.items():
        if text:
            write_whole(path, text)
        _say(f"Wrote {path}." if text else f"Left {path} as it is: it exists.")
    if any(texts.values()):
        _say("Next: edit the thresholds, try `suregate run`, commit, and make the job `gate` a required check.")
    return 0


def _say(line: str) -> None:
    click.echo(plain(line))
