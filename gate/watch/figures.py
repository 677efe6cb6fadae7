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
from gate.watch.look_record import WatchOptions

REPLAYED_PAIRS = 10**8


def difference(scores: Scores, signal: Signal, options: WatchOptions) -> dict[str, float]:
    """The betting interval, moved to touch the threshold where it would contradict the decision."""
    betting, null = Betting(options.alpha), -options.margin
    low = betting.lower_bound(scores.candidate, scores.hopeful)
    high = -betting.lower_bound(scores.baseline, scores.candidate)
    low = max(low, null) if signal is Signal.BETTER else min(low, null)
    high = min(high, null) if signal is Signal.WORSE else max(high, null)
    value = float(np.mean(scores.candidate - scores.baseline))
    value, low, high = (-value, -high, -low) if options.lower_is_better else (value, low, high)
    return {"value": value + 0.0, "ci_low": low + 0.0, "ci_high": high + 0.0}


def arm(name: str, scores: Floats, unscored: int, metric: str, options: WatchOptions) -> Arm:
    betting, scores = Betting(options.alpha), 1 - scores if options.lower_is_better else scores
    low, high = (1 + betting.lower_bound(scores, 1 - scores)) / 2, (1 - betting.lower_bound(1 - scores, scores)) / 2
    binary = not options.partial and bool((scores % 1 == 0).all())
    return Arm(
        name=name,
        n=len(scores),
        unscored=unscored,
        successes=int(scores.sum()) if binary else None,
        value=float(scores.mean()),
        ci_low=low,
        ci_high=high,
        ci_level=1 - options.alpha,
        metric=metric,
        unit="rate",
        upper_bound=None if scores.any() else high,
    )


def replayed(test: StoppingRule, lineup: Lineup, rounds: int, options: WatchOptions) -> dict[str, Any]:
    if (pairs := rounds * len(lineup.tasks) * max(options.trials, 100)) > REPLAYED_PAIRS:
        raise GateError(f"--replay takes at most {REPLAYED_PAIRS:,} pairs, not {pairs:,}. Lower --trials or --max-n.")
    tasks = list(lineup.tasks.values())
    at, signals = test.replay(tasks, rounds=rounds, trials=options.trials)
    decided = np.sort(at[(signals == Signal.BETTER) | (signals == Signal.WORSE)]).tolist()
    median, p90 = (decided[(len(decided) * share - 1) // 100] if decided else None for share in (50, 90))
    return {
        "trials": options.trials,
        "stop_rate": len(decided) / options.trials,
        "better_rate": float(np.mean(signals == Signal.BETTER)),
        "median_stop": median,
        "p90_stop": p90,
        "mean_stop": float(at.mean()),
    }
