"""Real git repositories that hold a small gate."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from gate import engine
from gate.git.change import Change
from gate.session import Context
from gate.spec.ask import to_compare, to_run

FLOOR = {"name": "floor", "arm": "candidate", "statistic": "rate", "above": 0.5}


class Project:
    def __init__(self, root):
        self.root = root

    def git(self, *arguments):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Text, bytes, a value to store as JSON (which is YAML too), or None to delete the file."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
                path.write_bytes(text.encode() if isinstance(text, str) else text)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def branch(self, name="topic", start="HEAD"):
        self.git("checkout", "-b", name, start)

    def pull_request(self, *labels, branch="topic", stated_base="main"):
        """Check out a merge as GitHub makes one."""
        base, head = self.git("rev-parse", stated_base, branch).split()
        self.git("checkout", "--detach", "main")
        self.git("merge", "--no-ff", "-m", "Merge", branch)
        return Change(base=base, head=head, base_branch="main", labels=frozenset(labels))

    def squash(self, branch="topic"):
        self.git("checkout", "main")
        self.git("merge", "--squash", branch)
        return self.commit()

    def clone(self, *options):
        target = self.root.with_name(f"clone-{len(list(self.root.parent.iterdir()))}")
        self.git("clone", *options, self.root.as_uri(), target)
        return Project(target)

    def run(self, change=None, out=None, **options):
        return engine.run(to_run(options), self._context(change, out))

    def compare(self, *results, change=None, out=None, **options):
        return engine.run(to_compare(results, options), self._context(change, out))

    def _context(self, change, out):
        return Context(root=self.root, out=out and self.root / out, change=change)

    @staticmethod
    def results(successes, n=100, *, first=0):
        return "item,success\n" + "".join(f"case-{first + i},{int(i < successes)}\n" for i in range(n))

    @staticmethod
    def gate(check=None, arms=None, **provenance):
        rules = {"arms": arms or {"candidate": "results.csv"}, "gates": {"G": {"checks": [FLOOR | (check or {})]}}}
        return {".github/gate.yml": rules | ({"provenance": provenance} if provenance else {})}

    @staticmethod
    def lfs_pointer(data):
        digest = hashlib.sha256(data).hexdigest()
        return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(data)}\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A project with no repository."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    root = Path(tmp_path / "project")
    root.mkdir()
    return Project(root)


@pytest.fixture
def project(folder):
    folder.git("init", "--template=", "-b", "main")
    return folder


@pytest.fixture
def refused():
    """Assert that a proof refused the evidence with these words, and that nothing was judged."""

    def check(verdict, proof, *words):
        assert (verdict.verdict, verdict.blocks, verdict.checks, verdict.arms) == ("not-comparable", True, (), ())
        details = [one.detail for one in verdict.proofs if (one.name, one.result) == (proof, "not-comparable")]
        assert details, verdict.proofs
        for word in words:
            assert word in details[0]

    return check
