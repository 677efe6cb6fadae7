"""The Python API."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from gate import engine, verdict
from gate.errors import GateError
from gate.session import Context
from gate.spec import ask

if TYPE_CHECKING:
    from gate.planning.sizes import Plan
    from gate.recorded.trend import Trend
    from gate.recorder import Addition

Place = str | os.PathLike[str]


class Verdict(verdict.Verdict, frozen=True):
    """The verdict record. It prints as the text report, and a notebook shows it as HTML."""

    def __bool__(self) -> bool:
        """True for a pass alone, so that `assert gate.compare(...)` is a gate."""
        return self.verdict is verdict.Outcome.PASS

    def __str__(self) -> str:
        return self.render("text")

    def render(self, format: str) -> str:
        """As `text`, `json`, `markdown` or `junit`."""
        from gate.reports.renderers import render

        return render(self, format)

    def _repr_html_(self) -> str:
        from gate.reports.html import fragment

        return fragment(self)


def compare(results: Any, *, out: Place | None = None, **options: Any) -> Verdict:
    """Compare the arms in result files or data frames. Bad usage or input raises `GateError`.

    results: a path or glob, a list of them, a data frame, or a mapping from arm names to paths or to data frames.
    options: the flags of `suregate compare`, with underscores.
    """
    _withdraw(out)
    patterns = _patterns(results)
    return _answer(ask.to_compare(patterns or (), _plain(options), frames=results if patterns is None else None), out)


def run(gate: str | None = None, *, out: Place | None = None, **options: Any) -> Verdict:
    """Run one gate of a gate file, or all of them. Bad usage or input raises `GateError`.

    options: the flags of `suregate run`, with underscores.
    """
    _withdraw(out, diagnostic=bool(options.get("diagnostic")))
    return _answer(ask.to_run(_plain({"gate": gate, **options})), out)


def record(results: Any = None, **options: Any) -> "Addition":
    """Store the current commit's results in a history folder. Bad usage or input raises `GateError`.

    results, options: as for `compare`. Without results, a gate file names them, and the options are those of `run`.
    """
    from gate import recorder

    patterns = [] if results is None else _patterns(results)
    asked = ask.to_record(patterns or (), _plain(options), frames=results if patterns is None else None)
    return recorder.record(asked, Context(root=Path.cwd(), form="keywords"))


def history(*, last: int = 200, **options: Any) -> "Trend":
    """Each metric over the last recorded commits behind HEAD. It prints as text.

    options: `history` or `history_branch`, and `suite`; or `config`, a gate file that names them.
    """
    from gate import recorder

    return recorder.trend_of(ask.to_run(_plain(options)), Context(root=Path.cwd()), last)


def plan(results: Any = None, **options: Any) -> "Plan":
    """Size a run, or say what one can decide. Bad usage or input raises `GateError`.

    results: a pilot, as for `compare`. Without one, `p0` or a history describes the suite.
    options: the flags of `suregate plan`, with underscores.
    """
    from gate.planning import sizes

    patterns = [] if results is None else _patterns(results)
    return sizes.plan(patterns or (), _plain(options), frames=results if patterns is None else None, form="keywords")


def _patterns(results: object) -> list[str] | None:
    """The globs that `results` stands for; None if it holds data frames."""
    if isinstance(results, str | os.PathLike):
        return [os.fspath(results)]
    if isinstance(results, Mapping):
        globs = {arm: _patterns(given) for arm, given in results.items()}
        return None if None in globs.values() else [named for arm in globs for named in _named(str(arm), globs[arm])]
    if isinstance(results, Iterable) and not hasattr(results, "columns"):
        paths = list(results)
        return list(map(os.fspath, paths)) if all(isinstance(path, str | os.PathLike) for path in paths) else None
    return None


def _named(arm: str, globs: list[str] | None) -> list[str]:
    if not globs:
        raise GateError(f"no result files were given for {arm}. Check that its evaluation ran.")
    if marks := set(arm) & set("=*?[{"):
        raise GateError(f"an arm of files cannot have '{min(marks)}' in its name. Rename {arm}.")
    return [f"{arm}={glob}" for glob in globs]


def _plain(value: Any) -> Any:
    """Paths as text, and numpy's scalars as Python's."""
    if isinstance(value, Mapping):
        return {_plain(name): _plain(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value.item() if hasattr(value, "item") else value


def _withdraw(out: Place | None, *, diagnostic: bool = False) -> None:
    if out is not None:
        from gate.output import withdraw

        withdraw(Path(out), diagnostic=diagnostic)


def _answer(asked: ask.Ask, out: Place | None) -> Verdict:
    found = engine.run(asked, Context(root=Path.cwd(), out=None if out is None else Path(out), form="keywords"))
    return Verdict(**structs.asdict(found))
