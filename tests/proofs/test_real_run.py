"""No pass comes of a run that was cut short, copied, replayed from a cache, or that checked nothing."""

import json
from hashlib import sha256

import pytest
from click.testing import CliRunner

import gate
from gate.cli.main import suregate


def inspect(name, size=100, planned=100, epochs=1, **spec):
    spec = {"task": "t", "model": "m", "eval_id": name, "config": {"epochs": epochs}} | spec
    spec.setdefault("dataset", {"sample_ids": list(range(planned))})
    samples = [
        {"id": number, "epoch": epoch + 1, "scores": {"s": {"value": "C"}}, "model_usage": {}}
        for number in range(size)
        for epoch in range(epochs)
    ]
    return {"status": "success", "eval": spec, "results": {"total_samples": planned * epochs}, "samples": samples}


def reply(number, cached=False, provider="bot", reason="All assertions passed"):
    row = {"provider": provider, "prompt": {}, "vars": {"q": number}, "success": True}
    return row | {"response": {"output": "a", "cached": cached}, "gradingResult": {"reason": reason}}


def promptfoo(name, *more, **each):
    return {"evalId": name, "results": {"results": [*(reply(n, **each) for n in range(100)), *more], "stats": {}}}


def junit(started, last=""):
    cases = "".join(f'<testcase name="t{number}" time="0.1"/>' for number in range(100))
    return f'<testsuite name="s" timestamp="{started}">{cases}{last}</testsuite>'.encode()


def benchmark(started):
    return {"machine_info": {}, "datetime": started, "benchmarks": [{"name": "t", "stats": {"data": [1, 1.01] * 9}}]}


def hyperfine(luck):
    return {"results": [{"command": "c", "mean": 1, "times": [1, 1.01 + int(luck) / 1e4] * 9}]}


def lerobot(luck):
    task = {"task_group": "g", "task_id": 0, "metrics": {"successes": [True] * 100}}
    return {"per_task": [task], "overall": {"pc_success": 100, "eval_s": 81.2345678 + int(luck)}}


@pytest.fixture
def ingested(save):
    def table(name, document):
        done = CliRunner().invoke(suregate, ["ingest", save(f"{name}.json", document), "--out", f"{name}.csv"])
        assert done.exit_code == 0, done.output
        return f"{name}.csv"

    return table


@pytest.mark.parametrize("run", [inspect, promptfoo, junit, benchmark, hyperfine, lerobot])
def test_a_copy_is_told_by_its_run_id_and_not_by_its_scores(compare, ingested, run):
    assert not compare(run("1"), run("2"))["blocks"]
    for baseline in (run("1"), ingested("old", run("1"))):
        copied = compare(baseline, run("1"))
        assert (copied["verdict"], copied["blocks"]) == ("inconclusive", True)
        assert "a copy of those of main" in json.dumps(copied["proofs"])


def test_a_copied_monitor_is_told_by_its_start(compare, save):
    def monitor(name, started):
        return save(name, f'#{{"t_start": {started}, "env_id": "E"}}\nr,l,t\n' + "5,9,1\n6,9,2\n" * 100)

    assert not compare(monitor("a.csv", 1.5), monitor("b.csv", 2.5), "--adapter", "sb3")["blocks"]
    assert "a copy" in compare("a.csv", monitor("b.csv", 1.5), "--adapter", "sb3")["reason"]


def test_the_arms_of_one_evaluation_are_no_copies(compare, save):
    both = {"results": [hyperfine(luck)["results"][0] | {"command": luck} for luck in "12"]}
    assert not gate.compare(save("both.json", both), baseline="1").blocks
    assert compare(promptfoo("1"), promptfoo("1", provider="another"))["verdict"] == "pass"


@pytest.mark.parametrize(
    "cut",
    [
        inspect("2", planned=300),
        inspect("2", planned=300, dataset={}),
        inspect("2", dataset={}) | {"status": "cancelled", "results": None},
        junit("2", '<testcase time="0.000"/>'),
        junit("2", '<testcase classname="pytest" name="internal"><error/></testcase>'),
    ],
)
def test_a_run_that_was_cut_short_meets_no_floor(save, tmp_path, cut):
    assert gate.compare(str(tmp_path / save("r", cut)), min_lower_bound=0.9).blocks


def test_a_baseline_that_was_cut_short_hides_the_items_that_it_missed(compare):
    assert "results of main are not those of a whole run" in compare(junit("1", "<testcase/>"), junit("2"))["reason"]


def test_lm_eval_samples_must_be_all_that_were_written(compare, save):
    def run(day, written):
        time = f"2026-01-0{day}T00-00-00"
        hashes = {"t": sha256(b"dpt" * written).hexdigest()}
        save(f"{day}/results_{time}.json", {"n-samples": {"t": {"effective": 900}}, "task_hashes": hashes})
        row = {"filtered_resps": [], "acc": 1, "doc_hash": "d", "prompt_hash": "p", "target_hash": "t"}
        return save(f"{day}/samples_t_{time}.jsonl", "\n".join(json.dumps(row | {"doc_id": n}) for n in range(100)))

    assert compare(run(1, 100), run(2, 100))["verdict"] == "pass"
    assert "100 of the 900 documents" in compare(run(1, 100), run(2, 900))["reason"]


def test_a_candidate_from_the_cache_is_no_evidence_but_a_baseline_may_be(compare, ingested):
    cached = promptfoo("2", cached=True)
    for candidate in (cached, ingested("new", cached), promptfoo("2", reply("a new test"), cached=True)):
        verdict = compare(promptfoo("1"), candidate)
        assert verdict["blocks"] and "--no-cache" in verdict["reason"]
    assert compare(cached, promptfoo("1"))["verdict"] == "pass"
    assert compare(promptfoo("1"), promptfoo("2", reply(0), cached=True))["verdict"] == "pass"
    assert "cache" in compare(inspect("1"), inspect("2", model_generate_config={"cache": True}))["reason"]


def test_attempts_with_one_seed_or_from_the_cache_count_once(compare, save):
    def n(old, new):
        return compare(old, new, "--fixed-suite")["checks"][0]["n"]

    def table(name, seeds):
        return save(name, "item,seed,success\n" + "".join(f"{i},{seed},1\n" for i in range(100) for seed in seeds))

    assert n(inspect("1", epochs=3), inspect("2", epochs=3)) == 300
    assert n(*(inspect(name, epochs=3, model_generate_config={"seed": 0}) for name in "12")) == 100
    assert n(table("a.csv", "123"), table("b.csv", "123")) == 300
    assert n(table("a.csv", "111"), table("b.csv", "111")) == 100
    assert n(*(promptfoo(name, *(reply(i % 100, cached=True) for i in range(200))) for name in "12")) == 100


def test_a_test_with_no_assertion_is_unscored(compare):
    unchecked = [reply(f"u{number}", reason="No assertions") for number in range(50)]
    assert "unscored" in compare(promptfoo("1", *unchecked), promptfoo("2", *unchecked))["reason"]
    assert "Give the tests an `assert`" in compare(promptfoo("1"), promptfoo("2", reason="No assertions"))["reason"]


def test_swe_bench_reports_of_single_instances_meet_no_floor(compare):
    reports = {f"repo-{number}": {"patch_exists": True, "resolved": True} for number in range(100)}
    assert compare(reports, reports)["verdict"] == "pass"
    assert "may lack failures" in compare(reports, reports, "--min-lower-bound", "0.9")["reason"]
