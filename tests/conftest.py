import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Run(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """Other people's result files, kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("no ../shared folder")
    return folder


@pytest.fixture
def suregate(tmp_path):
    """Run the command as a user does: in its own process, by default in an empty folder, outside any workflow."""

    def run(*arguments, cwd=tmp_path, env=None):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("GITHUB_", "INPUT_"))}
        done = subprocess.run(
            [sys.executable, "-I", "-m", "gate", *map(str, arguments)],
            cwd=cwd,
            env=inherited | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert "suregate crashed" not in done.stdout + done.stderr, done.stdout + done.stderr
        return Run(done.args, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return name

    return write
