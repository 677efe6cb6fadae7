"""What `plan` states, beside what the judge of `compare` does with simulated runs of the planned size."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from benchmarks.calibration.simulation import ALPHA, Random, seeded, table
from gate import plan
from gate.items import ARM, ITEM, TASK, Items, labels
from gate.items.metric import Metric
from gate.judge.gates import judge_gate
from gate.judge.judged import Judged
from gate.measure.item_evidence import ItemEvidence
from gate.planning.sizes import Plan
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate
from gate.spec.meaning import ends
from gate.stats.sample import Floats
from gate.verdict import Outcome, Role

RUNS = 500
PILOT_ITEMS = 2000

World = Callable[[Random, int, int, float], tuple[Floats, Floats]]
"""For some items, repeats and a harm: the baseline's scores and the candidate's, a row for each item."""


def coins(rate: float) -> World:
    def draw(random: Random, n: int, repeats: int, harm: float) -> tuple[Floats, Floats]:
        return 1.0 * (random.random((n, repeats)) < rate), 1.0 * (random.random((n, repeats)) < rate - harm)

    return draw


def flaky(rate: float, flips: float, *, fixed: bool = False) -> World:
    """Most items always succeed or always fail, and the rest toss a coin. A harm breaks a share of the successes."""

    def draw(random: Random, n: int, repeats: int, harm: float) -> tuple[Floats, Floats]:
        place = (np.arange(n) + 0.5) / n if fixed else random.random(n)
        chances = np.where(place < 2 * flips, 0.5, place < rate + flips)[:, None]
        old, new = random.random((2, n, repeats)) < chances
        return 1.0 * old, 1.0 * (new & (random.random((n, repeats)) >= harm / rate))

    return draw


def normal(level: float, items: float, noise: float) -> World:
    def draw(random: Random, n: int, repeats: int, harm: float) -> tuple[Floats, Floats]:
        old, new = random.normal(level, items, (n, 1)) + random.normal(0, noise, (2, n, repeats))
        return old.clip(0, 1), (new - harm).clip(0, 1)

    return draw


def grades(random: Random, n: int, repeats: int, harm: float) -> tuple[Floats, Floats]:
    """From 1 to 5, mostly as before. A harm takes one grade from a share of the answers."""
    steps = random.choice([-1.0, 0, 1], (2, n, repeats), p=[0.1, 0.8, 0.1])
    old, new = random.integers(3, 5, (n, 1)) + steps
    return old, new - (random.random((n, repeats)) < harm)


def costs(random: Random, n: int, repeats: int, harm: float) -> tuple[Floats, Floats]:
    old, new = random.lognormal(5, 0.5, (n, 1)) * random.lognormal(0, 0.2, (2, n, repeats))
    return old, new * (1 + harm)


class Case(NamedTuple):
    name: str
    world: World
    rule: Mapping[str, Any]
    """The options that `plan` and `compare` share."""
    described: Mapping[str, Any] = {}
    """What flags say of the suite. Without `p0`, a pilot says it."""
    repeats: int = 1
    one_arm: bool = False


SCORE, GRADE, COST, FIXED = {"range": "0..1"}, {"range": "1..5"}, {"lower_is_better": True}, {"fixed_suite": True}
FLAKY, FIFTY, PAIRED = {"p0": 0.8, "discordance": 0.08}, {"items": 50}, {"paired": True}
CASES = (
    Case("rates, unpaired", coins(0.93), {"unpaired": True}, {"p0": 0.93, "harm": 0.04}),
    Case("rates, paired", flaky(0.8, 0.08), {}, FLAKY | {"harm": 0.05}),
    Case("the same from a pilot", flaky(0.8, 0.08), {}, {"harm": 0.05}),
    Case("the same with a floor", flaky(0.8, 0.08), {"min_lower_bound": 0.72}, {"harm": 0.05}),
    Case("3 repeats averaged, from one arm", flaky(0.7, 0.2), {}, {"harm": 0.05}, repeats=3, one_arm=True),
    Case("fixed suite of 50", flaky(0.8, 0.08, fixed=True), FIXED, FLAKY | FIFTY | {"harm": 0.05}),
    Case("the same from one arm", flaky(0.8, 0.08, fixed=True), FIXED, FIFTY | {"harm": 0.05}, 4, one_arm=True),
    Case("scores, unpaired", normal(0.6, 0, 0.12), SCORE | {"unpaired": True}, {"p0": 0.6, "sd": 0.12, "harm": 0.03}),
    Case("scores, paired", normal(0.6, 0.1, 0.1), SCORE | PAIRED, {"p0": 0.6, "sd": 0.1 * 2**0.5, "harm": 0.03}),
    Case("grades from a pilot", grades, GRADE, {"harm": 0.15}),
    Case("grades, fixed suite of 20", grades, GRADE | FIXED, {"items": 20, "harm": 0.15}, repeats=2),
    Case("skewed costs from a pilot", costs, COST, {"harm": 0.05}),
    Case("the same with a margin", costs, COST | {"noninferiority": 0.1}, {"harm": 0.05}),
)
VETOES = (
    Case("rates, paired, 40 tasks", flaky(0.8, 0.08), {}, FLAKY | {"tasks": 40}),
    Case("rates, unpaired, 10 tasks", coins(0.8), {"unpaired": True}, {"p0": 0.8, "tasks": 10}),
    Case(
        "scores, 10 tasks",
        normal(0.6, 0.1, 0.1),
        SCORE | PAIRED,
        {"p0": 0.6, "sd": 0.14, "tasks": 10, "task_harm": 0.15},
    ),
)


def columns(old: Floats, new: Floats) -> dict[str, Any]:
    n, repeats = old.shape
    items = np.tile(np.arange(n).repeat(repeats), 2)
    return {ARM: np.repeat(["old", "new"], old.size), ITEM: items, "measured": np.append(old, new)}


def planned(case: Case) -> Plan:
    if "p0" in case.described:
        return plan(**case.rule, **case.described)
    import pandas as pd

    frame = pd.DataFrame(columns(*case.world(seeded(case.name), PILOT_ITEMS, case.repeats, 0)))
    frame = frame[frame[ARM] == "old"] if case.one_arm else frame
    reading = {"baseline": "old", "metric": "measured", "lower_is_better": False}
    if "range" not in case.rule and case.world is not costs:
        reading["range"] = "0..1"
    return plan(frame, **reading | dict(case.rule), **case.described)


def judged(case: Case, old: Floats, new: Floats, per_task: int = 0) -> Judged:
    cells = columns(old, new)
    named = {ARM: labels.join([labels.constant(arm, old.size) for arm in ("old", "new")])}
    named[ITEM] = labels.numbered(cells[ITEM])
    if per_task:
        named[TASK] = labels.numbered(cells[ITEM] // per_task)
    low, high = ends(case.rule.get("range"))
    meaning = Metric(name="measured", better="higher", low=low, high=high)
    items = Items(metrics={"measured": cells["measured"]}, labels=named, meanings={"measured": meaning})
    return judge_gate("G", Gate(compare=Comparison(baseline="old", **case.rule)), ItemEvidence(items), alpha=ALPHA)


def passed_and_stopped(case: Case, found: Plan, runs: int) -> tuple[float, float]:
    """How often a neutral change passes, and how often the harm blocks."""
    assert found.planned and found.planned.harm
    random, size = seeded(case.name, "runs"), (found.planned.items, found.planned.repeats or case.repeats)
    neutral = (judged(case, *case.world(random, *size, 0)) for _ in range(runs))
    harmed = (judged(case, *case.world(random, *size, found.planned.harm)) for _ in range(runs))
    merged = [one.outcome is Outcome.PASS or one.only_warns for one in harmed]
    return float(np.mean([one.outcome is Outcome.PASS for one in neutral])), 1 - float(np.mean(merged))


def vetoed(case: Case, found: Plan, runs: int) -> float:
    """How often the veto of the one harmed task fails."""
    random, n, asked = seeded(case.name, "runs"), found.per_task_n or 0, found.question
    assert asked.tasks and asked.task_harm

    def run() -> bool:
        parts = case.world(random, n, 1, asked.task_harm), case.world(random, n * (asked.tasks - 1), 1, 0)
        checks = judged(case, *map(np.concatenate, zip(*parts, strict=True)), per_task=n).checks
        return any((one.role, one.task, one.result) == (Role.VETOES, "0", Outcome.FAIL) for one in checks)

    return float(np.mean([run() for _ in range(runs)]))


def section() -> str:
    sizes, vetoes = [], []
    for case in CASES:
        found = planned(case)
        seen, (passes, stops) = found.planned, passed_and_stopped(case, found, RUNS)
        size = f"{seen.items:,}" + (f" x {seen.repeats}" if seen.repeats else "")
        figures = f"{100 * seen.neutral_passes:.0f} / {100 * passes:.0f}", seen.harm
        sizes.append([case.name, size, *figures, f"{100 * seen.harm_stopped:.0f} / {100 * stops:.0f}"])
    for case in VETOES:
        found = planned(case)
        vetoes.append([case.name, found.question.task_harm, found.per_task_n, f"{100 * vetoed(case, found, RUNS):.0f}"])
    return f"""\
## Plans

The percentage that `plan` states for its own size, and then the one that `compare` gave in {RUNS} simulated runs, which
is within about 4 points of the truth. Each pilot has {PILOT_ITEMS:,} items, so that its own luck counts for little. The
harms are small on purpose: a chance near 100% would test nothing.

{table(["design", "size", "a neutral change passes", "harm", "it is stopped"], sizes)}

A task's veto, sized for 80%:

{table(["design", "harm to one task", "items per task", "vetoed"], vetoes)}
"""
