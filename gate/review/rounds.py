"""Run the gates, and put each one's evidence before the review panel."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from gate import engine
from gate.errors import GateError
from gate.judge.conclusion import Frame, conclude
from gate.paths import shown
from gate.proofs import reviews
from gate.review import panel
from gate.review.chat import Chat
from gate.session import Context, opened
from gate.spec.ask import Ask

DOCUMENT_CHARACTERS = 20_000


class Round(Struct, frozen=True):
    file: str
    reviews: list[reviews.Review]
    objections: list[str]


def convene(ask: Ask, context: Context, chat: Chat) -> Iterator[Round]:
    """Gates that share their evidence share a round."""
    with opened(ask, context) as session:
        ruling = engine.rule(session)
        proved = [(ran.judged, ran.subject) for ran in ruling.gates if ran.subject]
        if len(proved) < len(ruling.gates):
            raise GateError(f"there is nothing to review yet: {ruling.verdict(ask).reason}")
        keys = dict.fromkeys((subject.source, subject.digest) for _, subject in proved)
    for source, evidence in keys:
        group = [(judged, one) for judged, one in proved if (one.source, one.digest) == (source, evidence)]
        # The review's own proof would tell each reviewer what the others found.
        unreviewed = [replace(one, proofs=tuple(p for p in one.proofs if p.name != reviews.NAME)) for one, _ in group]
        documents = [path for _, one in group for path in (*one.documents, *(model.path for model in one.models))]
        dossier = {
            "verdict": replace(conclude(unreviewed, Frame()), power=None, changes=(), looks=()),
            "rules": {judged.name: [one.rules, one.policy] for judged, one in group},
            "files": {
                shown(path, context.root): path.read_text(encoding="utf-8", errors="replace")[:DOCUMENT_CHARACTERS]
                for path in documents
            },
        }
        specialities = dict.fromkeys(name for _, one in group for name in one.policy.reviewers or reviews.SPECIALITIES)
        before = reviews.panel_of(group[0][1])
        new = panel.convene(chat, before, list(specialities), evidence, dossier)
        panel.record(before, new)
        standing = reviews.objections(replace(before, current=(*before.current, *new)), [evidence])
        yield Round(shown(before.path, context.root), new, standing)
