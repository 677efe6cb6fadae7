"""promptfoo's output, versions 1 to 3. An arm is a provider with a prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from gate.formats import json_text
from gate.formats.file import ResultFile
from gate.items import ARM, CACHED, CONTENT, DRAW, ITEM, Labels, Run, labels, runs
from gate.readers.attempts import Attempts
from gate.readers.part import SUCCESS, Part, Request

CRASHED = 2
_PATHS = (("results", "results"), ("results",))
_SET_AT_RUN_TIME = re.compile(r"__.*|_conversation|sessionIds?")
_NEEDS_NO_JUDGE = re.compile(
    r"(not-)?(equals|i?contains.*|is-.*|regex|starts-with|javascript|python|ruby|webhook|cost|latency|levenshtein"
    r"|rouge-.|[bg]leu|meteor|perplexity.*|finish-reason|word-count|assert-set)"
)
_PLACE = re.compile(r"://|^(exec|python|golang|ruby):")
_SHORT_LABEL = re.compile(r"[\w./-]{1,60}(?=$|(?<=\.\w\w): |(?<=\.\w{3}): |(?<=\.\w{4}): )|[\w -]{1,30}$")


def recognises(file: ResultFile) -> bool:
    rows = [file.first_record, *(row for path in _PATHS for row in json_text.elements(file.document, path)[:1])]
    results = file.document.get("results")
    return (isinstance(results, dict) and {"results", "stats"} <= results.keys()) or any(map(_is_row, rows))


def _is_row(row: object) -> bool:
    if not isinstance(row, dict):
        return False
    return SUCCESS in row and isinstance(row.get("prompt"), dict) and bool(row.keys() & {"vars", "testCase"})


def rows_in(file: ResultFile) -> Iterator[dict[str, Any]]:
    if "results" not in file.document:
        return file.records()
    return file.each(*_PATHS[isinstance(file.document["results"], list)])


def variables_of(row: dict[str, Any]) -> dict[str, Any]:
    given = (row.get("testCase") or {}).get("vars") or row.get("vars") or {}
    return {name: value for name, value in given.items() if not _SET_AT_RUN_TIME.fullmatch(name)}


def read(file: ResultFile, request: Request) -> Part:
    attempts, columns, tests, unchecked = Attempts(file.shown), [], [], 0
    replies: list[tuple[int, bool]] = []
    judges: dict[str, set[str]] = defaultdict(set)
    for row in rows_in(file):
        test = row.get("testCase") or {}
        variables = variables_of(row)
        description = test.get("description") or row.get("description")
        words = " ".join(labels.text(description or ", ".join(map(labels.text, variables.values())))[:200].split())
        item = f"{words[:60]} ({labels.digest(description, variables)[:10]})".lstrip()
        content = labels.digest(_assertions(test), test.get("threshold")) if test else None
        known = (test.get("metadata") or {}) | variables
        attempts.add({name: known.get(name) for name in request.columns} | {ITEM: item, CONTENT: content}, _scores(row))
        for judge in _judges(test, test.get("options") or {}):
            judges[runs.key(runs.JUDGE, f"test {labels.digest(description, variables, content)[:10]}")].add(judge)
        tests.append((item, content))
        columns.append(_column(row))
        response = row.get("response") or {}
        replies.append((hash((columns[-1], item, labels.text(response.get("output")))), bool(response.get("cached"))))
        unchecked += _is_unchecked(row)
    if not attempts.size:
        raise file.error("this promptfoo file has no results. Check that the evaluation ran to its end.")
    found = attempts.labels() | {ITEM: _items(tests)}
    if (arms := _arms(columns)).names:
        found[ARM] = arms
    if cached := any(cached for _, cached in replies):
        found[DRAW] = _draws(replies)
    metrics, notes = attempts.metrics(), []
    if unchecked:
        problem = f"{file.shown}: {unchecked:,} of {attempts.size:,} results have no assertion, so they are unscored."
        notes.append(problem)
        if unchecked == attempts.size:
            metrics |= dict.fromkeys((SUCCESS, "score"), f"{problem} Give the tests an `assert`.")
    run = Run(settings={key: ", ".join(sorted(own)) for key, own in judges.items()}, cached=cached)
    named = dict(zip(arms.codes.tolist(), columns, strict=True))
    return Part(
        metrics=metrics,
        labels=found,
        notes=tuple(notes),
        ids_are_text=True,
        runs={
            arms.names[code] if code >= 0 else "": (replace(run, id=_run_id(file, column)),)
            for code, column in named.items()
        },
    )


def _run_id(file: ResultFile, column: tuple[str, int, str]) -> str | None:
    """One evaluation runs all of its arms, and none is a copy of another."""
    own = labels.text(file.document.get("evalId"))
    return f"{own} {labels.digest(column)[:8]}" if own else None


def _draws(replies: list[tuple[int, bool]]) -> Labels:
    """A cached reply is one attempt however often it is served, and is one with the reply that filled the cache."""
    fresh, replayed = ({reply for reply, cached in replies if cached is kind} for kind in (False, True))
    draws = {reply: "repeated" if reply in fresh else CACHED for reply in replayed}
    return labels.encode(draws.get(reply) for reply, _ in replies)


def _is_unchecked(row: dict[str, Any]) -> bool:
    """promptfoo calls any reply to such a test a success."""
    return bool((row.get("gradingResult") or {}).get("reason") == "No assertions")


def _judges(holder: dict[str, Any], options: dict[str, Any]) -> Iterator[str]:
    """Who grades each assertion. promptfoo has already put `defaultTest` and `--grader` into a test's `options`."""
    for each in holder.get("assert") or []:
        yield from _judges(each, options)
        if not _NEEDS_NO_JUDGE.fullmatch(labels.text(each.get("type"))):
            judge = _provider(each.get("provider") or options.get("provider")) or runs.DEFAULT_JUDGE
            prompt = each.get("rubricPrompt") or options.get("rubricPrompt")
            yield f"{judge} with {runs.fingerprint(prompt)}" if prompt else judge


def _provider(provider: Any) -> str:
    """Its id, without a configuration or an address, which may hold keys, or the folder of the checkout."""
    if not isinstance(provider, dict):
        name = labels.text(provider)
        return re.split(r"[/\\@]", name.partition("?")[0].rstrip("/"))[-1] if _PLACE.search(name) else name
    kinds = (_provider(provider.get(kind)) for kind in ("text", "embedding", "classification", "moderation"))
    named = _provider(provider.get("id") or provider.get("modelName")) or "+".join(filter(None, kinds))
    model = (provider.get("config") or {}).get("model")
    return f"{named} {model}" if isinstance(model, str) else named


def _assertions(test: dict[str, Any]) -> list[Any]:
    keys = ("type", "value", "threshold", "weight", "transform")
    return [[*map(each.get, keys), _assertions(each)] for each in test.get("assert") or []]


def _scores(row: dict[str, Any]) -> dict[str, object]:
    """`error` is also set when an assertion fails, so it marks a crash only if nothing was graded."""
    grading = row.get("gradingResult") or {}
    parts = [grading, *(grading.get("componentResults") or [])]
    ungraded = not row[SUCCESS] and any(((part or {}).get("metadata") or {}).get("graderError") for part in parts)
    crashed = row.get("error") and not grading and not row.get("failureReason")
    if "gradingResult" not in row and "failureReason" not in row:
        crashed = crashed and (row.get("response") or {}).get("output") is None
    if row.get("failureReason") == CRASHED or crashed or ungraded:
        return {SUCCESS: None}
    response = row.get("response") or {}
    own = (
        dict.fromkeys((SUCCESS, "score")) if _is_unchecked(row) else {SUCCESS: row[SUCCESS], "score": row.get("score")}
    )
    tokens = (response.get("tokenUsage") or {}).get("total")
    spent = {"latency_ms": row.get("latencyMs"), "cost": row.get("cost")} | ({"tokens": tokens} if tokens else {})
    if response.get("cached"):
        spent = dict.fromkeys(spent)
    return own | spent | (row.get("namedScores") or {}) | own


def _items(tests: list[tuple[str, str | None]]) -> Labels:
    """`testIdx` changes with each repeat and edit, so a test is its variables. Assertions tell equal ones apart."""
    variants = Counter(item for item, _ in set(tests))
    return labels.encode(item if variants[item] == 1 else f"{item} {content}" for item, content in tests)


def _column(row: dict[str, Any]) -> tuple[str, int, str]:
    provider, prompt = row.get("provider") or {}, row.get("prompt") or {}
    name = provider if isinstance(provider, str) else provider.get("label") or provider.get("id") or ""
    label = labels.text(prompt.get("label") or prompt.get("display"))
    short = _SHORT_LABEL.match(label)
    if "promptIdx" in row:
        return name, int(row["promptIdx"]), short[0] if short else ""
    return name, -1, short[0] if short else f" {labels.digest(label)}"


def _arms(columns: list[tuple[str, int, str]]) -> Labels:
    """The provider; where it has several prompts, also the prompt's label, or its number if that is no short name."""
    by_provider = defaultdict(list)
    for column in sorted(set(columns)):
        by_provider[column[0]].append(column)
    names = {}
    for provider, own in by_provider.items():
        labelled = len({label for *_, label in own if label[:1].strip()}) == len(own)
        for number, column in enumerate(own):
            prompt = column[2] if labelled else f"prompt{number}"
            names[column] = "/".join(filter(None, (provider, prompt))) if len(own) > 1 else provider
    return labels.encode(map(names.get, columns))
