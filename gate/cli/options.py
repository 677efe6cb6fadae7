"""Click's flags, from the table of options. Values stay text here: `gate.spec.options.checked` reads them."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

from gate.errors import GateError, listing
from gate.reports.renderers import FORMATS
from gate.spec.options import COMPARE, Option

Command = Callable[..., int]
Decorator = Callable[[Command], Command]


def stacked(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def flags(options: Mapping[str, Option], *names: str) -> Decorator:
    """The named options of a table, or all of them."""
    return stacked(*(_flag(options[name]) for name in names or options if options[name].flag))


def _flag(option: Option) -> Decorator:
    name = f"--{option.dashed}"
    if option.takes(bool):
        spelling = f"{name}/--{option.off}" if option.off else name
        return click.option(spelling, option.name, is_flag=True, default=None, help=option.help)
    settings: dict[str, Any] = {"metavar": option.value, "multiple": option.repeats, "help": option.help}
    if option.default:
        settings["help"] += f"  [default: {option.default}]"
    if choices := option.choices:
        settings["metavar"] = f"[{'|'.join(choices)}]"
        settings["shell_complete"] = lambda _context, _option, typed: [one for one in choices if one.startswith(typed)]
    elif option.value in ("FILE", "DIR", "PATH"):
        settings["type"] = click.Path(readable=False)
    elif option.takes(str) and not option.repeats:
        settings |= {"multiple": True, "callback": _only}
    if option.name == "noninferiority":
        return stacked(click.option(name, is_flag=False, flag_value="", **settings), _margin)
    return click.option(name, option.name, **settings)


def _only(_context: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> str | None:
    """A name looks as if it could be repeated. Click would keep the last one, and leave the others ungated."""
    if len(set(values)) > 1:
        raise GateError(
            f"{flag.opts[0]} takes one value, but got {listing(values)}. A gate file can hold several checks."
        )
    return next(iter(values), None)


def _margin(command: Command) -> Command:
    """`--margin M`, with or without a bare `--noninferiority`, is `--noninferiority M`."""

    @click.option("--margin", metavar="MARGIN", help="The margin of --noninferiority.")
    @wraps(command)
    def joined(*, noninferiority: str | None, margin: str | None, **others: Any) -> int:
        if noninferiority and margin:
            raise GateError("--noninferiority M and --margin M say the same thing. Keep one.")
        if noninferiority == "" and not margin:
            raise GateError("--noninferiority needs a margin: the largest drop you accept, such as 0.05.")
        return command(noninferiority=noninferiority or margin, **others)

    return joined


format_flag = click.option(
    "--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="text", help="What to print."
)
out_flag = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Store verdict.json and manifest.json here.",
)
compare_flags = stacked(flags(COMPARE), click.option("--min-success", hidden=True))
