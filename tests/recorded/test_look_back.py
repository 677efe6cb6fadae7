"""Slow loss, through the engine. Each step here is of 3 items in 200, which no one comparison can show."""

import pytest

from gate import recorder
from gate.git.repository import Repository
from gate.recorded.lineage import Lineage
from gate.recorded.store import OnDisk, Store
from gate.session import Context
from gate.spec.ask import to_record

LABEL = "gate-change"


@pytest.fixture
def slid(team):
    team.commits = [team.push(successes) for successes in (150, *range(180, 146, -3))]
    return team


def look_back(verdict):
    [check] = [check for check in verdict.checks if check.name.endswith("looking back")]
    return check


def test_small_losses_add_up(slid):
    verdict = slid.judge(147)
    assert (verdict.verdict, verdict.checks[0].result, look_back(verdict).result) == ("fail", "pass", "fail")
    for words in (slid.commits[1][:12], f"set the anchor to {slid.commits[-1][:12]}", "50 changes in a row", "5%"):
        assert words in verdict.reason
    assert "in the last 12 recorded runs, then in this change: ██▇▆▆▅▄▃▃▂▁▁ ▁" in verdict.notes[-1]
    assert slid.judge(178).verdict == "pass"
    assert slid.judge(147, noninferiority=0.2).verdict == "pass"


def test_a_change_that_fails_by_itself_is_not_told_to_move_the_anchor(slid):
    verdict = slid.judge(60)
    assert [check.result for check in verdict.checks] == ["fail"]


def test_moving_the_anchor_needs_the_label_until_the_branch_has_it(slid, refused):
    slid.project.git("tag", "accepted")
    refused(slid.judge(147, anchor="accepted"), "history", "anchor", LABEL)
    assert slid.judge(147, None, LABEL, anchor="accepted").verdict == "pass"
    slid.push(146, anchor="accepted")
    assert slid.judge(146, anchor="accepted").verdict == "pass"
    assert slid.judge(146, anchor=slid.commits[0]).verdict == "fail"
    refused(slid.judge(146, anchor="main"), "history", "anchor")


def test_items_that_the_baseline_no_longer_has_are_left_out(slid):
    kept = slid.project.results(140, 140)
    slid.push(kept)
    found = slid.judge(kept)
    assert found.verdict == "pass"
    assert found.notes[-1].startswith("No slow loss is shown")
    assert "(n = 140)" in found.notes[-1]


def test_a_cost_that_creeps_up(team):
    def costs(dearer):
        return "item,cost\n" + "".join(f"q{i},{10 + i % 7 + 3 * (i < dearer)}\n" for i in range(200))

    team.options |= {"metric": "cost", "lower_is_better": True}
    for dearer in range(0, 60, 5):
        team.push(costs(dearer))
    assert look_back(team.judge(costs(55))).result == "fail"
    assert team.judge(costs(0)).verdict == "pass"


def test_results_without_ids(team):
    def episodes(successes):
        return "success\n" + "1\n" * successes + "0\n" * (400 - successes)

    for successes in range(380, 250, -10):
        team.push(episodes(successes))
    assert look_back(team.judge(episodes(260))).result == "fail"


def test_a_check_on_a_slice_a_median_and_clusters_looks_back_on_just_that(team):
    def results(lost):
        rows = (f"t{i % 2},s{i % 50},q{i},{0.9 - 0.5 * (i % 2 and i < lost) - i / 5000}\n" for i in range(400))
        return "task,scene,item,score\n" + "".join(rows)

    holds = {"metric": "score", "minus": "recorded", "above": -0.05}
    checks = [
        holds | {"name": "even", "where": {"task": "t0"}, "statistic": "median"},
        holds | {"name": "odd", "where": {"task": "t1"}, "cluster": "scene"},
    ]
    rules = {"results": "out/*.csv", "history": {"folder": "../history"}, "gates": {"G": {"checks": checks}}}
    team.edit({".github/gate.yml": rules})
    for lost in range(0, 240, 16):
        team.edit()
        team.evaluate(results(lost))
        recorder.record(to_record([], {}), Context(root=team.project.root))
    verdict = team.project.run(team.propose(results(224)))
    assert (look_back(verdict).name, look_back(verdict).n) == ("odd, looking back", 200)
    assert "cluster" in look_back(verdict).method
    assert "at most 2.5% of the time" in verdict.reason


def test_a_long_history_is_sampled_back_to_its_start(team):
    team.push(160)
    lineage = Lineage(Store(OnDisk(team.history, ""), "default"), Repository(team.project.root), "HEAD")
    for length in (1, 150, 2000):
        commits = list(range(length))
        sampled = lineage.sampled(commits)
        assert sampled == sorted(set(sampled))
        assert {*commits[:100], *commits[-5:]} <= set(sampled)
        assert min(length, 150) <= len(sampled) <= 200


def test_grades_are_looked_back_on_in_their_own_unit(team):
    def grades(lost):
        return "item,grade\n" + "".join(f"q{i},{5 - i % 2 - 2 * (i < lost)}\n" for i in range(200))

    team.options |= {"metric": "grade", "range": "1..5", "lower_is_better": False}
    for lost in range(0, 48, 4):
        team.push(grades(lost))
    check = look_back(team.judge(grades(44)))
    assert check.ci_low < check.value < check.ci_high < 0
    assert -0.4 <= check.value <= -0.3


def test_a_comparison_that_is_only_shown_has_no_look_back(team):
    def arms(sliding):
        rows = (f"{arm},q{i},{int(i < k)}\n" for arm, k in (("a", 190), ("b", sliding)) for i in range(200))
        return "model,item,success\n" + "".join(rows)

    for successes in range(180, 146, -3):
        team.push(arms(successes))
    assert [team.judge(arms(147), best=best).verdict for best in (False, True)] == ["fail", "pass"]
