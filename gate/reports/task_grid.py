"""Every arm on every suite and task, as grids with a column for each arm."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from gate.reports import arm_tables, check_tables, figures
from gate.reports.page import Block, Row, clip
from gate.verdict import Arm, Task, Verdict

ACROSS = 12
ROWS_A_GRID = 25
"""A further grid, for the next arms, is drawn only where each can have this many rows."""

Failed = set[tuple[str | None, str | None]]
"""The task or suite, and the arm, of each check that fails."""


def grids(verdict: Verdict, most: int) -> list[Block]:
    """Suites first. The arms and tasks with a failure come first in each."""
    if len(verdict.tasks) < 2:
        return []
    failed = {(check.task, check.arm) for check in verdict.checks if check_tables.tone(check) == "fail"}
    ran = dict.fromkeys(arm.name for task in verdict.tasks for arm in task.arms)
    names = [name for name in dict.fromkeys([*(arm.name for arm in arm_tables.shown(verdict)), *ran]) if name in ran]
    failing = {arm for _, arm in failed}
    names.sort(key=lambda name: (name != verdict.baseline, name not in failing))
    groups = [names[start : start + ACROSS] for start in range(0, len(names), ACROSS)]
    groups = groups[: max(1, most // ROWS_A_GRID)]
    left_out = len(names) - sum(map(len, groups))
    rest = f" {left_out:,} more arms are in the JSON record." if left_out else ""
    sections = []
    for kind, tasks in (("suite", _suites(verdict.tasks)), ("task", _worst_first(verdict))):
        for number, group in enumerate(groups if tasks else (), 1):
            kept = tasks[: most // len(groups)]
            compact = kind == "suite" or len(names) > arm_tables.SIDE_BY_SIDE
            rows = tuple(_row(task, group, failed, compact=compact) for task in kept)
            part = f" ({number} of {len(groups)})" if len(groups) > 1 else ""
            section = Block(
                title=f"Every {kind}{part}",
                columns=(kind.capitalize(), *(clip(name, 40) for name in group)),
                rows=rows,
                caption=_caption(kept, rows, compact=compact) + rest,
                omitted=len(tasks) - len(kept),
                minor=kind == "task" or number > 1,
                grid=compact,
            )
            sections.append(section)
    return sections


def _worst_first(verdict: Verdict) -> list[Task]:
    """Tasks that count against the verdict, then the others in their own order, which keeps a suite together."""
    worst: dict[str | None, int] = defaultdict(lambda: check_tables.SEVERITY["neutral"])
    for check in verdict.checks:
        worst[check.task] = max(worst[check.task], check_tables.severity(check))
    return sorted(verdict.tasks, key=lambda task: -worst[task.name])


def _suites(tasks: Sequence[Task]) -> list[Task]:
    """The successes in each suite, where tasks are named SUITE/TASK. A report adds counts, and never averages."""
    suites = [task.name.rpartition("/")[0] for task in tasks]
    if not (all(suites) and 1 < len(set(suites)) < len(tasks)):
        return []
    won: Counter[tuple[str, str]] = Counter()
    sizes: dict[str, Counter[str]] = defaultdict(Counter)
    for suite, task in zip(suites, tasks, strict=True):
        for arm in task.arms:
            if arm.successes is None:
                return []
            won[suite, arm.name] += arm.successes
            sizes[suite][arm.name] += arm.n
    return [
        Task(name=suite, arms=tuple(Arm(name=a, n=n, unscored=0, successes=won[suite, a]) for a, n in own.items()))
        for suite, own in sizes.items()
    ]


def _row(task: Task, names: Sequence[str], failed: Failed, *, compact: bool) -> Row:
    arms = {arm.name: arm for arm in task.arms}
    cells, small = zip(*(_cell(arms.get(name), compact=compact) for name in names), strict=True)
    return Row(
        cells=(clip(task.name), *cells),
        small=("", *small) if any(small) else (),
        failing=frozenset(place for place, name in enumerate(names, 1) if (task.name, name) in failed),
        shades=_shades(arms, names) if compact else {},
    )


def _cell(arm: Arm | None, *, compact: bool) -> tuple[str, str]:
    """A count is no estimate, so it needs no interval."""
    if arm is None:
        return "not run", ""
    if not compact:
        return figures.whole(arm), ""
    if arm.successes is not None:
        return figures.size(arm), ""
    return figures.value(arm), figures.support(arm)


def _shades(arms: Mapping[str, Arm], names: Sequence[str]) -> dict[int, float]:
    own = enumerate(map(arms.get, names), 1)
    return {place: arm.successes / arm.n for place, arm in own if arm and arm.n and arm.successes is not None}


def _caption(tasks: Sequence[Task], rows: Sequence[Row], *, compact: bool) -> str:
    arms = [arm for task in tasks for arm in task.arms]
    caption = f"Each estimate has its {figures.interval_heading(arms)[0].lower()} and n."
    if compact and all(arm.successes is not None for arm in arms):
        caption = "Successes out of n."
    return caption + " A marked cell fails its check." * any(row.failing for row in rows)
