"""A change may move the source folder, but that chooses no other baseline."""

import pytest

NO_DROP = {"name": "no-drop", "arm": "candidate", "minus": "production", "statistic": "rate", "above": -0.1}
POINTER = ".github/eval-source"
AT_BASE = {"glob": "new.csv", "ref": "base"}


def gate(production, source=None):
    rules = {"checks": [NO_DROP]} | ({"source": source} if source else {})
    return {".github/gate.yml": {"arms": {"candidate": "new.csv", "production": production}, "gates": {"G": rules}}}


def baseline(verdict):
    return next(arm.successes for arm in verdict.arms if arm.name == "production")


def test_a_ref_is_read_from_the_source_that_it_names_itself(project):
    runs = {"a/new.csv": project.results(90), "b/new.csv": project.results(10)}
    project.commit(gate(AT_BASE) | runs | {POINTER: "a"})
    project.branch()
    project.commit({POINTER: "b", "b/new.csv": project.results(50)})
    assert baseline(project.run()) == 90
    assert baseline(project.run(source="b")) == 10
    assert baseline(project.run(project.pull_request())) == 90
    project.squash()
    assert baseline(project.run()) == 90


def test_a_release_keeps_its_own_source(project):
    release = project.commit({"a/new.csv": project.results(90), POINTER: "a"})
    project.commit(gate(AT_BASE | {"ref": release}) | {"b/new.csv": project.results(91), POINTER: "b"})
    project.branch()
    project.commit({"c/new.csv": project.results(92), POINTER: "c"})
    assert baseline(project.run(project.pull_request())) == 90


@pytest.mark.parametrize("pointer", [{}, {POINTER: "a\n".encode("utf-16")}], ids=["none", "broken"])
def test_a_first_or_repaired_pointer(project, pointer):
    project.commit(gate(AT_BASE) | {"a/new.csv": project.results(80)} | pointer)
    project.branch()
    project.commit({POINTER: "a", "a/new.csv": project.results(90)})
    assert project.run(project.pull_request()).verdict == "pass"


def test_pointing_at_an_older_run_or_a_copy_of_it_is_no_new_evidence(project):
    runs = {"a/new.csv": project.results(90), "b/new.csv": project.results(70)}
    project.commit(gate(AT_BASE) | runs | {POINTER: "b"})
    for name in "ac":
        project.branch(name, "main")
        project.commit({POINTER: name, f"{name}/new.csv": project.results(90)})
        assert "no new evidence" in project.run(project.pull_request(branch=name)).reason


@pytest.mark.parametrize("pointed", [False, True])
@pytest.mark.parametrize("source", ["runs/*", "runs/*/logs", "**/r?"])
def test_another_match_of_the_glob_keeps_the_baseline(project, refused, source, pointed):
    project.commit(gate("old.csv", source) | {"runs/r1/old.csv": project.results(90), "runs/r1/logs/x": ""})
    project.branch()
    project.git("mv", "runs/r1", "runs/r2")
    project.commit({"runs/r2/new.csv": project.results(50)} | ({POINTER: "runs/r2"} if pointed else {}))
    assert project.run(project.pull_request()).verdict == "fail"
    project.git("checkout", "topic")
    project.commit({"runs/r2/old.csv": project.results(10)})
    refused(project.run(project.pull_request()), "baseline", "gate-change")


@pytest.mark.parametrize(("source", "place"), [(None, "."), (".", "."), ("./a/", "a"), ("link", "a")])
def test_a_first_pointer_does_not_replace_the_baseline(project, refused, source, place):
    (project.root / "link").symlink_to("a")
    project.commit(gate("old.csv", source) | {f"{place}/old.csv": project.results(90)})
    project.branch()
    project.commit({POINTER: "b", "b/old.csv": project.results(10), "b/new.csv": project.results(50)})
    refused(project.run(project.pull_request()), "baseline", "gate-change")
