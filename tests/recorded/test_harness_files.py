"""Records of the files that harnesses write: no text, the run's settings, and its commit."""

import json

import numpy as np
import pytest

from gate.errors import GateError

SECRET = "xyzzy"
N = 100


def inspect(successes=80, *, judge="j1", commit=None, run="run"):
    spec = {"task": "t", "model": "m", "eval_id": run, "model_roles": {"grader": {"model": judge}}}
    spec |= {"scorers": [{"name": "s", "options": {"template": SECRET}}], "revision": {"commit": commit}}
    samples = [
        {
            "id": i,
            "epoch": 1,
            "input": f"{SECRET} {i}",
            "target": SECRET,
            "output": {"completion": SECRET},
            "scores": {"s": {"value": "IC"[i < successes], "answer": SECRET, "explanation": SECRET}},
        }
        for i in range(N)
    ]
    return json.dumps({"status": "success", "eval": spec, "samples": samples})


def promptfoo(successes):
    rows = [
        {
            "provider": {"id": "p"},
            "prompt": {"raw": SECRET, "label": SECRET},
            "testCase": {
                "vars": {"q": f"{SECRET} {i}"},
                "assert": [{"type": "llm-rubric", "value": SECRET, "provider": "judge"}],
            },
            "response": {"output": SECRET},
            "success": i < successes,
            "gradingResult": {"pass": i < successes, "reason": SECRET},
        }
        for i in range(N)
    ]
    return json.dumps({"results": {"version": 3, "results": rows, "stats": {}}, "config": {}})


def questions(successes):
    rows = (f"{SECRET} {i}?,{SECRET},{int(i < successes)}\n" for i in range(N))
    return "question,answer,correct\n" + "".join(rows)


@pytest.fixture
def team(team):
    team.name = "results.json"
    return team


@pytest.mark.parametrize(("name", "results"), [("a.json", inspect), ("a.json", promptfoo), ("a.csv", questions)])
def test_no_text_reaches_a_record_and_the_items_still_pair(team, name, results):
    team.name = name
    team.push(results(80))
    stored = [path.read_text() + str(path) for path in team.history.rglob("*.json")]
    assert len(stored) == 2
    assert SECRET not in "".join(stored)
    [check] = team.judge(results(70).replace('"run"', '"other"')).checks
    assert (check.result, check.n, "paired" in check.method) == ("fail", N, True)


def test_runs_under_another_judge_are_neither_pooled_nor_looked_back_on(team):
    for place in range(6):
        team.push(inspect(99 - place, run=f"old {place}"))
    team.record(inspect(60, judge="j2", run="a"))
    team.record(inspect(61, judge="j2", run="b"))
    team.record(inspect(20, judge="j2", run="b"))
    team.record(inspect(61, judge="j2", run="b"))
    verdict = team.judge(inspect(61, judge="j2", run="c"))
    assert (verdict.verdict, "2 pooled runs" in verdict.origins[0]) == ("pass", True)


def test_the_harnesss_commit_must_be_the_one_that_is_recorded(team):
    old, new = team.edit(), team.edit()
    with pytest.raises(GateError, match=r"src/app\.py changed since"):
        team.record(inspect(commit=old[:7]))
    team.record(inspect(commit=f"v1-2-g{new[:7]}"))
    team.edit({"README.md": "More words."})
    team.record(inspect(commit=new[:7]), covers=["src"])


def test_the_harnesss_commit_must_be_the_one_under_test(team, refused):
    base = team.push(inspect())
    refused(team.judge(inspect(commit=base[:7], run="new")), "commit", base[:7], "src/app.py changed since")
    change = team.propose(None)
    team.evaluate(inspect(commit=change.head[:7], run="new"))
    verdict = team.project.compare("out/*", change=change, **team.options)
    assert verdict.verdict == "pass"
    assert any(f"{change.head[:7]}, says its harness: the commit under test" in one.detail for one in verdict.proofs)


def test_a_commit_that_the_clone_lacks_blocks_nothing_but_is_no_pass_against_a_history(team):
    assert "was not checked" in team.record(inspect(commit="0" * 7)).summary
    verdict = team.judge(inspect(commit="1" * 7, run="new"))
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", False)
    change = team.propose(inspect(commit="0" * 7))
    verdict = team.project.compare("out/*", change=change, min_lower_bound=0.5)
    assert (verdict.verdict, "was not checked" in verdict.notes[-1]) == ("pass", True)


def test_committed_results_show_their_harnesss_commit(project):
    first = project.commit()
    second = project.commit({"log.json": inspect(commit=first[:7])})
    project.commit({"log.json": inspect(81, commit=second[:7], run="new")})
    verdict = project.compare("log.json", baseline_ref="HEAD~1")
    assert f"evaluated at commit {first[:7]} by its harness's word" in verdict.origins[0]
    assert f"{second[:7]}, says its harness, and was then committed" in verdict.proofs[0].detail


def benchmark(level, seed):
    rounds = (level * np.random.default_rng(seed).lognormal(0, 0.01, 100 + seed)).tolist()
    machine = {"system": "Linux", "machine": "x86_64", "python_version": "3.12.1", "cpu": {"brand_raw": "Some CPU"}}
    timed = [{"name": "test_sort", "stats": {"data": rounds}}]
    return json.dumps({"machine_info": machine, "datetime": f"run {seed}", "benchmarks": timed})


def test_the_noise_between_timed_runs_comes_from_the_history(team):
    """A rise of 12% is within the noise that is assumed of one run, and far beyond the 0.5% that these runs show."""
    team.push(benchmark(1, 0))
    assert team.judge(benchmark(1.12, 50)).verdict == "inconclusive"
    for seed in range(1, 9):
        team.push(benchmark(1 + 0.005 * (seed % 2), seed))
    assert [team.judge(benchmark(level, 50)).verdict for level in (1, 1.12)] == ["pass", "fail"]


def test_timed_runs_of_one_commit_are_pooled_as_processes(team):
    for seed in range(6):
        team.record(benchmark(1 + 0.1 * (seed % 2), seed))
    verdict = team.judge(benchmark(1.1, 50))
    assert ("6 pooled runs" in verdict.origins[0], verdict.verdict) == (True, "inconclusive")
