import time

import pytest

from gate.github.comment import Comment
from gate.github.rest import Api, Refused
from gate.verdict import Arm, CheckResult, Outcome, Role, Task, Verdict

COMMIT, NEXT_COMMIT = "a" * 40, "b" * 40


def verdict(outcome, **fields):
    known = {"format": 1, "required_n": None, "reason": f"The reason to {outcome}.", "arms": (), "checks": ()}
    outcome = Outcome(outcome)
    return Verdict(verdict=outcome, exit_code=outcome.exit_code, blocks=outcome != "pass", **known | fields)


@pytest.fixture
def waits():
    return []


@pytest.fixture
def publish(github, workflow_run, waits):
    def run(outcome="pass", *, commit=COMMIT, gate=(), fields=None, **variables):
        environment = workflow_run | {f"GITHUB_{name.upper()}": str(value) for name, value in variables.items()}
        with Api(github.url, github.token, waits.append) as api:
            Comment(api, environment, number=7, commit=commit, gate=gate).publish(verdict(outcome, **fields or {}))
        return github.comments[-1]["body"]

    return run


@pytest.mark.parametrize("login", ["github-actions[bot]", "acme-ci[bot]", "a-user"])
def test_one_comment_is_updated_in_place_whoever_owns_the_token(github, publish, login):
    github.login = login
    assert "The reason to fail." in publish("fail")
    body = publish("pass", commit=NEXT_COMMIT, run_id=51)
    assert len(github.comments) == 1
    assert "The reason to pass." in body and NEXT_COMMIT in body
    assert "Earlier" not in body


def test_without_graphql_an_apps_token_is_taken_for_the_jobs_own(github, publish):
    publish(graphql_url="")
    publish(graphql_url="")
    assert len(github.comments) == 1


@pytest.mark.parametrize("other", [{"workflow": "Nightly"}, {"job": "b"}, {"action": "__suregate_2"}, {"gate": ["G2"]}])
def test_each_workflow_job_step_and_gate_has_its_own_comment(github, publish, other):
    first = publish("fail")
    publish("pass", **other)
    assert len(github.comments) == 2
    assert github.comments[0]["body"] == first


def test_rerunning_until_green_is_visible(github, publish):
    for attempt, outcome in enumerate(["fail", "inconclusive", "fail"], 1):
        publish(outcome, run_attempt=attempt)
    body = publish("pass", run_attempt=4)
    assert "Earlier verdicts on this commit: 2 fail, 1 inconclusive" in body
    assert f"[inconclusive]({github.host}/acme/robot/actions/runs/50/attempts/2)" in body


def test_many_reruns_do_not_push_a_failure_out_of_the_count(publish):
    publish("fail")
    bodies = [publish("pass", run_attempt=attempt) for attempt in range(2, 16)]
    assert "1 fail, 13 pass" in bodies[-1]
    assert bodies[-1].count("[pass](") == 10


def test_a_late_run_of_an_older_commit_leaves_the_comment(publish):
    newer = publish("fail", commit=NEXT_COMMIT, run_id=51)
    assert publish("pass", run_id=50) == newer


def test_the_comment_is_found_on_page_three(github, publish):
    for _ in range(230):
        github.add("Looks good.", "a-user")
    publish("fail")
    assert "The reason to pass." in publish("pass")
    assert len(github.comments) == 231


@pytest.mark.parametrize("copier", ["a-user", "another-app[bot]"])
def test_a_copy_of_the_marker_is_neither_edited_nor_believed(github, publish, copier):
    copy = publish("fail")
    github.comments[0]["user"]["login"] = copier
    assert "Earlier" not in publish("pass")
    assert [comment["body"] == copy for comment in github.comments] == [True, False]


def test_a_marker_quoted_by_another_workflow_is_not_ours(github, publish):
    github.comments[0]["body"] = quote = f"Someone wrote: {publish()}"
    publish()
    assert [comment["body"] == quote for comment in github.comments] == [True, False]


def test_the_comments_of_two_runs_that_started_together_become_one(github, publish):
    first = publish("fail")
    github.comments.clear()
    publish("pass")
    github.add(first, github.login)
    assert "on this commit: 1 pass, 1 fail" in publish("inconclusive")
    assert len(github.comments) == 1


def test_a_damaged_history_starts_again(github, publish):
    github.comments[0]["body"] = publish("fail").replace('"counts"', "")
    assert "Earlier" not in publish("pass")
    assert len(github.comments) == 1


def test_50_arms_and_5000_tasks_fit(publish):
    arms = tuple(
        Arm(name=f"模型-{i}", n=20, unscored=0, successes=9, value=0.45, ci_low=0.2, ci_high=0.7, unit="rate")
        for i in range(50)
    )
    tasks = tuple(Task(name=f"task-{i}", arms=arms) for i in range(5000))
    checks = tuple(
        CheckResult(name=task.name, gate="G1", role=Role.DECIDES, result=Outcome.FAIL, detail="Dropped. " * 20)
        for task in tasks
    )
    publish("fail")
    body = publish("fail", fields={"arms": arms, "tasks": tasks, "checks": checks})
    assert len(body.encode()) <= 65_536
    assert "The reason to fail." in body and "Earlier verdicts" in body


@pytest.mark.parametrize("status", [401, 403, 404, 422])
def test_a_refusal_is_not_retried(github, publish, waits, status):
    github.fail("POST", status, message=f"No, {github.token}")
    with pytest.raises(Refused, match=rf"^GitHub answered {status}: No, \*\*\*$"):
        publish()
    assert waits == [] and github.comments == []


@pytest.mark.parametrize(
    ("status", "fault", "wait"),
    [
        (429, {"headers": {"Retry-After": "7"}}, 7),
        (403, {"headers": {"Retry-After": "3"}}, 3),
        (429, {}, 60),
        (403, {"message": "You have exceeded a secondary rate limit."}, 60),
        (502, {}, 1),
    ],
)
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_rate_limits_and_faults_are_waited_out(github, publish, waits, method, status, fault, wait):
    github.fail(method, status, **fault)
    publish()
    assert waits == [wait] and len(github.comments) == 1


def test_a_spent_quota_is_waited_for_only_if_it_resets_soon(github, publish, waits):
    def spend(seconds):
        reset = str(int(time.time()) + seconds)
        github.fail("GET", 403, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset})

    spend(40)
    publish()
    spend(3000)
    with pytest.raises(Refused, match="403"):
        publish()
    assert waits == [pytest.approx(35, abs=5)]


def test_a_lasting_fault_is_given_up(github, publish, waits):
    github.fail("POST", 503, times=50)
    with pytest.raises(Refused, match="503"):
        publish()
    assert waits == [1, 2, 4]


def test_a_write_that_landed_behind_a_fault_is_not_doubled(github, publish):
    github.fail("POST", 502, done=True)
    assert "Earlier" not in publish("fail")
    github.fail("PATCH", 502, done=True)
    assert "on this commit: 1 fail**" in publish("pass")
    assert len(github.comments) == 1


def test_a_redirect_on_the_same_host_is_followed(github, publish):
    github.fail("POST", 307, headers={"Location": f"{github.url}/repositories/1/issues/7/comments"})
    assert "The reason to pass." in publish()


def test_a_redirect_to_another_host_is_not_followed(github, elsewhere, publish):
    github.fail("POST", 307, headers={"Location": f"{elsewhere.url}/repositories/1/issues/7/comments"})
    with pytest.raises(Refused, match="another host"):
        publish()
    assert elsewhere.requests == []


def test_a_next_page_on_another_host_is_not_fetched(github, elsewhere, publish):
    github.next_pages = elsewhere.url
    for _ in range(101):
        github.add("Looks good.", "a-user")
    with pytest.raises(Refused, match="another host"):
        publish()
    assert elsewhere.requests == []


def test_an_answer_of_another_shape_is_a_refusal(github, publish):
    github.fail("GET", 200)
    with pytest.raises(Refused, match="GITHUB_API_URL"):
        publish()


def test_a_token_with_a_line_break_is_refused_without_being_shown(github):
    with pytest.raises(Refused) as refusal:
        Api(github.url, "ghs_first\nsecond")
    assert "ghs_first" not in str(refusal.value)
