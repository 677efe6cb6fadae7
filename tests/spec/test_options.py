import pytest

from gate.errors import GateError
from gate.spec.options import CompareOptions, RunOptions, arguments, parse


def test_text_is_read_by_its_field():
    given = {"alpha": " 1e-2", "test": "Barnard", "paired": "Yes", "baseline": "1.0", "map": "a=b", "statistic": "P90"}
    expected = CompareOptions(alpha=0.01, test="barnard", paired=True, baseline="1.0", map=("a=b",), statistic="p90")
    assert parse(CompareOptions, given | {"tolerance": None}) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"alpha": "5"}, "alpha: found 5.0, but it must be a number, at least 1e-06 and at most 0.5."),
        ({"min_lower_bound": "nan"}, "min-lower-bound: found nan"),
        ({"min_lower_bound": "-inf"}, "min-lower-bound: found -inf"),
        ({"noninferiority": "-0.05"}, "above 0"),
        ({"tolerance": "5%"}, "tolerance: found '5%'"),
        ({"paired": "maybe"}, "true or false"),
        ({"test": "chi2"}, "one of barnard, boschloo, fisher"),
        ({"basline": "a"}, "Did you mean 'baseline'?"),
        ({"min_success": "0.8"}, "Use --min-lower-bound"),
        ({"interval": "Wald"}, "the Wald interval is not offered"),
    ],
)
def test_a_bad_option_is_named(given, message):
    with pytest.raises(GateError) as refusal:
        parse(CompareOptions, given)
    assert message in str(refusal.value)


def test_arguments_spell_the_options_that_differ_from_the_default():
    options = CompareOptions(
        baseline="a", alpha=0.01, lower_is_better=False, map=("x=y", "z=w"), fail_on_inconclusive=True
    )
    assert (
        " ".join(arguments(options, ["*.csv"]))
        == "*.csv --baseline a --alpha 0.01 --higher-is-better --map x=y --map z=w"
    )
    assert arguments(CompareOptions(paired=True), ["-a.csv"]) == ["--paired", "--", "-a.csv"]
    assert arguments(RunOptions(gate="G1", preset="tma")) == ["G1", "--preset", "tma"]
