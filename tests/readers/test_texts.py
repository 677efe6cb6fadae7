"""The text behind a row is that of its own record, in every format."""

import csv
import io
import json
import zipfile

import pytest

from gate.errors import GateError
from gate.readers import texts
from gate.readers.assemble import Request, read
from gate.readers.texts import Text
from gate.sources.located import locate


@pytest.fixture
def fetch(tmp_path):
    """Each row's id, with its text."""

    def of(pattern, root=tmp_path, rows=None, **asked):
        sources, request = locate([pattern], root), Request(**asked)
        items = read(sources, request)
        ids = items.labels["item"]
        records = {row: items.origins.of(row)[1] for row in rows or range(len(ids.codes))}
        found = texts.fetch(sources[0], records.values(), request, sources)
        assert found.keys() <= set(records.values())
        return [(ids.names[ids.codes[row]], found.get(record)) for row, record in records.items()]

    return of


ROWS = [
    {
        "item": f"q{n}",
        "input": f'Say "{n}",\nplease',
        "expected": f"e{n}",
        "output": f"o{n}",
        "reason": f"r{n}",
        "success": 1,
    }
    for n in range(30)
]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "a.parquet"])
def test_a_table_gives_the_wanted_rows_whatever_is_left_out_above_them(fetch, save, tmp_path, name):
    rows = [*ROWS[:5], dict.fromkeys(ROWS[0], "") | {"item": "Total", "success": 1}, *ROWS[5:]]
    save("a.csv", "Results of Monday\n\n" + as_csv(rows))
    save("a.json", {"results": rows})
    save("a.jsonl", "\n\n".join(map(json.dumps, rows)))
    if name == "a.parquet":
        import duckdb

        duckdb.read_json(str(tmp_path / "a.jsonl")).write_parquet(str(tmp_path / name))
    assert fetch(name, rows=[17, 2]) == [
        (f"q{n}", Text(input=f'Say "{n}",\nplease', expected=f"e{n}", output=f"o{n}", reasons={"success": f"r{n}"}))
        for n in (17, 2)
    ]


def test_a_table_takes_mapped_columns_errors_and_a_reason_for_each_metric(fetch, save):
    row = {"qid": "a", "ask": "Why?", "success": 0, "Tone": 0.5, "tone_reason": "Rude", "error": "None", "answer": "x"}
    save("a.csv", as_csv([row, row | {"qid": "b", "error": "Timeout"}]))
    (_, first), (_, second) = fetch("a.csv", map={"input": "ask", "ignore": "answer"}, metrics=("success",))
    assert (first.input, first.output, first.error, second.error) == ("Why?", "", "", "Timeout")
    assert (first.reason("Tone"), first.reason("success")) == ("Rude", "")


def test_a_row_for_each_metric_lends_its_reason_to_no_other(fetch, save):
    save("a.csv", "item,metric,value,reason\na,f1,0.5,half\na,recall,1,all found\nb,f1,1,good\nb,recall,1,fine\n")
    (_, text), _ = fetch("a.csv", metrics=("f1", "recall"))
    assert (text.reason("f1"), text.reason("recall")) == ("half", "")


def test_a_table_of_counts_has_its_inputs(fetch, save):
    save("a.csv", "item,input,successes,n\na,Why?,1,2\nb,How?,0,1\n")
    assert [(name, text.input) for name, text in fetch("a.csv")] == [("a", "Why?"), ("a", "Why?"), ("b", "How?")]


def test_a_long_text_keeps_both_ends():
    cut = Text.of(output="start " + "x" * 10**6 + " end").output
    assert (len(cut), cut[:5], cut[-3:]) == (texts.LONGEST, "start", "end")


def sample(n):
    asked = f"question {n}" + "..." * (n == 0)
    messages = [
        {"role": "system", "content": "Be kind"},
        {"role": "user", "content": [{"type": "text", "text": asked}]},
    ]
    said = [{"type": "reasoning", "reasoning": "hmm"}, {"type": "text", "text": f"answer {n}"}]
    return {
        **{"id": n, "epoch": 1, "input": messages, "target": f"t{n}"},
        "output": {"choices": [{"message": {"role": "assistant", "content": said}}]},
        "scores": {"judge": {"value": {"ok": "C"}, "explanation": f"because {n}"}},
    }


@pytest.mark.parametrize("name", ["log.json", "log.eval"])
def test_inspect_gives_a_transcript_though_its_summary_was_read(fetch, save, tmp_path, name):
    """The first summary looks shortened, so the archive's rows come in another order than its members."""
    header, samples = {"status": "success", "eval": {"task": "t", "model": "m"}}, list(map(sample, range(3)))
    save("log.json", header | {"samples": samples})
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("summaries.json", json.dumps([one | {"output": None} for one in samples]))
        for one in samples:
            archive.writestr(f"samples/{one['id']}_epoch_1.json", json.dumps(one))
    found = fetch(name)
    assert sorted(n for n, _ in found) == ["0", "1", "2"]
    for n, text in found:
        assert (text.input.rstrip("."), text.expected, text.output) == (f"question {n}", f"t{n}", f"answer {n}")
        assert text.reason("judge.ok") == f"because {n}"


def test_promptfoo_gives_each_named_score_the_reason_of_its_failing_assertion(fetch, save):
    parts = [
        {"pass": ok, "reason": why, "assertion": {"metric": "tone"}} for ok, why in ((True, "ok"), (False, "Rude"))
    ]
    row = {"success": False, "prompt": {"raw": "p"}, "vars": {"q": "Why?", "lang": "en"}, "response": {"output": "No"}}
    save("p.json", [row | {"gradingResult": {"reason": "One failed", "componentResults": parts}}])
    ((_, text),) = fetch("p.json")
    assert (text.input, text.output) == ("q: Why?\nlang: en", "No")
    assert (text.reason("success"), text.reason("tone")) == ("One failed", "Rude")


def test_lm_eval_counts_the_rows_of_its_first_filter_and_names_the_likeliest_choice(fetch, save):
    def row(n, name):
        arguments = {
            f"gen_args_{at}": {"arg_0": f"Q{n}:", "arg_1": f" {word}"} for at, word in enumerate(("yes", "no"))
        }
        resps = [[["-2.0", "False"]], [["-0.1", "True"]]]
        about = {"doc_id": n, "doc": {}, "target": "0", "filter": name, "metrics": ["acc"], "acc": 0}
        return json.dumps(about | {"arguments": arguments, "resps": resps, "filtered_resps": []})

    save("s.jsonl", "\n".join([row(1, "flexible"), row(0, "flexible"), row(0, "strict"), row(1, "strict")]))
    assert fetch("s.jsonl") == [
        (str(n), Text(input=f"Q{n}:", expected="yes", output="no (the likeliest choice)")) for n in (0, 1)
    ]


def test_junit_gives_a_failure_s_message_or_else_its_text(fetch, save):
    cases = (
        '<testcase name="a"><system-out>noise</system-out></testcase>'
        '<testcase name="b"><failure message="2 != 3">trace</failure></testcase>'
        '<testcase name="c"><error>\n  Boom &amp; bust</error><system-out>noise</system-out></testcase>'
    )
    save("j.xml", f"<testsuite>{cases}</testsuite>")
    assert [(name, text and text.reason("success")) for name, text in fetch("j.xml")] == [
        ("a", None),
        ("b", "2 != 3"),
        ("c", "Boom & bust"),
    ]


@pytest.mark.parametrize(
    ("folder", "pattern"),
    [("inspect", "*.eval"), ("inspect", "*.json*"), ("lm-eval", "samples_*"), ("promptfoo", "*.json*")],
)
def test_real_files_have_an_input_for_their_rows(fetch, shared, folder, pattern):
    read_files = 0
    for path in sorted((shared / "corpus" / folder).rglob(pattern)):
        try:
            read(locate([path.name], path.parent), Request())
        except GateError:
            continue
        read_files += 1
        found = [text for _, text in fetch(path.name, root=path.parent) if text]
        assert found and all(text.input for text in found), path
    assert read_files >= 3
