"""What `lint` and `doctor` find, as text and as JSON."""

from collections.abc import Sequence
from enum import StrEnum

import msgspec

from gate.reports.escape import plain, visible

FORMAT = 1


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    SKIPPED = "skipped"
    PASSED = "info"


LABELS = {Severity.ERROR: "ERROR", Severity.WARNING: "WARN", Severity.SKIPPED: "skip", Severity.PASSED: "ok"}
FAILING = {"error": {Severity.ERROR}, "warning": {Severity.ERROR, Severity.WARNING}, "never": set()}


class Finding(msgspec.Struct, frozen=True):
    """`location` is a file, relative to the dataset."""

    rule_id: str
    severity: Severity
    message: str
    fix: str = ""
    location: str = ""


class LintRule(msgspec.Struct, frozen=True):
    id: str
    title: str

    def error(self, message: str, fix: str, location: str = "") -> Finding:
        return self._finding(Severity.ERROR, message, fix, location)

    def warning(self, message: str, fix: str, location: str = "") -> Finding:
        return self._finding(Severity.WARNING, message, fix, location)

    def skipped(self, reason: str) -> Finding:
        return self._finding(Severity.SKIPPED, f"{self.title}: not checked, since {reason}")

    def passed(self, message: str) -> Finding:
        return self._finding(Severity.PASSED, message)

    def _finding(self, severity: Severity, message: str, fix: str = "", location: str = "") -> Finding:
        return Finding(self.id, severity, visible(message), visible(fix), visible(location))


def counts(findings: Sequence[Finding]) -> dict[str, int]:
    """Errors and warnings count findings. The others count rules, and a rule passes only if all of it did."""
    severities = [finding.severity for finding in findings]
    open_rules = {finding.rule_id for finding in findings if finding.severity is not Severity.PASSED}
    return {
        "errors": severities.count(Severity.ERROR),
        "warnings": severities.count(Severity.WARNING),
        "skipped": len({finding.rule_id for finding in findings if finding.severity is Severity.SKIPPED}),
        "passed": len({finding.rule_id for finding in findings} - open_rules),
    }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(findings: Sequence[Finding]) -> str:
    errors, warnings, skipped, passed = counts(findings).values()
    return f"{counted(errors, 'error')}, {counted(warnings, 'warning')}, {skipped} skipped, {passed} passed"


def exit_code(findings: Sequence[Finding], fail_on: str) -> int:
    return int(any(finding.severity in FAILING[fail_on] for finding in findings))


def as_text(findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings:
        place = f"{finding.location}: " if finding.location else ""
        lines.append(plain(f"{LABELS[finding.severity]:<6}{finding.rule_id}  {place}{finding.message}"))
        if finding.fix:
            lines.append(plain(f"{'':13}fix: {finding.fix}"))
    return "\n".join([*lines, "", tally(findings)])


def as_json(findings: Sequence[Finding]) -> str:
    return pretty({"format": FORMAT, **counts(findings), "findings": findings})


def pretty(record: object) -> str:
    return msgspec.json.format(msgspec.json.encode(record), indent=2).decode()
