import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import gate
from gate import recorder
from gate.cli.init import GATE_FILE, WORKFLOW, command
from gate.errors import GateError
from gate.init import scaffold
from gate.init.discovery import lasting_globs
from gate.readers.question import OpenPoints
from gate.session import Context
from gate.spec import gate_file
from gate.spec.ask import to_run
from gate.spec.comparison import Comparison
from gate.spec.gate import Gate
from gate.spec.meaning import Meaning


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
    assert file.gates == {"quality": Gate(compare=Comparison(baseline="production"))}
    assert step({}).outputs["verdict"] == verdict


def test_pinned_data_may_not_change(init, step):
    write_rate("eval/baseline.csv", 200)
    write_rate("eval/new.csv", 300)
    write("data/test.txt", "question", ["one"])
    assert list(init("--dataset", "data").provenance.datasets) == ["data"]
    assert step({}).outputs["verdict"] == "pass"
    write("data/test.txt", "question", ["two"])
    assert step({}).outputs["verdict"] == "not-comparable"


@pytest.mark.parametrize(("way", "best"), [("--higher-is-better", "b"), ("--lower-is-better", "a")])
def test_with_no_telling_name_the_best_committed_arm_is_the_baseline(init, workspace, commit, way, best):
    for arm, count in (("a", 200), ("b", 300)):
        write(f"eval/{arm}.csv", "stopped", [1] * count + [0] * (400 - count))
    commit(workspace)
    assert init("eval/*.csv", way).gates["quality"].compare.baseline == best


@pytest.fixture
def unheard_of(workspace):
    """A rate that falls from 90% to 50%, under a name that says nothing of its direction."""
    for arm, count in (("production", 90), ("candidate", 50)):
        write(f"eval/{arm}.csv", "id,collision_free", [f"{row},{int(row < count)}" for row in range(100)])


def test_a_direction_is_never_guessed(init, step, workspace, unheard_of):
    with pytest.raises(OpenPoints) as stopped:
        init("eval/*.csv")
    with pytest.raises(OpenPoints) as compared:
        gate.compare("eval/*.csv", baseline="production")
    assert str(stopped.value) == compared.value.message("flags")
    assert not (workspace / ".github").exists()
    assert init("eval/*.csv", "--higher-is-better").metrics["collision_free"].better == "higher"
    assert step({}).outputs["verdict"] == "fail"


@pytest.mark.skipif(sys.platform == "win32", reason="no pseudo-terminal")
def test_a_terminal_is_asked_and_the_answers_are_written(step, workspace):
    for arm, least in (("production", 10), ("candidate", 20)):
        write(f"eval/{arm}.csv", "id,wobble,drag", [f"{row},{least + row % 7},{row % 3 + 2}" for row in range(100)])
    ours, theirs = os.openpty()
    os.write(ours, b"\n1\n2\n1\n")
    command = [sys.executable, "-m", "gate", "init", "eval/*.csv"]
    assert subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, timeout=60).returncode == 0
    screen = os.read(ours, 100_000).decode()
    os.close(ours), os.close(theirs)
    assert "1)  --metric wobble" in screen and "2)  --lower-is-better" in screen
    file = gate_file.parse(GATE_FILE.read_text(), "gate.yml")
    assert (file.gates["quality"].compare.metrics, file.metrics["wobble"].better) == (("wobble",), "lower")
    assert step({}).outputs["verdict"] == "fail"


def test_a_range_is_written_with_its_metric(init):
    write("results.csv", "stars", [1 + row % 5 for row in range(100)])
    file = init("results.csv", "--range", "1..5", "--higher-is-better", "--tolerance", "0.3")
    assert file.metrics == {"stars": Meaning(better="higher", range="1..5")}
    assert file.gates["quality"].compare == Comparison(tolerance=0.3)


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
    assert init("old=old/*.csv", "new=new/*.csv").patterns == ("old=old/*.csv", "new=new/*.csv")
    assert "ran different tasks" not in capsys.readouterr().out
    assert step({}).outputs["verdict"] == "pass"


def test_one_arm_is_compared_with_its_files_on_the_base(init, step, workspace, commit):
    write_rate("eval/results.csv", 300)
    commit(workspace)
    assert init().gates["quality"].compare.baseline_ref == "base"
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
        ("latency_ms", [10 + row % 7 for row in range(50)]),
    ],
)
def test_the_pull_request_that_adds_the_gate_passes(init, step, workspace, commit, header, rows):
    write("eval/results.csv", header, rows)
    write("src/model.py", "", [])
    base = commit(workspace)
    assert init("eval/results.csv", "--metric", header).provenance.covers == (".", "!.github", "!.gitignore")
    pull = {"base": {"sha": base}, "head": {"sha": commit(workspace)}}
    assert step({"comment": "false"}, event=("pull_request", {"pull_request": pull})).outputs["verdict"] == "pass"


@pytest.mark.parametrize("name", ["no", "1.10", "a: b # c", "{{ 模型 }} 🤖", "it's", "lr=0.1", "v[2]"])
@pytest.mark.parametrize("other", ["results.csv", "production.csv"])
def test_an_arms_name_stays_text(init, step, name, other):
    files = {"results.csv": [f"{name},1"] * 200}
    files[other] = files.get(other, []) + ["production,1", "production,0"] * 100
    for path, rows in files.items():
        write(path, "arm,success", rows)
    init()
    assert {arm.name for arm in gate.run().arms} == {name, "production"}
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


def test_a_glob_outlasts_a_change_of_model(workspace):
    small, large = (
        workspace / f"out/{model}/samples_a_2025-04-30T18-24-41.082644.jsonl" for model in ("small", "large")
    )
    write(small, "", [])
    assert lasting_globs([small], workspace) == ["out/*/samples_a_*.jsonl"]
    write(large, "", [])
    assert lasting_globs([small], workspace) == ["out/small/samples_a_*.jsonl"]


def jobs():
    return yaml.load(WORKFLOW.read_text(), yaml.BaseLoader)["jobs"]


def test_committed_results_need_only_a_gate_job_that_cannot_be_skipped(init, workspace, commit):
    write_rate("results.csv", 300)
    commit(workspace)
    init("--action", "acme/suregate/composite@v0")
    triggers = yaml.load(WORKFLOW.read_text(), yaml.BaseLoader)["on"]
    (job,) = jobs().values()
    assert list(triggers) == ["pull_request", "merge_group"]
    assert {"edited", "labeled", "unlabeled", "synchronize"} < set(triggers["pull_request"]["types"])
    assert (job["if"], job["permissions"]) == ("always()", {"contents": "read", "pull-requests": "write"})
    assert job["steps"][0]["with"] == {"fetch-depth": "0", "persist-credentials": "false"}
    assert job["steps"][1] == {"uses": "acme/suregate/composite@v0"}


@pytest.mark.parametrize("ignored", ["out\n", ""])
def test_results_that_git_lacks_get_a_history(init, project, monkeypatch, ignored):
    monkeypatch.chdir(project.root)
    names = ("src/app.py", "prompt.md", "README.md", "docs/use.md", "LICENSE")
    project.commit(dict.fromkeys(names, "") | {".gitignore": ignored})
    project.git("branch", "--move", "trunk")
    project.write({"out/results.csv": project.results(80), "out/log.txt": "", "evaluate.py": ""})
    file = init()
    assert (file.history.branch, file.provenance.covers) == (
        "suregate-history",
        (".", "!LICENSE", "!README.md", "!docs"),
    )
    assert "branches: [trunk]" in WORKFLOW.read_text()
    writing = {name: job["if"] for name, job in jobs().items() if job.get("permissions", {}).get("contents") == "write"}
    assert writing == {"record": "github.event_name == 'push'"}


@pytest.mark.parametrize(
    ("name", "text", "is_read"),
    [
        ("app.py", "index(Path('docs'))", True),
        ("promptfooconfig.yaml", "context: file://docs/use.md", True),
        ("app.py", "# See https://example.org/docs/use for the docs", False),
        ("README.md", "[Use](./docs/use.md)", False),
    ],
)
def test_a_manual_that_the_code_reads_is_covered(init, project, monkeypatch, name, text, is_read):
    monkeypatch.chdir(project.root)
    project.commit({name: text, "docs/use.md": ""})
    project.write({"out/results.csv": project.results(80)})
    assert ("!docs" not in init().provenance.covers) == is_read


def test_a_later_folder_makes_committed_results_stale(init, project, monkeypatch):
    monkeypatch.chdir(project.root)
    project.commit({"src/app.py": "", "old/app.py": "", "README.md": "", "results.csv": project.results(80)})
    init()
    project.commit()
    for files, verdict in (({"README.md": "More."}, "pass"), ({"tools/search.py": ""}, "not-comparable")):
        project.git("checkout", "-B", "topic", "main")
        project.commit(files)
        assert project.run(project.pull_request()).verdict == verdict


@pytest.mark.parametrize("covers", ["[., !docs]", "[., !docs, src]", "\n    - !docs"])
def test_an_exclusion_without_quotes_is_explained(covers):
    with pytest.raises(GateError, match="Put quotes round"):
        gate_file.parse(f"provenance:\n  covers: {covers}\n", "gate.yml")


@pytest.mark.parametrize(
    ("globs", "paths", "folder"),
    [
        (["results.csv"], "results.csv", "."),
        (["./out/*/a.json"], "out/*/a.json", "out"),
        (["out/a/r.csv", "out/b/r.csv"], "out/a/r.csv\nout/b/r.csv", "out"),
        (["a/r.csv", "b/r.csv"], "a/r.csv\nb/r.csv", "."),
        (["${{ x }}: #/r.csv"], "${{ '${{' }} x }}: #/r.csv", "${{ '${{' }} x }}: #"),
    ],
)
def test_the_artifact_comes_back_where_it_was(globs, paths, folder):
    found = yaml.safe_load(scaffold.workflow("a/b@v0", made=globs))["jobs"]
    assert found["evaluate"]["steps"][-1]["with"]["path"] == paths
    assert found["gate"]["steps"][-2]["with"]["path"] == folder


@pytest.mark.parametrize(
    "form", [{}, {"made": ["out/*.json", ".cache/a.csv"]}, {"made": ["a.csv"], "records_on": "main"}]
)
@pytest.mark.parametrize("linter", ["actionlint", "zizmor"])
def test_each_workflow_satisfies_the_linters(root, workspace, call, form, linter):
    if not shutil.which(linter):
        pytest.skip(f"no {linter}")
    write(WORKFLOW, scaffold.workflow("OWNER/suregate@v0", **form).rstrip(), [])
    options = ["--offline", "--config", root / ".github/zizmor.yml"] if linter == "zizmor" else []
    call(linter, *options, WORKFLOW)


def test_the_artifact_holds_the_file_that_says_how_lm_eval_measured(init):
    row = {"doc_id": 0, "doc": {}, "target": "a", "resps": [], "filtered_resps": [], "doc_hash": "1", "acc": 1}
    for task in "ab":
        write(f"out/model/samples_{task}_2025-04-30T18-24-41.082644.jsonl", json.dumps(row), [])
    init("out/model/samples_{a,b}_*.jsonl")
    paths = jobs()["evaluate"]["steps"][-1]["with"]["path"].splitlines()
    assert sorted(paths) == [
        f"out/model/{name}" for name in ("results_*.json", "samples_a_*.jsonl", "samples_b_*.jsonl")
    ]


def cases(n=150, *, without=(), unscored=(), flipped=()):
    scores = {row: "" if row in unscored else int((row % 5 > 0) != (row in flipped)) for row in range(n)}
    return "item,success\n" + "".join(f"case-{row},{score}\n" for row, score in scores.items() if row not in without)


@pytest.fixture
def proposed(init, project, monkeypatch, capsys):
    """Judges a pull request by the gate from `init`, against one recorded run."""
    monkeypatch.chdir(project.root)

    def judge(results, *, recorded=None):
        project.commit({".gitignore": "out\n", "src/app.py": ""})
        project.write({"out/results.csv": recorded or cases()})
        init()
        project.commit()
        files = recorder.addition(to_run({}), Context(root=project.root)).files
        project.git("switch", "--orphan", "suregate-history")
        project.write(files)
        project.git("add", "default")
        project.git("commit", "-m", "Record")
        project.branch(start="main")
        project.commit({"src/app.py": "2"})
        change = project.pull_request()
        project.write({"out/results.csv": results(capsys.readouterr().out) if callable(results) else results})
        return project.run(change)

    return judge


NOISE = (0, 1, 2, 3, 4, 5, 10, 15)


@pytest.mark.parametrize(
    ("results", "recorded"),
    [
        (cases(160, flipped=NOISE), None),
        (cases(without=[7], flipped=NOISE), None),
        (cases(flipped=[*NOISE, 20]), None),
        (cases(unscored=range(31, 35), flipped=NOISE), cases(unscored=range(41, 46))),
    ],
    ids=["cases added", "one removed", "a label fixed", "provider errors"],
)
def test_harmless_changes_merge(proposed, results, recorded):
    verdict = proposed(results, recorded=recorded)
    assert verdict.checks and not verdict.blocks, verdict.reason


@pytest.mark.parametrize(("share", "blocks"), [(1, True), (0.5, False)])
def test_the_loss_that_init_names_blocks_and_half_of_it_does_not(proposed, share, blocks):
    def worsened(said):
        lost = round(float(re.search(r"loss of ([\d.]+) points", said)[1]) * 1.5 * share)
        return cases(flipped=[0, 5, 10, 15, *[row for row in range(150) if row % 5][: 4 + lost]])

    assert proposed(worsened).blocks == blocks


@pytest.mark.parametrize(
    ("results", "options", "words"),
    [
        (cases(20), [], "passes 0% of the time, and otherwise mostly merges with a warning"),
        (cases(20), ["--margin=0.05"], "blocked by the margin"),
        (cases(20, flipped=[row for row in range(20) if row % 5]), [], "Check that the evaluation works"),
        (cases(20, unscored=range(19)), [], "not known in advance"),
        ("id,latency_ms\n" + "".join(f"{row},{100 + row}\n" for row in range(50)), [], "at worst, a loss of"),
    ],
    ids=["small", "margin", "all wrong", "unscored", "timings"],
)
def test_init_says_what_the_suite_can_decide(init, capsys, results, options, words):
    Path("results.csv").write_text(results)
    init("results.csv", *options)
    assert words in capsys.readouterr().out


@pytest.mark.parametrize(("kept", "written"), [(GATE_FILE, WORKFLOW), (WORKFLOW, GATE_FILE)])
def test_nothing_is_overwritten(workspace, kept, written):
    write_rate("results.csv", 300)
    write(kept, "{results: results.csv, gates: {mine: {compare: {baseline_ref: base}}}}", [])
    command.main([], standalone_mode=False)
    assert "mine" in kept.read_text() and written.exists()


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
