import hashlib
import json
import os
import pty
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import jsonschema
import numpy as np
import pytest

from benchmarks.robot_data import recording, write
from gate.errors import GateError
from gate.lerobot import findings, queries
from gate.lerobot.catalogue import FINITE, FPS
from gate.lerobot.lint import lint
from gate.lerobot.location import locate
from gate.lerobot.sarif import as_sarif

COMMIT = hashlib.sha1(b"a test's commit").hexdigest()


@pytest.fixture
def damaged(tmp_path):
    columns = recording()
    columns["timestamp"][400] = np.nan
    return write(tmp_path / "pick cube", columns)


def test_json_counts_a_skipped_rule_apart(suregate, damaged):
    run = suregate("lint", damaged, "--format", "json")
    assert run.returncode == 1
    assert {key: run.json[key] for key in ("format", "errors", "skipped", "passed")} == {
        "format": 1, "errors": 1, "skipped": 6, "passed": 6
    }  # fmt: skip


@pytest.mark.parametrize(
    ("finding", "codes"),
    [(FPS.error("", ""), [1, 1, 0]), (FPS.warning("", ""), [0, 1, 0]), (FPS.skipped(""), [0, 0, 0])],
)
def test_fail_on(finding, codes):
    assert [findings.exit_code([finding], level) for level in ("error", "warning", "never")] == codes


def test_text_keeps_a_datasets_names_from_the_terminal():
    text = findings.as_text([FINITE.error("x\n::error::y\x1b[2J", "Do.", "a\rb"), FINITE.passed("fine")])
    assert text.splitlines() == [
        r"ERROR DS011  a\rb: x\n::error::y\x1b[2J",
        "             fix: Do.",
        "ok    DS011  fine",
        "",
        "1 error, 0 warnings, 0 skipped, 0 passed",
    ]


def test_sarif_locates_results_from_the_working_folder(suregate, damaged):
    [run] = suregate("lint", "pick cube", "--format", "sarif").json["runs"]
    [result] = run["results"]
    assert (result["ruleId"], result["level"]) == ("DS011", "error")
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "pick%20cube/data/chunk-000/file-001.parquet"
    }
    assert len(run["invocations"][0]["toolExecutionNotifications"]) == 6


def test_sarif_validates_against_the_oasis_schema(damaged, tmp_path):
    if not os.environ.get("SUREGATE_SARIF_SCHEMA"):
        stop = pytest.fail if os.environ.get("SUREGATE_REQUIRE_TOOLS") == "1" else pytest.skip
        stop("SUREGATE_SARIF_SCHEMA names no copy of the SARIF 2.1.0 schema")
    schema = json.loads(Path(os.environ["SUREGATE_SARIF_SCHEMA"]).read_bytes())
    for root in (damaged, write(tmp_path / "healthy", recording()), tmp_path):
        log = json.loads(as_sarif(lint(root), root))
        jsonschema.validate(log, schema)
    log["runs"][0]["results"][0]["level"] = "skipped"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log, schema)


@pytest.mark.parametrize("command", [["lint"], ["profile", "--experimental"]])
def test_a_terminal_gets_a_progress_bar_and_the_output_stays_clean(tmp_path, command):
    terminal, line = pty.openpty()
    arguments = [sys.executable, "-m", "gate", *command, write(tmp_path, recording())]
    done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=line, env={"TERM": "xterm"}, timeout=120)
    os.close(line)
    shown = os.read(terminal, 65536)
    os.close(terminal)
    assert done.returncode == 0
    assert b"Reading shards" in shown
    assert b"\x1b" not in done.stdout


def test_duckdb_neither_installs_nor_loads_extensions():
    query = "SELECT current_setting('autoinstall_known_extensions'), current_setting('autoload_known_extensions')"
    assert queries.connect().sql(query).fetchall() == [(False, False)]


@pytest.mark.parametrize("name", ["", "missing", "datasets/mistyped", "a/b/c", "../up"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    (tmp_path / "datasets").mkdir()
    with pytest.raises(GateError, match="Name the one that holds meta/"):
        locate(name)


def test_the_meta_folder_stands_for_its_dataset(damaged):
    assert locate(str(damaged / "meta")) == locate(str(damaged)) == damaged


def test_an_id_is_found_in_lerobots_own_store_or_needs_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    monkeypatch.setenv("HF_LEROBOT_HOME", str(tmp_path))
    (tmp_path / "lab/recorded/meta").mkdir(parents=True)
    assert locate("lab/recorded") == tmp_path / "lab/recorded"
    with pytest.raises(GateError, match="`hub` extra"):
        locate("lab/other")


@pytest.fixture
def tags():
    return ["v2.1", "v3.0", "paper"]


@pytest.fixture
def hub(damaged, tmp_path, tags):
    """A Hub on loopback with one dataset, lab/cube."""
    pytest.importorskip("huggingface_hub")
    files = {path.relative_to(damaged).as_posix(): path.read_bytes() for path in damaged.rglob("*.*")}
    files["videos/front/file-000.mp4"] = b"large"
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(path := unquote(urlsplit(self.path).path))
            body = files.get(path.partition(f"/lab/cube/resolve/{COMMIT}/")[2])
            if path.startswith("/api/datasets/lab/cube/tree"):
                tree = [
                    {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                    for name, data in files.items()
                ]
                body = json.dumps(tree).encode()
            elif path == "/api/datasets/lab/cube/refs":
                refs = [{"name": name, "ref": f"refs/tags/{name}", "targetCommit": COMMIT} for name in tags]
                body = json.dumps({"branches": [], "converts": [], "tags": refs}).encode()
            elif path.startswith("/api/datasets/lab/cube"):
                body = json.dumps(
                    {"id": "lab/cube", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
                ).encode()
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", f'"{hashlib.sha1(body or b"").hexdigest()}"')
            self.send_header("X-Repo-Commit", COMMIT)
            self.end_headers()
            if body and self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home = str(tmp_path / "home")
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": home, "HF_HUB_CACHE": home}
        yield env | {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "0", "HF_TOKEN": "", "no_proxy": "*"}, asked
        server.shutdown()


@pytest.mark.parametrize(
    ("tags", "loaded"), [(["v2.1", "v3.0", "v9.0"], "v3.0"), (["v2.0", "v2.1"], "v2.1"), (["paper"], "main")]
)
def test_a_hub_id_is_read_at_the_tag_that_lerobot_loads(suregate, hub, loaded):
    env, asked = hub
    assert suregate("lint", "lab/cube", env=env).returncode == 1
    assert {path.rpartition("/")[2] for path in asked if "/revision/" in path} == {loaded}


def test_a_hub_id_is_read_without_its_videos(suregate, hub, damaged):
    env, asked = hub
    run = suregate("lint", "lab/cube@v3.0", env=env)
    assert (run.returncode, run.stdout) == (1, findings.as_text(lint(damaged)) + "\n")
    assert "/api/datasets/lab/cube/revision/v3.0" in asked
    assert not any("videos" in path for path in asked)

    unknown = suregate("lint", "lab/other", env=env)
    assert unknown.returncode == 4
    assert "the Hugging Face Hub did not supply it" in unknown.stderr
