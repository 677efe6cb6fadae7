"""`suregate manifest`."""

from pathlib import Path

import click

from gate.lerobot import training_run
from gate.proofs.confounds import FIELDS, spelled
from gate.reports.escape import plain


@click.command("manifest")
@click.argument("run_dir", type=click.Path(exists=True, path_type=Path))
@click.option("--policy-id", metavar="ARM", help="The arm's name in the results.  [default: the policy's type]")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="[default: RUN_DIR/manifest.json]")
def command(run_dir: Path, policy_id: str | None, out: Path | None) -> int:
    """Record what a LeRobot run was trained on.

    RUN_DIR is a run's output folder, one of its checkpoints, or a train_config.json. `diff` and `--manifests` read
    the manifest.

    \b
    Example:
      suregate manifest outputs/train/act --policy-id act
    """
    described, config = training_run.describe(run_dir, policy_id)
    out = out or (run_dir if run_dir.is_dir() else run_dir.parent) / "manifest.json"
    stored = training_run.store(described, out)
    click.echo(plain(f"Wrote {out} from {config}"))
    for field in ("policy_id", *FIELDS):
        click.echo(plain(f"  {field:<22}{spelled(getattr(stored, field))}"))
    return 0
