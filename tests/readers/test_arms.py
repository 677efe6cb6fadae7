import random

import pytest

from gate.errors import GateError
from gate.readers.assemble import Request, read
from gate.sources.located import locate


@pytest.mark.parametrize(
    ("files", "arms"),
    [
        (["eval_act_50k.json", "eval_dp_50k.json"], ["act_50k", "dp_50k"]),
        (["main/eval/eval_info.json", "pr/eval/eval_info.json"], ["main", "pr"]),
        (["out/main/r.json", "out/pr/r.json"], ["main", "pr"]),
        (["main.json", "pr/eval_info.json"], ["main", "pr"]),
        (["out/act/eval_info.json"], ["act"]),
        (["out/v1.2.json"], ["v1.2"]),
        (["a.json", "eval_a.json"], ["a", "eval_a"]),
        (["a.json", "a.txt"], ["a.json", "a.txt"]),
    ],
)
def test_arms_are_named_by_the_part_in_which_paths_differ(load, save, lerobot, files, arms):
    assert list(load(*(save(file, lerobot([1, 0])) for file in files)).arms) == arms


def test_shards_merge_only_when_named(load, save, lerobot):
    save("s0/eval_info.json", lerobot([1, 1]))
    save("s1/eval_info.json", lerobot([0, 1, 0], first=1))
    assert load("*/*.json").arms == {"s0": (2, 2), "s1": (1, 3)}
    merged = load("new=*/*.json")
    assert merged.arms == {"new": (3, 5)}
    assert [path.parent.name for path in merged.items.files["new"]] == ["s0", "s1"]


def test_a_path_never_joins_an_arm_of_the_same_name(load, save, lerobot):
    table = load("base=" + save("old.json", lerobot([1])), save("base.json", lerobot([0], first=1)))
    assert table.arms == {"base": (1, 1), "base.json": (0, 1)}


def test_two_runs_of_a_task_in_one_arm_are_refused_unless_each_file_is_a_cluster(load, save, lerobot):
    save("1.json", lerobot([1, 0])), save("2.json", lerobot([1, 1, 1]))
    with pytest.raises(GateError, match=r"two runs of task 'suite/0': 1\.json and 2\.json"):
        load("new=*.json")
    assert load("new=*.json", columns=("file",)).column("file") == ["1.json"] * 2 + ["2.json"] * 3


def test_runs_with_other_seeds_merge_and_runs_with_the_same_do_not(load, save):
    for name, seeds in {"a": (1, 2), "b": (3, 4), "c": (4, 5)}.items():
        save(f"{name}.json", {"per_episode": [{"seed": seed, "success": True} for seed in seeds]})
    assert load("new={a,b}.json").column("item") == ["1", "2", "3", "4"]
    with pytest.raises(GateError, match=r"b\.json and c\.json"):
        load("new=*.json")


def test_a_copy_of_a_file_is_no_more_evidence(load, save):
    rows = "success\n" + "1\n0\n" * 20
    with pytest.raises(GateError, match="the same rows"):
        load("new=" + save("a.csv", rows), "new=" + save("a copy.csv", rows))


def test_tables_that_name_their_arms_merge_as_shards(load, save):
    table = load(*(save(f"{day}.csv", f"arm,id,success\nbase,{day},1\ncand,{day},0\n") for day in (1, 2)))
    assert table.arms == {"base": (2, 2), "cand": (0, 2)}
    assert "read from 2 files" in table.notes


def test_one_model_name_in_two_runs_gives_two_arms(load, save):
    save("main/r.csv", "model,success\nm,1\n"), save("pr/r.csv", "model,success\nm,0\n")
    assert load("*/r.csv").arms == {"main": (1, 1), "pr": (0, 1)}


def test_naming_a_file_of_several_arms_keeps_them_apart(load, save):
    assert load("pr=" + save("r.csv", "arm,success\na,1\nb,0\n")).arms == {"pr/a": (1, 1), "pr/b": (0, 1)}


def test_the_order_of_files_does_not_matter(tmp_path, save, lerobot):
    for number in range(6):
        save(f"{number}.json", lerobot([1] * number + [0], first=number % 3))
    sources = locate(["a={0,1,2}.json", "b={3,4,5}.json"], tmp_path)
    first, second = read(sources, Request()), read(random.Random(0).sample(sources, 6), Request())
    assert first.metrics["success"].tolist() == second.metrics["success"].tolist()
    assert all(first.labels[name].codes.tolist() == second.labels[name].codes.tolist() for name in first.labels)


def test_files_with_different_metrics_are_not_compared(load, save):
    with pytest.raises(GateError, match=r"a\.csv is scored by 'success' but b\.csv by 'reward'"):
        load(save("a.csv", "success\n1\n"), save("b.csv", "reward\n3\n4\n"))
