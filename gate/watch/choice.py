"""Several candidates: which to go on with, and which items are still fresh once one is chosen."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items.lookup import Table
from gate.items.units import Units
from gate.spec.gate import Check
from gate.stats.sequential.halving import shortlist
from gate.stats.sequential.looks import looks_sorted
from gate.verdict import Arm
from gate.watch.figures import Figures
from gate.watch.lineup import first_rounds, in_run_order, round_numbers, task_scores
from gate.watch.look_record import Sighting, sighting
from gate.wording import count


class Choice:
    """`checks` has each candidate's check on its own. To choose, an unscored item always counts against its arm."""

    def __init__(self, table: Table, checks: Mapping[str, Check], budget: int | None) -> None:
        if budget is None:
            raise GateError(
                f"to choose among {len(checks)} candidates ({listing(checks, most=5)}), give --max-n: the items "
                "per arm that confirm the choice. If these are shards of one arm, merge them with NAME=GLOB."
            )
        self.units = {name: in_run_order(table, check, name) for name, check in checks.items()}
        self.scores, self.size = {}, 1
        by_task = {}
        for name, check in checks.items():
            by_task[name] = tasks = task_scores(table, replace(check, unscored=None), [self.units[name]])
            self.size = len(tasks)
            self.scores[name] = first_rounds(tasks, min(task.pairs for task in tasks.values())).candidate
        self.list = shortlist(self.scores, budget, self.size)
        self.used = self.list.dropped | dict.fromkeys(self.list.kept, self.list.n)
        self.chosen = None if self.list.kept[1:] else self.list.kept[0]
        if self.chosen and looks_sorted([task.candidate for task in by_task[self.chosen].values()]):
            raise NotComparable(
                f"the rows of {self.chosen} are not in a random order, so its first items cannot choose and the rest "
                "confirm. Run the items in a random order, and keep that order or record episode numbers."
            )

    def standing(self, figures: Figures) -> Sighting:
        """The state of the choice, which proves nothing of any arm."""
        kept, n, dropped = self.list
        arms = tuple(self._arm(name, figures) for name in self.scores)
        if self.chosen:
            reason = f"{self.chosen} did best of the {len(self.scores)} candidates, and is not yet confirmed."
            advice = "To confirm it on fresh items, name a --baseline or give --min-lower-bound."
            return sighting("chosen", reason, advice=advice, arms=arms, chosen=self.chosen, dropped=tuple(dropped))
        reason = f"{len(kept)} of the {len(self.scores)} candidates are still in."
        each_task = f" ({n // self.size:,} of each task)" * (self.size > 1)
        advice = f"Go on with {listing(kept)}, to {count(n, 'item')} each{each_task}."
        if dropped:
            advice += f" Drop {listing(dropped)}, but keep their results."
        return sighting("continue", reason, advice=advice, arms=arms, go_on=kept, next_n=n, dropped=tuple(dropped))

    def fresh(self, name: str, units: Units) -> Units:
        """An arm without the items that made the choice, whichever candidate ran them."""
        spent = {arm: round_numbers(own) < self.used[arm] // self.size for arm, own in self.units.items()}
        kept = ~spent[name] if name in spent else np.ones(len(units), bool)
        for arm, own in self.units.items():
            if units.keys is not None and own.keys is not None:
                kept &= ~np.isin(units.keys, own.keys[spent[arm]])
        return units.take(kept)

    def confirming(self, found: Sighting, budget: int) -> Sighting:
        """`found` is the test of the chosen arm on its fresh items."""
        chosen, n, budget = str(self.chosen), self.list.n, budget // self.size * self.size
        note = f"{chosen} was chosen from {len(self.scores)} candidates on its first {n:,} items, which are left out."
        found = replace(found, chosen=chosen, dropped=tuple(self.list.dropped), notes=(note, *found.notes))
        if found.stop:
            return found
        both = f", and run {found.baseline} on as many" if found.baseline else ""
        advice = f"{chosen} is chosen. Confirm it on up to {count(budget, 'fresh item')}, {n + budget:,} in all{both}."
        return replace(found, advice=advice, go_on=(chosen,), next_n=n + budget)

    def _arm(self, name: str, figures: Figures) -> Arm:
        used = self.units[name].take(round_numbers(self.units[name]) < self.used[name] // self.size)
        return figures.arm(name, self.scores[name][: self.used[name]], used.unscored)
