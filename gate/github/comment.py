"""One pull-request comment for each gate, updated in place."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

import msgspec
from msgspec import Struct

from gate.github.rest import Api, Refused
from gate.github.runner import LINKED, attempt_link
from gate.reports import markdown
from gate.verdict import Outcome, Verdict

LIMIT = 65_536
FORMAT = 1
DEFAULT_AUTHOR = "github-actions[bot]"


class _User(Struct):
    login: str


class _Comment(Struct):
    id: int
    body: str = ""
    user: _User | None = None


class _Viewer(Struct):
    viewer: _User


class _GraphAnswer(Struct):
    data: _Viewer


class _Attempt(Struct, frozen=True):
    verdict: Outcome
    run: int
    number: int


class _History(Struct, frozen=True):
    """The verdicts on one commit, hidden in the comment: a count of them all, and the latest few."""

    format: int
    commit: str
    counts: dict[Outcome, int] = {}
    latest: tuple[_Attempt, ...] = ()

    def plus(self, other: "_History") -> "_History":
        counts = Counter(self.counts) + Counter(other.counts)
        return _History(FORMAT, self.commit, dict(counts), (*self.latest, *other.latest)[-LINKED:])


class Comment:
    """The comment of one step on one pull request. `gate` tells it from the others that this step may write."""

    def __init__(self, api: Api, environment: Mapping[str, str], *, number: int, commit: str, gate: Sequence[str]):
        place = [environment.get(f"GITHUB_{name}", "") for name in ("WORKFLOW", "JOB", "ACTION")]
        repository = environment.get("GITHUB_REPOSITORY", "")
        self._api, self._number, self._commit = api, number, commit
        self._marker = f"<!-- suregate {hashlib.sha256(msgspec.json.encode([*place, *gate])).hexdigest()[:16]} "
        self._issues = f"{api.url}/repos/{repository}/issues"
        self._graphql = environment.get("GITHUB_GRAPHQL_URL")
        self._environment = environment
        self._run = int(environment.get("GITHUB_RUN_ID") or 0)
        self._attempt = int(environment.get("GITHUB_RUN_ATTEMPT") or 1)
        self.earlier = ""
        """The line on this commit's earlier verdicts, once `publish` has read them."""

    def publish(self, verdict: Verdict, source: str = "") -> None:
        """Raises Refused. The late run of an older commit leaves the newer commit's comment alone.

        source: a sentence of ours on who made the verdict, which goes above it.
        """
        found = self._api.patiently(self._find)
        earlier = _History(FORMAT, self._commit)
        for history in filter(None, map(self._history, found)):
            if history.commit == self._commit:
                earlier = earlier.plus(history)
            elif any(attempt.run > self._run for attempt in history.latest):
                return
        self.earlier = self._recalled(earlier)
        content = {"body": self._body(verdict, earlier, source)}
        sent = False

        def write() -> None:
            nonlocal found, sent
            # A POST that got no good answer may still have made the comment.
            found = found or (self._find() if sent else [])
            sent = True
            if found:
                self._api.call("PATCH", f"{self._issues}/comments/{found[0].id}", _Comment, content)
            else:
                self._api.call("POST", f"{self._issues}/{self._number}/comments", _Comment, content)

        self._api.patiently(write)
        # Two runs that start together both post, and the second comment would show its verdict for ever.
        for twin in found[1:]:
            self._api.remove(f"{self._issues}/comments/{twin.id}")

    def _find(self) -> list[_Comment]:
        """Anyone can copy the marker, so the author must match too."""
        comments = self._api.pages(f"{self._issues}/{self._number}/comments", list[_Comment])
        marked = [comment for comment in comments if comment.body.startswith(self._marker)]
        author = _User(self._author()) if marked else None
        return [comment for comment in marked if comment.user == author]

    def _author(self) -> str:
        try:
            return self._api.call("GET", f"{self._api.url}/user", _User).login
        except Refused as error:
            if error.status is None:
                raise
        # GET /user is forbidden to the tokens of apps, GITHUB_TOKEN among them.
        if self._graphql:
            with suppress(Refused):
                answer = self._api.call("POST", self._graphql, _GraphAnswer, {"query": "{viewer{login}}"})
                return f"{answer.data.viewer.login.removesuffix('[bot]')}[bot]"
        return DEFAULT_AUTHOR

    def _history(self, comment: _Comment) -> _History | None:
        try:
            history = msgspec.json.decode(comment.body.removeprefix(self._marker).partition(" -->")[0], type=_History)
        except msgspec.DecodeError:
            return None
        return history if history.format == FORMAT else None

    def _body(self, verdict: Verdict, earlier: _History, source: str) -> str:
        this = _Attempt(verdict.verdict, self._run, self._attempt)
        history = earlier.plus(_History(FORMAT, self._commit, {this.verdict: 1}, (this,)))
        head = f"{self._marker}{msgspec.json.encode(history).decode()} -->\n"
        if source:
            head += f"> {source}\n\n"
        foot = f"\n\n<sub>Commit {self._commit} · {self._link('job summary and log', this)}</sub>\n"
        if self.earlier:
            foot = f"\n\n{self.earlier}{foot}"
        return head + markdown.render(verdict, limit=LIMIT - len((head + foot).encode())).rstrip() + foot

    def _recalled(self, earlier: _History) -> str:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in earlier.counts.items())
        links = " → ".join(self._link(attempt.verdict, attempt) for attempt in earlier.latest)
        return f"**Earlier verdicts on this commit: {counts}** ({links})" if counts else ""

    def _link(self, text: str, attempt: _Attempt) -> str:
        return attempt_link(self._environment, text, attempt.run, attempt.number)
