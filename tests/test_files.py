"""A full disk, a closed pipe or a kill leaves no partial verdict, and destroys no earlier one."""

import os
import resource
import signal
import subprocess
import sys

import pytest


@pytest.fixture
def gate_into(root, tmp_path):
    """Gate an example into a folder that already holds a passing verdict."""

    def gated(example, *, program=("-m", "gate"), **keys):
        arguments = ["compare", root / "examples" / example / "*.json", "--baseline", "production", "--out", "out"]
        keys = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | keys
        return subprocess.run([sys.executable, "-B", *program, *arguments], cwd=tmp_path, **keys)

    assert gated("improvement").returncode == 0
    return gated


def stored(tmp_path):
    return {path.name: path.read_bytes() for path in (tmp_path / "out").glob("*.json")}


def set_aside(files):
    return {name.replace("verdict", "superseded"): data for name, data in files.items()}


@pytest.mark.parametrize("room", [100, 1500])
def test_a_disk_that_fills_up(gate_into, tmp_path, room):
    before = stored(tmp_path)
    done = gate_into("underpowered", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert done.returncode == 4 and "free space" in done.stderr
    assert stored(tmp_path) == set_aside(before) and not list(tmp_path.glob("out/.*"))
    assert gate_into("underpowered").returncode == 2 and stored(tmp_path).keys() == before.keys()


def test_a_kill_in_mid_write(gate_into, tmp_path):
    before = stored(tmp_path)
    program = (
        "import resource, signal; from gate.cli.main import main; signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0));"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500)); main()"
    )
    assert gate_into("underpowered", program=("-c", program)).returncode == -signal.SIGXFSZ
    assert stored(tmp_path) == set_aside(before)


def test_a_closed_pipe_is_an_error_and_not_a_verdict(gate_into):
    reader, writer = os.pipe()
    os.close(reader)
    done = gate_into("improvement", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (4, "error: the output was closed before it was all written.\n")


@pytest.mark.parametrize("arguments", [["compare", "absent.json"], ["compare"]])
def test_an_error_that_cannot_be_printed_is_no_verdict(arguments, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, "-m", "gate", *arguments], cwd=tmp_path, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 4
