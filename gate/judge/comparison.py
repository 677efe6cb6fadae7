"""`compare`: a gate built from options."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items import TASK
from gate.items.direction import sounds_like_cost, sounds_like_gain
from gate.judge import ranking
from gate.judge.judged import Judged, judge
from gate.measure.item_evidence import ItemEvidence
from gate.spec.gate import Check, Gate, Pairing
from gate.spec.options import CompareOptions
from gate.stats.multiplicity import corrected
from gate.verdict import Outcome, Role, Task

NAME = "compare"


class Comparison:
    def __init__(self, evidence: ItemEvidence, options: CompareOptions) -> None:
        self.evidence, self.options = evidence, options
        table = evidence.table
        if options.baseline is not None:
            table.arm(options.baseline, "baseline")
        elif options.noninferiority:
            raise GateError("a margin needs something to compare with. Name the --baseline.")
        self.candidates = [name for name in table.rows if name != options.baseline]
        if not self.candidates:
            read = listing(path.name for files in evidence.inputs().values() for path in files)
            raise GateError(
                f"the results hold only the baseline, {options.baseline}. Check that the candidate's evaluation ran, "
                f"and that a glob matches its files. Read: {read or 'a data frame'}."
            )
        self.metric = metric = table.metric(options.metric)
        self.scale = table.scale(metric)
        self.higher = higher_is_better(metric, self.scale.timing, options)
        self._refuse_out_of_range(metric)
        plain = Check(
            name=NAME,
            metric=options.metric,
            statistic=options.statistic,
            cluster=options.cluster,
            unscored=options.unscored,
            test=options.test,
            pairing=_pairing(options),
        )
        self.alone = {name: evidence.stated(self._beyond(replace(plain, arm=name), 0)) for name in table.rows}

    @property
    def pairs_unasked(self) -> bool:
        """Whether equal ids, and no option, pair a candidate with the baseline."""
        if _pairing(self.options) or self.options.baseline is None:
            return False
        with suppress(NotComparable):
            matches = [self.evidence.items(self._against_baseline(name))[1] for name in self.candidates]
            return any(matched and matched.paired for matched in matches)
        return False

    def gate(self) -> Gate:
        options = self.options
        comparisons = [self._against_baseline(name) for name in self.candidates if options.baseline is not None]
        alpha = corrected([self._p_value(check) for check in comparisons], options.alpha, options.correction)
        checks = [replace(check, alpha=alpha) for check in comparisons]
        if options.min_lower_bound is not None:
            floors = (replace(self.alone[name], name=f"{name} floor", pairing=None) for name in self.candidates)
            checks += [self._beyond(check, options.min_lower_bound) for check in floors]
        if self.evidence.table.tasks:
            checks += [_veto(replace(check, alpha=alpha)) for check in comparisons if self._several_tasks(check)]
        return Gate(checks=tuple(checks))

    def judged(self) -> Judged:
        options = self.options
        found = judge(NAME, self.gate(), self.evidence, alpha=options.alpha)
        arms = tuple(self.evidence.arm(check, options.alpha) for check in self.alone.values())
        if Outcome.NOT_COMPARABLE not in {check.result for check in found.checks}:
            arms = ranking.ranked(arms, self.alone, self.evidence, options, higher=self.higher)
        sizes = {arm.name: arm.n for arm in arms}
        short = [name for name in self.candidates if 2 * sizes[name] < sizes.get(str(options.baseline), 0)]
        open_ = [c for c in found.checks if c.result is Outcome.INCONCLUSIVE and c.role is Role.DECIDES]
        stated = options.noninferiority is not None or any(check.reference is None for check in open_)
        cut = [
            f"{c.arm} has under half the baseline's n: was its run cut short?"
            for c in open_
            if c.arm in short and c.reference
        ]
        notes = (*found.notes, *self._readings(), *cut, *ranking.other_opinions(found.asked))
        return replace(found, arms=arms, notes=notes, advisory=not (stated or cut))

    def tasks(self) -> tuple[Task, ...]:
        by_arm = [self.evidence.arm_by_task(check, self.options.alpha) for check in self.alone.values()]
        names = sorted({name for rows in by_arm for name in rows})
        return tuple(Task(name=name, arms=tuple(rows[name] for rows in by_arm if name in rows)) for name in names)

    def _readings(self) -> Iterator[str]:
        """How the options were taken, where the user may have meant otherwise."""
        options, metric = self.options, self.metric
        if options.lower_is_better is None:
            if not self.scale.timing and not (self.higher and sounds_like_gain(metric)):
                taken, other = ("Higher", "lower") if self.higher else ("Lower", "higher")
                yield f"{taken} {metric} is taken to be better. If it is not, give --{other}-is-better."
        elif options.metric is None and not self.higher and sounds_like_gain(metric):
            yield f"Lower is better for {metric}, as asked. If you meant another metric, name it with --metric."
        if (margin := options.noninferiority or options.tolerance) >= 1:
            yield f"{margin:g} is a share of the baseline's {metric}, so it allows a rise of {margin:.0%}."

    def _refuse_out_of_range(self, metric: str) -> None:
        options = self.options
        if options.min_lower_bound is not None and not self.higher:
            raise GateError(f"lower is better for {metric}, so a floor gates nothing. Use `below` in a gate file.")
        stated = {"tolerance": options.tolerance, "noninferiority": options.noninferiority}
        for name, value in (
            stated | {"min-lower-bound": options.min_lower_bound} if self.scale.bounded else stated
        ).items():
            if value is not None and not 0 <= value < 1 and (self.scale.bounded or self.higher):
                kind = f"{metric} lies in 0..1" if self.scale.bounded else "it is a share of the baseline's value"
                raise GateError(
                    f"{name} is {value:g}, but {kind}. Give a value from 0 to below 1, such as 0.05 for 5%."
                )

    def _beyond(self, check: Check, threshold: float) -> Check:
        return replace(check, above=threshold) if self.higher else replace(check, below=threshold)

    def _against_baseline(self, name: str) -> Check:
        """Margins are absolute for scores in 0..1, and otherwise relative to the baseline."""
        options, baseline = self.options, str(self.options.baseline)
        check, even, size = replace(self.alone[name], name=f"{name} vs {baseline}", minus=baseline), 0.0, 1.0
        if not self.scale.bounded:
            size = abs(self.evidence.arm(self.alone[baseline], options.alpha).value or 0)
            if size and not self.scale.negative:
                check, even, size = replace(check, minus=None, over=baseline), 1.0, 1.0
        if options.noninferiority is None:
            return replace(self._beyond(check, even), tolerance=options.tolerance * size)
        return self._beyond(check, even + options.noninferiority * size * (-1 if self.higher else 1))

    def _p_value(self, check: Check) -> float:
        with suppress(NotComparable):
            p = self.evidence.measure(check).estimator.p_value(check.floor if self.higher else check.ceiling)  # type: ignore[arg-type]
            return 1.0 if p is None else p
        return 1.0

    def _several_tasks(self, check: Check) -> bool:
        with suppress(NotComparable):
            tasks = self.evidence.items(check)[0][0].tasks
            return tasks is not None and bool(tasks.min() < tasks.max())
        return False


def higher_is_better(metric: str, timing: bool, options: CompareOptions) -> bool:
    """A guess at the direction could pass a regression, so a name that sounds like a cost must have it stated."""
    if options.lower_is_better is not None:
        return not options.lower_is_better
    costly = sounds_like_cost(metric)
    if costly and not timing and (options.baseline is not None or options.min_lower_bound is not None):
        raise GateError(
            f"{metric} sounds as if lower is better. Say which way it goes with --lower-is-better or "
            "--higher-is-better (in the action, lower-is-better: true or false)."
        )
    return not (timing or costly)


def _veto(check: Check) -> Check:
    """A task fails only when it is shown to be worse, never for a tie."""
    bounds = {"above": None, "below": None, "at_least": check.above, "at_most": check.below}
    return replace(check, by=TASK, role=Role.VETOES, tolerance=None, **bounds)


def _pairing(options: CompareOptions) -> Pairing | None:
    flags: dict[Pairing, bool] = {
        "unpaired": options.unpaired,
        "common-items": options.common_items,
        "assume-aligned": options.assume_aligned,
        "paired": options.paired,
    }
    chosen = [name for name, given in flags.items() if given]
    if len(chosen) > 1 and (chosen[0] == "unpaired" or chosen[1] != "paired"):
        raise GateError(f"--{chosen[0]} and --{chosen[1]} exclude each other. Keep one.")
    return next(iter(chosen), None)
