"""A table of items as the evidence for a gate."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.errors import GateError, NotComparable, listing, unknown
from gate.items import ITEM, PROCESS, TASK, Items, Labels
from gate.items.keys import count_distinct
from gate.items.lookup import Selection, Table, frozen
from gate.items.pairing import Match, match
from gate.items.tasks import by_item, by_task
from gate.items.units import Units
from gate.items.values import spelling
from gate.items.veil import hashed
from gate.measure import obstacles, processes, refusals, remarks
from gate.measure.arm_row import describe
from gate.measure.basis import arms_of, basis, selection_of, shared, wholly_lost, with_lost_of
from gate.measure.evidence import Computed, Lost, Measurement, Terms
from gate.measure.statistic import measure
from gate.spec.comparison import RateInterval
from gate.spec.gate import Check, Gate
from gate.stats import statistics
from gate.verdict import Arm, Curve, Role


class ItemEvidence:
    """Its methods take checks that have been through `resolve`."""

    def __init__(self, items: Items, *, interval: RateInterval = "wilson", shows_text: bool = False) -> None:
        self.table = Table(items, shows_text=shows_text)
        self.terms = Terms()
        self._compared: dict[str, Check] = {}
        self._interval = interval
        self._measured: dict[bytes, Measurement] = {}
        self._noises: dict[object, float] = {}

    def under(self, terms: Terms) -> "ItemEvidence":
        evidence = copy.copy(self)
        evidence.terms, evidence._measured = terms, {}
        evidence._noises = {}
        return evidence

    def expect(self, checks: Iterable[Check]) -> None:
        """Learn which arms are compared, since their floors must count the items that they lack too."""
        self._compared = {
            str(check.arm): check for check in reversed(list(checks)) if check.reference and check.role is Role.DECIDES
        }

    def resolve(self, gate: Gate) -> Gate:
        """The gate with each check's arm, metric and statistic stated, and known to exist."""
        return replace(gate, checks=tuple(map(self.stated, gate.checks)))

    def stated(self, check: Check) -> Check:
        metric = self.table.metric(check.metric)
        if check.computed:
            return replace(check, metric=metric)
        arms = [check.arm] if check.arm else [name for name in self.table.rows if name != check.reference]
        for name in filter(None, (check.reference, *arms, *check.same_n_as, *check.beside)):
            self._require_data(self.table.arm(name), metric, check.where)
        if len(arms) != 1:
            raise GateError(f"check '{check.name}' needs an `arm`. Choose from: {listing(self.table.rows)}.")
        binary = self.table.scale(metric).binary
        statistic = check.statistic or ("rate" if binary else "mean")
        refusals.refuse_unfit(check, metric, statistic, binary=binary)
        return self.with_processes(replace(check, arm=arms[0], metric=metric, statistic=statistic))

    def with_processes(self, check: Check) -> Check:
        """Benchmark timings are clustered by process, where each arm has enough of them."""
        if PROCESS not in self.table.items.labels or check.cluster not in (None, PROCESS):
            return check
        return replace(check, cluster=PROCESS if processes.are_enough(self.table, check) else None)

    def has_several(self, check: Check, column: str) -> bool:
        """Whether the check's arms have several values of this label, and it is more than another name for the task."""
        labels = self.table.tasks if column == TASK else self.table.items.labels.get(column)
        if labels is None:
            return False
        codes = labels.codes[self.table.rows[check.reference or str(check.arm)]]
        if codes.min() < 0 or codes.min() == codes.max():
            return False
        return column == TASK or not self.table.tasks or count_distinct(codes) < count_distinct(self.table.tasks.codes)

    def measure(self, check: Check) -> Measurement:
        key = msgspec.json.encode(replace(check, name="", alpha=None))
        if key not in self._measured:
            self._measured[key] = self._with_obstacle(check, {"": self._measure(check)})[""]
        return self._measured[key]

    def items(self, check: Check) -> tuple[list[Units], Match | None]:
        """The arm's items, then the reference's: those that both have."""
        return shared(self.table, check, self.terms)

    def estimate(self, check: Check, arms: list[Units], matched: Match | None) -> Measurement:
        scale, paired = self.table.scale(check.metric), bool(matched and matched.paired)
        refusals.refuse_unpaired(check, scale, paired=paired)
        found = measure(check, scale, arms, paired=paired)
        refusals.refuse_guess(check, scale, found)
        if (error := self._noise(check)) and arms[-1].scored.any():
            found = processes.widened(found, check, scale, error, arms[-1])
        ranged = f"{scale.low:g}..{scale.high:g}" if scale.bounded and not scale.binary else ""
        label = self.table.items.meaning(str(check.metric)).unit or ranged
        return replace(found, label=label, apart=bool(matched and matched.apart))

    def measure_by(self, check: Check, column: str) -> Mapping[str, Measurement]:
        if (column == TASK and self.table.tasks) or (column == ITEM and check.fixed_suite):
            return self._with_obstacle(check, self._by_label(check, column))
        values = dict(frozen(check.where)).get(column) or self._values(check, column)
        spell = hashed if self.table.hides(column) and column not in check.where else str
        groups = {spell(str(value)): replace(check, where={**check.where, column: value}) for value in values}
        found = {name: self._group(groups[name]) for name in sorted(groups)}
        return self._with_obstacle(check, {name: one for name, one in found.items() if one})

    def _group(self, check: Check) -> Measurement | None:
        """One value of a column. If only the arm has it, it is not compared; if only the reference has, it is lost."""
        arms = self._whole(check)
        if not check.reference or all(map(len, arms)):
            return self._measure(check)
        if not (len(arms[1]) and (on := wholly_lost(self.table, check, self.terms, arms))):
            return None
        return replace(self.estimate(check, on.units, on.matched), lost=Lost(on.refusal, None))

    def _whole(self, check: Check) -> list[Units]:
        return [self.table.units(arm, selection_of(check)) for arm in arms_of(check)]

    def _noise(self, check: Check) -> float:
        key = check.arm, check.reference, check.metric, check.cluster, check.run_noise
        if key not in self._noises:
            self._noises[key] = processes.noise(self.table, check, self.terms.run_noise)
        return self._noises[key]

    def _measure(self, check: Check) -> Measurement:
        arms, matched = self.items(check)
        on = basis(self.table, check, self.terms, arms, matched)
        if not matched and (compared := self._compared.get(str(check.arm))):
            on = with_lost_of(compared, self.table, check, self.terms, on)
        selection = selection_of(check)
        found = self.estimate(check, on.units, on.matched)
        if full := on.with_lost:
            found = replace(self.estimate(check, full, on.matched), lost=Lost(on.refusal, found))
        repeatable = arms[0].keys is not None and (matched is None or matched.paired)
        repeats = self.table.attempts_each(str(check.arm), selection) if repeatable else 0
        return remarks.added(
            replace(found, attempts=on.attempts, repeats=repeats), check, self.table, selection, arms, matched
        )

    def _by_label(self, check: Check, column: str) -> dict[str, Measurement]:
        """Each task, or each item of a fixed suite."""
        arms, matched = self.items(check)
        if matched is None and self.table.tasks:
            self._require_every_task(check, self.table.tasks)
        if matched and matched.apart:
            return {}
        on = basis(self.table, check, self.terms, arms, matched)

        def grouped(units: list[Units], joined: Match | None) -> dict[str, Measurement]:
            if column == ITEM:
                unpaired = joined and replace(joined, paired=False)
                return by_item(self.table, selection_of(check), units, lambda own: self.estimate(check, own, unpaired))
            paired = bool(joined and joined.paired)
            return by_task(self.table, units, lambda own: self.estimate(check, own, joined), paired=paired)

        found = grouped(on.units, on.matched)
        if not (full := on.with_lost):
            return found
        return {
            name: one
            if name in found and found[name].n == one.n
            else replace(one, lost=Lost(on.refusal, found.get(name)))
            for name, one in grouped(full, on.matched).items()
        }

    def _with_obstacle(self, check: Check, found: dict[str, Measurement]) -> dict[str, Measurement]:
        if check.role in (Role.VETOES, Role.REPORTS):
            return found
        arms = self._whole(check)
        attempts = basis(self.table, check, self.terms, *self.items(check)).units if check.fixed_suite else arms
        obstacle = obstacles.over_budget(check, attempts, self.terms)
        obstacle = obstacle or obstacles.nothing_measured(check, self.table.scale(check.metric), arms)
        return {name: replace(one, obstacle=obstacle) for name, one in found.items()} if obstacle else found

    def compute(self, check: Check) -> Computed:
        """`complete`: every item is scored, and there are `min_n` of them in the arm, or in each arm."""
        if check.computed != "complete":
            raise GateError(unknown("computed check", str(check.computed), ["complete"]))
        arms = {
            name: self.table.units(name, selection_of(check))
            for name in ([check.arm] if check.arm else self.table.rows)
        }
        n = min(map(len, arms.values()))
        gaps = [f"{name} has {wording.count(u.unscored, 'unscored item')}" for name, u in arms.items() if u.unscored]
        gaps += [f"{name} has {len(u):,} of {check.min_n:,} items" for name, u in arms.items() if len(u) < check.min_n]
        detail = f"{listing(gaps, most=5)}." if gaps else f"every item of {listing(arms, most=5)} is scored."
        return Computed(holds=not gaps, detail=detail, n=n)

    def arms(self, checks: Sequence[Check], alpha: float) -> tuple[Arm, ...]:
        measured = [check for check in checks if not check.computed]
        shown: dict[tuple[str | None, ...], Check] = {}
        for check in [check for check in measured if check.role is not Role.VETOES] or measured:
            statistic = statistics.named(check.statistic).of_one_arm or check.statistic
            for arm in reversed(arms_of(check)):
                shown.setdefault((arm, check.metric, statistic), replace(check, arm=arm, where={}))
        return tuple(self.arm(check, alpha) for check in shown.values())

    def arm(self, check: Check, alpha: float, units: Units | None = None) -> Arm:
        """The check's own arm alone, or some of its items."""
        units = self.table.units(check.arm, selection_of(check)) if units is None else units
        return describe(check, self.table.scale(check.metric), units, alpha, self._interval)

    def arm_by_task(self, check: Check, alpha: float) -> dict[str, Arm]:
        units = self.table.units(check.arm, selection_of(check))
        return by_task(self.table, [units], lambda parts: self.arm(check, alpha, parts[0]), paired=False)

    def curves(self) -> tuple[Curve, ...]:
        return ()

    def notes(self) -> tuple[str, ...]:
        return self.table.items.notes

    def inputs(self) -> Mapping[str, tuple[Path, ...]]:
        return self.table.items.files

    def row_mismatch(self) -> str | None:
        selection = Selection(metric=self.table.metric(None))
        for one, other in pairwise(self.table.rows):
            try:
                match(self.table, other, one, selection, "paired")
            except GateError:
                return f"{one} or {other} has no item ids, so their rows cannot be matched by key."
            except NotComparable as refusal:
                return f"{str(refusal).rpartition('. ')[0]}."
        return None

    def reports(self) -> Mapping[str, bytes]:
        return {}

    def _values(self, check: Check, column: str) -> list[str]:
        """The values that a column has in the check's rows."""
        labels, arms = self.table.label(column), filter(None, (check.arm, check.reference))
        used = np.concatenate([labels.codes[self.table.selected(arm, frozen(check.where))] for arm in arms])
        if (used < 0).any():
            raise GateError(f"check '{check.name}' goes by {column}, but some rows have none. Fill it in.")
        names = sorted(labels.names[code] for code in np.flatnonzero(np.bincount(used)).tolist())
        return list({spelling(name): name for name in names}.values())

    def _require_every_task(self, check: Check, tasks: Labels) -> None:
        """An arm must not pass on every task by leaving one out."""
        seen = {}
        for arm in self.table.rows:
            with suppress(NotComparable):
                rows = self.table.selected(arm, frozen(check.where))
                seen[arm] = np.bincount(tasks.codes[rows], minlength=len(tasks.names)) > 0
        for arm, present in seen.items():
            if lacking := [tasks.names[code] for code in np.flatnonzero(present & ~seen[str(check.arm)]).tolist()]:
                raise NotComparable(
                    f"{check.arm} did not run {listing(sorted(lacking), most=5)}, as {arm} did. "
                    "Evaluate it there too, or list the tasks in `where`."
                )

    def _require_data(self, arm: str, metric: str, columns: Iterable[str]) -> None:
        rows = self.table.rows[arm]
        if not self.table.has_scores(arm, metric):
            raise GateError(f"{arm} has no scored item for {metric}. Check that its evaluation ran and was graded.")
        for column in columns:
            if self.table.label(column).codes[rows].max() < 0:
                raise GateError(f"{arm} has no {column} in any row, so `where` selects nothing. Add that column.")
