"""Without --show-text, a canary in any item's text reaches no output. With it, the same canary does."""

import json
from functools import partial
from itertools import product

import pytest

import gate
from gate import recorder
from gate.errors import GateError
from gate.reports import html, modelcard, renderers, wandb
from gate.session import Context
from gate.spec.ask import to_record

CANARY = "canary"
N = 30


def asked(number):
    return f"What {CANARY} is {number}?"


def table(column, extra=""):
    """`extra` is a further column, which gets an id or a question."""

    def write(score, numbers):
        header = f"{column},output,reason,error,success{f',{extra}' * bool(extra)}\n"
        rows = (
            f"{asked(n)},{CANARY} says,{CANARY} thinks,{f'{CANARY} died' * (n == 1 and not score(0))},{score(n)}"
            + (f",q{n}" if extra else "")
            for n in numbers
        )
        return header + "\n".join(rows) + "\n"

    return write


def promptfoo(score, numbers):
    def row(n):
        graded = {"gradingResult": {"reason": CANARY}, "response": {"output": CANARY}}
        return {"success": bool(score(n)), "prompt": {"raw": CANARY}, "vars": {"q": asked(n)}, **graded}

    return json.dumps(list(map(row, numbers)))


def inspect(score, numbers, name=int):
    def sample(n):
        scores = {"s": {"value": "IC"[score(n)], "explanation": CANARY, "answer": CANARY}}
        return {"id": name(n), "input": asked(n), "target": CANARY, "scores": scores}

    return json.dumps({"status": "success", "eval": {"task": "t", "model": "m"}, "samples": list(map(sample, numbers))})


def lm_eval(score, numbers):
    rows = ({"doc_id": n, "doc": {"question": asked(n)}, "filtered_resps": [CANARY], "acc": score(n)} for n in numbers)
    return "\n".join(map(json.dumps, rows))


def junit(score, numbers):
    failure = f'<failure message="{CANARY}"/>'
    cases = (f'<testcase name="test_qa[{asked(n)}]">{failure * (1 - score(n))}</testcase>' for n in numbers)
    return f"<testsuite>{''.join(cases)}</testsuite>"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def deepeval(score, numbers):
    def case(n):
        metric = {"name": "m", "threshold": 0.5, "success": bool(score(n)), "score": score(n), "reason": CANARY}
        texts = {"input": asked(n), "actualOutput": CANARY, "expectedOutput": CANARY}
        return {"name": f"test_case_{n}", **texts, "success": bool(score(n)), "metricsData": [metric]}

    return json.dumps({"testCases": list(map(case, numbers)), "conversationalTestCases": []})


def terminal_bench(score, numbers):
    rows = [
        {"trial_name": f"t{n}.1", "task_id": f"t{n}", "instruction": asked(n), "is_resolved": bool(score(n))}
        for n in numbers
    ]
    return json.dumps({"results": rows, "resolved_ids": [], "unresolved_ids": []})


def tau2(score, numbers):
    def simulation(n):
        said = [{"role": "user", "content": asked(n)}, {"role": "assistant", "content": CANARY}]
        return {"task_id": n, "termination_reason": "user_stop", "reward_info": {"reward": score(n)}, "messages": said}

    info = {"num_trials": 1, "user_info": {"llm": "u"}, "agent_info": {"llm": "a"}}
    info["environment_info"] = {"domain_name": "d", "policy": CANARY}
    tasks = [{"id": n, "description": asked(n)} for n in numbers]
    return json.dumps({"info": info, "tasks": tasks, "simulations": list(map(simulation, numbers))})


def pydantic_evals(score, numbers, name="Case {}".format):
    def case(n):
        result = {"name": "x", "value": bool(score(n)), "reason": CANARY, "source": {"arguments": [CANARY]}}
        texts = {"inputs": asked(n), "output": CANARY, "expected_output": CANARY}
        return {"name": name(n), **texts, "task_duration": 1, "assertions": {"x": result}, "scores": {}}

    return json.dumps({"name": "r", "cases": list(map(case, numbers)), "failures": []})


def braintrust(score, numbers):
    rows = [{"input": asked(n), "output": CANARY, "scores": {"exact": score(n)}, "error": None} for n in numbers]
    return json.dumps({"summary": {"project_name": "p"}, "results": rows})


def openai_evals(score, numbers):
    def events(n):
        sample = {"sample_id": f"e.dev.{n}"}
        yield sample | {"type": "sampling", "data": {"prompt": asked(n), "sampled": [CANARY]}}
        yield sample | {"type": "match", "data": {"correct": bool(score(n)), "expected": CANARY}}

    spec = {"eval_name": "e.dev.v0", "base_eval": "e", "completion_fns": ["m"], "run_config": {}}
    spec["run_id"] = str([score(n) for n in numbers])
    return lines([{"spec": spec}, *(event for n in numbers for event in events(n)), {"final_report": {}}])


def evalplus(score, numbers):
    def answer(n):
        status = "pass" if score(n) else "fail"
        return {"solution": CANARY, "base_status": status, "plus_status": status, "base_fail_tests": [CANARY]}

    return json.dumps({"date": "", "hash": "h", "eval": {f"HumanEval/{n}": [answer(n)] for n in numbers}})


def sheet(given, metric, *texts, ids=(), more=None):
    """Inputs and answers of one word, which nothing but their column shows to be text."""

    def write(score, numbers):
        return lines(
            {given: f"{CANARY}{n}", **dict.fromkeys(texts, CANARY), **dict.fromkeys(ids, f"e{n}"), metric: score(n)}
            | (more or {})
            for n in numbers
        )

    return write


FORMS = {
    "an input is the id": (table("question"), {}),
    "an input under the name of an id": (table("question_id"), {}),
    "an input under the name of a task": (table("task"), {}),
    "an input under an unlisted name": (table("user_says"), {"map": "item=user_says"}),
    "an input beside an id": (table("input", "item"), {}),
    "an input is the task": (table("question", "item"), {"map": "task=question", "by_task": True}),
    "a task is a question": (table("task", "item"), {"by_task": True}),
    "an input is the cluster": (table("question", "item"), {"cluster": "question"}),
    "a passage is the cluster": (table("passage", "item"), {"cluster": "passage"}),
    "promptfoo": (promptfoo, {}),
    "inspect": (inspect, {}),
    "inspect, with inputs as ids": (partial(inspect, name=asked), {}),
    "lm-eval": (lm_eval, {}),
    "junit": (junit, {}),
    "deepeval": (deepeval, {}),
    "terminal-bench": (terminal_bench, {}),
    "tau2": (tau2, {}),
    "pydantic-evals": (pydantic_evals, {}),
    "pydantic-evals, with inputs as names": (partial(pydantic_evals, name=asked), {}),
    "braintrust": (braintrust, {"lower_is_better": False}),
    "openai-evals": (openai_evals, {}),
    "evalplus": (evalplus, {}),
    "ragas": (sheet("user_input", "faithfulness", "retrieved_contexts", "response", "reference"), {}),
    "langsmith": (
        sheet("inputs.q", "feedback.correctness", "outputs.a", ids=["example_id"], more={"execution_time": 1}),
        {},
    ),
    "mlflow": (sheet("request", "correctness/value", "response", "correctness/rationale", ids=["trace_id"]), {}),
    "lighteval": (
        sheet("doc.query", "metric.em", "model_response.text", ids=["doc.id"], more={"doc.task_name": "t"}),
        {},
    ),
}
CHANGES = {
    "worse": (lambda n: int(n > 9), range(N)),
    "lost": (lambda n: int(n > 0), [n for n in range(N) if n not in range(5, 15)]),
    "added": (lambda n: int(n > 0), range(N + 3)),
}


def outputs(verdict):
    printed = [renderers.render(verdict, format) for format in renderers.FORMATS]
    return [*printed, html.render(verdict), modelcard.render(verdict), wandb.dry_run(verdict, {})]


def leaks(*texts):
    return [line for text in texts for line in text.splitlines() if CANARY in line.lower()]


@pytest.fixture
def arms(workspace):
    def write(form, score, numbers):
        (workspace / "old.txt").write_text(form(lambda _: 1, range(N)))
        (workspace / "new.txt").write_text(form(score, numbers))
        return ["old=old.txt", "new=new.txt"]

    return write


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("form", FORMS)
def test_no_report_or_stored_file_holds_text_unless_asked(arms, workspace, form, change):
    write, options = FORMS[form]
    files = arms(write, *CHANGES[change])
    quiet = gate.compare(files, baseline="old", out="out", **options)
    assert not leaks(*outputs(quiet), *(path.read_text() for path in (workspace / "out").iterdir()))
    shown = gate.compare(files, baseline="old", show_text=True, **options)
    assert shown.verdict == quiet.verdict
    assert all(leaks(shown.render(format)) for format in ("text", "markdown", "json")) and leaks(html.render(shown))


@pytest.mark.parametrize(
    "options", [{"same_rows": True}, {"paired": True}, {"common_items": True}, {"fixed_suite": True}]
)
def test_no_refusal_or_note_names_an_input(arms, options):
    files = arms(table("question"), *CHANGES["lost"])
    assert not leaks(*outputs(gate.compare(files, baseline="old", **options)))
    assert leaks(*outputs(gate.compare(files, baseline="old", show_text=True, **options)))


def test_harbor_s_errors_are_text(workspace):
    for arm, n in product(("old", "new"), range(N)):
        trial = {"task_name": f"t{n}", "trial_name": f"t{n}__x", "task_checksum": "c", "agent_info": {"name": arm}}
        crash = {"verifier_result": None, "exception_info": {"exception_message": CANARY}}
        ended = crash if (arm, n) == ("new", 0) else {"verifier_result": {"rewards": {"reward": 1}}}
        (workspace / arm / f"t{n}").mkdir(parents=True)
        (workspace / arm / f"t{n}" / "result.json").write_text(json.dumps(trial | ended))
    assert not leaks(*outputs(gate.compare("*/*/result.json", baseline="old")))
    assert leaks(*outputs(gate.compare("*/*/result.json", baseline="old", show_text=True)))


def test_a_monitor_s_further_columns_are_never_shown(arms):
    def monitor(score, numbers):
        return '#{"t_start": 1}\nr,l,t,goal\n' + "".join(f"{score(n)},9,{n},{CANARY}\n" for n in numbers)

    verdict = gate.compare(arms(monitor, *CHANGES["worse"]), baseline="old", adapter="sb3")
    assert verdict.verdict == "fail" and not leaks(*outputs(verdict))


def test_a_model_card_lists_no_item_even_with_text(arms):
    verdict = gate.compare(arms(promptfoo, *CHANGES["worse"]), baseline="old", show_text=True)
    assert leaks(str(verdict)) and not leaks(modelcard.render(verdict))


@pytest.mark.parametrize("name", ["django__django-12345-with-a-long-tail", "case 7"])
def test_plain_ids_and_short_instructions_stay_readable(arms, name):
    def write(score, numbers):
        rows = (f"open the {'top' if n % 2 else 'low'} drawer,{name}{n},{score(n)}\n" for n in numbers)
        return "task,item,success\n" + "".join(rows)

    verdict = gate.compare(arms(write, lambda n: int(n != 1), range(N)), baseline="old")
    assert verdict.changes[0].items == (f"open the top drawer/{name}1",)


def test_a_hidden_item_is_given_by_its_place(arms):
    verdict = gate.compare(arms(table("question"), lambda n: int(n != 4), range(N)), baseline="old")
    (item,) = verdict.changes[0].listed
    assert (item.name[:5], item.place) == ("hash-", "new.txt, record 5")
    assert verdict.changes[0].items == (item.name,)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (table("question")(lambda n: asked(n) if n == 3 else 1, range(N)), {}),
        (table("question")(lambda _: 1, range(N)), {"metric": "output"}),
        (table("user_says", "other")(lambda _: 1, range(N)), {}),
        ("id,gold,notes,success\n" + "".join(f"{n},{CANARY}{n % 2},{CANARY},1\n" for n in range(N)), {}),
        (table("question", "item")(lambda _: 1, [1, 2]) + f"{asked(1).upper()},,,,1,q7\n", {"map": "task=question"}),
        (promptfoo(lambda _: 1, range(N)).replace('"success": true', '"success": "odd"', 1), {}),
        (promptfoo(lambda _: 1, range(N))[:-200], {}),
    ],
    ids=["shifted cell", "text as metric", "open point", "short answers", "task's spelling", "bad score", "cut short"],
)
def test_no_error_quotes_text(workspace, content, options):
    (workspace / "a.txt").write_text(content)
    with pytest.raises(GateError) as raised:
        gate.compare("a.txt", min_lower_bound=0.5, **options)
    assert "a.txt" in str(raised.value) and not leaks(str(raised.value))


def rules(check=None):
    judged = {"name": "drop", "arm": "new", "minus": "old", "above": -0.05} | (check or {})
    found = {"arms": {"old": "old.csv", "new": "new.csv"}, "gates": {"G": {"checks": [judged]}}}
    write = table("question", "item")
    files = {"old.csv": write(lambda _: 1, range(N)), "new.csv": write(lambda n: int(n > 19), range(N))}
    return found, files


def test_a_check_by_input_or_on_one_names_none(project):
    found, files = rules({"by": "question"})
    project.commit({".github/gate.yml": found, **files})
    assert not leaks(*outputs(project.run()))
    assert leaks(project.run(show_text=True).reason)
    project.commit({".github/gate.yml": rules({"where": {"question": "Who?"}})[0]})
    with pytest.raises(GateError, match=r"no row has the question 'Who\?'") as raised:
        project.run()
    assert not leaks(str(raised.value))


@pytest.mark.parametrize("options", [{}, {"gate": "G"}, {"diagnostic": True}])
def test_a_single_use_split_is_never_shown_by_any_gate_of_its_file(project, options):
    found, files = rules()
    project.commit({".github/gate.yml": found, "split.txt": "secret", **files})
    assert leaks(*outputs(project.run(show_text=True, **options)))
    found["gates"]["H"] = found["gates"]["G"] | {"provenance": {"single_use": True, "split": "split.txt"}}
    project.commit({".github/gate.yml": found})
    verdict = project.run(show_text=True, **options)
    assert verdict.changes[0].listed and not leaks(*outputs(verdict))


@pytest.mark.parametrize("private", [False, True])
def test_the_action_s_log_summary_and_annotations(arms, step, workspace, private):
    inputs = {"results": "\n".join(arms(promptfoo, *CHANGES["worse"])), "baseline": "old", "out": "out"}
    done = step(inputs, event=("push", {"repository": {"private": private}}))
    assert done.outputs["verdict"] == "fail"
    written = (done.log, done.summary, (workspace / "out" / "verdict.json").read_text())
    assert [bool(leaks(text)) for text in written] == [private] * 3
    assert not leaks(*done.commands)


@pytest.mark.parametrize("form", FORMS)
def test_the_history_holds_none(project, form):
    write, options = FORMS[form]
    project.commit({"a.txt": write(lambda n: n % 2, range(N))})
    added = recorder.record(to_record(["a.txt"], options | {"history": "../history"}), Context(root=project.root))
    stored = [path.read_text() for path in (project.root.parent / "history").rglob("*.json")]
    assert stored and not leaks(added.summary, *stored)


def test_an_ingested_table_remembers_what_is_text(arms, suregate, workspace):
    files = arms(table("question", "item"), *CHANGES["worse"])
    assert suregate("ingest", *files, "--map", "task=question", "--out", "t.csv", cwd=workspace).returncode == 0
    assert not leaks(*outputs(gate.compare("t.csv", baseline="old", by_task=True)))
