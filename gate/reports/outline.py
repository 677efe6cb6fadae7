"""What a report says, and in which order. Text, Markdown and HTML all lay out this one page."""

from collections.abc import Sequence

from msgspec.structs import replace

from gate.reports import arm_tables, check_tables, item_tables, metric_table, task_grid
from gate.reports.escape import shell
from gate.reports.page import SENTENCE, Block, Page, Row, clip
from gate.verdict import GateEdit, Outcome, Proof, Verdict, weight

DIAGNOSTIC = "Diagnostic run: provenance was not checked, so this is no evidence for a merge"
LONGEST_COMMAND = 4000


def outline(verdict: Verdict, *, most: int, full: bool = False, folds: bool = True) -> Page:
    """No table has more than `most` rows."""
    proofs = _proofs(verdict, most)
    items, grids = item_tables.tables(verdict, most, full=full, folds=folds), task_grid.grids(verdict, most)
    sections = [
        proofs,
        *([_gate_edit(verdict.gate_edit, most)] if verdict.gate_edit else []),
        *_findings(verdict, most, items, full=full),
        *grids,
        _list("Claims withheld", verdict.withheld, most),
        _list("Notes", verdict.notes, most),
    ]
    sections.sort(key=lambda section: (section.minor, section.minor and section is proofs))
    command = shell(("suregate", *verdict.command)) if verdict.command else ""
    return Page(
        title=title(verdict),
        tone="neutral" if verdict.diagnostic and verdict.verdict is Outcome.PASS else verdict.verdict.value,
        reason=clip(verdict.reason, 2 * SENTENCE),
        advice=clip(verdict.advice or "", SENTENCE),
        facts=_facts(verdict),
        sections=tuple(section for section in sections if section.rows),
        command=command if len(command) <= LONGEST_COMMAND else "",
        effect=_effect(verdict),
    )


def _findings(verdict: Verdict, most: int, items: list[Block], *, full: bool) -> list[Block]:
    """What moved, then which items broke. Below a table of metrics, whatever only repeats it is minor."""
    metrics, arms = metric_table.metrics(verdict, most), arm_tables.arms(verdict, most)
    checks, tasks = check_tables.checks(verdict, most, full=full), check_tables.task_checks(verdict, most)
    if not metrics.rows:
        judged = sorted([checks, tasks], key=lambda section: not any(row.tone == "fail" for row in section.rows))
        few = len(verdict.arms) <= arm_tables.SIDE_BY_SIDE
        return [arms, *judged, *items] if few else [*judged, arms, *items]
    told = {(one.candidate.name, one.baseline.name, one.metric, one.result, one.value) for one in verdict.metrics}
    counting = [check for check in verdict.checks if weight(check) is not Outcome.PASS]
    untold = any(c.task is None and (c.arm, c.reference, c.metric, c.result, c.value) not in told for c in counting)
    return [
        metrics,
        replace(checks, minor=not untold),
        replace(tasks, minor=all(check.task is None for check in counting)),
        *items,
        replace(arms, minor=True),
    ]


def _effect(verdict: Verdict) -> str:
    if verdict.diagnostic:
        return ""
    if verdict.blocks:
        return "merge blocked"
    return "may merge" if verdict.verdict is Outcome.PASS else "warns, may merge"


def title(verdict: Verdict) -> str:
    spoken = check_tables.spoken(verdict.verdict).capitalize()
    return f"{spoken} (diagnostic)" if verdict.diagnostic else spoken


def _facts(verdict: Verdict) -> tuple[str, ...]:
    facts = [DIAGNOSTIC] if verdict.diagnostic else []
    facts += [clip(origin.rstrip("."), SENTENCE) for origin in verdict.origins]
    if len(verdict.gates) > 1:
        gates = ", ".join(f"{clip(name)} {check_tables.spoken(outcome)}" for name, outcome in verdict.gates.items())
        facts.append(f"Gates: {clip(gates, SENTENCE)}")
    if verdict.required_n and f" {verdict.required_n:,} " not in (verdict.advice or ""):
        method = f" ({verdict.required_n_method})" if verdict.required_n_method else ""
        facts.append(f"Required n: {verdict.required_n:,} per arm{method}")
    return tuple(facts)


def _proofs(verdict: Verdict, most: int) -> Block:
    ordered = sorted(verdict.proofs, key=lambda proof: -check_tables.SEVERITY[proof.result.value])
    return Block(
        title="Provenance",
        columns=("Proof", "Finding"),
        rows=tuple(_proof(proof, most, several_gates=len(verdict.gates) > 1) for proof in ordered[:most]),
        omitted=len(ordered[most:]),
        minor=all(proof.result is Outcome.PASS and "\n" not in proof.detail for proof in ordered),
    )


def _proof(proof: Proof, most: int, *, several_gates: bool) -> Row:
    finding, *lines = proof.detail.rstrip("\n").split("\n")
    name = f"{clip(proof.gate)} / {clip(proof.name)}" if several_gates and proof.gate else clip(proof.name)
    return Row(
        cells=(name, clip(finding, SENTENCE)),
        status=check_tables.spoken(proof.result),
        tone=proof.result.value,
        listing=_listing(lines, most),
    )


def _gate_edit(edit: GateEdit, most: int) -> Block:
    def row(rules: str, outcome: Outcome, reason: str, listing: tuple[str, ...] = ()) -> Row:
        cells = (rules, clip(reason, SENTENCE))
        return Row(cells=cells, status=check_tables.spoken(outcome), tone=outcome.value, listing=listing)

    label = f"label {clip(edit.label)}"
    return Block(
        title=f"This change edits {clip(edit.path)}",
        columns=("Rules", "Reason"),
        rows=(
            row("before the edit", edit.base_verdict, edit.base_reason),
            row("after the edit", edit.new_verdict, edit.new_reason, _listing(edit.diff.splitlines(), most)),
        ),
        caption=f"The {label} accepts the edit." if edit.accepted else f"A maintainer can accept it with the {label}.",
    )


def _listing(lines: Sequence[str], most: int) -> tuple[str, ...]:
    rest = lines[4 * most :]
    more = [f"… {len(rest):,} more lines in the JSON record"] if rest else []
    return (*(clip(line, 200) for line in lines[: 4 * most]), *more)


def _list(heading: str, lines: Sequence[str], most: int) -> Block:
    rows = tuple(Row(cells=(clip(line, SENTENCE),)) for line in lines[:most])
    return Block(title=heading, rows=rows, omitted=len(lines[most:]))
