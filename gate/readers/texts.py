"""The text of a few records of a result file, read only when a report is about to show it.

A reader may offer `texts(file, records, request)`, which gives a `Text` for each of those records that has any.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import islice
from typing import TypeVar

from msgspec import Struct

from gate.formats.file import ResultFile
from gate.items import labels
from gate.readers import registry
from gate.readers.part import DEFAULT, Request
from gate.sources.located import Source
from gate.wording import shortened

LONGEST = 1000
APART = {
    "table": ("table.cell_texts", "texts"),
    "inspect": ("harness_texts", "of_inspect"),
    "promptfoo": ("harness_texts", "of_promptfoo"),
    "lm-eval": ("harness_texts", "of_lm_eval"),
    "junit": ("harness_texts", "of_junit"),
}
"""The readers whose `texts` is in another module, which a run without text then never imports."""

Record = TypeVar("Record")


class Text(Struct, frozen=True, kw_only=True):
    input: str = ""
    expected: str = ""
    output: str = ""
    error: str = ""
    reasons: Mapping[str, str] = {}
    """Why the judge gave its score, by metric. The key "" stands for every metric."""

    @classmethod
    def of(
        cls,
        *,
        input: object = None,
        expected: object = None,
        output: object = None,
        error: object = None,
        reasons: Mapping[str, object] | None = None,
    ) -> "Text":
        """From any JSON values, each cut to a length that a report can hold."""
        given = {metric: spelled(reason) for metric, reason in (reasons or {}).items()}
        return cls(
            input=spelled(input),
            expected=spelled(expected),
            output=spelled(output),
            error=spelled(error),
            reasons={metric: reason for metric, reason in given.items() if reason},
        )

    def reason(self, metric: str) -> str:
        """`scorer.key` has the reason of its scorer, unless it has one of its own."""
        names = (metric, metric.partition(".")[0], DEFAULT)
        return next((self.reasons[name] for name in names if name in self.reasons), "")


Texts = Callable[[ResultFile, Collection[int], Request], Mapping[int, Text]]


def fetch(source: Source, records: Collection[int], request: Request, others: Sequence[Source]) -> Mapping[int, Text]:
    """`records` are as `Origins.of` gives them, and the other arguments as they were when the file was read."""
    with registry.explaining(source.shown, "result"):
        file = ResultFile(source, others)
        name, reader = registry.reader_of(file, request)
        texts: Texts | None = getattr(reader, "texts", None)
        if name in APART:
            module, function = APART[name]
            texts = getattr(import_module(f"gate.readers.{module}"), function)
        return texts(file, set(records), request) if texts else {}


def picked(every: Iterable[Record], records: Collection[int]) -> Iterator[tuple[int, Record]]:
    """The wanted records, each with its number. Nothing past the last of them is read."""
    numbered = enumerate(islice(every, max(records, default=-1) + 1))
    return ((number, record) for number, record in numbered if number in records)


def spelled(value: object) -> str:
    """A list of texts has a line for each, and a mapping of one key is its value."""
    if isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = "\n".join(value)
    elif isinstance(value, dict) and all(isinstance(each, str | int | float) for each in value.values()):
        value = "\n".join(f"{name}: {each}" for name, each in value.items())
    elif isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    return shortened(labels.text(value).strip(), LONGEST)
