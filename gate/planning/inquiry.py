"""What `plan` is asked: a comparison, with what is expected of a run that has not been made."""

from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from gate.errors import GateError
from gate.spec import options
from gate.spec.comparison import Comparison, Margin
from gate.spec.fields import Alpha, Finite, Share, option
from gate.stats.power.chances import MOST, POWER

Size = Annotated[int, Meta(ge=1, le=MOST)]


class Inquiry(Comparison, frozen=True, kw_only=True, omit_defaults=False):
    """A change is in the unit of the tolerance: the metric's own if it has a range, or else a share of the baseline."""

    alpha: Alpha = 0.05
    p0: Annotated[Finite | None, option("The baseline's rate or mean; with a floor alone, the arm's.", "LEVEL")] = None
    mde: Annotated[Finite | None, option("The change to detect, added to --p0. Negative for a drop.", "CHANGE")] = None
    budget: Annotated[Size | None, option("Items per arm: say what they can decide.", "N")] = None
    power: Annotated[float, Meta(ge=0.5, le=0.9999), option("The wanted chance of the right verdict.", "P")] = POWER
    harm: Annotated[
        Margin | None, option("The harmful change to stop. By default twice the tolerance or margin.", "SIZE")
    ] = None
    discordance: Annotated[
        Share | None, option("The share of pairs on which the arms differ. Implies --paired.", "SHARE")
    ] = None
    sd: Annotated[
        Margin | None, option("For a score: the items' standard deviation; if paired, that of their change.", "SD")
    ] = None
    arms: Annotated[
        Annotated[int, Meta(ge=1, le=1000)] | None, option("The number of arms, the baseline among them.", "N")
    ] = None
    items: Annotated[Size | None, option("With --fixed-suite: the items in the suite.", "N")] = None
    repeats: Annotated[Size | None, option("With --fixed-suite: say what this many repeats can decide.", "N")] = None
    tasks: Annotated[
        Annotated[int, Meta(ge=2, le=100_000)] | None, option("The number of tasks: size each one's veto.", "N")
    ] = None
    task_harm: Annotated[
        Margin | None, option("The harm to one task that its veto must catch. By default half the range.", "SIZE")
    ] = None

    @property
    def compares(self) -> bool:
        """False for a floor alone."""
        others = self.mde, self.noninferiority, self.tolerance, self.baseline, self.baseline_ref
        return self.min_lower_bound is None or any(one is not None for one in others)


RULE = (
    *("tolerance", "noninferiority", "min_lower_bound", "paired", "unpaired", "fixed_suite", "range"),
    *("lower_is_better", "test", "correction", "best", "alpha"),
)
READING = (
    *("baseline", "baseline_ref", "metric", "assume_aligned", "common_items", "adapter", "map"),
    *("history", "history_branch", "suite"),
)
"""The options of `compare` that `plan` takes: those of its rule, and those that say how to read a pilot."""
OWN = {name: row for name, row in options.table(Inquiry).items() if name not in options.COMPARE}
PLAN = OWN | {name: options.COMPARE[name] for name in (*RULE, *READING)}


def inquiry_of(given: Mapping[str, object]) -> Inquiry:
    values = options.checked(PLAN, given)
    asked = Inquiry(**{name: value for name, value in values.items() if name in Inquiry.__struct_fields__})
    pairs = asked.paired or asked.discordance is not None or asked.fixed_suite
    refusals = {
        "--items and --repeats size a fixed suite. Add --fixed-suite, or give the items per arm as --budget.": (
            (asked.items or asked.repeats) and not asked.fixed_suite
        ),
        "a fixed suite grows by repeats, so it has no --budget. Give its --items and --repeats.": (
            asked.fixed_suite and asked.budget
        ),
        "--discordance is of rates, and --sd of scores. Keep one.": asked.sd and asked.discordance is not None,
        "--unpaired excludes --paired, --discordance and --fixed-suite. Keep one.": asked.unpaired and pairs,
        "a plan is for one metric. Plan each --metric by itself, and take the largest size.": len(asked.metrics) > 1,
    }
    for message, refused in refusals.items():
        if refused:
            raise GateError(message)
    return asked
