"""The results under test are the change's own."""

import pytest
from msgspec.structs import replace

NO_DROP = {"minus": "production", "above": -0.05}
SHARDS = {"candidate": "eval/*.csv", "production": {"glob": "eval/*.csv", "ref": "base"}}


def held(verdict, *words):
    assert (verdict.verdict, verdict.blocks, verdict.required_n) == ("inconclusive", True, None)
    for word in ("no new evidence", *words):
        assert word in verdict.reason


def unnamed(successes, n):
    return "success\n" + "1\n" * successes + "0\n" * (n - successes)


@pytest.fixture(params=["compare", "run"])
def floor(request, project):
    """Both commands, on two tracked shards that pass on the base. The change ruins the second."""
    shards = {"eval/a.csv": project.results(60), "eval/b.csv": project.results(90, first=100)}
    project.commit(project.gate(arms={"candidate": "eval/*.csv"}) | shards)
    project.branch()
    project.commit({"eval/b.csv": project.results(0, first=100)})
    if request.param == "run":
        return lambda where, change: where.run(change)
    return lambda where, change: where.compare("candidate=eval/*.csv", change=change, min_lower_bound=0.5)


@pytest.mark.parametrize("fetched", ["--no-single-branch", "--single-branch", "--depth=1"])
def test_a_checkout_of_the_base_must_be_given_the_results_of_the_change(project, floor, refused, fetched):
    change = replace(project.pull_request(), starts_on_base=True)
    clone = project.clone(fetched, "--branch=main")
    refused(floor(clone, change), "checkout", change.head[:12], "eval/a.csv", "pull_request_target")
    clone.write({"eval/a.csv": project.results(61)})
    refused(floor(clone, change), "checkout", "found eval/b.csv of")
    clone.write({"eval/b.csv": project.results(0, first=100)})
    assert floor(clone, change).verdict == "fail"


def test_a_pull_request_that_checks_out_its_base(project, floor, refused):
    change = project.pull_request()
    project.git("checkout", "main")
    refused(floor(project, change), "checkout")


@pytest.mark.parametrize("starts_on_base", [False, True])
def test_any_checkout_that_holds_the_change_is_judged(project, floor, starts_on_base):
    change = replace(project.pull_request(), starts_on_base=starts_on_base)
    assert floor(project, change).verdict == "fail"
    project.git("checkout", "topic")
    for _ in range(3):
        assert floor(project, change).verdict == "fail"
        project.commit()


def test_tracked_results_that_a_change_leaves_alone_give_no_pass(project, floor):
    project.branch("code", "main")
    project.commit({"model.py": ""})
    held(floor(project, project.pull_request(branch="code")), "eval/a.csv", "covers: ")


@pytest.fixture
def arms(project):
    """A candidate in two shards, which beats a tracked baseline."""
    files = {"new/good.csv": unnamed(99, 100), "new/bad.csv": unnamed(60, 100), "old.csv": unnamed(50, 100)}
    project.commit(files | {"src/model.py": ""})
    project.branch()

    def judge(edit, *labels, **options):
        project.commit(edit)
        change = project.pull_request(*labels)
        return project.compare("new=new/*.csv", "old.csv", change=change, baseline="old", **options)

    return judge


@pytest.mark.parametrize("edit", [{"src/model.py": "2"}, {"README.md": ""}, {"new/bad.csv": None}])
def test_any_baseline_needs_new_results(arms, edit):
    held(arms(edit))


def test_covers_excuses_them_with_any_baseline(arms):
    assert arms({"README.md": ""}, covers=("src",)).verdict == "pass"


def test_covers_excuses_no_selection_of_them(arms):
    held(arms({"new/bad.csv": None}, covers=("src",)), "selection")


def test_a_control_need_not_be_run_again(project):
    checks = [check("new"), check("random", role="validates")]
    rules = {".github/gate.yml": {"results": "*.csv", "gates": {"G": {"checks": checks}}}}
    project.commit(rules | {"new.csv": project.results(60), "random.csv": project.results(50)})
    project.branch()
    project.commit({"new.csv": project.results(61)})
    assert project.run(project.pull_request()).verdict == "pass"


def test_a_shallow_clone_cannot_show_that_tracked_results_are_new(project, floor, refused):
    change = project.pull_request()
    project.branch("merged")
    verdict = floor(project.clone("--depth=1"), change)
    assert verdict.verdict == "not-comparable" and "fetch-depth" in verdict.reason


@pytest.mark.parametrize("renamed", [False, True])
def test_the_gain_of_the_base_over_an_older_ref_is_not_that_of_the_change(project, renamed):
    release = project.commit({"a.csv": project.results(50)})
    base = project.commit({"a.csv": project.results(90)})
    assert project.compare("*.csv", baseline_ref=release).verdict == "pass"
    project.branch()
    project.commit({"model.py": ""} | ({"a.csv": None, "b.csv": project.results(90)} if renamed else {}))
    held(project.compare("*.csv", change=project.pull_request(), baseline_ref=release), base[:12])
    project.git("checkout", "topic")
    project.commit({"b.csv" if renamed else "a.csv": project.results(91)})
    assert project.compare("*.csv", change=project.pull_request(), baseline_ref=release).verdict == "pass"


def test_a_ref_that_has_moved_on_does_not_renew_the_results(project):
    start = project.commit({"a.csv": project.results(90)})
    project.commit({"a.csv": project.results(50)})
    project.branch(start=start)
    project.commit({"model.py": ""})
    held(project.compare("a.csv", baseline_ref="main"), start[:12])


@pytest.mark.parametrize("covers", [None, ["src"]])
@pytest.mark.parametrize(
    "edit",
    [
        {"eval/bad.csv": None},
        {"eval/bad.csv": None, "eval/good.csv": None, "eval/new.csv": unnamed(90, 100)},
    ],
    ids=["deleted", "and renamed"],
)
def test_a_selection_of_the_old_files_is_no_new_run(project, covers, edit):
    shards = {"eval/good.csv": unnamed(90, 100), "eval/bad.csv": unnamed(10, 100), "src/model.py": ""}
    project.commit(project.gate(NO_DROP, SHARDS, covers=covers) | shards)
    project.branch()
    project.commit(edit)
    held(project.run(project.pull_request()))


@pytest.fixture
def small(project):
    """Too few items for any interval to rule out a drop of 0.05."""

    def run(check=None, edit=None):
        gate = project.gate(NO_DROP | (check or {}), SHARDS, covers=["src"])
        project.commit(gate | {"eval/a.csv": project.results(7, 10), "src/model.py": ""})
        project.branch()
        project.commit(edit or {"README.md": ""})
        return project.run(project.pull_request())

    return run


def test_with_covers_a_run_does_not_differ_from_itself(project, small):
    verdict = small()
    check = verdict.checks[0]
    assert (verdict.verdict, check.value, check.ci_low, check.method) == ("pass", 0, None, "the same run")
    assert project.compare("eval/a.csv", baseline_ref="main", covers=("src",)).verdict == "pass"


def test_a_renamed_run_is_the_same_run(project, small):
    assert small(edit={"eval/a.csv": None, "eval/b.csv": project.results(7, 10)}).verdict == "pass"


@pytest.mark.parametrize("check", [{"above": 0}, {"above": 0.01}, {"min_n": 11}, {"minus": None, "above": 0.6}])
def test_the_same_run_shows_no_gain_no_larger_n_and_no_floor(small, check):
    assert small(check).verdict == "inconclusive"


def test_another_run_with_the_same_scores_is_judged_on_its_interval(project, small):
    assert small(edit={"src/model.py": "2", "eval/a.csv": project.results(7, 10) + "\n"}).verdict == "inconclusive"


def test_an_uncommitted_copy_after_a_change_is_not_the_same_run(project):
    project.commit({"a.csv": project.results(7, 10), "src/model.py": ""})
    project.commit({"a.csv": None, "src/model.py": "2"})
    project.write({"a.csv": project.results(7, 10)})
    assert project.compare("a.csv", baseline_ref="HEAD~1", covers=("src",)).verdict == "inconclusive"


def test_two_arms_of_one_unchanged_file_are_two_runs(project):
    rows = (f"{arm},{i},{int(i < k)}\n" for arm, k in (("new", 5), ("old", 7)) for i in range(10))
    project.commit({"all.csv": "arm,item,success\n" + "".join(rows), "src/model.py": ""})
    verdict = project.compare("all.csv", baseline="old", baseline_ref="HEAD", covers=("src",))
    assert (verdict.verdict, round(verdict.checks[0].value, 9)) == ("inconclusive", -0.2)


def check(arm, **more):
    return {"name": f"{arm} {more}", "arm": arm, "statistic": "rate", "above": -0.9 if "minus" in more else 0.1} | more


@pytest.mark.parametrize(
    ("gates", "baseline"),
    [
        ({"G": [check("a"), check("b", minus="a", role="validates")]}, None),
        ({"G": [check("a"), check("b", minus="a", role="reports")]}, None),
        ({"G": [check("a")], "H": [check("a", minus="b")], "I": [check("c", minus="a")]}, "b"),
        ({"G": [check("a"), check("b")], "H": [check("a", minus="b")]}, "b"),
        ({"G": [check("a"), check("b"), check("a", minus="b", role="vetoes")]}, "b"),
        ({"G": [check("a", minus="b"), check("b", minus="c", role="validates")]}, "b"),
    ],
)
def test_covers_exempts_only_baselines(project, refused, gates, baseline):
    rules = {"results": "*.csv", "provenance": {"covers": ["src"]}}
    rules["gates"] = {name: {"checks": checks} for name, checks in gates.items()}
    files = {f"{arm}.csv": project.results(50 + index) for index, arm in enumerate("abc")}
    project.commit({".github/gate.yml": rules, "src/model.py": ""} | files)
    project.commit(
        {"src/model.py": "2"} | {f"{arm}.csv": files[f"{arm}.csv"] + "\n" for arm in {"b", "c"} - {baseline}}
    )
    refused(project.run(gate="G"), "covers", "a.csv")
    project.commit({"a.csv": project.results(60)})
    assert project.run(gate="G").verdict == "pass"
