"""The test split is the one that the plan pinned before training."""

from msgspec import Struct

from gate.errors import NotComparable
from gate.formats.json_file import read_json
from gate.judge.judged import Judged
from gate.paths import shown
from gate.proofs.content import content_digest, content_pin
from gate.proofs.models import bare
from gate.proofs.subject import Subject

NAME = "planned-split"


class _FreshTest(Struct):
    digest: str | None = None


class _Dataset(Struct):
    fresh_test: _FreshTest | None = None
    digests: dict[str, str] = {}


class _Plan(Struct):
    dataset: _Dataset | None = None


def prove(subject: Subject, judged: Judged) -> Judged:
    plan, root = subject.source / str(subject.policy.plan), subject.workspace.root
    if not plan.is_file():
        return judged
    split = subject.split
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
    return judged.shown(NAME, f"{split.name} has the content digest that {plan.name} pins.")
