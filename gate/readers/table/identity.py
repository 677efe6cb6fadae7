"""Which columns name a row's arm, task and item, where their cells must settle what their names leave open.

Each rule keeps two arms from being pooled, two items from being merged, or a repeat from counting as new evidence.
"""

from gate.errors import GateError
from gate.items import ARM, CONTENT, ITEM, POSITION, TASK, Labels, labels
from gate.items.keys import count_distinct
from gate.readers.table.columns import NAMES, SUCCESSES, SUITE, TRIALS, Columns

ROLES = (ARM, TASK, SUITE, ITEM, CONTENT, POSITION)
START = 10_000
_VERSIONS = ("version", "model_version", "prompt_version", "branch", "experiment", "provider", "run_name", "config")
_ROW_IDS = ("sample_id", "uid", "id")
INPUTS = ("prompt", "input", "query", "test", "case", "case_name", "scenario")
_DATA_SETS = ("dataset", "benchmark", "subset", "subject")
_ENVIRONMENTS = ("env", "env_id", "env_name", "environment")
_ANSWERS = ("completion", "solution")
_REPEATS = ("repeat", "repetition", "rep", "retry", "attempt", "epoch")
_STEPS = ("step", "step_idx", "step_index", "t", "timestep", "time_step", "frame", "frame_index")


class Identity:
    """`roles` are the label columns by name alone, until `settle` has seen the cells of those in `wanted`."""

    def __init__(self, found: Columns) -> None:
        self.found, self.size = found, 0
        self.attempts = not found.is_wide and SUCCESSES not in found.roles
        self.roles = {role: found.roles[role] for role in ROLES if role in found.roles}
        self.notes: list[str] = []
        self.cells: dict[int, Labels] = {}
        self.spare: dict[str, list[int]] = {ARM: [], TASK: [], ITEM: []}
        if found.alone and not found.is_wide:
            self.spare[ARM] = self._spare(ARM, *NAMES[ARM], *_VERSIONS, unasked=True)
        if self.attempts and self._name(ITEM) in _ROW_IDS:
            self.spare[ITEM] = self._spare(ITEM, *NAMES[ITEM])
        elif self.attempts and ITEM not in self.roles and self._name(POSITION) in ("", "trial", "trial_id"):
            self.spare[ITEM] = self._spare(ITEM, *INPUTS)
        if not self.roles.keys() & {TASK, SUITE} and (self.roles.keys() & {ITEM, POSITION} or self.spare[ITEM]):
            episodes = "seed" in self._name(ITEM) or not (ITEM in self.roles or self.spare[ITEM])
            self.spare[TASK] = self._spare(TASK, *_DATA_SETS, *_ENVIRONMENTS * episodes)
        # One epoch for all of an arm's rows is that of its checkpoint, unless another file could repeat them unseen.
        traced = ITEM not in self.roles and (found.alone or POSITION in self.roles)
        self.names = self._spare(ITEM, "name", unasked=True) if ITEM not in self.roles and self.attempts else []
        self.epochs = self._spare(ITEM, "epoch", unasked=True) if traced and not found.is_wide else []

    @property
    def wanted(self) -> set[int]:
        spares = (index for spare in self.spare.values() for index in spare)
        return {*self.roles.values(), *self.names, *self.epochs, *spares}

    def settle(self, cells: dict[int, Labels], size: int) -> None:
        self.cells, self.size = cells, size
        self.roles = {role: index for role, index in self.roles.items() if role == ARM or _filled(cells[index])}
        self._arm()
        if ITEM not in self.found.mapped:
            self._run_seed()
            if self.attempts and not self._task_as_item():
                self._item()
        self._task()
        if ITEM not in self.roles and not self.found.is_wide:
            self._refuse_repeats()
        self._note_doubts()

    def _arm(self) -> None:
        if self.spare[ARM] and self._count(*self._of(ARM)) == 1:
            self._take(ARM, [index for index in self.spare[ARM] if self._count(index) > 1])

    def _run_seed(self) -> None:
        """One seed for all of an arm's rows seeded the run; it does not name a scene."""
        if "seed" not in self._name(ITEM):
            return
        arm = self._of(ARM)
        if self._repeats(*arm) and self._fixes(arm, self.roles[ITEM]):
            del self.roles[ITEM]

    def _task_as_item(self) -> bool:
        """As in HumanEval, where `task_id` names a problem and each row is one attempt at it."""
        if TASK not in self.roles or SUITE in self.roles or TASK in self.found.request.columns:
            return False
        answered = self._name(TASK) == "task_id" and self._spare(TASK, *_ANSWERS)
        if answered and self._name(ITEM) in ("", "sample_id", "seed"):
            self.roles.pop(POSITION, None)
        elif self.roles.keys() & {ITEM, POSITION} or self.size < 2 or self._repeats(*self._of(ARM, TASK)):
            return False
        self.roles[ITEM] = self.roles.pop(TASK)
        return True

    def _item(self) -> None:
        """An id that is new in every row may only number the rows. A few equal questions do not show that it does.

        Beside a trial number, an input is the item only if the number restarts, and so counts its repeats.
        """
        spare = [index for index in self.spare[ITEM] if self._count(index) > 1]
        if spare and ITEM in self.roles:
            numbers_rows = not self._repeats(self.roles[ITEM])
            spare = [i for i in spare if numbers_rows and 3 * self._count(*self._of(TASK), i) <= 2 * self.size]
        elif spare and POSITION in self.roles:
            spare = spare if self._repeats(*self._of(ARM, SUITE, TASK, POSITION), *self.spare[TASK]) else []
        self._take(ITEM, spare)

    def _task(self) -> None:
        if self.spare[TASK] and self.roles.keys() & {ITEM, POSITION}:
            keys = self._of(ARM, ITEM if ITEM in self.roles else POSITION)
            self._take(TASK, [index for index in self.spare[TASK] if self._count(*keys, index) > self._count(*keys)])

    def _refuse_repeats(self) -> None:
        header = self.found.grid.header
        for index in self._spare(ITEM, *_REPEATS, unasked=True):
            if index in self.epochs and self._fixes(self._of(ARM), index):
                continue
            raise GateError(
                f"{self.found.grid.shown}: '{header[index]}' counts repeats, but no column says of which item. Name it"
                " with --map item=COLUMN, or give --map item= if every row is a new item."
            )
        keys = self._of(ARM, SUITE, TASK)
        for index in self.names:
            if not self._fixes(keys, index) and self._repeats(*keys, index):
                raise GateError(
                    f"{self.found.grid.shown}: rows share a '{header[index]}', which may be an item that was repeated."
                    f" Say what it is with --map item={header[index]}, task={header[index]} or arm={header[index]}, or"
                    " give --map item= if every row is a new item."
                )
        for index in self._spare(ITEM, *_STEPS, unasked=True):
            if POSITION in self.roles and self._repeats(*self._of(ARM, SUITE, TASK, POSITION)):
                raise GateError(
                    f"{self.found.grid.shown}: an episode has a row for each '{header[index]}', and these are not"
                    " separate attempts. Keep each episode's last row, or give --map item= if every row is a new item."
                )

    def _note_doubts(self) -> None:
        """Say how n was counted, where the table could mean another. Its start is enough to show that."""
        found, role = self.found, ITEM if ITEM in self.roles else POSITION
        if TRIALS in found.roles and not found.roles.keys() & {SUCCESSES, ITEM, POSITION}:
            self.notes.append(
                f"Each row is one item, whatever its '{found.grid.header[found.roles[TRIALS]]}'. For counts, give each"
                " arm its own rows, with whole numbers under 'successes' and 'n'."
            )
        if role not in self.roles or ITEM in found.mapped or found.request.columns:
            return
        name, keys = found.grid.header[self.roles[role]], self._of(ARM, SUITE, TASK, role)
        counts = role == ITEM and SUCCESSES in found.roles
        if not counts and self._count(*keys, rows=START) == min(START, self.size):
            return
        others = "if they belong to other tasks or arms, --map task=COLUMN or arm=COLUMN."
        if role == POSITION and not found.is_wide:
            self.notes.append(
                f"Rows with one '{name}' count apart. If they repeat an item, give --map item=COLUMN; {others}"
            )
        elif not self._spare(ITEM, *_REPEATS):
            self.notes.append(f"Rows with one '{name}' count as one item. If each is new, give --map {role}=; {others}")

    def _take(self, role: str, choices: list[int]) -> None:
        """Give the role to the first of these columns that has no empty cell."""
        index = next((index for index in choices if self.cells[index].codes.min(initial=0) >= 0), None)
        if index is not None:
            self.roles[role] = index
            name = self.found.grid.header[index]
            self.notes.append(f"The column '{name}' is read as the {role}; --map {role}=COLUMN names another.")

    def _spare(self, role: str, *names: str, unasked: bool = False) -> list[int]:
        """The columns of these names that nothing else uses, unless the user has said which column has the role.

        With `unasked`, a column that `--cluster`, `where` or `by` names is in use too.
        """
        found, request = self.found, self.found.request
        if role in found.mapped:
            return []
        spoken = {*found.roles.values(), *found.mapped.values(), *map(found.find, request.named_metrics)}
        spoken |= set(map(found.find, request.columns)) if unasked else set()
        return [index for name in names for index, own in enumerate(found.names) if own == name and index not in spoken]

    def _name(self, role: str) -> str:
        return self.found.names[self.roles[role]] if role in self.roles else ""

    def _of(self, *roles: str) -> list[int]:
        return [self.roles[role] for role in roles if role in self.roles]

    def _count(self, *columns: int, rows: int | None = None) -> int:
        """The distinct combinations of these columns' cells, in the first `rows` rows."""
        size = min(rows or self.size, self.size)
        return count_distinct(labels.key((self.cells[index].codes[:size] for index in columns), size))

    def _repeats(self, *columns: int) -> bool:
        """Whether two rows agree in these columns. The start of a long table usually shows it."""
        return any(self._count(*columns, rows=rows) < min(rows, self.size) for rows in (START, self.size))

    def _fixes(self, columns: list[int], other: int) -> bool:
        """Whether rows that agree in these columns agree in the other."""
        return all(self._count(*columns, other, rows=n) == self._count(*columns, rows=n) for n in (START, None))


def _filled(column: Labels) -> bool:
    return bool(column.codes.max(initial=-1) >= 0)
