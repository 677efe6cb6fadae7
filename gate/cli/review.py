"""`suregate review`."""

import os
from pathlib import Path
from typing import Any

import click

from gate.cli.options import flags
from gate.reports.escape import plain
from gate.spec.options import RUN

KEY = "SUREGATE_REVIEW_KEY"


@click.command("review")
@click.argument("gate", required=False)
@click.option("--endpoint", required=True, metavar="URL", help="The base URL of an OpenAI-compatible chat API.")
@click.option("--model", required=True, metavar="NAME", help="The model that reviews.")
@click.option("--timeout", type=click.FloatRange(0.01, 3600), default=300, show_default=True, help="Seconds per reply.")
@flags(RUN, "config", "preset", "source", "truth")
def command(endpoint: str, model: str, timeout: float, **options: Any) -> int:
    """Have a language model review a gate's verdict, once for each speciality, and add a round to review.yml.

    It sends the verdict, the rules, the plan, the decision and the model manifests, and no result file. The API key
    is read from SUREGATE_REVIEW_KEY. Exit codes: 0 no objection stands, 2 one does, 4 a reviewer gave no answer.

    \b
    Example:
      suregate review G1 --endpoint http://localhost:8000/v1 --model my-model
    """
    from gate.review.chat import Chat
    from gate.review.rounds import convene
    from gate.session import Context
    from gate.spec.ask import to_run

    chat = Chat(endpoint, model, key=os.environ.get(KEY, "").strip(), timeout=timeout)
    code = 0
    for held in convene(to_run(options), Context(root=Path.cwd()), chat):
        for review in held.reviews:
            click.echo(
                plain(f"{review.speciality}: {f'no answer, since {review.note}' if review.note else review.decision}")
            )
            for finding in review.findings:
                click.echo(plain(f"  {finding.severity}: {finding.text}"))
        standing = f"Objections that stand: {len(held.objections)}." if held.objections else "No objection stands."
        click.echo(plain(f"Added model-written round {held.reviews[0].round} to {held.file}; commit it. {standing}"))
        code = max(code, 4 * any(review.note for review in held.reviews), 2 * bool(held.objections))
    return code
