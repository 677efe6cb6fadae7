import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gate.cli.answer import judged
from gate.cli.options import compare_flags, format_flag
from gate.errors import GateError
from gate.files import write_whole
from gate.spec import ask

if TYPE_CHECKING:
    from gate.reports.page import Block, Tone
    from gate.verdict import Verdict

REPORT = "report.html"


@click.command("report")
@click.argument("results", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "-o",
    "--out",
    default=REPORT,
    show_default=True,
    type=click.Path(readable=False),
    help="An .html file, or a folder for report.html and verdict.json.",
)
@click.option("--modelcard", type=click.Path(dir_okay=False, path_type=Path), help="Also write a model card.")
@click.option("--task", default="unknown", metavar="NAME", help="What was evaluated, for the model card.")
@click.option("--task-type", default="other", metavar="TAG", help="The Hub's kind of task, such as robotics.")
@click.option("--dataset", metavar="DATASET", help="Add `suregate lint` findings. They never change the exit code.")
@click.option("--wandb", metavar="[ENTITY/]PROJECT/RUN_ID", help="Log the verdict and the report to this W&B run.")
@click.option("--wandb-dry-run", is_flag=True, help="Print what --wandb would log, and send nothing.")
@format_flag
@compare_flags
def command(
    results: tuple[str, ...],
    *,
    out: str,
    modelcard: Path | None,
    task: str,
    task_type: str,
    dataset: str | None,
    wandb: str | None,
    wandb_dry_run: bool,
    format: str,
    **options: Any,
) -> int:
    """Write a verdict as one offline HTML file, and exit with its code.

    RESULTS are files or globs as for `compare`, or one stored verdict.json.

    \b
    Examples:
      suregate report "eval/*.json" --baseline production -o report.html
      suregate report out/verdict.json --modelcard MODEL_CARD.md
    """
    from msgspec.structs import replace

    from gate.reports import html, renderers
    from gate.reports import wandb as tracking
    from gate.reports.escape import plain

    page, folder = _places(out)
    if modelcard:
        _refuse_to_replace(modelcard, page)
    target = None if wandb is None else tracking.Target.parse(wandb)
    if target and not wandb_dry_run:
        tracking.require_client()
    findings = [] if dataset is None else [_lint(dataset)]
    verdict = _verdict(results, folder, options)
    files = {REPORT: page}
    write_whole(page, html.render(verdict, findings))
    if modelcard:
        from gate.reports.modelcard import render

        write_whole(modelcard, render(verdict, task=task, task_type=task_type))
        files["MODEL_CARD.md"] = modelcard
    renderers.show(verdict if options["by_task"] or format == "json" else replace(verdict, tasks=()), format)
    click.echo(plain(f"Wrote {' and '.join(map(str, files.values()))}."), err=True)
    if wandb_dry_run:
        click.echo(f"\n{tracking.dry_run(verdict, files)}", err=format != "text")
    elif target:
        tracking.log(verdict, target, files)
    return verdict.exit_code


def _places(out: str) -> tuple[Path, Path | None]:
    """The report's file, and the folder for the verdict if there is one."""
    path = Path(out)
    if path.is_dir() or out.endswith(("/", "\\")) or not (path.suffix or path.exists()):
        return path / REPORT, path
    if path.suffix.lower() not in (".html", ".htm"):
        raise GateError(f"-o is {out}, but the report is HTML. Name an .html file, or a folder with a final slash.")
    return path, None


def _refuse_to_replace(card: Path, page: Path) -> None:
    from gate.reports.modelcard import MARK

    if card.resolve() == page.resolve():
        raise GateError(f"-o and --modelcard both name {card}. Give each its own file.")
    if card.exists() and (not card.is_file() or (card.stat().st_size and MARK.encode() not in card.read_bytes())):
        raise GateError(f"{card} exists, and suregate did not write it. Name another --modelcard, or delete it first.")


def _verdict(results: tuple[str, ...], folder: Path | None, options: dict[str, Any]) -> "Verdict":
    from gate.output import withdraw
    from gate.reports import record

    stored = next((Path(name) for name in results if _is_stored(Path(name))), None)
    if stored is None:
        if folder:
            withdraw(folder)
        return judged(ask.to_compare(results, options | {"by_task": True}), folder)
    flags = [name for name, value in options.items() if value not in (None, ()) and name != "by_task"]
    if flags or len(results) > 1:
        extra = f"--{flags[0].replace('_', '-')}" if flags else "another file"
        raise GateError(f"{stored} is already judged, so {extra} cannot apply. Give it alone, or give result files.")
    return record.load(stored.read_bytes(), str(stored))


def _is_stored(path: Path) -> bool:
    """By its name or its opening, so that a large result file is not read twice."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a long glob
        return False
    if path.name in ("verdict.json", "diagnostic.json"):
        return True
    with path.open("rb") as file:
        return re.match(rb'\W*\{\s*"format"\s*:\s*\d+\s*,\s*"verdict"', file.read(100)) is not None


def _lint(dataset: str) -> "Block":
    from gate.cli.progress import progress_bar
    from gate.lerobot.findings import Severity, tally
    from gate.lerobot.lint import lint
    from gate.reports.page import Block, Row, table

    with progress_bar("Checking the dataset") as progress:
        findings = lint(dataset, progress=progress)
    tones: dict[Severity, Tone] = {
        Severity.ERROR: "fail",
        Severity.WARNING: "inconclusive",
        Severity.SKIPPED: "neutral",
    }
    rows = [
        Row(
            cells=(found.rule_id, found.message, found.location),
            status=severity.value,
            tone=tone,
            remarks=(f"Fix: {found.fix}",) if found.fix else (),
        )
        for severity, tone in tones.items()
        for found in findings
        if found.severity is severity
    ]
    columns, cells = table(("Rule", "Finding", "File"), rows)
    return Block(
        title=f"Dataset {dataset}",
        columns=columns if rows else (),
        rows=cells,
        caption=f"{tally(findings)}. These findings do not affect the verdict.",
    )
