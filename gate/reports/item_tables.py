"""The tables of items that got worse, one for each comparison."""

from collections import defaultdict

from msgspec.structs import replace

from gate import wording
from gate.reports import figures
from gate.reports.check_tables import SEVERITY, severity
from gate.reports.page import Block, Quote, Row, clip, table
from gate.verdict import ChangedItem, Changes, Verdict

OPEN = 5
BRIEF = 20
"""The rows of a table, unless the report is full."""
TABLES, MAJOR = 6, 3
EXCERPT, WHOLE = 240, 2000
BEFORE, AFTER = 1, 2

Severities = dict[tuple[str | None, str | None], int]


def tables(verdict: Verdict, most: int, *, full: bool, folds: bool) -> list[Block]:
    """The comparison that weighs most comes first. The others are minor unless they fail, and past a few only counted.

    A format that `folds` nothing has only counts in place of minor tables.
    """
    severities, aside = _severities(verdict), {row.metric for row in verdict.metrics if row.counted != "decides"}
    ordered = sorted(
        (one for one in verdict.changes if one.worse),
        key=lambda one: (-severities[one.arm, one.metric], one.metric in aside, one.better - one.worse),
    )
    listed = _distinct(ordered)[: most if full else min(most, TABLES)]
    major = max(1, sum(severities[one.arm, one.metric] >= SEVERITY["fail"] for one in listed[:MAJOR]))
    listed = listed if folds else listed[:major]
    tabled = set(map(id, listed))
    rest = [one for one in ordered if id(one) not in tabled]
    arms = {one.arm for one in verdict.changes}
    metrics = {one.metric for one in verdict.changes} | {row.metric for row in verdict.metrics}
    sections: list[Block] = []
    for one in listed:
        subject = [clip(one.arm)] * (len(arms) > 1) + [clip(one.metric or "")] * (len(metrics) > 1)
        if len({other.reference for other in verdict.changes if other.arm == one.arm}) > 1:
            subject.append(f"against {clip(one.reference or '')}")
        section = _listed(one, ", ".join(subject), most if full else min(most, BRIEF), full=full)
        sections.append(replace(section, minor=len(sections) >= major))
    return [*sections, replace(_named(rest, verdict, most, others=bool(listed)), minor=bool(listed))]


def _distinct(ordered: list[Changes]) -> list[Changes]:
    """Those that list items. A metric that merely repeats another, as a score may repeat success, needs no table."""
    first: dict[object, Changes] = {}
    for one in ordered:
        if one.listed:
            first.setdefault((one.arm, tuple((item.name, item.before, item.after) for item in one.listed)), one)
    return list(first.values())


def _severities(verdict: Verdict) -> Severities:
    """That of the worst comparison of each arm on each metric. One that counts for nothing is as one that passes."""
    found: Severities = defaultdict(lambda: SEVERITY["neutral"])
    for check in verdict.checks:
        if check.reference:
            found[check.arm, check.metric] = max(found[check.arm, check.metric], severity(check))
    return found


def _listed(one: Changes, subject: str, most: int, *, full: bool) -> Block:
    kept = one.listed[:most]
    rows = [_row(item, one, WHOLE if full else EXCERPT) for item in kept]
    columns, cells = table(("Item", "Before", "After", "Change"), rows)
    errors = f", {one.errors:,} of them with an error" if one.errors else ""
    caption = [f"Of {one.n:,} items, {figures.count(one.better) or 'none'} got better." if one.n else ""]
    if any(item.flaky for item in kept):
        caption.append("A flaky item has gone both up and down in the recorded runs.")
    if any(item.place for item in kept):
        caption.append("Ids that hold an item's text are shown as hashes, unless --show-text applies.")
    if len(kept) < len(one.listed):
        caption.append(f"These are the first {len(kept):,}; the HTML report has {len(one.listed):,}.")
    elif len(kept) < one.worse:
        caption.append(f"The record lists only these first {len(kept):,}.")
    return Block(
        title=f"{wording.count(one.worse, 'item')} got worse{f' on {subject}' if subject else ''}{errors}",
        columns=columns,
        rows=cells,
        caption=" ".join(filter(None, caption)),
        open=OPEN,
    )


def _row(item: ChangedItem, one: Changes, length: int) -> Row:
    quoted = (
        (0, "input", None if clip(item.name).endswith(item.input or "") else item.input),
        (0, "expected", item.expected),
        (BEFORE, "output", item.output_before),
        (AFTER, "output", item.output_after),
        (AFTER, "error", item.error),
        (AFTER, "reason", item.reason),
    )
    return Row(
        cells=(
            clip(item.name) + " (flaky)" * item.flaky,
            _score(item.before, item.unscored_before, one),
            _score(item.after, item.unscored_after, one),
            _change(item, one),
        ),
        remarks=(clip(item.place),) if item.place else (),
        quotes=tuple(Quote(column, label, clip(text, length)) for column, label, text in quoted if text),
    )


def _change(item: ChangedItem, one: Changes) -> str:
    if one.passes or item.before is None or item.after is None:
        return ""
    if one.relative and item.before:
        return wording.number(item.after / item.before, "ratio")
    return figures.in_unit(figures.signed(item.after - item.before), one.measured_in)


def _score(value: float | None, unscored: float, one: Changes) -> str:
    """An error is never shown as a failure or a score, whatever it counts as."""
    if value is None:
        return "error" if unscored else "not finite"
    if not one.passes:
        shown = figures.in_unit(wording.number(value), one.measured_in)
    elif value in (0, 1):
        shown = "pass" if value else "fail"
    else:
        shown = f"passes {value:.2g} of attempts"
    return f"{shown}, with errors" if unscored else shown


def _named(changes: list[Changes], verdict: Verdict, most: int, *, others: bool) -> Block:
    """Counts and names alone, which is all that a verdict of release 0.1.0 holds."""
    metrics = {change.metric for change in changes}
    rates = all(arm.successes is not None for arm in verdict.arms if metrics & {None, arm.metric})
    title = "Items that went from pass to fail" if rates else "Items that got worse"
    lines = (_counted(one, 3 if others else most, with_metric=others or len(metrics) > 1) for one in changes[:most])
    return Block(
        title="Other items that got worse" if others else title,
        rows=tuple(Row(cells=(line,)) for line in lines),
        omitted=len(changes[most:]),
    )


def _counted(change: Changes, most: int, *, with_metric: bool) -> str:
    named = change.items[:most]
    rest = f" and {change.worse - len(named):,} more" if len(named) < change.worse else ""
    subject = clip(f"{change.arm} on {change.metric}" if with_metric else change.arm)
    counts = f"{subject}, {change.worse:,} worse against {change.better:,} better"
    return f"{counts}: {', '.join(map(clip, named))}{rest}" if named else counts
