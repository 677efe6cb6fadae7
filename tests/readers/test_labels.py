"""Suites, processes and costs, as harnesses state them."""

import json

import numpy as np
import pytest

import gate
from gate.readers.table import ingested


def timed(seconds, seed):
    times = np.random.default_rng(seed).normal(seconds, 0.001, 30).tolist()
    return {"results": [{"command": "run", "mean": seconds, "times": times}]}


@pytest.mark.parametrize("cluster", [None, "file"])
def test_several_files_of_timings_are_several_runs(save, tmp_path, cluster):
    for run in range(5):
        save(f"main/{run}.json", timed(1 + run / 200, run))
        save(f"pr/{run}.json", timed(1.1 + run / 200, 5 + run))

    def verdict(files):
        arms = [f"{arm}={tmp_path / arm / files}" for arm in ("main", "pr")]
        return gate.compare(arms, baseline="main", cluster=cluster).verdict

    assert verdict("*.json") == "fail"
    assert cluster or verdict("0.json") == "inconclusive"


def test_a_process_is_the_same_wherever_its_file_lies(load, save):
    here, moved, other = (load(save(f"{n}.json", timed(1, seed))).column("process") for n, seed in enumerate((1, 1, 2)))
    assert here == moved != other


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_labels_survive_ingest(load, save, tmp_path, name):
    files = {"process": save("h.json", timed(1, 1))}
    files["suite"] = files["draw"] = save("r.csv", "suite,task,item,seed,success\ns,a,1,7,1\nz,b,1,8,0\n")
    for label, file in files.items():
        ingested.write(load(file).items, tmp_path / name)
        assert load(name).column(label) == load(file).column(label)


def test_lm_eval_groups_are_suites(load, save):
    time = "2026-01-01T00-00-00"
    save(f"results_{time}.json", {"group_subtasks": {"mmlu": ["stem"], "stem": ["a", "b"], "c": []}})
    for task in "abc":
        save(f"samples_{task}_{time}.jsonl", json.dumps({"doc_id": 0, "filtered_resps": [], "acc": 1}))
    assert load("samples*").column("suite") == ["stem", "stem", "c"]


@pytest.mark.parametrize("layout", ["{arm}/{suite}", "{suite}/{arm}", "out/{arm}/on_{suite}/eval"])
def test_a_folder_for_each_suite_makes_one_arm(load, save, lerobot, layout):
    for arm in ("act", "dp"):
        for suite in ("goal", "long"):
            save(layout.format(arm=arm, suite=suite) + "/eval_info.json", lerobot([1, 0], group=suite))
    table = load("**/eval_info.json")
    assert table.arms == {"act": (2, 4), "dp": (2, 4)}
    assert set(table.column("suite")) == {"goal", "long"}


def test_policies_on_other_tasks_stay_apart(load, save, lerobot):
    for folder, suite in (("act", "aloha"), ("dp", "pusht")):
        save(f"runs/{folder}/eval_info.json", lerobot([1], group=suite))
        save(f"act/{suite}/eval_info.json", lerobot([1], group=suite))
    assert list(load("runs/*/*.json").arms) == ["act", "dp"]
    assert list(load("act/*/*.json").arms) == ["act"]


@pytest.mark.parametrize(("group", "seeded"), [("BinFill", False), ("CloseFridge", False), ("click_bell", True)])
def test_a_seed_is_an_item_only_where_it_picks_the_scene(load, save, lerobot, group, seeded):
    document = lerobot([1], group=group)
    document["per_task"][0]["metrics"]["per_episode"] = [{"seed": 1000}]
    assert ("item" in load(save("r.json", document)).items.labels) == seeded


def test_pytest_is_known_by_its_attributes_under_any_suite_name(load, save):
    suite = 'name="mine" errors="0" failures="0" skipped="0" tests="1" time="1" timestamp="t" hostname="h"'
    rerun = '<testcase classname="m" name="t"/>' * 2
    assert load(save("r.xml", f"<testsuites><testsuite {suite}>{rerun}</testsuite></testsuites>")).arms == {"r": (0, 1)}


def inspect(**results):
    usage = {"m": {"total_tokens": 30, "total_cost": 0.5}, "judge": {"total_tokens": 900}}
    scores = {"form": {"value": "C"}, "facts": {"value": {"a": "I", "b": "C"}}}
    sample = {"id": 1, "scores": scores, "model_usage": usage, "working_time": 2.5, "total_time": 60}
    return {"status": "success", "eval": {"task": "t", "model": "m"}, "results": results, "samples": [sample]}


def test_inspect_s_headline_is_the_default_metric(load, save):
    assert load(save("r.json", inspect())).metric == "form"
    assert load(save("r.json", inspect(headline={"scorer": "facts", "score": "b"}))).metric == "facts.b"


def test_what_the_model_spent_is_read_as_costs(load, save):
    row = {"prompt": {}, "vars": {}, "success": True, "latencyMs": 9, "cost": 0.5}
    rows = [row | {"response": {"tokenUsage": {"total": 30}, "cached": cached}} for cached in (False, True)]
    for document, spent in (
        (inspect(), {"tokens": [30], "cost": [0.5], "time": [2.5]}),
        ({"results": rows}, {"tokens": [30, None], "cost": [0.5, None], "latency_ms": [9, None]}),
    ):
        table = load(save("r.json", document), every_metric=True)
        costs = [name for name, meaning in table.items.meanings.items() if meaning.kind != "quality"]
        assert {name: table.column(name) for name in costs} == spent


def test_a_direction_for_no_metric_does_not_reverse_the_default(save, tmp_path):
    rows = [f"{arm},{n},{int(n < won)},{n}.5" for arm, won in (("main", 90), ("pr", 50)) for n in range(100)]
    path = str(tmp_path / save("r.csv", "\n".join(["arm,id,success,latency", *rows])))
    with pytest.raises(gate.GateError, match=r"(?s)Which metric is lower-is-better\?.*metric='latency'"):
        gate.compare(path, baseline="main", lower_is_better=True)
    assert gate.compare(path, baseline="main", lower_is_better=True, metric="success").verdict == "pass"
    assert gate.compare(path, baseline="main", lower_is_better=False).verdict == "fail"


def test_adding_a_suite_is_harmless(save, tmp_path, lerobot):
    for name, groups in (("main", "ab"), ("pr", "abc")):
        tasks = [task for group in groups for task in lerobot([1] * 50, [1] * 50, group=group)["per_task"]]
        save(f"{name}.json", {"per_task": tasks})
    assert gate.compare(str(tmp_path / "*.json"), baseline="main").verdict == "pass"


def test_timing_one_command_again_leaves_the_process_of_the_other(load, save):
    def processes(seed):
        results = [*timed(1, 0)["results"], timed(1, seed)["results"][0] | {"command": "new"}]
        return dict(row[:2] for row in load(save("r.json", {"results": results})).rows("arm", "process"))

    assert processes(1)["run"] == processes(2)["run"]
    assert processes(1)["new"] != processes(2)["new"]
