"""Which recorded runs a change is compared with."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from gate import recorder
from gate.errors import GateError
from gate.recorded.baseline import ago
from gate.session import Context
from gate.spec.ask import to_record
from tests.recorded.conftest import WORKFLOW

LABEL = "gate-change"
DOCS = {"README.md": "More words."}


def table(scores, **columns):
    """`scores` is a string of 0, 1 and -, which is unscored."""
    header = ",".join([*columns, "item", "success"])
    return (
        header
        + "\n"
        + "".join(f"{''.join(f'{v},' for v in columns.values())}q{i},{s.strip('-')}\n" for i, s in enumerate(scores))
    )


def arms(**successes):
    rows = (f"{arm},q{i},{int(i < k)}\n" for arm, k in successes.items() for i in range(200))
    return "model,item,success\n" + "".join(rows)


def value_of(verdict, arm="results@recorded"):
    return next(one.value for one in verdict.arms if one.name == arm)


def test_the_baseline_is_the_run_of_the_base(team):
    team.push(100)
    base = team.push(160)
    worse, same = team.judge(130), team.judge(160)
    assert (worse.verdict, worse.blocks, value_of(worse), same.verdict) == ("fail", True, 0.8, "pass")
    assert same.origins == (f"Baseline: the run of commit {base[:12]} (the base), recorded less than a day ago.",)


def test_age():
    assert ago(datetime.now(UTC) - timedelta(days=3, hours=2)) == "3 days ago"


def test_a_run_of_another_branch_or_of_the_change_itself_is_no_baseline(team):
    team.push(160)
    change = team.propose(100)
    team.project.git("checkout", "topic")
    team.record(100)
    assert team.project.compare("out/results.csv", change=change, **team.options).verdict == "fail"
    assert team.project.compare("out/results.csv", **team.options).verdict == "fail"


def test_changed_code_since_the_nearest_run_turns_a_pass_into_a_warning(team):
    recorded = team.push(160)
    team.edit()
    same, worse = team.judge(160), team.judge(120)
    assert (same.verdict, same.blocks, worse.verdict) == ("inconclusive", False, "fail")
    assert "src/app.py changed" in same.reason
    assert f"{recorded[:12]} (1 commit behind the base)" in same.origins[0]


def test_other_files_than_the_covered_ones_leave_an_ancestor_good(team):
    team.push(160)
    team.edit(DOCS)
    assert team.judge(160, covers=["src"]).verdict == "pass"
    assert team.judge(160).verdict == "inconclusive"


def test_a_run_past_the_budget_is_kept_but_is_no_baseline(team):
    team.push(table("1" * 160 + "0" * 40))
    team.record(table("1" * 100 + "-" * 21 + "0" * 79))
    verdict = team.judge(table("1" * 120 + "0" * 80))
    assert (verdict.verdict, value_of(verdict)) == ("fail", 0.8)
    assert "1 later run went wrong, as with too many unscored items" in verdict.origins[0]
    assert len(list(team.history.glob("default/runs/*/*"))) == 2


def test_only_runs_past_the_budget(team, refused):
    team.push(table("1" * 100 + "-" * 100))
    refused(team.judge(160), "history", "unscored", LABEL)
    accepted = team.judge(160, None, LABEL)
    assert (accepted.verdict, accepted.blocks) == ("inconclusive", False)


def test_nothing_recorded(team, refused):
    refused(team.judge(160), "history", "no run", "suregate record")
    refused(team.judge(160, {WORKFLOW: "history: ../history # edited"}), "history", "no run")


@pytest.mark.parametrize(
    ("floor", "verdict", "blocks"),
    [(None, "inconclusive", False), (0.5, "inconclusive", False), (0.79, "inconclusive", True), (0.95, "fail", True)],
)
def test_the_pull_request_that_adds_a_suite_is_judged_by_floors(team, floor, verdict, blocks):
    team.push(160)
    adds = {".github/workflows/new.yml": "history: ../history\nsuite: safety"}
    found = team.judge(160, adds, suite="safety", min_lower_bound=floor, noninferiority=0.05)
    assert (found.verdict, found.blocks) == (verdict, blocks)
    assert any("adds the suite" in proof.detail for proof in found.proofs)


def test_suites_are_apart(team, refused):
    team.push(160, suite="a")
    team.record(100, suite="b")
    assert [team.judge(130, suite=name).verdict for name in "ab"] == ["fail", "pass"]
    refused(team.judge(130), "history", "the suites a, b")
    for name in ("../x", "x\n"):
        with pytest.raises(GateError, match="suite"):
            team.record(100, suite=name)


def test_runs_of_the_same_code_are_pooled_and_a_copy_counts_once(team):
    team.options["covers"] = ["src"]
    team.push(20)
    team.push(150)
    team.push(160, DOCS)
    for successes in (170, 170, 170):
        team.record(successes)
    verdict = team.judge(160)
    assert "3 pooled runs" in verdict.origins[0]
    assert [(arm.n, round(arm.value, 9)) for arm in verdict.arms] == [(200, 0.8), (200, 0.8)]


def test_runs_on_other_items_or_without_ids_are_not_pooled(team):
    team.push(team.project.results(10, 100))
    team.record(160)
    assert "the run of" in team.judge(160).origins[0]
    team.push("success\n" + "1\n0\n" * 50)
    team.record("success\n" + "0\n1\n" * 50)
    assert {arm.n for arm in team.judge("success\n" + "1\n0\n" * 50).arms} == {100}


def test_arms_meet_their_namesakes(team):
    team.push(arms(small=100, large=180))
    verdict = team.judge(arms(small=100, large=150))
    found = {(check.arm, check.reference): check.result for check in verdict.checks}
    assert found == {("small", "small@recorded"): "pass", ("large", "large@recorded"): "fail"}


def test_the_arms_that_are_left_over_meet(team):
    team.push(arms(small=100, large=180))
    verdict = team.judge(arms(small=100, huge=150))
    assert (verdict.verdict, value_of(verdict, "large@recorded")) == ("fail", 0.9)
    assert "in which the arm is large" in " ".join(verdict.origins)


def test_a_new_arm_warns_and_a_lost_one_needs_the_label(team, refused):
    team.push(arms(small=100, large=180))
    added = team.judge(arms(small=100, large=180, huge=1))
    assert (added.verdict, added.blocks) == ("inconclusive", False)
    refused(team.judge(arms(small=100)), "history", "lack large")
    assert team.judge(arms(small=100), None, LABEL).verdict == "pass"


def test_a_metric_that_was_not_recorded(team, refused):
    team.push(160)
    results = "item,exact_match\n" + "".join(f"case-{i},1\n" for i in range(200))
    refused(team.judge(results, metric="exact_match"), "history", "without the metric exact_match")


@pytest.mark.parametrize(
    ("then", "now", "words"),
    [
        ({"range": "0..10"}, {"range": "0..100"}, "another greatest value"),
        ({"lower_is_better": True}, {}, "another direction"),
        ({}, {"range": "0..5"}, "outside its present range"),
    ],
)
def test_a_metric_that_meant_something_else(team, refused, then, now, words):
    def grades(top):
        return "item,grade\n" + "".join(f"q{i},{top - i % 3}\n" for i in range(200))

    team.options |= {"metric": "grade", "lower_is_better": False}
    team.push(grades(9), **then)
    refused(team.judge(grades(5), **now), "history", words)


def test_a_damaged_record_is_named_and_gives_no_pass(team, refused):
    old = team.push(160)
    team.push(160)
    [path] = team.history.glob(f"default/runs/*/{old}*")
    path.write_bytes(path.read_bytes().replace(b"1,1,1", b"0,1,1", 1))
    refused(team.judge(160), "comparable", path.name, "damaged")
    refused(team.judge(None, DOCS, covers=["src"]), "comparable", path.name)


def test_a_tracked_history_is_read_as_the_base_has_it(team, refused):
    team.options["history"] = "history"
    team.push(160)
    team.project.commit()
    assert team.judge(160).verdict == "pass"

    team.project.git("checkout", "main")
    team.record(100)
    assert team.judge(110).verdict == "fail"
    [path] = team.project.git("ls-tree", "-r", "--name-only", "main", "history/default/runs").split()
    refused(team.judge(160, {path: None}), "history", "alters the history", LABEL)


def test_a_fetched_branch(team, refused):
    team.push(160)
    data = type(team.project)(team.history)
    data.git("init", "-b", "eval-history")
    data.commit()
    team.project.git("fetch", team.history, "eval-history:refs/remotes/origin/eval-history")
    team.options = {"history_branch": "eval-history"}
    assert [team.judge(successes).verdict for successes in (160, 130)] == ["pass", "fail"]
    refused(team.judge(160, history_branch="absent"), "history", "which this clone lacks", "fetch-depth: 0")
    with pytest.raises(GateError, match="only the action"):
        team.record(160)


def test_a_shallow_clone_cannot_look_back(team):
    team.push(160)
    team.push(160)
    clone = team.project.clone("--depth=2")
    clone.write({"out/results.csv": clone.results(160, 200)})
    verdict = clone.compare("out/results.csv", **team.options)
    assert verdict.verdict == "not-comparable"
    assert "fetch-depth: 0" in verdict.reason


def test_committed_results_that_the_change_did_not_renew_are_no_evidence(team):
    team.project.commit({".gitignore": ""})
    team.evaluate(160)
    team.push(160)
    change = team.propose(160)
    verdict = team.project.compare("out/results.csv", change=change, **team.options)
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", True)


def test_a_gate_file_records_and_its_checks_name_the_baseline(team):
    checks = [{"name": "holds", "minus": "recorded", "above": -0.05}, {"name": "floor", "above": 0.5}]
    rules = {"results": "out/*.csv", "history": {"folder": "../history"}, "gates": {"G": {"checks": checks}}}
    team.project.git("branch", "before")
    first = team.project.run(team.propose(160, {".github/gate.yml": {**rules, "history": {"folder": "../new"}}}))
    assert (first.verdict, first.blocks, [check.name for check in first.checks]) == ("inconclusive", False, ["floor"])

    team.project.git("checkout", "main")
    team.edit({".github/gate.yml": rules})
    recorder.record(to_record([], {}), Context(root=team.project.root))
    assert [team.project.run(team.propose(k)).verdict for k in (160, 120)] == ["pass", "fail"]


def test_what_is_not_recorded(team):
    change = team.propose(160)
    with pytest.raises(GateError, match="a pull request never records"):
        recorder.addition(to_record(["out/*"], team.options), Context(root=team.project.root, change=change))
    team.project.write({"src/app.py": "edited"})
    with pytest.raises(GateError, match=r"src/app\.py differs"):
        team.record(160)
    assert not team.history.exists()


@pytest.mark.parametrize(
    "options", [{"history_branch": "b"}, {"baseline": "results"}, {"history": None, "anchor": "v1"}]
)
def test_options_that_exclude_each_other(team, options):
    with pytest.raises(GateError, match=r"exclude|need a history"):
        team.judge(160, **options)


def test_a_baseline_at_a_ref_shows_its_origin(project):
    base = project.commit({"results.csv": project.results(80)})
    project.commit({"results.csv": project.results(81)})
    [origin] = project.compare("results.csv", baseline_ref="HEAD~1").origins
    assert origin.startswith(f"Baseline HEAD~1: results.csv at commit {base[:12]} of 20")


def test_a_quantile_is_not_taken_of_pooled_averages(team):
    """Each run has the same times in another order. Their averages are all near 5.5, and so is their p90."""

    def times(shift):
        return "item,latency_ms\n" + "".join(f"q{i},{1 + (i + shift) % 10}\n" for i in range(400))

    team.edit()
    for shift in range(0, 10, 2):
        team.record(times(shift))
    assert "5 pooled runs" in team.judge(times(1)).origins[0]
    verdict = team.judge(times(1), statistic="p90")
    assert ("the run of" in verdict.origins[0], verdict.checks[0].value) == (True, 1)


def test_a_fixed_suite_takes_pooled_runs_as_attempts(team):
    def attempts(seed, count, chance=0.9):
        draws = random.Random(seed)
        rows = (f"q{i},{k},{int(i > 9 or draws.random() < chance)}\n" for i in range(50) for k in range(count))
        return "item,repeat,success\n" + "".join(rows)

    team.edit()
    for seed in range(3):
        team.record(attempts(seed, 2))
    same, worse = (team.judge(attempts(9, 6, chance), fixed_suite=True) for chance in (0.9, 0.3))
    assert (same.verdict, same.checks[0].n, worse.verdict) == ("pass", 300, "fail")
