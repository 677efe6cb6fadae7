"""Flags that several commands share. Values stay text here: `gate.spec.options.parse` checks them."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from gate.errors import GateError, listing
from gate.reports.renderers import FORMATS

Command = Callable[..., int]
Decorator = Callable[[Command], Command]


def stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def one_of(name: str, *choices: str, help: str) -> Decorator:
    return click.option(
        name,
        metavar=f"[{'|'.join(choices)}]",
        shell_complete=lambda _context, _option, typed: [choice for choice in choices if choice.startswith(typed)],
        help=help,
    )


def switch(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, default=None, help=help)


def single(name: str, metavar: str, help: str) -> Decorator:
    """A flag that looks as if it could be repeated. Click would keep the last value, and leave the others ungated."""

    def only(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(values)) > 1:
            raise GateError(f"{name} takes one value, but got {listing(values)}. A gate file can hold several checks.")
        return next(iter(values), None)

    return click.option(name, metavar=metavar, multiple=True, callback=only, help=help)


def _one_margin(command: Command) -> Command:
    """`--noninferiority --margin M` is `--noninferiority M`."""

    @wraps(command)
    def joined(*, noninferiority: str | None, margin: str | None, **flags: Any) -> int:
        if noninferiority and margin:
            raise GateError("--noninferiority M and --margin M say the same thing. Keep one.")
        if noninferiority == "" and not margin:
            raise GateError("--noninferiority needs a margin: the largest drop you accept, such as 0.05.")
        return command(noninferiority=noninferiority or margin, **flags)

    return joined


output_flags = stacked(
    click.option(
        "--format",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        default="text",
        help="What to print.",
    ),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Store verdict.json and manifest.json here.",
    ),
)

compare_flags = stacked(
    single("--baseline", "ARM", "The arm that every other one is compared with."),
    click.option("--baseline-ref", metavar="REF", help="Take the baseline from the same files at this commit."),
    click.option("--covers", metavar="PATH", multiple=True, help="A path whose change makes tracked results stale."),
    click.option("--tolerance", metavar="DROP", help="A pass must rule out a drop this large.  [default: 0.05]"),
    click.option(
        "--noninferiority",
        metavar="MARGIN",
        is_flag=False,
        flag_value="",
        help="Gate on this margin alone, so that a significant drop within it passes.",
    ),
    click.option("--margin", metavar="MARGIN", help="The margin of --noninferiority."),
    click.option("--min-lower-bound", metavar="FLOOR", help="Each candidate's interval must lie above this."),
    click.option("--min-success", hidden=True),
    click.option("--alpha", metavar="LEVEL", help="The two-sided error rate.  [default: 0.05]"),
    one_of("--test", "fisher", "barnard", "boschloo", help="The exact test for unpaired rates.  [default: fisher]"),
    one_of("--correction", "bonferroni", "holm", "none", help="For several candidates.  [default: bonferroni]"),
    one_of("--interval", "wilson", "jeffreys", "clopper-pearson", help="Shown for each rate.  [default: wilson]"),
    single("--metric", "NAME", "The metric to compare.  [default: the file's first]"),
    single("--statistic", "NAME", "rate, mean, median or pNN.  [default: rate for 0/1, else mean]"),
    click.option("--lower-is-better/--higher-is-better", default=None, help="The direction. Known for timings."),
    switch("--paired", "Refuse arms that cannot be paired. Equal ids are paired without it."),
    switch("--unpaired", "Compare the arms as independent samples, whatever their ids."),
    switch("--assume-aligned", "Pair items that have no ids by their place in the task."),
    switch("--common-items", "Compare only the items and tasks that both arms have."),
    single("--cluster", "COLUMN", "The independent unit, such as a training run or a scene."),
    one_of("--unscored", "fail", "drop", help="Count unscored items as failures in every arm, or leave them out."),
    switch("--by-task", "Show every arm's result on every task."),
    click.option("--adapter", metavar="NAME", help="The file format.  [default: recognised by content]"),
    click.option(
        "--map", metavar="NAME=COLUMN", multiple=True, help="Name a table's columns: success=passed,arm=model."
    ),
    click.option("--manifests", metavar="GLOB", multiple=True, help="Training manifests; confounded arms are refused."),
    click.option("--expect-change", metavar="FIELD", multiple=True, help="A manifest field that is meant to differ."),
    click.option("--plan", metavar="FILE", help="Hold the comparison to a plan from `suregate plan --out`."),
    _one_margin,
)
