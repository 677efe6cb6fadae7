"""`suregate plan`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import msgspec

from gate.planning import Plan, plan
from gate.reports.escape import plain
from gate.wording import count, number


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


@click.command("plan", context_settings={"show_default": True})
@click.option("--p0", type=float, required=True, help="The baseline's success rate; with a floor alone, the arm's.")
@click.option("--mde", type=float, help="The change to detect, added to --p0. Negative for a drop.")
@click.option("--budget", type=int, help="Items per arm: find the change that they can detect.")
@click.option("--noninferiority", "--margin", type=float, metavar="M", help="Plan to rule out a drop of M.")
@click.option("--min-lower-bound", "--floor", type=float, metavar="L", help="Plan to show a rate above L.")
@click.option("--paired", is_flag=True, help="Both arms run the same items.")
@click.option("--discordance", type=float, help="The share of pairs on which the arms differ. Implies --paired.")
@click.option("--arms", type=int, help="The number of arms, the baseline among them.")
@click.option("--correction", type=_choice("bonferroni", "holm", "none"), default="bonferroni", help="For many arms.")
@click.option("--power", default=0.8, help="The wanted chance of the right verdict.")
@click.option("--alpha", default=0.05, help="The two-sided error rate.")
@click.option("--test", type=_choice("fisher", "barnard", "boschloo"), default="fisher", help="The test that decides.")
@click.option("--hypothesis", default="", help="What is expected, in words, for the stored plan.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Store the plan for `compare --plan`.")
@click.option("--format", "form", type=_choice("text", "json"), default="text", help="What to print.")
@click.option("--fast", is_flag=True, hidden=True, expose_value=False)
def command(hypothesis: str, out: Path | None, form: str, **question: Any) -> int:
    """Say how many items a comparison needs, or what a budget can detect.

    \b
    Example:
      suregate plan --p0 0.35 --mde 0.35 --out plan.json
    """
    found = plan(**question)
    lines = [*_answer(found), *_method(found)]
    if out:
        lines.append(f"Wrote {out} ({_register(found, hypothesis, out)}). Commit it before the run.")
    as_json = msgspec.json.format(msgspec.json.encode(found), indent=2).decode()
    click.echo(as_json if form == "json" else "\n".join(map(plain, lines)))
    return 0


def _register(found: Plan, hypothesis: str, out: Path) -> str:
    from gate.formats.json_file import read_json
    from gate.proofs import plans

    if out.is_file() and out.stat().st_size:
        read_json(out, plans.Registration, fix="It is no plan, so it was kept. Choose another --out.")
    asked = found.question
    registration = plans.Registration(
        test=asked.test,
        alpha=asked.alpha,
        baseline_rate=asked.p0,
        mde=asked.mde,
        power=asked.power,
        planned_n=found.required_n or asked.budget,
        hypothesis=hypothesis,
        arms=found.arms,
        correction=asked.correction,
        noninferiority=asked.noninferiority,
        min_lower_bound=asked.min_lower_bound,
        paired=asked.paired or asked.discordance is not None,
    )
    return plans.write(out, registration)


def _answer(found: Plan) -> Iterator[str]:
    asked = found.question
    wanted = f"{asked.power * 100:g}% power"
    if found.required_n is None:
        yield f"With {count(asked.budget or 0, 'item')} per arm and {wanted}:"
        for verdict, change, way in ("passes", found.detectable_rise, "more"), ("fails", found.detectable_drop, "less"):
            if change is None:
                yield f"  no true rate {verdict} that often."
            else:
                rate, points = number(asked.p0 + change, "rate"), number(change, "points")
                yield f"  a true rate of {rate} or {way} {verdict} ({points})."
        return
    rates = number(asked.p0 + (asked.mde or 0), "rate")
    if asked.mde is not None or asked.noninferiority:
        rates += f" against a baseline of {number(asked.p0, 'rate')}"
    size = f"{'About ' * (found.power is None)}{count(found.required_n, 'item')} per arm"
    power = f"power {found.power:.3f}" if found.power else f"{wanted}, by the normal approximation"
    yield f"{size}, to {found.verdict} {rates} with {power}."
    if found.normal_power is not None:
        yield f"The normal approximation says {found.normal_n:,}, where the true power is {found.normal_power:.3f}."
    if found.budget_power is not None:
        yield f"At the budget of {asked.budget:,}, the power is {found.budget_power:.3f}."


def _method(found: Plan) -> Iterator[str]:
    asked = found.question
    parts = [f"two-sided alpha {found.corrected_alpha:.3g}"]
    if found.corrected_alpha != asked.alpha:
        parts[0] += f" ({asked.alpha:g} corrected for {found.arms} arms)"
    if asked.noninferiority:
        parts.append(f"margin {number(-asked.noninferiority, 'points')}")
    if asked.min_lower_bound:
        parts.append(f"floor {number(asked.min_lower_bound, 'rate')}")
    yield f"Decided by {found.test}: {', '.join(parts)}."
    yield from found.notes
