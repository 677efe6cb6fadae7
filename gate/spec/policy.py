"""The `provenance:` section of a gate file."""

from typing import Annotated

from msgspec import Meta, Struct, structs

CHANGE_LABEL = "gate-change"

Text = Annotated[str, Meta(min_length=1)]
Pin = Annotated[str, Meta(pattern=r"^(content-)?sha256:[0-9a-fA-F]{64}$")]


class Policy(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """The proofs that a gate demands of its evidence.

    `datasets` and `covers` are relative to the working folder; the other paths, to the source.
    """

    datasets: dict[Text, Pin] | None = None
    """Files and folders, each with the digest that `suregate digest` prints."""
    clean_tree: bool | None = None
    same_rows: bool | None = None
    covers: tuple[Text, ...] | None = None
    """The paths whose change makes the results stale."""
    models: Text | None = None
    """A glob of model manifests, each with `git_commit`, `git_dirty` and perhaps `id` and `weights_digest`."""
    decision: Text | None = None
    """A file that each model's training commit must already hold, as it is now."""
    plan: Text | None = None
    """Like `decision`, and it pins the split's content digest."""
    split: Text | None = None
    """The test data. By default the evidence's own truth file, else the only entry of `datasets`."""
    single_use: bool | None = None
    reviewers: tuple[Text, ...] | None = None
    """The specialities of the review panel."""
    require_review: bool | None = None
    change_label: Text | None = None
    """The pull request label that accepts an edit to the gate file or a baseline."""


def merged(*policies: Policy | None) -> Policy:
    """Each key from the last policy that sets it."""
    keys = [structs.asdict(policy) for policy in policies if policy]
    return Policy(**{key: value for given in keys for key, value in given.items() if value is not None})
