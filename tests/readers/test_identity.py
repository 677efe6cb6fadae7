"""What one item of a table is."""

import pytest


@pytest.fixture
def table(save):
    """Rows are separated by spaces, and each is a success."""
    return lambda header, rows: save("r.csv", "\n".join([f"{header},success", *(f"{row},1" for row in rows.split())]))


@pytest.mark.parametrize(
    ("header", "rows", "items"),
    [
        ("item,device", "p,x q,x", "p q"),
        ("item,repeat,device", "p,0,x p,1,y", "p p"),
        ("question_id,question", "1,p 2,p", "1 2"),
        ("id,input,output", "1,p,x 2,q,x", "1 2"),
        ("id,seed", "1,0 1,1 2,0 2,1", "1 1 2 2"),
        ("id,seed", "1,42 2,42", "1 2"),
        ("task,instruction,seed", "t,go,1 t,go,2", "1 2"),
        ("prompt,trial", "p,1 p,2 q,1", "p p q"),
        ("text", "p p q", "p p q"),
        ("model,task", "a,x a,y b,x", "x y x"),
        ("model_id,model_name,id", "a,A,1 b,B,1", "1 1"),
    ],
)
def test_listed_names_settle_the_item(load, table, header, rows, items):
    assert load(table(header, rows)).column("item") == items.split()


DOUBTFUL = {
    "an unknown column": ("puzzle", "p p q", "'puzzle' is for"),
    "an unknown column beside an id": ("patient,id", "p,1 p,2 q,3", "'patient' is for"),
    "an unknown arm": ("llm,item", "a,1 a,2 b,1 b,2", "'llm' is for"),
    "a second arm": ("model,variant,item", "m,a,1 m,b,2", "'variant' is for"),
    "a prompt under seeds": ("prompt,seed", "p,0 p,1 q,0 q,1", "'prompt' repeats under different values of 'seed'"),
    "an id for each row": ("model,id,question", "a,1,p a,2,q b,3,p b,4,q", "'question' repeats under different"),
    "a second item": ("item_id,question_id", "1,p 2,p 3,q", "'question_id' repeats under different"),
    "repeats of nothing": ("epoch", "1 1 2", "'epoch' counts repeats"),
    "repeats under new ids": ("id,run", "1,0 2,1 3,0 4,1", "'run' may count repeats"),
    "training runs": ("train_seed,episode", "7,0 7,1 8,0 8,1", "share one 'episode'"),
    "the seed of a run": ("seed,episode", "42,0 42,1", "share one 'seed'"),
    "answers to a problem": ("task_id,completion", "H/0,a H/0,b H/1,c", "several answers"),
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_anything_else_is_asked_and_every_choice_settles_it(load, asked, table, case):
    header, rows, words = DOUBTFUL[case]
    (point,) = asked(name := table(header, rows)).points
    assert words in point.question
    for choice in point.choices:
        clusters = tuple(filter(None, [choice.says.get("cluster")]))
        found = load(name, map=choice.says.get("map", {}), clusters=clusters, columns=clusters)
        assert len(found.scores) == len(rows.split())


def test_each_choice_says_what_it_does_to_n(asked, table):
    rows = " ".join(f"{arm},p{puzzle},{run}" for arm in "ab" for puzzle in range(10) for run in range(30))
    (point,) = asked(table("model,puzzle,run", rows)).points
    assert point.choices[0].says == {"map": {"item": "puzzle"}}
    assert point.choices[0].effect.startswith("n = 10:")
    assert "n = 300: each row is an item" in [choice.effect for choice in point.choices]


def test_a_cluster_has_a_role_and_a_column_of_a_slice_has_none(load, asked, table):
    name = table("site", "x x y")
    assert load(name, columns=("site",), clusters=("site",)).column("site") == ["x", "x", "y"]
    assert asked(name, columns=("site",)).points[0].about == "item"
    assert load(name, columns=("site",), map={"ignore": "site"}).column("site") == ["x", "x", "y"]


@pytest.mark.parametrize("path", ["{}/{}.csv", "{}/{}/results.csv"])
def test_each_file_may_be_a_task(load, save, path):
    for arm in ("old", "new"):
        for task, score in (("law", 1), ("math", 0)):
            save(path.format(arm, task), f"id,success\n0,{score}\n")
    found = load("old=old/**/*.csv", "new=new/**/*.csv", map={"task": "file"})
    assert found.rows("arm", "task") == [("new", "law", 1), ("new", "math", 0), ("old", "law", 1), ("old", "math", 0)]
