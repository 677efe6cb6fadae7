"""The figures beside a decision: intervals that hold at every look, and where other orderings would stop."""

from typing import Any

import numpy as np

from gate.errors import GateError
from gate.stats.distributions import Floats
from gate.stats.sequential.betting import Betting
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.stopping import Signal, StoppingRule
from gate.verdict import Arm
from gate.watch.lineup import Lineup
from gate.watch.settings import Watch

REPLAYED_PAIRS = 10**8


def difference(scores: Scores, signal: Signal, watch: Watch, *, lower: bool) -> dict[str, float]:
    """The betting interval, moved to touch the threshold where it would contradict the decision."""
    betting, null = Betting(watch.file.alpha), -(watch.comparison.noninferiority or 0)
    low = betting.lower_bound(scores.candidate, scores.hopeful)
    high = -betting.lower_bound(scores.baseline, scores.candidate)
    low = max(low, null) if signal is Signal.BETTER else min(low, null)
    high = min(high, null) if signal is Signal.WORSE else max(high, null)
    value = float(np.mean(scores.candidate - scores.baseline))
    value, low, high = (-value, -high, -low) if lower else (value, low, high)
    return {"value": value + 0.0, "ci_low": low + 0.0, "ci_high": high + 0.0}


def arm(name: str, scores: Floats, unscored: int, metric: str, watch: Watch, *, lower: bool) -> Arm:
    betting, scores = Betting(watch.file.alpha), 1 - scores if lower else scores
    low, high = (1 + betting.lower_bound(scores, 1 - scores)) / 2, (1 - betting.lower_bound(1 - scores, scores)) / 2
    binary = not watch.own.partial and bool((scores % 1 == 0).all())
    return Arm(
        name=name,
        n=len(scores),
        unscored=unscored,
        successes=int(scores.sum()) if binary else None,
        value=float(scores.mean()),
        ci_low=low,
        ci_high=high,
        ci_level=1 - watch.file.alpha,
        metric=metric,
        unit="rate",
        upper_bound=None if scores.any() else high,
    )


def replayed(test: StoppingRule, lineup: Lineup, rounds: int, watch: Watch) -> dict[str, Any]:
    if (pairs := rounds * len(lineup.tasks) * max(watch.own.trials, 100)) > REPLAYED_PAIRS:
        raise GateError(f"--replay takes at most {REPLAYED_PAIRS:,} pairs, not {pairs:,}. Lower --trials or --max-n.")
    tasks = list(lineup.tasks.values())
    at, signals = test.replay(tasks, rounds=rounds, trials=watch.own.trials)
    decided = np.sort(at[(signals == Signal.BETTER) | (signals == Signal.WORSE)]).tolist()
    median, p90 = (decided[(len(decided) * share - 1) // 100] if decided else None for share in (50, 90))
    return {
        "trials": watch.own.trials,
        "stop_rate": len(decided) / watch.own.trials,
        "better_rate": float(np.mean(signals == Signal.BETTER)),
        "median_stop": median,
        "p90_stop": p90,
        "mean_stop": float(at.mean()),
    }
