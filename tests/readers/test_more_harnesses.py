"""Each input has the keys that the tool's own serialiser writes, less those that no reader looks at."""

import csv
import io
import json
import subprocess
import sys

import duckdb
import numpy as np
import pytest

import gate
from gate.errors import GateError
from gate.items.metric import Metric
from gate.readers import registry, sheets, signs, texts
from gate.readers.part import Request
from gate.sources.located import locate

SECRET = "secret"


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".csv") and not isinstance(content, str):
            out = io.StringIO()
            writer = csv.DictWriter(out, list(content[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(content)
            content = out.getvalue()
        elif name.endswith(".jsonl"):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return name

    return write


@pytest.fixture
def verdict(tmp_path):
    return lambda *names, **options: gate.compare([str(tmp_path / name) for name in names], baseline="main", **options)


@pytest.fixture
def text(tmp_path):
    def of_row(table, row):
        path, record = table.items.origins.of(row)
        (source,) = locate([path.relative_to(tmp_path).as_posix()], tmp_path)
        return texts.fetch(source, [record], Request(), [source])[record]

    return of_row


def deepeval(scores, *, threshold=0.5, lower=False, judge="judge-1"):
    cases = []
    for number, score in enumerate(scores):
        passed = score is not None and (score <= threshold if lower else score >= threshold)
        metric = {"name": "Bias", "threshold": threshold, "success": passed, "evaluationModel": judge}
        metric |= {"error": "judge down"} if score is None else {"score": score, "reason": "why"}
        case = {"name": f"test_case_{number}", "input": f"{SECRET} {number}", "actualOutput": "a", "tokenCost": 0.25}
        cases.append(case | {"success": passed, "metricsData": [metric]})
    return {"testCases": cases, "conversationalTestCases": []}


def trial(task, rewards, *, agent="a", **more):
    times = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:00:03Z"}
    named = {"task_name": task, "trial_name": f"{task}__x", "source": "bench", "task_checksum": task * 9}
    ran = {"agent_info": {"name": agent}, "agent_result": {"cost_usd": 0.5}, "agent_execution": times}
    return named | ran | {"verifier_result": rewards and {"rewards": rewards}} | more


def job(trials, *, finished="2026-01-01T01:00:00Z", reward="reward"):
    return {
        "finished_at": finished,
        "n_total_trials": trials,
        "stats": {"evals": {"a": {"reward_stats": {reward: {}}}}},
    }


def terminal_bench(*outcomes):
    rows = [
        {"trial_name": f"{task}.1", "task_id": task, "instruction": f"do {task}", "is_resolved": resolved}
        for task, resolved in outcomes
    ]
    return {"id": "run-1", "results": rows, "resolved_ids": ["a"], "unresolved_ids": ["a"]}


def tau2(rewards, *, trials=2, tasks=2):
    simulations = [
        {"task_id": str(number // trials), "duration": 4.0, "termination_reason": "user_stop"}
        | ({"termination_reason": "infrastructure_error"} if reward is None else {})
        | {"reward_info": {"reward": reward or 0.0}, "messages": [{"role": "user", "content": "hello"}]}
        for number, reward in enumerate(rewards)
    ]
    info = {"num_trials": trials, "user_info": {"llm": "user-1"}, "agent_info": {"llm": "under-test"}}
    info["environment_info"] = {"domain_name": "airline"}
    return {"info": info, "tasks": [{"id": str(number)} for number in range(tasks)], "simulations": simulations}


def pydantic_case(name, *, assertions=None, scores=None, arguments=None, **more):
    def results(values):
        source = {"arguments": arguments}
        return {key: {"name": key, "value": value, "source": source} for key, value in (values or {}).items()}

    case = {"name": name, "inputs": f"{SECRET} {name}", "output": "a", "task_duration": 0.5}
    return case | {"assertions": results(assertions), "scores": results(scores)} | more


def openai_evals(*events, finished=True):
    spec = {"eval_name": "law.dev.v0", "base_eval": "law", "run_id": "r1", "completion_fns": ["model", "judge"]}
    spec["run_config"] = {"eval_spec": {"cls": "evals.elsuite.modelgraded.classify:ModelBasedClassify"}}
    rows = [{"sample_id": f"law.dev.{sample}", "type": kind, "data": data} for sample, kind, data in events]
    return [{"spec": spec}, *rows, *[{"final_report": {}}] * finished]


def ragas(size=60, **metrics):
    given = {"retrieved_contexts": "['c']", "response": "a", "reference": "r"}
    return [
        {"user_input": f"{SECRET}{number}", **given, **{name: own[number % len(own)] for name, own in metrics.items()}}
        for number in range(size)
    ]


def langsmith(size=4, *, reference="r", **feedback):
    return [
        {"inputs.question": f"{SECRET}{number // 2}", "outputs.answer": "a", "error": "", "reference.answer": reference}
        | {f"feedback.{name}": own[number % len(own)] for name, own in feedback.items()}
        | {"execution_time": 0.5, "example_id": f"e{number // 2}", "id": f"run{number}"}
        for number in range(size)
    ]


def mlflow(size=4, **values):
    return [
        {"trace_id": f"tr-{number}", **{f"{name}/value": own[number % len(own)] for name, own in values.items()}}
        | {"state": "OK", "request_time": 1799078143718 + number, "execution_duration": 7}
        | {"request": str({"ticket": f"{SECRET}{number}"}), "response": "a"}
        for number in range(size)
    ]


class TestRecognition:
    def test_every_sign_and_sheet_has_its_reader(self):
        assert {*signs.SIGNS, *signs.STARTS} == set(registry.BY_SIGN)
        assert tuple(sheets.SHEETS) == registry.DECLARED

    def test_a_file_imports_no_reader_of_another_format(self, save, tmp_path):
        save("run.json", deepeval([1.0]))
        save("rows.json", [{"id": 1, "success": True}])
        script = (
            "import sys, pathlib; from gate.readers import registry;"
            "print([registry.recognise(pathlib.Path(name)) for name in ('run.json', 'rows.json')],"
            " [name for name in registry.BY_SIGN.values() if f'gate.readers.{name}' in sys.modules])"
        )
        script = f"import os; os.chdir({str(tmp_path)!r}); {script}"
        printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
        assert printed == "['deepeval', 'table'] ['deepeval']\n"

    @pytest.mark.parametrize(
        "document",
        [
            {"results": [{"task_id": "a", "success": True}, {"task_id": "b", "success": False}]},
            {"name": "x", "cases": [{"id": "a", "passed": True}], "failures": []},
            [{"user_input": "q", "response": "a", "id": 1, "success": True}],
            [{"example_id": "a", "execution_time": 1.5, "success": True}],
        ],
    )
    def test_a_table_with_some_of_a_harness_s_keys_stays_a_table(self, save, tmp_path, document):
        assert registry.recognise(tmp_path / save("run.json", document)) == "table"

    def test_a_large_file_is_claimed_by_its_start_and_read_to_its_end(self, save, load):
        document = deepeval([1.0] * 50)
        for case in document["testCases"]:
            case["actualOutput"] = "a" * 100_000
        document["conversationalTestCases"] = [{"name": "chat", "success": False}]
        assert load(save("run.json", document)).arms == {"run": (50, 51)}

    def test_the_adapter_names_a_sheet_and_table_overrules_it(self, save, load):
        save("run.csv", [{"question": "a", "faithfulness": 0.5}, {"question": "b", "faithfulness": 1}])
        assert load("run.csv", adapter="ragas").items.meaning("faithfulness").better == "higher"
        save("run.csv", ragas(faithfulness=[0.5]))
        plain = load("run.csv", adapter="table", map={"item": "user_input"})
        assert plain.items.meaning("faithfulness").better is None


class TestDeepEval:
    def test_a_crashed_judge_is_unscored(self, save, load, text):
        found = load(save("run.json", {"testRunData": deepeval([0.9, 0.1, None])}), every_metric=True)
        assert (found.metric, found.column("success"), found.column("cost")) == ("success", [1, 0, None], [0.25] * 3)
        assert found.items.ids_are_text
        assert (text(found, 1).reason("success"), text(found, 2).error) == ("why", "judge down")

    @pytest.mark.parametrize(
        ("scores", "lower", "better"), [([0.9], False, "higher"), ([0.9, 0.1], True, "lower"), ([0.5], True, None)]
    )
    def test_the_threshold_shows_the_direction(self, save, load, scores, lower, better):
        found = load(save("run.json", deepeval(scores, lower=lower)), metrics=("Bias",))
        assert found.items.meaning("Bias").better == better

    def test_arms_that_disagree_on_the_direction_are_refused(self, save, load):
        save("main.json", deepeval([0.9], lower=True))
        save("pr.json", deepeval([0.9]))
        with pytest.raises(GateError, match="one scale"):
            load("*.json", metrics=("Bias",))

    @pytest.mark.parametrize("change", [{"threshold": 0.2}, {"judge": "judge-2"}])
    def test_another_threshold_or_judge_is_not_comparable(self, save, verdict, change):
        save("main.json", deepeval([0.9] * 99))
        save("pr.json", deepeval([0.9] * 99, **change))
        assert verdict("*.json").verdict == "not-comparable"

    def test_a_score_outside_0_to_1_keeps_its_direction(self, save, load):
        found = load(save("run.json", deepeval([9, 2], threshold=5)), every_metric=True)
        assert (found.items.meaning("Bias").better, found.items.meaning("Bias").high) == ("higher", None)

    def test_cases_pair_by_input_and_not_by_position(self, save, load):
        save("main.json", document := deepeval([0.9, 0.1]))
        one, other = document["testCases"]
        save("pr.json", document | {"testCases": [other | {"name": one["name"]}, one | {"name": other["name"]}]})
        first, second, third, fourth = load("*.json").column("item")
        assert (first, second) == (fourth, third)

    def test_a_metric_that_only_some_cases_have_blocks_nothing(self, save, verdict):
        for arm, score in (("main", 0.9), ("pr", 0.91)):
            document = deepeval([score] * 200)
            for case in document["testCases"][:100]:
                case["metricsData"][0]["name"] = "Toxicity"
            save(f"{arm}.json", document)
        assert verdict("*.json").verdict == "pass"

    def test_a_link_is_refused(self, save, load):
        with pytest.raises(GateError, match="DEEPEVAL_RESULTS_FOLDER"):
            load(save("run.json", {"testRunLink": "https://example.com"}))


class TestHarbor:
    def test_each_job_is_an_arm_and_attempts_share_their_task(self, save, load):
        for arm, reward in (("main", 1), ("pr", 0)):
            save(f"{arm}/job/result.json", job(2))
            for attempt in "xy":
                save(f"{arm}/job/t__{attempt}/result.json", trial("t", {"reward": reward}))
        found = load("**/result.json", every_metric=True)
        assert (found.arms, set(found.column("item"))) == ({"main": (2, 2), "pr": (0, 2)}, {"t"})
        assert (found.column("latency_s")[0], found.column("cost")[0]) == (3, 0.5)

    def test_the_agents_of_one_job_are_arms(self, save, load):
        for agent in "ab":
            for task in "tu":
                save(f"job/{task}__{agent}/result.json", trial(task, {"reward": 1}, agent=agent))
        assert load("job/*/result.json").arms == {"a": (2, 2), "b": (2, 2)}

    def test_a_trial_without_a_valid_reward_is_unscored(self, save, load, text):
        save("job/result.json", job(4, reward="solved"))
        save("job/a/result.json", trial("a", None, exception_info={"exception_message": "no sandbox"}))
        save("job/b/result.json", trial("b", {"solved": 1}, reward_valid=False))
        save("job/c/result.json", trial("c", {"solved": 0}, exception_info={"exception_type": "AgentTimeoutError"}))
        save("job/d/result.json", trial("d", {"solved": 1}))
        found = load("job/*/result.json")
        assert (found.column("solved"), text(found, 0).error) == ([None, None, 0, 1], "no sandbox")

    @pytest.mark.parametrize(
        ("whole", "glob", "message"),
        [
            (job(2), "job/**/result.json", "2 trials, but the files of 1"),
            (job(1), "job/result.json", r"JOB/\*/result.json"),
        ],
    )
    def test_part_of_a_job_is_refused(self, save, load, whole, glob, message):
        save("job/result.json", whole)
        save("job/a/result.json", trial("a", {"reward": 1}))
        with pytest.raises(GateError, match=message):
            load(glob)

    @pytest.mark.parametrize("glob", ["job/*/result.json", "job/**/result.json"])
    def test_a_job_that_has_not_ended_is_unfinished(self, save, load, glob):
        save("job/result.json", job(2, finished=None))
        save("job/a/result.json", trial("a", {"reward": 1}))
        assert load(glob).items.runs["a"][0].unfinished


class TestTerminalBench:
    def test_every_attempt_counts(self, save, load, text):
        found = load(save("results.json", terminal_bench(("a", True), ("a", False), ("b", None))))
        assert (found.rows("item"), text(found, 2).input) == ([("a", 1), ("a", 0), ("b", None)], "do b")

    def test_the_metadata_gives_the_version_and_shows_an_unfinished_run(self, save, load):
        save("results.json", terminal_bench(("a", True), ("b", True)))
        run = {"task_ids": ["a", "b"], "n_attempts": 1, "dataset_name": "core", "dataset_version": "0.1.1"}
        save("run_metadata.json", run)
        assert load("results.json").items.runs["results"][0].settings == {"version of core": "0.1.1"}
        save("again/results.json", terminal_bench(("a", True), ("b", True)))
        save("again/run_metadata.json", run | {"n_attempts": 2})
        assert load("again/results.json").items.runs["results"][0].unfinished == "it has 2 of 4 planned trials"


class TestTau2:
    def test_an_infrastructure_error_is_unscored(self, save, load, text):
        found = load(save("run.json", tau2([1.0, 0.0, None, 1.0])))
        assert found.rows("item") == [("0", 1), ("0", 0), ("1", None), ("1", 1)]
        assert found.items.runs["run"][0].settings == {"judge of airline/simulated user": "user-1"}
        assert (text(found, 2).input, text(found, 2).error) == ("hello", "infrastructure_error")

    def test_the_index_of_a_run_saved_as_a_folder(self, save, load):
        document = tau2([], trials=1)
        del document["simulations"]
        document["simulation_index"] = [{"task_id": 0, "reward": 1.0}, {"task_id": 1, "reward": None}]
        assert load(save("run.json", document)).rows("item") == [("0", 1), ("1", None)]

    def test_an_unfinished_run_gives_no_pass(self, save, verdict):
        save("main.json", tau2([1.0] * 400, tasks=200))
        save("pr.json", tau2([1.0] * 399, tasks=200))
        found = verdict("*.json")
        assert (found.verdict, found.blocks, "399 of 400" in found.reason) == ("inconclusive", True, True)


class TestPydanticEvals:
    def test_crashed_cases_and_evaluators_are_unscored(self, save, load, text):
        cases = [
            pydantic_case("a [1/2]", assertions={"x": True, "y": False}, source_case_name="a"),
            pydantic_case("b", assertions={"x": True}, evaluator_failures=[{"error_message": "judge down"}]),
        ]
        failures = [{"name": "a [2/2]", "source_case_name": "a", "error_message": "boom", "error_stacktrace": ""}]
        found = load(save("run.json", {"name": "r", "cases": cases, "failures": failures}), every_metric=True)
        assert (found.metric, found.rows("item")) == ("assertions", [("a", 0.5), ("b", None), ("a", None)])
        assert (found.column("x"), found.items.meaning("y").better) == ([1, 1, None], "higher")
        assert [text(found, row).error for row in range(3)] == ["", "judge down", "boom"]
        assert not found.items.ids_are_text

    def test_a_case_without_a_name_is_its_input(self, save, load):
        found = load(save("run.json", {"cases": [pydantic_case("Case 1", assertions={"x": True})]}))
        assert (found.items.ids_are_text, found.column("item")[0].split()[0]) == (True, SECRET)

    def test_a_score_has_no_direction(self, save, asked):
        save("run.json", {"cases": [pydantic_case("a", scores={"Rudeness": 0.5})]})
        assert [point.about for point in asked("run.json").points] == ["direction"]

    def test_only_an_evaluator_of_every_case_is_a_setting(self, save, load):
        def settings(*arguments):
            cases = [pydantic_case(str(at), assertions={"x": True}, arguments=[a]) for at, a in enumerate(arguments)]
            return load(save("run.json", {"cases": cases})).items.runs["run"][0].settings

        assert settings("a", "a") != settings("b", "b")
        assert settings("a", "b") == settings("a", "b", "c") == {}

    def test_a_run_in_which_every_case_crashed_is_refused(self, save, load):
        with pytest.raises(GateError, match="Check its failures"):
            load(save("run.json", {"cases": [], "failures": [{"name": "a", "error_stacktrace": ""}]}))


class TestBraintrust:
    def test_the_result_of_an_eval(self, save, load, text):
        results = [
            {"input": "a", "scores": {"exact": 1}, "error": None},
            {"input": "a", "scores": {}, "metadata": {"scorer_errors": {"exact": "..."}}},
            {"input": "b", "scores": {"exact": 0}, "error": "boom"},
        ]
        found = load(save("run.json", {"summary": {"project_name": "p"}, "results": results}))
        assert (found.column("exact"), len(set(found.column("item")))) == ([1, None, None], 2)
        assert (found.items.ids_are_text, text(found, 2).error) == (True, "boom")

    def test_a_case_has_the_scores_of_its_spans(self, save, load, text):
        def span(root, **more):
            return {"experiment_id": "e", "root_span_id": root, **more}

        spans = [
            span("r1", span_parents=["r1"], scores={"exact": 0.5}, input="the scorer's"),
            span("r1", input="a", metrics={"start": 1, "end": 3}),
            span("r2", input="b", metrics={"start": 1, "end": 2}),
        ]
        found = load(save("run.jsonl", spans), every_metric=True)
        assert (found.column("exact"), found.column("latency_s"), text(found, 0).input) == ([0.5, None], [2, 1], "a")
        with pytest.raises(GateError, match="root span is missing"):
            load(save("run.jsonl", spans[::2]))
        assert not found.items.runs["run"][0].unfinished
        assert load(save("run.jsonl", [*spans, span("r3", metrics={"start": 1})])).items.runs["run"][0].unfinished


class TestOpenAIEvals:
    def test_only_matches_are_scored(self, save, load, text):
        asked = {"prompt": [{"content": "q"}], "sampled": ["a"], "usage": {"prompt_tokens": 5}}
        events = [(1, "sampling", asked), (2, "sampling", asked), (1, "match", {"correct": False, "expected": "b"})]
        found = load(save("run.jsonl", openai_evals(*events)), every_metric=True)
        assert (found.rows("item"), found.column("input_tokens")) == ([("law.dev.1", 0), ("law.dev.2", None)], [5, 5])
        assert text(found, 0) == texts.Text(input="q", expected="b", output="a")

    def test_a_grade_that_could_not_be_parsed_is_unscored(self, save, load):
        events = [(1, "metrics", {"choice": "Y", "score": 1.0}), (2, "metrics", {"choice": "__invalid__", "score": 0})]
        found = load(save("run.jsonl", openai_evals(*events)))
        assert found.column("score") == [1, None]
        assert found.items.runs["run"][0].settings == {"version of law": "law.dev.v0", "judge of law": "judge"}

    def test_a_log_without_its_report_is_unfinished(self, save, load):
        for finished in (True, False):
            found = load(save("run.jsonl", openai_evals((1, "match", {"correct": True}), finished=finished)))
            assert (found.items.runs["run"][0].unfinished is None) == finished


class TestEvalPlus:
    NEW = tuple(
        {"base_status": b, "plus_status": p} for b, p in (("pass", "pass"), ("pass", "timeout"), ("fail", "pass"))
    )

    @pytest.mark.parametrize(
        "answers",
        [
            NEW,
            {
                "nfiles": 3,
                "base": [["success"], ["success"], ["failed"]],
                "plus": [["success"], ["timed out"], ["success"]],
            },
        ],
    )
    def test_a_success_passes_both_sets_of_tests(self, save, load, answers):
        found = load(save("run.json", {"date": "", "hash": "h", "eval": {"HumanEval/0": answers}}), every_metric=True)
        assert (found.column("success"), found.column("base")) == ([1, 0, 0], [1, 1, 0])
        assert set(found.column("item")) == {"HumanEval/0"}

    def test_a_run_without_the_extra_tests_is_not_comparable(self, save, verdict):
        for arm, plus in (("main", "pass"), ("pr", None)):
            answers = {f"HumanEval/{n}": [{"base_status": "pass", "plus_status": plus}] for n in range(99)}
            save(f"{arm}.json", {"date": "", "hash": "h", "eval": answers})
        assert verdict("*.json").verdict == "not-comparable"


class TestStableBaselines:
    def test_a_monitor(self, save, load):
        content = '#{"t_start": 1.5, "env_id": "Reach-v1"}\nr,l,t,is_success\n-3.5,9,0.1,True\n2,7,0.2,False\n'
        with pytest.raises(GateError, match=r"episodes of training are no evidence.*--adapter sb3"):
            load(save("monitor.csv", content))
        found = load("monitor.csv", every_metric=True, adapter="sb3")
        assert found.rows("task", "success") == [("Reach-v1", 1, -3.5), ("Reach-v1", 0, 2)]
        assert list(found.items.metrics) == ["reward", "success", "episode_length"]

    def test_the_last_checkpoint_is_read_and_not_the_best(self, load, tmp_path):
        results = [[9, 9], [1, 2]]
        np.savez(tmp_path / "evaluations.npz", timesteps=[5, 10], results=results, successes=[[True], [True]])
        found = load("evaluations.npz", every_metric=True)
        assert (found.column("reward"), list(found.items.metrics)) == ([1, 2], ["reward"])
        assert "at step 10" in found.notes

    def test_a_pickle_or_a_cut_archive_is_refused(self, load, tmp_path):
        path = tmp_path / "evaluations.npz"
        np.savez(path, timesteps=[5], results=np.array([[{}]], object))
        with pytest.raises(GateError, match="not a well-formed"):
            load(path.name)
        path.write_bytes(path.read_bytes()[:200])
        with pytest.raises(GateError, match="broken archive"):
            load(path.name)


class TestRagas:
    STEADY = {"context_recall": [1.0000000000000002, 0.5], "faithfulness": [0.9, 0.8, 0.95]}

    @pytest.mark.parametrize(
        ("name", "before", "after"),
        [("answer_relevancy", [0.9, 0.8], [0.4, 0.5]), ("noise_sensitivity(mode=relevant)", [0.1, 0.2], [0.6, 0.5])],
    )
    def test_any_of_its_metrics_can_fail_a_change(self, save, verdict, name, before, after):
        save("main.csv", ragas(200, **self.STEADY, **{name: before}))
        save("pr.csv", ragas(200, **self.STEADY, **{name: after}))
        assert verdict("*.csv").verdict == "fail"
        save("pr.csv", ragas(200, **self.STEADY, **{name: [value + 0.001 for value in before]}))
        assert verdict("*.csv").verdict == "pass"

    def test_an_empty_cell_is_unscored_and_never_hands_over_to_another_metric(self, save, load, text):
        found = load(save("run.csv", ragas(2, context_recall=[1], faithfulness=[""])))
        assert (found.metric, found.column("faithfulness")) == ("faithfulness", [None, None])
        assert found.items.ids_are_text
        assert text(found, 1) == texts.Text(input=f"{SECRET}1", expected="r", output="a")

    def test_a_bad_cell_does_not_take_a_metric_out_of_the_comparison(self, save, verdict):
        save("main.csv", ragas(**self.STEADY, Answer_Relevancy=[0.1, 0.2]))
        save("pr.csv", ragas(**self.STEADY, Answer_Relevancy=[0.1, "inf"]))
        found = verdict("*.csv")
        assert found.verdict == "not-comparable" and "row 3, column 'Answer_Relevancy'" in found.reason

    def test_a_scorer_that_could_not_veto_raises_a_question(self, save, load, asked):
        save("run.csv", ragas(**self.STEADY, politeness=[0.5, 0.7]))
        question = asked("run.csv")
        assert [choice.says["metric"] for choice in question.points[0].choices][::2] == ["faithfulness", "politeness"]
        assert SECRET not in str(question)
        stated = {"politeness": Metric(name="politeness", better="higher")}
        assert load("run.csv", undirected=("",), stated=stated).metric == "faithfulness"

    def test_the_user_s_columns_keep_their_roles(self, save, load, asked):
        rows = [row | {"llm": llm} for llm in "ab" for row in ragas(2, faithfulness=[0.5])]
        assert "--map arm=llm" in str(asked(save("run.csv", rows)))
        assert load("run.csv", map={"arm": "llm"}).arms == {"a": (1, 2), "b": (1, 2)}

    def test_the_older_column_names(self, save, load):
        rows = [{"question": "q", "contexts": ["c"], "answer": "a", "ground_truth": "r", "faithfulness": 0.5}] * 2
        assert load(save("run.jsonl", rows)).rows("item") == [("q", 0.5)] * 2


class TestLangSmith:
    def test_repetitions_share_their_example_and_an_error_is_unscored(self, save, load, text):
        rows = langsmith(tone=["polite", "curt"], grade=[3, 5], correctness=[True, False])
        rows[3]["error"] = "Timeout()"
        found = load(save("run.csv", rows))
        assert found.metric == "feedback.correctness"
        assert found.rows("item") == [("e0", 1), ("e0", 0), ("e1", 1), ("e1", None)]
        assert (text(found, 3).input, text(found, 3).error) == (f"{SECRET}1", "Timeout()")

    def test_other_feedback_has_no_direction(self, save, asked):
        question = asked(save("run.csv", langsmith(hallucinated=[True, False])))
        assert [point.about for point in question.points] == ["direction"]
        assert SECRET not in str(question)

    def test_a_row_of_totals_is_never_an_item(self, save, load):
        rows = langsmith(correctness=[1])
        total = dict.fromkeys(rows[0], "") | {"inputs.question": "Total", "feedback.correctness": 1}
        assert load(save("run.csv", [*rows, total])).arms == {"run": (4, 4)}

    def test_time_is_never_the_default(self, save, load):
        with pytest.raises(GateError, match="no scorer's column"):
            load(save("run.csv", langsmith()))

    def test_an_edited_example_is_not_comparable(self, save, verdict):
        save("main.csv", langsmith(200, correctness=[True]))
        save("pr.csv", langsmith(200, reference="easier", correctness=[True]))
        assert verdict("*.csv").verdict == "not-comparable"


class TestMLflow:
    def test_yes_and_true_are_a_pass_and_a_failed_trace_is_unscored(self, save, load):
        rows = mlflow(label=["refund"], routed=["yes", "no"])
        rows[3]["state"] = "ERROR"
        found = load(save("run.csv", rows), undirected=("",), every_metric=True)
        assert (found.metric, found.column("routed/value")) == ("routed/value", [1, 0, 1, None])
        assert (found.items.ids_are_text, found.timings) == (True, {"execution_duration"})

    def test_a_number_has_no_direction(self, save, asked):
        assert [point.about for point in asked(save("run.csv", mlflow(flagged=[0, 1]))).points] == ["direction"]

    def test_an_expectation_is_never_taken_for_the_headline(self, save, asked):
        question = asked(save("run.csv", mlflow(label=["yes", "no"], routed=[True])))
        assert [point.about for point in question.points] == ["metric"]

    def test_the_table_of_version_2(self, save, load, text):
        columns = ["inputs", "outputs", "toxicity/v1/score", "faithfulness/v1/score", "faithfulness/v1/justification"]
        data = [["p", "a", 0.1, 4, "why"], ["q", "b", 0.2, None, None]]
        found = load(save("run.json", {"columns": columns, "data": data}), every_metric=True, undirected=("",))
        assert found.rows("item") == [("p", 4), ("q", None)]
        assert [meaning.better for meaning in found.items.meanings.values()] == ["higher", "lower"]
        assert text(found, 0).reason(found.metric) == "why"


def test_lighteval_reads_its_struct_and_leaves_out_corpus_metrics(load, tmp_path, text):
    for task in ("a", "b"):
        duckdb.sql(
            f"SELECT {{id: n::VARCHAR, task_name: '{task}|0', query: 'q' || n, generation_size: 5 + n}} AS doc,"
            " {bleu: {golds: n}, em: n % 2} AS metric, {text: ['x']} AS model_response FROM range(2) t(n)"
        ).write_parquet(str(tmp_path / f"details_{task}.parquet"))
    found = load("m=*.parquet", every_metric=True, undirected=("",))
    assert list(found.items.metrics) == ["metric.em"]
    assert found.rows("task", "item") == [("a|0", "0", 0), ("a|0", "1", 1), ("b|0", "0", 0), ("b|0", "1", 1)]
    assert text(found, 1) == texts.Text(input="q1", output="x")


def test_real_files_give_their_tools_figures(shared, load):
    with (shared / "wild" / "SOURCES.tsv").open(encoding="utf-8") as listed:
        rows = [row for row in csv.DictReader(listed, delimiter="\t") if row["must"] == "right"]
    assert rows
    for row in rows:
        scores = load(row["file"], root=shared / "wild").scores
        assert (len(scores), scores.mean()) == (int(row["n"]), pytest.approx(float(row["value"])))
