"""Run the gates, and put each one's evidence before the review panel."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError
from gate.judge.conclusion import conclude
from gate.paths import shown
from gate.pipeline import DEFAULT_GATE_FILE, gates, rules
from gate.pipeline.session import Context, Found, opened
from gate.proofs import reviews
from gate.review import panel
from gate.review.chat import Chat
from gate.spec.gate import GateFile
from gate.spec.options import RunOptions

DOCUMENT_CHARACTERS = 20_000


class Round(Struct, frozen=True):
    file: str
    reviews: list[reviews.Review]
    objections: list[str]


def convene(options: RunOptions, context: Context, chat: Chat) -> Iterator[Round]:
    """Gates that share their evidence share a round."""
    ran: list[gates.Ran] = []
    with opened(context) as session:

        def judge(file: GateFile, label: str | None) -> Found:
            found, ran[:] = gates.run_all(session, file, options, label)
            return found

        verdict = rules.decide(session.workspace, options, options.config or DEFAULT_GATE_FILE, judge).verdict
    provers = [(one.judged, one.prover) for one in ran if one.prover]
    if len(provers) < len(ran):
        raise GateError(f"there is nothing to review yet: {verdict.reason}")
    for key in dict.fromkeys((prover.subject.source, prover.evidence) for _, prover in provers):
        group = [(judged, prover) for judged, prover in provers if (prover.subject.source, prover.evidence) == key]
        # The review's own proof would tell each reviewer what the others found.
        unreviewed = [replace(one, proofs=tuple(p for p in one.proofs if p.name != "review")) for one, _ in group]
        documents = [path for _, prover in group for path in (*prover.documents, *(m.path for m in prover.models))]
        dossier = {
            "verdict": replace(conclude(unreviewed, options), power=None, changes=()),
            "rules": {judged.name: [prover.subject.rules, prover.policy] for judged, prover in group},
            "files": {
                shown(path, context.root): path.read_text(encoding="utf-8", errors="replace")[:DOCUMENT_CHARACTERS]
                for path in documents
            },
        }
        specialities = list(dict.fromkeys(name for _, prover in group for name in prover.specialities))
        before, evidence = group[0][1].panel, key[1]
        new = panel.convene(chat, before, specialities, evidence, dossier)
        panel.record(before, new)
        standing = reviews.objections(replace(before, current=(*before.current, *new)), [evidence])
        yield Round(shown(before.path, context.root), new, standing)
