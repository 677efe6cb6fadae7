"""`suregate watch`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec

from gate.errors import GateError
from gate.reports.escape import plain
from gate.sources.located import locate
from gate.spec.options import parse
from gate.watch.decide import look
from gate.watch.look_record import Look, WatchOptions
from gate.wording import count, number, share, span

PAIRINGS = ("unpaired", "common_items", "assume_aligned")


@click.command("watch")
@click.argument("results", nargs=-1, required=True)
@click.option("--baseline", metavar="ARM", help="The arm to beat.  [default: the first by name]")
@click.option("--alpha", type=float, help="The two-sided error rate, over all looks together.  [default: 0.05]")
@click.option("--margin", "--noninferiority", type=float, metavar="M", help="Decide whether the drop is less than M.")
@click.option("--max-n", type=int, metavar="N", help="The budget per arm, fixed before the run. Decides sooner.")
@click.option("--tasks", type=int, metavar="N", help="The number of tasks, if they are run one after another.")
@click.option("--partial", is_flag=True, help="Use partial credit in place of success.")
@click.option("--max-score", type=float, help="The highest score that can be.  [default: 1]")
@click.option("--metric", help="The metric to use.")
@click.option("--lower-is-better/--higher-is-better", default=None, help="Which way the metric goes.")
@click.option("--unpaired", is_flag=True, help="Ignore item ids.")
@click.option("--common-items", is_flag=True, help="Use the items that both arms have, even if one skipped some.")
@click.option("--assume-aligned", is_flag=True, help="Episode i of a task is the same scene in both arms.")
@click.option("--cluster", metavar="COLUMN", help="The independent unit, if larger than an item.")
@click.option("--unscored", metavar="[fail|drop]", help="What an unscored item counts as.")
@click.option("--adapter", help="The format of the files.  [default: by content]")
@click.option("--map", multiple=True, metavar="NAME=COLUMN", help="What a table's column means. Repeatable.")
@click.option("--follow", is_flag=True, help="Keep reading the files as they grow, and exit on a decision.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop following once the files are this long unchanged.")
@click.option("--replay", is_flag=True, help="Also report where random orderings of the items would have stopped.")
@click.option("--trials", type=int, help="The orderings to replay.  [default: 2000]")
@click.option("--format", "form", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
def command(results: tuple[str, ...], form: str, **given: Any) -> int:
    """Say whether a running evaluation of two arms can stop. Valid however often it is asked.

    \b
    Exit codes: 0 better than the baseline, 1 worse, 2 no decision, 3 not comparable.
    Example:
      suregate watch "eval/*.csv" --baseline production --max-n 200 --follow
    """
    pairings = [name.replace("_", "-") for name in PAIRINGS if given.pop(name)]
    options = parse(WatchOptions, given | {"pairing": next(iter(pairings), None)})
    if len(pairings) > 1:
        raise GateError(f"--{pairings[0]} and --{pairings[1]} exclude each other. Keep one.")
    if options.follow and options.replay:
        raise GateError("--replay is for finished results and --follow for growing ones. Keep one.")
    if options.follow:
        from gate.watch.follow import follow

        with _display() as show:
            found = follow(results, Path.cwd(), options, show)
    else:
        found = look(locate(results, Path.cwd()), options)
    as_json = msgspec.json.format(msgspec.json.encode(found), indent=2).decode()
    click.echo(as_json if form == "json" else _text(found))
    return found.exit_code


@contextmanager
def _display() -> Iterator[Callable[[Look | str], None]]:
    """On a terminal the latest look replaces the last; in a log, each is one line."""
    if not sys.stderr.isatty():
        yield lambda found: click.echo(_text(found).partition("\n")[0], err=True)
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield lambda found: live.update(Text(_text(found)), refresh=True)


def _text(found: Look | str) -> str:
    return "\n".join(map(plain, _lines(found) if isinstance(found, Look) else [f"waiting: {found}"]))


def _lines(found: Look) -> Iterator[str]:
    yield f"{found.decision}: {found.reason}"
    if found.value is not None:
        rows = [(arm.name, share(arm)) for arm in reversed(found.arms)]
        rows.append(("difference", f"{number(found.value, 'points')} {span(found.ci_low, found.ci_high, 'points')}"))
        width = max(len(name) for name, _ in rows)
        yield from (f"  {name:{width}}  {text}" for name, text in rows)
        budget = f" for {count(found.max_n, 'item')} per arm" if found.max_n else ""
        design = "paired" if found.paired else "unpaired"
        yield f"Test: {found.method}{budget}, on {found.arms[0].metric}, {design}, two-sided alpha {found.alpha:g}."
    if found.trials:
        stops = (
            f", at a median of {found.median_stop:,} (90th percentile {found.p90_stop:,})" if found.stop_rate else ""
        )
        yield f"Replay: {round((found.stop_rate or 0) * found.trials):,} of {found.trials:,} orderings decide{stops}."
        yield f"They use a mean of {found.mean_stop:,.1f} of the {found.n:,} items per arm."
    yield from found.notes
