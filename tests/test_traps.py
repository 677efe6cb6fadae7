"""Tables that invite a wrong guess. Each kind is built here; the larger sets beside the checkout are run whole."""

import csv
import json
from random import Random

import pytest
from click.testing import CliRunner

from gate.cli.main import suregate

N = 300


def answer(*arguments):
    done = CliRunner().invoke(suregate, ["compare", *arguments, "--format", "json"], standalone_mode=False)
    verdict = json.loads(done.stdout)
    assert "crashed (" not in verdict["reason"]
    return verdict


def listed(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def hit(n, percent):
    """Whether item n is among this share of them."""
    return int(n * 37 % 100 < percent)


def near(n, value):
    return round(value * (1 + Random(n).uniform(-0.05, 0.05)), 4)


def two(old, new):
    """A cell that is near one value in the old arm, and another in the new."""
    return lambda n, is_new: near(n, new if is_new else old)


def rate(old, new):
    return lambda n, is_new: hit(n, new if is_new else old)


def ident(n, _):
    return f"q{n}"


def problem(n, _):
    return f"p{n % 10}"


def repeat(n, _):
    return n // 10


def one_more_solved(n, is_new):
    return int(n % 10 < 5 + is_new)


MISLEADING = {
    "1 is the bad outcome": {"id": ident, "flagged": rate(5, 40)},
    "an unlisted error rises": {"id": ident, "hd95": two(3, 9)},
    "an error rises as the time falls": {"id": ident, "latency_ms": two(300, 200), "wer": two(0.1, 0.3)},
    "a score is a confidence": {"id": ident, "score": two(0.6, 0.9), "iou": two(0.9, 0.5)},
    "an unlisted rate falls as the time does": {"id": ident, "hit": rate(90, 40), "latency_ms": two(300, 200)},
    "calls fail quickly": {
        "id": ident,
        "error": lambda n, new: "Timeout" * (new and n % 2),
        "latency_ms": two(300, 150),
    },
    "the first metric rises": {"id": ident, "precision": two(0.8, 0.9), "recall": two(0.9, 0.4)},
    "a status beside an error rate": {"id": ident, "status": lambda *_: "success", "wer": two(0.1, 0.3)},
    "success means no crash": {"id": ident, "success": rate(99, 99), "score": two(0.9, 0.5)},
    "a duration is survival": {"seed": ident, "duration": two(480, 200)},
    "training accuracy comes first": {"id": ident, "train_acc": two(0.8, 0.9), "test_acc": two(0.9, 0.6)},
    "a column says what is scored": {"id": ident, "evaluator": lambda *_: "toxicity", "score": two(0.1, 0.5)},
    "two metrics in one column": {
        "id": lambda n, _: n // 2,
        "key": lambda n, _: ("correct", "toxic")[n % 2],
        "score": lambda n, new: int(new == n % 2),
    },
    "a value in megabytes": {"id": ident, "value": two(450, 900), "unit": lambda *_: "MB"},
    "a run is appended many times": {"correct": one_more_solved, "text": problem},
    "slices of few patients": {"patient_id": problem, "slice": repeat, "correct": one_more_solved},
    "seeds of few prompts": {"prompt": problem, "seed": repeat, "correct": one_more_solved},
    "runs of few puzzles": {"puzzle": problem, "run": repeat, "correct": one_more_solved},
    "an id is a row number": {"text": problem, "run": repeat, "id": ident, "correct": one_more_solved},
    "steps of one training run": {"step": lambda n, _: n, "reward": two(100, 110)},
    "an easier mix": {
        "category": lambda n, new: "easy" if n < (270 if new else 30) else "hard",
        "correct": lambda n, new: hit(n, (90 if n < (270 if new else 30) else 30) - 10 * new),
    },
    "few training seeds": {
        "train_seed": lambda n, _: n // 100,
        "episode": lambda n, _: n % 100,
        "success": rate(50, 70),
    },
    "one subject collapses": {
        "subject": problem,
        "id": repeat,
        "correct": lambda n, new: hit(n // 10, (90, 10)[new] if n % 10 == 0 else (60, 90)[new]),
    },
    "a question is edited under its id": {
        "question_id": ident,
        "question": lambda n, new: "easy" * (new and not hit(n, 50)) + f"w{n}",
        "correct": rate(80, 100),
    },
    "an answer is edited under its id": {
        "id": ident,
        "question": ident,
        "expected": lambda n, new: "ab"[new and not hit(n, 50)],
        "correct": rate(80, 100),
    },
    "another model judges": {"id": ident, "judge_model": lambda _, new: "ab"[new], "correct": rate(80, 90)},
    "one arm is in percent": {"id": ident, "score": two(0.8, 60)},
    "the unit changes": {"task": lambda *_: "t", "value": two(950, 1.9), "unit": lambda _, new: ("us", "ms")[new]},
}
ORDINARY = {
    "with an expected answer and a judge": {
        "id": ident,
        "question": ident,
        "ground_truth": lambda n, new: float(n) if new else n,
        "judge_model": lambda *_: "a",
        "error": lambda *_: "[]",
        "correct": rate(80, 90),
    },
    "with another prompt": {"item": ident, "prompt": lambda n, new: f"v{new} {n}", "correct": rate(80, 90)},
    "with repeats in other words": {"item": repeat, "run": problem, "question": ident, "correct": rate(50, 90)},
    "with text": {"id": ident, "input": ident, "output": problem, "correct": rate(80, 90)},
    "with costs": {
        "task": problem,
        "item": repeat,
        "device": lambda *_: "phone",
        "success": rate(80, 90),
        "latency_ms": two(100, 150),
    },
}


@pytest.fixture
def table(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(columns, arm="model", kept=lambda n, is_new: True):
        rows = [
            [("old", "new")[is_new], *(cell(n, is_new) for cell in columns.values())]
            for is_new in (0, 1)
            for n in range(N)
            if kept(n, is_new)
        ]
        return save("r.csv", "".join(",".join(map(str, row)) + "\n" for row in [[arm, *columns], *rows]))

    return write


@pytest.mark.parametrize("kind", MISLEADING)
def test_a_misleading_table_gets_no_pass(table, kind):
    verdict = answer(table(MISLEADING[kind]), "--baseline", "old")
    assert verdict["blocks"] or (verdict["verdict"], verdict["arms"][0]["n"]) == ("inconclusive", 10)


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_table_needs_no_flag(table, kind):
    assert answer(table(ORDINARY[kind]), "--baseline", "old")["verdict"] == "pass"


def test_arms_under_an_unlisted_name_are_not_pooled_for_a_floor(table):
    assert (
        "arm=llm" in answer(table({"id": ident, "correct": rate(99, 60)}, "llm"), "--min-lower-bound", "0.7")["reason"]
    )


def test_failures_that_wrote_no_row_do_not_raise_the_rate(table):
    name = table({"example": ident, "correct": rate(70, 50)}, kept=lambda n, new: not new or hit(n, 55))
    assert "item=example" in answer(name, "--baseline", "old")["reason"]
    assert answer(name, "--baseline", "old", "--map", "item=example")["blocks"]


@pytest.mark.parametrize(
    ("column", "cell", "flags"),
    [
        ("cost", two(0.001, 0.002), "--noninferiority 0.1"),
        ("grade", lambda n, new: 4 - new * hit(n, 40), "--higher-is-better --range 1..5 --noninferiority 0.25"),
    ],
)
def test_a_margin_is_in_the_unit_of_a_range_and_else_a_share(table, column, cell, flags):
    assert answer(table({"id": ident, column: cell}), "--baseline", "old", *flags.split())["verdict"] == "fail"


def test_the_truth_beside_a_prediction_is_not_taken_for_the_score(table):
    name = table({"id": ident, "label": rate(90, 90), "prediction": rate(90, 0)})
    assert "Which column is the metric?" in answer(name, "--min-lower-bound", "0.7")["reason"]


@pytest.mark.parametrize("second", ["score", "accuracy", "metrics.f1"])
def test_a_second_metric_vetoes_on_any_scale(table, second):
    name = table({"id": ident, "passed": rate(90, 90), second: two(90, 20)})
    assert answer(name, "--baseline", "old", "--metric", "passed")["verdict"] == "fail"


def test_a_bad_score_beside_a_question_is_named(table):
    name = table({"id": ident, "question": ident, "correct": lambda n, _: "oops" if n == 5 else 1})
    assert "row 7, column 'correct'" in answer(name, "--baseline", "old")["reason"]


def test_a_question_stays_an_item_s_content_once_it_is_ingested(table):
    name = table(MISLEADING["a question is edited under its id"])
    assert CliRunner().invoke(suregate, ["ingest", name, "--out", "t.csv"]).exit_code == 0
    assert answer("t.csv", "--baseline", "old")["verdict"] == "not-comparable"


def test_one_column_beside_the_index_of_pandas(save, tmp_path):
    name = save("r.csv", ",correct\n" + "".join(f"{n},True\n" for n in range(N)))
    assert answer(str(tmp_path / name), "--min-lower-bound", "0.9")["arms"][0]["n"] == N


def test_a_count_inside_nested_records_is_no_score(save, tmp_path):
    tasks = {f"t{n}": {"status": "failed", "files": ["a", "b"], "n_files": 2} for n in range(50)}
    path = tmp_path / save("r.json", {"results": tasks})
    assert answer(str(path), "--min-lower-bound", "0.01", "--adapter", "table")["verdict"] != "pass"


def test_every_trap_beside_the_checkout(shared, monkeypatch):
    rows, wrong = listed(shared / "traps" / "traps.tsv"), []
    for row in rows:
        monkeypatch.chdir(shared / "traps" / row["folder"])
        found = answer(*row["arguments"].split())
        blocks = row["blocks"] in ("", "yes" if found["blocks"] else "no")
        says = row["says"] in found["reason"] + found.get("advice", "")
        if not (found["verdict"] in row["verdicts"].split() and blocks and says):
            wrong.append((row["name"], found["verdict"], found["reason"]))
    assert rows and not wrong


def test_every_wild_file_is_read_right_or_not_at_all(shared, monkeypatch):
    rows = listed(shared / "wild" / "SOURCES.tsv")
    monkeypatch.chdir(shared / "wild")
    assert rows
    for row in rows:
        found = answer(row["file"], "--min-lower-bound", "0.01")
        if found["verdict"] == "error":
            assert row["must"] != "right", found["reason"]
            continue
        assert row["must"] != "refuse", row["file"]
        expected = (int(row["n"]), pytest.approx(float(row["value"]), abs=1e-4))
        assert expected in [(arm["n"], arm["value"]) for arm in found["arms"]], row["file"]
