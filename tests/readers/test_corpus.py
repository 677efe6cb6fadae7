"""Real files give the counts and values that SOURCES.tsv records for them."""

import ast
import csv
import re
from collections import defaultdict

import numpy as np
import pytest

from gate.errors import GateError
from gate.readers.registry import recognise

REFUSED = {
    r"^lerobot-(config|dataset)/": "no per-item results|no column of scores|Which column is the metric",
    r"^lm-eval/.*/(results_|gsm8k-phi)": "--log_samples",
    r"no-samples": "--no-log-samples",
    r"dPiJifoW|retry-2": "no sample in this Inspect log has a score",
    r"upstream-storage": "--benchmark-json",
    r"github-action-benchmark": r"ran \d+ rounds, but its data has",
}


def close(value):
    return pytest.approx(float(value), abs=1e-6, rel=1e-5)


def lerobot(load, stated, recounted):
    assert list(load().arms.values()) == [tuple(map(int, re.search(r"(\d+)/(\d+)", recounted).groups()))]
    for reward in re.findall(r"avg_sum_reward=([\d.]+)", stated):
        assert load(metrics=("sum_reward",)).scores.mean() == close(reward)


def table(load, stated, recounted):
    rows = int(re.match(r"rows=(\d+)", recounted)[1])
    means = dict(re.findall(r"; ([^;]+) mean=([\d.]+)", recounted))
    found = load(map={} if "success" in means or not means else {"arms": "+".join(means)})
    if not means:
        assert len(set(zip(found.column("arm"), found.column("task"), strict=True))) == rows
    for name, mean in means.items():
        total, n = found.arms[name] if name != "success" else (found.scores.sum(), len(found.scores))
        assert (n, total / n) == (rows, close(mean))


def hyperfine(load, stated, recounted):
    arms = load().arms.values()
    assert ",".join(str(n) for _, n in arms) == recounted.removeprefix("n=")
    assert [total / n for total, n in arms] == [close(mean) for mean in re.findall(r"mean=([\d.]+)", stated)]


def inspect(load, stated, recounted):
    found = load()
    ((scorer, counts),) = ast.literal_eval(recounted.partition("values=")[2]).items()
    total = sum(float({"C": 1, "I": 0, "P": 0.5}.get(value, value)) * count for value, count in counts.items())
    assert found.metric == scorer
    assert found.arms == {re.search(r"model=([^;]+)", stated)[1]: (total, sum(counts.values()))}
    assert f"; ids={len(set(found.column('item')))};" in recounted


def junit(load, stated, recounted):
    found = load(metrics=("final",))
    children = ast.literal_eval(recounted.partition("children=")[2])
    assert f"testcases={len(found.scores)}; distinct={len(set(found.column('item')))};" in recounted
    assert (found.scores == 0).sum() == children.get("failure", 0)
    assert np.isnan(found.scores).sum() == children.get("error", 0) + children.get("skipped", 0)


def lm_eval(load, stated, recounted):
    means = re.findall(r"; ([^;]+) mean=([-\d.]+)", recounted.replace(",(no filter key)", ""))
    assert load().scores.mean() == close(means[0][1])
    for metric, mean in means:
        scores = load(metrics=(metric,)).scores
        assert (len(scores), scores.mean()) == (int(re.search(r"docs=(\d+)", recounted)[1]), close(mean))


def promptfoo(load, stated, recounted):
    """promptfoo counts a result with no assertion as a success, and here it is unscored."""
    try:
        found, totals = load(), defaultdict(lambda: np.zeros(2))
    except GateError as error:
        assert re.search(r"(\d+) of \1 results have no assertion", str(error))
        return
    expected = re.findall(r"prompt(\d|None) (\d+)/(\d+)", recounted)
    if unchecked := re.search(r"(\d+) of \d+ results have no assertion", found.notes):
        assert np.nansum(found.scores) + int(unchecked[1]) == sum(int(k) for _, k, _ in expected)
        return
    for arm, counts in found.arms.items():
        totals[re.sub(r"/?prompt\d$", "", arm) if expected[0][0] == "None" else arm] += counts
    assert [tuple(counts) for counts in totals.values()] == [(int(k), int(n)) for _, k, n in expected]
    assert np.isnan(found.scores).sum() == int(re.search(r"errors=(\w+)", stated.replace("None", "0"))[1])


def pytest_benchmark(load, stated, recounted):
    found = load()
    tasks = found.items.labels["task"]
    count, rounds, mean = re.match(r"benchmarks=(\d+).* rounds=(\d+) mean=(.*)", stated).groups()
    first = found.scores[tasks.codes == 0]
    assert (len(tasks.names), len(first), first.mean()) == (int(count), int(rounds), close(mean))


def swebench(load, stated, recounted):
    counts = {name: int(count) for name, count in re.findall(r"(\w+)_instances=(\d+)", stated)}
    found = load()
    assert list(found.arms.values()) == [(counts["resolved"], counts["total"])]
    assert np.isnan(found.scores).sum() == counts["error"] + counts["total"] - counts["submitted"]


CHECKS = {
    check.__name__.replace("_", "-"): check
    for check in (lerobot, table, hyperfine, inspect, junit, lm_eval, promptfoo, pytest_benchmark, swebench)
}


@pytest.mark.parametrize("kind", [*CHECKS, "lerobot-config", "lerobot-dataset"])
def test_every_file_gives_its_recorded_values_or_a_clear_refusal(shared, load, answered, kind):
    corpus, folder = shared / "corpus", {"table": "csv"}.get(kind, kind)
    with (corpus / "SOURCES.tsv").open(encoding="utf-8") as listed:
        rows = {row["path"]: row for row in csv.DictReader(listed, delimiter="\t", quoting=csv.QUOTE_NONE)}
    files = [path for path in (corpus / folder).rglob("*") if path.is_file()]
    assert files
    for path in files:
        name = path.relative_to(corpus).as_posix()
        if refusal := next((message for files, message in REFUSED.items() if re.search(files, name)), None):
            with pytest.raises(GateError, match=refusal):
                load(name, root=corpus)
            assert recognise(path) is None, name
        else:
            assert recognise(path) == (None if re.search("bayes|energy", name) else kind), name
            own = rows[name]
            CHECKS[kind](
                lambda n=name, **more: answered(n, root=corpus, **more), own["stated_by_source"], own["recounted"]
            )
