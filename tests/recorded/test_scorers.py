"""A change that adds or removes a scorer, against a recorded baseline."""

import pytest

from tests.proofs.test_lost_metrics import GOOD, inspect, table


@pytest.mark.parametrize("new", [{}, {"f1": [1, "oops"]}])
def test_a_recorded_metric_stays_until_the_label_lets_it_go(team, refused, new):
    team.options["metric"] = "success"
    team.push(table(success=GOOD, f1=GOOD))
    changed = table(success=GOOD, **new)
    refused(team.judge(changed), "metrics", "'f1'", "`gate-change`")
    assert team.judge(changed, None, "gate-change").verdict == "pass"
    assert team.judge(changed, other_metrics="show").verdict == "pass"


def test_a_new_default_leaves_the_recorded_one_to_decide(team, refused):
    team.name = "log.json"
    team.push(inspect(match="C"))
    assert team.judge(inspect(added="CI", match="C")).verdict == "pass"
    assert team.judge(inspect(added="C", match="CI")).verdict == "fail"
    team.push(inspect(added=[0.5, 0.7], match="C"))
    refused(team.judge(inspect(match="C")), "metrics", "'added'")


def test_a_column_that_was_recorded_by_another_name_is_not_lost(team):
    results = table(correct=GOOD, f1=GOOD)
    team.push(results, metric="success")
    assert team.judge(results, metric="f1").verdict == "pass"
