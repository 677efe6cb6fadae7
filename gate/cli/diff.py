"""`suregate diff`."""

from pathlib import Path

import click
from msgspec import structs

from gate.lerobot import training_run
from gate.proofs import confounds
from gate.reports.escape import plain, visible

MANIFEST = click.Path(exists=True, path_type=Path)


@click.command("diff")
@click.argument("manifest_a", type=MANIFEST)
@click.argument("manifest_b", type=MANIFEST)
@click.option("--expect-change", multiple=True, metavar="FIELD", help="A field that is meant to differ. Repeatable.")
def command(manifest_a: Path, manifest_b: Path, expect_change: tuple[str, ...]) -> int:
    """Say whether two training runs are comparable.

    Exits 3 on a confound: other data, other normalisation, or a 2x gap in samples seen.

    \b
    Example:
      suregate diff runs/act/manifest.json runs/smolvla/manifest.json
    """
    expected = confounds.declared(expect_change)
    first, second = training_run.load(manifest_a), training_run.load(manifest_b)
    if first.policy_id == second.policy_id:
        first = structs.replace(first, policy_id=str(manifest_a))
        second = structs.replace(second, policy_id=str(manifest_b))
    proof = confounds.judge(first, second, expected)
    click.echo(plain(f"{proof.result}: {proof.detail}") + "\n")
    rows = [("field", "class", visible(first.policy_id), visible(second.policy_id))]
    for each in confounds.differences(first, second, expected):
        values = ("-" if value is None else visible(confounds.spelled(value)) for value in (each.first, each.second))
        rows.append(
            (each.field, f"{each.kind} {each.ratio:.1f}x" if each.ratio else each.kind, next(values), next(values))
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo(plain("  ".join(map(str.ljust, row, widths)).rstrip()))
    return proof.result.exit_code
