"""`suregate profile`."""

import click

from gate.cli.progress import progress_bar
from gate.errors import GateError


@click.command("profile", context_settings={"show_default": True})
@click.argument("dataset")
@click.option("--experimental", is_flag=True, help="Required: the result is not calibrated against policies' success.")
@click.option("--k", type=click.IntRange(10, 200), default=24, help="Neighbours of each anchor.")
@click.option(
    "--block-radius",
    type=click.IntRange(0, 1000),
    default=15,
    help="Frames of one episode that are this close count as one visit.",
)
@click.option("--sample", type=click.IntRange(30, 10_000), default=600, help="Anchor frames to draw.")
@click.option("--permutations", type=click.IntRange(39, 9999), default=99, help="Null draws for each neighbourhood.")
def command(dataset: str, experimental: bool, **options: int) -> int:
    """Look for competing actions in a LeRobot dataset (experimental).

    Estimates how much of the actions the state leaves open. Exits 0 whatever the answer, a refusal too.

    \b
    Example:
      suregate profile datasets/pick-cube --experimental
    """
    if not experimental:
        raise GateError("`profile` is not calibrated against policies' success. Pass --experimental to run it.")
    from gate.lerobot.location import locate
    from gate.lerobot.profile import ProfileSettings, load, profile
    from gate.lerobot.profile_text import as_text

    root, settings = locate(dataset), ProfileSettings(**options)
    with progress_bar("Reading shards") as progress:
        frames = load(root, progress)
    with progress_bar("Finding neighbours") as progress:
        found = profile(*frames, settings, progress)
    click.echo(as_text(found, settings))
    return 0
