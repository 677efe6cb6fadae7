"""`suregate digest`."""

import json
import os
import re
from pathlib import Path

import click

from gate.errors import GateError
from gate.git import digests
from gate.proofs.content import content_pin


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--content", is_flag=True, help="Leave out the header of an f32pack or NDJSON file, as a plan does.")
def command(paths: tuple[Path, ...], content: bool) -> int:
    """Print the line that pins a file or folder under `provenance: datasets:`.

    \b
    Example:
      suregate digest data/test.jsonl
    """
    for path in paths:
        if not digests.members(path):
            raise GateError(f"{path}: the folder is empty. Fetch the data first.")
        name = Path(os.path.relpath(path)).as_posix()
        key = name if re.fullmatch(r"[A-Za-z_][\w-]*[./][\w./-]+", name) else json.dumps(name)
        click.echo(f'{key}: "{content_pin(path) if content else digests.pin(path)}"')
    return 0
