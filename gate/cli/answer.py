"""Print a verdict, and give its exit code."""

from collections.abc import Callable
from pathlib import Path

from gate.errors import describe
from gate.reports.renderers import show
from gate.spec.ask import Ask
from gate.verdict import Verdict


def judged(ask: Ask, out: Path | None) -> Verdict:
    from gate import engine
    from gate.session import Context

    return engine.run(ask, Context(root=Path.cwd(), out=out))


def answer(judge: Callable[[], Verdict], format: str) -> int:
    """A program that reads a format gets an error in that format too."""
    from gate.judge.conclusion import error_verdict

    try:
        verdict = judge()
    except Exception as error:
        if format != "text":
            show(error_verdict(describe(error)), format)
        raise
    show(verdict, format)
    return verdict.exit_code
