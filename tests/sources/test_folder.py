import pytest

from gate.errors import GateError
from gate.sources.folder import resolve

PATTERN = "experiments/*-g1*/models"


def test_the_flag_then_the_pointer_then_the_only_match_then_the_root(project):
    root = project.root
    project.write({"a/x": "", "b/x": "", "experiments/1-g1-r2/models/x": "", "experiments/2-g1/notes": ""})
    assert resolve(root) == root
    assert resolve(root, None, PATTERN) == root / "experiments/1-g1-r2"
    project.write({".github/eval-source": "b"})
    assert resolve(root, None, PATTERN) == root / "b"
    assert resolve(root, "a", PATTERN) == root / "a"


@pytest.mark.parametrize(
    "text", ["runs/a", "\ufeffruns/a\r\n", "# which\n\n  runs/a/  \nother\n", "./runs/a\n", "runs\\a\r\n"]
)
def test_the_pointer_as_people_save_it(project, text):
    project.write({"runs/a/x": "", ".github/eval-source": text})
    assert resolve(project.root) == project.root / "runs/a"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_pointer_in_another_encoding_names_the_cause(project, encoding):
    project.write({".github/eval-source": "runs/a\n".encode(encoding)})
    with pytest.raises(GateError, match="UTF-8"):
        resolve(project.root)


def test_none_or_several_matches_are_listed(project):
    with pytest.raises(GateError, match="no folder matches"):
        resolve(project.root, None, PATTERN)
    project.write({"experiments/a-g1/models/x": "", "experiments/b-g1/models/x": ""})
    with pytest.raises(GateError, match="experiments/a-g1, experiments/b-g1"):
        resolve(project.root, None, PATTERN)


@pytest.mark.parametrize("name", ["../beside", "link", "{beside}", ".git", "link/."])
def test_a_source_that_leaves_the_repository_is_refused(project, name):
    beside = project.root.with_name("beside")
    beside.mkdir()
    (project.root / "link").symlink_to(beside)
    name = name.format(beside=beside)
    with pytest.raises(GateError, match="outside the repository"):
        resolve(project.root, name)
    project.write({".github/eval-source": name})
    with pytest.raises(GateError, match="outside the repository"):
        resolve(project.root, anywhere=True)


def test_a_diagnostic_may_name_any_folder(project):
    assert resolve(project.root, "..", anywhere=True) == project.root.parent


@pytest.mark.parametrize("name", ["results.csv", ".github/eval-source", ".github/gate.yml", "review.yml"])
def test_a_link_out_of_the_repository_is_never_read(project, name):
    project.commit(project.gate() | {"results.csv": project.results(90)})
    outside = project.root.with_name("private")
    outside.write_text("private-words")
    (project.root / name).unlink(missing_ok=True)
    (project.root / name).symlink_to(outside)
    with pytest.raises(GateError, match="outside the repository") as raised:
        project.run()
    assert "private-words" not in str(raised.value)


def test_globs_are_relative_to_the_source(project):
    project.commit(project.gate() | {"results.csv": project.results(90), "run/results.csv": project.results(10)})
    assert (project.run().verdict, project.run(source="run").verdict) == ("pass", "fail")
