import csv

import pytest

from gate.errors import GateError
from gate.readers.table import ingested

NAMES = ["=1+1", "'quoted", "@x", "-3", " padded", 'a,"b"\nc', "Total", "7.0", "é"]


@pytest.mark.parametrize("out", ["t.csv", "t[1].parquet"])
def test_a_stored_table_reads_back_as_it_was(load, save, tmp_path, out):
    scores = [{'=f"1': {"value": -0.1 * n}, "id": {"value": None if n else 1e-20}} for n in range(len(NAMES))]
    samples = [{"id": name, "input": name, "scores": own} for name, own in zip(NAMES, scores, strict=True)]
    log = {"status": "success", "eval": {"task": "+t", "model": "=m"}, "samples": samples}
    before = load(save("log.json", log), every_metric=True)
    ingested.write(before.items, tmp_path / out)
    after = load(out, every_metric=True)
    assert (list(after.items.labels), list(after.items.metrics)) == (list(before.items.labels), ['=f"1', "id"])
    assert after.rows("arm", "task", "item", "content", "id") == before.rows("arm", "task", "item", "content", "id")
    if out.endswith(".csv"):
        with (tmp_path / out).open(encoding="utf-8", newline="") as table:
            cells = [cell for row in csv.reader(table, quoting=csv.QUOTE_NONNUMERIC) for cell in row]
        assert not [cell for cell in cells if isinstance(cell, str) and cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("out", ["t.csv", "t.parquet"])
def test_timings_stay_timings(load, save, tmp_path, out):
    runs = {"results": [{"command": "ls", "mean": 1, "times": [1, 2]}]}
    ingested.write(load(save("r.json", runs)).items, tmp_path / out)
    assert load(out).timings == {"time"}


@pytest.mark.parametrize("out", ["t.csv", "t.parquet"])
def test_ingest_keeps_every_meaning(suregate, load, save, out):
    save("r.csv", "model,question,score,latency_ms,zork\na,Why?,3,20,0.5\na,How?,5,30,0.7\n")
    metrics = ("--metric", "score", "--metric", "latency_ms", "--metric", "zork")
    assert suregate("ingest", "r.csv", *metrics, "--range", "1..5", "--lower-is-better", "--out", out).returncode == 0
    items = load(out, every_metric=True, undirected=("",)).items
    assert items.ids_are_text
    assert [(each.better, each.low, each.high, each.unit, each.kind) for each in items.meanings.values()] == [
        ("lower", 1, 5, None, "quality"),
        ("lower", None, None, "ms", "time"),
        (None, None, None, None, "quality"),
    ]


def test_a_table_of_the_first_version_opens(load, save):
    header = '"arm","item","suregate_format","success","took (lower is better)"'
    table = load(save("t.csv", f'{header}\n"a","q","1",1.0,2.5\n'), every_metric=True, undirected=("", "took"))
    assert (table.rows("arm", "item", "took"), table.timings) == ([("a", "q", 2.5, 1)], {"took"})


def test_a_newer_format_is_refused(load, save):
    with pytest.raises(GateError, match="table format 1"):
        load(save("t.csv", "arm,suregate_format,success\na,3,1\n"))


@pytest.mark.parametrize("out", ["t.csv", "t.parquet"])
def test_ingest_keeps_the_verdict(suregate, save, out):
    rows = [
        f"{arm},t{n % 2},{n},{'' if n == 3 else int(n % step > 0)}"
        for arm, step in (("a", 9), ("b", 2))
        for n in range(60)
    ]
    save("r.csv", "\n".join(["model,task,seed,passed", *rows]))
    wrote = suregate("ingest", "r.csv", "--out", out)
    assert (
        wrote.stdout
        == f"Wrote 120 rows to {out}. Metrics: success.\n  a: 60 rows, 1 unscored\n  b: 60 rows, 1 unscored\n"
    )
    before, after = (suregate("compare", name, "--baseline", "a", "--format", "json").json for name in ("r.csv", out))
    assert before["verdict"] == "fail"
    assert [after[key] for key in ("verdict", "arms", "checks")] == [
        before[key] for key in ("verdict", "arms", "checks")
    ]


def test_policy_id_names_the_arm_of_every_file_that_has_no_name(suregate, load, save, lerobot):
    for name, task in (("a.json", 0), ("b.json", 1), ("old.json", 0)):
        save(name, lerobot([1, 0], first=task))
    wrote = suregate(
        "ingest", "{a,b}.json", "old=old.json", "--policy-id", "act", "--adapter", "auto", "--out", "t.csv"
    )
    assert (wrote.returncode, load("t.csv").arms) == (0, {"act": (2, 4), "old": (1, 2)})


def test_only_an_earlier_table_is_replaced(load, save, tmp_path):
    source = tmp_path / save("r.csv", "success\n1\n")
    for out in ("t.csv", "t.parquet"):
        ingested.write(load("r.csv").items, tmp_path / out)
        ingested.check_target(tmp_path / out, [source])
    with pytest.raises(GateError, match="also one of the files to read"):
        ingested.check_target(tmp_path / "t.csv", [tmp_path / "t.csv"])
    with pytest.raises(GateError, match="was not written by"):
        ingested.check_target(source, [])
    with pytest.raises(GateError, match=r"End the name in \.parquet or \.csv"):
        ingested.check_target(tmp_path / "t.xlsx", [])
