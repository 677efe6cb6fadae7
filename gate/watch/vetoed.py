"""The vetoes of tasks, suites and other metrics, judged as `compare` judges them, on the items that were lined up."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from gate.items.lookup import Table
from gate.items.pairing import Match
from gate.judge.judged import judge
from gate.measure.basis import selection_of
from gate.measure.item_evidence import ItemEvidence
from gate.spec.ask import GATE
from gate.spec.gate import Check
from gate.verdict import Outcome, Role


def vetoed_on(table: Table, matched: Match, checks: Sequence[Check], alpha: float) -> str | None:
    """What the arm is shown to be worse on, if anything. `checks` are the arm's, its comparison first."""
    vetoes = [check for check in checks if check.role is Role.VETOES]
    if not vetoes:
        return None
    if not matched.paired:
        vetoes = [replace(check, pairing="unpaired") for check in vetoes]
    evidence = ItemEvidence(table.items.keep(_lined_up(table, matched, checks[0])))
    for one in judge(GATE, vetoes, evidence, alpha=alpha).asked:
        if one.result.result is Outcome.FAIL:
            return f"{one.check.by} {one.result.task}" if one.check.by else str(one.check.metric)
    return None


def _lined_up(table: Table, matched: Match, check: Check) -> np.ndarray:
    """`compare` would refuse an arm that lags, so pairs are cut to the items that both have."""
    kept = np.ones(len(table.items.metrics[str(check.metric)]), bool)
    for arm in (str(check.arm), str(check.reference)) if matched.paired else ():
        keys = table.row_keys(arm, selection_of(check))
        assert keys is not None and matched.own.keys is not None
        kept[table.rows[arm]] = np.isin(keys, matched.own.keys if matched.own.items is None else matched.own.items)
    return kept
