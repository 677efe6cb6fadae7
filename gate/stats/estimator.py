"""What every statistical method offers."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.stats.power.chances import OutcomeModel, Rule


class Estimator:
    """An estimate with its uncertainty. The interval and the test are two views of one method, so they agree.

    A method gives `value`, `method`, `interval` and `p_value`. It overrides the rest only where it knows more.
    """

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def value(self) -> float: ...

        @property
        def method(self) -> str: ...

    def interval(self, alpha: float) -> tuple[float, float]:
        """Bounds that each miss the true value at most alpha/2 of the time; infinite where the data give none."""
        raise NotImplementedError

    def p_value(self, null: float) -> float | None:
        """Twice the smaller tail at `null`: below alpha when `interval(alpha)` excludes it. None without a test."""
        raise NotImplementedError

    def forecast(self, rule: "Rule", *, mirror: bool) -> "OutcomeModel | None":
        """An exact model of a fresh run. With `mirror`, lower is better and the rule is on the negated value."""
        return None

    def least_p(self) -> float:
        """The smallest p-value of no difference that an exact test could give on these margins."""
        return 0.0

    def standard_error(self) -> float | None:
        return None

    def unbounded_since(self) -> str | None:
        """Why the data support no bound at all."""
        return None

    def successes(self) -> int | None:
        """The count behind one plain rate."""
        return None

    def shown(self, alpha: float, style: str) -> tuple[tuple[float, float], str]:
        """The interval to print beside an arm, and its name. `style` chooses among those of a plain rate."""
        return self.interval(alpha), self.method

    def chance_better(self, *, higher: bool) -> float | None:
        """The posterior probability that the arm is better than its reference, under uniform priors."""
        return None

    def exact_test(self) -> str | None:
        """Which of the exact tests of two unpaired rates decides."""
        return None

    def second_opinions(self) -> Mapping[str, float]:
        """The p-value of no difference under each of those tests, where that is cheap to know."""
        return {}

    def changed_pairs(self) -> tuple[int, int] | None:
        """How many pairs of successes and failures got better, and how many worse."""
        return None
