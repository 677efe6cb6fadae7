import gzip
import json
import random
import re

import duckdb
import pandas as pd
import pytest

from gate.errors import GateError
from gate.formats import duck
from gate.formats.file import WHOLE
from gate.formats.grid import SAMPLE, Grid, gather
from gate.readers.assemble import Request, read_frames
from gate.readers.table import interpret
from gate.spec.ask import mapping
from gate.spec.options import COMPARE

CLEAN = "arm,id,success\nbase,1,1\nbase,2,0\ncand,1,0.5\ncand,2,\n"
ROWS = [("base", "1", 1), ("base", "2", 0), ("cand", "1", 0.5), ("cand", "2", None)]
RECORDS = [dict(zip(("arm", "id", "success"), row, strict=True)) for row in ROWS]
BY_R = '"arm" "id" "success"\n"1" "base" 1 1\n"2" "base" 2 0\n"3" "cand" 1 0.5\n"4" "cand" 2 NA\n'

SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"'),
    "percent": CLEAN.replace("0.5", "50%"),
    "excel": "\ufeffsep=,\r\n" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "letter case": CLEAN.replace("arm,id,success", "Policy ID,sampleId,SUCCESS"),
    "padded": CLEAN.replace(",", " , ").replace("base", ' "base"'),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "title": "Nightly run, 3 May\n\n" + CLEAN,
    "title in a sheet": "Results,,\nModel,v2,\n" + CLEAN,
    "comments": "# arm,id,notes\n" + CLEAN + "# the end\n",
    "words": "arm,id,success\nbase,1,PASS\nbase,2,no\ncand,1,.5\ncand,2,N/A\n",
    "pandas": ",arm,id,success\n0,base,1.0,True\n1,base,2.0,False\n2,cand,1.0,0.5\n3,cand,2.0,NaN\n",
    "total": CLEAN + "Total,,1\n",
    "subtotals": CLEAN.replace("cand,1", "base,Total,1\ncand,1") + "cand,Average,0.5\n",
    "joined files": CLEAN.replace("cand,1", "arm,id,success\ncand,1"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "json array": json.dumps(RECORDS),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)).replace("null", "NaN"),
    "json rows under a key": json.dumps({"run": 1, "results": RECORDS}),
    "json rows under any key": json.dumps({"config": [{"lr": 1}], "evaluations": RECORDS}),
    "json columns": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    **{f"pandas {way}": pd.DataFrame(RECORDS).to_json(orient=way) for way in ("columns", "split", "index", "table")},
    "powershell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "powershell json": json.dumps(RECORDS).encode("utf-16"),
    **{f"r with {separator!r}": BY_R.replace(" ", separator) for separator in " \t,"},
    "r without quotes": BY_R.replace(" ", "\t").replace('"', ""),
    "r without row names": re.sub(r'"\d" ', "", BY_R),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_rows(load, save, way):
    assert load(save("r.dat", SAVED[way])).rows("arm", "item") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.5", "timeout"), "row 4, column 'success': 'timeout' is neither"),
        ("Title\n\n" + CLEAN.replace("0.5", "1_0"), "row 6, column 'success': '1_0'"),
        (CLEAN.replace("0.5", "45"), "row 4, column 'success': 45 is not a success"),
        (CLEAN + ",,1\n", "row 6, column 'arm': the cell is empty"),
        (CLEAN + "cand,,1\n", "row 6, column 'id': the cell is empty"),
        (CLEAN + "Cand,3,1\n", "differ only in letter case"),
        (CLEAN + "Mean,,1\n", "row 6, column 'arm': 'Mean' may be a total"),
        (CLEAN.replace("0.5", "0,5"), "row 4 has 4 cells under 3"),
        (CLEAN.replace("base,2", 'base,"2'), "row 3 has a stray quote"),
        ("arm,success,success\na,1,0\n", "2 columns are named 'success'"),
        ('arm,latency\na,"1,234"\n', "row 2, column 'latency': '1,234' may have a decimal mark"),
        ("arm;latency\na;987\na;1.234\n", "row 3, column 'latency': '1.234' may have a decimal mark"),
        ("arm,score\na,1e999\n", "inf cannot be averaged"),
        ("model,success_rate\na,0.9\n", "is a rate"),
        ("model,accuracy,n\na,0.9,100\n", "is a rate"),
        ("arm,successes,n\na,11,10\n", "row 2, column 'successes': 11 successes in 10 trials"),
        ("arm,successes,n\na,0.5,10\n", "is not a count"),
        ("arm,task,successes,n\na,x,1,9\nb,x,4,9\nb,y,3,9\nb,Both,7,18\n", "row 5, column 'successes': this row is"),
        ("name,score\np,2\nq,3\nr,1\ns,5\nPoints,11\n", "row 6, column 'score': this row is the sum"),
        ("arm,notes\na,fine\n", "--metric COLUMN"),
        ("arm,score,cost\na,timeout,1\n", "row 2, column 'score': 'timeout'"),
        ("arm,success\n", "no rows"),
        ("model,f1\na,0.9\nb,0.8\n", "one row for each arm, so 'f1' is a total"),
        ("id,score\n1,0,5\n2,0,7\n", "no column of scores"),
        (" \n", "is empty"),
        (CLEAN.encode("utf-16-le"), "Save it as UTF-8"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ('{"success": 1}\n{"success": ', "line 2: broken JSON"),
        ('{"accuracy": 0.9}', "no per-item results"),
        ('{"law": {"success": 0.9}, "math": {"success": 0.8}}', "no per-item results"),
        (json.dumps({"base": RECORDS, "cand": RECORDS}), "rows under several keys: base, cand"),
        ('{"id": [1, 2], "success": [true]}', "columns differ in length"),
        ("model,accuracy,n_samples\na,0.9,100\n", "is a rate"),
        ("id,metric,value\n1,f1,1\n2,,1\n", "row 3, column 'metric': the cell is empty"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_row_and_cause(load, save, content, message):
    with pytest.raises(GateError, match=message):
        load(save("r.csv", content))


@pytest.mark.parametrize("label", ["Rate", "Success Rate (%)", "Mean (all)"])
def test_a_summary_among_numbered_rows_is_left_out(load, save, label):
    assert load(save("r.csv", f"trial,old,new\n1,0,1\n2,1,1\n{label},50,100\n"), baseline="old").arms == {
        "old": (1, 2),
        "new": (2, 2),
    }


@pytest.mark.parametrize("scores", [[1, 2, 3], [1, 0, 0, 1], [3, -1, 2, -2, 1, 3], [1, 1, 1, 1, 5]])
def test_a_last_row_that_is_a_sum_by_chance_or_is_none_is_kept(load, save, scores):
    assert load(save("r.csv", "\n".join(map(str, ["reward", *scores])))).column("reward") == scores


def test_names_that_only_sound_like_totals_are_kept(load, save):
    rows = "arm,task,success\nmean,total,1\nmean,total,0\nnew,sum,1\nnew,sum,1\n"
    assert load(save("r.csv", rows)).arms == {"mean": (1, 2), "new": (2, 2)}
    assert load(save("s.csv", "id,success\nsum,0\ntotal price of apples,0\nsort,1\n")).arms == {"s": (1, 3)}


def test_map_overrules_the_usual_names(load, save):
    name = save("r.csv", "arm,who,success,won,seed\nx,a,0,1,7\nx,b,0,1,7\n")
    table = load(name, map=mapping(COMPARE["map"], ["success=won,policy_id=who", "item="]))
    assert table.arms == {"a": (1, 1), "b": (1, 1)}
    assert "item" not in table.items.labels
    for entry, message in {"success=wno": "Did you mean 'won'", "sucess=won": "Did you mean 'success'"}.items():
        with pytest.raises(GateError, match=message):
            load(name, map=mapping(COMPARE["map"], [entry]))
    with pytest.raises(GateError, match="not NAME=COLUMN"):
        mapping(COMPARE["map"], ["won"])


def test_metrics_and_columns_come_under_the_names_asked_for(load, save):
    name = save("r.csv", "Model,Device,passed,Latency ms\na,phone,1,20\na,desk,0,\n")
    table = load(name, metrics=("latency_ms", ""), columns=("device",), clusters=("device",))
    assert table.rows("device", "latency_ms") == [("phone", 20, 1), ("desk", None, 0)]
    assert table.timings == {"latency_ms"}
    with pytest.raises(GateError, match="unknown column 'devise'"):
        load(name, columns=("devise",))


def test_a_row_for_each_metric(load, save):
    rows = "a,1,f1,0.5 a,1,latency,20 a,2,latency,30 a,2,f1,0.25 b,1,latency,10 b,1,f1, a,9,bleu,x a,9,em,1"
    name = save("r.csv", "\n".join(["model,id,metric,value", *rows.split()]))
    table = load(name, metrics=("f1", "latency"))
    assert table.rows("arm", "item", "latency") == [("a", "1", 20, 0.5), ("a", "2", 30, 0.25), ("b", "1", 10, None)]
    assert table.timings == {"latency"}
    for metrics, message in {
        ("f1", "em"): "not on the same items",
        ("bleu",): "row 8, column 'value': 'x'",
        ("value",): "unknown metric 'value'",
    }.items():
        with pytest.raises(GateError, match=message):
            load(name, metrics=metrics)


def test_a_constant_metric_column_names_the_score(load, save):
    name = save("r.csv", "id,metric,value,cost\n1,latency,20,3\n")
    assert (load(name).metric, load(name).timings) == ("latency", {"latency"})
    assert load(name, metrics=("cost",), map={"ignore": "value"}).rows() == [(3,)]
    assert load(name, map={"metric": ""}).metric == "value"


@pytest.mark.parametrize("padding", ["", "x" * (WHOLE // 3)], ids=["small", "large"])
def test_json_objects_keyed_by_item_or_by_column_are_read_to_their_end(load, save, padding):
    rows = {f"q{number}": {"passed": number < 3, "answer": padding} for number in range(4)}
    assert load(save("r.json", rows)).rows("item") == [("q0", 1), ("q1", 1), ("q2", 1), ("q3", 0)]
    columns = pd.DataFrame(rows.values()).to_json()
    assert load(save("r.json", columns)).column("success") == [1, 1, 1, 0]


def test_text_above_json_is_named_as_the_cause(load, save):
    with pytest.raises(GateError, match="Remove the text above the JSON"):
        load(save("r.json", "Loading the model\n" + json.dumps(RECORDS, indent=1)))


def test_nested_keys_are_columns(load, save):
    name = save("r.jsonl", '{"id": 1, "scores": {"f1": 0.5}}\n{"id": 2}\n')
    assert load(name, metrics=("scores.f1",)).rows("item") == [("1", 0.5), ("2", None)]


@pytest.mark.parametrize("header", ["successes,n", "n_success,n_episodes", "successes,rollouts"])
def test_counts_become_rows_that_cannot_be_paired(load, save, header):
    table = load(save("r.csv", f"arm,task,{header}\na,x,2,3\na,y,2,2\na,Total,4,5\n"))
    assert table.rows("task") == [("x", 1), ("x", 1), ("x", 0), ("y", 1), ("y", 1)]
    assert set(table.items.labels) == {"arm", "task"}


def test_numbered_tasks_belong_to_their_suite(load, save):
    table = load(save("r.csv", "suite,task_id,episode,success\ngoal,0,0,1\nlong,0,0,0\n"))
    assert table.column("task") == ["goal/0", "long/0"]
    assert set(table.items.labels) == {"arm", "suite", "task", "position"}


def test_a_path_is_no_glob_and_a_column_name_no_sql(load, tmp_path):
    for name, value in (("ra.parquet", 0), ("r[a]'.parquet", 1), ("ra'.parquet", 0)):
        query = f"""SELECT 'a' AS arm, 7 AS seed, {value}::BOOL AS "x""); DROP --" """
        duckdb.sql(query).write_parquet(str(tmp_path / name))
    table = load("r[a]'.parquet", map={"success": 'x"); DROP --'})
    assert table.rows("arm", "item") == [("a", "7", 1)]


def test_the_fields_of_a_parquet_struct_are_columns(load, tmp_path):
    query = "SELECT 'q' || i AS id, {'f1': i / 2, 'a\"b': {'c': i = 1}} AS scores FROM range(2) AS rows(i)"
    duckdb.sql(query).write_parquet(str(tmp_path / "r.parquet"))
    table = load("r.parquet", metrics=("scores.f1", 'scores.a"b.c'))
    assert table.rows("item", 'scores.a"b.c') == [("q0", 0, 0), ("q1", 1, 0.5)]


def test_duckdb_reaches_only_its_one_file(tmp_path, save):
    own, other = (str(tmp_path / save(name, CLEAN)) for name in ("own.csv", "other.csv"))
    with duck.connect(own, "own.csv") as database:
        settings = dict(database.execute("SELECT name, value FROM duckdb_settings()").fetchall())
        with pytest.raises(duckdb.PermissionException):
            database.execute("FROM read_csv(?)", [other])
    for name in ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"):
        assert settings[name] == "false"


@pytest.mark.parametrize(
    "odd_row",
    ["", "rare,5,1,x", ",,,", "base,1.5,,x", "base,q7,yes,x", 'base,3,0,"a\nb"', "base,9", "arm,id,success,note"],
)
def test_a_large_file_gives_the_rows_of_a_small_one(load, save, odd_row):
    rng = random.Random(0)
    rows = [f"{rng.choice(['base', 'cand '])},{number},{rng.choice(['1', '0', ''])},PAD" for number in range(30_000)]
    text = "Title\narm,id,success,note\n" + "\n".join([*rows[:777], odd_row, *rows[777:]])
    large = text.replace("PAD", "x" * 140)
    assert len(text) < WHOLE < len(large)
    assert load(save("large[1].csv", large)).rows("arm", "item") == load(save("small.csv", text)).rows("arm", "item")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_column_with_too_many_labels_for_an_enum_keeps_its_rows_in_order(load, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(duck, "LARGEST_ENUM", 100)
    query = "SELECT 'a' || i % 2 AS arm, 'q' || i // 2 AS id, i % 3 = 0 AS success, repeat('x', 40) AS note"
    query += " FROM range(130000) AS rows(i)"
    duckdb.execute(f"COPY ({query}) TO '{tmp_path}/r.{suffix}'")
    assert load(f"r.{suffix}").rows("arm", "item") == [(f"a{i % 2}", f"q{i // 2}", i % 3 == 0) for i in range(130_000)]


def test_a_large_file_names_the_row_of_an_unknown_word(load, save):
    rows = ["base,1," + "x" * 200] * 22_000
    rows[20_000] = "base,timeout,x"
    with pytest.raises(GateError, match="row 20003, column 'success': 'timeout'"):
        load(save("r.csv", "arm,success,note\n\n" + "\n".join(rows)))


def test_data_frames():
    frame = pd.DataFrame({"seed": [1, 2], "success": pd.array([True, None], "boolean")}).set_index("seed")
    items = read_frames({"old": frame, "new": frame.fillna(False)}, Request())
    assert str(items.metrics["success"].tolist()) == "[1.0, nan, 1.0, 0.0]"
    assert [items.labels["arm"].names[code] for code in items.labels["arm"].codes] == ["old", "old", "new", "new"]
    assert items.labels["item"].codes.tolist() == [0, 1, 0, 1]
    with pytest.raises(GateError, match="expected a pandas, Polars or Arrow table"):
        read_frames([1, 0], Request())


def test_a_table_pasted_with_its_code_fence(save, load):
    assert load(save("t.csv", "```csv\nmodel,success\na,1\na,0\nb,1\n```\n")).arms == {"a": (1, 2), "b": (1, 1)}


def test_an_ungraded_prompt_that_starts_with_a_fence_is_an_item(save, load):
    assert load(save("t.csv", "id,success\na,1\n```py f()\nb,1\n")).column("success") == [1, None, 1]


def test_a_first_column_that_nothing_needs_is_held_only_if_it_is_light():
    def fetched(width):
        cells, asked = [[f"{n:0{width}}", "1"] for n in range(2000)], set()

        def fetch(texts, numbers):
            asked.update(texts)
            return gather(cells, [*texts, *numbers], "t")

        grid = Grid(shown="t", header=["output", "success"], sample=cells[:SAMPLE], fetch=fetch, place=str)
        assert interpret(grid, Request(), alone=True).size == 2000
        return asked

    assert (fetched(10), fetched(10_000)) == ({0}, set())


def test_long_inputs_are_compared_by_their_hashes(save, load, asked, monkeypatch):
    def written(inputs):
        return save("r.csv", "id,input,success\n" + "".join(f"{n},{n % inputs:0200},1\n" for n in range(100)))

    held = []
    monkeypatch.setattr("gate.readers.table.rows.SPARE_BYTES", 1000)
    monkeypatch.setattr("gate.formats.delimited.gather", lambda *given: held.extend(given[1]) or gather(*given))
    assert load(written(100)).arms == {"r": (100, 100)} and set(held) == {0, 2}
    assert "n = 10: rows that share one 'input'" in str(asked(written(10)))
