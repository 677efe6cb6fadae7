"""Removing or breaking a scorer never helps a change, and adding one never harms it."""

import json

import pytest

import gate

N = 200
GOOD, POOR = [1] * 9 + [0], [1, 0]


def table(**metrics):
    rows = ([f"q{n}", *(own[n % len(own)] for own in metrics.values())] for n in range(N))
    return "".join(",".join(map(str, row)) + "\n" for row in [["item", *metrics], *rows])


def inspect(**scorers):
    def scores(n):
        return {name: {"value": own[n % len(own)]} for name, own in scorers.items()}

    samples = [{"id": n, "scores": scores(n)} for n in range(N)]
    return {"status": "success", "eval": {"task": "t", "model": "m"}, "samples": samples}


@pytest.fixture
def tables(compare, save):
    def run(old, new, *flags):
        files = (save(name, table(success=GOOD, **own)) for name, own in (("a.csv", old), ("b.csv", new)))
        return compare(*files, "--metric", "success", *flags)

    return run


@pytest.mark.parametrize(
    ("new", "says"),
    [
        ({}, "pr has none"),
        ({"f1": [""]}, "pr has none"),
        ({"f1": ["broken"]}, "pr has none"),
        ({"f1": [*POOR * 50, "timeout"]}, "b.csv, row 102, column 'f1'"),
    ],
    ids=["no column", "empty", "all words", "one bad cell"],
)
def test_a_metric_that_the_candidate_cannot_give_is_not_comparable(tables, new, says):
    verdict = tables({"f1": GOOD}, new)
    assert (verdict["verdict"], verdict["blocks"]) == ("not-comparable", True)
    assert "'f1'" in verdict["reason"] and says in verdict["reason"] and "--other-metrics show" in verdict["reason"]
    assert tables({"f1": GOOD}, new, "--other-metrics", "show")["verdict"] == "pass"


def test_a_bad_cell_of_the_baseline_or_of_a_table_with_both_arms_hides_no_drop(tables, save):
    assert tables({"f1": [*GOOD, "oops"]}, {"f1": POOR})["verdict"] == "not-comparable"
    rows = [f"{arm},q{n},1,{f1}" for arm, f1 in (("pr", "oops"), ("main", 1)) for n in range(300)]
    both = save("both.csv", "\n".join(["arm,item,success,f1", *rows]))
    assert gate.compare(both, baseline="main", metric="success").verdict == "not-comparable"


def test_a_value_out_of_range_does_not_switch_a_veto_off(tables):
    assert tables({"f1": [0.9, 0.8]}, {"f1": [0.4, 0.3, 0.4, -1]})["verdict"] == "fail"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"f1": POOR}),
        ({}, {"f1": [0.5, "oops"]}),
        ({"latency": [1.5]}, {}),
        ({"novelty": [0.5]}, {}),
        ({"precision": ["fp32"]}, {"precision": ["fp16"]}),
        ({"precision": [32]}, {"precision": [16]}),
    ],
)
def test_what_could_not_have_vetoed_may_come_and_go(tables, old, new):
    assert tables(old, new)["verdict"] == "pass"


def test_a_scorer_that_gives_categories_is_no_metric(compare):
    assert compare(inspect(match="C", kind="ABC"), inspect(match="C", kind="CBA"))["verdict"] == "pass"


@pytest.mark.parametrize("added", ["CI", [0.5, 0.25]], ids=["with a direction", "with none"])
def test_a_new_default_leaves_the_old_one_to_decide_but_may_not_be_taken_away(compare, added):
    assert compare(inspect(match="C"), inspect(added=added, match="C"))["verdict"] == "pass"
    assert compare(inspect(match="C"), inspect(added=added, match="CI"))["verdict"] == "fail"
    removed = compare(inspect(added=added, match="C"), inspect(match="C"))
    assert removed["verdict"] == "not-comparable" and "'added'" in removed["reason"]


def test_a_metric_of_some_tasks_vetoes_on_those(compare, save):
    def run(arm, **second):
        for task, more in (("a", {}), ("b", second)):
            rows = (
                {"doc_id": n, "filtered_resps": [], "acc": 1} | {name: own[n % len(own)] for name, own in more.items()}
                for n in range(N)
            )
            save(f"{arm}/samples_{task}.jsonl", "\n".join(map(json.dumps, rows)))
        return f"{arm}/*.jsonl"

    assert compare(run("x", acc_norm=GOOD), run("y", acc_norm=GOOD))["verdict"] == "pass"
    assert compare(run("x", acc_norm=GOOD), run("y", acc_norm=POOR))["verdict"] == "fail"
    assert compare(run("x", acc_norm=GOOD), run("y"))["verdict"] == "not-comparable"


def test_a_metric_that_is_gone_from_one_task_is_named_with_it(tables):
    verdict = tables({"task": "ab", "f1": [1]}, {"task": "ab", "f1": [1, ""]})
    assert verdict["verdict"] == "not-comparable" and "on b, but pr has none there" in verdict["reason"]


def test_a_metric_whose_direction_changed_between_the_arms_does_not_lose_its_veto(tmp_path):
    time = "2026-01-01T00-00-0{}.000000"
    for at, (name, higher, level) in enumerate([("old", True, 0.9), ("new", False, 0.3)]):
        (tmp_path / name).mkdir()
        rows = [
            {"doc_id": i, "filtered_resps": [""], "metrics": ["acc", "overlap"], "acc": 1, "overlap": level}
            for i in range(100)
        ]
        totals = {"model_name": name, "higher_is_better": {"qa": {"acc": True, "overlap": higher}}}
        (tmp_path / name / f"samples_qa_{time.format(at)}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (tmp_path / name / f"results_{time.format(at)}.json").write_text(json.dumps(totals))
    verdict = gate.compare(str(tmp_path / "*/samples_*"), baseline="old")
    assert verdict.blocks and verdict.verdict != "pass"
    assert any("'overlap' cannot veto new" in proof.detail for proof in verdict.proofs)
