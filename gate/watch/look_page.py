"""A look as a page, for the text layout of `gate.reports`."""

from collections.abc import Iterator

from gate.reports.page import Block, Page, Row, clip
from gate.verdict import Unit
from gate.watch.look_record import Sighting
from gate.wording import count, number, share, span


def page(found: Sighting) -> Page:
    sections = []
    if rows := tuple(Row(cells=(clip(name), result)) for name, result in _results(found)):
        sections.append(Block(title="So far", columns=("Arm", "Result"), rows=rows, caption=_test(found)))
    if notes := [*_replay(found), *found.notes]:
        sections.append(Block(title="Notes", rows=tuple(Row(cells=(note,)) for note in notes)))
    return Page(
        title=found.decision,
        tone=found.verdict.value,
        reason=found.reason,
        advice=found.advice,
        facts=(),
        sections=tuple(sections),
        command="",
    )


def progress_line(found: Sighting) -> str:
    results = "; ".join(f"{name} {result}" for name, result in _results(found) if name not in found.dropped)
    return " ".join(filter(None, (f"{found.decision}: {found.reason}", found.advice, results)))


def _results(found: Sighting) -> Iterator[tuple[str, str]]:
    for arm in sorted(found.arms, key=lambda arm: (arm.name != found.baseline, arm.name in found.dropped)):
        yield arm.name, share(arm) + ", dropped" * (arm.name in found.dropped)
    if found.baseline and found.value is not None:
        unit: Unit = "points" if found.arms[0].unit == "rate" else "number"
        yield "difference", f"{number(found.value, unit)} {span(found.ci_low, found.ci_high, unit)}"


def _test(found: Sighting) -> str:
    if not found.method:
        return ""
    budget = f" for {count(found.max_n, 'item')} per arm" if found.max_n else ""
    design = {True: "paired, ", False: "unpaired, ", None: ""}[found.paired]
    return f"Test: {found.method}{budget}, on {found.arms[0].metric}, {design}two-sided alpha {found.alpha:g}."


def _replay(found: Sighting) -> Iterator[str]:
    if not found.trials:
        return
    stops = f", at a median of {found.median_stop:,} (90th percentile {found.p90_stop:,})" if found.stop_rate else ""
    yield f"Replay: {round((found.stop_rate or 0) * found.trials):,} of {found.trials:,} orderings decide{stops}."
    saving = number(found.saving or 0, "rate")
    yield f"All orderings use a mean of {found.mean_stop:,.1f} of the {found.n:,} items per arm, which saves {saving}."
