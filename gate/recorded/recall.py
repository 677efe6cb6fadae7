"""The recorded baselines of a gate's arms, as further arms of its results."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.errors import GateError, NotComparable, listing
from gate.items import ARM, Items, renumbering
from gate.items.lookup import Table
from gate.readers.assemble import read
from gate.recorded import baseline, mishaps, noise
from gate.recorded.baseline import Baseline
from gate.recorded.lineage import Past, matched, other_meaning
from gate.recorded.recording import roster_of
from gate.recorded.suite import PROOF, Suite
from gate.results import Results, paths_of
from gate.spec.comparison import Comparison
from gate.spec.fields import MAX_UNSCORED
from gate.spec.gate import Check, Gate
from gate.spec.history import RECORDED, baseline_of
from gate.stats import statistics
from gate.verdict import Outcome, Proof


def is_wanted(gate: Gate) -> bool:
    return _compares(gate) or any(map(_names_recorded, gate.checks))


def _compares(gate: Gate) -> bool:
    return bool(gate.compare and gate.compare.baseline is None and not gate.compare.baseline_ref)


def _names_recorded(check: Check) -> bool:
    return check.reference == RECORDED or any(name.endswith(baseline_of("")) for name in _arms_of(check))


def _arms_of(check: Check) -> list[str]:
    return list(filter(None, (check.arm, check.reference, *check.beside, *check.same_n_as)))


class Recalled:
    """`baselines` lacks each arm that has none to be compared with, which `proofs` then explain."""

    def __init__(self, suite: Suite, gate: Gate, results: Results) -> None:
        results = _led_by_recorded(results, suite)
        self.suite, self._gate, self._results = suite, gate, results
        self._arms = [arm for arm in results.items.labels[ARM].names if arm not in results.commits]
        if taken := [arm for arm in self._arms if arm.endswith(baseline_of("")) or arm == RECORDED]:
            raise GateError(f"the arm {taken[0]} has the name of a recorded baseline. Rename it with NAME=GLOB.")
        asking: list[Check | Comparison] = [check for check in gate.checks if _names_recorded(check)]
        if gate.compare and _compares(gate):
            asking.append(gate.compare)
        named = (name for one in asking for name in (one.metrics if isinstance(one, Comparison) else [one.metric]))
        self._metrics = list(dict.fromkeys(name or next(iter(results.items.metrics)) for name in named))
        self._max_unscored = min((one.max_unscored for one in asking), default=MAX_UNSCORED)
        self._quantiles = any(statistics.named(one.statistic).quantile for one in asking)
        self._covered = suite.covered(paths_of(results.items.files))
        self.proofs = [Proof(name=PROOF, result=Outcome.PASS, detail=detail) for detail in suite.verify_rules()]
        self.baselines = self._choose()
        self.stale: list[Proof] = list(self._stale())
        self.proofs += self.stale

    @property
    def references(self) -> dict[str, str] | None:
        """For the gate's `compare` section."""
        return {arm: self.name_of(arm) for arm in self.baselines} if _compares(self._gate) else None

    def name_of(self, arm: str) -> str:
        """Its baseline's. After a change of model that is the former model's, unless a check spells the name out."""
        former = [one.latest.name for one in self.baselines.values()]
        if arm not in self.baselines or any(map(_names_recorded, self._gate.checks)) or len(set(former)) < len(former):
            return baseline_of(arm)
        return baseline_of(self.baselines[arm].latest.name)

    @property
    def origins(self) -> tuple[str, ...]:
        arms: dict[str, list[str]] = {}
        for arm, found in self.baselines.items():
            origin = found.origin(self.suite.lineage.behind(found.latest.commit))
            if found.latest.name != arm:
                origin += f", in which the arm is {found.latest.name}"
            if found.passed_over:
                origin += (
                    f" ({wording.count(found.passed_over, 'later run')} went wrong, as with too many unscored items)"
                )
            arms.setdefault(origin, []).append(arm)
        if len(arms) == 1:
            return (f"Baseline: {next(iter(arms))}.",)
        return tuple(f"Baseline of {listing(own, most=5)}: {origin}." for origin, own in arms.items())

    @property
    def run_noise(self) -> float | None:
        """How much whole runs of the compared timings differ, at most. None unless each has enough runs to tell."""
        timings = [metric for metric in self._metrics if self._results.items.meaning(metric).kind == "time"]
        found = [noise.between_runs(one.alike, metric) for one in self.baselines.values() for metric in timings]
        return None if None in found else max(filter(None, found), default=None)

    def results(self) -> Results:
        if not self.baselines:
            return self._results
        own = _with_dropped(self._results, [one.latest for one in self.baselines.values()])
        items = baseline.beside(own, {self.name_of(arm): one.pool for arm, one in self.baselines.items()})
        commits = {self.name_of(arm): one.latest.commit for arm, one in self.baselines.items()}
        return replace(self._results, items=renumbering.undone(items), commits={**self._results.commits, **commits})

    def gate(self) -> Gate:
        """With `recorded` spelled out, and without the checks whose baseline is not there."""
        lacking = {baseline_of(arm) for arm in self._arms if arm not in self.baselines}
        checks = (self._spelled(check) for check in self._gate.checks)
        return replace(self._gate, checks=tuple(check for check in checks if lacking.isdisjoint(_arms_of(check))))

    def looked_back_on(self, arm: str) -> list[Past]:
        """The runs since the anchor, oldest first."""
        return [run for run in reversed(self.baselines[arm].alike) if self.suite.in_view(run.commit)]

    def _spelled(self, check: Check) -> Check:
        others = [arm for arm in self._arms if arm != check.reference]
        arm = check.arm or (others[0] if len(others) == 1 else None)
        if check.reference != RECORDED:
            return replace(check, arm=arm)
        if not arm:
            raise GateError(f"check '{check.name}' needs an `arm`. Choose from: {listing(self._arms)}.")
        return replace(check, arm=arm, minus=check.minus and baseline_of(arm), over=check.over and baseline_of(arm))

    def _choose(self) -> dict[str, Baseline]:
        suite, lineage = self.suite, self.suite.lineage
        if not lineage.commits:
            self._nothing_recorded()
            return {}
        if not suite.options.suite and len({run.step for run in lineage.latest} - {None}) > 1:
            self._unless_accepted(
                f"steps with different results share the suite {suite.name}, so each would be the other's baseline",
                "Give each step its own `suite`",
            )
            return {}
        recorded = {arm for run in lineage.latest for arm in run.arms}
        pairs = matched(self._arms, recorded)
        if lost := sorted(recorded - set(pairs.values())):
            self._unless_accepted(
                f"the results lack {listing(lost)}, which commit {lineage.commits[0][:12]} recorded",
                "Evaluate every arm, or give each job its own --suite",
                warns=False,
            )
        if unpaired := [arm for arm in self._arms if arm not in pairs]:
            # One run that failed to evaluate an arm does not make it new.
            lately = lineage.store.recordings(lineage.commits[1 : 1 + mishaps.NEIGHBOURS]).values()
            known = {arm for runs in lately for run in runs for arm in run.arms}
            pairs |= {arm: arm for arm in unpaired if arm in known}
        series = lineage.series(pairs, suite.consulted)
        found = {}
        for arm in self._wanted_arms():
            if arm not in pairs:
                self._warn(f"{arm} is new, so it has no recorded baseline to be compared with.")
            elif chosen := self._fit(arm, series[arm]):
                found[arm] = chosen
        return found

    def _wanted_arms(self) -> list[str]:
        named = {name for check in self._gate.checks for name in _arms_of(self._spelled(check))}
        return [arm for arm in self._arms if _compares(self._gate) or baseline_of(arm) in named]

    def _fit(self, arm: str, runs: Sequence[Past]) -> Baseline | None:
        items = self._results.items
        own = cache(lambda: roster_of(items, np.arange(len(items.labels[ARM].codes))[Table(items).rows[arm]])[0])
        whole = runs if self.suite.accepted else mishaps.without(runs, self._metrics, own, self._max_unscored)
        chosen = baseline.choose(whole, self._metrics, self._covered, self._max_unscored, quantiles=self._quantiles)
        if not chosen:
            self._unless_accepted(
                f"every recorded run of {arm} has more than {self._max_unscored:.0%} of its items unscored, so there "
                "is no baseline",
                "Evaluate and record the default branch again, or raise --max-unscored",
            )
        elif misfits := list(_misfits(chosen.latest, self._results.items, self._metrics, self._gate.columns)):
            self._unless_accepted(
                f"the run of commit {chosen.latest.commit[:12]} was recorded {listing(misfits)}",
                "Record the default branch with the options that it is compared with",
            )
            return None
        return chosen and replace(chosen, passed_over=runs.index(chosen.latest))

    def _nothing_recorded(self) -> None:
        suite, store = self.suite, self.suite.lineage.store
        if suite.is_new():
            self._warn(
                "This change adds the suite, so nothing is recorded yet to compare it with. Its first run on "
                "the default branch will be the baseline."
            )
            return
        others = [name for name in store.suites() if name != suite.name]
        held = f" It holds the suites {listing(others)}." if others else ""
        how = "run `suregate record` there"
        if suite.options.branch:
            how = "run the workflow there and check out with `fetch-depth: 0`"
        self._unless_accepted(
            f"no run of the suite {suite.name} is recorded in {store.shelf.shown} for commit {suite.start[:12]} or "
            "before it, so there is no baseline",
            f"{held.strip()} To record the default branch, {how}".strip(),
        )

    def _stale(self) -> Iterator[Proof]:
        """Whatever the unrecorded commits gained could hide a loss in this change."""
        for commit in dict.fromkeys(one.latest.commit for one in self.baselines.values()):
            if changed := self._covered.changed(commit, self.suite.start):
                yield _warning(
                    f"The base {self.suite.start[:12]} has no usable run, and {listing(changed, most=3)} changed "
                    f"since that of commit {commit[:12]}, so this is no pass. Run this again once the base is recorded."
                )

    def _unless_accepted(self, problem: str, fix: str, *, warns: bool = True) -> None:
        suite = self.suite
        if not suite.accepted:
            raise NotComparable(
                f"{problem}. {fix}{f', or {suite.by_label}' if suite.workspace.change else ''}.", proof=PROOF
            )
        detail = f"The label `{suite.policy.label}` accepts that {problem}."
        self.proofs.append(_warning(detail) if warns else Proof(name=PROOF, result=Outcome.PASS, detail=detail))

    def _warn(self, detail: str) -> None:
        self.proofs.append(_warning(detail))


def _led_by_recorded(results: Results, suite: Suite) -> Results:
    """A scorer that a change adds may become the harness's default. The recorded one then still decides."""
    items, latest = results.items, suite.lineage.latest[:1]
    recorded = [meaning.name for run in latest for meaning in run.metrics]
    if not (results.request.wants_default and recorded) or next(iter(items.metrics)) in recorded:
        return results
    if recorded[0] not in items.metrics or not items.meaning(recorded[0]).better:
        return results
    return replace(results, items=replace(items, metrics={recorded[0]: items.metrics[recorded[0]], **items.metrics}))


def _with_dropped(results: Results, runs: Sequence[Past]) -> Items:
    """The items, unscored on each recorded metric that could veto and that their files no longer have."""
    items, request = results.items, results.request
    firsts = {run.recording.metrics[0].name for run in runs if request.wants_default and run.recording.metrics}
    recorded = {one.name: one for run in runs for one in run.recording.metrics if one.can_veto or one.name in firsts}
    absent = [name for name in recorded if request.every_metric and name not in items.metrics]
    dropped = [name for name in absent if not _is_in_files(results, name)]
    return replace(
        items,
        metrics={**items.metrics, **dict.fromkeys(dropped, np.full(len(items.labels[ARM].codes), np.nan))},
        meanings={**items.meanings, **{name: recorded[name] for name in dropped}},
        headlines=items.headlines | firsts.intersection(dropped),
    )


def _is_in_files(results: Results, metric: str) -> bool:
    """A record holds what any gate asked for, by the name that it asked by: `success` may be the column `correct`."""
    for asked in ((metric,), ()):
        with suppress(GateError):
            request = replace(results.request, metrics=asked, every_metric=False, undirected=())
            if metric in read(results.sources, request).metrics:
                return True
    return False


def _warning(detail: str) -> Proof:
    return Proof(name=PROOF, result=Outcome.INCONCLUSIVE, detail=detail, warns=True)


def _misfits(run: Past, items: Items, metrics: Sequence[str], columns: Sequence[str]) -> Iterator[str]:
    for metric in filter(items.metrics.__contains__, metrics):
        meaning = items.meaning(metric)
        low, high = meaning.ends
        if metric not in run.scored.scores:
            yield f"without the metric {metric}"
        elif fact := other_meaning(meaning, run.recording.meaning(metric)):
            yield f"with another {fact} of {metric}"
        elif ((run.column(metric) < low) | (run.column(metric) > high)).any():
            yield f"with values of {metric} outside its present range"
    yield from (f"without the column {name}" for name in columns if name != ARM and name not in run.roster.labels)
