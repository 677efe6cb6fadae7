"""A command with --out, whose folder must not go on showing an earlier verdict after a mistyped flag."""

from pathlib import Path
from typing import Any

import click

from gate.errors import GateError


class Storing(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            return super().parse_args(ctx, args)
        except (click.UsageError, GateError):
            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            _withdraw(self.make_parser(lenient).parse_args(given)[0])
            raise

    def invoke(self, ctx: click.Context) -> Any:
        if not ctx.params.get("print_gate"):
            _withdraw(ctx.params)
        return super().invoke(ctx)


def _withdraw(flags: dict[str, Any]) -> None:
    if isinstance(out := flags.get("out"), str | Path):
        from gate.output import withdraw

        withdraw(Path(out), diagnostic=flags.get("diagnostic") is True)
