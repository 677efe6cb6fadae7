"""A harness that numbers items by place gives them other ids once a case is removed, added or moved."""

import json

import pytest

DOCS = list(range(300))


def lm_eval(docs, broken=()):
    rows = (
        {"doc_id": place, "doc_hash": f"h{doc}", "filtered_resps": [], "acc": int(doc % 2 and doc not in broken)}
        for place, doc in enumerate(docs)
    )
    return "\n".join(map(json.dumps, rows))


def inspect(docs, broken=()):
    samples = [
        {"id": place, "input": f"q{doc}", "scores": {"s": {"value": "IC"[doc % 2 and doc not in broken]}}}
        for place, doc in enumerate(docs, 1)
    ]
    return json.dumps({"status": "success", "eval": {"task": "t", "model": "m"}, "samples": samples})


def table(docs, broken=()):
    """Its ids are new in each run."""
    rows = (
        {"id": f"{len(docs)}-{place}", "question": f"q{doc}", "correct": int(doc % 2 and doc not in broken)}
        for place, doc in enumerate(docs)
    )
    return "\n".join(map(json.dumps, rows))


@pytest.fixture(params=["files", "history"])
def judged(request, team):
    def judge(old, new):
        if request.param == "files":
            team.project.write({"out/a.json": old, "out/b.json": new})
            return team.project.compare("old=out/a.json", "new=out/b.json", baseline="old")
        team.name = "run.json"
        team.push(old)
        return team.judge(new)

    return judge


@pytest.mark.parametrize("run", [lm_eval, inspect, table])
def test_items_are_matched_by_their_content(judged, run):
    old = [*DOCS, 7] if run is not table else DOCS
    for docs in (old[:20] + old[21:], [1000, *old], old[::-1]):
        verdict = judged(run(old), run(docs))
        assert (verdict.verdict, verdict.checks[0].value) == ("pass", 0)
    assert judged(run(DOCS), run(DOCS[1:], broken=range(80))).verdict == "fail"
    assert judged(run(DOCS), run(DOCS[100:])).verdict == "not-comparable"


def test_items_that_share_an_input_keep_their_ids(judged):
    def run(first):
        scores = ({"s": {"value": "IC"[n % 2]}} for n in range(first, 300))
        samples = [{"id": n, "input": "Solve it.", "scores": own} for n, own in enumerate(scores, first)]
        return json.dumps({"status": "success", "eval": {"task": "t", "model": "m"}, "samples": samples})

    assert judged(run(0), run(1)).verdict == "pass"
