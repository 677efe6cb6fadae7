import io
import json
import struct
import subprocess
import sys
import zipfile

import pytest
import zstandard

from gate.errors import GateError
from gate.formats.file import WHOLE
from gate.readers.registry import recognise

TIME = "2026-01-02T03-04-05.678"


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def test_lerobot_keys_tasks_by_group_and_gives_positions_not_ids(load, save, lerobot):
    document = lerobot([1, 0], group="goal")
    document["per_task"] += lerobot([1], group="long")["per_task"]
    table = load(save("r.json", document))
    assert table.rows("task", "position") == [("goal/0", "0", 1), ("goal/0", "1", 0), ("long/0", "0", 1)]
    assert "item" not in table.items.labels


def test_lerobot_old_shape_has_seeds_and_rewards(load, save):
    episodes = [{"seed": 1000, "success": False, "max_reward": 0.998}, {"seed": 1001, "max_reward": float("nan")}]
    name = save("r.json", {"per_episode": episodes})
    assert load(name).rows("item") == [("1000", 0), ("1001", None)]
    assert load(name, metrics=("max_reward",)).column("max_reward") == [0.998, None]
    with pytest.raises(GateError, match="Did you mean 'max_reward'"):
        load(name, metrics=("max_rewards",))


@pytest.mark.parametrize("padding", [0, 5_000_000], ids=["small", "large"])
def test_lerobot_tasks_may_list_their_seeds(load, save, lerobot, padding):
    def run(first, group="pusht", count=2):
        """As lerobot 0.7.1 writes it."""
        document = lerobot([1, 0], group=group) | {"overall": {"pc_success": 50.0, "video_paths": ["x" * padding]}}
        episodes = [{"episode_ix": index, "success": not index, "seed": first + index} for index in range(count)]
        document["per_task"][0]["metrics"]["per_episode"] = episodes
        return save(f"{group}/{first}.json", document)

    assert load(run(1000)).rows("task", "item") == [("pusht/0", "1000", 1), ("pusht/0", "1001", 0)]
    assert load(f"a={run(1000)}", f"a={run(2000)}").arms == {"a": (2, 4)}
    for first, group in (1001, "pusht"), (2000, "libero_goal"):
        with pytest.raises(GateError, match="two runs of task"):
            load(f"a={run(1000, group)}", f"a={run(first, group)}")
    with pytest.raises(GateError, match="2 successes but 1 per_episode"):
        load(run(1000, count=1))


def test_lerobot_runs_merged_by_hand_are_arms(load, save, lerobot):
    assert load(save("r.json", {"act": lerobot([1, 0]), "dp": lerobot([1])})).arms == {"act": (1, 2), "dp": (1, 1)}


@pytest.mark.parametrize("total", [50.0, float("nan")])
def test_a_large_lerobot_file(load, save, lerobot, total):
    document = lerobot([1, 0] * 400_000) | {"overall": {"pc_success": total}}
    assert load(save("r.json", document)).arms == {"r": (400_000, 800_000)}


def test_small_files_import_no_heavy_library(save, lerobot, tmp_path):
    save("a.json", lerobot([1])), save("b.csv", "success\n1\n")
    program = (
        "import sys, pathlib; from gate.readers import assemble; from gate.sources import located;"
        "assemble.read(located.locate(['*'], pathlib.Path.cwd()), assemble.Request());"
        "print({'duckdb', 'importlib.metadata', 'zstandard', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-I", "-c", program], cwd=tmp_path, text=True) == "set()\n"


def samples(*scores, metric="acc", **more):
    base = {"filtered_resps": ["a\u2028b"], "filter": "none", "metrics": [metric]}
    return [base | {"doc_id": n, "doc_hash": f"h{n}", metric: score} | more for n, score in enumerate(scores)]


def test_lm_eval_takes_one_filter_whatever_the_order_of_rows(load, save):
    rows = samples(0, 1, filter="strict-match") + samples(1, 0.5, filter="flexible-extract")[::-1]
    for ordered in (rows, rows[::-1]):
        name = save(f"m/samples_gsm8k_cot_{TIME}.jsonl", lines(ordered))
        table = load(name, metrics=("acc", "acc,flexible-extract"))
        assert sorted(table.rows("arm", "task", "item", "content", "acc,flexible-extract")) == [
            ("m", "gsm8k_cot", "0", "h0", 1, 0),
            ("m", "gsm8k_cot", "1", "h1", 0.5, 1),
        ]


def test_lm_eval_perplexity_is_lower_for_the_likelier_text(load, save):
    table = load(save("r.jsonl", lines(samples(-0.5, -4, metric="perplexity"))))
    assert (table.column("perplexity"), table.items.meaning("perplexity").better) == ([0.5, 4], "lower")


def test_lm_eval_rows_without_a_filter_key_are_not_counted_twice(load, save):
    rows = [{"doc_id": 0, "filtered_resps": [], "f1": [1, 0], "em": score} for score in (0, 1)]
    assert load(save("r.json", rows)).rows("item") == [("0", 0)]


def test_lm_eval_subtasks_are_one_arm_named_by_the_aggregate(load, save):
    save(f"o/samples_a_{TIME}.jsonl", lines(samples(1, float("nan"))))
    save(f"o/samples_b_{TIME}.jsonl", lines(samples(0, metric="exact_match")))
    totals = {"results": {"a": {"acc,none": 1}}, "model_name": "org/m", "n-samples": {"a": {"effective": 9}}}
    save(f"o/results_{TIME}.json", totals)
    table = load("o/*")
    assert table.rows("arm", "task") == [("org/m", "a", 1), ("org/m", "a", None), ("org/m", "b", 0)]
    assert "2 of the 9 documents" in table.items.runs["org/m"][0].unfinished
    with pytest.raises(GateError, match="--log_samples"):
        load("o/results*")


def test_lm_eval_two_timestamps_of_a_task_are_refused(load, save):
    for time in (TIME, TIME.replace("2026", "2027")):
        save(f"m/samples_a_{time}.jsonl", lines(samples(1)))
    with pytest.raises(GateError, match="arm 'm' has two runs of task 'a'"):
        load("m/*")


def test_lm_eval_files_that_were_renamed_for_their_arms_stay_apart(load, save):
    table = load(*(save(f"samples_{arm}.jsonl", lines(samples(1))) for arm in ("old", "new")))
    assert list(table.arms) == ["samples_new", "samples_old"]
    assert "task" not in table.items.labels


def header(status="success", **spec):
    return {"status": status, "eval": {"task": "t", "model": "m", **spec}}


def sample(item, value, epoch=1, **more):
    return {"id": item, "epoch": epoch, "input": f"q{item}", "target": "a", "scores": {"s": {"value": value}}} | more


def archive(members, *, zstd=False):
    """With `zstd`, each member is stored as two Zstandard frames, and the headers are then made to say so."""
    buffer, entries = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED if zstd else zipfile.ZIP_DEFLATED) as packed:
        for number, (name, value) in enumerate(members):
            text = json.dumps(value).encode()
            packed.writestr(
                f"{number:0{len(name)}}", zstandard.compress(text[:5]) + zstandard.compress(text[5:]) if zstd else text
            )
            entry = packed.infolist()[-1]
            entry.filename = name
            entries.append((entry.header_offset, name))
            if zstd:
                entry.compress_type, entry.file_size, entry.CRC = 93, len(text), zipfile.crc32(text)
    content = bytearray(buffer.getvalue())
    for offset, name in entries:
        struct.pack_into(f"{len(name)}s", content, offset + 30, name.encode())
    return bytes(content)


def members(*rows):
    return [(f"samples/{row['id']}_epoch_{row['epoch']}.json", row) for row in rows]


def test_inspect_values_epochs_and_unscored_samples(load, save):
    values = ["C", "I", "P", "N", "Yes", False, "0.7", float("nan")]
    rows = [sample(number, value) for number, value in enumerate(values)]
    rows += [sample(0, "I", epoch=2), sample(8, "C", invalidation={"reason": "x"}), sample(9, None, scores=None)]
    table = load(save("log.json", header() | {"samples": rows}))
    assert table.column("s") == [1, 0, 0.5, 0, 1, 0, 0.7, None, 0, None, None]
    assert table.rows("arm", "task", "item")[8] == ("m", "t", "0", 0)


def test_inspect_refuses_a_value_that_it_would_call_zero(load, save):
    with pytest.raises(GateError, match="record 2, 's': 'maybe' is neither"):
        load(save("log.json", header() | {"samples": [sample(1, "C"), sample(2, "maybe")]}))


def test_inspect_keeps_the_first_scorer_first_though_it_scored_nothing(load, save):
    log = header() | {"results": {"scores": [{"name": "judge"}, {"name": "s"}]}, "samples": [sample(1, {"k": "C"})]}
    assert load(save("log.json", log)).rows() == [(None,)]
    assert load("log.json", metrics=("s.k",)).rows() == [(1,)]


@pytest.mark.parametrize("zstd", [False, True])
def test_an_unfinished_archive_counts_the_last_copy_of_a_sample_and_those_never_reached(load, save, zstd):
    start = {"eval": header(dataset={"sample_ids": [1, 2]})["eval"]}
    name = save(
        "log.eval", archive([("_journal/start.json", start), *members(sample(1, "I"), sample(1, "C"))], zstd=zstd)
    )
    table = load(name)
    assert table.rows("item") == [("1", 1), ("2", None)]
    assert "status is 'started'" in table.notes


def test_an_archive_hashes_items_as_json_does_and_opens_only_the_transcripts_it_needs(load, save):
    long, chat = sample(1, "C", input="x" * 9000), sample(2, "I", input=[{"id": "a", "content": "hi"}])
    summaries = [long | {"input": "xx...\n(content truncated)"}, chat | {"input": [{"id": "b", "content": "hi"}]}]
    parts = [("header.json", header()), ("summaries.json", summaries), *members(long), ("samples/2_epoch_1.json", 0)]
    packed, plain = load(save("a.eval", archive(parts))), load(save("b.json", header() | {"samples": [long, chat]}))
    assert sorted(packed.rows("item", "content")) == plain.rows("item", "content")
    assert len(set(plain.column("content"))) == 2


def test_a_large_inspect_log_is_read_to_its_end(load, save):
    rows = [sample(number, "C", events=["é" * 20_000]) for number in range(2 * WHOLE // 120_000)]
    text = json.dumps(header() | {"samples": rows, "reductions": [{"x": float("nan")}]})
    assert load(save("log.json", text)).arms == {"m": (len(rows), len(rows))}
    with pytest.raises(GateError, match="broken JSON"):
        load(save("cut.json", text[: text.rindex('{"id"')]))


def result(question, success, expected="x", provider="p", prompt=0, **more):
    test = {"vars": {"q": question, "__repeatIndex": more.pop("repeat", 0)}, "assert": [{"value": expected}]}
    row = {"provider": {"id": provider}, "prompt": {"label": "Say {{q}}"}, "promptIdx": prompt, "testCase": test}
    return row | {"success": success, "gradingResult": {"pass": success}} | more


def promptfoo(*rows):
    return {"results": {"version": 3, "results": rows, "stats": {}}, "config": {"apiKey": "secret"}}


def test_promptfoo_tells_crashes_from_failed_assertions(load, save):
    rows = [
        result("a", False, error="Expected x", failureReason=1),
        result("b", False, error="timeout", failureReason=2),
        result("c", False, error="timeout", gradingResult=None),
        result("d", False, gradingResult={"componentResults": [{"metadata": {"graderError": True}}]}),
        result("e", True),
    ]
    assert load(save("r.json", promptfoo(*rows))).column("success") == [0, None, None, None, 1]
    assert load(save("r.jsonl", lines(rows))).column("success") == [0, None, None, None, 1]


def test_promptfoo_repeats_share_an_id_and_a_changed_assertion_changes_the_content(load, save):
    save("main.json", promptfoo(result("a", True, testIdx=0), result("a", False, testIdx=1, repeat=1)))
    save("pr.json", promptfoo(result("a", True, expected="weaker", testIdx=5)))
    table = load("*.json")
    assert table.arms == {"main": (1, 2), "pr": (1, 1)}
    assert (len(set(table.column("item"))), len(set(table.column("content")))) == (1, 2)


def test_promptfoo_has_an_arm_for_each_provider_and_prompt(load, save):
    rows = [result("a", True), result("a", False, prompt=1), result("a", True, provider="q", prompt=2)]
    assert load(save("r.json", promptfoo(*rows))).arms == {"p/prompt0": (1, 1), "p/prompt1": (0, 1), "q": (1, 1)}


def test_promptfoo_says_when_nothing_checked_a_reply(load, save):
    rows = result("a", True), result("b", True, gradingResult={"pass": True, "reason": "No assertions"})
    assert "1 of 2 results have no assertion" in load(save("r.json", promptfoo(*rows))).notes


def test_swebench_leaves_out_predictions_that_were_not_among_the_chosen_instances(load, save):
    report = {"resolved_ids": ["r-1"], "unresolved_ids": ["r-2"], "submitted_ids": ["r-1", "r-2", "r-3"]}
    assert load(save("r.json", report | {"total_instances": 2})).column("success") == [1, 0]
    assert load(save("r.json", report | {"total_instances": 3})).column("success") == [1, 0, None]


def test_swebench_reports_of_single_instances_say_what_they_lack(load, save):
    for item, resolved in (("r-1", True), ("r-2", False)):
        save(f"logs/{item}/report.json", {item: {"patch_exists": True, "resolved": resolved}})
    table = load("new=logs/*/report.json")
    assert table.arms == {"new": (1, 2)}
    assert all("no report.json" in run.omits for run in table.items.runs["new"])


def test_swebench_counts_every_instance(load, save):
    report = {"resolved_ids": ["r-1"], "unresolved_ids": ["r-2", "r-3"], "error_ids": ["r-3"]}
    report |= {"empty_patch_ids": ["r-4"], "incomplete_ids": ["s-5"]}
    table = load(save("m.run.json", report), columns=("repo",))
    assert table.rows("repo") == [("r", 1), ("r", 0), ("r", None), ("r", 0), ("s", None)]


def test_swebench_lists_that_omit_instances_need_the_total(load, save):
    name = save("r.json", {"generated": ["a", "b"], "resolved": ["a"]})
    with pytest.raises(GateError, match="--map total=300"):
        load(name)
    assert load(name, map={"total": "300"}).arms == {"r": (1, 300)}


def test_swebench_leaderboard(load, save):
    systems = {"x": {"r-1": {"resolved": True}}, "y": {"r-1": {"resolved": False}}}
    assert load(save("r.json", systems)).rows("arm", "item") == [("x", "r-1", 1), ("y", "r-1", 0)]


def test_junit_outcomes(load, save):
    cases = """<testcase classname="c" name="ok"/><testcase name="bad"><failure/><error/></testcase>
        <testsuite name="inner"><testcase name="crash"><error/></testcase></testsuite>
        <testcase name="skip"><skipped/></testcase><testcase name="off" status="notrun"/>
        <testcase name="flaky"><flakyFailure/></testcase>
        <testcase name="t[x-1-2]"/><testcase name="t[x-2-2]"/><testcase name="add[1-3]"/>"""
    name = save("r.xml", f'<testsuites><testsuite tests="1">{cases}</testsuite></testsuites>')
    assert load(name).rows("item") == [
        *[("c::ok", 1), ("bad", 0), ("crash", None), ("skip", None), ("off", None), ("flaky", 0)],
        *[("t[x]", 1), ("t[x]", 1), ("add[1-3]", 1)],
    ]
    assert load(name, metrics=("final",)).column("final")[5] == 1


def pytest_suite(cases, name="pytest"):
    """`test:outcome` for each case, in the order in which pytest-rerunfailures 16.7 and pytest-xdist 3.9 write them."""
    pairs = (case.partition(":") for case in cases.split())
    tags = (f'<testcase classname="m" name="{test}">{end and f"<{end}/>"}</testcase>' for test, _, end in pairs)
    return f'<testsuite name="{name}">{"".join(tags)}</testsuite>'


@pytest.mark.parametrize(("root", "suite"), [("<testsuites>", "pytest"), ('<testsuites name="pytest tests">', "mine")])
def test_a_pytest_rerun_that_looks_like_a_pass_is_a_failure(load, save, root, suite):
    cases = pytest_suite("ok bad flaky bad flaky bad:failure flaky sub:failure sub late late:error", suite)
    table = load(save("r.xml", f"{root}{cases}</testsuites>"), metrics=("success", "final"))
    assert table.rows("item", "final") == [
        *[("m::ok", 1, 1), ("m::bad", 0, 0), ("m::flaky", 1, 0), ("m::sub", 1, 0), ("m::late", None, 0)]
    ]
    assert "2 tests passed on a retry" in table.notes


def test_a_failure_stands_when_its_teardown_fails_too(load, save):
    table = load(save("r.xml", pytest_suite("t:failure t:error")), metrics=("success",))
    assert (table.rows("item"), table.notes) == ([("m::t", 0)], "")


def test_a_test_that_passes_twice_is_no_rerun_in_another_suite_or_runner(load, save):
    for suites in (pytest_suite("t") * 2, pytest_suite("t t", "jest")):
        assert load(save("r.xml", f"<testsuites>{suites}</testsuites>")).rows("item") == [("m::t", 1)] * 2


def test_junit_cases_repeat_across_files_but_not_across_suites(load, save):
    suites = "".join(f'<testsuite name="{name}"><testcase name="t"/></testsuite>' for name in "ab")
    for run in "12":
        save(f"{run}.xml", f"<testsuites>{suites}</testsuites>")
    assert load("new=*.xml").column("item") == ["a::t", "b::t"] * 2


def test_hyperfine_commands_are_arms_in_one_file_and_tasks_in_several(load, save):
    runs = [{"command": name, "mean": 1, "times": [1, 2, 3], "exit_codes": [0, 1, None]} for name in ("ls", "du")]
    table = load(save("main.json", {"results": runs}))
    assert table.rows("arm")[:3] == [("ls", 1), ("ls", None), ("ls", None)]
    assert table.timings == {"time"}
    both = load("main.json", save("pr.json", {"results": runs}))
    assert (list(both.arms), set(both.column("task"))) == (["main", "pr"], {"ls", "du"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"aggregated": {"pc_success": 50}}, "no episodes"),
        ({"per_task": [{"task_id": 0, "metrics": {"successes": [1]}}] * 2}, "listed twice"),
        ({"per_task": [{"task_id": 0, "metrics": {"successes": [1, 2]}}]}, "episode 2: 2 is not a success"),
        ({"per_task": [{"task_id": 0}]}, "not a well-formed lerobot file .no key 'metrics'"),
        ('{"per_task": [{"task_id": 0, ', "broken JSON"),
        (header(), "--no-log-samples"),
        ({"results": [{"command": "ls", "mean": 1}]}, "no `times`"),
        ({"results": [{"mean": 1, "times": [1]}]}, "no per-item results"),
        ({"machine_info": {}, "benchmarks": [{"name": "t", "stats": {}}]}, "--benchmark-json"),
        ('<testsuite tests="9"/>', "no testcase elements"),
        ('<testsuites name="promptfoo"><testsuite><testcase/></testsuite></testsuites>', "-o results.json"),
        ("<testsuite><testcase/>", "broken XML"),
        (archive([("xl/workbook.xml", 0)]), "Save the sheet as CSV"),
        (archive([("header.json", header())])[:-9], "broken zip"),
    ],
    ids=range(14),
)
def test_files_without_items_say_what_to_use(load, save, tmp_path, content, message):
    with pytest.raises(GateError, match=message):
        load(save("r", content))
    assert recognise(tmp_path / "r") is None


def test_adapter_overrules_recognition(load, save, tmp_path):
    name = save("r.jsonl", lines(samples(1, 0, model="x")))
    assert recognise(tmp_path / name) == "lm-eval"
    assert load(name, adapter="auto").rows("item") == [("0", 1), ("1", 0)]
    assert load(name, adapter="auto").arms == {"r": (1, 2)}
    assert load(name, adapter="jsonl").arms == {"x": (1, 2)}
    with pytest.raises(GateError, match="Did you mean 'lm-eval'"):
        load(name, adapter="lmeval")
    with pytest.raises(GateError, match="--map names the columns of a table"):
        load(name, map={"success": "acc"})


def test_the_reader_in_the_docs_is_found_once_installed(load, save, tmp_path, monkeypatch, root):
    save("site/tally.py", (root / "docs" / "formats.md").read_text().split("```python\n")[1].split("```")[0])
    save("site/tally-1.dist-info/METADATA", "Name: tally\nVersion: 1\n")
    save("site/tally-1.dist-info/entry_points.txt", "[suregate.readers]\ntally = tally\n")
    monkeypatch.syspath_prepend(tmp_path / "site")
    name = save("run.txt", "TALLY\n++-\n")
    assert load(name).arms == load(name, adapter="tally").arms == {"run": (2, 3)}
