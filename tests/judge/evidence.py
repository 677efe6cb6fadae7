"""Evidence whose measurements a test states outright."""

from msgspec import convert

from gate.judge.judged import judge
from gate.measure.evidence import Measurement
from gate.spec.gate import Check
from gate.stats.estimator import Estimator
from gate.stats.rates.counts import Rate


class Fixed(Estimator):
    method = "fixed"

    def __init__(self, low, value, high, p=None):
        self.ends, self.value, self.p = (low, high), value, p

    def interval(self, alpha):
        return self.ends

    def p_value(self, null):
        return self.p


class Stated:
    """`found` holds a measurement, or a mapping of them, under each check's arm."""

    def __init__(self, found):
        self.found = found

    def measure(self, check, column=None):
        return self.found[check.arm]

    measure_by = measure

    def arms(self, *_):
        return ()

    curves = notes = arms


def measured(estimator, n=100, **keys):
    return Measurement(estimator=estimator, n=n, **keys)


def rate(k, n, **keys):
    return measured(Rate(k, n), n, unit="rate", **keys)


def judged(found, *checks, name="G"):
    """Each check is a dict of its keys, and reads the arm `new` unless it says otherwise."""
    plain = {"arm": "new", "metric": "success", "statistic": "rate"}
    stated = tuple(convert({"name": f"c{place}"} | plain | keys, Check) for place, keys in enumerate(checks))
    return judge(name, stated, Stated(found), alpha=0.05)
