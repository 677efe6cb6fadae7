"""`suregate plan`."""

import shlex
from pathlib import Path
from typing import Any

import click
import msgspec

from gate.cli.options import flags
from gate.errors import GateError
from gate.planning.inquiry import PLAN, RULE
from gate.planning.sentences import sentences
from gate.planning.sizes import Plan, plan
from gate.reports.escape import plain
from gate.spec.options import arguments, checked
from gate.wording import count

FORMATS = click.Choice(["text", "json"], case_sensitive=False)


@click.command("plan")
@click.argument("results", nargs=-1, type=click.Path(readable=False))
@flags(PLAN)
@click.option("--floor", metavar="FLOOR", help="The same as --min-lower-bound.")
@click.option("--hypothesis", default="", help="What is expected, in words, for the stored plan.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Store the plan for `compare --plan`.")
@click.option("--format", "form", type=FORMATS, default="text", help="What to print.")
@click.option("--fast", is_flag=True, hidden=True, expose_value=False)
def command(
    results: tuple[str, ...], floor: str | None, hypothesis: str, out: Path | None, form: str, **given: Any
) -> int:
    """Say how many items or repeats a comparison needs, or what a budget can decide.

    Describe the suite with --p0, with pilot RESULTS or with a --history, and give the flags that `compare` will get.

    \b
    Examples:
      suregate plan --p0 0.35 --mde 0.35 --out plan.json
      suregate plan "eval/*.json" --baseline production
    """
    if floor and given["min_lower_bound"]:
        raise GateError("--min-lower-bound and --floor say the same thing. Keep one.")
    if out and (given["history"] or given["history_branch"]):
        raise GateError("a stored plan is for fresh runs of both arms, not a recorded baseline. Leave out --out.")
    found = plan(results, given | {"min_lower_bound": floor or given["min_lower_bound"]})
    lines = list(sentences(found))
    if out:
        items, repeats = found.size
        size = count(items, "item") + (f" with {count(repeats, 'repeat')}" if repeats else "")
        lines.append(f"Wrote {out} ({_register(found, hypothesis, out)}). Commit it before the run.")
        lines.append(f"It holds each arm to {size}, and `compare` to: {_compare_flags(found, out)}")
    as_json = msgspec.json.format(msgspec.json.encode(found), indent=2).decode()
    click.echo(as_json if form == "json" else "\n".join(map(plain, lines)))
    return 0


def _compare_flags(found: Plan, out: Path) -> str:
    rule = checked(PLAN, {name: getattr(found.question, name) for name in RULE})
    return shlex.join([*arguments(PLAN, rule, []), "--plan", str(out)])


def _register(found: Plan, hypothesis: str, out: Path) -> str:
    from gate.formats.json_file import read_json
    from gate.proofs import plans

    if out.is_file() and out.stat().st_size:
        read_json(out, plans.Registration, fix="It is not a plan, so it was kept. Choose another --out.")
    asked, (items, repeats) = found.question, found.size
    registration = plans.Registration(
        baseline_rate=asked.p0,
        mde=0.0 if asked.mde is None and asked.compares and asked.min_lower_bound is not None else asked.mde,
        power=asked.power if found.budget_power is None else round(found.budget_power, 4),
        planned_n=items,
        repeats=repeats,
        statistic=found.statistic,
        hypothesis=hypothesis,
        arms=found.arms,
        **{name: getattr(asked, name) for name in RULE if name in plans.Registration.__struct_fields__},
    )
    return plans.write(out, registration)
