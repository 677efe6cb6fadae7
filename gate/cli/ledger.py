"""`suregate ledger`."""

from pathlib import Path

import click
import msgspec

from gate.errors import GateError, NotComparable
from gate.git.workspace import Workspace
from gate.proofs import ledger
from gate.reports.escape import plain

COLUMNS = ("commit", "gate", "result", "look", "n", "split", "file")


@click.command()
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(form: str) -> int:
    """List the test splits that committed verdicts have spent, on any branch, newest first.

    \b
    Example:
      suregate ledger
    """
    workspace = Workspace(Path.cwd())
    try:
        book = ledger.read(workspace, workspace.versions(ledger.PATHSPEC))
    except NotComparable as refusal:
        raise GateError(str(refusal)) from refusal
    records = [
        {
            "commit": entry.first.commit,
            "gate": look.gate,
            "result": ledger.outcome(look).value,
            "look": "re-score" if look.rescore else "first",
            "n": look.n,
            "split": look.split[0],
            "file": click.format_filename(entry.first.name),
            "evidence": entry.evidence.get(look.gate),
        }
        for entry in book.entries
        for look in entry.looks
    ]
    for version, _ in book.unreadable:
        click.echo(plain(f"warning: {version.place} is not a verdict that this suregate can read."), err=True)
    if form == "json":
        click.echo(msgspec.json.format(msgspec.json.encode({"format": 1, "records": records})))
    else:
        click.echo(_table(records) if records else "No committed verdict has spent a test split.")
    return 0


def _table(records: list[dict[str, str | int | None]]) -> str:
    shortened = {"commit": 12, "split": 19}
    cells = ([plain(str(record[key]))[: shortened.get(key)] for key in COLUMNS] for record in records)
    rows = [list(COLUMNS), *cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
