"""`suregate watch`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec

from gate.cli.options import flags
from gate.reports import renderers, text
from gate.reports.escape import plain
from gate.sources.located import locate
from gate.watch.decide import look
from gate.watch.look_page import page, progress_line
from gate.watch.look_record import Sighting
from gate.watch.settings import WATCH, to_watch


@click.command("watch")
@click.argument("results", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--format", type=click.Choice(["text", "json"], case_sensitive=False), default="text", help="What to print."
)
@flags(WATCH)
def command(results: tuple[str, ...], format: str, **given: Any) -> int:
    """Say whether a running evaluation can stop, or which candidates to go on with. Valid however often it is asked.

    \b
    Exit codes: 0 better than the baseline or the floor, 1 worse, 2 no decision, 3 not comparable.
    Example:
      suregate watch "eval/*.csv" --baseline production --max-n 200 --follow
    """
    watch = to_watch(results, given)
    if watch.own.follow:
        from gate.watch.follow import follow

        with _display() as show:
            found = follow(Path.cwd(), watch, show)
    else:
        found = look(locate(results, Path.cwd()), watch, final=watch.own.replay)
    if format == "json":
        click.echo(msgspec.json.format(msgspec.json.encode(found), indent=2))
    else:
        renderers.show_page(page(found))
    return found.exit_code


@contextmanager
def _display() -> Iterator[Callable[[Sighting | str], None]]:
    """On a terminal the latest look replaces the last; in a log, each is one line."""
    if not sys.stderr.isatty():
        yield lambda found: click.echo(_line(found), err=True)
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def show(found: Sighting | str) -> None:
        shown = text.layout(page(found), width=live.console.width) if isinstance(found, Sighting) else _line(found)
        live.update(Text(shown), refresh=True)

    with Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield show


def _line(found: Sighting | str) -> str:
    return plain(progress_line(found) if isinstance(found, Sighting) else f"waiting: {found}")
