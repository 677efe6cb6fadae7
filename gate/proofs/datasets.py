"""The data are those that the gate file or the plan pins."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from gate.errors import NotComparable, listing
from gate.formats.json_file import read_json
from gate.git import digests
from gate.paths import confine, shown
from gate.proofs.content import content_digest, content_pin
from gate.proofs.models import bare


class _FreshTest(Struct):
    digest: str | None = None


class _Dataset(Struct):
    fresh_test: _FreshTest | None = None
    digests: dict[str, str] = {}


class _Plan(Struct):
    dataset: _Dataset | None = None


def verify_pins(pins: Mapping[str, str], root: Path, label: str) -> str:
    for name, pinned in pins.items():
        path = root / name
        pin = content_pin if pinned.startswith("content-") else digests.pin
        confine([path], root)
        if not path.exists():
            raise NotComparable(f"{name} is pinned as {pinned}, but it is not here. Fetch it before the gate runs.")
        confine((file for file in digests.members(path) if file.is_symlink()), root)
        found = pin(path)
        if found != pinned.lower() and pin(path, lf=True) != pinned.lower():
            raise NotComparable(
                f"{name} is not the pinned data: expected {pinned}, found {found}. Restore it; or pin what "
                f"`suregate digest` prints, in a pull request with the label `{label}`."
            )
    return f"{listing(pins)}: as pinned."


def verify_planned(plan: Path, split: Path, root: Path) -> str:
    dataset = read_json(plan, _Plan, fix="Correct the plan's `dataset`.").dataset or _Dataset()
    planned = dataset.fresh_test.digest if dataset.fresh_test else dataset.digests.get(split.name)
    if not planned:
        raise NotComparable(
            f"{shown(plan, root)} pins no digest for {split.name}. Before training, put what `suregate digest "
            f'--content` prints under `dataset.fresh_test.digest` or `dataset.digests["{split.name}"]`.'
        )
    found = content_pin(split)
    if bare(planned) not in (content_digest(split), content_digest(split, lf=True)):
        raise NotComparable(
            f"{shown(split, root)} is not the split that {shown(plan, root)} pins: expected the content digest "
            f"{bare(planned)}, found {bare(found)}. Generate the planned split, and predict on it."
        )
    return f"{split.name} has the content digest that {plan.name} pins."
