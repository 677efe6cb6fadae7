"""The harnesses whose results are a table. Each is declared by what a user would say with --map and --metric."""

import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.formats.file import ResultFile
from gate.formats.grid import Grid
from gate.items import CONTENT, ITEM, TASK, Labels, labels
from gate.items.metric import Metric
from gate.readers import known, table
from gate.readers.part import DEFAULT, JOINED, SUCCESS, Part, Request
from gate.readers.table import ingested
from gate.readers.table.columns import ERROR, Columns

if TYPE_CHECKING:
    from gate.readers.texts import Text

NONE = "(?!)"
HIGHER = Metric(name="", better="higher")
LOWER_RATE = replace(known.RATE, better="lower")
VERDICTS = {"true", "false", "yes", "no"}


class Sheet(Struct, frozen=True, kw_only=True):
    """Each string is a pattern for the whole name of a column.

    signs: the format is claimed if, for one of these, every pattern has a column.
    roles: as in --map. A role is given only if just one column fits.
    scorers: the metrics. The pattern's group is the scorer's name.
    meanings: those of the harness's own scorers. The first that the file has is the default metric.
    verdicts: the format says that yes and true are a pass.
    input, expected, output, error, reason: the texts. A reason is named as its scorer is, up to the last `/`.
    content: what must agree between arms, where an item can be edited and keep its id.
    ignore: its other columns.
    """

    signs: tuple[tuple[str, ...], ...]
    roles: Mapping[str, str]
    scorers: str
    meanings: Mapping[str, Metric]
    verdicts: bool = False
    input: str
    expected: str
    output: str
    error: str = NONE
    reason: str = NONE
    content: str = NONE
    ignore: str = NONE

    def claims(self, header: Collection[str]) -> bool:
        return any(all(_matching(pattern, header) for pattern in sign) for sign in self.signs)

    def read(self, file: ResultFile, request: Request) -> Part:
        from gate.readers import harness

        grid = table.grid_of(file)
        stated = replace(request, map=self._map(grid.header, request.map), baseline=None)
        scorers = self._scorers(Columns(grid, stated, alone=file.alone))
        first, points = [DEFAULT] * request.wants_default, []
        if first and not request.map.keys() & {SUCCESS, known.SCORE} and grid.sample:
            if not scorers:
                raise file.error("no scorer's column holds numbers or verdicts. Check that the scorers ran.")
            first = list(scorers)[:1]
            # MLflow writes what was expected as it writes a verdict.
            custom = [name for name in scorers if self.verdicts and not self._listed(name)]
            points = harness.headline_points(scorers, request, custom)
        # A column that the format marks as a scorer's labels no row, whether it holds scores or words.
        marked = [name for name in _matching(self.scorers, grid.header) if self._stem(name) != name]
        words = [name for name in marked if name not in scorers and not known.is_companion(self._stem(name))]
        own = [name for name in scorers if name in marked or self._listed(name)]
        stated = replace(
            stated,
            metrics=tuple(dict.fromkeys([*first, *request.named_metrics, *own])),
            map={**stated.map, "ignore": JOINED.join(filter(None, [stated.map["ignore"], *words]))},
        )
        part = table.interpret(grid, stated, alone=file.alone)
        texts = _matching(f"{self.input}|{self.expected}|{self.output}", grid.header)
        return replace(
            part,
            meanings={**part.meanings, **{name: scorers[name] for name in part.metrics if name in scorers}},
            labels={**self._content(file, part), **part.labels},
            points=[*points, *part.points],
            preview=[replace(each, values="(text)") if each.name in texts else each for each in part.preview],
            ids_are_text=part.ids_are_text or stated.map.get(ITEM) in texts,
            text_labels=part.text_labels.union(texts, (role for role, name in stated.map.items() if name in texts)),
        )

    def texts(self, file: ResultFile, records: Collection[int], request: Request) -> Mapping[int, "Text"]:
        from gate.readers.table.cell_texts import whole_rows
        from gate.readers.texts import Text

        found = {}
        for number, row in whole_rows(file, records):
            reasons = {name.rpartition("/")[0]: cell for name, cell in _cells(self.reason, row).items()}
            found[number] = Text.of(
                input=_cells(self.input, row),
                expected=_cells(self.expected, row),
                output=_cells(self.output, row),
                error=_cells(self.error, row),
                reasons={name: reasons.get(name.rpartition("/")[0]) for name in _matching(self.scorers, row)},
            )
        return found

    def _map(self, header: Collection[str], given: Mapping[str, str]) -> dict[str, str]:
        """The user's map overrules the format's. Columns that might be the item stay open, and are asked about."""
        fitting = {role: _matching(pattern, header) for role, pattern in self.roles.items() if role not in given}
        roles = {role: names[0] for role, names in fitting.items() if len(names) == 1} | dict(given)
        spared = {*roles.values(), *(name for names in fitting.values() for name in names)}
        own = _matching(f"{self.input}|{self.expected}|{self.output}|{self.reason}|{self.ignore}", header)
        ignored = [name for name in own if name not in spared]
        return roles | {"ignore": JOINED.join(filter(None, [*ignored, given.get("ignore")]))}

    def _content(self, file: ResultFile, part: Part) -> dict[str, Labels]:
        """Rows are streamed, since a column of inputs can be larger than memory."""
        if self.content == NONE or ITEM not in part.labels:
            return {}
        from gate.readers.table.cell_texts import whole_rows

        records = range(part.size) if part.rows is None else set(part.rows.tolist())
        cells = (_cells(self.content, row) for _, row in whole_rows(file, records))
        hashes = (labels.digest({name: labels.text(cell) for name, cell in own.items()}) for own in cells)
        return {CONTENT: labels.encode(hashes)}

    def _scorers(self, found: Columns) -> dict[str, Metric]:
        """The harness's own first, then others by name, since the order of the columns may change between runs."""
        header = found.grid.header
        numeric = {header[index] for index in found.measures() + found.having(SUCCESS)}
        free = [header[index] for index in found.having(None, SUCCESS)]
        names = [name for name in _matching(self.scorers, free) if name in numeric or self._listed(name)]
        names = [name for name in names if not known.is_companion(self._stem(name))]
        names = [name for name in names if not known.is_companion(found.title(header.index(name)))]
        meanings = {name: self._meaning(name, found.grid, header.index(name)) for name in names}
        order = [*self.meanings, None]
        names.sort(key=lambda name: (order.index(self._listed(name)), not meanings[name].better, name))
        return {name: meanings[name] for name in names}

    def _meaning(self, name: str, grid: Grid, index: int) -> Metric:
        if listed := self._listed(name):
            return replace(self.meanings[listed], name=name, said_by="format")
        words = {row[index].strip().lower() for row in grid.sample} - {""}
        if self.verdicts and words and words <= VERDICTS:
            return replace(known.RATE, name=name, said_by="format")
        return replace(known.meaning(self._stem(name)) or Metric(name=name), name=name)

    def _stem(self, name: str) -> str:
        parts = re.fullmatch(self.scorers, name, re.IGNORECASE)
        return parts[1] if parts else name

    def _listed(self, name: str) -> str | None:
        return next((pattern for pattern in self.meanings if _matching(pattern, (name, self._stem(name)))), None)


_RAGAS_RATES = (
    "faithfulness(_with_hhem)?|(llm_|non_llm_|id_based_)?context_(precision|recall)(_with(out)?_reference)?"
    "|context_(entity_recall|utilization|relevance)|answer_(correctness|accuracy)|response_groundedness"
    "|nv_(accuracy|context_relevance|response_groundedness)|(factual_correctness|topic_adherence|rouge_score)(\\(.*\\))?"
    "|(bleu|chrf|summary)_score|exact_match|string_present|non_llm_string_similarity"
    "|agent_goal_accuracy|tool_call_(accuracy|f1)"
)
_RAGAS_COSINES = "answer_relevancy|(answer|semantic)_similarity"
_RAGAS_HARMS = r"noise_sensitivity(_relevant|_irrelevant|\(.*\))?"
_RAGAS_OWN = f"{_RAGAS_RATES}|{_RAGAS_COSINES}|{_RAGAS_HARMS}"

SHEETS = {
    "ragas": Sheet(
        signs=(
            ("user_input", "(retrieved|reference)_contexts"),
            ("user_input", "response|reference", _RAGAS_OWN),
            ("question", "contexts", _RAGAS_OWN),
        ),
        roles={ITEM: "user_input|question"},
        scorers="(.+)",
        meanings={
            "faithfulness": known.RATE,
            _RAGAS_RATES: known.RATE,
            _RAGAS_COSINES: HIGHER,
            _RAGAS_HARMS: LOWER_RATE,
        },
        input="user_input|question",
        expected="reference|ground_truths?",
        output="response|answer|multi_responses",
        ignore=r"((retrieved|reference)_)?context(s|_ids)|rubrics(\..+)?|persona_name|query_(style|length)"
        "|reference_(tool_calls|topics)",
    ),
    "langsmith": Sheet(
        signs=(("example_id", "execution_time", r"(inputs|feedback)\..+"),),
        roles={ITEM: "example_id", ERROR: "error"},
        scorers=r"feedback\.(.+)",
        meanings={"correctness": HIGHER},
        input=r"inputs\..+",
        expected=r"reference\..+",
        output=r"outputs\..+",
        error="error",
        content=r"(inputs|reference)\..+",
    ),
    "mlflow": Sheet(
        signs=(("trace_id", ".+/value"), (r".+/v\d+/score",)),
        roles={ITEM: r"inputs|request(\..+)?", ERROR: "state", "latency_ms": "execution_duration"},
        scorers=r"(.+)/(?:value|v\d+/score)",
        meanings={
            "correctness|equivalence|safety|relevance_to_query|(expectations_)?guidelines|fluency|completeness"
            "|retrieval_(relevance|sufficiency|groundedness)|rouge(1|2|L|Lsum)|bleu": known.RATE,
            "answer_(correctness|similarity|relevance)|faithfulness|relevance": HIGHER,
            r"toxicity/v\d+/score": LOWER_RATE,
        },
        verdicts=True,
        input=r"inputs|request(\..+)?",
        expected="ground_truth|targets?|expected_(response|facts)/value",
        output=r"outputs|response(\..+)?",
        error=".+/error_message",
        reason=".+/(rationale|justification)",
        ignore=r".+/error_(message|code)|trace_id|client_request_id|request_time|spans"
        r"|assessments|(trace|trace_metadata|tags)(\..+)?|token_count",
    ),
    "lighteval": Sheet(
        signs=((r"doc\.id", r"doc\.task_name", r"metric\..+"),),
        roles={ITEM: r"doc\.id", TASK: r"doc\.task_name"},
        scorers=r"metric\.([^.]+)",
        meanings={r"(acc|em|extractive_match|(pass|maj|avg|gpqa_pass)@\w+)(:.*)?": known.RATE},
        input=r"doc\.query",
        expected=r"doc\.choices|doc\.gold_index",
        output=r"model_response\.text",
        ignore=r"(doc|model_response)\..+|metric\..+\..+",
    ),
}


def claimed(file: ResultFile) -> str | None:
    try:
        header = table.grid_of(file).header if table.recognises(file) else []
    except (GateError, ValueError):
        return None
    if ingested.VERSION_COLUMN in header:
        return None
    return next((name for name, sheet in SHEETS.items() if sheet.claims(header)), None)


def _matching(pattern: str, names: Collection[str]) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]


def _cells(pattern: str, row: Mapping[str, object]) -> dict[str, object]:
    return {name: row[name] for name in _matching(pattern, row) if row[name] not in (None, "", [])}
