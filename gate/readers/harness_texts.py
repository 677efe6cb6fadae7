"""Where Inspect, promptfoo, lm-eval and JUnit keep an item's input, its output and the reason for its score."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from gate.formats.file import ResultFile
from gate.readers import inspect_log, junit, lm_eval, promptfoo
from gate.readers.part import DEFAULT, Request
from gate.readers.table.columns import INPUT, NAMES
from gate.readers.texts import LONGEST, Text, picked

Row = dict[str, Any]


def of_inspect(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    if not file.is_zip:
        return {number: _sample(sample) for number, sample in picked(file.each("samples"), records)}
    from gate.formats.eval_archive import opened

    found = {}
    with opened(file) as archive:
        for number, sample in picked(inspect_log.samples_in(archive, request), records):
            name = inspect_log.member_of(sample)
            found[number] = _sample(archive.load(name) if name in archive.members else sample)
    return found


def _sample(sample: Row) -> Text:
    choices = (sample.get("output") or {}).get("choices") or []
    scores = sample.get("scores") or {"score": sample.get("score")}
    error = sample.get("error")
    return Text.of(
        input=[*_said(sample.get("input")), *_lettered(sample.get("choices") or [])],
        expected=sample.get("target"),
        output=_said([choice.get("message") for choice in choices[:1]]),
        error=error.get("message") if isinstance(error, dict) else error,
        reasons={scorer: (score or {}).get("explanation") for scorer, score in scores.items()},
    )


def _said(content: Any) -> list[str]:
    """The words of a text or of messages, without the system's prompt, a model's reasoning, or an image's data."""
    if isinstance(content, list):
        return [text for part in content for text in _said(part)]
    if isinstance(content, dict) and content.get("role") != "system":
        return _said(content.get("content", content.get("text")))
    return [content] if isinstance(content, str) else []


def _lettered(choices: list[Any]) -> list[str]:
    return [f"{letter}) {choice}" for letter, choice in zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", choices, strict=False)]


def of_promptfoo(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    return {number: _result(row) for number, row in picked(promptfoo.rows_in(file), records)}


def _result(row: Row) -> Text:
    """`error` repeats the reason when an assertion fails."""
    grading = row.get("gradingResult") or {}
    by_metric = defaultdict(list)
    for part in filter(None, grading.get("componentResults") or []):
        if (metric := (part.get("assertion") or {}).get("metric")) and part.get("reason"):
            by_metric[metric].append(part)
    reasons = {name: min(parts, key=lambda part: bool(part.get("pass")))["reason"] for name, parts in by_metric.items()}
    reason = grading.get("reason") or row.get("error")
    return Text.of(
        input=promptfoo.variables_of(row) or (row.get("prompt") or {}).get("raw"),
        output=(row.get("response") or {}).get("output"),
        error=row.get("error") or reason,
        reasons={DEFAULT: reason, **reasons},
    )


def of_lm_eval(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    """The rows are those of the first filter, and which one that is shows only at the end of the file."""
    found: dict[str, dict[int, Text]] = defaultdict(dict)
    sizes: Counter[str] = Counter()
    for name, row in lm_eval.filtered(file):
        if sizes[name] in records:
            found[name][sizes[name]] = _document(row)
        sizes[name] += 1
    return found[min(sizes, key=lm_eval.precedence)]


def _document(row: Row) -> Text:
    """A prompt starts with its examples, so the document's own question is taken where it has a listed name."""
    doc, arguments = row.get("doc") or {}, row.get("arguments") or []
    requests = [list(each.values()) for each in arguments.values()] if isinstance(arguments, dict) else arguments
    question = next((doc[name] for name in NAMES[INPUT] if isinstance(doc.get(name), str)), None)
    prompt = str(requests[0][0])[-LONGEST:] if requests else None
    answers = [each[0] for each in row.get("resps") or [] if each]
    expected = row.get("target")
    if len(answers) == len(requests) > 1 and all(isinstance(each, list) for each in answers):
        likelihoods = [float(each[0]) for each in answers]
        choices = [str(each[1]).strip() for each in requests]
        answers = [f"{choices[likelihoods.index(max(likelihoods))]} (the likeliest choice)"]
        if str(expected) in map(str, range(len(choices))) and str(expected) not in choices:
            expected = choices[int(str(expected))]
    return Text.of(input=question or prompt, expected=expected, output=[a for a in answers if isinstance(a, str)])


def of_junit(file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, Text]:
    parser = _Messages(file, records)
    parser.parse(parser.on_text)
    return {number: Text.of(error=said, reasons={DEFAULT: said}) for number, said in parser.said.items()}


class _Messages(junit.Parser):
    """What the first failure, error or skip of each wanted case says: its message, or else the start of its text."""

    def __init__(self, file: ResultFile, records: Collection[int]) -> None:
        super().__init__(file)
        self.records = records
        self.said: dict[int, str] = {}
        self._numbers: dict[int, int] = {}
        self._listening: int | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        parent, known = self.open[-1][1], len(self.cases)
        super().start(tag, attributes)
        if len(self.cases) > known and known in self.records:
            self._numbers[id(self.cases[-1])] = known
        number, self._listening = self._numbers.get(id(parent)), None
        if number is not None and number not in self.said and tag.rpartition(":")[2] in junit.OUTCOMES:
            self.said[number] = attributes.get("message", "")[:LONGEST]
            self._listening = None if self.said[number] else number

    def on_text(self, text: str) -> None:
        if self._listening is not None:
            self.said[self._listening] = (self.said[self._listening] + text).lstrip()[:LONGEST]
