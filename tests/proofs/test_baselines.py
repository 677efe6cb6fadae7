import os
import time

import pytest

from gate.errors import GateError

NO_DROP = {"minus": "production", "above": -0.1}
AT_BASE = {"candidate": "results.csv", "production": {"glob": "results.csv", "ref": "base"}}
SHARDS = ("candidate=new.csv", "production=old/*.csv")


@pytest.fixture(params=["compare", "run"])
def judge(request, project):
    """Both commands, on a baseline of two tracked shards that the candidate falls short of."""
    shards = {"old/a.csv": project.results(100), "old/b.csv": project.results(40, first=100)}
    project.commit(project.gate(NO_DROP, dict(one.split("=") for one in SHARDS)) | shards)
    project.branch()
    project.commit({"new.csv": project.results(80, 200)})
    if request.param == "run":
        return lambda change, where=project: where.run(change)
    return lambda change, where=project: where.compare(*SHARDS, change=change, baseline="production")


def test_an_untouched_or_moved_baseline(project, judge):
    assert judge(project.pull_request()).verdict == "fail"
    project.git("checkout", "topic")
    project.git("mv", "old/a.csv", "old/c.csv")
    project.commit()
    assert judge(project.pull_request()).verdict == "fail"


@pytest.mark.parametrize("way", ["edit", "delete", "add", "untrack"])
def test_editing_a_tracked_baseline_needs_the_label(project, judge, refused, way):
    weak = {"old/a.csv": project.results(0)}
    edits = {"edit": weak, "add": {"old/c.csv": project.results(0, first=200)}}
    project.commit(edits.get(way, {"old/a.csv": None}))
    change = project.pull_request()
    project.write(weak if way == "untrack" else {})
    refused(judge(change), "baseline", "production", "gate-change")


def test_the_label_accepts_a_new_baseline(project, judge):
    project.commit({"old/a.csv": project.results(0)})
    verdict = judge(project.pull_request("gate-change"))
    assert verdict.verdict == "pass"
    assert "accepts" in next(proof.detail for proof in verdict.proofs if proof.name == "baseline")


def test_a_baseline_that_moved_on_since_the_branch_began_is_no_edit(project, judge):
    project.git("checkout", "main")
    project.commit({"old/a.csv": project.results(99)})
    assert judge(project.pull_request()).verdict == "fail"


def test_one_file_for_both_arms(project, refused):
    def table(candidate, production):
        arms = {"candidate": candidate, "production": production}
        rows = (f"{arm},{i},{int(i < k)}\n" for arm, k in arms.items() for i in range(100))
        return {"all.csv": "arm,item,success\n" + "".join(rows)}

    project.commit(table(50, 50))
    project.branch()
    project.commit(table(80, 50))
    assert project.compare("all.csv", change=project.pull_request(), baseline="production").verdict == "pass"
    project.git("checkout", "topic")
    project.commit(table(50, 20))
    refused(project.compare("all.csv", change=project.pull_request(), baseline="production"), "baseline")


def test_a_baseline_named_by_its_path(project, refused):
    project.commit({"eval/production.csv": project.results(90)})
    project.branch()
    project.commit({"eval/production.csv": project.results(10), "eval/candidate.csv": project.results(50)})
    refused(project.compare("eval/*.csv", change=project.pull_request(), baseline="production"), "baseline")


@pytest.mark.parametrize("candidate_on_base", [False, True])
@pytest.mark.parametrize("layout", ["eval/{run}/{arm}.csv", "eval/{run}/{arm}/results.csv", "eval/{arm}/{run}.csv"])
def test_a_baseline_is_known_by_its_name_after_a_move(project, refused, layout, candidate_on_base):
    def files(run, **successes):
        return {layout.format(run=run, arm=arm): project.results(k) for arm, k in successes.items()}

    first = files("may", production=90) | (files("may", candidate=91) if candidate_on_base else {})
    project.commit(first)
    project.branch()
    project.commit(dict.fromkeys(first) | files("june", production=90, candidate=50))
    assert project.compare("eval/**/*.csv", change=project.pull_request(), baseline="production").verdict == "fail"
    project.git("checkout", "topic")
    project.commit(files("june", production=10))
    refused(project.compare("eval/**/*.csv", change=project.pull_request(), baseline="production"), "baseline")


@pytest.mark.parametrize("committed", [False, True])
def test_a_candidate_may_change_its_file_beside_a_baseline(project, committed):
    production = {"eval/production.csv": project.results(90)}
    project.commit({"eval/may.csv": project.results(91)} | (production if committed else {}))
    project.branch()
    project.commit({"eval/may.csv": None, "eval/june.csv": project.results(50)})
    change = project.pull_request()
    project.write(production)
    assert project.compare("eval/*.csv", change=change, baseline="production").verdict == "fail"


def test_a_first_baseline_needs_no_label(project):
    project.commit({"eval/candidate.csv": project.results(10)})
    project.branch()
    project.commit({"eval/production.csv": project.results(10), "eval/candidate.csv": project.results(50)})
    assert project.compare("eval/*.csv", change=project.pull_request(), baseline="production").verdict == "pass"


def test_a_shallow_clone_cannot_vouch_for_a_tracked_baseline(project, refused):
    project.commit({"a.csv": project.results(50)})
    project.branch()
    project.commit()
    change = project.pull_request()
    project.branch("merged")
    clone = project.clone("--depth=1")
    clone.write({"b.csv": project.results(90), "c.csv": project.results(50)})
    refused(clone.compare("a.csv", "b.csv", change=change, baseline="a"), "baseline", "fetch-depth")
    assert clone.compare("b.csv", "c.csv", change=change, baseline="c").verdict == "pass"


@pytest.fixture
def tracked(project):
    project.commit({"results.csv": project.results(70), "src/deep/model.py": "1\n", "src/top.py": "1\n"})
    project.branch()
    return project


@pytest.mark.parametrize(("successes", "expected"), [(90, "pass"), (40, "fail")])
@pytest.mark.parametrize("ref", ["main", "base", "HEAD~1"])
def test_the_baseline_is_the_same_files_at_a_ref(tracked, ref, successes, expected):
    tracked.commit({"results.csv": tracked.results(successes)})
    verdict = tracked.compare("*.csv", baseline_ref=ref)
    assert verdict.verdict == expected
    assert {arm.name == verdict.baseline: arm.successes for arm in verdict.arms} == {True: 70, False: successes}


def test_base_on_the_default_branch_is_the_commit_before(tracked):
    tracked.git("checkout", "main")
    tracked.write({"results.csv": tracked.results(40)})
    assert tracked.compare("results.csv", baseline_ref="base").verdict == "fail"
    tracked.commit()
    assert tracked.compare("results.csv", baseline_ref="base").verdict == "fail"


def test_base_on_a_first_commit_or_with_no_default_branch(tracked, refused):
    assert "no new evidence" in tracked.compare("results.csv", baseline_ref="base").reason
    tracked.git("branch", "--move", "main", "trunk")
    refused(tracked.compare("results.csv", baseline_ref="base"), "baseline", "git remote set-head")


def test_a_named_baseline_is_taken_from_the_ref(tracked):
    tracked.commit({"results.csv": tracked.results(0), "new.csv": tracked.results(40)})
    assert tracked.compare("*.csv", baseline="results", baseline_ref="main").verdict == "fail"


def test_a_ref_in_a_gate_file(tracked):
    tracked.git("checkout", "main")
    tracked.commit(tracked.gate(NO_DROP, AT_BASE))
    tracked.git("checkout", "topic")
    tracked.commit({"results.csv": tracked.results(40)})
    verdict = tracked.run(tracked.pull_request())
    assert (verdict.verdict, round(verdict.checks[0].value, 9)) == ("fail", -0.3)


def test_a_ref_that_is_missing_or_has_no_results(tracked, refused):
    tracked.commit({"new.csv": tracked.results(90)})
    refused(tracked.clone("--depth=1").compare("results.csv", baseline_ref="main"), "baseline", "fetch-depth: 0")
    refused(tracked.compare("results.csv", baseline_ref="--output=x"), "baseline", "no commit")
    refused(tracked.compare("new.csv", baseline_ref="main"), "baseline", "new.csv at main")


def test_results_in_lfs_at_a_ref(tracked, refused):
    data = tracked.results(20).encode()
    pointer = tracked.lfs_pointer(data)
    tracked.commit({"results.csv": pointer})
    tracked.write({"results.csv": tracked.results(60)})
    refused(tracked.compare("results.csv", baseline_ref="HEAD"), "baseline", "git lfs fetch")
    digest = pointer.split("sha256:")[1][:64]
    tracked.write({f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": data})
    assert tracked.compare("results.csv", baseline_ref="HEAD").verdict == "pass"


@pytest.mark.parametrize("way", ["untouched", "renamed", "crlf"])
def test_unchanged_results_are_no_new_evidence(tracked, way):
    tracked.commit({"src/top.py": "2\n"})
    if way == "renamed":
        tracked.git("mv", "results.csv", "other.csv")
    where = tracked.clone("-c", "core.autocrlf=true") if way == "crlf" else tracked
    verdict = where.compare("*.csv", baseline_ref="main")
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", True)
    assert "no new evidence" in verdict.reason


def test_covers_excuses_unchanged_results(tracked, refused):
    tracked.commit(tracked.gate(NO_DROP, AT_BASE, covers=["src"]) | {"README.md": ""})
    assert tracked.run().verdict == "pass"
    assert tracked.compare("results.csv", baseline_ref="main", covers=("src",)).verdict == "pass"
    tracked.commit({"src/top.py": "2\n"})
    refused(tracked.run(), "covers", "stale", "src/top.py")


@pytest.mark.parametrize("covers", ["src", "src/", "./src", "src/**/*.py", "src/*.py", "*.py", "."])
@pytest.mark.parametrize("edit", [{"src/top.py": "2\n"}, {"src/deep/model.py": None}, {"src/new.py": ""}])
def test_results_older_than_what_they_cover(tracked, refused, covers, edit):
    tracked.commit(tracked.gate(covers=[covers]) | {"results.csv": tracked.results(90)})
    tracked.write(edit)
    refused(tracked.run(), "covers", *edit)
    tracked.commit()
    refused(tracked.run(), "covers", *edit)
    tracked.commit({"results.csv": tracked.results(91)})
    assert tracked.run().verdict == "pass"


def test_renaming_or_restoring_results_does_not_renew_them(tracked, refused):
    tracked.commit(tracked.gate(arms={"candidate": "*.csv"}, covers=["src"]))
    tracked.commit({"src/top.py": "2\n", "results.csv": tracked.results(10)})
    tracked.commit({"results.csv": None, "fresh.csv": tracked.results(70)})
    refused(tracked.run(), "covers", "stale")


def test_the_base_changed_what_the_results_cover(tracked, refused):
    tracked.commit(tracked.gate(covers=["src"]) | {"results.csv": tracked.results(90)})
    tracked.git("checkout", "main")
    tracked.commit({"src/top.py": "2\n"})
    refused(tracked.run(tracked.pull_request()), "covers", "src/top.py")


@pytest.mark.parametrize("merged_by", ["GitHub", "the author"])
def test_two_runs_that_git_merged_line_by_line_are_no_run(tracked, refused, merged_by):
    first = tracked.results(70)
    tracked.commit({"src/top.py": "2\n", "results.csv": first.replace("case-90,0", "case-90,1")})
    tracked.git("checkout", "main")
    rerun = {"src/deep/model.py": "2\n", "results.csv": first.replace("case-80,0", "case-80,1")}
    tracked.commit(tracked.gate(covers=["src"]) | rerun)
    if merged_by == "the author":
        tracked.git("checkout", "topic")
        tracked.git("merge", "--no-edit", "main")
    refused(tracked.run(tracked.pull_request()), "covers", "results.csv", "line by line")


def test_a_run_may_be_committed_with_a_merge(tracked):
    tracked.commit({"src/top.py": "2\n", "results.csv": tracked.results(71)})
    tracked.git("checkout", "main")
    tracked.commit(tracked.gate(covers=["src"]) | {"src/deep/model.py": "2\n"})
    tracked.git("checkout", "topic")
    tracked.git("merge", "--no-commit", "main")
    tracked.commit({"results.csv": tracked.results(72)})
    assert tracked.run(tracked.pull_request()).verdict == "pass"


def test_covers_in_a_shallow_clone_and_with_a_typo(tracked, refused):
    tracked.commit(tracked.gate(covers=["src"]) | {"src/top.py": "2\n"})
    refused(tracked.clone("--depth=1").run(), "covers", "fetch-depth: 0")
    tracked.write(tracked.gate(covers=["scr"]))
    with pytest.raises(GateError, match="scr, which matches no file"):
        tracked.run()


def test_untracked_results_go_by_their_time(project, refused):
    project.commit(project.gate(covers=["model.py"]) | {"model.py": "1\n"})
    project.write({"results.csv": project.results(90)})
    assert project.run().verdict == "pass"
    now = time.time()
    os.utime(project.root / "model.py", (now + 60, now + 60))
    assert project.run().verdict == "pass"
    os.utime(project.root / "results.csv", (now - 60, now - 60))
    refused(project.run(), "covers", "model.py")


@pytest.mark.parametrize("way", ["point elsewhere", "link the folder"])
def test_another_source_does_not_replace_the_baseline(project, refused, way):
    gate = project.gate(NO_DROP, {"candidate": "new.csv", "production": "old.csv"})
    project.commit(
        gate | {"a/old.csv": project.results(90), "a/new.csv": project.results(90), ".github/eval-source": "a"}
    )
    project.branch()
    project.write({"b/old.csv": project.results(90), "b/new.csv": project.results(50)})
    if way == "point elsewhere":
        project.write({".github/eval-source": "b"})
    else:
        project.git("rm", "-r", "a")
        (project.root / "a").symlink_to("b")
    project.commit()
    assert project.run(project.pull_request()).verdict == "fail"
    project.git("checkout", "topic")
    project.commit({"b/old.csv": project.results(10)})
    refused(project.run(project.pull_request()), "baseline", "gate-change")


@pytest.mark.parametrize(("edited", "expected"), [("new.csv", "fail"), ("old.csv", "not-comparable")])
def test_results_in_lfs_whose_past_was_not_fetched(project, edited, expected):
    def stored(files):
        project.commit({name: project.lfs_pointer(text.encode()) for name, text in files.items()})

    files = {"old.csv": project.results(90), "new.csv": project.results(91)}
    stored(files)
    project.branch()
    stored(files := files | {edited: project.results(10)})
    change = project.pull_request()
    project.write(files)
    assert project.compare("*.csv", change=change, baseline="old").verdict == expected


def relink(project, name, target):
    (project.root / name).parent.mkdir(exist_ok=True)
    (project.root / name).unlink(missing_ok=True)
    (project.root / name).symlink_to(target)


@pytest.fixture
def linked(project):
    """`eval/production` is a link to the second of two runs, the better one."""
    relink(project, "eval/production", "../runs/2")
    relink(project, "chained", "eval/production")
    project.write({"runs/1/r.csv": project.results(10), "runs/2/r.csv": project.results(90)})
    return project


@pytest.mark.parametrize("glob", ["eval/production/r.csv", "eval/prod*/r.csv", "eval/production/*", "chained/*.csv"])
def test_a_link_to_another_folder_is_an_edit_of_the_baseline(linked, refused, glob):
    def judge():
        arms = ("candidate=new.csv", f"production={glob}")
        return linked.compare(*arms, change=linked.pull_request(), baseline="production")

    linked.commit()
    linked.branch()
    linked.commit({"new.csv": linked.results(50)})
    assert judge().verdict == "fail"
    linked.git("checkout", "topic")
    relink(linked, "eval/production", "../runs/1")
    linked.commit()
    refused(judge(), "baseline", "gate-change")


def test_a_ref_is_read_through_its_own_links(linked):
    linked.commit(linked.gate(NO_DROP, {"candidate": "r.csv", "production": {"glob": "r.csv", "ref": "base"}}))
    linked.branch()
    relink(linked, "eval/production", "../runs/1")
    linked.commit({"runs/1/r.csv": linked.results(50)})
    change = linked.pull_request()
    assert linked.compare("eval/*/r.csv", change=change, baseline_ref="base").verdict == "fail"
    assert linked.run(change, source="eval/production").verdict == "fail"


def test_links_that_lead_nowhere_leave_a_ref_readable(tracked):
    for name, target in {"up": "..", "top": ".", "loop": "loop", "broken": "missing", "whole": tracked.root}.items():
        relink(tracked, name, target)
    tracked.commit()
    tracked.commit({"results.csv": tracked.results(40)})
    assert tracked.compare("**/results.csv", baseline_ref="HEAD~1").verdict == "fail"


def test_a_sparse_clone_needs_no_link_that_the_globs_cannot_reach(linked):
    linked.commit({"new/production.csv": linked.results(90), "new/candidate.csv": linked.results(91)})
    linked.branch()
    linked.commit({"new/candidate.csv": linked.results(50)})
    change = linked.pull_request()
    linked.branch("merged")
    linked.git("config", "uploadpack.allowFilter", "true")
    clone = linked.clone("--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", "new")
    assert clone.compare("new/*.csv", change=change, baseline="production").verdict == "fail"


def graded(judge="strict", *, latency=100, cached=False):
    test = {"assert": [{"type": "llm-rubric", "provider": judge}]}
    rows = [
        {"provider": "bot", "prompt": {}, "testCase": test | {"vars": {"q": number}}, "success": number % 10 > 0}
        | {"latencyMs": latency + number, "response": {"cached": cached and number < 5}}
        for number in range(100)
    ]
    return {"results": {"results": rows, "stats": {}}}


@pytest.mark.parametrize(
    ("again", "metric", "is_edit"),
    [
        (graded(latency=900), None, False),
        (graded(cached=True), None, False),
        (graded(latency=900), "latency_ms", True),
        (graded("lenient"), None, True),
    ],
    ids=["slower", "cached", "slower and timed", "another judge"],
)
def test_a_baseline_is_edited_only_in_what_can_bear_on_the_verdict(project, again, metric, is_edit):
    project.commit({"old.json": graded()})
    project.branch()
    project.commit({"old.json": again, "new.json": graded(latency=101)})
    verdict = project.compare(
        "old=old.json", "new=new.json", change=project.pull_request(), baseline="old", metric=metric
    )
    assert ("edits its own baseline" in verdict.reason) == is_edit
    assert is_edit or verdict.verdict == "pass"


@pytest.mark.parametrize("ignored", ["", "out\n"])
def test_a_baseline_that_the_job_evaluates_is_never_an_edit(project, ignored):
    project.commit({".gitignore": ignored, "src/app.py": ""})
    project.branch()
    project.commit({"src/app.py": "2"})
    change = project.pull_request()
    project.write({"out/old.json": graded(), "out/new.json": graded(latency=101)})
    assert project.compare("old=out/old.json", "new=out/new.json", change=change, baseline="old").verdict == "pass"
