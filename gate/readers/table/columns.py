"""The role of each column of a table, from its exact name or from the user."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property

from gate.errors import GateError, unknown
from gate.formats import scores
from gate.formats.grid import Grid
from gate.items import ARM, CONTENT, ITEM, POSITION, TASK, Labels, labels
from gate.items.runs import JUDGE
from gate.items.veil import is_phrase, is_sentence
from gate.readers import known
from gate.readers.known import SCORE, plain
from gate.readers.part import FILE, SUCCESS, Request
from gate.readers.question import JOINED, LISTS, Preview

SUITE, SUCCESSES, TRIALS, METRIC, UNIT, ERROR = "suite", "successes", "n", "metric", "unit", "error"
ID, SEED, REPEAT, INPUT, OUTPUT, NOTE = "id", "seed", "repeat", "input", "output", "note"
IGNORED, CLUSTER = "ignored", "cluster"
_NAMES = {
    ARM: "arm policy_id policy model_id model model_name policy_name system variant agent method algorithm checkpoint",
    TASK: "task task_id task_name",
    SUITE: "suite task_group",
    ITEM: "item item_id doc_id question_id instance_id example_id case_id test_id scenario_id scene_id problem_id"
    " query_id qid prompt_id",
    ID: "id uid sample_id",
    SEED: "episode_seed env_seed seed",
    CONTENT: "content_hash doc_hash item_hash",
    POSITION: "position episode episode_idx episode_ix episode_index episode_id trial trial_id rollout index idx",
    REPEAT: "repeat repetition rep attempt epoch run run_id",
    INPUT: "question problem instance test_case test_name input prompt query instruction text",
    OUTPUT: "output response answer completion prediction expected reference target reason explanation"
    " actual_output expected_output ground_truth reasoning",
    JUDGE: "judge_model grader_model",
    ERROR: "error error_message exception",
    NOTE: "note notes comment comments timestamp created_at date label_source manifest_id unnamed_0 unnamed_0_1",
    SUCCESS: known.SUCCESS_NAMES,
    SUCCESSES: "success_count n_success n_successes num_success num_successes n_passed n_correct num_correct successes",
    TRIALS: "n episodes n_episodes num_episodes episodes_used trials n_trials num_trials n_samples num_samples"
    " rollouts n_rollouts num_rollouts attempts total count",
    METRIC: "metric metric_name scorer",
    UNIT: "unit units",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
_ROLES = {name: role for role, names in NAMES.items() for name in names}
QUESTIONS = ("question", "problem")
ANSWERS = ("expected", "expected_output", "ground_truth")
VALUES = (SCORE, "value", "result")
"""Columns that hold a number and do not say of what."""
_KEY = re.compile(r"(^|_)(id|idx|seed)$")


def role(name: str) -> str | None:
    """The role that a name gives a column. Listed metrics, companions apart, have the role `score`."""
    if spelled := _ROLES.get(plain(name)):
        return spelled
    return SCORE if plain(name) in VALUES or (known.meaning(name) and not known.is_companion(name)) else None


def names_text(name: str) -> bool:
    """Whether this is a listed name of an input, an output or an error."""
    return role(name) in (INPUT, OUTPUT, ERROR)


def is_listed(name: str) -> bool:
    return bool(role(name) or known.meaning(name))


class Columns:
    """of: the role of each column. One with none, None, is a metric or else must be asked about.
    roles: the column that fills each role, where several could.
    alone: no other table holds an arm.
    """

    def __init__(self, grid: Grid, request: Request, *, alone: bool) -> None:
        self.grid, self.request, self.alone = grid, request, alone
        self.names = [plain(name) for name in grid.header]
        self.mapped = {
            name: self._mapped(name, column) for name, column in request.map.items() if name not in (*LISTS, "total")
        }
        self.given = {_ROLES.get(plain(name), name): index for name, index in self.mapped.items()}
        for weaker in self.given.keys() & {ID, SEED}:
            self.given.setdefault(ITEM, self.given[weaker])
        self.named = {name: index for name in request.named_metrics if (index := self.find(name)) is not None}
        self.ignored = self.listed("ignore")
        self.values = cache(self._values)
        self.of = [self._role(index) for index in range(len(self.names))]
        self.roles = {each: index for each in NAMES if (index := self._filling(each)) is not None}
        self._settle_counts()

    def _role(self, index: int) -> str | None:
        listed = _ROLES.get(self.names[index])
        if given := [each for each, column in self.given.items() if column == index]:
            return given[-1] if given[-1] in NAMES else None
        if index in self.named.values():
            return listed if listed in (SUCCESS, SUCCESSES) else None
        if index in self.ignored or (listed and listed != SUCCESS and listed in self.given):
            return IGNORED
        if index in map(self.find, self.request.clusters) and listed in (None, REPEAT, TRIALS):
            return CLUSTER
        if listed == ERROR and self.values(index) and self.is_numeric(index):
            return None
        return listed if self.grid.header[index].strip() else NOTE

    def _filling(self, role: str) -> int | None:
        if role in self.given:
            return self.given[role]
        for index in sorted(self.having(role), key=lambda index: NAMES[role].index(self.names[index] or NOTE)):
            return self.find(self.names[index]) if role != NOTE else index
        return None

    def _settle_counts(self) -> None:
        """A table has counts if it has a column of successes and one of trials. Apart, they are just numbers."""
        roles = self.roles
        if TRIALS in self.given and SUCCESS in roles:
            roles.setdefault(SUCCESSES, roles[SUCCESS])
        if SUCCESSES in roles and TRIALS in roles and (SUCCESS not in roles or self.given.keys() & {SUCCESSES, TRIALS}):
            return
        if SUCCESSES in roles:
            roles.setdefault(SUCCESS, roles.pop(SUCCESSES))
        self.of = [None if each in (SUCCESS, SUCCESSES, TRIALS) else each for each in self.of]

    def having(self, *roles: str | None) -> list[int]:
        return [index for index, each in enumerate(self.of) if each in roles]

    def _mapped(self, name: str, column: str) -> int | None:
        if not is_listed(name) and name not in (*self.request.metrics, *self.request.columns):
            raise GateError(f"--map {name}={column}: {unknown('name', name, [*NAMES, *LISTS, SCORE, 'policy_id'])}")
        index = self._in_header(column) if column else None
        if column and index is None and (name, column) != (TASK, FILE):
            raise GateError(f"{self.grid.shown}: --map {name}={column}: {unknown('column', column, self.grid.header)}")
        return index

    def listed(self, name: str) -> list[int]:
        """The columns of `--map ignore=` or `arms=`. A name may itself hold a separator, so the longest is taken.

        A file may lack a column that is ignored. If that was a slip, the column that was meant is still asked about.
        """
        rest, found = self.request.map.get(name, ""), []
        while rest:
            ends = [match.start() for match in re.finditer(f"[{JOINED},]|$", rest)]
            end = next((end for end in reversed(ends) if rest[:end] in self.grid.header), ends[0])
            column, rest = rest[:end].strip(), rest[end + 1 :]
            if (index := self._in_header(column)) is not None:
                found.append(index)
            elif name == "arms":
                raise GateError(f"{self.grid.shown}: --map arms=: {unknown('column', column, self.grid.header)}")
        return found

    def find(self, name: str) -> int | None:
        """The column that a name means: through the map, as it is spelled, or in another letter case."""
        return self.mapped[name] if name in self.mapped else self._in_header(name)

    def _in_header(self, name: str) -> int | None:
        spelled = plain(name)
        found = [index for index, own in enumerate(self.grid.header) if own == name]
        found = found or [index for index, own in enumerate(self.names) if own and own == spelled]
        if len(found) > 1:
            raise GateError(
                f"{self.grid.shown}: {len(found)} columns are named '{name}'. Rename or remove all but one."
            )
        return found[0] if found else None

    def title(self, index: int) -> str:
        """The name that gives a column its meaning: its own, unless the map gives it a listed one."""
        renamed = (name for name, column in self.mapped.items() if column == index and name != SCORE)
        return next(filter(known.meaning, renamed), self.grid.header[index])

    @cached_property
    def _cells(self) -> list[Counter[str]]:
        return [Counter(row[index].strip() for row in self.grid.sample) for index in range(len(self.names))]

    def _values(self, index: int) -> list[float | None]:
        """The first cells of a column that hold anything. None is one that is no score."""
        found = []
        for cell, times in self._cells[index].items():
            value = scores.number(cell)
            if value is None:
                value = scores.number(cell, ",")
            if value == value:
                found += [value] * times
        return found

    def is_numeric(self, index: int) -> bool:
        """Whether most of the first cells are scores, or none is filled. The others are refused by row."""
        values = self.values(index)
        return 2 * values.count(None) < len(values) or not values

    def is_key(self, index: int) -> bool:
        return bool(_KEY.search(self.names[index]))

    def is_known(self, index: int) -> bool:
        return known.meaning(self.title(index)) is not None

    def measures(self) -> list[int]:
        """The columns of numbers or verdicts that play no role, and by which no check picks its rows."""
        slices = set(map(self.find, self.request.columns))
        return [
            i
            for i in self.having(None)
            if i not in slices and (self.is_known(i) or (self.is_numeric(i) and not self.is_key(i)))
        ]

    def stating_the_item(self) -> list[str]:
        """The names of its question and any expected answer. An input or a prompt may hold what is under test."""
        free = [self.names[index] for index in self.having(INPUT, OUTPUT)]
        asked, expected = ([name for name in names if name in free][:1] for names in (QUESTIONS, ANSWERS))
        return asked and asked + expected

    def could_label(self, index: int) -> bool:
        """Text and whole numbers could name an item, a task or an arm. Verdicts and fractions could not."""
        if self.is_known(index):
            return False
        values = self.values(index)
        if self.is_key(index) or not self.is_numeric(index):
            return True
        return not set(values) <= {0, 1} and all(value is None or value % 1 == 0 for value in values)

    def may_be_input(self, index: int) -> bool:
        """Inputs and outputs may be secret, and so may text under a name that is neither listed nor that of an id."""
        if listed := _ROLES.get(self.names[index]):
            return listed in (INPUT, OUTPUT, ERROR) and self.of[index] is not None
        return bool(self.names[index]) and not self.is_key(index) and not self.is_numeric(index)

    def holds_text(self, index: int) -> bool:
        """Even under the name of an id or a task, a sentence is an input."""
        return self.may_be_input(index) or any(map(is_sentence, self._cells[index]))

    def preview(self, read: Mapping[int, Labels]) -> list[Preview]:
        """`read` has whole columns, where the first rows would show just one arm."""
        found = []
        for index, name in enumerate(self.grid.header):
            cells = [cell for cell in self._cells[index] if cell]
            if index in read and len(cells) < 4:
                cells = [read[index].names[code] for code in labels.used(read[index])[:4]]
            read_as = self.of[index] or "?"
            if known.is_companion(self.title(index)):
                read_as = "companion"
            elif self.of[index] is None and (index in self.named.values() or self.is_known(index)):
                read_as = "metric"
            found.append(Preview(name[:40], read_as, self._shown(index, cells) if cells else "(empty)"))
        return found

    def _shown(self, index: int, cells: list[str]) -> str:
        """A column of unknown meaning may hold the answers of a secret test set, so no cell is tied to its row."""
        if self.of[index] not in (ARM, TASK, SUITE) and not self.is_known(index) and not self.is_key(index):
            if self.may_be_input(index) or (self.of[index] == NOTE and not self.is_numeric(index)):
                return "(text)"
            if self.of[index] in (None, IGNORED, CLUSTER):
                return _spread([value for value in self.values(index) if value is not None])
        if self.holds_text(index) and (self.names[index] in _ROLES or any(map(is_phrase, cells))):
            return "(text)"
        shortened = [cell if len(cell) <= 16 else f"{cell[:15]}…" for cell in cells[:3]]
        return ", ".join([*shortened, "..."] if cells[3:] else shortened)


def _spread(numbers: list[float]) -> str:
    if not numbers:
        return "(unscored)"
    least, most = min(numbers), max(numbers)
    return f"(always {least:g})" if least == most else f"(from {least:g} to {most:g})"
