"""What the parts of one step share."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from msgspec import Struct

from gate.github.inputs import Inputs
from gate.github.runner import annotation

if TYPE_CHECKING:
    from gate.github.rest import Api


class Step(Struct, frozen=True):
    inputs: Inputs
    environment: Mapping[str, str]
    log: Callable[[str], None]

    @property
    def attempt(self) -> int:
        return int(self.environment.get("GITHUB_RUN_ATTEMPT") or 1)

    @property
    def repository_url(self) -> str:
        return f"{self.environment['GITHUB_API_URL'].rstrip('/')}/repos/{self.environment.get('GITHUB_REPOSITORY')}"

    def api(self) -> "Api":
        from gate.github.rest import Api, Refused

        if not self.inputs["token"]:
            raise Refused("the input 'token' is empty")
        if not self.environment.get("GITHUB_API_URL"):
            raise Refused("GITHUB_API_URL is not set")
        return Api(self.environment["GITHUB_API_URL"], self.inputs["token"])

    def warn(self, message: str) -> None:
        self.log(annotation("warning", "suregate", message))
