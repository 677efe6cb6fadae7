"""`suregate record`."""

from pathlib import Path
from typing import Any

import click

from gate.cli.options import flags
from gate.reports.escape import plain
from gate.spec.options import COMPARE, RUN

SHOWN = (
    *("gate", "config", "source", "history", "suite", "anchor", "covers"),
    *("metric", "lower_is_better", "range", "cluster", "adapter", "map"),
)


@click.command("record")
@click.argument("results", nargs=-1, type=click.Path(readable=False))
@click.option("--gate", metavar="NAME", help="Without RESULTS: the gate whose results to record, if not all.")
@flags(RUN, "config", "source")
@flags(COMPARE)
def command(results: tuple[str, ...], **options: Any) -> int:
    """Store this commit's results in the history, as the baseline of later changes.

    RESULTS are files or globs, as for `compare`. Without them, the gate file says what to read.

    \b
    Example:
      suregate record eval/results.json --history ../eval-history
    """
    from gate import recorder
    from gate.session import Context
    from gate.spec import ask

    click.echo(plain(recorder.record(ask.to_record(results, options), Context(root=Path.cwd())).summary))
    return 0


# The flags that only judge are taken and not shown, so that one list of flags serves this command and `compare`.
for flag in command.params:
    if isinstance(flag, click.Option) and flag.name not in SHOWN:
        flag.hidden = True
