import hashlib
import lzma
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import GateError
from gate.git import digests
from gate.proofs.content import content_digest, content_pin

DATA = b'{"q": 1}\n{"q": 2}\n'
WINDOWS = b"q\r\n1\r\n"


def sha(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def pinned(project, name):
    project.commit(
        project.gate(datasets={name: digests.pin(project.root / name)}) | {"results.csv": project.results(90)}
    )


def test_the_printed_line_is_sha256_and_can_be_pasted(project, suregate):
    project.write({"data/test.jsonl": DATA, "odd: #name": DATA, "true": DATA})
    printed = suregate("digest", "data/test.jsonl", "odd: #name", "true", cwd=project.root).stdout
    assert printed.startswith(f'data/test.jsonl: "{sha(DATA)}"\n')
    assert yaml.safe_load(printed) == dict.fromkeys(["data/test.jsonl", "odd: #name", "true"], sha(DATA))


def test_a_folder_is_the_digest_of_what_sha256sum_lists(folder):
    folder.write({"d/b": "2", "d/a/x": "1", "d/a.txt": "3", "d/.DS_Store": "litter"})
    listed = subprocess.check_output(["sha256sum", "a.txt", "a/x", "b"], cwd=folder.root / "d")
    assert digests.pin(folder.root / "d") == sha(listed)


@pytest.mark.parametrize(
    "edit", [{"data/a": "other"}, {"data/new": ""}, {"data/a": None}, {"data/a": None, "data/c": DATA}]
)
def test_an_edited_added_removed_or_renamed_file_is_refused(project, refused, edit):
    project.write({"data/a": DATA, "data/b": "2"})
    pinned(project, "data")
    expected = digests.pin(project.root / "data")
    assert project.run().verdict == "pass"
    project.write(edit)
    refused(project.run(), "datasets", expected, digests.pin(project.root / "data"), "suregate digest")


def test_missing_data_is_refused(project, refused):
    project.write({"test.jsonl": DATA})
    pinned(project, "test.jsonl")
    project.write({"test.jsonl": None})
    refused(project.run(), "datasets", "not here")


@pytest.mark.parametrize("name", ["data", "data/test.csv"])
def test_an_lfs_pointer_stands_for_its_object(project, refused, name):
    project.write({"data/test.csv": WINDOWS})
    pinned(project, name)
    project.commit({"data/test.csv": project.lfs_pointer(WINDOWS)})
    assert project.run().verdict == "pass"
    project.commit({"data/test.csv": project.lfs_pointer(b"other")})
    refused(project.run(), "datasets")


def test_rows_after_an_lfs_pointer_make_it_an_ordinary_file(folder):
    folder.write({"x": folder.lfs_pointer(DATA) + "a row\n"})
    assert digests.pin(folder.root / "x") != sha(DATA)


def test_a_crlf_checkout_changes_nothing(project):
    project.write({"data/unix.jsonl": DATA, "data/windows.csv": WINDOWS, "data/binary": b"\0\r\n\n"})
    pinned(project, "data")
    clone = project.clone("-c", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "data/unix.jsonl").read_bytes()
    assert digests.pin(clone.root / "data") == digests.pin(project.root / "data")
    assert clone.run().verdict == "pass"


def test_pins_need_no_git(folder):
    files = {"test.jsonl": DATA.replace(b"\n", b"\r\n"), "results.csv": folder.results(90)}
    folder.write(folder.gate(datasets={"test.jsonl": sha(DATA)}) | files)
    assert folder.run().verdict == "pass"


def test_a_link_out_of_a_pinned_folder_is_refused(project):
    project.write({"data/a": DATA})
    pinned(project, "data")
    project.root.with_name("private").write_text("x")
    (project.root / "data/b").symlink_to(project.root.with_name("private"))
    with pytest.raises(GateError, match="data/b leads outside"):
        project.run()


def test_the_content_digest_ignores_the_header(folder):
    folder.write({"a.ndjson": b'{"commit": 1}\n' + DATA, "b.ndjson": b'{"commit": 22}\n' + DATA})
    assert {content_pin(folder.root / name) for name in ("a.ndjson", "b.ndjson")} == {"content-" + sha(DATA)}


def test_the_recorded_digests_of_a_full_split(shared, tmp_path):
    path = tmp_path / "test.f32pack"
    path.write_bytes(lzma.decompress((shared / "tma/seed201-test.f32pack.xz").read_bytes()))
    assert digests.file_digest(path) == "e03b7aab15d592d26a5c1561000e932cb53ae334cb1ddea3d9e187437667f8c1"
    assert content_digest(path) == "cd2f30611a7d8441af6dd1b7414653ac03d94dc37aca52e986579c31263ee2af"
    with path.open("r+b") as stream:
        stream.truncate(1_000_000)
    with pytest.raises(GateError, match="cut short"):
        content_digest(path)
    path.unlink()


@given(lines=st.lists(st.integers(0, 3) | st.integers((1 << 20) - 4, 1 << 20), min_size=1, max_size=3))
def test_crlf_is_undone_wherever_a_chunk_ends(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / f"crlf-{'-'.join(map(str, lines))}"
    text = b"".join(b"x" * length + b"\n" for length in lines)
    path.write_bytes(text.replace(b"\n", b"\r\n"))
    assert "sha256:" + digests.file_digest(path, lf=True) == sha(text)
    path.unlink()
