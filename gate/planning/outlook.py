"""What a suite of a given size can decide."""

from msgspec import Struct, structs

from gate.errors import GateError
from gate.items import Items
from gate.judge.checks import bounds
from gate.planning import suites
from gate.planning.inquiry import Inquiry
from gate.planning.prospect import Prospect
from gate.spec.comparison import Comparison
from gate.stats.power.chances import POWER

HARM = 0.1
"""Of a metric's range, or else of its baseline: the harm to stop where no tolerance or margin suggests one."""


class Outlook(Struct, frozen=True, kw_only=True):
    """A harm is in the unit of the tolerance, and is stopped if it blocks the merge."""

    items: int
    repeats: int | None = None
    neutral_passes: float
    """The chance that equal arms pass."""
    harm: float | None = None
    harm_stopped: float | None = None
    least_stopped: float | None = None
    """The least harm that is stopped with the wanted power. None if there is none, or if the size was solved for."""


class Decidable(Struct, frozen=True, kw_only=True):
    outlook: Outlook
    required_n: int | None
    """The items, or for a fixed suite the attempts, at which equal arms pass with the wanted power."""
    noise_known: bool
    """False for one run of paired items. They are then taken to be independent, which understates the suite."""
    relative: bool
    """Whether a harm is a share of the baseline."""


def decidable(items: Items, options: Comparison, alpha: float, *, discordance: float | None = None) -> Decidable | None:
    """What can the suite behind these results decide under these options? None where `plan` has no model of it.

    One arm is enough. Of several, `options.baseline` names the baseline.
    """
    asked = Inquiry(**structs.asdict(options), alpha=alpha, discordance=discordance)
    try:
        suite = suites.from_items(items, asked)
    except suites.Unmodelled:
        return None
    prospect, size, repeats = suite.prospect, suite.items or 1, suite.attempts if options.fixed_suite else None
    if size * suite.attempts > limit_of(prospect):
        return None
    return Decidable(
        outlook=outlook(prospect, size, repeats, power=POWER),
        required_n=prospect.least_n(0, POWER) if min(prospect.leads(0)) > 0 else None,
        noise_known=suite.noise_known,
        relative=not suite.scale.bounded,
    )


def limit_of(prospect: Prospect) -> int:
    """The largest size at which every change can be enumerated."""
    low, high = prospect.truth.changes()
    return min(prospect.limit(change) for change in (low / 2, 0, high / 2, (low + high) / 2))


def outlook(
    prospect: Prospect, items: int, repeats: int | None, *, harm: float | None = None, power: float | None = None
) -> Outlook:
    """With `power`, also the least harm that is stopped that often."""
    n, sign = items * (repeats or 1), prospect.sign
    room = abs(prospect.truth.changes()[sign < 0])
    if harm and harm > room + 1e-12:
        raise GateError(f"harm: found {harm:g}, but the baseline can get worse by at most {room:g}.")
    harm = harm or min(room, _usual_harm(prospect)) or None
    least = prospect.least_change(lambda change: prospect.stopped(change, n) >= power, better=False) if power else None
    return Outlook(
        items=items,
        repeats=repeats,
        neutral_passes=prospect.chance(0, n).passes,
        harm=harm,
        harm_stopped=harm and prospect.stopped(-sign * harm, n),
        least_stopped=None if least is None else max(0.0, -sign * least),
    )


def allowed(prospect: Prospect) -> float:
    """The loss that a pass rules out, as a change; 0 for a floor alone."""
    check = prospect.first.check
    if not check.reference:
        return 0.0
    unit = prospect.truth.value(check, 1) - check.even
    return round((bounds(check)[0].lead(check.even) + (check.tolerance or 0)) / unit, 12)


def _usual_harm(prospect: Prospect) -> float:
    return 2 * allowed(prospect) or HARM * prospect.width
