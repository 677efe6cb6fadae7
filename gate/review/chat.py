"""One question to an OpenAI-compatible chat endpoint."""

import ipaddress
import time
from contextlib import suppress
from urllib.parse import urlsplit, urlunsplit

import msgspec
import requests
from urllib3.exceptions import HTTPError

from gate.errors import GateError

ATTEMPTS = 3
LONGEST_WAIT = 60
LARGEST_REPLY = 1 << 20
_BUSY = (408, 429, 500, 502, 503, 504)


class NoAnswer(Exception):
    """The message quotes neither the address nor the server's words, since either may hold a key."""


class _Busy(NoAnswer):
    wait: float | None = None


class _Message(msgspec.Struct):
    content: str


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class Chat:
    def __init__(self, endpoint: str, model: str, *, key: str | None, timeout: float) -> None:
        try:
            parts = urlsplit(endpoint)
        except ValueError as error:
            raise GateError(f"--endpoint is not a URL ({error}).") from error
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise GateError("--endpoint must be the API's base URL, such as http://localhost:8000/v1.")
        if key and parts.scheme == "http" and not _loopback(parts.hostname):
            raise GateError("--endpoint is plain http, which would expose the API key. Use https.")
        if key and not (key.isascii() and key.isprintable()):
            raise GateError("the API key holds a line break or a character outside ASCII. Set it again.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.url, self.model, self.timeout = urlunsplit(parts._replace(path=path)), model, timeout
        self._key = key
        # A proxy would read the key of a plain request, and cannot reach this machine's loopback anyway.
        self._direct = parts.hostname if _loopback(parts.hostname) else None

    def ask(self, system: str, user: str) -> str:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._post(messages)
            except _Busy as busy:
                wait = 2**attempt if busy.wait is None else busy.wait
                if wait > LONGEST_WAIT:
                    raise
                time.sleep(wait)
        return self._post(messages)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As `auth`, since requests lets ~/.netrc replace a plain header."""
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _post(self, messages: list[dict[str, str]]) -> str:
        deadline, body = time.monotonic() + self.timeout, b""
        try:
            with requests.post(
                self.url,
                json={"model": self.model, "messages": messages},
                auth=self._sign if self._key else None,
                proxies={"no_proxy": self._direct} if self._direct else None,
                timeout=self.timeout,
                allow_redirects=False,
                stream=True,
            ) as response:
                _check_status(response)
                while chunk := response.raw.read1(1 << 16, decode_content=True):
                    body += chunk
                    if len(body) > LARGEST_REPLY:
                        raise NoAnswer("the reply is over 1 MiB")
                    if time.monotonic() > deadline:
                        raise requests.Timeout
        except (requests.RequestException, HTTPError) as error:
            if time.monotonic() >= deadline:
                raise NoAnswer(f"no whole reply within {self.timeout:g} s; raise --timeout") from error
            raise NoAnswer(f"the request failed ({type(error).__name__}); check --endpoint") from error
        return _content(body)


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    if status in _BUSY:
        busy = _Busy(f"the endpoint answered HTTP {status}; try again later")
        after = response.headers.get("Retry-After", "")
        busy.wait = int(after) if after.isdecimal() else None
        raise busy
    if status != 200:
        raise NoAnswer(f"the endpoint answered HTTP {status}; check --endpoint, --model and the API key")


def _content(body: bytes) -> str:
    try:
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except (msgspec.DecodeError, UnicodeDecodeError, IndexError, RecursionError) as error:
        raise NoAnswer("the reply is not a chat completion") from error
    if choice.finish_reason in ("length", "content_filter"):
        raise NoAnswer("the reply was cut short")
    return choice.message.content


def _loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
