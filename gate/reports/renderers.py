"""The formats of `--format`, each imported only when it is used."""

import os
import shutil
import sys
from importlib import import_module

from gate.errors import GateError, unknown
from gate.verdict import Verdict

FORMATS = {"text": "text", "json": "record", "markdown": "markdown", "junit": "junit"}


def render(verdict: Verdict, name: str) -> str:
    """Ends in a newline, and holds no colour."""
    if name not in FORMATS:
        raise GateError(unknown("format", name, FORMATS))
    rendered: str = import_module(f"gate.reports.{FORMATS[name]}").render(verdict)
    return rendered


def show(verdict: Verdict, name: str) -> None:
    """Print as UTF-8, whatever the locale. On a terminal, text takes its width and, unless NO_COLOR is set, colour."""
    if name == "text" and sys.stdout.isatty():
        from gate.reports import text

        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        rendered = text.render(verdict, colour=colour, width=min(shutil.get_terminal_size().columns, 140))
    else:
        rendered = render(verdict, name)
    sys.stdout.flush()
    sys.stdout.buffer.write(rendered.encode())
    sys.stdout.buffer.flush()
