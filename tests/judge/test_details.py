import math

import pytest

from tests.judge.evidence import Fixed, judged, measured

MEAN = {"metric": "time", "statistic": "mean"}
RISE = {"over": "old", "below": 1, "tolerance": 0.05}
DROP = {"minus": "old", "above": 0, "tolerance": 0.05}


@pytest.mark.parametrize(
    ("keys", "figures", "n", "words"),
    [
        ({"above": 1}, (2, 3, 4), 100, "new's mean time is above 1: 3 [2, 4], n = 100."),
        ({"above": 5}, (2, 3, 4), 100, "is below 5:"),
        ({"above": 3}, (3, 3, 3), 100, "is not above 3:"),
        ({"at_most": 3}, (2, 3, 4), 100, "is not shown to be at most 3:"),
        ({"above": 1, "below": 5}, (2, 3, 4), 100, "is between 1 and 5:"),
        ({"over": "old", "below": 5}, (2, 3, 4), 100, "new's mean time over old's is below 5:"),
        (
            RISE,
            (0.7, 0.8, 0.9, 0.01),
            100,
            "new is significantly better than old: 0.8 [0.7, 0.9] in mean time, p = 0.010.",
        ),
        (
            RISE,
            (1.01, 1.02, 1.03),
            100,
            "significantly worse than old: 1.02 [1.01, 1.03] in mean time. The change is small",
        ),
        (RISE, (0.9, 1, 1.01), 100, "new is as good as old: 1 [0.9, 1.01] in mean time; a rise of 0.05 is ruled out."),
        (RISE, (0.9, 1, 1.3), 100, "a rise of 0.3 is not ruled out."),
        (DROP, (-0.2, 0, 0.3), 100, "a drop of 0.2 is not ruled out."),
        (DROP, (-0.01, 0, 0.01), 20, "and the tolerance applies from 72 items per arm."),
    ],
)
def test_the_sentence_says_what_was_shown_and_in_which_direction(keys, figures, n, words):
    assert words in judged({"new": measured(Fixed(*figures), n)}, MEAN | keys).checks[0].detail


def test_an_infinite_value_between_infinite_bounds_shows_no_interval():
    found = measured(Fixed(math.inf, math.inf, math.inf))
    assert judged({"new": found}, MEAN | {"below": 5}).checks[0].detail.endswith("is above 5: not finite, n = 100.")
