"""The formats of `--format`, each imported only when it is used."""

import os
import sys
from importlib import import_module
from typing import Any

from gate.errors import GateError, unknown
from gate.reports.page import Page
from gate.verdict import Verdict

FORMATS = {"text": "text", "json": "record", "markdown": "markdown", "junit": "junit"}


def render(verdict: Verdict, name: str) -> str:
    """Ends in a newline, and holds no colour."""
    if name not in FORMATS:
        raise GateError(unknown("format", name, FORMATS))
    rendered: str = import_module(f"gate.reports.{FORMATS[name]}").render(verdict)
    return rendered


def show(verdict: Verdict, name: str) -> None:
    if name != "text":
        return _print(render(verdict, name))
    from gate.reports import text

    return _print(text.render(verdict, **_screen()))


def show_page(page: Page) -> None:
    from gate.reports import text

    _print(text.layout(page, **_screen()))


def _screen() -> dict[str, Any]:
    """On a terminal, text takes its width and, unless NO_COLOR is set, colour."""
    if not sys.stdout.isatty():
        return {}
    import shutil

    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return {"colour": colour, "width": min(shutil.get_terminal_size().columns, 140)}


def _print(rendered: str) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(rendered.encode())
    sys.stdout.buffer.flush()
