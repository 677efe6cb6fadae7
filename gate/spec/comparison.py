"""The `compare:` section of a gate: the flags of `suregate compare`, as keys."""

from typing import Annotated, Literal

from msgspec import Meta

from gate.errors import GateError
from gate.spec.fields import MAX_UNSCORED, Finite, Name, Pairing, Section, Share, StatisticName, Test, Unscored, option
from gate.spec.meaning import Range
from gate.stats import statistics

Correction = Literal["bonferroni", "holm", "none"]
RateInterval = Literal["wilson", "jeffreys", "clopper-pearson"]
Margin = Annotated[float, Meta(gt=0, le=1e300)]


class Comparison(Section, frozen=True, kw_only=True):
    """Every arm against a baseline, a floor or both."""

    baseline: Annotated[str | None, option("The arm that every other one is compared with.", "ARM")] = None
    baseline_ref: Annotated[str | None, option("Take the baseline from the same files at this commit.", "REF")] = None
    tolerance: Annotated[
        Annotated[float, Meta(ge=0, le=1e300)] | None,
        option(
            "Without a margin, a pass must rule out a drop this large. By default 5% of the range or baseline.", "DROP"
        ),
    ] = None
    noninferiority: Annotated[
        Margin | None,
        option(
            "Gate on this margin alone, so that a significant drop within it passes.",
            "MARGIN",
            input="noninferiority-margin",
        ),
    ] = None
    min_lower_bound: Annotated[Finite | None, option("Each candidate's interval must lie above this.", "FLOOR")] = None
    test: Annotated[Test, option("The exact test for unpaired rates.")] = "fisher"
    correction: Annotated[Correction, option("The correction for several candidates.")] = "bonferroni"
    interval: Annotated[RateInterval, option("The interval shown for each rate.")] = "wilson"
    metric: Annotated[Name | tuple[Name, ...], option("A metric to compare, if not the files' own.", "NAME")] = ()
    statistic: Annotated[
        StatisticName | None, option(f"One of {statistics.SPELLED}, if not the rate or the mean.", "NAME")
    ] = None
    lower_is_better: Annotated[bool | None, option("Which way the metric is better.", off="higher-is-better")] = None
    range: Annotated[
        Range | None, option("The least and the most that the metric can be, as in 1..5.", "LOW..HIGH")
    ] = None
    paired: Annotated[bool, option("Refuse arms that cannot be paired. Equal ids are paired without it.")] = False
    unpaired: Annotated[bool, option("Compare the arms as independent samples, whatever their ids.")] = False
    assume_aligned: Annotated[bool, option("Pair items that have no ids by their place in the task.")] = False
    common_items: Annotated[bool, option("Compare only the items and tasks that both arms have.")] = False
    cluster: Annotated[str | None, option("The independent unit, such as a training run or a scene.", "COLUMN")] = None
    unscored: Annotated[
        Unscored | None, option("Count unscored items as failures in every arm, or leave them out.")
    ] = None
    max_unscored: Annotated[Share, option("The share of unscored attempts past which nothing passes.", "SHARE")] = (
        MAX_UNSCORED
    )
    fixed_suite: Annotated[bool, option("Ask about these very items, so that each repeat is evidence.")] = False
    run_noise: Annotated[
        Share | None, option("How much whole runs differ, as a share. By default 0.1 for benchmark timings.", "SHARE")
    ] = None
    other_metrics: Annotated[
        Literal["veto", "show", "hide"], option("What the files' other quality metrics count for.")
    ] = "veto"
    best: Annotated[bool, option("Pass if the best candidate is good enough, allowing for the choice.")] = False
    by_task: Annotated[bool, option("Show every arm's result on every task.")] = False
    plan: Annotated[str | None, option("Hold the comparison to a plan from `suregate plan --out`.", "FILE")] = None

    @property
    def metrics(self) -> tuple[str | None, ...]:
        """None stands for the files' own."""
        return (self.metric,) if isinstance(self.metric, str) else tuple(dict.fromkeys(self.metric)) or (None,)

    @property
    def better(self) -> Literal["higher", "lower"] | None:
        if self.lower_is_better is None:
            return None
        return "lower" if self.lower_is_better else "higher"

    @property
    def pairing(self) -> Pairing | None:
        flags: dict[Pairing, bool] = {
            "unpaired": self.unpaired,
            "common-items": self.common_items,
            "assume-aligned": self.assume_aligned,
            "paired": self.paired,
        }
        chosen = [name for name, given in flags.items() if given]
        if len(chosen) > 1 and (chosen[0] == "unpaired" or chosen[1] != "paired"):
            raise GateError(f"--{chosen[0]} and --{chosen[1]} exclude each other. Keep one.")
        return next(iter(chosen), None)
