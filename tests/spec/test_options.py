import pytest

from gate.errors import GateError
from gate.spec.ask import to_compare, to_run
from gate.spec.options import COMPARE, checked
from scripts import generate


def test_text_is_read_by_its_type():
    given = {"alpha": " 1e-2", "test": "Barnard", "paired": "Yes", "baseline": "1.0", "map": "a=b", "statistic": "P90"}
    expected = {
        "alpha": 0.01,
        "test": "barnard",
        "paired": True,
        "baseline": "1.0",
        "map": ("a=b",),
        "statistic": "p90",
    }
    assert checked(COMPARE, given | {"tolerance": None, "correction": "bonferroni"}) == expected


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
        ({"map": "won"}, "--map 'won' is not NAME=COLUMN"),
        ({"map": ["arm=a", "arm=b"]}, "gives 'arm' as 'a' and 'b'"),
        ({"datasets": "test.csv=abc"}, "a digest as `suregate digest` prints it"),
        ({"min_success": "0.8"}, "Use --min-lower-bound"),
        ({"interval": "Wald"}, "the Wald interval is not offered"),
    ],
)
def test_a_bad_option_is_named(given, message):
    with pytest.raises(GateError) as refusal:
        to_compare([], given)
    assert message in str(refusal.value)


def test_arguments_spell_the_options_that_differ_from_the_default():
    given = {
        "baseline": "a",
        "alpha": 0.01,
        "lower_is_better": False,
        "map": ("x=y", "z=w"),
        "fail_on_inconclusive": True,
    }
    spelled = "compare *.csv --baseline a --higher-is-better --map x=y --map z=w --alpha 0.01"
    assert " ".join(to_compare(["*.csv"], given).command) == spelled
    assert to_compare(["-a.csv"], {"paired": True}).command == ("compare", "--paired", "--", "-a.csv")
    assert to_run({"gate": "G1", "preset": "tma"}).command == ("run", "G1", "--preset", "tma")


def test_the_files_that_come_from_the_table_are_up_to_date():
    stale = [path.name for path, text in generate.files().items() if path.read_text() != text]
    assert stale == [], "Run `python -m scripts.generate`."
