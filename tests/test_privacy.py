"""Without --show-text, a canary in any item's text reaches no output. With it, the same canary does."""

import json
from functools import partial

import pytest

import gate
from gate.errors import GateError
from gate.reports import html, modelcard, renderers, wandb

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
        (table("question", "item")(lambda _: 1, [1, 2]) + f"{asked(1).upper()},,,,1,q7\n", {"map": "task=question"}),
        (promptfoo(lambda _: 1, range(N)).replace('"success": true', '"success": "odd"', 1), {}),
        (promptfoo(lambda _: 1, range(N))[:-200], {}),
    ],
    ids=["a shifted cell", "text as the metric", "an open point", "a task's spelling", "a bad score", "cut short"],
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


@pytest.mark.parametrize("form", ["an input is the id", "an input is the task", "a passage is the cluster", "junit"])
def test_the_history_holds_none(project, suregate, form):
    write, options = FORMS[form]
    project.commit({"a.txt": write(lambda n: n % 2, range(N))})
    flags = [word for key in options.keys() & {"map", "cluster"} for word in (f"--{key}", options[key])]
    done = suregate("record", "a.txt", "--history", "../history", *flags, cwd=project.root)
    stored = [path.read_text() for path in (project.root.parent / "history").rglob("*.json")]
    assert done.returncode == 0 and stored and not leaks(done.output, *stored)


def test_an_ingested_table_remembers_what_is_text(arms, suregate, workspace):
    files = arms(table("question", "item"), *CHANGES["worse"])
    assert suregate("ingest", *files, "--map", "task=question", "--out", "t.csv", cwd=workspace).returncode == 0
    assert not leaks(*outputs(gate.compare("t.csv", baseline="old", by_task=True)))
