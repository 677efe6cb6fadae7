"""A `compare:` section as checks on the arms at hand, and what it reports beside them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items import TASK
from gate.items.direction import sounds_like_cost, sounds_like_gain
from gate.judge import ranking
from gate.judge.judged import Judged
from gate.measure.item_evidence import ItemEvidence
from gate.spec.ask import GATE
from gate.spec.comparison import Comparison
from gate.spec.gate import Check
from gate.stats.multiplicity import corrected
from gate.verdict import Outcome, Role, Task, weight


class Compared:
    def __init__(
        self, evidence: ItemEvidence, options: Comparison, alpha: float, references: Mapping[str, str] | None
    ) -> None:
        self.evidence, self.options, self.alpha = evidence, options, alpha
        table = evidence.table
        baselines = set(references.values() if references is not None else filter(None, [options.baseline]))
        if references is None and options.baseline is not None:
            references = dict.fromkeys(table.rows.keys() - {table.arm(options.baseline, "baseline")}, options.baseline)
        elif references is None and options.noninferiority:
            raise GateError("a margin needs something to compare with. Name the --baseline.")
        self.candidates = [name for name in table.rows if name not in baselines]
        self.references = {name: references[name] for name in self.candidates if references and name in references}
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
            name=GATE,
            metric=options.metric,
            statistic=options.statistic,
            cluster=options.cluster,
            unscored=options.unscored,
            test=options.test,
            pairing=options.pairing,
        )
        self.alone = {name: evidence.stated(self._beyond(replace(plain, arm=name), 0)) for name in table.rows}
        if options.plan and self._pairs_unasked():
            # A plan names one test, and its proof demands --paired where that is McNemar's.
            self.alone = {name: replace(check, pairing="unpaired") for name, check in self.alone.items()}
        self.checks = self._checks()

    def _pairs_unasked(self) -> bool:
        """Whether equal ids, and no option, pair a candidate with the baseline."""
        if self.options.pairing:
            return False
        with suppress(NotComparable):
            matches = [self.evidence.items(self._against_baseline(name))[1] for name in self.references]
            return any(matched and matched.paired for matched in matches)
        return False

    def _checks(self) -> tuple[Check, ...]:
        options = self.options
        comparisons = [self._against_baseline(name) for name in self.references]
        alpha = corrected([self._p_value(check) for check in comparisons], self.alpha, options.correction)
        checks = [replace(check, alpha=alpha) for check in comparisons]
        if options.min_lower_bound is not None:
            floors = (replace(self.alone[name], name=f"{name} floor", pairing=None) for name in self.candidates)
            checks += [self._beyond(check, options.min_lower_bound) for check in floors]
        if self.evidence.table.tasks:
            checks += [veto(replace(check, alpha=alpha)) for check in comparisons if self._several_tasks(check)]
        return tuple(checks)

    def completed(self, found: Judged) -> Judged:
        """`found` is the judged gate, which may have checks of its own too."""
        options = self.options
        arms = tuple(self.evidence.arm(check, self.alpha) for check in self.alone.values())
        if Outcome.NOT_COMPARABLE not in {check.result for check in found.checks}:
            arms = ranking.ranked(arms, self.alone, self.evidence, options, alpha=self.alpha, higher=self.higher)
        sizes = {arm.name: arm.n for arm in arms}
        short = [name for name, reference in self.references.items() if 2 * sizes[name] < sizes[reference]]
        open_ = [c for c in found.checks if weight(c) is Outcome.INCONCLUSIVE]
        plain = {check.name for check in self.checks if check.reference}
        stated = options.noninferiority is not None or any(check.name not in plain for check in open_)
        cut = [
            f"{c.arm} has under half the baseline's n: was its run cut short?"
            for c in open_
            if c.arm in short and c.reference
        ]
        notes = (*found.notes, *self._readings(), *cut, *ranking.other_opinions(found.asked))
        others = (arm for arm in found.arms if (arm.metric, arm.statistic) != (arms[0].metric, arms[0].statistic))
        return replace(
            found,
            arms=(*arms, *others),
            notes=notes,
            advisory=not (stated or cut),
            baseline=options.baseline,
            tasks=self._tasks() if options.by_task else (),
        )

    def _tasks(self) -> tuple[Task, ...]:
        by_arm = [self.evidence.arm_by_task(check, self.alpha) for check in self.alone.values()]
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
        options, baseline = self.options, self.references[name]
        check, even, size = replace(self.alone[name], name=f"{name} vs {baseline}", minus=baseline), 0.0, 1.0
        if not self.scale.bounded:
            size = abs(self.evidence.arm(self.alone[baseline], self.alpha).value or 0)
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


def higher_is_better(metric: str, timing: bool, options: Comparison) -> bool:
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


def veto(check: Check) -> Check:
    """A task fails only when it is shown to be worse, never for a tie."""
    bounds = {"above": None, "below": None, "at_least": check.above, "at_most": check.below}
    return replace(check, by=TASK, role=Role.VETOES, tolerance=None, **bounds)
