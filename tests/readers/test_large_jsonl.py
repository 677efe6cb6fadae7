"""A large file of JSON lines is read as a small one is, whatever it holds."""

import gzip
import json
import random
import struct

import duckdb
import pytest

import gate
from gate.errors import GateError, describe
from gate.formats import duck, large_jsonl, records, scores
from gate.formats import file as file_module
from gate.formats.file import ResultFile
from gate.items import Labels
from gate.readers.table import ingested
from gate.sources.located import locate

CELLS = [
    *("1", "0", "-0", "-0.0", "1.0", "1.10", "1e22", "1E-7", "0.1234567890123456789", "9007199254740993", "-5"),
    *("1" + "0" * 30, "1" + "0" * 400, "1e999", "NaN", "Infinity", "-Infinity", "true", "false", "null"),
    *('""', '" "', '"1"', '"true"', '"n/a"', '"1,5"', '"50%"', '"\\u00e9"', '"é"', '"\\ud800"', '"a\\u0000b"'),
    *("[]", "[1, true]", '[{"b": 1, "a": 2}]', "{}", '{"x": 1}', '{"x": {"y": {"z": 1}}}'),
]
LINES = [
    *("", "  \t", "{}", "null", "[1]", "7", '{"score": 1,}', '{"score": inf}', '{"score": 1}{"score": 0}'),
    *('{"score":\n1}', '{"score": 1', '{"score": 1, "score": 0}', '{"Score": 1}', '{"\\u0073core": 0.5}'),
    *('{"m.x": 5}', '{"m.x": 5, "m": {"x": 6}}', '{"m": {"x": 6}, "m.x": 5}', '{"m": {"x": 1}, "m": {"y": 2}}'),
    *('{"m":\n{"x": true}}\n{"score": 1}{"score": 0}', '{"m": {"x": true}\n}', "\r", ' {"score": 1} '),
    *('{"m": null}', '{"m": 3}', '{"a\\"b": 1}', '{"\\ud800": 1}', '{"": 1}', '\ufeff{"score": 1}', '{"id": "\udcff"}'),
    *(f'{{"id": {cell}, "score": {cell}, "m": {{"x": {cell}}}}}' for cell in CELLS),
]


def plain(number):
    return json.dumps({"id": number * 7, "arm": "ab"[number % 2], "score": number % 3 / 2, "m": {"x": number % 2 > 0}})


def reading(path):
    """Every column as labels and as scores, or the refusal."""
    try:
        file = ResultFile(locate([path.name], path.parent)[0])
        grid = records.grid(file, file.records)
        try:
            grid.fetch([0], [])
        except records.LateColumns as late:
            grid = late.grid
        every = range(len(grid.header))
        texts = [[[*cells.names, None][code] for code in cells.codes] for cells in grid.fetch(every, []).values()]
        numbers = [as_scores(cells, grid.place) for cells in grid.fetch([], every).values()]
    except GateError as error:
        return str(error)
    except UnicodeDecodeError:
        return "not UTF-8"
    return grid.header, grid.sample, texts, numbers


def as_scores(cells, place):
    found = scores.from_cells(cells, place) if isinstance(cells, Labels) else scores.finite(cells, place)
    return found if isinstance(found, str) else [struct.pack("d", value) if value == value else None for value in found]


@pytest.fixture
def as_large(monkeypatch):
    """From the call on, a few hundred rows make a large file of several batches, whose header is from its start."""

    def switch():
        monkeypatch.setattr(file_module, "WHOLE", 2**16)
        monkeypatch.setattr(large_jsonl, "CHUNK", 2**12)
        monkeypatch.setattr(records, "START", 220)
        monkeypatch.setattr(records, "MANY_LINES", 200)

    return switch


def both_ways(path, lines, as_large, *, newline="\n", pack=bytes):
    path.write_bytes(pack(newline.join(lines).encode(errors="surrogateescape")))
    small = reading(path)
    as_large()
    assert not ResultFile(locate([path.name], path.parent)[0]).small
    return small, reading(path)


@pytest.mark.parametrize("place", [2, 290], ids=["early", "late"])
@pytest.mark.parametrize("line", LINES, ids=lambda line: ascii(line[:24]))
def test_an_odd_line(line, place, tmp_path, as_large):
    lines = [plain(number).replace(" ", " " * 30) for number in range(300)]
    lines[place:place] = [line]
    lines[place // 2] = ""
    small, large = both_ways(tmp_path / "rows.jsonl", lines, as_large)
    assert large == small


@pytest.mark.parametrize("seed", range(8))
def test_records_of_mixed_kinds(seed, tmp_path, as_large):
    draw = random.Random(seed)
    kinds = {key: draw.sample(CELLS, 3) for key in ("a", "b", "c", "c.x", "d")}
    rows = ([f'"{key}": {draw.choice(kinds[key])}' for key in draw.sample(list(kinds), 4)] for _ in range(400))
    lines = [f"{{{', '.join(row)}}}".ljust(200) for row in rows]
    saved = {"newline": draw.choice(["\n", "\r\n"]), "pack": draw.choice([bytes, gzip.compress])}
    small, large = both_ways(tmp_path / "rows.jsonl", lines, as_large, **saved)
    assert large == small and not isinstance(small, str)


@pytest.mark.parametrize("form", ["lines", "array"])
def test_an_error_that_first_appears_far_down_leaves_its_row_unscored(form, load, tmp_path, as_large):
    rows = [{"item": number, "score": 1} for number in range(4000)]
    rows[-1]["error"] = "timed out"
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)) if form == "lines" else json.dumps(rows))
    as_large()
    assert load("a.jsonl").column("score")[-2:] == [1, None]


def test_duckdb_out_of_memory_is_neither_a_crash_nor_a_broken_file():
    with pytest.raises(MemoryError) as raised, duck.connect("none", "a.csv") as database:
        database.execute("SET memory_limit = '10MB'")
        database.execute("SELECT list(range) FROM range(10000000)")
    assert isinstance(raised.value.__cause__, duckdb.OutOfMemoryException)
    assert describe(raised.value).startswith("out of memory. Use a larger runner")


def test_a_long_small_file_has_every_key_in_its_header(tmp_path, monkeypatch):
    lines = [*map(plain, range(records.MANY_LINES + 50)), '{"late": 1}']
    (path := tmp_path / "rows.jsonl").write_text("\n".join(lines))
    file = ResultFile(locate([path.name], tmp_path)[0])
    assert file.small and records.grid(file, file.records).header[-1] == "late"
    by_column = reading(path)
    monkeypatch.setattr(records, "MANY_LINES", 10**6)
    assert by_column == reading(path)


@pytest.mark.parametrize("spell", [int, "q-{}".format], ids=["numbers", "text"])
def test_the_verdict_is_that_of_reading_record_by_record(spell, tmp_path, monkeypatch):
    draw = random.Random(5)
    for arm in "old", "new":
        items = draw.sample(range(0, 7500, 3), 2500)
        rows = ({"item": spell(item), "task": item % 7, "score": round(draw.random(), 2)} for item in items)
        (tmp_path / f"{arm}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    by_column = gate.compare(str(tmp_path / "*.jsonl"), baseline="old").render("json")
    monkeypatch.setattr(records, "MANY_LINES", 10**6)
    assert by_column == gate.compare(str(tmp_path / "*.jsonl"), baseline="old").render("json")


def test_thousands_of_ids_survive_an_ingested_table(load, tmp_path):
    rows = [{"item": f"q-{number}", "score": number % 2} for number in range(3000)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ingested.write(load("a.jsonl").items, tmp_path / "items.parquet")
    assert load("items.parquet").rows("item") == [(row["item"], row["score"]) for row in rows]
