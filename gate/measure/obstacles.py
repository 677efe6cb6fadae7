"""What keeps a measurement from supporting a pass, however its interval lies."""

import numpy as np

from gate.errors import listing
from gate.items.lookup import Scale, Selection, Table
from gate.items.pairing import Match
from gate.items.units import Units
from gate.measure.evidence import Terms
from gate.spec.gate import Check
from gate.wording import count, number


def over_budget(check: Check, arms: list[Units], terms: Terms) -> str | None:
    """`arms` is the check's arm, then its reference if it has one. The label accepts a reference's unscored items."""
    names = [check.arm] if terms.accepted else [check.arm, check.reference]
    shares = {name: units.missing.mean() for name, units in zip(names, arms, strict=False) if units.missing is not None}
    over = {name: float(share) for name, share in shares.items() if share > check.max_unscored + 1e-12}
    if not over:
        return None
    found = " and ".join(f"{number(share, 'rate')} of {name}'s" for name, share in over.items())
    label = f", or have a maintainer add the label `{terms.label}`" if terms.in_change and check.arm not in over else ""
    return (
        f"{found} attempts are unscored, past the budget of {number(check.max_unscored, 'rate')}. "
        f"Fix the errors and evaluate again, or raise --max-unscored{label}"
    )


def nothing_measured(check: Check, scale: Scale, arms: list[Units]) -> str | None:
    """A dead API key scores 0 on every item, in both arms alike."""
    higher = check.floor is not None
    worst = scale.low if higher else scale.high
    worst = 0.0 if worst == -np.inf else worst
    if len(arms) < 2 or not all(len(units) and ((units.values == worst) | ~units.scored).all() for units in arms):
        return None
    return (
        f"{check.arm} and {check.reference} both score {worst:g} on every item, so nothing was measured. "
        "Check that the evaluation really ran, or judge another metric"
    )


def lost_items(check: Check, table: Table, selection: Selection, matched: Match, terms: Terms) -> str:
    """The refusal for a check that only the items which its arm lacks, or has changed, would fail or hold open."""
    lost = matched.left_out
    assert lost is not None
    way_out = "compare the shared ones with --common-items (`pairing` in a check)"
    if terms.in_change:
        way_out = f"have a maintainer accept the edit with the label `{terms.label}`"
    return (
        f"{check.arm} lacks or has changed {edited(table, selection, lost, matched.other)} of {check.reference}, "
        f"which could hide a regression. Evaluate both on the same items, or {way_out}"
    )


def edited(table: Table, selection: Selection, items: Units, rest: Units) -> str:
    """Some items in words: by task where they are whole tasks, or have no ids."""
    tasks = items.task_codes()
    if items.keys is None or (table.tasks and not np.isin(tasks, rest.task_codes()).any()):
        return f"{count(len(tasks), 'task')} ({listing(sorted(map(table.task_name, tasks.tolist())), most=5)})"
    names = [table.item_name(key, selection) for key in items.keys[:5].tolist()]
    return f"{count(len(items), 'item')} ({'such as ' * (len(items) > 5)}{listing(names)})"
