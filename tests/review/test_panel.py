import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml
from click.testing import CliRunner

from gate.cli.review import command
from gate.errors import GateError
from gate.proofs.reviews import parse
from gate.review.chat import Chat, NoAnswer
from gate.review.panel import brief

APPROVAL = '{"decision": "approve", "findings": []}'
REJECTION = '{"decision": "reject", "findings": [{"severity": "major", "text": "no: the seeds #1 overlap"}]}'


def completion(content, finish="stop"):
    return 200, {}, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": finish}]})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(request | {"path": self.path, "key": self.headers["Authorization"]})
        status, headers, body = self.server.answer(request["messages"][0]["content"])
        with suppress(ConnectionError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            for part in [body] if isinstance(body, str) else body:
                self.wfile.write(part.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.seen, served.answer = [], lambda _: completion(APPROVAL)
        served.url = f"http://127.0.0.1:{served.server_port}/v1"
        threading.Thread(target=served.serve_forever, args=(0.01,)).start()
        yield served
        served.shutdown()


@pytest.fixture
def review(project, server, monkeypatch):
    project.commit(project.gate(reviewers=["reproducibility", "red-team"]) | {"results.csv": project.results(90)})
    monkeypatch.chdir(project.root)

    def convene():
        arguments = ["--endpoint", server.url, "--model", "small"]
        return CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False).return_value

    return convene


def entries(project):
    return yaml.safe_load((project.root / "review.yml").read_text())["reviews"]


def test_one_request_for_each_speciality(project, server, review, monkeypatch):
    monkeypatch.setenv("SUREGATE_REVIEW_KEY", "made-up-key")
    assert review() == 0
    assert {(seen["path"], seen["model"], seen["key"]) for seen in server.seen} == {
        ("/v1/chat/completions", "small", "Bearer made-up-key")
    }
    assert sorted(seen["messages"][0]["content"] for seen in server.seen) == [
        brief("red-team"),
        brief("reproducibility"),
    ]
    assert json.loads(server.seen[0]["messages"][1]["content"])["verdict"]["checks"][0]["value"] == 0.9
    assert [(entry["reviewer"], entry["model_written"]) for entry in entries(project)] == [("small", True)] * 2
    verdict = project.run(require_review=True)
    assert verdict.verdict == "pass"
    assert "red-team (model-written)" in verdict.proofs[0].detail


def test_a_later_round_sees_the_answers_to_its_own_findings(project, server, review):
    server.answer = lambda system: completion(REJECTION if "is red-team" in system else APPROVAL)
    assert review() == 2
    path = project.root / "review.yml"
    project.commit()
    answered = path.read_text().replace(
        "open\n    answer: null", "answered  # see the plan\n    answer: They are disjoint."
    )
    project.commit({"review.yml": answered})
    assert project.run().verdict == "inconclusive"

    server.seen.clear()
    server.answer = lambda _: completion(f"<think>Hm.</think>\n```json\n{APPROVAL}\n```")
    assert review() == 0
    told = {"is red-team" in seen["messages"][0]["content"]: seen["messages"][1]["content"] for seen in server.seen}
    assert "They are disjoint." in told[True]
    assert "seeds #1" not in told[False]
    assert path.read_text().startswith(answered)
    assert project.run(require_review=True).verdict == "pass"


@pytest.mark.parametrize(
    "answer",
    [
        completion("Looks good, I approve."),
        completion(f"I would never say {APPROVAL}"),
        completion(APPROVAL + REJECTION),
        completion('{"decision": "approve"}'),
        completion('{"decision": "approve", "findings": [{"severity": "critical", "text": "x"}]}'),
        completion(APPROVAL, finish="length"),
        completion(None),
        (200, {}, '{"choices": []}'),
        (200, {}, "<html>"),
        (200, {}, " " * (2 << 20)),
        (401, {}, "wrong key"),
        (307, {"Location": "/elsewhere"}, ""),
        (429, {"Retry-After": "3600"}, ""),
    ],
)
def test_an_unreadable_reply_is_no_approval(project, server, review, answer):
    server.answer = lambda system: answer if "is red-team" in system else completion(APPROVAL)
    assert review() == 4
    assert len(server.seen) == 2
    assert [entry["decision"] for entry in entries(project)] == ["approve", "none"]
    assert "from red-team" in project.run(require_review=True).reason


def test_a_busy_endpoint_is_asked_three_times(server):
    chat = Chat(server.url, "small", key=None, timeout=30)
    server.answer = lambda _: (429, {"Retry-After": "0"}, "") if len(server.seen) != 3 else completion("yes")
    assert chat.ask("", "") == "yes"
    with pytest.raises(NoAnswer, match="429"):
        chat.ask("", "")
    assert [seen["key"] for seen in server.seen] == [None] * 6


@pytest.mark.parametrize("how", ["silent", "trickling"])
def test_a_timeout(server, how):
    over = threading.Event()

    def trickle():
        while not over.is_set():
            time.sleep(0.02)
            yield " "

    server.answer = lambda _: (200, {}, trickle()) if how == "trickling" or over.wait(30) else None
    with pytest.raises(NoAnswer, match=r"within 0\.2 s"):
        Chat(server.url, "small", key=None, timeout=0.2).ask("", "")
    over.set()


def test_there_is_no_default_endpoint(suregate):
    done = suregate("review", "--model", "small")
    assert done.returncode == 4
    assert "--endpoint" in done.stderr


def test_a_key_is_not_sent_in_the_clear():
    """The constructor sends nothing."""
    with pytest.raises(GateError, match="https"):
        Chat("http://models.invalid/v1", "small", key="made-up-key", timeout=1)


def test_refused_evidence_is_not_sent(project, server, review):
    project.write(project.gate(clean_tree=True))
    with pytest.raises(GateError, match="clean working tree"):
        review()
    assert server.seen == []


def test_each_speciality_of_the_preset_has_its_own_brief(root):
    named = yaml.safe_load((root / "gate/tma/preset.yml").read_text())["provenance"]["reviewers"]
    briefs = {brief(name).replace(name, "") for name in (*named, "any-other")}
    assert len(briefs) == len(named) + 1 == 6


@pytest.mark.parametrize("text", ["1e3", "-.5", "null", "a\x85b\x1b[0m\n::error::c", "- x: {", "*a"])
def test_a_finding_stays_text(project, server, review, text):
    reply = {"decision": "approve", "findings": [{"severity": "major", "text": text}]}
    server.answer = lambda _: completion(json.dumps(reply))
    assert review() == 2
    assert parse((project.root / "review.yml").read_bytes(), "review.yml")[0].findings[0].text == text


def test_a_netrc_entry_does_not_replace_the_key(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password made-up\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    Chat(server.url, "small", key="made-up-key", timeout=5).ask("", "")
    assert [seen["key"] for seen in server.seen] == ["Bearer made-up-key"]


def test_a_request_to_loopback_passes_no_proxy(server, monkeypatch):
    """The server stands in for the proxy too, which would be asked for the whole URL."""
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    Chat(server.url, "small", key="made-up-key", timeout=5).ask("", "")
    assert [seen["path"] for seen in server.seen] == ["/v1/chat/completions"]
