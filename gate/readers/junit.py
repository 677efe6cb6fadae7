"""JUnit XML. A failure is 0; an error or a skip is unscored."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from xml.parsers import expat

from gate import limits
from gate.formats import scores
from gate.formats.file import ResultFile
from gate.items import ITEM, Run, labels
from gate.items.veil import is_sentence
from gate.readers import known
from gate.readers.attempts import Attempts
from gate.readers.part import SUCCESS, Part, Request
from gate.wording import count

_ROOT = re.compile(rb"<(\w+:)?testsuites?[\s>/]")
_REPEAT = re.compile(r"(?P<test>.*[\[-])(?P<number>\d+)-(?P<count>\d+)\]")
_PASSED = {"", "run", "completed", "pass", "passed", "success", "ok", "0"}
_FAILED = {"fail", "failed", "failure"}
_PYTEST_SUITE = ("name", "errors", "failures", "skipped", "tests", "time", "timestamp", "hostname")
"""pytest's attributes in pytest's order. Before 8.4 nothing else marks a suite that the user has named."""
_CUT_SHORT = ("", "pytest::internal")
"""The case that pytest writes when it is interrupted, and when it crashes."""
OUTCOMES = ("failure", "error", "skipped", "flakyFailure", "flakyError")


@dataclass(slots=True)
class Case:
    suite: str
    attributes: dict[str, str]
    children: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return "::".join(filter(None, map(self.attributes.get, ("classname", "name"))))

    @property
    def final(self) -> bool | None:
        """GoogleTest and CTest state some outcomes in an attribute alone."""
        if not self.name:
            return None
        states = {self.attributes.get(key, "").lower() for key in ("status", "result")}
        if "failure" in self.children or (states & _FAILED and "error" not in self.children):
            return False
        return None if {"error", "skipped"}.intersection(self.children) or states - _PASSED else True

    @property
    def first(self) -> bool | None:
        """Retries stop at a pass, so only the first attempt is a fair trial."""
        retried = next((child for child in self.children if child in ("flakyFailure", "flakyError")), None)
        return self.final if retried is None else {"flakyFailure": False}.get(retried)

    def run_again(self, attributes: dict[str, str]) -> None:
        """pytest lists a test again for each rerun, and for an error in the teardown that follows a failure.

        pytest-rerunfailures writes no outcome for an attempt that failed, so that it looks like a pass.
        """
        self.attributes, self.children = attributes, ["flakyFailure"]


def recognises(file: ResultFile) -> bool:
    return file.opener == b"<" and bool(_ROOT.search(file.head, 0, 2**16))


def read(file: ResultFile, request: Request) -> Part:
    parser = Parser(file)
    cases = parser.parse()
    if not cases:
        raise file.error("it has no testcase elements, and a suite's totals name no items. Check that the tests ran.")
    attempts = Attempts(file.shown)
    for case, item in zip(cases, _items(cases), strict=True):
        named = {ITEM: item, "suite": case.suite, "classname": case.attributes.get("classname")}
        time = None if case.final is None else scores.number(case.attributes.get("time", ""))
        attempts.add(named, {SUCCESS: case.first, "final": case.final, "time": time})
    flaky = sum(bool(case.final and not case.first) for case in cases)
    note = f"{count(flaky, 'test')} passed on a retry. The first attempt counts; --metric final takes the last."
    return Part(
        metrics=attempts.metrics(),
        labels=attempts.labels(),
        meanings=known.by_format(known.RATE, SUCCESS, "final") | known.by_format(known.TIME, "time", unit="s"),
        notes=(f"{file.shown}: {note}",) if flaky else (),
        repeats=True,
        run=_run(parser),
        ids_are_text=any(is_sentence(case.name.partition("[")[2]) for case in cases),
    )


def _run(parser: "Parser") -> Run:
    """JUnit has no run id, but no two runs start at one moment and take the same times."""
    times = [case.attributes.get("time", "").strip("0.") for case in parser.cases]
    outcomes = [case.first for case in parser.cases]
    cut = any(case.name in _CUT_SHORT for case in parser.cases)
    return Run(
        id=labels.digest(parser.started, times, outcomes) if parser.started and any(times) else None,
        unfinished="the test runner was interrupted" if cut else None,
    )


def _items(cases: list[Case]) -> list[str]:
    """Class and name, with the suite and file where those collide. pytest-repeat's `[2-5]` is no part of a name."""
    names = [case.name or "unnamed" for case in cases]
    counted = [_REPEAT.fullmatch(name) for name in names]
    runs = Counter((m["test"], m["count"]) for m in filter(None, map(_REPEAT.fullmatch, set(names))))
    for index, match in enumerate(counted):
        if match and str(runs[match["test"], match["count"]]) == match["count"] != "1":
            names[index] = match["test"][:-1] + "]" * match["test"].endswith("-")
    places = [" ".join(filter(None, (case.suite, case.attributes.get("file")))) for case in cases]
    found = defaultdict(set)
    for name, place in zip(names, places, strict=True):
        found[name].add(place)
    return [name if len(found[name]) == 1 else f"{place}::{name}" for name, place in zip(names, places, strict=True)]


class Parser:
    """Expat, which holds no captured output and expands no entities."""

    def __init__(self, file: ResultFile) -> None:
        self.file = file
        self.cases: list[Case] = []
        self.by_pytest = False
        self.started: str | None = None
        self.in_suite: dict[tuple[str | None, ...], Case] = {}
        self.open: list[tuple[str, Case | None]] = [("", None)]

    def parse(self, on_text: Callable[[str], None] | None = None) -> list[Case]:
        parser = expat.ParserCreate("utf-8" if self.file.is_utf16 else None)
        parser.StartElementHandler, parser.EndElementHandler = self.start, lambda _: self.open.pop()
        parser.CharacterDataHandler = on_text
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse
        try:
            with self.file.open() as stream:
                fed = 0
                while chunk := stream.read(8 * limits.MB):
                    parser.Parse(chunk)
                    pending = (fed := fed + len(chunk)) - parser.CurrentByteIndex
                    limits.check(pending, limits.XML_TAG_BYTES, "bytes in an XML tag", self.file.shown)
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise self.file.error(f"broken XML ({error}). If the run was cut short, run it again.") from error
        return self.cases

    def _refuse(self, *_: object) -> None:
        raise self.file.error("it declares XML entities or defaults, which are never expanded. Remove its DOCTYPE.")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        limits.check(len(self.open), limits.XML_DEPTH, "nested XML elements", self.file.shown)
        (suite, parent), tag, case = self.open[-1], tag.rpartition(":")[2], None
        self.by_pytest |= (tag, attributes.get("name")) in (("testsuites", "pytest tests"), ("testsuite", "pytest"))
        if (tag, attributes.get("name")) == ("testsuites", "promptfoo"):
            raise self.file.error("promptfoo's JUnit file pools its arms and repeats. Use `-o results.json`.")
        if tag == "testsuite":
            suite, self.in_suite = attributes.get("name", suite), {}
            self.by_pytest |= tuple(attributes) == _PYTEST_SUITE
            self.started = self.started or attributes.get("timestamp")
        elif tag == "testcase":
            case = self._case(suite, attributes)
        elif parent and tag not in parent.children:
            parent.children += [tag] * (tag in OUTCOMES)
        self.open.append((suite, case))

    def _case(self, suite: str, attributes: dict[str, str]) -> Case:
        """Under pytest-xdist, other tests come between the attempts of one."""
        key = tuple(map(attributes.get, ("file", "classname", "name")))
        if case := self.in_suite.get(key):
            case.run_again(attributes)
            return case
        self.cases.append(case := Case(suite, attributes))
        limits.check(len(self.cases), limits.TEST_CASES, "test cases", self.file.shown)
        if self.by_pytest:
            self.in_suite[key] = case
        return case
