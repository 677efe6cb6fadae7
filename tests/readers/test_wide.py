"""Tables with a column for each arm."""

import pytest

from gate.errors import GateError


def test_columns_are_arms_if_the_baseline_is_one_and_are_paired_by_row(load, save):
    table = load(save("r.csv", "old,new\n1.00,0\n,1\n"), baseline="old")
    assert table.rows("arm", "item") == [("old", "0", 1), ("old", "1", None), ("new", "0", 0), ("new", "1", 1)]


def test_otherwise_they_are_metrics_until_they_are_listed(load, save, asked):
    name = save("r.csv", 'id,a+b,"c,d",e\nq,0.1,0.2,0.3\n')
    assert asked(name).points[0].choices[-1].says == {"map": {"arms": "a+b+c,d+e"}}
    assert list(load(name, map={"arms": "a+b+c,d+e"}).arms) == ["a+b", "c,d", "e"]
    table = load(name, map={"arms": "a+b,e"})
    assert (list(table.arms), table.notes) == (["a+b", "e"], "These columns are not read as arms: c,d.")
    with pytest.raises(GateError, match="unknown column 'f'"):
        load(name, map={"arms": "e+f"})


def test_the_arms_do_not_say_what_they_measure(load, save, asked):
    name = save("wer.csv", "id,old_acc,new_acc\nq,0.2,0.3\n")
    assert [point.about for point in asked(name, baseline="old_acc").points] == ["direction"]
    assert load(name, baseline="old_acc", metrics=("wer",)).items.meaning("wer").better == "lower"


def test_a_metric_picks_the_columns_that_end_in_it(load, asked, save):
    name = save("r.csv", "id,truth,old_error,new_error\nq,9.5,3,2\nTotal,9.5,3,2\n")
    assert load(name, metrics=("error",), baseline="old").arms == {"new": (2, 1), "old": (3, 1)}
    says = asked(name).points[0].choices[-1].says
    assert load(name, metrics=(says["metric"],), map=says["map"]).arms == {"new": (2, 1), "old": (3, 1)}


def test_an_arm_that_mostly_broke_down_is_not_left_out_in_silence(save, asked):
    rows = "".join(f"q{i},{i % 2},1,{1 if i < 3 else 'timeout'}\n" for i in range(10))
    assert "'large'" in asked(save("t.csv", f"id,base,small,large\n{rows}"), baseline="base").points[-1].question


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("old,new\n1,1\n1,1\n0,1\n2,3\n", "row 5, column 'old': this row is the sum of those above it"),
        ("trial,old,new\n1,0,1\n2,1,1\n,0.5,1\n", "row 4, column 'trial': the cell is empty"),
        ("old,new,new\n1,0,1\n", "two columns have one name"),
    ],
)
def test_what_is_no_item_or_arm_is_refused(load, save, content, message):
    with pytest.raises(GateError, match=message):
        load(save("r.csv", content), baseline="old")
