"""Each row of the table "Arms and items" in docs/formats.md, and the `--map` that overrules it."""

import pandas as pd
import pytest

from gate.errors import GateError
from gate.readers.assemble import Request, read_frames


@pytest.fixture
def table(load, save):
    """Rows are separated by spaces, and each is a success."""

    def read(header, rows, name="r.csv", **request):
        lines = [f"{header},success", *(f"{row},1" for row in rows.split())]
        return load(save(name, "\n".join(lines)), **request)

    return read


@pytest.mark.parametrize("column", ["variant", "checkpoint", "prompt_version", "provider"])
def test_beside_a_constant_model_the_column_that_varies_is_the_arm(table, column):
    rows = "m,old,1 " * 300 + "m,new,1 Total,,"
    found = table(f"model,{column},id", rows)
    assert found.arms == {"new": (1, 1), "old": (300, 300)}
    assert f"'{column}' is read as the arm" in found.notes
    assert list(table(f"model,{column},id", rows, map={"arm": "model"}).arms) == ["m"]
    assert list(table(f"model,{column},id", rows, columns=(column,)).arms) == ["m"]
    assert list(table(f"model,{column},id", "a,old,1 b,new,1").arms) == ["a", "b"]


@pytest.mark.parametrize("column", ["version", "prompt_version", "branch", "experiment", "provider", "run_name"])
def test_with_no_arm_a_version_is_the_arm_of_a_lone_table(table, load, save, column):
    assert list(table(f"id,{column}", "q,1 q,2").arms) == ["1", "2"]
    assert list(load("new=r.csv").arms) == ["new"]
    assert list(load("r.csv", save("s.csv", "success\n1\n")).arms) == ["r", "s"]
    assert list(load("r.csv", map={"arm": ""}).arms) == ["r"]
    assert list(table(f"id,{column}", "p,1 q,1").arms) == ["r"]


def test_a_lone_data_frame_is_a_lone_table():
    frame = pd.DataFrame({"branch": ["main", "pr"], "success": [1, 0]})
    assert read_frames(frame, Request()).labels["arm"].names == ["main", "pr"]
    assert read_frames({"x": frame}, Request()).labels["arm"].names == ["x"]


def test_an_id_that_only_numbers_the_rows_gives_way_to_the_item(table):
    rows = "1,a,p 2,a,q 3,b,p 4,b,q"
    assert table("id,model,question", rows).column("item") == ["p", "q", "p", "q"]
    assert table("id,model,question", rows, map={"item": "id"}).column("item") == ["1", "2", "3", "4"]
    assert table("sample_id,question_id", "0,p 1,p 0,q 1,q").column("item") == ["p", "p", "q", "q"]


@pytest.mark.parametrize(
    ("header", "rows"),
    [("id,question", "1,p 2,p 3,q 4,r"), ("id,seed", "1,42 2,42 3,42 4,42"), ("id,seed", "1,0 2,0 1,1 2,1")],
    ids=["a question asked twice", "a constant", "ids that repeat"],
)
def test_an_id_that_names_items_stays(table, header, rows):
    assert table(header, rows).column("item") == [row[0] for row in rows.split()]


@pytest.mark.parametrize("column", ["prompt", "input", "query", "test", "case", "case_name", "scenario"])
def test_with_no_id_the_input_is_the_item(table, column):
    assert table(f"{column},repeat", "p,1 p,2 q,1").column("item") == ["p", "p", "q"]
    assert table(f"{column},trial", "p,1 p,2 q,1").column("item") == ["p", "p", "q"]
    for found in (
        table(f"{column},trial", "p,1 p,2 q,3"),
        table(f"{column},episode", "p,0 p,1 q,0"),
        table(column, "p p q", map={"item": ""}),
        table(column, "p p p"),
        table(f"{column},episode", "p,0 p,1 q,2"),
    ):
        assert "item" not in found.items.labels


def test_a_task_with_one_row_in_each_arm_is_an_item(table):
    assert table("model,task,prompt", "a,x,p a,y,q b,x,r").column("item") == ["x", "y", "x"]
    assert table("model,task", "a,x a,y", map={"item": ""}).column("task") == ["x", "y"]
    assert table("model,task", "a,x a,x").column("task") == ["x", "x"]


@pytest.mark.parametrize("other", ["note", "sample_id", "trial"])
@pytest.mark.parametrize("answer", ["completion", "solution"])
def test_several_answers_to_a_task_id_are_one_item(table, answer, other):
    found = table(f"task_id,{answer},{other}", "H/0,a,0 H/0,b,1 H/1,c,0 H/1,d,1")
    assert found.column("item") == ["H/0", "H/0", "H/1", "H/1"]
    assert set(found.items.labels) == {"arm", "item"}
    assert table(f"task_id,{answer}", "H/0,a H/0,b", map={"item": ""}).column("task") == ["H/0", "H/0"]


def test_one_seed_for_all_of_an_arms_rows_names_no_item(table):
    rows = "a,1 a,1 b,2 b,2"
    assert "item" not in table("model,seed", rows).items.labels
    assert table("model,seed", rows, map={"item": "seed"}).column("item") == ["1", "1", "2", "2"]
    assert table("model,seed", "a,1 b,1").column("item") == ["1", "1"]
    assert table("model,seed", "a,1 " * 10_001 + "a,2").column("item")[-1] == "2"


def test_episodes_that_share_a_seed_are_one_item_and_a_note_says_so(table):
    found = table("seed,episode", "0,0 0,1 1,0 1,1")
    assert (found.column("item"), "--map item=" in found.notes) == (["0", "0", "1", "1"], True)
    assert table("seed,episode", "0,0 1,1").notes == ""


@pytest.mark.parametrize(
    ("header", "words"), [("object,seed", "'seed' count as one item"), ("rater,episode", "'episode' count apart")]
)
def test_a_note_says_how_rows_that_share_a_label_were_counted(table, header, words):
    assert words in table(header, "x,0 x,1 y,0").notes
    assert table(header, "x,0 x,1 y,2").notes == ""
    assert table(header, "x,0 x,1 y,0", map={"task": header.split(",")[0]}).notes == ""


def test_in_a_wide_table_a_position_is_the_item(load, save):
    name = save("r.csv", "object,trial,old,new\nx,0,0,1\ny,0,1,1\n")
    assert "'trial' count as one item. If each is new, give --map position=;" in load(name).notes
    assert load(name, map={"position": ""}).column("item") == ["0", "1", "0", "1"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("task,n,old,new\nx,20,9,15\n", "whatever its 'n'"),
        ("task,success,n_episodes\nx,0.5,20\n", "whatever its 'n_episodes'"),
        ("seed,successes,n\n0,9,20\n1,8,20\n", "'seed' count as one item"),
    ],
)
def test_a_note_says_when_counted_trials_add_nothing_to_n(load, save, content, words):
    assert words in load(save("r.csv", content)).notes


@pytest.mark.parametrize("column", ["env", "env_id", "env_name", "environment"])
def test_episodes_restart_in_each_environment_but_a_test_is_the_same_in_all(table, column):
    for counter in ("seed", "episode"):
        assert table(f"{column},{counter}", "x,0 x,1 y,0").column("task") == ["x", "x", "y"]
    assert "task" not in table(f"{column},test_id", "x,0 x,1 y,0").items.labels


@pytest.mark.parametrize("column", ["dataset", "benchmark", "subset", "subject"])
def test_ids_that_restart_in_each_data_set_make_it_the_task(table, column):
    assert table(f"{column},id", "x,0 x,1 y,0").rows("task", "item") == [("x", "0", 1), ("x", "1", 1), ("y", "0", 1)]
    assert "task" not in table(f"{column},id", "x,0 y,0", map={"task": ""}).items.labels
    assert "task" not in table(f"{column},id", "x,0 x,0 y,1").items.labels


@pytest.mark.parametrize(
    ("header", "message"),
    [
        *((f"episode,{name}", f"'{name}' counts repeats") for name in ("repeat", "attempt", "epoch")),
        *((f"episode,{name}", f"a row for each '{name}'") for name in ("step", "t", "frame", "time_step")),
    ],
)
def test_rows_that_would_inflate_n_are_refused(table, header, message):
    with pytest.raises(GateError, match=message):
        table(header, "0,1 0,2")
    assert table(header, "0,1 0,2", map={"item": ""}).arms == {"r": (2, 2)}
    assert table(header, "0,1 0,2", map={"item": "episode"}).column("item") == ["0", "0"]


def test_the_step_at_which_an_episode_ended_is_no_repeat(table):
    assert table("task,episode,step", "x,0,80 x,1,80 y,0,75").arms == {"r": (3, 3)}


@pytest.mark.parametrize("path", ["{}/{}.csv", "{}/{}/results.csv"])
def test_each_file_may_be_a_task(load, save, path):
    for arm in ("old", "new"):
        for task, score in (("law", 1), ("math", 0)):
            save(path.format(arm, task), f"id,success\n0,{score}\n")
    found = load("old=old/**/*.csv", "new=new/**/*.csv", map={"task": "file"})
    assert found.rows("arm", "task") == [("new", "law", 1), ("new", "math", 0), ("old", "law", 1), ("old", "math", 0)]


def test_one_epoch_for_an_arm_is_that_of_its_checkpoint(load, save):
    name = save("r.csv", "model,epoch,success\na,10,1\na,10,0\nb,20,1\nb,20,1\n")
    assert load(name).arms == {"a": (1, 2), "b": (2, 2)}


def test_files_of_one_epoch_each_may_repeat_their_items(load, save):
    for epoch in (1, 2):
        save(f"{epoch}.csv", f"epoch,success\n{epoch},1\n{epoch},0\n")
    with pytest.raises(GateError, match="'epoch' counts repeats"):
        load("a=*.csv")


def test_a_name_that_recurs_may_be_a_repeated_item(table):
    rows = "a,x,1 a,x,2 a,y,1 a,y,2"
    with pytest.raises(GateError, match="rows share a 'name'"):
        table("model,name,run", rows)
    assert table("model,name,run", rows, map={"item": "name"}).column("item") == ["x", "x", "y", "y"]
    for mapping in {"item": ""}, {"task": "name"}:
        assert table("model,name,run", rows, map=mapping).arms == {"a": (4, 4)}
    for plain in "a,x,1 a,x,2 b,y,1 b,y,2", "a,x,1 a,y,1 b,x,1 b,y,1":
        assert table("model,name,run", plain).arms == {"a": (2, 2), "b": (2, 2)}
