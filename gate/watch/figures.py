"""The figures beside a decision: intervals that hold at every look, and where other orderings would stop."""

from typing import Any

import numpy as np
from msgspec import Struct

from gate.errors import GateError
from gate.stats.distributions import Floats
from gate.stats.sequential.betting import Betting
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.stopping import Signal, StoppingRule
from gate.verdict import Arm
from gate.watch.lineup import Lineup
from gate.wording import number

REPLAYED_PAIRS = 10**8


class Figures(Struct, frozen=True, kw_only=True):
    """Scores in 0..1, of which higher is better, shown as the metric itself: from `low`, over `span`."""

    metric: str
    higher: bool
    graded: bool
    low: float
    span: float
    alpha: float

    @property
    def shares(self) -> bool:
        return (self.low, self.span) == (0, 1)

    def level(self, score: float) -> float:
        return self.low + self.span * (score if self.higher else 1 - score)

    def floor(self, score: float) -> str:
        return number(self.level(score), "rate" if self.shares else "number")

    def margin(self, share: float) -> str:
        return f"{number(share * 100)} points" if self.shares else number(share * self.span)

    def difference(self, scores: Scores, signal: Signal, rule: StoppingRule) -> dict[str, float]:
        """The betting interval, moved to touch the threshold where it would contradict the decision."""
        betting, null = Betting(self.alpha), -(rule.margin or 0)
        low = betting.lower_bound(scores.candidate, scores.hopeful)
        high = -betting.lower_bound(scores.baseline, scores.candidate)
        if signal is Signal.BETTER:
            low = max(low, null)
        elif signal is Signal.WORSE:
            high = min(high, null)
        elif rule.floor is None:
            low, high = min(low, null), max(high, null)
        value = float(np.mean(scores.candidate - scores.baseline))
        value, low, high = (value, low, high) if self.higher else (-value, -high, -low)
        return {"value": self.span * value + 0.0, "ci_low": self.span * low + 0.0, "ci_high": self.span * high + 0.0}

    def arm(self, name: str, scores: Floats, unscored: int, bounds: tuple[float, float] = (0, 1)) -> Arm:
        """`bounds` are what a decision has shown of the arm, which its interval must not contradict."""
        if not len(scores):
            return Arm(name=name, n=0, unscored=unscored, metric=self.metric)
        betting, own = Betting(self.alpha), scores if self.higher else 1 - scores
        least = max((1 + betting.lower_bound(scores, 1 - scores)) / 2, bounds[0])
        most = min((1 - betting.lower_bound(1 - scores, scores)) / 2, bounds[1])
        low, high = sorted((self.level(least), self.level(most)))
        return Arm(
            name=name,
            n=len(scores),
            unscored=unscored,
            successes=int(own.sum()) if not self.graded and (own % 1 == 0).all() else None,
            value=self.low + self.span * float(own.mean()),
            ci_low=low,
            ci_high=high,
            ci_level=1 - self.alpha,
            metric=self.metric,
            unit="rate" if self.shares else "number",
            upper_bound=high if self.shares and not own.any() else None,
        )


def replayed(rule: StoppingRule, lineup: Lineup, rounds: int, trials: int) -> dict[str, Any]:
    n = rounds * len(lineup.tasks)
    if (pairs := n * max(trials, 100)) > REPLAYED_PAIRS:
        raise GateError(f"--replay takes at most {REPLAYED_PAIRS:,} pairs, not {pairs:,}. Lower --trials or --max-n.")
    at, signals = rule.replay(list(lineup.tasks.values()), rounds=rounds, trials=trials)
    decided = np.sort(at[(signals == Signal.BETTER) | (signals == Signal.WORSE)]).tolist()
    median, p90 = (decided[(len(decided) * share - 1) // 100] if decided else None for share in (50, 90))
    return {
        "trials": trials,
        "stop_rate": len(decided) / trials,
        "better_rate": float(np.mean(signals == Signal.BETTER)),
        "median_stop": median,
        "p90_stop": p90,
        "mean_stop": float(at.mean()),
        "saving": 1 - float(at.mean()) / n,
    }
