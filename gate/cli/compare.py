from pathlib import Path
from typing import Any

import click

from gate.cli.answer import answer, judged
from gate.cli.options import compare_flags, format_flag, out_flag
from gate.cli.storing import Storing
from gate.spec import ask


@click.command("compare", cls=Storing)
@click.argument("results", nargs=-1, required=True, type=click.Path(readable=False))
@format_flag
@out_flag
@click.option("--print-gate", is_flag=True, help="Print the gate file that the flags stand for, and judge nothing.")
@compare_flags
def command(results: tuple[str, ...], format: str, out: Path | None, print_gate: bool, **options: Any) -> int:
    """Compare the arms in result files with a baseline, a floor or both.

    RESULTS are files or globs; NAME=GLOB names an arm and merges its shards.

    \b
    Example:
      suregate compare "eval/*.json" --baseline production --min-lower-bound 0.6
    """
    if print_gate:
        from gate.spec import gate_file

        click.echo(gate_file.render(ask.gate_of(results, options)), nl=False)
        return 0
    return answer(lambda: judged(ask.to_compare(results, options), out), format)
