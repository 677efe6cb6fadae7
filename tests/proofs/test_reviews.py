import pytest

from gate.errors import GateError

PANEL = ["statistics", "red-team"]


@pytest.fixture
def reviewed(project):
    """Commit a review file for the present evidence, and run the gate."""
    project.commit(project.gate(reviewers=PANEL) | {"results.csv": project.results(90)})

    def run(*entries, **options):
        evidence = project.run().evidence["G"]
        reviews = [{"speciality": "red-team", "evidence": evidence, "decision": "approve"} | one for one in entries]
        project.commit({"review.yml": {"format": 1, "reviews": reviews}})
        return project.run(**options)

    return run


def finding(severity, status="open", **more):
    return {"findings": [{"severity": severity, "status": status, "text": "The seeds overlap.", **more}]}


def held(verdict):
    assert (verdict.verdict, verdict.blocks, verdict.checks[0].result) == ("inconclusive", True, "pass")
    return verdict.reason


@pytest.mark.parametrize(
    "entry", [{}, finding("minor"), finding("blocker", "fixed"), finding("major", "answered", answer="They do not.")]
)
def test_a_pass_stands(reviewed, entry):
    assert reviewed(entry).verdict == "pass"


@pytest.mark.parametrize(
    "entry", [{"decision": "reject"}, finding("blocker"), finding("major"), finding("major", "answered")]
)
def test_a_pass_is_held_back(reviewed, entry):
    assert "red-team" in held(reviewed(entry, {"speciality": "statistics"}))


def test_a_finding_of_several_lines_leaves_the_fix_in_the_reason(reviewed):
    reason = held(reviewed(finding("major", text="The seeds\noverlap.")))
    assert 'red-team (round 1) has the open major finding "The seeds overlap."' in reason
    assert "mark each finding fixed" in reason


@pytest.mark.parametrize(("successes", "expected"), [(10, "fail"), (52, "inconclusive")])
def test_a_review_never_makes_a_pass(project, reviewed, successes, expected):
    project.commit({"results.csv": project.results(successes)})
    assert reviewed({}, {"speciality": "statistics"}, require_review=True).verdict == expected
    assert reviewed({"decision": "reject", "round": 2}).verdict == expected


def test_a_required_review_needs_every_speciality_on_this_evidence(project, reviewed):
    assert "statistics, red-team" in held(project.run(require_review=True))
    assert "from statistics" in held(reviewed({}, require_review=True))
    assert "from statistics" in held(
        reviewed({}, {"speciality": "statistics", "decision": "none"}, require_review=True)
    )
    assert reviewed({}, {"speciality": "statistics"}, require_review=True).verdict == "pass"
    assert project.clone("-c", "core.autocrlf=true").run(require_review=True).verdict == "pass"
    project.commit({"results.csv": project.results(91)})
    held(project.run(require_review=True))


@pytest.mark.parametrize("objection", [{"decision": "reject"}, finding("major")])
@pytest.mark.parametrize("way", ["delete the file", "rewrite it", "touch the results", "move the source"])
def test_an_objection_is_not_lifted(project, reviewed, objection, way):
    reviewed(objection)
    match way:
        case "rewrite it":
            reviewed(finding("minor"))
        case "delete the file":
            project.commit({"review.yml": None})
        case "touch the results":
            project.commit({"review.yml": None, "results.csv": project.results(90) + "\n"})
        case "move the source":
            project.commit({"review.yml": None, "new/results.csv": project.results(90), ".github/eval-source": "new"})
    assert "review.yml at commit" in held(project.run())


def test_a_deleted_rejection_stands_with_no_policy_at_all(project, reviewed):
    project.commit(project.gate())
    reviewed({"decision": "reject"})
    project.commit({"review.yml": None})
    held(project.run())


def test_a_later_round_of_the_same_speciality_lifts_a_rejection(reviewed):
    rejection = {"decision": "reject"} | finding("major")
    answered = rejection | finding("major", "answered", answer="They do not.")
    held(reviewed(rejection))
    held(reviewed(answered, {"speciality": "statistics", "round": 2}))
    assert reviewed(answered, {"round": 2}).verdict == "pass"


def test_approving_other_evidence_does_not_lift_a_rejection_of_this(reviewed):
    held(reviewed({"decision": "reject"}, {"round": 2, "evidence": "sha256:" + "0" * 64}))


def test_a_shallow_clone_cannot_tell(project, reviewed, refused):
    reviewed({"decision": "reject"})
    reviewed({})
    refused(project.clone("--depth=1").run(), "review", "fetch-depth: 0")
    project.commit({"review.yml": None})
    refused(project.clone("--depth=1").run(), "review", "rejection was deleted", "fetch-depth: 0")


def test_a_workflow_of_the_same_name_is_no_review(project, reviewed):
    project.commit({".github/workflows/review.yml": "on: push\n"})
    assert project.run().proofs == ()


@pytest.mark.parametrize("entry", [{"decision": "rejected"}, {"findngs": []}, finding("critical")])
def test_a_mistake_is_an_error_and_no_approval(reviewed, entry):
    with pytest.raises(GateError, match=r"review\.yml, line \d+"):
        reviewed(entry)
