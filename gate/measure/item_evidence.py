"""A table of items as the evidence for a gate."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from gate import wording
from gate.errors import GateError, NotComparable, listing, unknown
from gate.items import TASK, Items, Labels
from gate.items.lookup import Selection, Table, frozen
from gate.items.pairing import Match, match
from gate.items.tasks import by_task
from gate.items.units import Units
from gate.items.values import spelling
from gate.measure import refusals, remarks
from gate.measure.arm_row import describe
from gate.measure.evidence import Computed, Measurement
from gate.measure.statistic import measure
from gate.spec.comparison import RateInterval
from gate.spec.gate import Check, Gate
from gate.verdict import Arm, Curve


class ItemEvidence:
    """Its methods take checks that have been through `resolve`."""

    def __init__(self, items: Items, *, interval: RateInterval = "wilson") -> None:
        self.table = Table(items)
        self._interval = interval
        self._measured: dict[bytes, Measurement] = {}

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
        return replace(check, arm=arms[0], metric=metric, statistic=statistic)

    def measure(self, check: Check) -> Measurement:
        key = msgspec.json.encode(replace(check, name="", alpha=None))
        if key not in self._measured:
            arms, matched = self.items(check)
            found = self.estimate(check, arms, matched)
            self._measured[key] = remarks.added(found, check, self.table, _selection(check), arms, matched)
        return self._measured[key]

    def items(self, check: Check) -> tuple[list[Units], Match | None]:
        """The arm's items, then the reference's."""
        if check.reference is None:
            return [self.table.units(check.arm, _selection(check))], None
        matched = match(self.table, str(check.arm), check.reference, _selection(check), check.pairing)
        return [matched.own, matched.other], matched

    def estimate(self, check: Check, arms: list[Units], matched: Match | None) -> Measurement:
        scale = self.table.scale(check.metric)
        found = measure(check, scale, arms, paired=bool(matched and matched.paired))
        refusals.refuse_guess(check, scale, found)
        return found

    def measure_by(self, check: Check, column: str) -> Mapping[str, Measurement]:
        if column == TASK and self.table.tasks:
            arms, matched = self.items(check)
            if matched is None:
                self._require_every_task(check, self.table.tasks)
            paired = bool(matched and matched.paired)
            return by_task(self.table, arms, lambda parts: self.estimate(check, parts, matched), paired=paired)
        values = dict(frozen(check.where)).get(column) or self._values(check, column)
        groups = sorted({str(value): value for value in values}.items())
        return {name: self.measure(replace(check, where={**check.where, column: value})) for name, value in groups}

    def compute(self, check: Check) -> Computed:
        """`complete`: every item is scored, and there are `min_n` of them in the arm, or in each arm."""
        if check.computed != "complete":
            raise GateError(unknown("computed check", str(check.computed), ["complete"]))
        arms = {
            name: self.table.units(name, _selection(check)) for name in ([check.arm] if check.arm else self.table.rows)
        }
        n = min(map(len, arms.values()))
        gaps = [f"{name} has {wording.count(u.unscored, 'unscored item')}" for name, u in arms.items() if u.unscored]
        gaps += [f"{name} has {len(u):,} of {check.min_n:,} items" for name, u in arms.items() if len(u) < check.min_n]
        detail = f"{listing(gaps, most=5)}." if gaps else f"every item of {listing(arms, most=5)} is scored."
        return Computed(holds=not gaps, detail=detail, n=n)

    def arms(self, checks: Sequence[Check], alpha: float) -> tuple[Arm, ...]:
        shown: dict[tuple[str | None, ...], Check] = {}
        for check in checks:
            for arm in () if check.computed else filter(None, (check.reference, check.arm)):
                shown.setdefault((arm, check.metric, check.statistic), replace(check, arm=arm, where={}))
        return tuple(self.arm(check, alpha) for check in shown.values())

    def arm(self, check: Check, alpha: float, units: Units | None = None) -> Arm:
        """The check's own arm alone, or some of its items."""
        units = self.table.units(check.arm, _selection(check)) if units is None else units
        return describe(check, self.table.scale(check.metric), units, alpha, self._interval)

    def arm_by_task(self, check: Check, alpha: float) -> dict[str, Arm]:
        units = self.table.units(check.arm, _selection(check))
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
        if np.isnan(self.table.items.metrics[metric][rows]).all():
            raise GateError(f"{arm} has no scored item for {metric}. Check that its evaluation ran and was graded.")
        for column in columns:
            if self.table.label(column).codes[rows].max() < 0:
                raise GateError(f"{arm} has no {column} in any row, so `where` selects nothing. Add that column.")


def _selection(check: Check) -> Selection:
    aligned = check.pairing == "assume-aligned"
    return Selection(metric=str(check.metric), where=frozen(check.where), cluster=check.cluster, aligned=aligned)
