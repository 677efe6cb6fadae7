import json
import random

import pytest

from gate.git import log
from gate.git.repository import Repository
from gate.proofs.splits import REUSED, Split

PROOF = "single-use"
PASSING, OPEN, FAILING = 0.9, 0.52, 0.1


def rows(seed, n=100):
    return "".join(f'{{"seed": {seed}, "index": {index}}}\n' for index in range(n))


def experiment(project, name, rate, *, seed, n=100, model="a", **more):
    files = {
        "results.csv": project.results(round(rate * n), n),
        "test.jsonl": rows(seed, n),
        "models/m/manifest.json": {"id": "m", "weights_digest": model * 64},
        **more,
    }
    return {f"{name}/{file}": content for file, content in files.items()} | {".github/eval-source": name}


def decide(project, name, rate, **how):
    """Run the gate on a new experiment, and commit its verdict."""
    project.commit(experiment(project, name, rate, **how))
    verdict = project.run(out=f"{name}/out")
    project.commit()
    return verdict


def detail(verdict):
    return next(proof.detail for proof in verdict.proofs if proof.name == PROOF)


def policy(project, check=None, **more):
    return project.gate(check, **{"single_use": True, "split": "test.jsonl", "models": "models/*/manifest.json"} | more)


@pytest.fixture
def gated(project):
    project.commit(policy(project))
    return project


@pytest.fixture
def spent(gated):
    assert decide(gated, "one", FAILING, seed=1).verdict == "fail"
    return gated


def test_a_replay_reproduces_the_verdict(spent):
    for project in (spent, spent.clone("-c", "core.autocrlf=true")):
        verdict = project.run(source="one")
        assert verdict.verdict == "fail"
        assert "reproduced the verdict in one/out/verdict.json" in detail(verdict)


def test_new_models_on_a_fresh_split_are_judged(spent):
    assert decide(spent, "two", PASSING, seed=2, model="b").verdict == "pass"


@pytest.mark.parametrize(("factor", "expected"), [(1 + 5e-5, "pass"), (1 + 2e-4, "not-comparable")])
def test_a_replay_may_differ_by_a_part_in_ten_thousand(project, factor, expected):
    def scores(scale):
        return {"one/results.csv": "item,reward\n" + "".join(f"{i},{(5 + i % 7) * scale}\n" for i in range(400))}

    project.commit(policy(project, {"statistic": "median"}) | experiment(project, "one", 0, seed=1) | scores(1))
    assert project.run(out="out").verdict == "pass"
    project.commit(scores(factor))
    assert project.run().verdict == expected


def test_other_results_rules_or_models_on_a_spent_split(spent, refused):
    for edit, words in [
        ({"one/results.csv": spent.results(90)}, "recorded value"),
        ({"one/results.csv": spent.results(100, 1000)}, "other items"),
        (policy(spent, {"above": 0.01}), "checks have changed"),
        ({"one/models/m/manifest.json": {"id": "n"}}, "manifests differ"),
    ]:
        spent.write(edit)
        verdict = spent.run()
        refused(verdict, PROOF, "spent by one/out/verdict.json", words)
        assert verdict.looks == ()
        spent.git("restore", ".")


def test_another_gate_on_a_spent_split(spent, refused):
    rules = policy(spent)[".github/gate.yml"]
    spent.commit({".github/gate.yml": rules | {"gates": {"H": rules["gates"]["G"]}}})
    refused(spent.run(), PROOF, "decided the gate G")


@pytest.mark.parametrize(
    "disguise",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text + "\n",
        lambda text: "".join(sorted(text.splitlines(keepends=True), reverse=True)),
        lambda text: text + rows(9, 2000),
        lambda text: "".join(text.splitlines(keepends=True)[:30]),
    ],
    ids=["copied", "crlf", "blank line", "shuffled", "topped up", "a part"],
)
def test_a_disguised_split_is_still_spent(spent, refused, disguise):
    refused(decide(spent, "two", PASSING, seed=1, model="b", **{"test.jsonl": disguise(rows(1))}), PROOF, "spent")


def test_an_lfs_pointer_is_the_split_that_it_points_to(spent, refused):
    pointer = {"test.jsonl": spent.lfs_pointer(rows(1).encode())}
    refused(decide(spent, "two", PASSING, seed=1, model="b", **pointer), PROOF, "spent")


def test_the_sketch_estimates_the_overlap(tmp_path):
    lines, draw = rows(1, 4000).splitlines(keepends=True), random.Random(1)

    def split(name, chosen):
        (tmp_path / name).write_text("".join(chosen))
        return Split(tmp_path / name)

    for trial in range(10):
        draw.shuffle(lines)
        old = split(f"old{trial}.jsonl", lines[:2000])
        found = {
            shared: split(f"new{trial}-{shared}.jsonl", lines[2000 - shared : 4000 - shared]).overlap(
                old.digests, old.sketch
            )
            for shared in (0, 100, 1000)
        }
        assert found[0] == 0
        assert found[100] < REUSED < found[1000]


@pytest.mark.parametrize("way", ["delete", "overwrite", "revert", "dropped merge", "other branch", "squash"])
def test_history_remembers(gated, refused, way):
    gated.branch()
    decide(gated, "one", FAILING, seed=1)
    match way:
        case "delete" | "overwrite":
            gated.commit({"one/out/verdict.json": None if way == "delete" else "{}"})
        case "revert":
            gated.git("revert", "--no-edit", "HEAD")
        case "dropped merge":
            gated.git("checkout", "main")
            gated.git("merge", "--no-ff", "-s", "ours", "-m", "Merge", "topic")
            gated.git("branch", "-D", "topic")
        case "other branch":
            gated.git("checkout", "main")
        case "squash":
            gated.squash()
            gated.git("branch", "-D", "topic")
    refused(decide(gated, "two", PASSING, seed=1, model="b"), PROOF, "one/out/verdict.json")


def test_a_verdict_that_only_a_merge_wrote(gated, refused):
    gated.branch()
    gated.commit(experiment(gated, "one", FAILING, seed=1))
    gated.pull_request()
    gated.run(out="out")
    gated.git("add", "-A")
    gated.git("commit", "--amend", "--no-edit")
    refused(decide(gated, "two", PASSING, seed=1, model="b"), PROOF, "out/verdict.json")


def test_a_second_record_does_not_replace_the_first(spent, refused):
    record = json.loads((spent.root / "one/out/verdict.json").read_text())
    record["checks"][0] |= {"value": 0.9, "result": "pass"}
    spent.commit({"one/out/verdict.json": record, "one/results.csv": spent.results(90)})
    refused(spent.run(), PROOF, "recorded value")


def test_an_unreadable_record_stops_only_its_own_split(gated, refused):
    gated.commit(experiment(gated, "one", FAILING, seed=1))
    gated.run(out="out")
    record = json.loads((gated.root / "out/verdict.json").read_text())
    gated.commit({"out/verdict.json": record | {"format": 2}, "other/verdict.json": b"\xff not ours"})
    refused(gated.run(), PROOF, "format 1")
    assert decide(gated, "two", PASSING, seed=2).verdict == "pass"


def test_a_ledger_that_cannot_be_seen_whole(spent, refused):
    refused(spent.clone("--depth=1").run(), PROOF, "fetch-depth: 0")
    spent.commit({"one/out/verdict.json": None})
    spent.git("config", "uploadpack.allowFilter", "true")
    refused(spent.clone("--filter=blob:none").run(), PROOF, "whole clone")
    spent.commit({"two/verdict.json": spent.lfs_pointer(b"{}")})
    refused(spent.run(), PROOF, "Git LFS")


def test_a_pull_request_may_bring_its_own_verdict(gated):
    gated.branch()
    decide(gated, "one", PASSING, seed=1)
    assert gated.run(gated.pull_request()).verdict == "pass"


def test_a_pull_request_may_not_point_at_a_split_that_its_base_spent(gated, refused):
    decide(gated, "one", PASSING, seed=1)
    decide(gated, "two", PASSING, seed=2, model="b")
    gated.branch()
    gated.commit({"README.md": ""})
    assert gated.run(gated.pull_request()).verdict == "pass"
    gated.git("checkout", "topic")
    gated.commit({".github/eval-source": "one"})
    change = gated.pull_request()
    refused(gated.run(change), PROOF, ".github/eval-source", "on its base")
    assert gated.run(change, source="two").verdict == "pass"


def test_another_spelling_of_the_pointer_is_no_new_choice(gated):
    decide(gated, "one", PASSING, seed=1)
    gated.branch()
    gated.commit({".github/eval-source": "# The latest.\n./one/\n"})
    assert gated.run(gated.pull_request()).verdict == "pass"


@pytest.mark.parametrize("models", ["models/*/manifest.json", None])
@pytest.mark.parametrize(("rate", "expected"), [(0.6, "pass"), (OPEN, "fail")])
def test_one_rescore_after_inconclusive(project, models, rate, expected):
    project.commit(policy(project, models=models))
    assert decide(project, "one", OPEN, seed=1).verdict == "inconclusive"
    verdict = decide(project, "two", rate, seed=2, n=400)
    assert (verdict.verdict, verdict.looks[0].rescore, verdict.required_n) == (expected, True, None)
    assert "re-score of the inconclusive one/out/verdict.json" in detail(verdict)
    assert (project.run().verdict, project.run(source="one").verdict) == (expected, "inconclusive")


def test_a_rescore_must_be_larger_and_there_is_no_third_look(gated, refused):
    decide(gated, "one", OPEN, seed=1)
    refused(decide(gated, "same-size", PASSING, seed=2), PROOF, "more than the 100 items")
    decide(gated, "two", OPEN, seed=3, n=400)
    refused(decide(gated, "three", PASSING, seed=4, n=800), PROOF, "had their one re-score")


@pytest.mark.parametrize(("rate", "expected"), [(PASSING, "first"), (OPEN, "re-score"), (FAILING, "refused")])
def test_replacing_a_failed_control_keeps_what_was_found_of_the_model(project, rate, expected):
    rules = policy(project)[".github/gate.yml"]
    rules["arms"]["control"] = "control.csv"
    rules["gates"]["G"]["checks"].append(
        {"name": "chance", "arm": "control", "statistic": "rate", "below": 0.5, "role": "validates"}
    )
    project.commit({".github/gate.yml": rules})

    def control(successes, weights):
        manifest = {"id": "control", "weights_digest": weights * 64}
        return {"control.csv": project.results(successes), "models/c/manifest.json": manifest}

    assert decide(project, "one", rate, seed=1, **control(90, "c")).verdict == "fail"
    looks = decide(project, "two", PASSING, seed=2, n=400, **control(10, "d")).looks
    assert [look.rescore for look in looks] == {"first": [False], "re-score": [True], "refused": []}[expected]


def test_failed_models_get_no_new_split(spent, refused):
    refused(decide(spent, "two", PASSING, seed=2, n=400), PROOF, "already failed")


def test_a_rescore_decision_binds_the_weights_in_place_of_ancestry(project, refused):
    def ordered(weights):
        return {
            "decision.json": {"rescore_of": "one", "model_digests": [{"model": "m", "weights_sha256": weights * 64}]}
        }

    first = project.commit(policy(project, decision="decision.json") | {"one/decision.json": {}})
    model = {"models/m/manifest.json": {"id": "m", "weights_digest": "a" * 64, "git_commit": first}}
    refused(decide(project, "early", PASSING, seed=2, **model, **ordered("a")), PROOF, "no committed verdict.json")
    assert decide(project, "one", OPEN, seed=1, **model).verdict == "inconclusive"
    refused(decide(project, "swap", PASSING, seed=3, n=400, **model, **ordered("b")), "decision-first", "same weights")
    assert decide(project, "two", PASSING, seed=4, n=400, **model, **ordered("a")).verdict == "pass"


def test_the_ledger_lists_deleted_records(gated, suregate):
    decide(gated, "one", OPEN, seed=1)
    decide(gated, "two", PASSING, seed=2, n=400)
    gated.commit({"one/out/verdict.json": None})
    records = suregate("ledger", "--format", "json", cwd=gated.root).json["records"]
    assert [(record["file"], record["result"], record["look"], record["n"]) for record in records] == [
        ("two/out/verdict.json", "pass", "re-score", 400),
        ("one/out/verdict.json", "inconclusive", "first", 100),
    ]
    table = suregate("ledger", cwd=gated.root).stdout.splitlines()
    assert table[1].split()[:5] == [records[0]["commit"][:12], "G", "pass", "re-score", "400"]
    shallow = suregate("ledger", cwd=gated.clone("--depth=1").root)
    assert shallow.returncode == 4
    assert "fetch-depth: 0" in shallow.stderr


def test_committing_an_old_replay_does_not_close_an_open_look(project):
    project.commit(policy(project, models=None))
    decide(project, "one", PASSING, seed=1)
    decide(project, "two", OPEN, seed=2)
    project.run(source="one", out="again")
    assert decide(project, "three", OPEN, seed=3, n=400).verdict == "fail"


def test_two_folders_may_share_a_readme(folder):
    for name in "ab":
        folder.write({f"{name}/README.md": "The test split.", f"{name}/test.parquet": name * 5000})
    old = Split(folder.root / "a")
    assert Split(folder.root / "b").overlap(old.digests, old.sketch) == 0
    folder.write({"a/README.md": "A fresh split."})
    assert Split(folder.root / "a").overlap(old.digests, old.sketch) == 1


def test_only_a_file_of_that_very_name_is_a_record(gated):
    gated.commit(experiment(gated, "one", FAILING, seed=1))
    gated.run(out="out")
    (gated.root / "out/verdict.json").rename(gated.root / "out/draft-verdict.json")
    gated.commit()
    assert "is fresh" in detail(gated.run())


def test_the_history_is_read_whole_and_in_order_whatever_git_log_is_set_to_show(project):
    commits = [project.commit({"a/verdict.json": str(number)}) for number in range(3)]
    project.git("notes", "add", "-m", "A note")
    for setting in ("log.showRoot=false", "log.decorate=full", "i18n.logOutputEncoding=UTF-16", "core.abbrev=7"):
        project.git("config", *setting.split("="))
    found = log.versions(Repository(project.root), [log.anywhere("verdict.json")])
    assert [version.commit for version in found] == commits[::-1]


def test_a_replay_on_a_split_that_was_generated_again_under_another_header(spent):
    spent.commit({"one/test.jsonl": '{"generator": "newer"}\n' + rows(1)})
    assert "reproduced" in detail(spent.run())
