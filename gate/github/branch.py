"""Add files to a branch through the Git Data API, which needs no credentials in the checkout."""

import base64
import random
from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

from gate.github.rest import Api, Refused

RACES = 20
"""A writer loses a race only to one that wins it, so this many at once are sure to land."""
LAG = 2
"""How often a refusal is put down to a read that has not yet seen the winner."""


class _Object(Struct):
    sha: str


class _Ref(Struct):
    object: _Object


class _Commit(Struct):
    tree: _Object


class Branch:
    """`url` is the repository's, in the API."""

    def __init__(self, api: Api, url: str, name: str) -> None:
        self._api, self._git, self._name = api, f"{url}/git", name

    def add(self, files: Mapping[str, bytes], message: str) -> None:
        """In one commit, which is never forced: the branch gets all the files or none, and loses nothing."""
        entries = [
            {"path": path, "mode": "100644", "type": "blob", "sha": self._blob(data)} for path, data in files.items()
        ]
        tip, unmoved = self._tip(), 0
        for lost in range(RACES + LAG):
            if not (commit := self._commit(tip, entries, message)):
                return
            try:
                self._move(commit, first=tip is None)
                return
            except Refused as refusal:
                if refusal.status not in (409, 422):
                    raise
                self._api.sleep(random.uniform(0, min(2**lost / 4, 4)))
                tip, before = self._tip(), tip
                # A protected branch gives these statuses too.
                unmoved += tip == before
                if unmoved > LAG:
                    raise
        raise Refused(f"other runs moved the branch {RACES} times in a row")

    def _blob(self, data: bytes) -> str:
        return self._make("blobs", {"content": base64.b64encode(data).decode(), "encoding": "base64"})

    def _tip(self) -> str | None:
        try:
            return self._api.fetch(f"{self._git}/ref/heads/{quote(self._name)}", _Ref).object.sha
        except Refused as refusal:
            if refusal.status == 404:
                return None
            raise

    def _commit(self, tip: str | None, entries: list[dict[str, str]], message: str) -> str | None:
        """None if the tip holds the files already, as after a write whose answer was lost."""
        if tip is None:
            return self._make("commits", {"message": message, "tree": self._make("trees", {"tree": entries})})
        old = self._api.fetch(f"{self._git}/commits/{tip}", _Commit).tree.sha
        new = self._make("trees", {"base_tree": old, "tree": entries})
        return None if new == old else self._make("commits", {"message": message, "tree": new, "parents": [tip]})

    def _move(self, commit: str, *, first: bool) -> None:
        content: dict[str, object]
        if first:
            method, path, content = "POST", "refs", {"ref": f"refs/heads/{self._name}", "sha": commit}
        else:
            method, path, content = "PATCH", f"refs/heads/{quote(self._name)}", {"sha": commit, "force": False}
        self._api.patiently(lambda: self._api.call(method, f"{self._git}/{path}", _Ref, content))

    def _make(self, kind: str, content: object) -> str:
        """Safe to repeat, since an object that no ref leads to changes nothing."""
        return self._api.patiently(lambda: self._api.call("POST", f"{self._git}/{kind}", _Object, content)).sha
