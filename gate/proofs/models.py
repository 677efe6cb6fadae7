"""Model manifests: what each trained model says of itself."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from gate.errors import GateError
from gate.formats.json_file import read_json
from gate.git import digests
from gate.paths import confine, shown
from gate.sources.globs import walk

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

    def has_weights(self, digest: str) -> bool:
        if self.weights:
            return self.weights == bare(digest)
        return any(digests.pin(file) == f"sha256:{bare(digest)}" for file in digests.members(self.path.parent))


def read(pattern: str, source: Path, root: Path) -> list[Model]:
    paths = [] if Path(pattern).is_absolute() else sorted(filter(Path.is_file, walk(pattern, source, hidden=True)))
    if not paths:
        raise GateError(f"no model manifest matches {shown(source / pattern, root)}. Correct `provenance: models`.")
    confine(paths, root)
    return [_model(path) for path in paths]


def bare(digest: str) -> str:
    return digest.lower().rpartition(":")[2]


def _model(path: Path) -> Model:
    stated = read_json(path, Stated, fix=FIX)
    whole = digests.value_digest(read_json(path, dict[str, Any], fix=FIX))
    return Model(stated.id or path.parent.name, path, stated, whole)
