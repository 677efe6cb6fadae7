import pytest

from gate import recorder
from gate.session import Context
from gate.spec.ask import to_record

WORKFLOW = ".github/workflows/eval.yml"


class Team:
    """A repository whose results are ignored, with its history in a folder beside it."""

    def __init__(self, project):
        self.project, self.changes, self.name = project, 0, "results.csv"
        self.history = project.root.parent / "history"
        self.options = {"history": "../history"}
        project.commit({".gitignore": "out/\n", "src/app.py": "", "README.md": "", WORKFLOW: "history: ../history"})

    def evaluate(self, results):
        """A number stands for that many successes of 200 items."""
        text = self.project.results(results, 200) if isinstance(results, int) else results
        self.project.write({f"out/{self.name}": text})

    def edit(self, files=None):
        self.changes += 1
        return self.project.commit(files or {"src/app.py": f"version = {self.changes}"})

    def record(self, results, **options):
        self.evaluate(results)
        asked = to_record([f"out/{self.name}"], self.options | options)
        return recorder.record(asked, Context(root=self.project.root))

    def push(self, results, files=None, **options):
        self.project.git("checkout", "main")
        commit = self.edit(files)
        self.record(results, **options)
        return commit

    def propose(self, results, files=None, *labels):
        """Check out a pull request. Without results, its evaluation did not run."""
        self.project.git("checkout", "-B", "topic", "main")
        self.edit(files)
        change = self.project.pull_request(*labels)
        (self.project.root / "out" / self.name).unlink(missing_ok=True)
        if results is not None:
            self.evaluate(results)
        return change

    def judge(self, results, files=None, *labels, **options):
        change = self.propose(results, files, *labels)
        return self.project.compare(f"out/{self.name}", change=change, **self.options | options)


@pytest.fixture
def team(project):
    return Team(project)
