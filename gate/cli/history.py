"""`suregate history`."""

from pathlib import Path
from typing import Any

import click

from gate.files import write_whole


@click.command("history")
@click.option("--history", metavar="DIR", help="The folder of recorded runs, if not the gate file's.")
@click.option("--history-branch", metavar="NAME", help="The branch of recorded runs, if not the gate file's.")
@click.option("--suite", metavar="NAME", help="The suite to show, if the history holds several.")
@click.option("--config", metavar="FILE", help="The gate file, if not .github/gate.yml.")
@click.option("--last", type=click.IntRange(1), default=200, show_default=True, metavar="N", help="Commits to show.")
@click.option("--format", "form", type=click.Choice(["text", "json", "html"]), default="text", show_default=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write it here.")
def command(form: str, out: Path | None, **options: Any) -> int:
    """Show each metric over the recorded commits behind HEAD, where it moved, and the items that flip most.

    \b
    Example:
      suregate history --history-branch eval-history --format html --out history.html
    """
    from gate import api
    from gate.recorded import trend_page
    from gate.reports.renderers import show_page

    trend = api.history(**options)
    if out:
        write_whole(out, trend.render(form))
    elif form == "text":
        show_page(trend_page.page(trend))
    else:
        click.echo(trend.render(form).encode(), nl=False)
    return 0
