"""A loopback server that behaves as GitHub's REST API is documented to, and a step's files."""

import base64
import json
import os
import re
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from gate.github import action

FORBIDDEN = {"message": "Resource not accessible by integration"}


class GitHub(ThreadingHTTPServer):
    """Pull request 7 of acme/robot, on a server whose API is under /api/v3, as GitHub Enterprise's is."""

    token = "ghs_madeUpForTests"

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"http://127.0.0.1:{self.server_port}"
        self.url = self.next_pages = f"{self.host}/api/v3"
        self.login = "github-actions[bot]"
        self.comments, self.labels, self.requests, self.faults = [], [], [], []
        self.pull, self.database, self.read_only = {"number": 7}, None, False

    def add(self, body, login):
        self.comments.append({"id": 100 + len(self.comments), "body": body, "user": {"login": login}})
        return self.comments[-1]

    def fail(self, method, status, *, message="Failed", headers=None, times=1, done=False):
        """Answer the next requests of a method with a fault; if `done`, after doing as they ask."""
        self.faults += [(method, done, (status, {"message": message}, headers or {}))] * times

    def answer(self, method, target, authorization, content):
        self.requests.append((method, urlsplit(target).path))
        if authorization != f"Bearer {self.token}":
            return 401, {"message": "Bad credentials"}, {}
        if self.read_only and method != "GET" and not target.endswith("/graphql"):
            return 403, FORBIDDEN, {}
        fault = next((fault for fault in self.faults if fault[0] == method), None)
        if not fault:
            return self.route(method, urlsplit(target), content)
        self.faults.remove(fault)
        if fault[1]:
            self.route(method, urlsplit(target), content)
        return fault[2]

    def route(self, method, target, content):
        path = re.sub(r"^/api/v3(/repos/acme/robot|/repositories/1)?", "", target.path)
        if len(content.get("body", "")) > 65_536:
            return 422, {"message": "Validation Failed"}, {}
        match method, path.split("/")[1:]:
            case "GET", ["user"]:
                return (403, FORBIDDEN, {}) if self.login.endswith("[bot]") else (200, {"login": self.login}, {})
            case "POST", ["api", "graphql"]:
                return 200, {"data": {"viewer": {"login": self.login}}}, {}
            case "GET", ["issues", "7", "comments"]:
                return self.page(self.comments, path, parse_qs(target.query))
            case "GET", ["pulls", "7"]:
                return 200, self.pull | {"labels": self.labels}, {}
            case "GET", ["pulls"]:
                return 200, [self.pull] * (parse_qs(target.query)["head"] == [self.pull["head"]["label"]]), {}
            case _, ["git", *rest] if self.database:
                return *self.database.route(method, list(map(unquote, rest)), content), {}
            case "POST", ["issues", "7", "comments"]:
                return 201, self.add(content["body"], self.login), {}
            case "PATCH", ["issues", "comments", number]:
                comment = self.comments[int(number) - 100]
                comment["body"] = content["body"]
                return 200, comment, {}
            case "DELETE", ["issues", "comments", number]:
                del self.comments[int(number) - 100]
                return 204, None, {}
        return 404, {"message": "Not Found"}, {}

    def page(self, entries, path, query):
        size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
        link = f'<{self.next_pages}/repositories/1{path}?per_page={size}&page={page + 1}>; rel="next"'
        return 200, entries[(page - 1) * size : page * size], {"Link": link} if page * size < len(entries) else {}


class GitDatabase:
    """The Git Data API, on a bare repository."""

    def __init__(self, folder):
        self.folder, self.lost_races, self.protected = folder, 0, False
        folder.mkdir(exist_ok=True)
        self.git("init", "--bare", "--template=", "--initial-branch=main")

    def git(self, *arguments, given=b"", **variables):
        command = ["git", "-C", self.folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run([*command, *arguments], input=given, capture_output=True, env=os.environ | variables)
        return done.stdout.decode().strip() if done.returncode == 0 else None

    def files(self, branch):
        return (self.git("ls-tree", "-r", "--name-only", branch) or "").splitlines()

    def route(self, method, path, content):
        match method, path:
            case "GET", ["ref", *name] if sha := self.tip("/".join(["refs", *name])):
                return 200, {"object": {"sha": sha}}
            case "GET", ["commits", sha]:
                return 200, {"sha": sha, "tree": {"sha": self.git("rev-parse", f"{sha}^{{tree}}")}}
            case "POST", ["blobs"] if content["encoding"] == "base64":
                return 201, {
                    "sha": self.git("hash-object", "-w", "--stdin", given=base64.b64decode(content["content"]))
                }
            case "POST", ["trees"]:
                return 201, {"sha": self.tree(content.get("base_tree", "--empty"), content["tree"])}
            case "POST", ["commits"]:
                parents = [word for parent in content.get("parents", ()) for word in ("-p", parent)]
                return 201, {"sha": self.git("commit-tree", *parents, "-m", content["message"], content["tree"])}
            case "POST", ["refs"]:
                return self.move(content["ref"], content["sha"], "", "Reference already exists")
            case "PATCH", ["refs", *name]:
                ref = "/".join(["refs", *name])
                old = self.tip(ref)
                forward = content.get("force") or self.git("merge-base", old, content["sha"]) == old
                return self.move(ref, content["sha"], old if forward else "", "Update is not a fast forward")
        return 404, {"message": "Not Found"}

    def tip(self, ref):
        return self.git("rev-parse", "--verify", ref)

    def tree(self, base, entries):
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self.git("read-tree", base, **index)
            lines = "".join(f"{entry['mode']} {entry['sha']}\t{entry['path']}\n" for entry in entries)
            self.git("update-index", "--index-info", given=lines.encode(), **index)
            return self.git("write-tree", **index)

    def move(self, ref, new, old, refusal):
        if self.protected:
            return 422, {"message": "Repository rule violations found"}
        if self.git("update-ref", ref, new, old) is None:
            self.lost_races += 1
            return 422, {"message": refusal}
        return 200, {"object": {"sha": new}}


class Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        content = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, answer, headers = self.server.answer(self.command, self.path, self.headers["Authorization"], content)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if answer is None else json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = handle_request

    def log_message(self, *arguments):
        pass


def serve():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def github():
    yield from serve()


@pytest.fixture
def database(github, tmp_path):
    github.database = GitDatabase(tmp_path / "origin.git")
    return github.database


@pytest.fixture
def elsewhere():
    yield from serve()


@pytest.fixture
def workflow_run(github):
    """The runner's variables for the first attempt at run 50."""
    return {
        "GITHUB_API_URL": github.url,
        "GITHUB_GRAPHQL_URL": f"{github.host}/api/graphql",
        "GITHUB_SERVER_URL": github.host,
        "GITHUB_REPOSITORY": "acme/robot",
        "GITHUB_WORKFLOW": "Eval",
        "GITHUB_JOB": "gate",
        "GITHUB_ACTION": "__suregate",
        "GITHUB_RUN_ID": "50",
        "GITHUB_RUN_ATTEMPT": "1",
    }


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    folder = tmp_path / "workspace"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def step(tmp_path, workspace):
    """Run the action in the workspace. `event` is a name and a payload."""

    def run(inputs, *, event=("push", {}), env=None):
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH")}
        for path, text in zip(files.values(), ("", "", json.dumps(event[1])), strict=True):
            path.write_text(text)
        environment = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
        environment |= {name: str(path) for name, path in files.items()} | {"GITHUB_EVENT_NAME": event[0]}
        logged = []
        code = action.run(environment | (env or {}), logged.append)
        log = "\n".join(logged)
        assert "suregate crashed" not in log, log
        return SimpleNamespace(
            code=code,
            log=log,
            commands=[line for line in log.splitlines() if line.lstrip().startswith("::") or "##[" in line],
            outputs=dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()),
            summary=files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8"),
        )

    return run


@pytest.fixture(scope="session")
def call():
    def run(*command, **options):
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def commit(call):
    def run(folder):
        git = ("git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid")
        if not (folder / ".git").exists():
            call(*git, "init", "--initial-branch=main")
        call(*git, "add", "--all")
        call(*git, "commit", "--allow-empty", "--no-gpg-sign", "--message=Change")
        return call(*git, "rev-parse", "HEAD").strip()

    return run
