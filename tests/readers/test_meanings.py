"""Which column is judged, which way is better, and on what scale."""

import pytest

from gate.errors import GateError
from gate.items.metric import Metric


def table(columns, *rows):
    return "\n".join([f"item,{columns}", *(f"q{number},{row}" for number, row in enumerate(rows))])


def inspect_log(task, *values):
    samples = [{"id": number, "scores": {"judge": {"value": value}}} for number, value in enumerate(values)]
    return {"status": "success", "eval": {"task": task, "model": "m"}, "samples": samples}


@pytest.mark.parametrize(
    ("columns", "row", "meaning"),
    [
        ("correct,latency_ms,tokens,progress", "1,20,9,0.5", ("success", "higher", 0, 1, None)),
        ("latency_ms,wer", "20,0.5", ("wer", "lower", None, None, None)),
        ("latency_ms", "20", ("latency_ms", "lower", None, None, "ms")),
        ("score,output", "0.5,x", ("score", "higher", 0, 1, None)),
        ("score,evaluator", "0.5,toxicity", ("score", None, 0, 1, None)),
        ("recall@5", "0.5", ("recall_5", "higher", 0, 1, None)),
        ("collision_free", "true", ("collision_free", None, 0, 1, None)),
        ("faithfulness,latency", "0.5,2", ("faithfulness", None, None, None, None)),
        ("cost", "1", ("cost", "lower", None, None, None)),
        ("duration", "0.5", ("duration", None, None, None, None)),
        ("value,unit", "12,ns/op", ("value", "lower", None, None, "ns")),
        ("score,unit", "12,ops/s", ("score", None, None, None, "ops/s")),
    ],
)
def test_a_meaning_comes_from_an_exact_name_or_a_unit(load, save, columns, row, meaning):
    found = load(save("r.csv", table(columns, row)))
    own = found.items.meaning(found.metric)
    assert (own.name, own.better, own.low, own.high, own.unit) == meaning


@pytest.mark.parametrize(
    ("columns", "row", "offered"),
    [
        ("success,f1", "1,0.5", ["success", "f1"]),
        ("max_grade,created_at,api_cost,zork,row_index,latency", "5,1799078143,0.2,0.5,3,2", ["zork", "max_grade"]),
        ("score,f1", ",1", ["score", "f1"]),
    ],
)
def test_of_several_columns_none_is_guessed_and_no_timestamp_id_or_cost_is_offered(asked, save, columns, row, offered):
    point = asked(save("r.csv", table(columns, row))).points[0]
    assert [choice.says["metric"] for choice in point.choices if "metric" in choice.says] == offered


@pytest.mark.parametrize("columns", ["latency,cost", "quality,latency", "trial_index,quality"])
def test_a_companion_is_judged_only_if_it_is_named_or_alone(load, save, columns):
    row = ",".join("good" if name == "quality" else "2" for name in columns.split(","))
    with pytest.raises(GateError, match="--metric COLUMN"):
        load(save("r.csv", table(columns, row)))


def test_counts_under_the_name_of_an_outcome_are_asked_about(answered, save):
    assert answered(save("r.csv", "task,passed,total\nx,2,3\ny,2,2\n")).arms == {"r": (4, 5)}


def test_a_direction_is_asked_only_where_it_is_needed(load, asked, save):
    name = save("r.csv", table("flagged", 1, 0))
    assert [point.about for point in asked(name).points] == ["direction"]
    stated = {"": Metric(name="", better="lower", said_by="user")}
    meaning = load(name, undirected=("",), stated=stated).items.meaning("flagged")
    assert meaning == Metric(name="flagged", better="lower", low=0, high=1, said_by="user")


def test_a_value_outside_its_range_is_a_question_unless_it_is_rounding(load, asked, save):
    assert load(save("r.csv", table("score", "1.0000000000000002", "-1e-12"))).column("score") == [1, 0]
    (point,) = asked(save("r.csv", table("score", 2, 5))).points
    assert (point.about, point.choices[0].says) == ("range", {"range": "1..5"})
    assert load("r.csv", stated={"score": Metric(name="score", low=0)}).items.meaning("score").high is None
    assert asked("r.csv", stated={"": Metric(name="", low=1, high=4)}).points[0].about == "range"


def test_other_metrics_raise_no_question_and_keep_no_meaning_that_their_values_belie(load, save):
    name = save("r.csv", table("correct,f1,precision,zork", "1,0.5,16,0.5"))
    meanings = load(name, metrics=("correct",), undirected=("correct",), every_metric=True).items.meanings
    assert [(each.better, each.high) for each in meanings.values()] == [("higher", 1)] * 2 + [(None, None)] * 2


def test_text_in_an_error_column_leaves_its_row_unscored(load, save):
    name = save("r.csv", table("error,latency_ms", ",300", "None,310", "HTTP 429,2", "crashed,n.a."))
    assert load(name).column("latency_ms") == [300, 310, None, None]
    name = save("r.csv", table("error,success", "wrong,0", ",1"))
    assert load(name, map={"ignore": "error"}).column("success") == [0, 1]
    assert load(save("r.csv", table("error", 0.5, 2))).column("error") == [0.5, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (table("value,unit", "950,us"), table("value,unit", "1.9,ms"), "different units: ms in new.csv, us in old.csv"),
        (table("value,unit", "950,us", "1.9,ms"), table("value,unit", "950,us"), "different units: us, ms"),
        (table("correct", 1), table("passed", 1), "on the same column"),
        (table("score", 0.8), table("score", 63), "old.csv stays inside it"),
    ],
)
def test_arms_are_compared_on_one_column_in_one_unit(load, save, old, new, message):
    with pytest.raises(GateError, match=message):
        load(save("old.csv", old), save("new.csv", new))


def test_tasks_on_different_scales_are_not_averaged(load, asked, save):
    names = save("routing.json", inspect_log("routing", "C", "I")), save("tone.json", inspect_log("tone", 4, 5))
    for stated in ({}, {"": Metric(name="", low=0, high=5)}):
        with pytest.raises(GateError, match="not known to be on one scale"):
            load(*names, stated=stated)
    name = save("r.csv", table("task,reward", "routing,0", "routing,1", "tone,4"))
    assert "Task 'routing' stays in 0..1" in asked(name).points[0].question


def test_only_inspects_letters_say_which_way_is_better(load, asked, save):
    assert load(save("a.json", inspect_log("t", "C", "I"))).items.meaning("judge").better == "higher"
    for values in ((True, False), (0.2, 0.9)):
        assert asked(save("a.json", inspect_log("t", *values))).points[0].about == "direction"


def test_rows_of_several_metrics_are_not_pooled(load, asked, save):
    name = save("r.csv", "id,metric,value\n1,f1,1\n1,bleu,30\n1,tokens,9\n")
    assert [choice.says for choice in asked(name).points[0].choices] == [{"metric": "f1"}, {"metric": "bleu"}]
    assert list(load(name, metrics=("bleu",), every_metric=True).items.metrics) == ["bleu", "f1", "tokens"]


def test_a_format_is_claimed_only_by_its_own_keys(load, save):
    trials = [{"task_id": "a", "trial_name": f"a.{number}", "is_resolved": number < 1} for number in range(2)]
    terminal_bench = {"results": trials, "resolved_ids": ["a"], "unresolved_ids": ["a"]}
    assert load(save("r.json", terminal_bench)).rows("item") == [("a", 1), ("a", 0)]
    with pytest.raises(GateError, match="no per-item results"):
        load(save("jmh.json", [{"benchmark": "b", "mode": "avgt", "primaryMetric": {"score": 201.1}}]))
