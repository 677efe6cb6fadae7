"""The `suregate` command. Each subcommand is the `command` of the module with its name, imported only when used."""

import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

import click

from gate.errors import GateError, describe

ERROR_EXIT = 4
COMMANDS = (
    *("compare", "run", "record", "history", "report", "plan", "watch", "init", "ingest", "digest", "ledger"),
    *("review", "schema", "score", "rescore", "manifest", "diff", "doctor", "lint", "profile", "action"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"gate.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        """On a closed pipe click would exit 1, which here means `fail`."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError as error:
            raise GateError("the output was closed before it was all written.") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="suregate")
def suregate() -> None:
    """Decide whether evaluation results justify a merge.

    \b
    Exit codes: 0 pass, 1 fail, 2 inconclusive, 3 not comparable, 4 error.
    Example:
      suregate compare "eval/*.json" --baseline production
    """


def main() -> NoReturn:
    """Run a subcommand, which returns its exit code. Whatever goes wrong exits 4."""
    # Our matrices are small, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        code = suregate.main(prog_name="suregate", standalone_mode=False)
    except click.ClickException as error:
        _complain(error.show)
        code = ERROR_EXIT
    except click.Abort:
        code = ERROR_EXIT
    except Exception as error:
        if os.environ.get("SUREGATE_DEBUG"):
            raise
        _complain(partial(click.echo, f"error: {describe(error)}", err=True))
        code = ERROR_EXIT
    gc.freeze()
    sys.exit(code)


def _complain(say: Callable[[], None]) -> None:
    with suppress(OSError):
        say()
    # Output that could not be written would be tried again at exit, and change the code.
    sys.stdout = sys.stderr = io.StringIO()
