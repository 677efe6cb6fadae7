"""The verdict as JUnit XML, for other CI systems. A case fails only if the verdict blocks."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from gate.reports import check_tables, figures
from gate.reports.escape import plain
from gate.reports.outline import DIAGNOSTIC
from gate.reports.page import Tone
from gate.verdict import CheckResult, Outcome, Role, Verdict

COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(verdict: Verdict) -> str:
    suites: dict[str, list[Element]] = defaultdict(list)
    suites["suregate"].append(_verdict(verdict))
    for proof in verdict.proofs:
        case = _case(proof.name, proof.result, proof.result.value, proof.detail, blocks=verdict.blocks)
        suites[".".join(filter(None, ("suregate", proof.gate, "provenance")))].append(case)
    for check in verdict.checks:
        if check.task is None or check.role is not Role.VETOES or check.result is Outcome.FAIL:
            suites[f"suregate.{check.gate}"].append(_check(check, blocks=verdict.blocks))
    root = Element("testsuites", name="suregate")
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", name=plain(name))
        suite.extend(cases)
        _identify(cases, plain(name))
        _count(suite)
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _verdict(verdict: Verdict) -> Element:
    diagnostic = [f"{DIAGNOSTIC}."] if verdict.diagnostic else []
    detail = "\n".join(filter(None, (verdict.reason, verdict.advice, *diagnostic, *verdict.notes)))
    tone: Tone = "neutral" if diagnostic and verdict.verdict is Outcome.PASS else verdict.verdict.value
    case = _case("verdict", verdict.verdict, tone, detail, blocks=verdict.blocks)
    if tone == "pass":
        SubElement(case, "system-out").text = "\n".join(map(plain, detail.split("\n")))
    return _described(
        case, verdict=verdict.verdict, exit_code=str(verdict.exit_code), required_n=str(verdict.required_n or "")
    )


def _check(check: CheckResult, *, blocks: bool) -> Element:
    return _described(
        _case(check.name, check.result, check_tables.tone(check), check.detail, blocks=blocks),
        role=check.role,
        estimate=figures.value(check),
        interval=figures.interval(check, with_level=True),
        must_be=figures.requirement(check),
        n=str(check.n or ""),
        method=check.method or "",
    )


def _case(name: str, result: Outcome, tone: Tone, detail: str, *, blocks: bool) -> Element:
    case = Element("testcase", name=plain(name))
    if tone != "pass":
        kind = "error" if tone == "error" else "failure" if blocks and tone != "neutral" else "skipped"
        lines = [plain(line) for line in detail.split("\n")]
        SubElement(case, kind, message=f"{check_tables.spoken(result)}: {lines[0]}").text = "\n".join(lines)
    return case


def _described(case: Element, **values: str) -> Element:
    properties = Element("properties")
    properties.extend([Element("property", name=name, value=plain(value)) for name, value in values.items() if value])
    case.insert(0, properties)
    return case


def _identify(cases: list[Element], suite: str) -> None:
    """GitLab keeps one case of each name, which could hide a failure behind a pass."""
    seen: set[str] = set()
    for place, case in enumerate(cases, 1):
        name = case.attrib["name"]
        while name in seen:
            name = f"{name} ({place})"
        seen.add(name)
        case.attrib |= {"name": name, "classname": suite}


def _count(parent: Element) -> None:
    for attribute, tag in {"tests": "testcase", **COUNTS}.items():
        parent.set(attribute, str(sum(1 for _ in parent.iter(tag))))
