"""The `provenance:` section of a gate file."""

from typing import Annotated

from msgspec import Meta, structs

from gate.spec.fields import Name, Section, option

CHANGE_LABEL = "gate-change"

Pin = Annotated[str, Meta(pattern=r"^(content-)?sha256:[0-9a-fA-F]{64}$")]
Names = tuple[Name, ...]


class Policy(Section, frozen=True, kw_only=True):
    """The proofs that a gate demands of its evidence.

    `datasets` and `covers` are relative to the working folder; the other paths, to the source.
    """

    covers: Annotated[Names | None, option("A path that the results depend on; `!PATH` leaves one out.", "PATH")] = None
    manifests: Annotated[Names | None, option("Training manifests; confounded arms are refused.", "GLOB")] = None
    expect_change: Annotated[Names | None, option("A setting or manifest field that is meant to differ.", "NAME")] = (
        None
    )
    datasets: Annotated[
        dict[Name, Pin] | None, option("Data to pin, with the digest that `suregate digest` prints.", "PATH=DIGEST")
    ] = None
    clean_tree: Annotated[bool | None, option("Refuse a working tree with uncommitted changes.")] = None
    same_rows: Annotated[bool | None, option("Refuse arms that do not all have the same items.")] = None
    models: Annotated[Name | None, option("Model manifests, each with the commit that trained it.", "GLOB")] = None
    decision: Annotated[Name | None, option("A file that was committed before the models were trained.", "FILE")] = None
    plan: Annotated[
        Name | None, option("Like the decision, and it pins the split's content.", "FILE", name="split_plan")
    ] = None
    split: Annotated[Name | None, option("The test data, if not the only pinned dataset.", "PATH")] = None
    single_use: Annotated[bool | None, option("Let each test split decide once.")] = None
    reviewers: Annotated[Names | None, option("A speciality of the review panel.", "NAME")] = None
    require_review: Annotated[bool | None, option("Hold back a pass until every speciality has reviewed.")] = None
    change_label: Annotated[
        Name | None, option(f"The label that accepts an edit of the gate, if not `{CHANGE_LABEL}`.", "LABEL")
    ] = None

    @property
    def label(self) -> str:
        return self.change_label or CHANGE_LABEL


def merged(*policies: Policy | None) -> Policy:
    """Each key from the last policy that sets it."""
    keys = [structs.asdict(policy) for policy in policies if policy]
    return Policy(**{key: value for given in keys for key, value in given.items() if value is not None})
