import json

import pytest
from click.testing import CliRunner

from gate.cli.main import suregate


@pytest.fixture
def compare(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(old, new, *flags):
        arms = [
            f"{arm}={own if isinstance(own, str) else save(f'{arm}.json', own)}"
            for arm, own in [("main", old), ("pr", new)]
        ]
        done = CliRunner().invoke(suregate, ["compare", *arms, "--baseline", "main", *flags, "--format", "json"])
        return json.loads(done.stdout)

    return run
