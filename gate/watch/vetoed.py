"""The check's own veto, judged as `compare` judges it, on the items that were lined up."""

from gate.items import Items
from gate.items.pairing import Match
from gate.items.units import Units
from gate.judge.compared import veto
from gate.judge.judged import judge
from gate.measure.item_evidence import ItemEvidence
from gate.spec.ask import GATE
from gate.spec.gate import Check
from gate.verdict import Outcome


class _Matched(ItemEvidence):
    """Evidence whose arms are already matched, since `compare` would refuse one that lags."""

    def __init__(self, items: Items, matched: Match) -> None:
        super().__init__(items)
        self._matched = matched

    def items(self, check: Check) -> tuple[list[Units], Match]:
        return [self._matched.own, self._matched.other], self._matched


def vetoed_tasks(items: Items, matched: Match, check: Check, alpha: float) -> list[str]:
    """The tasks that are shown to be worse, the worst first."""
    evidence = _Matched(items, matched)
    if not evidence.table.tasks:
        return []
    judged = judge(GATE, [veto(check)], evidence, alpha=alpha)
    return [str(one.task) for one in judged.checks if one.result is Outcome.FAIL]
