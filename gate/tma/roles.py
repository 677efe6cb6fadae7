"""Which model plays which part in G1 and G2."""

from functools import cached_property
from pathlib import Path

from msgspec import Struct

from gate.errors import GateError, listing
from gate.formats.json_file import read_json

BASELINES = ("naive", "classical")


class _Config(Struct, frozen=True):
    model_kind: str = ""
    shuffle_labels: bool = False


class _Manifest(Struct):
    id: str = ""
    config: _Config = _Config()


ROLES = {
    "instantaneous": _Config("instantaneous"),
    "time_late": _Config("time_late"),
    "causal_cnn": _Config("causal_cnn"),
    "mlp": _Config("mlp"),
    "shuffled": _Config("instantaneous", shuffle_labels=True),
}


class Cast:
    """The models of an experiment folder. One whose manifest fits no role is scored, but not judged."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "models"
        self.paths = tuple(sorted(self._folder.glob("*/manifest.json")))

    @cached_property
    def _configs(self) -> list[tuple[str, _Config]]:
        manifests = {path: read_json(path, _Manifest, fix="Write the manifest again.") for path in self.paths}
        return [(manifest.id or path.parent.name, manifest.config) for path, manifest in manifests.items()]

    def model(self, role: str) -> str:
        """The id of the one model that has the role."""
        wanted = ROLES[role]
        ids = [model for model, config in self._configs if config == wanted]
        if len(ids) != 1:
            raise GateError(
                f"{self._folder} must hold exactly one */manifest.json whose config has model_kind {wanted.model_kind} "
                f"and shuffle_labels {str(wanted.shuffle_labels).lower()}; found {listing(ids) or 'none'}. "
                "Keep one model for each role."
            )
        if sum(model == ids[0] for model, _ in self._configs) > 1 or ids[0] in BASELINES:
            raise GateError(f"{self._folder}: the id '{ids[0]}' names two estimators. Give each model its own.")
        return ids[0]

    def arm(self, estimator: str) -> str:
        """What checks call an estimator: its role, if it has one."""
        return next((role for role, config in ROLES.items() if (estimator, config) in self._configs), estimator)
