"""One look at the results of a running evaluation."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items import PROCESS, TASK
from gate.items.lookup import Table
from gate.judge.compared import Compared
from gate.measure import processes
from gate.measure.item_evidence import ItemEvidence
from gate.sources.located import Source
from gate.verdict import Role
from gate.watch import loading, proved, unfinished
from gate.watch.choice import Choice
from gate.watch.contest import STOP, Contest
from gate.watch.figures import Figures
from gate.watch.lineup import in_run_order, line_up
from gate.watch.look_record import Sighting, TooEarly, sighting
from gate.watch.settings import Watch


def look(sources: Sequence[Source], watch: Watch, *, final: bool = False) -> Sighting:
    """`final` says that the files will not grow."""
    try:
        found = _Viewing(sources, watch, final=final).decision()
    except NotComparable as error:
        found = sighting("not-comparable", str(error))
    asked = watch.comparison
    margin, floor = asked.noninferiority or 0.0, asked.min_lower_bound
    return replace(found, alpha=watch.file.alpha, margin=margin, floor=floor, max_n=watch.own.max_n)


class _Viewing:
    def __init__(self, sources: Sequence[Source], watch: Watch, *, final: bool) -> None:
        self.own, self.final = watch.own, final
        loaded = loading.load(sources, watch)
        self.candidates = _candidates(Table(loaded.items), loaded.metric.name, watch)
        self.tasks = max(watch.own.tasks or 0, len(unfinished.task_names(loaded.items)))
        self.items = unfinished.without_rows_to_come(unfinished.with_arrival(loaded.items), loaded.metric.name)
        self.begun = unfinished.task_names(self.items)
        asked = loaded.comparison
        self.gates = bool(asked.baseline or asked.noninferiority or asked.min_lower_bound is not None)
        if not self.gates:
            asked = replace(asked, baseline=self.candidates[0])
        evidence = ItemEvidence(self.items)
        self.table, self.checks = evidence.table, Compared(evidence, asked, watch.file.alpha, None).checks
        self.objection = proved.objection(watch.file, replace(watch.gate, compare=asked), self.items, self.checks)
        self.scale = self.table.scale(loaded.metric.name)
        self.figures = Figures(
            metric=loaded.metric.name,
            higher=self.checks[0].floor is not None,
            graded=loaded.graded,
            low=self.scale.low,
            span=1 if watch.own.max_score else self.scale.width,
            alpha=watch.file.alpha,
        )

    @property
    def duel(self) -> bool:
        """Two arms and nothing to beat: either may win, and neither passes."""
        return not self.gates and len(self.candidates) == 2

    def decision(self) -> Sighting:
        if len(self.candidates) < (wanted := self.own.candidates or 1):
            found = sighting("continue", f"only {len(self.candidates)} of the {wanted} candidates have begun.")
        elif PROCESS in self.items.labels and not all(check.cluster for check in self.checks):
            found = sighting(
                "continue",
                f"the rounds of one process share its luck, so each arm needs {processes.ENOUGH} files of timings.",
                advice="Time each arm again, or use `suregate compare`, which allows for the noise between runs.",
            )
        elif self.duel or len(self.candidates) == 1:
            found = self._tested(self.candidates[-1], None)
        else:
            found = self._chosen()
        if self.objection and found.decision in ("better", "chosen"):
            raise NotComparable(self.objection)
        return replace(found, notes=(*found.notes, *self.items.notes))

    def _chosen(self) -> Sighting:
        alone = {name: replace(self.checks[0], arm=name, minus=None) for name in self.candidates}
        choice = Choice(self.table, alone, self.own.max_n)
        if waiting := self._waiting_for_tasks():
            return waiting
        if self._open_ended():
            return sighting("continue", "more tasks may follow, so nothing is chosen. Give their number as --tasks.")
        if choice.chosen and self.gates:
            return choice.confirming(self._tested(choice.chosen, choice), self.own.max_n or 0)
        return choice.standing(self.figures)

    def _tested(self, name: str, choice: Choice | None) -> Sighting:
        every = [check for check in self.checks if check.arm == name]
        checks = [check for check in every if check.role is Role.DECIDES]
        check, names = checks[0], filter(None, (name, checks[0].reference))
        arms = {arm: in_run_order(self.table, check, arm) for arm in names}
        units = [choice.fresh(arm, own) if choice else own for arm, own in arms.items()]
        floors = [one.floor for one in checks if not one.reference]
        lineup = line_up(self.table, check, units, follow=self.own.follow and not self.final, floor=bool(floors))
        contest = Contest(
            check=check,
            margin=abs(check.floor or check.ceiling or 0) / self.scale.width if check.reference else None,
            floor=next(((floor - self.scale.low) / self.scale.width for floor in floors if floor is not None), None),
            lineup=lineup,
            figures=self.figures,
            own=self.own,
        )
        found = self._waiting_for_tasks() or contest.weighed()
        uneven = len(self.begun) < self.tasks or len({task.pairs for task in lineup.tasks.values()}) > 1
        if found.decision == "continue" and uneven and not self.duel:
            found = contest.early_loss() or found
        found = self._within_scope(self._winner(found) if self.duel else found)
        found = contest.vetoed(contest.unhindered(found, self.scale), self.table, every)
        paired = lineup.paired if check.reference else None
        notes = (*found.notes, *lineup.notes)
        return replace(found, candidate=name, baseline=check.reference, paired=paired, notes=notes)

    def _waiting_for_tasks(self) -> Sighting | None:
        if max(len(self.begun), 1) >= self.tasks:
            return None
        return sighting("continue", f"only {max(len(self.begun), 1)} of the {self.tasks} tasks have begun.")

    def _open_ended(self) -> bool:
        """Whether the tasks so far may be only some of them. Tasks that are the clusters are a sample anyway."""
        settled = self.final or self.own.tasks or self.checks[0].cluster == TASK
        return not settled and unfinished.more_tasks_may_follow(self.items)

    def _within_scope(self, found: Sighting) -> Sighting:
        """Only a loss holds whatever the tasks to come show."""
        if not found.stop or not self._open_ended():
            return found
        scope = f"on {'task' if len(self.begun) == 1 else 'tasks'} {listing(self.begun)}"
        spent = self.own.max_n and found.n + len(self.begun) > self.own.max_n
        if found.decision == "worse" or spent:
            note = f"This is {scope} alone. If more are to come, --tasks waits for them."
            return replace(found, notes=(*found.notes, note))
        state = (
            "nothing is decided" if found.decision == "futile" else f"{found.chosen or found.arms[0].name} does well"
        )
        held = found.decided("continue", f"{state} {scope}, but more tasks may follow.")
        return replace(
            held, advice=f"Give the number of tasks: --tasks {len(self.begun)} if these are all.", chosen=None
        )

    def _winner(self, found: Sighting) -> Sighting:
        if found.decision not in ("better", "worse"):
            return found
        loser, winner = self.candidates if found.decision == "better" else self.candidates[::-1]
        named = found.decided("chosen", f"{winner} is better than {loser}, after {found.n:,} items per arm. {STOP}")
        return replace(named, chosen=winner, advice="Name the --baseline to get a pass or a fail.")


def _candidates(table: Table, metric: str, watch: Watch) -> list[str]:
    names, asked = list(table.rows), watch.comparison
    if len(names) < 2 and (asked.baseline or asked.min_lower_bound is None):
        raise TooEarly(
            f"watch compares two arms, but found 1: {names[0]}. Name each with NAME=GLOB, or hold one arm to "
            "--min-lower-bound."
        )
    for name, rows in table.rows.items():
        if np.isnan(table.items.metrics[metric][rows]).all():
            raise TooEarly(f"{name} has no scored {metric}. Check that its evaluation graded the items.")
    if asked.baseline:
        names.remove(table.arm(asked.baseline, "baseline"))
    if len(names) > (watch.own.candidates or len(names)):
        raise GateError(f"--candidates is {watch.own.candidates}, but the results hold {listing(names)}.")
    return names
