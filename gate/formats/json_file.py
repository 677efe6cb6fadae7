"""A small JSON file, read into a record."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from gate.errors import GateError

T = TypeVar("T")


class BadFile(GateError):
    def __init__(self, path: Path, cause: str, fix: str) -> None:
        super().__init__(f"{path}: {cause}. {fix}")
        self.path, self.cause, self.fix = path, cause, fix


def read_json(path: Path, record: type[T], *, fix: str) -> T:
    """The standard library parses it, since files that Python wrote may hold NaN. `fix` ends the error's message."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), record, strict=False)
    except OSError as error:
        raise BadFile(path, str(error.strerror), fix) from error
    except msgspec.ValidationError as error:
        raise BadFile(path, str(error), fix) from error
    except (ValueError, RecursionError) as error:
        raise BadFile(path, f"not valid JSON ({error})", fix) from error
