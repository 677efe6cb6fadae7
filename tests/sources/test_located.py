import pytest

from gate.errors import GateError
from gate.sources.located import locate


@pytest.fixture
def found(tmp_path, save):
    for name in ("a.json", "b.json", "x/a.json", "x/y/c.json", ".hidden/d.json", "lr=0.1/e.csv", "run[1].csv"):
        save(name, "{}")
    return lambda *patterns: [(source.arm, source.shown) for source in locate(patterns, tmp_path)]


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("*.json", ["a.json", "b.json"]),
        ("**/*.json", ["a.json", "b.json", "x/a.json", "x/y/c.json"]),
        ("x/**", ["x/a.json", "x/y/c.json"]),
        ("{a,x/{a,y/c}}.json", ["a.json", "x/a.json", "x/y/c.json"]),
        (".hidden/*", [".hidden/d.json"]),
        ("./x/../b.json", ["x/../b.json"]),
        ("x/../b.*", ["b.json"]),
        ("lr=0.1/*.csv", ["lr=0.1/e.csv"]),
        ("run[1].csv", ["run[1].csv"]),
    ],
)
def test_globs(found, pattern, files):
    assert found(pattern) == [(None, file) for file in files]


def test_a_file_counts_once_and_keeps_the_name_it_was_given(found, tmp_path):
    (tmp_path / "link.json").symlink_to("a.json")
    assert found("*.json", "new=a.json", str(tmp_path / "b.json")) == [("new", "a.json"), (None, "b.json")]


def test_a_name_may_precede_a_path_with_an_equals_sign(found):
    assert found("tuned=lr=0.1/*.csv") == [("tuned", "lr=0.1/e.csv")]


def test_links_to_a_parent_folder_do_not_multiply_the_search(found, tmp_path):
    for name in "pqrs":
        (tmp_path / name).symlink_to(".")
    assert found("**/c.json", "*/" * 30 + "c.json") == [(None, "x/y/c.json")]


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (["a.json", "*.xml"], r"no file matches '\*.xml'"),
        (["{a,nothing}.json"], r"no file matches 'nothing.json' \(from"),
        (["x/z/*.json"], "'x' holds a.json, y"),
        (["x"], "is a folder"),
        (["one=a.json", "two=*.json"], "matched for both 'one' and 'two'"),
        (["=a.json"], "NAME=GLOB"),
        ([], "no result files"),
        (["a\0b"], "no file matches"),
        (["{a,b}" * 11], "limit of 1,000 alternatives"),
        (["a" * 5000], "limit of 4,096 characters"),
    ],
)
def test_refusals(found, patterns, message):
    with pytest.raises(GateError, match=message):
        found(*patterns)
