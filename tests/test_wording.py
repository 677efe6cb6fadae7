import pytest

from gate import wording
from gate.verdict import Arm


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.655, "rate", "65.5%"),
        (0.0002, "rate", "0.02%"),
        (0.99996, "rate", "99.996%"),
        (1, "rate", "100.0%"),
        (0.35, "points", "+35.0 points"),
        (-1e-18, "points", "+0.0 points"),
        (0.42, "ratio", "0.42x"),
        (123456.7, "number", "123,457"),
        (2.41e-5, "number", "2.41e-05"),
    ],
)
def test_numbers(value, unit, text):
    assert wording.number(value, unit) == text


def test_a_rate_comes_with_n_and_an_interval_and_none_is_a_bound():
    shared = {"name": "a", "unscored": 0, "unit": "rate", "ci_level": 0.95}
    assert (
        wording.share(Arm(n=20, successes=7, value=0.35, ci_low=0.181, ci_high=0.567, **shared))
        == "7/20 = 35.0% [18.1, 56.7]"
    )
    assert wording.share(Arm(n=20, successes=0, value=0, upper_bound=0.139, **shared)) == "0/20 <= 13.9%"
    assert wording.share(Arm(n=20, value=0.5, ci_low=0.3, **shared)) == "50.0% [30.0, inf], n = 20"
