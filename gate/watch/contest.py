"""One candidate against its baseline, its floor or both."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.items.lookup import Scale, Table
from gate.measure.evidence import Terms
from gate.measure.obstacles import nothing_measured, over_budget
from gate.spec.gate import Check
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.stopping import Signal, StoppingRule
from gate.watch.figures import Figures, replayed
from gate.watch.lineup import Lineup, first_rounds
from gate.watch.look_record import Decision, Sighting, sighting
from gate.watch.settings import Watching
from gate.watch.vetoed import vetoed_on
from gate.wording import count

DECISIONS: tuple[Decision, ...] = ("continue", "better", "worse", "futile")
STOP = "Stop the evaluation."
EARLY_LOSS = 0.1
"""The share of alpha with which the tasks so far can end a run as `worse`."""


class Contest(Struct, frozen=True, kw_only=True):
    """`check` is the comparison, if there is one. Thresholds are those of scores in 0..1, higher being better."""

    check: Check
    margin: float | None
    floor: float | None
    lineup: Lineup
    figures: Figures
    own: Watching

    def weighed(self) -> Sighting:
        """The decision rests on all the items so far, never on a lucky start of the files."""
        tasks, max_n = self.lineup.tasks, self.own.max_n
        size = len(tasks)
        budget = max_n and max_n // size * size
        if budget == 0:
            raise GateError(f"--max-n {max_n} is less than one item for each of the {size} tasks. Raise it.")
        slowest = min(tasks, key=lambda name: tasks[name].pairs)
        if not (done := tasks[slowest].pairs):
            return sighting("continue", f"no items can be compared{f' on task {slowest}' * (size > 1)} yet.")
        rounds = min(done, budget // size) if budget else done
        rule = StoppingRule(
            alpha=self.figures.alpha,
            margin=self.margin,
            floor=self.floor,
            max_n=budget,
            futility=self.own.futility,
            binary=self.lineup.single and not self.figures.graded,
            paired=self.lineup.paired,
        )
        scores = first_rounds(tasks, rounds)
        signal = rule.look(scores)
        if self.lineup.as_filed and rule.look(first_rounds(self.lineup.as_filed, rounds)) != signal:
            signal = Signal.FUTILE if rounds * size == budget else Signal.CONTINUE
        notes = []
        if size > 1:
            notes.append(f"The {size} tasks weigh the same: {count(rounds, 'item')} each, as far as {slowest} allows.")
        if done > rounds:
            notes.append(f"Items past the budget of {budget:,} are not used.")
        found = replace(self._sighting(rule, scores, signal), notes=tuple(notes))
        return replace(found, **replayed(rule, self.lineup, rounds, self.own.trials)) if self.own.replay else found

    def unhindered(self, found: Sighting, scale: Scale) -> Sighting:
        """What keeps `compare` from a pass holds back a `better`, which more items may yet bring."""
        if found.decision != "better":
            return found
        arms = self.lineup.arms
        obstacle = over_budget(self.check, arms, Terms()) or nothing_measured(self.check, scale, arms)
        if not obstacle:
            return found
        spent = self.own.max_n and found.n + len(self.lineup.tasks) > self.own.max_n
        return found.decided("futile" if spent else "continue", f"{obstacle}.")

    def vetoed(self, found: Sighting, table: Table, checks: Sequence[Check]) -> Sighting:
        """Judged only where the run would otherwise end as `better`, and so once."""
        if found.decision != "better" or not self.lineup.matched:
            return found
        if not (where := vetoed_on(table, self.lineup.matched, checks, self.figures.alpha)):
            return found
        arm, reference = self.check.arm, self.check.reference
        return found.decided("worse", f"{arm} does well overall, but is worse than {reference} on {where}.")

    def early_loss(self) -> Sighting | None:
        """A loss over all the pairs so far shows that some task is worse, which no later task makes good."""
        begun = sum(task.pairs > 0 for task in self.lineup.tasks.values())
        if self.margin is None or not begun:
            return None
        rule = StoppingRule(alpha=self.figures.alpha * EARLY_LOSS, margin=self.margin)
        orders = [_every_pair(tasks) for tasks in (self.lineup.tasks, self.lineup.as_filed) if tasks]
        if any(rule.look(scores) is not Signal.WORSE for scores in orders):
            return None
        note = f"This is on the {count(begun, 'task')} so far. A task that is worse vetoes, whatever the others show."
        return replace(self._sighting(rule, orders[0], Signal.WORSE), notes=(note,))

    def _sighting(self, rule: StoppingRule, scores: Scores, signal: Signal) -> Sighting:
        below = signal is Signal.WORSE and rule.floor is not None and replace(rule, margin=None).look(scores) is signal
        shown = (0.0, 1.0)
        if rule.floor is not None and (below or signal is Signal.BETTER):
            shown = (0, rule.floor) if below else (rule.floor, 1)
        arms = [self.figures.arm(str(self.check.arm), scores.candidate, self.lineup.unscored[0], shown)]
        estimate = {"value": arms[0].value, "ci_low": arms[0].ci_low, "ci_high": arms[0].ci_high}
        if self.check.reference:
            arms.append(self.figures.arm(self.check.reference, scores.baseline, self.lineup.unscored[1]))
            estimate |= self.figures.difference(scores, Signal.CONTINUE if below else signal, rule)
        reason, advice = self._reason(signal, scores.pairs, rule.max_n, below=below)
        found = sighting(DECISIONS[signal], reason, advice=advice, arms=tuple(arms), **estimate)
        return replace(found, n=scores.pairs, method=rule.method, error_rate=rule.error())

    def _reason(self, signal: Signal, n: int, budget: int | None, *, below: bool) -> tuple[str, str]:
        """With the advice, if there is any."""
        arm, reference = self.check.arm, self.check.reference
        items = count(n, "cluster" if self.check.cluster else "item")
        if budget and signal in (Signal.CONTINUE, Signal.FUTILE):
            items = f"{n:,} of {count(budget, 'cluster' if self.check.cluster else 'item')}"
        after = f"after {items}{' per arm' if reference else ''}"
        caution = " This does not show that the arms are equal." if reference else ""
        if signal is Signal.CONTINUE:
            return f"no decision {after}.{caution}", ""
        if signal is Signal.FUTILE:
            advice = "Stop the evaluation, or go on with --no-futility." * (self.own.futility and n != budget)
            return f"no decision is in reach of the budget, {after}.{caution}", advice
        better, claims = signal is Signal.BETTER, []
        if self.margin and not below:
            claims.append(
                f"{'less' if better else 'more'} than {self.figures.margin(self.margin)} worse than {reference}"
            )
        elif reference and not below:
            claims.append(f"{'better' if better else 'worse'} than {reference}")
        if self.floor is not None and (better or below):
            claims.append(f"{'above' if better else 'below'} the floor of {self.figures.floor(self.floor)}")
        return f"{arm} is {' and '.join(claims)}, {after}. {STOP}", ""


def _every_pair(tasks: Mapping[str, Scores]) -> Scores:
    return Scores(*map(np.concatenate, zip(*(task.first(task.pairs) for task in tasks.values()), strict=True)))
