"""Which commit a change is measured against, and what happens when git cannot say."""

import pytest
from msgspec.structs import replace

WEAK = {"above": 0.01}


def merged_into(project, old_base):
    """GitHub's merge for the base that a pull request had, with the event of the base that it has now."""
    base, head = project.git("rev-parse", "main", "topic").split()
    change = replace(project.pull_request(), base=base, head=head)
    project.git("checkout", "--detach", old_base)
    project.git("merge", "--no-ff", "-m", "Merge", "topic")
    return replace(change, merge=project.git("rev-parse", "HEAD"))


@pytest.fixture
def topic(project):
    """A branch whose results fail the gate of main, which once was weak."""
    project.commit(project.gate(WEAK) | {"results.csv": project.results(90)})
    project.git("branch", "early")
    project.branch()
    project.commit({"results.csv": project.results(20)})
    project.git("checkout", "main")
    project.commit(project.gate())
    return project


def test_the_rules_of_a_former_base_that_lies_behind_do_not_decide(topic):
    assert topic.run(merged_into(topic, "early")).verdict == "fail"


@pytest.mark.parametrize("start", ["early", "main"])
def test_a_merge_with_another_branch_is_refused(topic, refused, start):
    topic.branch("weak", start)
    topic.commit(topic.gate({"above": 0.02}))
    change = merged_into(topic, "weak")
    refused(topic.run(change), "base-rules", "not on main", "Push")
    refused(topic.compare("results.csv", change=change, min_lower_bound=0.01), "checkout", "not on main")


def test_a_former_base_that_the_change_is_built_on_is_part_of_it(topic):
    topic.git("checkout", "topic")
    topic.git("branch", "below")
    topic.commit({"README.md": ""})
    assert topic.run(merged_into(topic, "below")).verdict == "fail"


def test_the_merge_of_an_earlier_push_is_refused(topic, refused):
    change = topic.pull_request()
    merge = topic.git("rev-parse", "HEAD")
    topic.branch("merged")
    change = replace(change, merge=merge, head="b" * 40)
    refused(topic.run(change), "base-rules", "bbbbbbbbbbbb")
    clone = topic.clone("--depth=1")
    clone.write({"fresh.csv": topic.results(90)})
    refused(clone.compare("fresh.csv", change=change, min_lower_bound=0.5), "checkout", "bbbbbbbbbbbb")


def test_a_shallow_clone_trusts_only_the_parent_that_the_event_names(topic, refused):
    change = topic.pull_request()
    topic.branch("merged")
    clone = topic.clone("--depth=2")
    assert clone.run(change).verdict == "fail"
    refused(clone.run(replace(change, base="a" * 40)), "base-rules", "fetch-depth")


@pytest.mark.parametrize("fault", ["unknown extension", "no program", "no objects", "no repository"])
def test_a_repository_that_git_cannot_read_gives_no_pass(project, refused, monkeypatch, fault):
    project.commit({"old.csv": project.results(90), ".github/workflows/gate.yml": ""})
    project.branch()
    project.commit({"old.csv": project.results(10), "new.csv": project.results(50)})
    change = project.pull_request()
    if fault == "unknown extension":
        project.git("config", "core.repositoryformatversion", "1")
        project.git("config", "extensions.notYetInvented", "true")
    elif fault == "no program":
        monkeypatch.setenv("PATH", str(project.root))
    elif fault == "no objects":
        (project.root / ".git/objects").rename(project.root / ".git/lost")
        (project.root / ".git/objects").mkdir()
    else:
        (project.root / ".git").rename(project.root.with_name("gone"))
    refused(project.compare("*.csv", change=change, baseline="old"), "checkout", "git")


def test_results_that_were_downloaded_into_no_checkout_need_no_git(project):
    project.commit()
    project.branch()
    project.commit({"old.csv": project.results(10), "new.csv": project.results(50)})
    change = project.pull_request()
    (project.root / ".git").rename(project.root.with_name("gone"))
    assert project.compare("*.csv", change=change, baseline="old").verdict == "pass"
