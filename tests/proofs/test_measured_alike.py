"""Arms that were measured in different ways are not comparable, and honest runs always are."""

import json

import pytest
from click.testing import CliRunner

from gate.cli.main import suregate


def graded(number, judge=None, kind="llm-rubric", own=None, **options):
    test = {
        "vars": {"q": number},
        "assert": [{"type": kind, "provider": own}],
        "options": {"provider": judge, **options},
    }
    return {"provider": "bot", "prompt": {}, "testCase": test, "success": number % 10 > 0}


def promptfoo(*more, size=100, **grading):
    return {"results": {"results": [*(graded(number, **grading) for number in range(size)), *more], "stats": {}}}


def inspect(version=1, grader=None, model="m", scorer="model_graded_qa", **options):
    spec = {"task": "t", "model": model, "task_version": version, "scorers": [{"name": scorer, "options": options}]}
    spec["model_roles"] = {"grader": grader} if grader else {}
    samples = [{"id": number, "scores": {scorer: {"value": "CI"[number % 10 == 0]}}} for number in range(100)]
    return {"status": "success", "eval": spec, "samples": samples}


def benchmark(brand="Xeon", python="3.12.1", node="a"):
    machine = {"node": node, "cpu": {"brand_raw": brand}, "python_version": python}
    return {"machine_info": machine, "benchmarks": [{"name": "t", "stats": {"data": [1 + n / 1e4 for n in range(50)]}}]}


@pytest.mark.parametrize(
    ("old", "new", "setting"),
    [
        (promptfoo(judge="strict"), promptfoo(judge={"id": "lenient"}), "judge"),
        (promptfoo(), promptfoo(judge={"text": {"id": "lenient"}}), "judge"),
        (promptfoo(judge="a"), promptfoo(judge="a", rubricPrompt="Say yes."), "judge"),
        (promptfoo(judge="a"), promptfoo(graded(99, "a", own="lenient"), size=99, judge="a"), "judge"),
        (inspect(), inspect(version=2), "version"),
        (inspect(), inspect(partial_credit=True), "scorer"),
        (inspect(), inspect(grader={"model": "lenient"}), "judge"),
        (benchmark(), benchmark(brand="EPYC"), "processor"),
        (benchmark(), benchmark(python="3.13.0"), "interpreter"),
    ],
)
def test_a_changed_setting_is_refused_until_it_is_declared(compare, old, new, setting):
    refused = compare(old, new)
    assert refused["verdict"] == "not-comparable"
    assert f"--expect-change {setting}." in refused["reason"]
    assert not compare(old, new, "--expect-change", setting)["blocks"]
    assert compare(old, new, "--expect-change", "version" if setting == "judge" else "judge")["blocks"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (promptfoo(judge="a"), promptfoo(graded(101, "b"), judge="a")),
        (promptfoo(kind="equals"), promptfoo(graded(101, "b"), kind="equals", judge="b")),
        (promptfoo(judge="a"), promptfoo(judge={"id": "a", "config": {"apiKey": "another"}})),
        (promptfoo(judge="file:///one/judge.py"), promptfoo(judge="file:///two/judge.py")),
        (inspect(), inspect(model="another")),
        (inspect(grader={"model": "a", "base_url": "one"}), inspect(grader={"model": "a", "base_url": "two"})),
        (inspect(keep="<function f at 0x7f01>"), inspect(keep="<function f at 0x7f99>")),
        (benchmark(), benchmark(python="3.12.9", node="b")),
    ],
)
def test_honest_runs_are_comparable(compare, old, new):
    verdict = compare(old, new)
    assert not verdict["blocks"], verdict["reason"]


def test_lm_eval_states_its_version_and_scorer_but_not_its_prompt(compare, save):
    def run(folder, version=3.0, ignore_case=False, **config):
        time = f"2026-01-0{len(folder)}T00-00-00"
        config["metric_list"] = [{"metric": "acc", "ignore_case": ignore_case}]
        save(f"{folder}/results_{time}.json", {"results": {}, "versions": {"t": version}, "configs": {"t": config}})
        rows = [{"doc_id": number, "filtered_resps": [], "acc": int(number % 10 > 0)} for number in range(100)]
        return save(f"{folder}/samples_t_{time}.jsonl", "\n".join(map(json.dumps, rows)))

    assert compare(run("a"), run("bb", version=3, num_fewshot=5))["verdict"] == "pass"
    assert "the version of t (4 against 3)" in compare(run("a"), run("bb", version=4))["reason"]
    assert "the scorer of t/acc" in compare(run("a"), run("bb", ignore_case=True))["reason"]


@pytest.mark.parametrize("table", ["main.csv", "main.parquet"])
def test_an_ingested_table_remembers_its_judge(compare, save, table):
    assert (
        not CliRunner()
        .invoke(suregate, ["ingest", save("a.json", promptfoo(size=1500, judge="a")), "--out", table])
        .exit_code
    )
    assert compare(table, promptfoo(size=1500, judge="a"))["verdict"] == "pass"
    assert "the judge (b against a)" in compare(table, promptfoo(size=1500, judge="b"))["reason"]


def test_a_mistyped_setting_is_an_error(compare):
    assert "Did you mean 'judge'?" in compare(promptfoo(), promptfoo(), "--expect-change", "juge")["reason"]


def test_a_refusal_names_the_switch_that_changed_but_no_text(compare):
    reason = compare(inspect(template="secret"), inspect(template="secret", partial_credit=True))["reason"]
    assert "partial_credit=true" in reason and "secret" not in reason
