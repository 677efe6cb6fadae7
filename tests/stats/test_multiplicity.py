from itertools import combinations, product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest
from statsmodels.stats.multitest import multipletests

from gate.stats.multiplicity import corrected, letters, tarone_holm
from gate.stats.rates.pairs import PairedDifference


@given(
    st.lists(st.floats(0, 0.08).map(lambda p: p + 1e-9), min_size=1, max_size=8),
    st.sampled_from(["holm", "bonferroni"]),
)
def test_the_level_rejects_what_statsmodels_rejects(p_values, correction):
    level = corrected(p_values, 0.05, correction)
    assert [p < level for p in p_values] == multipletests(p_values, 0.05, correction)[0].tolist()


def test_no_correction_keeps_alpha():
    assert corrected([0.01, 0.02], 0.05, "none") == 0.05


@given(st.sets(st.sampled_from(list(combinations(range(7), 2)))))
def test_arms_share_a_letter_exactly_when_they_are_not_distinct(distinct):
    groups = letters(7, distinct)
    assert all(groups)
    assert {(i, j) for i, j in combinations(range(7), 2) if not set(groups[i]) & set(groups[j])} == distinct


def test_letters_stay_distinct_past_the_alphabet():
    found = letters(110, set(combinations(range(110), 2)))
    assert (len(set(found)), found[51:53], found[104]) == (110, ["Z", "a2"], "a3")


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=12))
def test_without_least_p_values_tarone_rejects_what_holm_does(p):
    level = tarone_holm(p, [0] * len(p), 0.05)
    assert [one < level for one in p] == [one < 0.05 for one in multipletests(p, method="holm")[1]]


@pytest.mark.parametrize("changed", [(10, 3, 2, 2, 1), (7, 7, 8), (6, 6, 9, 4)])
def test_tarone_holds_its_level_by_enumeration(changed):
    least = [PairedDifference(0, count, 10).least_p() for count in changed]
    assert least == pytest.approx([binomtest(0, count).pvalue for count in changed])
    each = [[(binomtest(k, count).pvalue, binom.pmf(k, count, 0.5)) for k in range(count + 1)] for count in changed]
    wrong = 0
    for outcome in product(*each):
        p, chances = zip(*outcome, strict=True)
        wrong += prod(chances) * (min(p) < tarone_holm(p, least, 0.05))
    assert 0.001 < wrong <= 0.05
