"""Read back with junitparser."""

import pytest
from junitparser import JUnitXml

from gate.reports import junit
from gate.verdict import Outcome, Role
from tests.reports.samples import check, verdict


def cases(found):
    report = JUnitXml.fromstring(junit.render(found).encode())
    return {case.name: "".join(type(result).__name__ for result in case.result) for suite in report for case in suite}


@pytest.mark.parametrize(
    ("outcome", "more", "expected"),
    [
        (Outcome.PASS, {}, ""),
        (Outcome.PASS, {"diagnostic": True}, "Skipped"),
        (Outcome.FAIL, {}, "Failure"),
        (Outcome.INCONCLUSIVE, {}, "Failure"),
        (Outcome.INCONCLUSIVE, {"blocks": False}, "Skipped"),
        (Outcome.NOT_COMPARABLE, {}, "Failure"),
        (Outcome.ERROR, {}, "Error"),
    ],
)
def test_only_a_real_pass_is_green(outcome, more, expected):
    assert cases(verdict(outcome, **more)) == {"verdict": expected}


def test_checks_that_do_not_count_are_skipped_even_when_the_verdict_blocks():
    checks = (
        check("same"),
        check("same", Outcome.FAIL),
        check("claim", Outcome.FAIL, role=Role.REPORTS),
        check("quiet task", Outcome.INCONCLUSIVE, role=Role.VETOES, task="a"),
        check("collapsed task", Outcome.FAIL, role=Role.VETOES, task="b"),
    )
    assert cases(verdict(Outcome.FAIL, checks=checks)) == {
        "verdict": "Failure",
        "same": "",
        "same (2)": "Failure",
        "claim": "Skipped",
        "collapsed task": "Failure",
    }
