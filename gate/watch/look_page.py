"""A look as a page, for the text layout of `gate.reports`."""

from collections.abc import Iterator

from gate.reports.page import Page, Row, Section, clip
from gate.watch.look_record import Sighting
from gate.wording import count, number, share, span


def page(found: Sighting) -> Page:
    sections = []
    if found.value is not None:
        rows = [(clip(arm.name), share(arm)) for arm in reversed(found.arms)]
        rows.append(("difference", f"{number(found.value, 'points')} {span(found.ci_low, found.ci_high, 'points')}"))
        results = tuple(Row(cells=row) for row in rows)
        sections.append(Section(title="So far", columns=("Arm", "Result"), rows=results, caption=_test(found)))
    if notes := [*_replay(found), *found.notes]:
        sections.append(Section(title="Notes", rows=tuple(Row(cells=(note,)) for note in notes)))
    return Page(
        title=found.decision,
        tone=found.verdict.value,
        reason=found.reason,
        advice="",
        facts=(),
        sections=tuple(sections),
        command="",
    )


def _test(found: Sighting) -> str:
    budget = f" for {count(found.max_n, 'item')} per arm" if found.max_n else ""
    design = "paired" if found.paired else "unpaired"
    return f"Test: {found.method}{budget}, on {found.arms[0].metric}, {design}, two-sided alpha {found.alpha:g}."


def _replay(found: Sighting) -> Iterator[str]:
    if not found.trials:
        return
    stops = f", at a median of {found.median_stop:,} (90th percentile {found.p90_stop:,})" if found.stop_rate else ""
    yield f"Replay: {round((found.stop_rate or 0) * found.trials):,} of {found.trials:,} orderings decide{stops}."
    yield f"They use a mean of {found.mean_stop:,.1f} of the {found.n:,} items per arm."
