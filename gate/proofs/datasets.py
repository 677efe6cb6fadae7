"""The data are those that the gate file pins."""

from gate.errors import NotComparable, listing
from gate.git import digests
from gate.judge.judged import Judged
from gate.paths import confine
from gate.proofs.content import content_pin
from gate.proofs.subject import Subject

NAME = "datasets"


def prove(subject: Subject, judged: Judged) -> Judged:
    pins, root = subject.policy.datasets or {}, subject.workspace.root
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
                f"`suregate digest` prints, in a pull request with the label `{subject.policy.label}`."
            )
    return judged.shown(NAME, f"{listing(pins)}: as pinned.")
