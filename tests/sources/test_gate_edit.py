import json

import pytest

from gate.errors import GateError
from gate.git.change import Change

GATE = ".github/gate.yml"
WEAK = {"above": 0.01}


@pytest.fixture
def topic(project):
    """A branch whose results fail the base's gate."""
    project.commit(project.gate() | {"results.csv": project.results(90)})
    project.branch()
    project.commit({"results.csv": project.results(20)})
    return project


def test_an_untouched_gate_file(topic):
    verdict = topic.run(topic.pull_request())
    assert (verdict.verdict, verdict.gate_edit) == ("fail", None)


@pytest.mark.parametrize(
    ("labels", "expected"), [((), "fail"), (("bug",), "fail"), (("gate-change",), "pass"), (("Gate-Change",), "pass")]
)
def test_the_base_decides_until_the_label_accepts_the_edit(topic, labels, expected):
    topic.commit(topic.gate(WEAK))
    verdict = topic.run(topic.pull_request(*labels))
    edit = verdict.gate_edit
    assert (verdict.verdict, edit.accepted) == (expected, expected == "pass")
    assert (edit.path, edit.label, edit.base_verdict, edit.new_verdict) == (GATE, "gate-change", "fail", "pass")
    assert [line.split() for line in edit.diff.splitlines() if "above" in line] == [
        ["-", '"above":', "0.5"],
        ["+", '"above":', "0.01"],
    ]


def test_only_the_base_names_the_label(project):
    project.commit(project.gate(change_label="approved") | {"results.csv": project.results(20)})
    project.branch()
    project.commit(project.gate(WEAK, change_label="docs") | {"results.csv": project.results(21)})
    assert project.run(project.pull_request("docs", "gate-change")).verdict == "fail"
    assert project.run(project.pull_request("approved")).verdict == "pass"


def test_deleting_the_gate_file(topic):
    topic.commit({GATE: None})
    verdict = topic.run(topic.pull_request())
    assert (verdict.verdict, verdict.gate_edit.new_verdict) == ("fail", "error")


def test_renaming_the_gate_file(topic):
    topic.commit({GATE: None, "ci/rules.yml": topic.gate(WEAK)[GATE]})
    assert topic.run(topic.pull_request(), config="ci/rules.yml").verdict == "fail"
    assert topic.run(topic.pull_request("gate-change"), config="ci/rules.yml").verdict == "pass"


@pytest.mark.parametrize(("link", "target"), [(GATE, "../weak/gate.yml"), (".github", "weak")])
def test_replacing_the_gate_file_with_a_link(topic, link, target):
    topic.git("rm", "-r", ".github")
    topic.write({"weak/gate.yml": topic.gate(WEAK)[GATE]})
    (topic.root / link).parent.mkdir(exist_ok=True)
    (topic.root / link).symlink_to(target)
    topic.commit()
    assert topic.run(topic.pull_request()).verdict == "fail"


def test_a_step_that_rewrites_the_gate_file_changes_nothing(topic):
    change = topic.pull_request()
    topic.write(topic.gate(WEAK))
    assert topic.run(change).verdict == "fail"


def test_a_first_gate_file_is_used_with_a_note(project):
    project.commit({"results.csv": project.results(90)})
    project.branch()
    project.commit(project.gate() | {"results.csv": project.results(91)})
    verdict = project.run(project.pull_request())
    assert verdict.verdict == "pass"
    assert any("first gate file" in note for note in verdict.notes)


def test_a_renamed_arm_needs_the_label(topic, refused):
    topic.commit(topic.gate({"arm": "new"}, {"new": "new.csv"}) | {"results.csv": None, "new.csv": topic.results(91)})
    verdict = topic.run(topic.pull_request())
    refused(verdict, "base-rules", "gate-change", "results.csv")
    assert (verdict.gate_edit.base_verdict, verdict.gate_edit.new_verdict) == ("error", "pass")
    assert topic.run(topic.pull_request("gate-change")).verdict == "pass"


def test_a_repair_needs_the_label(project, refused):
    project.commit({GATE: "gates: [", "results.csv": project.results(90)})
    project.branch()
    project.commit(project.gate() | {"results.csv": project.results(91)})
    refused(project.run(project.pull_request()), "base-rules", "gate-change")
    assert project.run(project.pull_request("gate-change")).verdict == "pass"


def test_accepted_rules_must_work(topic):
    topic.commit({GATE: "gates: ["})
    with pytest.raises(GateError, match="not valid YAML"):
        topic.run(topic.pull_request("gate-change"))


def test_a_stale_base_sha_does_not_bring_back_old_rules(project):
    stale = project.commit(project.gate(WEAK) | {"results.csv": project.results(90)})
    project.branch()
    project.commit({"results.csv": project.results(20)})
    project.git("checkout", "main")
    project.commit(project.gate())
    change = project.pull_request("gate-change", stated_base=stale)
    verdict = project.run(change)
    assert (verdict.verdict, verdict.gate_edit) == ("fail", None)

    project.git("checkout", "topic")
    verdict = project.clone().run(change)
    assert (verdict.verdict, verdict.gate_edit) == ("fail", None)


def test_a_merge_of_the_authors_making_does_not_choose_the_base(topic):
    topic.branch("weak", "main")
    topic.commit(topic.gate(WEAK))
    topic.git("merge", "--no-ff", "-m", "Merge", "topic")
    change = Change(base=topic.git("rev-parse", "main"), head=topic.git("rev-parse", "HEAD"))
    assert topic.run(change).verdict == "fail"


def test_a_merge_group(topic):
    topic.commit(topic.gate(WEAK))
    base = topic.git("rev-parse", "main")
    assert topic.run(Change(base=base, head=topic.squash())).verdict == "fail"


def test_a_base_that_cannot_be_read(topic, refused):
    topic.commit(topic.gate(WEAK))
    change = topic.pull_request("gate-change")
    topic.branch("merged")
    refused(topic.clone("--depth=1").run(change), "base-rules", "fetch-depth")
    assert topic.clone("--depth=2").run(change).verdict == "pass"
    topic.git("config", "uploadpack.allowFilter", "true")
    refused(topic.clone("--filter=blob:none").run(change), "base-rules", "whole clone")


def test_a_pull_request_without_git(folder, refused):
    folder.write(folder.gate() | {"results.csv": folder.results(90)})
    refused(folder.run(Change(base="a" * 40, head="b" * 40)), "base-rules", "not a git repository")


def test_crlf_is_no_edit(topic):
    change = topic.pull_request()
    topic.branch("merged")
    assert topic.clone("-c", "core.autocrlf=true").run(change).gate_edit is None


def test_rules_in_a_submodule(project):
    project.commit({"gate.yml": project.gate()[GATE], "results.csv": project.results(20)})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", project.clone().root, "rules")
    project.commit()
    project.branch()
    project.write({"rules/gate.yml": project.gate(WEAK)[GATE]})
    project.git("-C", "rules", "commit", "-am", "Weaken")
    project.commit({"results.csv": project.results(21)})
    verdict = project.run(project.pull_request(), config="rules/gate.yml")
    assert (verdict.verdict, verdict.gate_edit.new_verdict) == ("fail", "pass")


@pytest.fixture
def passing(project):
    """A branch whose results pass the base's gate."""
    project.commit(project.gate() | {"results.csv": project.results(90), "src/model.py": ""})
    project.branch()
    project.commit({"results.csv": project.results(91)})
    return project


@pytest.mark.parametrize("edit", ["threshold", "covers", "deleted", "broken"])
def test_a_change_that_passes_may_not_loosen_the_rules_for_the_next(passing, edit):
    edits = {"threshold": passing.gate(WEAK), "covers": passing.gate(covers=["src"]), "broken": {GATE: "gates: ["}}
    passing.commit(edits.get(edit, {GATE: None}))
    verdict = passing.run(passing.pull_request())
    assert (verdict.verdict, verdict.blocks) == ("inconclusive", True)
    assert "gate-change" in verdict.reason
    if edit in ("threshold", "covers"):
        assert passing.run(passing.pull_request("gate-change")).verdict == "pass"


@pytest.mark.parametrize("edit", ["comment", "check", "gate"])
def test_an_edit_that_only_adds_needs_no_label(passing, edit):
    rules = passing.gate()[GATE]
    more = rules["gates"]["G"]["checks"][0] | {"name": "higher", "above": 0.6}
    if edit == "check":
        rules["gates"]["G"]["checks"].append(more)
    elif edit == "gate":
        rules["gates"]["H"] = {"checks": [more]}
    passing.commit({GATE: f"# Our gate.\n{json.dumps(rules)}"})
    assert passing.run(passing.pull_request()).verdict == "pass"


@pytest.mark.parametrize(
    ("check", "gate"),
    [
        ({"name": "more", "arm": "old", "minus": "older", "statistic": "rate", "above": -1}, None),
        (None, {"provenance": {"change_label": "docs"}}),
        ({"name": "more", "arm": "candidate", "metric": "mistyped", "above": 0}, None),
    ],
    ids=["puts a baseline under test", "chooses the label", "cannot be judged"],
)
def test_an_addition_that_bears_on_the_other_rules_needs_the_label(project, check, gate):
    arms = {"candidate": "results.csv", "old": "old.csv", "older": "older.csv"}
    rules = project.gate(arms=arms)[GATE]
    checks = rules["gates"]["G"]["checks"]
    checks += [checks[0] | {"name": arm, "minus": arm, "above": -0.5} for arm in ("old", "older")]
    project.commit({GATE: rules} | dict.fromkeys(arms.values(), project.results(90)))
    project.branch()
    if gate:
        rules["gates"]["H"] = {"checks": checks[:1]} | gate
    else:
        checks.append(check)
    project.commit({GATE: rules, "results.csv": project.results(91)})
    verdict = project.run(project.pull_request())
    assert (verdict.blocks, [proof.name for proof in verdict.proofs if proof.result != "pass"]) == (True, ["gate-edit"])
