from pathlib import Path
from typing import Any

import click

from gate.cli.answer import answer, judged
from gate.cli.options import flags, format_flag, out_flag
from gate.cli.storing import Storing
from gate.spec import ask
from gate.spec.options import RUN


@click.command("run", cls=Storing)
@click.argument("gate", required=False)
@flags(RUN)
@format_flag
@out_flag
def command(gate: str | None, format: str, out: Path | None, **options: Any) -> int:
    """Run a gate of a gate file, or all of them in order.

    \b
    Example:
      suregate run G1 --config .github/gate.yml --out build/gate
    """
    return answer(lambda: judged(ask.to_run({"gate": gate, **options}), out), format)
