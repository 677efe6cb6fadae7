"""A `compare:` section as checks on the arms at hand."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items import ITEM, SUITE, TASK
from gate.judge.checks import allows_a_loss, bounds
from gate.measure.item_evidence import ItemEvidence
from gate.spec.ask import GATE
from gate.spec.comparison import Comparison
from gate.spec.fields import TOLERANCE
from gate.spec.gate import Check
from gate.stats import statistics
from gate.stats.multiplicity import corrected
from gate.verdict import Role


class Compared:
    """`references` gives each candidate a baseline of its own, in place of the section's one for all."""

    def __init__(
        self, evidence: ItemEvidence, options: Comparison, alpha: float, references: Mapping[str, str] | None = None
    ) -> None:
        self.evidence, self.options, self.alpha, self.table = evidence, options, alpha, evidence.table
        arms = self.table.rows
        baselines = set(references.values() if references is not None else filter(None, [options.baseline]))
        if references is None and options.baseline is not None:
            references = dict.fromkeys(arms, self.table.arm(options.baseline, "baseline"))
        elif references is None and options.noninferiority:
            raise GateError("a margin needs something to compare with. Name the --baseline.")
        self.candidates = [name for name in arms if name not in baselines]
        self.references = {name: references[name] for name in self.candidates if references and name in references}
        if not self.candidates:
            read = listing(path.name for files in evidence.inputs().values() for path in files)
            raise GateError(
                f"the results hold only the baseline, {options.baseline}. Check that the candidate's evaluation ran, "
                f"and that a glob matches its files. Read: {read or 'a data frame'}."
            )
        self.pairing = options.pairing
        each = [self._alone(metric) for metric in options.metrics]
        self.alone = each[0]
        """Each arm's own statistic of the first metric, as a check with a direction."""
        if options.plan and self._pairs_unasked():
            # A plan names one test, and its proof demands --paired where that is McNemar's.
            self.pairing = "unpaired"
            each = [self._alone(metric) for metric in options.metrics]
            self.alone = each[0]
        self.metrics = [str(alone[self.candidates[0]].metric) for alone in each]
        self.checks = tuple(with_means(self._checks(each), evidence))

    def shown(self) -> Iterator[Check]:
        """The file's metrics that count for nothing, each as a comparison on its scored items."""
        vetoing = set(self._vetoing())
        for metric in self._other_metrics():
            for name in self.references if metric not in vetoing else ():
                yield replace(self._other(name, metric), unscored="drop", role=Role.REPORTS)

    def _alone(self, named: str | None) -> dict[str, Check]:
        options, metric = self.options, self.table.metric(named)
        # Of several metrics, a direction that is given once is that of those whose own is not known.
        known = self.table.items.meaning(metric).better
        higher = ((known or options.better) if options.metrics[1:] else (options.better or known)) != "lower"
        self._refuse_out_of_range(metric, higher)
        plain = _beyond(replace(self._plain(named), statistic=options.statistic), 0, higher)
        alone = replace(plain, statistic=statistics.named(options.statistic).of_one_arm or options.statistic)
        return {name: self.evidence.stated(replace(alone, arm=name)) for name in self.table.rows}

    def _plain(self, metric: str | None) -> Check:
        options = self.options
        return Check(
            name=GATE,
            metric=metric,
            cluster=options.cluster,
            unscored=options.unscored,
            max_unscored=options.max_unscored,
            fixed_suite=options.fixed_suite,
            run_noise=options.run_noise,
            test=options.test,
            pairing=self.pairing,
        )

    def _pairs_unasked(self) -> bool:
        """Whether equal ids, and no option, pair a candidate with the baseline."""
        if self.pairing:
            return False
        with suppress(NotComparable):
            matches = [self.evidence.items(self._deciding(self.alone[name]))[1] for name in self.references]
            return any(matched and matched.paired for matched in matches)
        return False

    def _checks(self, each: list[dict[str, Check]]) -> tuple[Check, ...]:
        options = self.options
        comparisons = [self._deciding(alone[name]) for alone in each for name in self.references]
        # With --best any one candidate may pass, so each gets its share of alpha, for its floor too.
        chosen_among = len(self.candidates) if options.best else 1
        alpha = corrected([self._p_value(check) for check in comparisons], self.alpha, options.correction)
        alpha = self.alpha / (chosen_among * len(each)) if options.best else alpha
        checks = [replace(check, alpha=alpha) for check in comparisons]
        vetoes = [one for check in checks for one in self._group_vetoes(check)]
        if options.min_lower_bound is not None:
            floors = [alone[name] for alone in each for name in self.candidates]
            level = self.alpha / chosen_among if options.best else None
            checks += [
                replace(
                    check, name=self._name(check, "floor"), above=options.min_lower_bound, pairing=None, alpha=level
                )
                for check in floors
            ]
        others = [self._metric_veto(name, metric) for metric in self._vetoing() for name in self.references]
        return (*checks, *vetoes, *(replace(check, alpha=self.alpha / len(others)) for check in others))

    def _name(self, check: Check, what: str) -> str:
        metric = "" if check.metric == self.alone[str(check.arm)].metric else f"{check.metric}: "
        return f"{metric}{check.arm} {what}"

    def _deciding(self, alone: Check) -> Check:
        options, higher = self.options, alone.floor is not None
        check, even, unit = self._against_baseline(replace(alone, statistic=options.statistic or alone.statistic))
        if options.noninferiority is not None and not unit:
            return _reaching(check, even)  # No share of a baseline of 0 is any margin, and a tie must not fail.
        if options.noninferiority is not None:
            return _beyond(check, even + options.noninferiority * unit * (-1 if higher else 1), higher)
        tolerance = self._tolerance(str(alone.metric)) * unit
        return replace(_beyond(check, even, higher), tolerance=tolerance, blocks="harm")

    def _tolerance(self, metric: str) -> float:
        """In the metric's own unit if it has both ends of a range, and else as a share of the baseline."""
        given = self.options.tolerance
        return TOLERANCE * self.table.scale(metric).width if given is None else given

    def _against_baseline(self, alone: Check) -> tuple[Check, float, float]:
        """The comparison, its value for equal arms, and what a margin is counted in."""
        baseline, scale = self.references[str(alone.arm)], self.table.scale(str(alone.metric))
        check = replace(alone, name=self._name(alone, f"vs {baseline}"), minus=baseline)
        if statistics.named(alone.statistic).of_ratios:
            return self.evidence.stated(replace(check, minus=None, over=baseline)), 1.0, 1 / scale.width
        if scale.bounded:
            return self.evidence.with_processes(check), 0.0, 1.0
        size = abs(self.evidence.arm(replace(alone, arm=baseline, unscored="drop"), self.alpha).value or 0)
        if size and not scale.negative:
            return self.evidence.with_processes(replace(check, minus=None, over=baseline)), 1.0, 1.0
        return self.evidence.with_processes(check), 0.0, size

    def _group_vetoes(self, check: Check) -> list[Check]:
        """Tasks, suites and the items of a fixed suite share one chance of a false veto."""
        columns = [column for column in (TASK, SUITE) if self.evidence.has_several(check, column)]
        columns += [ITEM] if check.fixed_suite else []
        return [replace(veto(check), by=column, alpha=(check.alpha or self.alpha) / len(columns)) for column in columns]

    def _other_metrics(self) -> list[str]:
        def scored(metric: str) -> bool:
            return all(self.table.has_scores(baseline, metric) for baseline in self.references.values())

        others = self.table.items.metrics if self.references and self.options.other_metrics != "hide" else ()
        return [metric for metric in others if metric not in self.metrics and scored(metric)]

    def _vetoing(self) -> list[str]:
        meanings = map(self.table.items.meaning, self._other_metrics() if self.options.other_metrics == "veto" else ())
        return [meaning.name for meaning in meanings if meaning.kind == "quality" and meaning.better]

    def _other(self, name: str, metric: str) -> Check:
        statistic = "rate" if self.table.scale(metric).binary else "mean"
        alone = replace(self._plain(metric), arm=name, statistic=statistic, test="fisher")
        higher = self.table.items.meaning(metric).better != "lower"
        check, even, _ = self._against_baseline(_beyond(alone, 0, higher))
        return _beyond(check, even, higher)

    def _metric_veto(self, name: str, metric: str) -> Check:
        """Another metric may fall by the same share as the first, if that is a score too, and else by the default."""
        first, check, share = self.metrics[0], self._other(name, metric), TOLERANCE
        if self.table.scale(first).bounded and self.table.items.meaning(first).kind == "quality":
            share = (self.options.noninferiority or self._tolerance(first)) / self.table.scale(first).width
        _, even, unit = self._against_baseline(replace(check, minus=None, over=None))
        allowed = share * self.table.scale(metric).width * unit
        return replace(
            _reaching(check, even - allowed if check.floor is not None else even + allowed), role=Role.VETOES
        )

    def _refuse_out_of_range(self, metric: str, higher: bool) -> None:
        options, scale = self.options, self.table.scale(metric)
        floor = options.min_lower_bound
        if floor is not None and not higher:
            raise GateError(f"lower is better for {metric}, so a floor gates nothing. Use `below` in a gate file.")
        span = f"{metric} lies in {scale.low:g}..{scale.high:g}"
        if floor is not None and scale.bounded and not scale.low <= floor < scale.high:
            raise GateError(
                f"min-lower-bound is {floor:g}, but {span}. Give a value from {scale.low:g} to below {scale.high:g}."
            )
        for name, value in {"tolerance": options.tolerance, "noninferiority": options.noninferiority}.items():
            # A share of 5 is far likelier to mean 5%, or 5 ms, than a rise to six times the baseline.
            if value is not None and (value > scale.width or (value == scale.width and (scale.bounded or higher))):
                kind = span if scale.bounded else "it is a share of the baseline's value, where no --range is given"
                raise GateError(
                    f"{name} is {value:g}, but {kind}. Give a value from 0 to below {scale.width:g}, "
                    f"such as {TOLERANCE * scale.width:g} for 5%."
                )

    def _p_value(self, check: Check) -> float:
        if self.options.correction == "holm":
            with suppress(NotComparable):
                p = self.evidence.measure(check).estimator.p_value(bounds(check)[0].threshold)
                return 1.0 if p is None else p
        return 1.0


def with_means(checks: Iterable[Check], evidence: ItemEvidence) -> Iterator[Check]:
    """A quantile of a few grades stays put while many items fall, so there the mean must show no loss too."""
    for check in checks:
        yield check
        guards = check.role is Role.DECIDES and not check.computed and allows_a_loss(check)
        if guards and statistics.named(check.statistic).quantile and evidence.table.is_coarse(str(check.metric)):
            # With no worst value, one unscored item would leave the mean unbounded. The quantile counts those.
            unscored = check.unscored if evidence.table.scale(str(check.metric)).bounded else "drop"
            # No mean can be shown to lose nothing at all, so with no allowance it only vetoes.
            role = Role.DECIDES if check.tolerance or bounds(check)[0].threshold != check.even else Role.VETOES
            yield replace(check, name=f"{check.name} (mean)", statistic="mean", unscored=unscored, role=role)


def _beyond(check: Check, threshold: float, higher: bool) -> Check:
    return replace(check, above=threshold) if higher else replace(check, below=threshold)


def _reaching(check: Check, threshold: float) -> Check:
    """In the same direction, with a bound that a tie meets."""
    bound = {"at_least": threshold} if check.floor is not None else {"at_most": threshold}
    return replace(check, above=None, below=None, **bound)


def veto(check: Check) -> Check:
    """A task fails only when it is shown to be worse, never for a tie."""
    inclusive = _reaching(check, bounds(check)[0].threshold)
    return replace(inclusive, by=TASK, role=Role.VETOES, tolerance=None, blocks="open")
