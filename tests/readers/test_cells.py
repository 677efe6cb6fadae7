from itertools import product

import duckdb
import pytest

from gate.errors import GateError
from gate.formats import file, large_csv, scores

SCORES = ["1_000", "0x10", "+-1", "-nan", "inf", "1e999", "1e", ".5", "5.", "1E-2", " 1", "50%", "yes", "", "NaN"]
SCORES += ["7", "-", ".", "y", "-2"]
IDS = ["1_000", "007", "1e3", "7.0", "+7", "0x10", " 7"]


@pytest.mark.parametrize(("item", "score"), [*(("9999", cell) for cell in SCORES), *((cell, "0.5") for cell in IDS)])
def test_a_cell_is_read_alike_at_every_file_size(save, load, monkeypatch, item, score):
    rows = [f"a,{number},0.{number:05}\n" for number in range(1, 9000)]
    save("r.csv", "".join(["arm,item,reward\n", f"a,{item},{score}\n", *rows]))

    def outcome():
        try:
            return load("r.csv").rows("item")
        except GateError as error:
            return str(error)

    small = outcome()
    monkeypatch.setattr(file, "WHOLE", 2**16)
    assert outcome() == small


def test_duckdb_casts_no_cell_to_another_number_than_ours():
    cells = ["".join(letters) for size in range(1, 6) for letters in product("10.e+-_ nafi", repeat=size)]
    query = "SELECT c, try_cast(c AS DOUBLE) AS v FROM (SELECT unnest(string_split(?, ',')) AS c) WHERE v IS NOT NULL"
    cast = duckdb.execute(f"{query} AND ({large_csv._PLAIN.format('c')})", [",".join(cells)]).fetchall()
    assert len(cast) > 500
    assert [(cell, str(scores.number(cell))) for cell, _ in cast] == [(cell, str(value)) for cell, value in cast]
