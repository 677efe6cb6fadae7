"""What one item of a table is. Names settle it; cells can only put it in doubt, and then the user is asked."""

from collections.abc import Callable, Collection, Iterator, Mapping
from copy import copy

import numpy as np

from gate.errors import listing
from gate.items import ARM, CONTENT, ITEM, POSITION, TASK, Labels, labels
from gate.items.keys import count_distinct
from gate.readers.question import JOINED, Point, Proposal, Says
from gate.readers.table.columns import CLUSTER, ID, INPUT, OUTPUT, REPEAT, SEED, SUCCESSES, SUITE, Columns
from gate.wording import count

START = 10_000
MOST_OFFERED = 3
FEW = 8
"""A column with fewer values is offered as the task before it is offered as the item."""


class Identity:
    """roles: the column behind each label.
    loose: the columns that could label rows, and have no role.
    """

    def __init__(self, found: Columns, judged: Collection[int]) -> None:
        self.found, self.header, self.size = found, found.grid.header, 0
        self.roles = {role: found.roles[role] for role in (ARM, TASK, SUITE, CONTENT, POSITION) if role in found.roles}
        self.said = ITEM in found.given
        self.items = [found.roles[role] for role in (ITEM, ID, SEED, INPUT) if role in found.roles]
        if self.said:
            self.items = self.items[: ITEM in found.roles]
        self.loose = [index for index in found.having(None) if index not in judged and found.could_label(index)]
        self.clusters = [index for index in map(found.find, found.request.clusters) if index is not None]
        self.fetch: Callable[[Collection[int]], Mapping[int, Labels]] = lambda _: {}

    @property
    def wanted(self) -> set[int]:
        return {*self.roles.values(), *self.items[:1]}

    def settle(self, fetch: Callable[[Collection[int]], Mapping[int, Labels]], size: int) -> list[Point]:
        self.fetch, self.size = fetch, size
        self.roles = {role: index for role, index in self.roles.items() if role == ARM or self._filled(index)}
        if (item := next(filter(self._filled, self.items), None)) is not None:
            self.roles[ITEM] = item
        if not self.said:
            self._by_task()
        twins = self._twins()
        doubts = {} if self.said else dict(self._doubts())
        if not twins and not doubts and (not self.loose or self._is_sure()):
            return []
        self.loose = twins + self.loose
        return [self._point(doubts)]

    def _by_task(self) -> None:
        """A task with one row in each arm is one item, and one with a single input is no more than a task."""
        if TASK not in self.roles:
            return
        describes_task = self._kind() == INPUT and self._fixes(self._of(SUITE, TASK), self.roles[ITEM])
        if describes_task and (POSITION in self.roles or not self._repeats(*self._of(ARM, TASK))):
            del self.roles[ITEM]
        if self.roles.keys() & {SUITE, ITEM, POSITION} or TASK in self.found.request.columns:
            return
        if SUCCESSES not in self.found.roles and self.size > 1 and not self._repeats(*self._of(ARM, TASK)):
            self.roles[ITEM] = self.roles.pop(TASK)

    def _is_sure(self) -> bool:
        """Whether the item is named beyond doubt, and columns that have a role tell its repeats apart."""
        if not self.said and self._kind() != ITEM:
            return False
        explained = [*self.roles.values(), *self.found.having(REPEAT, SEED), *self.clusters]
        return (
            ITEM not in self.roles
            or not self._repeats(*self._of(ARM, SUITE, TASK, ITEM))
            or (not self._repeats(*explained))
        )

    def _twins(self) -> list[int]:
        """The further columns with the name of an arm or a task, if they split the first."""
        twins = []
        for role in self.roles.keys() & {ARM, TASK, SUITE}:
            keys = self._of(role) if role == ARM else self._of(SUITE, TASK)
            others = (index for index in self.found.having(role) if index not in (self.roles[role], *self.clusters))
            twins += [index for index in others if not self._fixes(keys, index)]
        return sorted(twins)

    def _doubts(self) -> Iterator[tuple[int, str]]:
        """The columns that suggest another count of items, each with what it shows."""
        kind, item = self._kind(), self.roles.get(ITEM)
        tasks, within = self._of(SUITE, TASK), [*self._of(ARM, SUITE, TASK), *self.clusters]
        for index in self._others(ITEM) if kind == ITEM else self._others(INPUT):
            if item is None or not self._filled(index) or (tasks and self._fixes(tasks, index)):
                continue
            if not self._fixes([*tasks, index], item):
                yield index, f"'{self.header[index]}' repeats under different values of '{self.header[item]}'."
        if kind == ITEM:
            return
        if item is None:
            yield from self._doubts_without_item(within)
            return
        if kind == ID and not self.clusters:
            for index in self._others(REPEAT, SEED):
                if (
                    not self._fixes(within, index)
                    and self._repeats(*within, index)
                    and not self._repeats(*within, item)
                ):
                    yield index, f"'{self.header[index]}' may count repeats, but no '{self.header[item]}' repeats."
        if kind in (SEED, INPUT) and item not in self.clusters and self._may_be_a_setting(item):
            yield item, f"Rows share one '{self.header[item]}', which may or may not make them one item."
        yield from self._answered_task()

    def _doubts_without_item(self, within: list[int]) -> Iterator[tuple[int, str]]:
        for index in () if self.clusters else self._others(REPEAT):
            yield index, f"'{self.header[index]}' counts repeats, but no column says of which item."
        if POSITION in self.roles and self._repeats(*within, self.roles[POSITION]):
            yield self.roles[POSITION], f"Rows of one arm and task share one '{self.header[self.roles[POSITION]]}'."
        yield from self._answered_task()

    def _may_be_a_setting(self, item: int) -> bool:
        """A seed or a prompt may belong to a whole run, whose episodes or counts are then the items."""
        if SUCCESSES in self.found.roles:
            return self._kind() == SEED
        keys = self._of(ARM, SUITE, TASK)
        episodes = POSITION in self.roles and not self.found.names[self.roles[POSITION]].startswith("trial")
        return (episodes or self._fixes(keys, item)) and self._repeats(*keys, item)

    def _answered_task(self) -> Iterator[tuple[int, str]]:
        """As in HumanEval, where `task_id` names a problem and each row is one answer to it."""
        task = self.roles.get(TASK)
        if task is None or self.found.names[task] != "task_id" or self._kind() == INPUT or task in self.clusters:
            return
        if self.found.having(OUTPUT) and self._repeats(*self._of(ARM, TASK)):
            yield task, f"Each '{self.header[task]}' has several answers, so it may be one item."

    def _point(self, doubts: dict[int, str]) -> Point:
        self.fetch([*self.loose, *doubts])
        reasons = list(doubts.values())
        if self.loose:
            names = listing(f"'{self.header[index]}'" for index in self.loose)
            reasons.append(f"Nothing says what {names} {'are' if self.loose[1:] else 'is'} for.")
        ranked = [(rank, choice) for index in self._offered(doubts) for rank, choice in self._choices(index, doubts)]
        kept = self._of(ITEM)
        effect = f"{self._n(*kept)}: " + (f"each '{self.header[kept[0]]}'" if kept else "each row") + " is an item"
        ranked.append((4, Proposal(says=self._says(None, None, doubts), effect=effect)))
        if not kept and not self.said and TASK in self.roles and (task := self.roles[TASK]) not in doubts:
            effect = f"{self._n(task)}: rows that share one '{self.header[task]}' are one item"
            problems = self.found.names[task] == "task_id" and not self.found.roles.keys() & {POSITION, SUCCESSES}
            ranked.append((1 if problems else 8, Proposal(says=self._says(ITEM, task, doubts), effect=effect)))
        if kept and kept[0] in doubts:
            rows = Proposal(says=self._says(ITEM, None, doubts), effect=f"{self._n()}: each row is an item")
            ranked.append((3 if self._count(kept[0]) <= self._count(*self._of(ARM)) else 5, rows))
        choices = [choice for _, choice in sorted(ranked, key=lambda pair: pair[0])]
        return Point(about="item", question=" ".join(["What is one item?", *reasons]), choices=choices)

    def _offered(self, doubts: Collection[int]) -> list[int]:
        """The columns that most look like labels: filled in every row, and with several values."""
        cells = self.fetch([])
        usable = [i for i in dict.fromkeys([*doubts, *self.loose]) if cells[i].codes.min() >= 0 and self._count(i) > 1]
        usable = [index for index in usable if index != self.roles.get(ITEM)]
        return sorted(usable, key=lambda i: min((rank for rank, _ in self._choices(i, doubts)), default=9))[
            :MOST_OFFERED
        ]

    def _choices(self, index: int, doubts: Collection[int]) -> Iterator[tuple[int, Proposal]]:
        """What a column could be, each with a rank. These guesses only order the choices; 4 is to ignore it."""
        found, name, values = self.found, self.header[index], self._count(index)
        numbers = self._of(ITEM) or self._of(POSITION)
        keys = [*self._of(ARM, SUITE, TASK), *numbers]
        splits = bool(numbers) and self._count(*keys, index) > self._count(*keys)
        named = found.is_key(index) or not found.is_numeric(index)
        grouping = self._repeats(*self._of(ARM), index)
        counter = found.of[index] in (REPEAT, SEED)

        def choice(role: str, effect: str) -> Proposal:
            return Proposal(says=self._says(role, index, doubts), effect=effect)

        if not counter and not self.said:
            likely = (index in doubts and found.of[index] != POSITION) or (
                named and not self._of(TASK) and not numbers and values >= FEW
            )
            yield 1 if likely else 5, choice(ITEM, f"{self._n(index)}: rows that share one '{name}' are one item")
        if not grouping or found.of[index] in (INPUT, POSITION, TASK):
            return
        if ARM not in found.given and (found.of[index] == ARM or (found.alone and ARM not in self.roles)):
            likely = found.of[index] == ARM or found.request.baseline in self.fetch([])[index].names
            yield (
                0 if likely else 2 if splits and named and values < FEW else 6,
                choice(ARM, f"{count(values, 'arm')}, judged apart"),
            )
        likely = counter or found.is_key(index)
        if not self.clusters:
            runs = f"{count(self._in_first_arm(index), 'group')} of rows, such as runs, each counted once"
            yield 2 if likely else 7, choice(CLUSTER, runs)
        if TASK not in self.roles and TASK not in found.given and not counter:
            effect = (
                f"{self._n(index, *self._of(ITEM)) if ITEM in self.roles else self._n()}, in {count(values, 'task')}"
            )
            yield 3 if named and (splits or not numbers or self.size >= 2 * FEW * values) else 6, choice(TASK, effect)

    def _says(self, role: str | None, index: int | None, doubts: Collection[int]) -> Says:
        """A whole answer: one column's role, the rest ignored, and the item too if it was in doubt."""
        name = "" if index is None else self.header[index]
        mapped = {role: name} if role in (ITEM, TASK, ARM) else {}
        if doubts and self._in_doubt(role, index):
            mapped.setdefault(ITEM, self.header[self.roles[ITEM]] if ITEM in self.roles else "")
        if rest := [self.header[other] for other in self.loose if other != index]:
            mapped["ignore"] = JOINED.join(rest)
        says: Says = {"cluster": name} if role == CLUSTER else {}
        return says | {"map": mapped} if mapped else says

    def _in_doubt(self, role: str | None, index: int | None) -> bool:
        """Whether the item would still be in doubt with a column in this role."""
        after = copy(self)
        if role == CLUSTER and index is not None:
            after.clusters = [index]
        elif role and index is not None:
            after.roles = self.roles | {role: index}
        return any(after._doubts())

    def _n(self, *item: int) -> str:
        return f"n = {self._in_first_arm(*self._of(SUITE, TASK), *item) if item else self._in_first_arm():,}"

    def _in_first_arm(self, *columns: int) -> int:
        """The distinct combinations of these columns there, or else its rows."""
        cells = self.fetch(columns)
        arm = cells[self.roles[ARM]].codes if ARM in self.roles else np.zeros(self.size)
        rows = np.flatnonzero(arm == arm[0])
        return count_distinct(labels.key((cells[i].codes[rows] for i in columns), len(rows))) if columns else len(rows)

    def _kind(self) -> str | None:
        """The listed role of the item's column."""
        return self.found.of[self.roles[ITEM]] if ITEM in self.roles else None

    def _others(self, *roles: str) -> list[int]:
        return [index for index in self.found.having(*roles) if index not in (*self._of(ITEM), *self.clusters)]

    def _of(self, *roles: str) -> list[int]:
        return [self.roles[role] for role in roles if role in self.roles]

    def _filled(self, index: int) -> bool:
        return bool(self.fetch([index])[index].codes.max(initial=-1) >= 0)

    def _count(self, *columns: int, rows: int | None = None) -> int:
        """The distinct combinations of these columns' cells, in the first `rows` rows."""
        size, cells = min(rows or self.size, self.size), self.fetch(columns)
        return count_distinct(labels.key((cells[index].codes[:size] for index in columns), size))

    def _repeats(self, *columns: int) -> bool:
        """Whether two rows agree in these columns. The start of a long table usually shows it."""
        return any(self._count(*columns, rows=rows) < min(rows, self.size) for rows in (START, self.size))

    def _fixes(self, columns: list[int], other: int) -> bool:
        """Whether rows that agree in these columns agree in the other."""
        return all(self._count(*columns, other, rows=n) == self._count(*columns, rows=n) for n in (START, None))
