"""GitHub's REST API. The token goes to the API's own host and nowhere else."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec
import requests

T = TypeVar("T")

TIMEOUT = 10
TRIES = 4
PATIENCE = 90
"""The longest total wait between tries, in seconds."""
MOST_PAGES = 100


class Refused(Exception):
    """GitHub did not do as asked. The message never holds the token."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TryAgain(Refused):
    """A rate limit, which names its `wait`, or a passing fault."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class _Failure(msgspec.Struct):
    message: str


class Api(requests.Session):
    def __init__(self, url: str, token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        super().__init__()
        self.url, self._token, self.sleep = url.rstrip("/"), token, sleep
        if not (token.isascii() and token.isprintable()):
            raise Refused("the token holds a line break or another character that no token has")
        self.headers.update({"Accept": "application/vnd.github+json", "User-Agent": "suregate"})
        self.auth = self._sign

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Every request passes here, redirects and next pages too."""
        if urlsplit(request.url or "")[:2] != urlsplit(self.url.lower())[:2]:
            raise Refused("GitHub pointed to another host, which the token is not sent to")
        return super().send(request, **options)

    def call(self, method: str, url: str, answer: type[T], content: object = None) -> T:
        return _decode(self._request(method, url, content), answer)

    def fetch(self, url: str, answer: type[T]) -> T:
        return self.patiently(lambda: self.call("GET", url, answer))

    def remove(self, url: str) -> None:
        self._request("DELETE", url)

    def pages(self, url: str, page: type[list[T]], **query: str) -> Iterator[T]:
        url = f"{url}?{urlencode({'per_page': 100, **query})}"
        for _ in range(MOST_PAGES):
            response = self._request("GET", url)
            yield from _decode(response, page)
            if "next" not in response.links:
                return
            url = response.links["next"]["url"]
        raise Refused(f"the list has more than {MOST_PAGES} pages")

    def patiently(self, attempt: Callable[[], T]) -> T:
        """Repeat `attempt` through rate limits and passing faults, for a bounded time."""
        waited = 0.0
        for tried in range(TRIES - 1):
            try:
                return attempt()
            except TryAgain as error:
                wait = 2.0**tried if error.wait is None else error.wait
                waited += wait
                if waited > PATIENCE:
                    raise
                self.sleep(wait)
        return attempt()

    def _request(self, method: str, url: str, content: object = None) -> requests.Response:
        try:
            response = self.request(method, url, json=content, timeout=TIMEOUT)
        except requests.RequestException as error:
            raise TryAgain(f"no answer from GitHub ({type(error).__name__})") from None
        if response.ok:
            return response
        message = f"GitHub answered {response.status_code}"
        with suppress(Refused):
            message += f": {_decode(response, _Failure).message.replace(self._token, '***')[:200]}"
        if response.status_code >= 500:
            raise TryAgain(message)
        if response.status_code in (403, 429) and (wait := _rate_limit(response, message)) is not None:
            raise TryAgain(message, wait)
        raise Refused(message, response.status_code)


def _rate_limit(response: requests.Response, message: str) -> float | None:
    """The wait that a rate limit asks for, or None for a 403 that is about permission."""
    retry_after, reset = (response.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if retry_after.isdecimal():
        return float(retry_after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 1)
    return 60 if response.status_code == 429 or "rate limit" in message.lower() else None


def _decode(response: requests.Response, answer: type[T]) -> T:
    try:
        return msgspec.json.decode(response.content, type=answer)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise Refused("the answer is not what GitHub's API sends; check GITHUB_API_URL") from None
