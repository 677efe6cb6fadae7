"""Every command and example in the docs and docstrings does what is shown, and every link leads somewhere."""

import doctest
import hashlib
import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL, *sorted(ROOT.glob("examples/**/*.md"))]
WITH_EXAMPLES = [path.relative_to(ROOT) for path in sorted(ROOT.glob("gate/**/*.py")) if ">>> " in path.read_text()]
EXITS = {"FAIL": 1, "INCONCLUSIVE": 2, "CONTINUE": 2, "NOT COMPARABLE": 3, "not-comparable": 3, "error": 4}
SHELL = """set -o pipefail; cd "$(< "$PLACE")" || exit; trap 'pwd > "$PLACE"' EXIT; """
"""Starts each command in the folder where the one before it ended."""


def with_blocks(language):
    pages = [page for page in PAGES if f"```{language}" in page.read_text()]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(tmp_path):
    """A git repository that holds the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / ".gitignore", tmp_path)
    for step in (
        "init -b main",
        "config user.name test",
        "config user.email test@example.invalid",
        "add .",
        "commit -m examples",
    ):
        subprocess.run(["git", *step.split()], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


def expected_exit(command, shown):
    """The code in the command's `# exits N`, or else that of the verdict with which its sample opens, or else 0."""
    if marker := re.search(r"# exits (\d)$", command):
        return int(marker[1])
    return EXITS.get(shown.partition(":")[0], 0)


def shows(printed, shown):
    """Whether the parts of the sample between its `...` were printed in that order, however they were wrapped."""
    rest = " ".join(printed.split())
    for part in filter(str.strip, shown.split("...")):
        _, found, rest = rest.partition(" ".join(part.split()))
        if not found:
            return False
    return True


@with_blocks("console")
def test_commands_exit_and_print_as_shown(page, checkout, tmp_path_factory):
    place = tmp_path_factory.mktemp("shell") / "folder"
    place.write_text(str(checkout))
    env = {key: value for key, value in os.environ.items() if not key.startswith(("GITHUB_", "INPUT_"))}
    env |= {"PATH": os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]]), "PLACE": str(place)}
    steps = [step for block in blocks(page, "console") for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    assert steps
    for step in steps:
        command, _, shown = step.replace("\\\n", " ").partition("\n")
        done = subprocess.run(["bash", "-c", SHELL + command], env=env, capture_output=True, encoding="utf-8")
        printed = done.stdout + done.stderr
        assert done.returncode == expected_exit(command, shown), f"{command}\n{printed}"
        assert "Traceback" not in done.stderr
        assert shows(printed, shown), f"{command}\n{printed}"


@with_blocks("pycon")
def test_python_examples(page, checkout, monkeypatch):
    monkeypatch.chdir(checkout)
    results = doctest.testfile(str(page), module_relative=False, optionflags=doctest.ELLIPSIS)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("source", WITH_EXAMPLES, ids=Path.as_posix)
def test_examples_in_docstrings(source):
    results = doctest.testmod(importlib.import_module(".".join(source.with_suffix("").parts)))
    assert results.attempted == (ROOT / source).read_text().count(">>> ") and not results.failed


def test_gate_files_in_the_docs_are_valid():
    from gate.spec.gate_file import parse

    files = [block for page in PAGES for block in blocks(page, "yaml") if re.search("^gates:", block, re.MULTILINE)]
    digest = f"sha256:{hashlib.sha256().hexdigest()}"
    assert files and all(parse(block.replace("sha256:...", digest), "a block of the docs").gates for block in files)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_heading(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_listed_names_are_those_that_are_read():
    from gate.readers import known
    from gate.readers.table.columns import NAMES

    page = (ROOT / "docs/formats.md").read_text()
    roles = re.findall(r"^\| `(\w+)` \| [^|]* \| (.*) \|$", page, re.MULTILINE)
    assert {role: names.split(", ") for role, names in roles} == NAMES
    metrics = re.findall(r"^\| (.*) \| (?:higher|lower|you say) \|", page, re.MULTILINE)
    listed = " ".join(metrics).replace("the `success` names", known.SUCCESS_NAMES).replace(",", "")
    assert sorted(listed.split()) == sorted(" ".join(known.MEANINGS).split())


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in MANUAL if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


@pytest.mark.parametrize("command", ["compare", "run"])
def test_every_flag_is_documented(command, suregate):
    manual = "".join(page.read_text() for page in PAGES)
    flags = set(re.findall(r"--[a-z-]+", suregate(command, "--help").stdout))
    assert len(flags) > 8 and [flag for flag in flags if flag not in manual] == []
