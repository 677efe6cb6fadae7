import subprocess

import pytest

from gate.sources.globs import fits, under, walk

NAMES = ["a.py", "src/b.py", "src/.env", "src/deep/c.py", "src2/d.py", "p[1]/e.txt", ".ci/f.py"]


@pytest.fixture
def files(tmp_path):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(
    "cover", [".", "src", "src*", "*.py", "src/*.py", "src/**/*.py", "**/a.py", "src/**", "p[1]", "src/[^b]*", "sr"]
)
def test_covers_takes_in_what_a_git_pathspec_does(files, cover):
    subprocess.run(["git", "init", "-q"], cwd=files, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--", cover, f":(glob){cover}"], cwd=files, text=True)
    assert under(NAMES, [cover]) == set(listed.split())


def test_covers_may_match_folders_and_use_braces():
    assert under(NAMES, ["*/deep", "{a,z}.py"]) == {"a.py", "src/deep/c.py"}
    assert under(NAMES, []) == set()


@pytest.mark.parametrize("glob", ["*.py", "*/*", "**/*.py", "src/**", "p[1]/*", "src/*/c.py"])
def test_a_glob_matches_the_same_on_disk_and_among_names(files, glob):
    on_disk = {path.relative_to(files).as_posix() for path in walk(glob, files, hidden=True) if path.is_file()}
    assert on_disk == {name for name in NAMES if fits(name, glob)} != set()
