"""The readers, and which one a file needs."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from msgspec.structs import replace

from gate.errors import GateError, unknown
from gate.formats.file import ResultFile
from gate.items import ITEM
from gate.items.veil import is_sentence
from gate.readers import signs
from gate.readers.part import Part, Request
from gate.sources.located import Source

ENTRY_POINT = "suregate.readers"
BUILT_IN = {
    "lerobot": "lerobot",
    "lm-eval": "lm_eval",
    "inspect": "inspect_log",
    "promptfoo": "promptfoo",
    "hyperfine": "hyperfine",
    "pytest-benchmark": "pytest_benchmark",
    "swebench": "swebench",
    "junit": "junit",
    "table": "table",
}
BY_SIGN = {
    "deepeval": "deepeval",
    "harbor": "harbor",
    "terminal-bench": "terminal_bench",
    "tau2": "tau2",
    "pydantic-evals": "pydantic_evals",
    "braintrust": "braintrust",
    "openai-evals": "openai_evals",
    "evalplus": "evalplus",
    "stable-baselines3": "stable_baselines",
}
"""`gate.readers.signs` recognises these, so their modules have no `recognises`."""
DECLARED = ("ragas", "langsmith", "mlflow", "lighteval")
"""The tables of `gate.readers.sheets`."""
MODULES = BUILT_IN | BY_SIGN
ALIASES = dict.fromkeys(("csv", "tsv", "jsonl", "parquet"), "table")
ALIASES |= {"swe-bench": "swebench", "vla-on-a-budget": "lerobot", "tau2-bench": "tau2", "sb3": "stable-baselines3"}


class Reader(Protocol):
    """A module or object for one format. It may also offer `texts`, which `gate.readers.texts` describes."""

    def recognises(self, file: ResultFile) -> bool: ...

    def read(self, file: ResultFile, request: Request) -> Part: ...


def read_file(source: Source, request: Request, others: Sequence[Source]) -> tuple[str, Part]:
    """The name of a file's format, and its rows."""
    with explaining(source.shown, request.adapter or "result"):
        file = ResultFile(source, others)
        _refuse_hollow(file)
        name, reader = reader_of(file, request)
    with explaining(source.shown, name):
        part = reader.read(file, request)
    if name in BY_SIGN and ITEM in part.labels and any(map(is_sentence, part.labels[ITEM].names)):
        part = replace(part, ids_are_text=True)  # Users name cases by their inputs.
    return name, part


def reader_of(file: ResultFile, request: Request) -> tuple[str, Reader]:
    return _named(request.adapter) if request.adapter and request.adapter != "auto" else _recognised(file)


def recognise(path: Path) -> str | None:
    """The format of a file that holds per-item results, or None. Only the start of a large file is read.

    A wide table gives None, since any table of numbers looks like one.
    """
    source = Source(path, None, path.name)
    try:
        with explaining(path.name, "result"):
            file = ResultFile(source)
            name, reader = _recognised(file)
            if name == "table" and not import_module("gate.readers.table").has_results(file):
                return None
            return name if not file.small or reader.read(file, Request()).size else None
    except (GateError, OSError):
        return None


@contextmanager
def explaining(shown: str, name: str) -> Iterator[None]:
    """Readers index into documents freely; here a document of another shape becomes a message."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise GateError(f"{shown}: this is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from error
    except RecursionError as error:
        raise GateError(f"{shown}: its values nest past the limit of the JSON parser. Check the file.") from error
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, csv.Error) as error:
        problem = f"no key {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise GateError(
            f"{shown}: this is not a well-formed {name} file ({problem})."
            " Use the file as the harness wrote it, or name its format with --adapter."
        ) from error


def _refuse_hollow(file: ResultFile) -> None:
    if not file.opener:
        raise file.error("the file is empty. Check that the evaluation ran to its end.")
    if file.head.startswith(b"version https://git-lfs"):
        raise file.error("this is a Git LFS pointer. Run `git lfs pull`, or check out with `lfs: true`.")


def _recognised(file: ResultFile) -> tuple[str, Reader]:
    if signed := signs.claimed(file):
        return _named(signed)
    for name, reader in _readers(file):
        if name in DECLARED or reader.recognises(file):
            return name, reader
    if file.is_zip:
        raise file.error("this is a workbook or a zip archive. Save the sheet as CSV, or unpack the results.")
    raise file.error(
        f"no per-item results were recognised in it. The formats are {', '.join(sorted([*MODULES, *DECLARED]))}; a"
        " table is CSV, TSV, JSON rows or Parquet. Narrow the glob to the result files, or name the format with"
        " --adapter."
    )


def _readers(file: ResultFile) -> Iterator[tuple[str, Reader]]:
    """Looking for installed readers takes longer than a small run, so it waits until ours have had their turn."""
    if file.is_json or file.is_zip or file.opener == b"<":
        yield from (_named(name) for name in BUILT_IN if name != "table")
    if declared := import_module("gate.readers.sheets").claimed(file):
        yield _named(declared)
    table = import_module("gate.readers.table")
    if not table.has_results(file):
        from importlib.metadata import entry_points

        yield from ((entry.name, entry.load()) for entry in entry_points(group=ENTRY_POINT))
    yield _named("table")


def _named(name: str) -> tuple[str, Reader]:
    spelled = name.lower().replace("_", "-")
    spelled = ALIASES.get(spelled, spelled)
    if spelled in MODULES:
        return spelled, cast(Reader, import_module(f"gate.readers.{MODULES[spelled]}"))
    if spelled in DECLARED:
        return spelled, import_module("gate.readers.sheets").SHEETS[spelled]
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT)
    if name not in installed.names:
        raise GateError(unknown("adapter", name, [*MODULES, *DECLARED, *installed.names]))
    return name, installed[name].load()
