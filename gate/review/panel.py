"""Convene model reviewers: one independent request for each speciality."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from typing import Annotated, Literal

import jinja2
import msgspec

from gate.errors import GateError
from gate.files import write_whole
from gate.proofs import reviews
from gate.proofs.reviews import Concern, Panel, Review, Severity
from gate.review.chat import Chat, NoAnswer
from gate.spec import yaml_text

_FENCE = re.compile(r"(?:<think>.*?</think>)?\s*(?:```(?:json)?(.*)```|(.*))", re.DOTALL)


class _Found(msgspec.Struct):
    severity: Severity
    text: Annotated[str, msgspec.Meta(min_length=1, max_length=4000)]


class _Reply(msgspec.Struct):
    decision: Literal["approve", "reject"]
    findings: Annotated[list[_Found], msgspec.Meta(max_length=30)]


def convene(
    chat: Chat, panel: Panel, specialities: Sequence[str], evidence: str, dossier: Mapping[str, object]
) -> list[Review]:
    """Each reviewer sees its own earlier rounds with their answers, and nothing of the others'."""
    round_ = reviews.next_round(panel.reviews)

    def invite(speciality: str) -> Review:
        own = {review.round: review for review in reversed(panel.reviews) if review.speciality == speciality}
        material = {**dossier, "your_earlier_rounds": [own[number] for number in sorted(own)]}
        blank = Review(
            speciality=speciality,
            round=round_,
            evidence=evidence,
            reviewer=chat.model,
            model_written=True,
            decision="none",
        )
        try:
            reply = _reply(chat.ask(brief(speciality), msgspec.json.encode(material).decode()))
        except NoAnswer as error:
            return msgspec.structs.replace(blank, note=str(error))
        findings = tuple(Concern(severity=found.severity, text=found.text) for found in reply.findings)
        return msgspec.structs.replace(blank, decision=reply.decision, findings=findings)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(invite, specialities))


def brief(speciality: str) -> str:
    template = files("gate.templates").joinpath("review_brief.j2").read_text(encoding="utf-8")
    return jinja2.Environment(trim_blocks=True).from_string(template).render(speciality=speciality)


def record(panel: Panel, new: Sequence[Review]) -> None:
    """Append to the file's own text where its layout allows, which keeps the comments in it."""
    name = str(panel.path)
    old = panel.path.read_bytes() if panel.path.exists() else b""
    wanted = (*(reviews.parse(old, name) if old else ()), *new)
    text = old.decode("utf-8-sig")
    if item := re.search(r"^( *)- ", text, re.MULTILINE):
        appended = f"{text.rstrip()}\n{textwrap.indent(_dump(new), item[1])}"
        with suppress(GateError):
            if reviews.parse(appended.encode(), name) == wanted:
                write_whole(panel.path, appended)
                return
    write_whole(panel.path, f"format: {reviews.FORMAT}\nreviews:\n{_dump(wanted)}")


def _dump(entries: Sequence[Review]) -> str:
    plain = msgspec.json.decode(msgspec.json.encode(entries))
    kept = [{key: value for key, value in entry.items() if value is not None} for entry in plain]
    return yaml_text.dump(kept)


def _reply(content: str) -> _Reply:
    """The reply must be the JSON object and no more: one that merely quotes an approval is none."""
    found = _FENCE.fullmatch(content.strip())
    try:
        return msgspec.json.decode((found[1] or found[2] or "") if found else content, type=_Reply)
    except (msgspec.DecodeError, RecursionError) as error:
        raise NoAnswer("the reply is not the JSON object that was asked for") from error
