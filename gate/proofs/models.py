"""Model manifests: what each trained model says of itself."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import Struct, ValidationError, convert

from gate.errors import GateError
from gate.formats.json_file import BadFile, read_json
from gate.git import digests
from gate.git.repository import Repository
from gate.paths import confine, shown
from gate.sources.globs import fits, walk
from gate.verdict import CheckResult, Role

FIX = "Write the model's manifest again."


class Stated(Struct, frozen=True):
    id: str | None = None
    git_commit: str | None = None
    git_dirty: bool | None = None
    weights_digest: str | None = None
    config: Any = None


class Model(Struct, frozen=True):
    name: str
    path: Path
    stated: Stated
    manifest: str
    """The digest of the whole manifest, however it is laid out."""

    @property
    def weights(self) -> str | None:
        return bare(self.stated.weights_digest) if self.stated.weights_digest else None

    @property
    def identity(self) -> str:
        """What stays the same when the model is carried into another experiment."""
        return self.weights or digests.value_digest([self.name, self.stated.git_commit, self.stated.config])

    @property
    def weights_file(self) -> Path:
        """What stands for the weights where the manifest gives no digest: the largest file beside it, or itself."""
        return max(digests.members(self.path.parent), key=lambda file: (file != self.path, file.stat().st_size))

    def has_weights(self, digest: str) -> bool:
        if self.weights:
            return self.weights == bare(digest)
        return any(digests.pin(file) == f"sha256:{bare(digest)}" for file in digests.members(self.path.parent))


def read(pattern: str, source: Path, root: Path) -> list[Model]:
    paths = [] if Path(pattern).is_absolute() else sorted(filter(Path.is_file, walk(pattern, source, hidden=True)))
    if not paths:
        raise GateError(f"no model manifest matches {shown(source / pattern, root)}. Correct `provenance: models`.")
    confine(paths, root)
    return [_read(path) for path in paths]


def at_commit(repository: Repository, commit: str, pattern: str) -> dict[str, list[Model]]:
    """The models that a commit holds, by their source folder. A manifest that cannot be read is left out."""
    depth = len(PurePosixPath(pattern).parts)
    names = [name for name in repository.files(commit) if fits(name, f"**/{pattern}")]
    found: dict[str, list[Model]] = {}
    for name, data in repository.read_all(commit, names).items():
        with suppress(ValueError, RecursionError, ValidationError):
            model = _model(Path(name), convert(json.loads(data), dict[str, Any]))
            found.setdefault("/".join(name.split("/")[:-depth]), []).append(model)
    return found


def deciding(models: Sequence[Model], checks: Sequence[CheckResult], arm_of: Callable[[str], str]) -> list[Model]:
    """The models under test: those that a deciding check names, or else those that no check names."""
    decided = {check.arm for check in checks if check.role is Role.DECIDES}
    named = {name for check in checks for name in (check.arm, check.reference)}
    tested = [model for model in models if arm_of(model.name) in decided]
    return tested or [model for model in models if arm_of(model.name) not in named] or list(models)


def identities_digest(models: Iterable[Model]) -> str:
    return digests.value_digest(sorted(model.identity for model in models))


def manifests_digest(models: Iterable[Model]) -> str:
    return digests.value_digest(sorted(model.manifest for model in models))


def bare(digest: str) -> str:
    return digest.lower().rpartition(":")[2]


def _read(path: Path) -> Model:
    try:
        return _model(path, read_json(path, dict[str, Any], fix=FIX))
    except ValidationError as error:
        raise BadFile(path, str(error), FIX) from error


def _model(path: Path, manifest: dict[str, Any]) -> Model:
    stated = convert(manifest, Stated, strict=False)
    return Model(stated.id or path.parent.name, path, stated, digests.value_digest(manifest))
