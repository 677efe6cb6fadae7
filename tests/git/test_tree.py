import hashlib
import json
import os
import subprocess
import sys

import pytest

from gate.errors import GateError


@pytest.fixture
def clean(project):
    project.commit(project.gate(clean_tree=True) | {"model.py": "1\n", ".gitignore": "cache/\n"})
    project.write({"results.csv": project.results(90)})
    return project


def test_untracked_results_ignored_files_and_the_output_do_not_count(clean):
    clean.write({"cache/x": "", "out/notes.txt": ""})
    assert clean.run(out="out").verdict == "pass"
    clean.git("add", "out")
    clean.git("commit", "-m", "Verdict")
    clean.write({"out/manifest.json": (clean.root / "out/manifest.json").read_text() + " "})
    assert clean.run(out="out").verdict == "pass"


@pytest.mark.parametrize("edit", [{"model.py": "2\n"}, {"model.py": None}, {"patch.py": ""}, {"new/a b\n.py": ""}])
@pytest.mark.parametrize("out", [None, "."])
def test_any_other_change_is_refused(clean, refused, edit, out):
    clean.write(edit)
    refused(clean.run(out=out), "clean-tree", *edit)


def test_edited_tracked_results_count(clean, refused):
    clean.commit()
    clean.write({"results.csv": clean.results(99)})
    refused(clean.run(), "clean-tree", "results.csv")


@pytest.mark.parametrize(
    "hiding",
    [
        ("update-index", "--assume-unchanged", "model.py"),
        ("update-index", "--skip-worktree", "model.py"),
        ("config", "core.worktree", "../../elsewhere"),
    ],
)
def test_git_cannot_be_told_to_overlook_an_edit(clean, refused, hiding):
    clean.git(*hiding)
    assert clean.run().verdict == "pass"
    clean.write({"model.py": "22\n"})
    refused(clean.run(), "clean-tree", "model.py")


def test_git_cannot_be_told_to_overlook_a_new_file(clean, refused):
    clean.git("config", "status.showUntrackedFiles", "no")
    clean.write({"patch.py": ""})
    refused(clean.run(), "clean-tree", "patch.py")


def test_an_edit_in_a_submodule_counts(clean, refused):
    library = clean.clone()
    clean.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "library")
    clean.commit()
    assert clean.run().verdict == "pass"
    clean.write({"library/model.py": "22\n"})
    refused(clean.run(), "clean-tree", "library")


def test_a_crlf_or_sparse_checkout_is_clean(clean):
    clean.commit({"docs/page.md": "text\n"})
    clone = clean.clone("-c", "core.autocrlf=true")
    clone.git("sparse-checkout", "set", ".github")
    assert not (clone.root / "docs").exists()
    assert clone.run().verdict == "pass"


def test_an_lfs_object_is_clean_without_git_lfs(clean, refused):
    clean.commit({"weights.bin": clean.lfs_pointer(b"\0weights"), ".gitattributes": "*.bin filter=lfs -text\n"})
    clean.git("config", "filter.lfs.process", "git-lfs-is-not-installed")
    clean.git("config", "filter.lfs.required", "true")
    clean.write({"weights.bin": b"\0weights"})
    assert clean.run().verdict == "pass"
    clean.write({"weights.bin": b"\0other"})
    refused(clean.run(), "clean-tree", "weights.bin")


def test_nothing_that_the_repository_configures_is_run(project):
    gate = project.gate(clean_tree=True, covers=["model.py"], single_use=True, split="model.py")
    attributes = "*.py filter=a=b diff=shown\n*.csv filter=long diff=shown\n"
    project.commit(gate | {"model.py": "1\n", "results.csv": project.results(90), ".gitattributes": attributes})
    project.branch()
    project.commit({"notes.txt": "", "verdict.json": "{}"})
    change = project.pull_request()
    marker, program = project.root.with_name("ran"), project.root.with_name("program")
    program.write_text(f"#!/bin/sh\ntouch '{marker}'\n")
    program.chmod(0o755)
    keys = ("core.fsmonitor", "filter.a=b.clean", "filter.long.process", "diff.shown.textconv", "diff.external")
    for key in (*keys, "core.pager", "gpg.program"):
        project.git("config", key, program)
    (project.root / ".git/hooks").mkdir()
    (project.root / ".git/hooks/post-index-change").symlink_to(program)
    for name in ("model.py", "results.csv"):
        os.utime(project.root / name, (1, 1))
    index = (project.root / ".git/index").read_bytes()

    assert project.run(change, out="out").verdict == "pass"
    assert not marker.exists()
    assert (project.root / ".git/index").read_bytes() == index
    project.git("-c", "filter.long.process=", "status")
    assert marker.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_a_workspace_that_another_user_owns(clean, refused):
    for path in (clean.root, *clean.root.rglob("*")):
        os.chown(path, 1001, 1001)
    with pytest.raises(AssertionError, match="dubious ownership"):
        clean.git("status")
    assert clean.run().verdict == "pass"
    clean.write({"model.py": "22\n"})
    refused(clean.run(), "clean-tree", "model.py")


def test_no_repository(folder, refused):
    folder.write(folder.gate(clean_tree=True) | {"results.csv": folder.results(90)})
    refused(folder.run(out="out"), "clean-tree", "not a git repository")
    manifest = json.loads((folder.root / "out/manifest.json").read_text())
    assert (manifest["commit"], manifest["dirty"]) == (None, None)


def test_no_git_program(clean, refused, monkeypatch):
    monkeypatch.setenv("PATH", str(clean.root))
    refused(clean.run(), "clean-tree", "Install git")
    clean.write(clean.gate())
    assert "Install git" in clean.run().reason, "a deleted objection of the review would go unseen"
    assert clean.compare("results.csv", min_lower_bound=0.5).verdict == "pass"


def test_a_diagnostic_skips_provenance_and_writes_no_verdict(clean):
    clean.write({"model.py": "22\n"})
    verdict = clean.run(out="out", diagnostic=True)
    assert (verdict.verdict, verdict.diagnostic, verdict.proofs) == ("pass", True, ())
    assert (clean.root / "out/diagnostic.json").exists()
    assert not (clean.root / "out/verdict.json").exists()


def test_the_manifest_holds_the_run_and_the_verdict_only_the_inputs(project, suregate):
    commit = project.commit(project.gate() | {"results.csv": project.results(90)})

    def stored():
        assert suregate("run", "--out", "out", cwd=project.root).returncode == 0
        return (project.root / "out/verdict.json").read_bytes(), json.loads(
            (project.root / "out/manifest.json").read_text()
        )

    first, manifest = stored()
    assert (manifest["format"], manifest["commit"], manifest["dirty"]) == (1, commit, False)
    assert manifest["command"][:2] == ["suregate", "run"]
    assert {"suregate", "python", "numpy"} <= set(manifest["versions"])
    assert manifest["inputs"] == {
        name: "sha256:" + hashlib.sha256((project.root / name).read_bytes()).hexdigest()
        for name in (".github/gate.yml", "results.csv")
    }
    later = project.commit()
    project.write({"patch.py": ""})
    second, manifest = stored()
    assert (second, manifest["commit"], manifest["dirty"]) == (first, later, True)


def test_another_manifest_is_not_overwritten(clean):
    clean.commit({"model/manifest.json": {"id": "model"}})
    with pytest.raises(GateError, match="would be overwritten"):
        clean.run(out="model")
    assert clean.git("status", "--porcelain") == ""


def test_same_rows_goes_by_key_and_not_by_count(project, refused):
    gate = project.gate(arms={"candidate": "a.csv", "production": "b.csv"}, same_rows=True)
    project.commit(gate | {"a.csv": project.results(90), "b.csv": project.results(80)})
    assert project.run().verdict == "pass"
    project.write({"b.csv": project.results(80, first=1)})
    refused(project.run(), "same-rows", "case-")


def test_a_plain_compare_imports_neither_git_nor_yaml(folder):
    folder.write({"a.csv": folder.results(50), "b.csv": folder.results(90)})
    script = "import sys, gate; assert gate.compare('*.csv', baseline='a'); print({'git', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=folder.root, text=True) == "set()\n"
