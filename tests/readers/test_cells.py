import pytest

from gate.errors import GateError
from gate.formats import file

SCORES = ["1_000", "0x10", "+-1", "-nan", "inf", "1e999", "1e", ".5", "5.", "1E-2", " 1", "50%", "yes", "", "NaN"]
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
