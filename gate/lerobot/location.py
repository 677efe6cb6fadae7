"""Where a dataset is: a folder, LeRobot's own store, or the Hugging Face Hub."""

import os
import re
from pathlib import Path

from gate.errors import GateError
from gate.lerobot.structure_rules import VERSIONS

HUB_ID = re.compile(r"(?P<id>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\w[\w./-]*))?", re.ASCII)


def locate(name: str) -> Path:
    """The dataset's folder. `OWNER/NAME[@REVISION]` is an id only if no folder here is called OWNER."""
    path = Path(name)
    if name and path.is_dir():
        return path.parent if path.name == "meta" and (path / "info.json").is_file() else path
    found = HUB_ID.fullmatch(name)
    if not found or Path(path.parts[0]).exists():
        raise GateError(f"{name}: not a folder. Name the one that holds meta/ and data/, or a Hugging Face dataset id.")
    home = Path(os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface")
    recorded = Path(os.environ.get("HF_LEROBOT_HOME") or home / "lerobot") / name
    return recorded if (recorded / "meta").is_dir() else _download(found["id"], found["revision"])


def _loaded(refs: set[str]) -> str | None:
    """LeRobot loads the tag of its format's version, which may lag behind the default branch."""
    return next((version for version in reversed(VERSIONS) if version in refs), None)


def _download(repo_id: str, revision: str | None) -> Path:
    try:
        from huggingface_hub import list_repo_refs, snapshot_download
    except ImportError as error:
        raise GateError(
            f"{repo_id}: not a folder. To read it from the Hugging Face Hub, install the `hub` extra (huggingface-hub)."
        ) from error
    try:
        if revision is None:
            refs = list_repo_refs(repo_id, repo_type="dataset")
            revision = _loaded({ref.name for ref in (*refs.branches, *refs.tags)})
        return Path(
            snapshot_download(repo_id, repo_type="dataset", revision=revision, allow_patterns=["meta/*", "data/*"])
        )
    except Exception as error:  # Its HTTP client, and so the errors' base class, differs between versions.
        cause = str(error).strip().partition("\n")[0]
        raise GateError(
            f"{repo_id}: not a folder, and the Hugging Face Hub did not supply it ({cause}). "
            "Check the id, and set HF_TOKEN for a private dataset."
        ) from error
