"""What a judged comparison says of its arms beside its checks: their order, their tasks, and which is the best."""

import math

from msgspec.structs import replace

from gate.judge import ranking
from gate.judge.compared import Compared
from gate.judge.judged import Judged, worst
from gate.verdict import WORST_FIRST, Arm, Outcome, Task, weight

MOST_CELLS = 2000
"""Of a grid of tasks by arm that nobody asked for."""


def with_standings(found: Judged, compared: Compared) -> Judged:
    """`found` is the judged gate, which may have checks of its own too."""
    evidence, options, alpha = compared.evidence, compared.options, compared.alpha
    arms = tuple(evidence.arm(check, alpha) for check in compared.alone.values())
    if Outcome.NOT_COMPARABLE not in {check.result for check in found.checks}:
        arms = ranking.ranked(arms, compared.alone, evidence, options, alpha=alpha)
    others = (arm for arm in found.arms if (arm.metric, arm.statistic) != (arms[0].metric, arms[0].statistic))
    tasks = evidence.table.tasks
    makes_a_grid = tasks and len(arms) > 2 and len(arms) * len(tasks.names) <= MOST_CELLS
    found = replace(
        found,
        arms=(*arms, *others),
        notes=(*found.notes, *ranking.other_opinions(found.asked)),
        ranks_only=not found.checks,
        baseline=options.baseline,
        tasks=_tasks(compared) if options.by_task or makes_a_grid else (),
    )
    return _best_alone(found, compared, arms) if options.best and found.checks else found


def _tasks(compared: Compared) -> tuple[Task, ...]:
    by_arm = [compared.evidence.arm_by_task(check, compared.alpha) for check in compared.alone.values()]
    names = sorted({name for rows in by_arm for name in rows})
    return tuple(Task(name=name, arms=tuple(rows[name] for rows in by_arm if name in rows)) for name in names)


def _best_alone(found: Judged, compared: Compared, arms: tuple[Arm, ...]) -> Judged:
    """Only the candidate that fares best decides. The others are shown."""
    names = {check.name for check in compared.checks}
    ours = [one for one in found.asked if one.check.name in names]
    values = {arm.name: arm.value for arm in arms}

    def standing(name: str) -> tuple[int, float]:
        outcome = worst([Outcome.PASS, *(weight(one.result) for one in ours if one.check.arm == name)])
        value, sign = values[name], 1 if compared.alone[name].floor is not None else -1
        return WORST_FIRST.index(outcome), -math.inf if value is None else sign * value

    best = max(compared.candidates, key=standing)
    note = f"{best} is the best of {len(compared.candidates)} candidates. Its intervals allow for that choice."
    rest = [one.result for one in ours if one.check.arm != best]
    return replace(found.reporting(rest), origins=(*found.origins, note))
