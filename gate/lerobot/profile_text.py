"""A profile as text. Every line is marked, so that none can be quoted as settled."""

from gate.lerobot.modes import ALPHA
from gate.lerobot.profile import Embedding, Profile, ProfileSettings

MARK = "[provisional]"
MANY_DIMENSIONS = 20
ROW = "{:<18}{:>8}{:>10}{:>10}{:>12}{:>10}"


def as_text(found: Profile, settings: ProfileSettings) -> str:
    lines = [
        *_answer(found),
        f"{found.frames:,} frames, k = {settings.k}, block radius {settings.block_radius}, "
        f"{settings.permutations} permutations",
        ROW.format("embedding", "anchors", "AMR (L2)", "MAD (L1)", "multimodal", "eff. dim"),
        *map(_row, found.readings),
        *(
            f"{each.embedding} has over {MANY_DIMENSIONS} effective dimensions, so its neighbours are not near."
            for each in found.readings
            if each.dimension > MANY_DIMENSIONS
        ),
        "This holds for these embeddings, without images. It predicts no success rate and recommends no architecture.",
    ]
    return "\n".join(f"{MARK} {line}" for line in lines)


def _answer(found: Profile) -> list[str]:
    if found.refusal:
        return [f"INSUFFICIENT EVIDENCE: {found.refusal}."]
    amrs, shares = sorted(each.amr for each in found.readings), sorted(each.multimodal for each in found.readings)
    return [
        f"BOUND: the state leaves up to {amrs[-1]:.1%} of the actions' variance open.",
        f"{'Competing actions found' if found.multimodal else 'No sign of competing actions'}: "
        f"{shares[0]:.1%} to {shares[-1]:.1%} of neighbourhoods split in two, where chance gives about {ALPHA:.0%}.",
    ]


def _row(each: Embedding) -> str:
    figures = (
        ["-"] * 4 if each.unusable else [each.anchors, f"{each.amr:.3f}", f"{each.mad:.3f}", f"{each.multimodal:.1%}"]
    )
    return ROW.format(each.embedding, *figures, f"{each.dimension:.1f}")
