"""Which folder a gate judged, and who chose it. A stale pointer would otherwise pass an old experiment off as new."""

from msgspec.structs import replace

from gate.judge.judged import Judged
from gate.paths import shown
from gate.proofs.subject import Subject
from gate.sources.folder import POINTER, pointer

NAME = "origin"


def prove(subject: Subject, judged: Judged) -> Judged:
    root = subject.workspace.root
    if subject.session.ask.options.source:
        chooser = "--source or the `source` input"
    elif pointer(root):
        chooser = POINTER
    else:
        chooser = f"the gate's `source: {subject.loaded.gate.source}`"
    sentence = f"Gate {judged.name} on {shown(subject.source, root)}, chosen by {chooser}."
    return replace(judged, origins=(*judged.origins, sentence))
