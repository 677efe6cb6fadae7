"""`suregate rescore`."""

from pathlib import Path

import click

from gate.errors import GateError, NotComparable
from gate.reports.escape import plain, shell


@click.command()
@click.argument("first", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("new", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--truth",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The fresh split, if it is not in NEW.",
)
def command(first: Path, new: Path, truth: Path | None) -> int:
    """Order the one re-score of an inconclusive TMA experiment.

    FIRST is that experiment, with its verdict committed. NEW holds a larger split from a new seed, and gets
    plan.json, decision.json with the digests of the weights, and the models of FIRST.

    \b
    Example:
      suregate rescore experiments/a-g2 experiments/a-g2-rescore
    """
    from gate.git.workspace import Workspace
    from gate.tma.rescore import order

    try:
        look = order(Workspace(Path.cwd()), first, new, truth)
    except NotComparable as refusal:
        raise GateError(str(refusal)) from refusal
    run = ["suregate", "run", look.gate, "--preset", "tma", "--source", new.as_posix()]
    if truth:
        run += ["--truth", truth.as_posix()]
    click.echo(plain(f"Wrote plan.json, decision.json and models/ in {new.as_posix()}."))
    click.echo("Commit them, write the predictions on the fresh split, and then run:")
    click.echo(plain(f"  {shell([*run, '--out', (new / 'gate').as_posix()])}"))
    return 0
