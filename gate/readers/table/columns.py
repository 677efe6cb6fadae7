"""What the columns of a table mean."""

import re
from collections.abc import Sequence
from functools import cached_property

from gate.errors import GateError, listing, unknown
from gate.formats import scores
from gate.formats.grid import Grid
from gate.items import ARM, CONTENT, ITEM, POSITION, TASK
from gate.readers.part import FILE, SUCCESS, Request

SUITE, SUCCESSES, TRIALS, SCORE, METRIC = "suite", "successes", "n", "score", "metric"
_NAMES = {
    ARM: "arm policy_id policy model_id model model_name policy_name system variant agent method algorithm checkpoint",
    TASK: "task task_id task_name",
    SUITE: "suite task_group",
    ITEM: "item item_id doc_id question_id instance_id example_id case_id test_id scenario_id scene_id problem_id"
    " query_id qid sample_id uid id question problem instance test_case test_name episode_seed env_seed seed prompt_id",
    CONTENT: "content_hash doc_hash item_hash",
    POSITION: "position episode episode_idx episode_ix episode_index episode_id trial trial_id rollout index idx",
    SUCCESS: "is_correct correct success is_success succeeded successful passed pass resolved solved ok outcome",
    SUCCESSES: "success_count n_success n_successes num_success num_successes n_passed n_correct num_correct successes",
    TRIALS: "n episodes n_episodes num_episodes episodes_used trials n_trials num_trials n_samples num_samples"
    " rollouts n_rollouts num_rollouts attempts total count",
    SCORE: "score acc accuracy exact_match reward sum_reward return episode_return progress result value",
    METRIC: "metric metric_name scorer",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
_ROLES = {name: role for role, names in NAMES.items() for name in names}
_RENAMES = ("run_id", "steps", "wall_clock_s", "label_source", "manifest_id")
_BOOKKEEPING = re.compile(
    r"(^|_)(id|idx|index|seed|epoch|repeat|run|fold|shard|timestamp|date|row|no|unnamed_\d+)$"
    r"|^(notes?|comments?|difficulty|level|)$"
)
_GIVEN = "max_(score|grade|rating)|threshold|expected|reference|gold|ground_truth|possible|confidence"
_GIVEN += "|correct_(answer|option|choice|label)|limit|budget"
_GRADES = ("score", "acc", "accuracy", "exact_match")
_OUTCOME = "success|correct|passed"
_VAGUE = ("return", "progress", "result", "value")
_QUALITY = "score|acc|accuracy|reward|grade|rating|f1|em|bleu|rouge(_?[12l])?|precision|recall|auc|iou|ndcg|mrr"
_QUALITY += f"|{_OUTCOME}"
_COST = "error|loss|latency|duration|elapsed|runtime|time|cost|mae|mse|rmse|wer"
_MEASURE = re.compile(rf"({_QUALITY}|{_COST}|steps)(_.{{1,3}})?")
_VERSION = re.compile(r".*_(old|new|ref|pre|a|b|v\d+)")
_VERDICTS = re.compile("pass(ed)?|fail(ed|ure)?|success|(in)?correct|wrong", re.IGNORECASE)
DURATION = re.compile(r"(^|_)(latency|duration|elapsed|runtime|wall_clock|wall_time)(_|$)")
_TIME_UNIT = re.compile(r"([nuµμm]?s|sec|(nano|micro|milli)?seconds?)(/\w+)?", re.IGNORECASE)
_RATE = re.compile(r"(success|pass)_(rate|pct|percent)|pc_success")


def plain(name: str) -> str:
    """`Policy ID`, `policy-id` and `policyId` are all `policy_id`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", "_", name).lower()).strip("_")


def role(name: str) -> str | None:
    return _ROLES.get(plain(name))


def measure_word(name: str, words: str = f"{_QUALITY}|{_COST}") -> str | None:
    """The word in a plain name that says what it measures."""
    found = re.search(rf"(?:^|_)({words})(?:_|$)", name)
    return found[1] if found else None


class Columns:
    """`roles` maps each role that the table fills to its column. `alone` says that no other table holds an arm."""

    def __init__(self, grid: Grid, request: Request, *, alone: bool) -> None:
        self.grid, self.request, self.alone = grid, request, alone
        self.names = [plain(name) for name in grid.header]
        self.mapped = {name: self._mapped(name, column) for name, column in request.map.items() if name != "total"}
        given = {role(name): index for name, index in self.mapped.items() if role(name)}
        spoken = {*self.mapped.values(), *(self.find(name) for name in request.named_metrics if not role(name))}
        self.roles: dict[str, int] = {}
        for each, names in NAMES.items():
            found = (index for name in names if name in self.names and (index := self.find(name)) not in spoken)
            if (index := given[each] if each in given else next(found, None)) is not None:
                self.roles[each] = index
        if SUCCESS not in given and (SCORE in given or (self.name(SUCCESS) == "ok" and self.name(SCORE) in _GRADES)):
            self.roles.pop(SUCCESS, None)
        self._settle_counts(given)
        score = self.roles.get(SCORE)
        if score is not None and SCORE not in given and self.names[score] in _VAGUE and not self.is_numeric(score):
            del self.roles[SCORE]
        if SCORE not in self.roles or self.roles.keys() & {SUCCESS, SUCCESSES}:
            self.roles.pop(METRIC, None)

    def _settle_counts(self, given: dict[str | None, int | None]) -> None:
        """A table has counts if it has a column of successes and one of trials, and no outcome for each row."""
        roles = self.roles
        if SUCCESS in roles and SUCCESSES not in given:
            roles.pop(SUCCESSES, None)
            cells = [scores.number(row[roles[SUCCESS]]) or 0 for row in self.grid.sample]
            if TRIALS in given or (TRIALS in roles and sum(cell > 1 for cell in cells) * 2 > len(cells)):
                roles[SUCCESSES] = roles[SUCCESS]
        if SUCCESSES in roles and TRIALS in roles:
            roles.pop(SUCCESS, None)
        elif SUCCESSES in roles:
            roles.setdefault(SUCCESS, roles.pop(SUCCESSES))

    def _mapped(self, name: str, column: str) -> int | None:
        known = [*_ROLES, *_RENAMES, *self.request.metrics, *self.request.columns]
        if name not in known and not role(name):
            raise GateError(f"--map {name}={column}: {unknown('name', name, [*NAMES, 'policy_id', 'seed'])}")
        index = self._in_header(column) if column else None
        if column and index is None and (name, column) != (TASK, FILE):
            raise GateError(f"{self.grid.shown}: --map {name}={column}: {unknown('column', column, self.grid.header)}")
        return index

    def name(self, role: str) -> str:
        return self.names[self.roles[role]] if role in self.roles else ""

    def find(self, name: str) -> int | None:
        """The column that a name means: through the map, as it is spelled, or in another letter case."""
        return self.mapped[name] if name in self.mapped else self._in_header(name)

    def _in_header(self, name: str) -> int | None:
        found = [index for index, own in enumerate(self.grid.header) if own == name]
        found = found or [index for index, own in enumerate(self.names) if own and own == plain(name)]
        if len(found) > 1:
            raise GateError(
                f"{self.grid.shown}: {len(found)} columns are named '{name}'. Rename or remove all but one."
            )
        return found[0] if found else None

    def is_numeric(self, index: int) -> bool:
        """Whether most of the first cells are scores. The others are refused by row when the column is read."""
        cells = [cell for row in self.grid.sample if (cell := row[index].strip())]
        values = [value for cell in set(cells) for value in [scores.number(cell)] * cells.count(cell)]
        commas = sum(scores.number(cell, ",") is not None for cell in cells if "," in cell)
        return 2 * (sum(value is not None for value in values) + commas) > len(cells)

    def is_timing(self, index: int) -> bool:
        """By its name, or for a bare `value`, by the cells of a `unit` column."""
        if self.names[index] in _VAGUE and (unit := self.find("unit")) is not None:
            return all(_TIME_UNIT.fullmatch(row[unit].strip()) for row in self.grid.sample)
        return bool(DURATION.search(self.names[index]))

    def _is_binary(self, index: int) -> bool:
        values = {scores.number(row[index]) for row in self.grid.sample}
        return {value for value in values if value == value} <= {0, 1}

    def rivals(self) -> list[int]:
        """The columns that a user could have meant as the metric."""
        if SUCCESS not in self.roles:
            return self.measures()
        named = (i for i in self.measures() if role(self.names[i]) == SUCCESS or self.names[i] in _GRADES)
        return [] if SUCCESS in self.mapped else list(named)

    def measures(self, *, blank: bool = False) -> list[int]:
        """The columns of scores that play no other role. With `blank`, also those that start empty."""
        spoken: set[int | None] = {index for each, index in self.roles.items() if each not in (SUCCESS, SCORE)}
        spoken |= {self.find(name) for name in self.request.columns}
        return [
            index
            for index, name in enumerate(self.names)
            if index not in spoken
            and _ROLES.get(name) in (None, SUCCESS, SCORE)
            and not _BOOKKEEPING.search(name)
            and (self.is_numeric(index) or (blank and not any(row[index].strip() for row in self.grid.sample)))
        ]

    def refuse_rates(self, measures: Sequence[int]) -> None:
        averaged = ("acc", "accuracy") if TRIALS in self.roles else ()
        rates = [self.grid.header[i] for i in measures if _RATE.search(self.names[i]) or self.names[i] in averaged]
        if rates:
            raise GateError(
                f"{self.grid.shown}: '{rates[0]}' is a rate, and an interval needs the counts behind it. Give a row"
                " for each item, or --map successes=COLUMN,n=COLUMN; --metric takes each rate as one observation."
            )

    @cached_property
    def is_wide(self) -> bool:
        """Several columns of numbers are arms, unless the table has arms already or their names show metrics."""
        if self.roles.keys() & {ARM, SUCCESS, SUCCESSES, SCORE} or any(
            self.find(n) is not None for n in self.request.named_metrics
        ):
            return False
        names = [self.names[index] for index in self.arms()]
        telling = _OUTCOME if self.alone else f"{_QUALITY}|{_COST}"
        words = [word for name in names if (word := measure_word(name, f"(?:{telling})$"))]
        if len(names) < 2 or 0 < len(words) == len(set(words)):
            return False
        return not _MEASURE.fullmatch(names[0]) or (self.alone and bool(_VERSION.fullmatch(names[0])))

    def arms(self) -> list[int]:
        """The columns that a wide table would compare. One that counts up from 0 or 1 only numbers the rows."""
        starts = {i: " ".join(row[i].strip() for row in self.grid.sample[:8]) for i in self.measures(blank=True)}
        return [index for index, start in starts.items() if start not in ("0 1 2 3 4 5 6 7", "1 2 3 4 5 6 7 8")]

    def defaults(self) -> list[int]:
        """The successes; else the score; else the qualities and verdicts; else the costs; else the only column left.

        A reward gives way to a column such as `task_success`, since failed episodes run longer and may earn more.
        One such as `max_score` describes the item, and would show every arm to be as good as the baseline.
        """
        if SUCCESS in self.roles:
            return [self.roles[SUCCESS]]
        self.refuse_rates(measures := self.measures())
        if self.name(SCORE) in _GRADES or self.roles.get(SCORE, -1) in self.mapped.values() or METRIC in self.roles:
            return [self.roles[SCORE]]
        shown = [i for i in measures if measure_word(self.names[i], "success") and self._is_binary(i)]
        shown += [self.roles[SCORE]] if SCORE in self.roles else []
        shown += [i for i in self.measures(blank=True) if measure_word(self.names[i], _QUALITY)]
        shown += [i for i in measures if any(_VERDICTS.fullmatch(row[i].strip()) for row in self.grid.sample)]
        only = len(self.names) == len(self.roles) + 1
        shown = shown or [i for i in measures if only or measure_word(self.names[i], _COST)]
        if shown := [i for i in shown if not measure_word(self.names[i], _GIVEN)]:
            return list(dict.fromkeys(shown))
        raise GateError(
            f"{self.grid.shown}: no column of scores was found among: {listing(self.grid.header)}."
            " Name yours with --map success=COLUMN, or with --metric COLUMN."
        )
