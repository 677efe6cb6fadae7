import shutil
from pathlib import Path

import pytest
import yaml

from gate.cli.init import GATE_FILE, WORKFLOW, command
from gate.errors import GateError
from gate.init.discovery import lasting_globs
from gate.spec import gate_file


@pytest.fixture
def init(workspace):
    def run(*arguments):
        assert command.main(list(arguments), standalone_mode=False) == 0
        return gate_file.parse(GATE_FILE.read_text(encoding="utf-8"), "gate.yml")

    return run


def write(path, header, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join([header, *map(str, rows)]) + "\n", encoding="utf-8")


def write_rate(path, successes, n=400):
    write(path, "success", [1] * successes + [0] * (n - successes))


@pytest.mark.parametrize(("example", "verdict"), [("improvement", "pass"), ("regression", "fail")])
def test_the_gates_judge_the_results_that_were_found(init, step, root, workspace, example, verdict):
    shutil.copytree(root / "examples" / example, workspace / "eval")
    (workspace / "package.json").write_text('{"name": "site"}')
    for folder in (".cache", "node_modules/x", "env/lib"):
        write_rate(f"{folder}/results.csv", 1)
    (workspace / "env/pyvenv.cfg").touch()
    file = init()
    assert file.arms == {"candidate": "eval/candidate.json", "production": "eval/production.json"}
    assert [(name, gate.needs) for name, gate in file.gates.items()] == [("G0", ()), ("G1", "G0"), ("G2", "G1")]
    assert step({}).outputs["verdict"] == verdict


def test_the_first_gate_refuses_changed_data_and_a_cut_run(init, step):
    write_rate("eval/baseline.csv", 200)
    write_rate("eval/new.csv", 300)
    write("data/test.txt", "question", ["one"])
    assert list(init("--dataset", "data").provenance.datasets) == ["data"]
    assert step({"gate": "G0"}).outputs["verdict"] == "pass"
    write_rate("eval/new.csv", 300, n=300)
    assert step({"gate": "G0"}).code != 0
    write_rate("eval/new.csv", 300)
    write("data/test.txt", "question", ["two"])
    assert step({"gate": "G0"}).outputs["verdict"] == "not-comparable"


def test_with_no_telling_name_the_best_arm_is_the_baseline(init, capsys):
    write_rate("eval/a.csv", 200)
    write_rate("eval/b.csv", 300)
    check = init().gates["G1"].checks[0]
    assert (check.arm, check.minus, check.above) == ("a", "b", -0.05)
    assert "a guess" in capsys.readouterr().out


def test_a_larger_error_is_not_an_improvement(init, step):
    for name, least in (("old", 10), ("new", 20)):
        write(f"eval/{name}.csv", "mean_error", [least + row % 7 for row in range(200)])
    init("eval/*.csv", "--metric", "mean_error")
    assert step({}).outputs["verdict"] == "fail"


def test_a_tables_own_column_names_are_kept(init, step):
    write("runs.csv", "variant_x,did_work", ["new,1"] * 200 + ["old,1", "old,0"] * 100)
    assert init("runs.csv", "--map", "arm=variant_x,success=did_work").map
    assert step({}).outputs["verdict"] == "pass"


def test_shards_are_pointed_out_and_can_be_named(init, step, capsys):
    for arm, successes in (("old", 100), ("new", 180)):
        for task in "ab":
            write(f"{arm}/{task}.csv", "task,success", [f"{task},{int(row < successes)}" for row in range(200)])
    init()
    assert "ran different tasks" in capsys.readouterr().out
    GATE_FILE.unlink()
    assert [check.by for check in init("old=old/*.csv", "new=new/*.csv").gates["G1"].checks] == [None, "task"]
    assert "ran different tasks" not in capsys.readouterr().out
    assert step({}).outputs["verdict"] == "pass"


def test_one_arm_is_compared_with_its_files_on_the_base(init, step, workspace, commit):
    write_rate("eval/results.csv", 300)
    init()
    base = commit(workspace)
    write_rate("eval/results.csv", 200)
    pull = {"base": {"sha": base}, "head": {"sha": commit(workspace)}}
    assert step({"comment": "false"}, event=("pull_request", {"pull_request": pull})).outputs["verdict"] == "fail"


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("success", [1] * 7 + [0] * 13),
        ("success", [1] * 150 + [0] * 50),
        ("success", [1] * 20),
        ("score", [row % 10 / 10 for row in range(50)]),
        ("error", [10 + row % 7 for row in range(50)]),
    ],
)
def test_with_covers_the_pull_request_that_adds_the_gate_passes(init, step, workspace, commit, capsys, header, rows):
    write("eval/results.csv", header, rows)
    write("src/model.py", "", [])
    base = commit(workspace)
    init("eval/results.csv", "--metric", header)
    assert "Set `covers`" in capsys.readouterr().out
    GATE_FILE.write_text(GATE_FILE.read_text().replace("# covers: [src, prompts]", "covers: [src]"))
    pull = {"base": {"sha": base}, "head": {"sha": commit(workspace)}}
    assert step({"comment": "false"}, event=("pull_request", {"pull_request": pull})).outputs["verdict"] == "pass"


@pytest.mark.parametrize("name", ["no", "1.10", "a: b # c", "{{ 模型 }} 🤖", "it's", "lr=0.1", "v[2]"])
@pytest.mark.parametrize("other", ["results.csv", "production.csv"])
def test_an_arms_name_stays_text(init, step, name, other):
    files = {"results.csv": [f"{name},1"] * 200}
    files[other] = files.get(other, []) + ["production,1", "production,0"] * 100
    for path, rows in files.items():
        write(path, "arm,success", rows)
    assert init().gates["G1"].checks[0].arm == name
    assert step({}).outputs["verdict"] == "pass"


def test_globs_outlast_the_time_in_a_files_name(workspace):
    names = ["a/samples_gsm8k_2025-04-30T18-24-41.082644.jsonl", "b[1]/2025-04-30/18-24-41_act/eval_info.json"]
    names += [f"c/2025-09-15T15-02-26-04-00_task_{letter * 22}.eval" for letter in "xy"]
    for name in names:
        write(name, "", [])
    assert lasting_globs([workspace / name for name in names[:3]], workspace) == [
        "a/samples_gsm8k_*.jsonl",
        "b[[]1]/*/*_act/eval_info.json",
        names[2],
    ]


def test_the_workflow_has_least_privilege_and_cannot_be_skipped(init):
    write_rate("results.csv", 300)
    init("--action", "acme/suregate/composite@v0")
    workflow = yaml.load(WORKFLOW.read_text(), yaml.BaseLoader)
    job = workflow["jobs"]["gate"]
    assert list(workflow["on"]) == ["pull_request", "merge_group"]
    assert {"edited", "labeled", "unlabeled", "synchronize"} < set(workflow["on"]["pull_request"]["types"])
    assert (job["if"], job["permissions"]) == ("always()", {"contents": "read", "pull-requests": "write"})
    assert job["steps"][0]["with"] == {"fetch-depth": "0", "persist-credentials": "false"}
    assert job["steps"][1] == {"uses": "acme/suregate/composite@v0"}


@pytest.mark.parametrize(("kept", "written"), [(GATE_FILE, WORKFLOW), (WORKFLOW, GATE_FILE)])
def test_nothing_is_overwritten(workspace, kept, written):
    write_rate("results.csv", 300)
    write(kept, "# mine", [])
    command.main([], standalone_mode=False)
    assert kept.read_text() == "# mine\n" and written.exists()


def test_a_refusal_writes_nothing(init, workspace, monkeypatch):
    with pytest.raises(GateError, match="no per-item result files"):
        init()
    write_rate("eval/production.csv", 200)
    write_rate("eval/new.csv", 300)
    with pytest.raises(GateError, match="Did you mean 'production'"):
        init("--baseline", "prod")
    (workspace / ".git").mkdir()
    monkeypatch.chdir("eval")
    with pytest.raises(GateError, match="top of a repository"):
        init()
    assert not list(workspace.rglob(".github"))


@pytest.mark.parametrize("metric", ["steps", "MSELoss", "ttft"])
def test_a_cost_is_gated_from_above(init, metric):
    for arm, least in {"production": 100, "candidate": 200}.items():
        write(f"eval/{arm}.csv", metric, range(least, least + 50))
    (check,) = init("eval/*.csv", "--metric", metric).gates["G1"].checks
    assert (check.above, check.below) == (None, 6.23)
